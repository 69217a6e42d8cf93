package whatif_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"clscope/profiler/graph/graphtest"
	"clscope/profiler/ingest"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/whatif"
	"clscope/profiler/wire"
)

const us, ms = time.Microsecond, time.Millisecond

// machine runs a program on a GPU with fixed delays. A test runs its program twice, and
// compares the prediction from the first run with the time of the second.
type machine struct {
	*tracetest.Script
	queues  [2]uint64
	kernels map[string]uint64
	now     trace.Time
	// queueFree and computeFree are when each queue and the compute engine have no more work.
	queueFree   [2]trace.Time
	computeFree trace.Time
	ends        map[uint64]trace.Time
	inFlight    []inFlight
	// compile delays the next start. capacity, if not 0, is the most unfinished commands.
	compile  time.Duration
	capacity int
}

type inFlight struct {
	event      uint64
	timestamps [4]trace.Time
}

const (
	began                           = trace.Time(ms)
	callTime, launch, gap, wakeTime = 3 * us, 8 * us, us, 10 * us
)

func newMachine() *machine {
	m := &machine{Script: tracetest.New(), now: began, kernels: map[string]uint64{}, ends: map[uint64]trace.Time{}}
	device := m.AddDevice(tracetest.GPU())
	m.queues = [2]uint64{m.AddQueue(device, wire.QueueProfiling), m.AddQueue(device, wire.QueueProfiling)}
	return m
}

// enqueue adds a launch, or with the name "write" an upload.
func (m *machine) enqueue(queue int, name string, takes time.Duration, after ...uint64) uint64 {
	c := tracetest.Command{Queue: m.queues[queue], Waits: after, Flags: trace.HasEvent, Func: trace.FuncEnqueueWriteBuffer}
	begin := m.now
	start := max(begin.Add(launch), m.queueFree[queue].Add(gap))
	for _, e := range after {
		start = max(start, m.ends[e].Add(gap))
	}
	if name != "write" {
		if m.kernels[name] == 0 {
			m.kernels[name] = m.AddKernel(0, trace.Kernel{Name: name})
		}
		c.Func, c.Kernel, c.Global = 0, m.kernels[name], trace.Extent{1024}
		start = max(start, m.computeFree.Add(gap)).Add(m.compile)
		m.computeFree, m.compile = start.Add(takes), 0
	}
	if m.now = begin.Add(callTime); m.capacity > 0 && len(m.inFlight) >= m.capacity {
		m.now = max(m.now, m.inFlight[len(m.inFlight)-m.capacity].timestamps[3].Add(2*us))
	}
	event := m.Begin(c, begin, m.now)
	m.queueFree[queue], m.ends[event] = start.Add(takes), start.Add(takes)
	m.inFlight = append(m.inFlight, inFlight{event, [4]trace.Time{begin, begin, start, start.Add(takes)}})
	return event
}

func (m *machine) work(d time.Duration) { m.now = m.now.Add(d) }

// finish waits for both queues.
func (m *machine) finish() {
	for q, id := range m.queues {
		if q == 0 || m.queueFree[q] > 0 {
			begin := m.now
			m.now = max(m.now.Add(us), m.queueFree[q].Add(wakeTime))
			m.Did(trace.FuncFinish, begin, m.now, id)
		}
	}
	for _, c := range m.inFlight {
		m.End(c.event, c.timestamps, m.now)
	}
	m.inFlight = nil
}

func simulatorOf(t *trace.Trace) *whatif.Simulator {
	sample, seen := whatif.NewSample(t), map[trace.ShapeID]bool{}
	for step := range trace.NewCursor(t).Steps() {
		call := whatif.Call{Step: step}
		if c := step.Command; c != nil {
			call.First, seen[c.Shape] = !seen[c.Shape], true
		}
		sample.Add(&call)
	}
	return whatif.NewSimulator(sample, whatif.Run{Wall: t.Ended.Sub(t.Began), From: t.Began, To: t.Ended, Ended: true})
}

func faster(name string, factor float64) *whatif.Change {
	return whatif.Faster(name, func(s *trace.Shape) bool { return s.Name == name }, factor)
}

// programs take the time of the kernel "k".
func programs() map[string]func(*machine, time.Duration) {
	return map[string]func(*machine, time.Duration){
		"waits for each": func(m *machine, k time.Duration) {
			for range 50 {
				m.enqueue(0, "k", k)
				m.finish()
			}
		},
		"hidden behind the host": func(m *machine, k time.Duration) {
			for range 50 {
				m.enqueue(0, "k", k)
				m.work(ms)
				m.finish()
			}
		},
		"limited by the host once it is faster": func(m *machine, k time.Duration) {
			for range 50 {
				m.enqueue(0, "k", k)
				m.work(300 * us)
			}
			m.finish()
		},
		"limited by uploads on another queue once it is faster": func(m *machine, k time.Duration) {
			for range 50 {
				m.enqueue(0, "k", k, m.enqueue(1, "write", 250*us))
			}
			m.finish()
		},
		"two queues share the compute engine": func(m *machine, k time.Duration) {
			for range 50 {
				m.enqueue(0, "k", k)
				m.enqueue(1, "other", 100*us)
				m.finish()
			}
		},
		"compiled at its first launch": func(m *machine, k time.Duration) {
			m.compile = 100 * ms
			for range 500 {
				m.enqueue(0, "k", k)
			}
			m.finish()
		},
		"enqueue calls block on a full queue": func(m *machine, k time.Duration) {
			m.capacity = 100
			for range 1000 {
				m.enqueue(0, "k", k)
			}
			m.finish()
		},
		"long, with waits": func(m *machine, k time.Duration) {
			m.compile = 300 * ms
			for range 40_000 {
				m.enqueue(0, "k", k)
				m.enqueue(0, "other", 50*us)
				m.finish()
			}
			m.work(5 * time.Second)
			m.finish()
		},
		"long, behind a growing backlog": func(m *machine, k time.Duration) {
			for range 100_000 {
				m.enqueue(0, "k", k)
			}
			m.finish()
		},
	}
}

func TestPredictionsMatchTheChangedProgram(t *testing.T) {
	const takes = 400 * us
	for name, program := range programs() {
		t.Run(name, func(t *testing.T) {
			m := newMachine()
			program(m, takes)
			s := simulatorOf(m.Trace(t))
			if s.Problem != "" || s.ReplayError > 0.002 || strings.HasPrefix(name, "long") != (s.Kept < 0.5) {
				t.Fatalf("the replay has %.2f of the calls, and is off by %v. %s", s.Kept, s.ReplayError, s.Problem)
			}
			for _, factor := range []float64{0.5, 1, 2, 8} {
				changed := newMachine()
				program(changed, time.Duration(float64(takes)/factor))
				if p, want := s.Predict(faster("k", factor)), changed.now.Sub(began); (p.Wall - want).Abs() > want/100 {
					t.Errorf("at %vx it predicts %v, and the program takes %v", factor, p.Wall, want)
				}
			}
		})
	}
}

func onPath(s *whatif.Simulator, kind whatif.PathKind, name string) (total time.Duration) {
	for _, part := range s.CriticalPath() {
		if part.Kind == kind && part.Name == name {
			total += part.Total
		}
	}
	return total
}

func TestCriticalPathHasOnlyWhatTheRunWaitsFor(t *testing.T) {
	for name, want := range map[string]struct{ kernel, upload, host time.Duration }{
		"waits for each":         {kernel: 20 * ms},
		"hidden behind the host": {host: 50 * ms},
		"limited by uploads on another queue once it is faster": {kernel: 20 * ms, upload: 250 * us},
	} {
		m := newMachine()
		programs()[name](m, 400*us)
		s := simulatorOf(m.Trace(t))
		kernel, upload, host := onPath(s, whatif.PathCommand, "k"), onPath(s, whatif.PathCommand, "write"), onPath(s, whatif.PathHost, "")
		if kernel != want.kernel || upload != want.upload || host != want.host {
			t.Errorf("%s: the path has %v of the kernel, %v of uploads and %v of the host; want %+v", name, kernel, upload, host, want)
		}
	}
}

func TestPathOfAWindowBehindABacklog(t *testing.T) {
	m := newMachine()
	programs()["limited by uploads on another queue once it is faster"](m, 400*us)
	from, to := began.Add(15*ms), began.Add(17*ms)
	path, ok := whatif.PathBetween(m.Trace(t), from, to)
	var kernels time.Duration
	for _, span := range path {
		if span.Kind == whatif.PathCommand && span.Step.Shape.Name == "k" {
			kernels += max(0, min(span.To, to).Sub(max(span.From, from)))
		}
	}
	if !ok || kernels != 2*ms-5*gap {
		t.Errorf("kernels are %v of the window's path: %+v", kernels, path)
	}
}

func TestTracingIsTakenOut(t *testing.T) {
	m := newMachine()
	for range 100 {
		m.enqueue(0, "k", 100*us)
		m.finish()
		m.Did(trace.FuncRecorder, m.now, m.now.Add(7*us))
		m.work(7 * us)
	}
	s := simulatorOf(m.Trace(t))
	if p := s.Predict(); s.Tracing != 99*7*us || p.Wall != s.Wall-s.Tracing || p.Saving != 0 {
		t.Errorf("tracing is %v, and the unchanged run %+v", s.Tracing, p)
	}
}

func TestACallThatStoodStillIsLeftOutWithItsWait(t *testing.T) {
	m := newMachine()
	var from, to trace.Time
	for i := range 40 {
		if i != 20 {
			m.enqueue(0, "k", ms)
			continue
		}
		// This call waits for the earlier kernels and for its own, and then saves data for 100 ms.
		begin, start := m.now, m.queueFree[0].Add(launch)
		from, to = start.Add(ms), start.Add(101*ms)
		event := m.Begin(tracetest.Command{Queue: m.queues[0], Kernel: m.kernels["k"], Global: trace.Extent{1024}}, begin, to)
		m.inFlight, m.now = append(m.inFlight, inFlight{event, [4]trace.Time{start - 1, start - 1, start, from}}), to
	}
	m.finish()
	leaveOut := &whatif.Change{Name: "leave out", Edit: func(p *whatif.Plan) { p.LeaveOut(from, to) }}
	if p := simulatorOf(m.Trace(t)).Predict(faster("k", 4), leaveOut); (p.Wall - 10*ms).Abs() > 200*us {
		t.Errorf("40 kernels of 250 µs take %v", p.Wall)
	}
}

// poll asks for a command's status after each period, in which the host computes for so long.
func (m *machine) poll(event uint64, period, computing time.Duration) {
	for {
		ended := m.ends[event] <= m.now
		m.Did(trace.FuncGetEventInfo, m.now, m.now.Add(us), event)
		if m.work(us); ended {
			return
		}
		m.Pause(m.now, m.now.Add(period), trace.Time(computing))
		m.work(period)
	}
}

func TestAPollingHostNoticesAnEndOnlyAtItsNextQuery(t *testing.T) {
	for _, period := range []time.Duration{150 * us, 700 * us, 3 * ms} {
		run := func(k time.Duration) *machine {
			m := newMachine()
			for range 20 {
				m.poll(m.enqueue(0, "k", k), period, 0)
				m.finish()
			}
			return m
		}
		if p, want := simulatorOf(run(ms).Trace(t)).Predict(faster("k", 2)), run(ms/2).now.Sub(began); (p.Wall - want).Abs() > want/100 {
			t.Errorf("with a query every %v it predicts %v, and the program takes %v", period, p.Wall, want)
		}
	}
}

func TestQueriesAreNoWaitIfTheHostComputesOrAsksFromTwoLines(t *testing.T) {
	for name, round := range map[string]func(*machine){
		"computes": func(m *machine) { m.poll(m.enqueue(0, "k", ms), 550*us, 550*us) },
		"two lines": func(m *machine) {
			event := m.enqueue(0, "k", ms)
			for line, sleep := range []time.Duration{600 * us, 2 * ms} {
				m.Pause(m.now, m.now.Add(sleep), 0)
				m.work(sleep)
				m.At(tracetest.Line("a.c", 1+line, "main"))
				m.Did(trace.FuncGetEventInfo, m.now, m.now.Add(us), event)
				m.work(us)
			}
		},
	} {
		m := newMachine()
		for range 20 {
			round(m)
			m.finish()
		}
		if p := simulatorOf(m.Trace(t)).Predict(faster("k", 2)); p.Saving != 0 {
			t.Errorf("%s: the saving is %v", name, p.Saving)
		}
	}
}

func TestNothingIsPredictedFromABadReplay(t *testing.T) {
	// The start is late only where the host does not wait for it, so no typical delay fits.
	m := newMachine()
	for i := range 100 {
		m.compile = time.Duration(i%2) * 19 * us
		m.enqueue(0, "k", us)
		m.work(time.Duration(i%2) * 40 * us)
		m.finish()
	}
	s := simulatorOf(m.Trace(t))
	if s.ReplayError < whatif.MaxReplayError || s.Predict() != nil || s.CriticalPath() != nil || !strings.Contains(s.Problem, "more than 10 %") {
		t.Errorf("off by %v: %s", s.ReplayError, s.Problem)
	}
}

func TestBestOrderCountsOverlappingSavingsOnce(t *testing.T) {
	m := newMachine()
	for range 50 {
		m.enqueue(0, "k", 400*us)
		m.enqueue(0, "other", 300*us)
		m.finish()
	}
	s := simulatorOf(m.Trace(t))
	remove := &whatif.Change{Name: "remove", Edit: func(p *whatif.Plan) {
		for i, step := range p.Steps() {
			if step.Shape != nil && step.Shape.Name == "k" {
				p.Remove(i)
			}
		}
	}}
	var names []string
	stages := s.InBestOrder([]*whatif.Change{faster("other", 2), faster("k", 2), remove})
	for _, stage := range stages {
		names = append(names, stage.Change.Name)
	}
	if !slices.Equal(names, []string{"remove", "other=2x"}) || stages[1].Saving-stages[0].Saving != 50*150*us {
		t.Errorf("got %v: %+v", names, stages)
	}
}

func TestExtendedRunScalesItsLoop(t *testing.T) {
	m := newMachine()
	programs()["waits for each"](m, 400*us)
	s := simulatorOf(m.Trace(t))
	saving := s.Predict(faster("k", 2)).Saving
	extended := s.Extended(whatif.Run{Wall: s.Wall * 11 / 10}).Predict(faster("k", 2))
	if math.Abs(float64(extended.Saving)/float64(saving)-1.1) > 0.001 || s.Extended(whatif.Run{Wall: 2 * s.Wall}) != nil {
		t.Errorf("a saving of %v became %v", saving, extended.Saving)
	}
}

// The programs have several devices, out-of-order queues, barriers, user events and rejected commands.
func TestRandomProgramsCanBeReplayed(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		tr := graphtest.Draw(r).Trace(r, ingest.Options{}, 0, graphtest.HostClock)
		s := simulatorOf(tr)
		if !s.Replayed && !strings.Contains(s.Problem, "No command") {
			r.Fatal(s.Problem)
		}
		if s.Problem != "" {
			return
		}
		all := func(*trace.Shape) bool { return true }
		if p := s.Predict(whatif.Faster("all", all, 1)); p.Saving != 0 {
			r.Fatalf("no change saves %v", p.Saving)
		}
		if p := s.Predict(whatif.Faster("all", all, 1e6)); p == nil || p.Wall < 0 {
			r.Fatalf("without work: %+v", p)
		}
		path, _ := whatif.PathBetween(tr, tr.Began, tr.Ended)
		for i, span := range path {
			if span.From >= span.To || i > 0 && span.From < path[i-1].To {
				r.Fatalf("the path is not in order: %+v", path)
			}
		}
	})
}

func BenchmarkSimulator(b *testing.B) {
	m := newMachine()
	for range 10_000 {
		m.enqueue(0, "k", 400*us)
		m.enqueue(0, "other", 50*us)
		m.finish()
	}
	tr := m.Trace(b)
	b.Run("sample and replay", func(b *testing.B) {
		for b.Loop() {
			simulatorOf(tr)
		}
	})
	s, factor := simulatorOf(tr), 1.0
	b.Run("predict", func(b *testing.B) {
		for b.Loop() {
			factor++
			s.Predict(faster("k", factor))
		}
	})
}
