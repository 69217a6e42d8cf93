package findings_test

import (
	"testing"
	"time"

	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
)

const us, ms = time.Microsecond, time.Millisecond

// scripted is a program with one in-order queue on a simulated GPU, for
// behaviour that the installed drivers do not have.
type scripted struct {
	*tracetest.Script
	device, queue, kernel uint64
	// now is the host's time, and free when the device will have no more work.
	now, free trace.Time
	inFlight  []scriptedCommand
}

type scriptedCommand struct {
	event      uint64
	timestamps [4]trace.Time
}

func script(device trace.DeviceInfo) *scripted {
	s := &scripted{Script: tracetest.New(), now: trace.Time(ms)}
	s.device = s.AddDevice(device)
	s.queue = s.AddQueue(s.device, wire.QueueProfiling)
	s.kernel = s.AddKernel(s.AddProgram(1, ""), trace.Kernel{Name: "step", MaxGroup: 1024, GroupMultiple: 32})
	return s
}

// enqueue adds a command, by default a launch that fills the device.
func (s *scripted) enqueue(c tracetest.Command, takes time.Duration) uint64 {
	if c.Queue = s.queue; c.Func == 0 {
		c.Kernel = s.kernel
		if c.Global.Items() == 0 {
			c.Global = trace.Extent{1 << 20}
		}
	}
	begin := s.now
	s.now = begin.Add(3 * us)
	start := max(begin.Add(8*us), s.free.Add(us))
	s.free = start.Add(takes)
	event := s.Begin(c, begin, s.now)
	s.inFlight = append(s.inFlight, scriptedCommand{event, [4]trace.Time{begin, s.now, start, s.free}})
	return event
}

func (s *scripted) launch(takes time.Duration) uint64 { return s.enqueue(tracetest.Command{}, takes) }

func (s *scripted) finish() {
	begin := s.now
	s.now = max(s.now, s.free).Add(10 * us)
	s.Did(trace.FuncFinish, begin, s.now, s.queue)
	s.endAll()
}

func (s *scripted) blockingRead(takes time.Duration) {
	begin, start := s.now, max(s.now, s.free).Add(8*us)
	s.free = start.Add(takes)
	s.now = s.free.Add(10 * us)
	event := s.Begin(tracetest.Command{Func: trace.FuncEnqueueReadBuffer, Queue: s.queue, Flags: trace.Blocking}, begin, s.now)
	s.inFlight = append(s.inFlight, scriptedCommand{event, [4]trace.Time{begin, begin.Add(us), start, s.free}})
	s.endAll()
}

func (s *scripted) endAll() {
	for _, c := range s.inFlight {
		s.End(c.event, c.timestamps, s.now)
	}
	s.inFlight = s.inFlight[:0]
}

// call adds a call that takes a microsecond.
func (s *scripted) call(f trace.Func, args ...uint64) {
	s.now = s.now.Add(us)
	s.Did(f, s.now.Add(-us), s.now, args...)
}

func (s *scripted) findings(t *testing.T) list {
	t.Helper()
	return listOf(t, load(t, profile.Options{}, s.Last()))
}

func load(t testing.TB, options profile.Options, batches ...wire.Batch) (view profile.View) {
	t.Helper()
	p := profile.New(options)
	source := p.AddSource("script")
	for _, batch := range batches {
		if err := source.Feed(batch); err != nil {
			t.Fatal(err)
		}
		p.Read(func(v profile.View) { v.Findings() })
	}
	source.Close()
	p.Read(func(v profile.View) { view = v })
	return view
}
