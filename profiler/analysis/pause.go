package analysis

// A pause is the Host bucket between two calls of one thread. Time goes to the thread
// whose call ends it, so the pauses of all threads add up to no more than that bucket.
// With several devices, only the time in which all of them were idle counts.

import (
	"cmp"
	"slices"
	"time"

	"clscope/profiler/trace"
)

const (
	// maxPausePairs limits the pairs of stacks that are told apart. The pauses of
	// later pairs still count for the earlier stack.
	maxPausePairs = 1 << 16
	// minMeasuredPause is shorter than any time for which the recorder reads the CPU clock.
	minMeasuredPause = 100 * time.Microsecond
)

// PauseTime is the time of one or more pauses.
type PauseTime struct {
	// Idle is the time in the program's own code while no device had work.
	Idle time.Duration
	// Measured is the part of Idle for which the thread's CPU time is known, and
	// Computing the part of that in which the thread ran. In the rest of Measured
	// it slept, or waited for a file, a lock, another thread or a CPU core.
	Measured, Computing time.Duration
}

// Add adds o to p.
func (p *PauseTime) Add(o PauseTime) {
	p.Idle += o.Idle
	p.Measured += o.Measured
	p.Computing += o.Computing
}

// ComputingShare returns the share of the time in which the thread ran, from 0
// to 1. It is not known unless most of the time was measured.
func (p PauseTime) ComputingShare() (share float64, known bool) {
	return float64(p.Computing) / float64(max(p.Measured, 1)), p.Measured > p.Idle/2
}

// Pause is the time between two calls of a thread that have stacks.
type Pause struct {
	// From is when the earlier call returned, and To when the later one began.
	// Before and After are their stacks.
	From, To      trace.Time
	Before, After trace.StackID
	PauseTime
	// Startup is set before the run's first command.
	Startup bool
}

// Example spans the pause.
func (p *Pause) Example() Example { return Example{trace.NoCommand, p.From, p.From, p.To} }

// PausePair sums up the pauses between two sites.
type PausePair struct {
	// Before and After are the sites of the calls around the longest pause. They
	// are the same line if one library function made both calls, or in a short loop.
	Before, After trace.Site
	// Between is as Analysis.Between gives it.
	Between [2]*trace.Place
	Count   int64
	PauseTime
	Longest Pause
}

type pauseTotals struct {
	pairs    []*stackPair
	byStacks map[[2]trace.StackID]*stackPair
	// latest has the last pair that began at each stack, by StackID.
	latest []*stackPair
	ended  Pause // for Step.Pause
}

type stackPair struct {
	count int64
	PauseTime
	longest Pause
}

// hostTimes has each sweep's Host bucket at the last step.
type hostTimes []time.Duration

// gain returns the time that the Host bucket of every device has gained since the last
// step. Between two calls an idle device stays idle, so that is the smallest gain.
func (h *hostTimes) gain(sweeps []*sweep) time.Duration {
	for len(*h) < len(sweeps) {
		var before time.Duration // a new sweep is a copy of the first
		if len(*h) > 0 {
			before = (*h)[0]
		}
		*h = append(*h, before)
	}
	idle, last := time.Duration(trace.Forever), *h
	for i, s := range sweeps {
		total := s.history.totals[Host]
		idle, last[i] = min(idle, total-last[i]), total
	}
	return idle
}

// extendPause adds idle time that ended when the thread's next call began.
func (th *threadState) extendPause(idle time.Duration, begin trace.Time) {
	if th.action == nil || !th.returned.Known() {
		return
	}
	idle = min(idle, max(0, begin.Sub(th.returned)))
	th.pause.Idle += idle
	if begin.Sub(th.returned) < minMeasuredPause {
		return
	}
	if measured := th.PauseAt(begin.Add(-idle / 2)); measured != nil {
		th.pause.Measured += idle
		th.pause.Computing += scale(idle, measured.CPU-measured.CPUError/2, measured.To.Sub(measured.From))
	}
}

// endPause charges the current thread's pause, which the step's call has ended.
func (c *code) endPause(s *Step, startup bool) {
	th, totals := c.thread, &c.pauses
	p := &totals.ended
	p.From, p.To, p.Before, p.After, p.PauseTime, p.Startup = th.actionEnd, s.Call.Begin, th.action.key.stack, s.Stack, th.pause, startup
	s.Pause, th.pause = p, PauseTime{}
	th.action.Pause += p.Idle
	if pair := totals.pairOf(p); pair != nil {
		pair.count++
		if pair.Add(p.PauseTime); p.Idle > pair.longest.Idle {
			pair.longest = *p
		}
	}
}

func (p *pauseTotals) pairOf(pause *Pause) *stackPair {
	for len(p.latest) <= int(pause.Before) {
		p.latest = append(p.latest, nil)
	}
	pair := p.latest[pause.Before]
	if pair != nil && pair.longest.After == pause.After {
		return pair
	}
	key := [2]trace.StackID{pause.Before, pause.After}
	if pair = p.byStacks[key]; pair == nil && len(p.pairs) < maxPausePairs {
		if p.byStacks == nil {
			p.byStacks = map[[2]trace.StackID]*stackPair{}
		}
		pair = &stackPair{}
		p.pairs, p.byStacks[key] = append(p.pairs, pair), pair
	}
	p.latest[pause.Before] = pair
	return pair
}

// Between returns the lines between which a pause lies, in the innermost function
// that was running during both calls. Those are the two sites, unless helpers made
// the calls. Both stacks must have a Site.
func (a *Analysis) Between(before, after trace.StackID) [2]*trace.Place {
	from, to := a.Site(before), a.Site(after)
	x, y := append([]*trace.Place{from.Place}, from.Callers...), append([]*trace.Place{to.Place}, to.Callers...)
	for len(x) > 1 && len(y) > 1 && KeyOf(x[len(x)-1]) == KeyOf(y[len(y)-1]) {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	if p, q := x[len(x)-1], y[len(y)-1]; p.Function == q.Function && p.File == q.File && p.Line > 0 {
		return [2]*trace.Place{p, q}
	}
	return [2]*trace.Place{from.Place, to.Place}
}

// PausePairs returns the pauses by the pair of lines around them, the costliest first.
func (a *Analysis) PausePairs() []PausePair {
	var pairs []PausePair
	index := map[[4]LineKey]int{}
	for _, p := range a.code.pauses.pairs {
		before, after := a.Site(p.longest.Before), a.Site(p.longest.After)
		if before.Place == nil || after.Place == nil {
			continue
		}
		between := a.Between(p.longest.Before, p.longest.After)
		key := [4]LineKey{KeyOf(before.Place), KeyOf(after.Place), KeyOf(between[0]), KeyOf(between[1])}
		i, ok := index[key]
		if !ok {
			i, index[key], pairs = len(pairs), len(pairs), append(pairs, PausePair{Between: between})
		}
		pair := &pairs[i]
		pair.Count += p.count
		if pair.Add(p.PauseTime); p.longest.Idle > pair.Longest.Idle {
			pair.Before, pair.After, pair.Longest = before, after, p.longest
		}
	}
	slices.SortStableFunc(pairs, func(a, b PausePair) int { return cmp.Compare(b.Idle, a.Idle) })
	return pairs
}
