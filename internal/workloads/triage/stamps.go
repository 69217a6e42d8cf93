package triage

import (
	"math"
	"slices"
	"time"

	"clscope/internal/profiler/clock"
	"clscope/internal/profiler/trace"
	"clscope/internal/workloads/opencl"
)

// stampLog gives profiled commands to the judge that recordings have.
type stampLog struct {
	queue  *opencl.Queue
	origin int64
	status trace.Clock
	judge  *clock.Map
	// empties are the empty kernels, and ticks their raw running times.
	empties []*trace.Command
	ticks   []uint64
}

func (s *stampLog) now() trace.Time { return trace.Time(hostNow() - s.origin) }

// sample runs one command alone.
func (s *stampLog) sample(launch func(*opencl.Queue, ...opencl.Option)) clock.Sample {
	const none = trace.Unknown
	var event opencl.Event
	defer event.Release()
	c := &trace.Command{Queued: none, Submit: none, Start: none, End: none, State: trace.Done}
	c.Begin = s.now()
	launch(s.queue, opencl.Into(&event))
	c.Return = s.now()
	s.queue.Finish()
	c.Seen = s.now()
	sample := clock.Sample{Command: c}
	if raw, err := event.Stamps(); err == nil {
		sample.Raw = trace.RawStamps{Values: [4]uint64{raw.Queued, raw.Submit, raw.Start, raw.End}, Given: 1<<4 - 1}
	}
	return sample
}

// measureStamps runs early and again at the end, since drift shows only over time.
func (b *bench) measureStamps() {
	if b.clock == nil {
		b.clock = &stampLog{queue: b.NewQueue(opencl.Profiling), origin: hostNow()}
		b.clock.judge = clock.NewMap(&b.clock.status, b.clock.origin, time.Duration(b.Device.TimerResolutionNS))
	}
	s := b.clock
	// Longer kernels put the clock's scale to the test.
	b.load.last(b.window / 10)
	samples := []clock.Sample{s.sample(b.load.launch), s.sample(b.load.launch)}
	long := len(samples)
	repeat(2*clock.Settled, 500, 2*b.window, func() { samples = append(samples, s.sample(b.tick.launch)) })
	s.judge.Place(samples)
	for _, sample := range samples[long:] {
		s.empties = append(s.empties, sample.Command)
		if raw := sample.Raw.Values; sample.Command.Timed() {
			s.ticks = append(s.ticks, raw[3]-raw[2])
		}
	}
	b.Stamps = s.figures()
	b.Stages = Stages{Queued: s.between(0, 1), Submitted: s.between(1, 2), Running: s.between(2, 3), ToStart: s.between(0, 2)}
}

// between sums up the time from one of the four stamps to another.
func (s *stampLog) between(from, to int) Latency {
	var times []time.Duration
	for _, c := range s.empties {
		if stamps := c.Stamps(); stamps[from].Known() && stamps[to].Known() {
			times = append(times, stamps[to].Sub(stamps[from]))
		}
	}
	return latencyOf(times)
}

func (s *stampLog) figures() *Stamps {
	status := &s.status
	f := &Stamps{Verdict: status.Verdict(), Judged: status.Judged, Sound: status.Sound}
	if most := slices.Max(status.Faulty[:]); most > 0 {
		f.Fault = trace.Fault(slices.Index(status.Faulty[:], most)).String()
	}
	if status.Timed == 0 {
		return f
	}
	f.Scale, f.ErrorNS = new(status.Scale), new(status.Error)
	f.DriftPPM, f.DriftErrorPPM = new(status.Drift*1e6), new(status.DriftError*1e6)
	if step := finestStep(s.ticks); step > 0 {
		f.ResolutionNS = new(time.Duration(math.Ceil(float64(step) * status.Scale)))
	}
	return f
}

// finestStep is the least by which durations differ, or 0 if they never do. A
// tick of 52.08 ns is rounded either way, so a difference of 1 counts only
// where there are three values in a row.
func finestStep(durations []uint64) (step uint64) {
	values := slices.Compact(slices.Sorted(slices.Values(durations)))
	for i := 1; i < len(values); i++ {
		gap := values[i] - values[i-1]
		if i > 1 && values[i]-values[i-2] == 2 {
			return 1
		}
		if gap > 1 && (step == 0 || gap < step) {
			step = gap
		}
	}
	return step
}
