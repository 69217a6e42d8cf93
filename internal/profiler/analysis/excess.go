package analysis

import (
	"slices"
	"time"

	"clscope/internal/profiler/trace"
)

// Excess returns how much of a command's running time, and of its wait just
// before the start, is likely due to other processes. Both are 0 without a
// baseline, and unless its shape as a whole was slowed.
func (a *Analysis) Excess(id trace.CommandID) (running, waiting time.Duration) {
	t := a.trace
	c := t.Command(id)
	if c == nil || !c.Timed() || t.Shape(c).Kind.Orders() {
		return 0, 0
	}
	d := a.stateOf(t.Queues[c.Queue].Device)
	if d == nil {
		return 0, 0
	}
	epoch := a.rivals.epochAt(c.Begin)
	i := slices.IndexFunc(d.ledger.epochs, func(e epochBooks) bool { return e.epoch == epoch })
	if i < 0 {
		return 0, 0
	}
	over := func(of series, from, to trace.Time) time.Duration {
		b := d.ledger.epochs[i].books[of]
		with, _ := a.companyOf(d.Device, from, to)
		if b == nil || with < faint {
			return 0
		}
		if lost, _ := b.excess(of, with); lost <= minExcess*b.by[with].sum {
			return 0
		}
		quiet, _ := b.baseline(with)
		return max(0, to.Sub(from)-time.Duration(quiet.mean()))
	}
	if !t.Shape(c).Mixed {
		running = over(series(c.Shape), c.Start, c.End)
	}
	switch ready := t.Ready(id); {
	case !ready.At.Known():
	case ready.Held:
		waiting = over(queuedLatency, ready.At, c.Start)
	default:
		waiting = over(loneLatency, ready.At, c.Start)
	}
	return running, waiting
}

// windowSamples bounds the commands of a track that WindowExcess looks at.
const windowSamples = 512

// WindowExcess returns the part of a Window that is likely due to other
// processes, as in Contention.Excess. In a crowded window it is estimated from
// a sample, and the folded past is not covered.
func (a *Analysis) WindowExcess(d *trace.Device, from, to trace.Time) (excess Times) {
	if d == nil || len(d.Neighbours) == 0 && len(a.rivals.turns) == 0 {
		return excess
	}
	t := a.trace
	inside := func(end trace.Time, length time.Duration) time.Duration {
		return max(0, min(end, to).Sub(max(end.Add(-length), from)))
	}
	var summed Times // running time, counted once for each command
	for _, q := range t.Queues {
		if q.Device != d {
			continue
		}
		for _, k := range q.Tracks {
			covered := k.CoveredUntil(to).Sub(k.CoveredUntil(from))
			summed[Kernel] += covered[trace.ClassKernel]
			summed[Transfer] += covered.Total() - covered[trace.ClassKernel]
			_, end := k.Range()
			first, last := k.Search(from), min(k.Search(to)+1, end)
			stride := (last-first)/windowSamples | 1
			for i := first; i < last; i += stride {
				c := t.Command(k.Command(i))
				if c == nil {
					continue
				}
				running, waiting := a.Excess(k.Command(i))
				excess[bucketOfKind(t.Shape(c).Kind)] += inside(c.End, running) * time.Duration(stride)
				excess[Launch] += inside(c.Start, waiting) * time.Duration(stride)
			}
		}
	}
	for b, whole := range a.Window(d, from, to) {
		if summed[b] > whole { // commands that overlap lose the same time together
			excess[b] = time.Duration(float64(excess[b]) * float64(whole) / float64(summed[b]))
		}
		excess[b] = min(excess[b], whole)
	}
	return excess
}
