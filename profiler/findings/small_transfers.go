package findings

import (
	"fmt"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// minSmallCopies is the fewest that are reported.
const minSmallCopies = 64

// smallTransfers finds copies whose cost is mostly the fixed cost of a command.
type smallTransfers struct {
	trace  *trace.Trace
	sample *whatif.Sample
	// adjacent are those that directly follow a small copy of the same kind.
	all, adjacent smallCopies
	// previous is the kind of the last command if that was a small copy, else KindKernel.
	previous trace.Kind
}

type smallCopies struct {
	analysis.Occurrences
	bytes uint64
	cost  time.Duration
	sites analysis.Charges
}

func (c *smallCopies) take(t *analysis.ExposedTransfer, bytes uint64, cost time.Duration) {
	c.Add(t.Example())
	c.bytes += bytes
	c.cost += cost
	c.sites.Add(t.Stack, cost)
}

func (r *smallTransfers) subscribe(on *deviceEvents) {
	on.interval.add(func(*analysis.Interval) { r.previous = trace.KindKernel })
	r.sample = on.sample
	on.exposedTransfer.add(r.transfer)
}

func (r *smallTransfers) transfer(t *analysis.ExposedTransfer) {
	shape, previous := &r.trace.Shapes[t.Shape], r.previous
	if r.previous = trace.KindKernel; !crossesLink(shape.Kind) && shape.Kind != trace.KindCopy {
		return
	}
	bytes := shape.Bytes
	if c := r.trace.Command(t.Command); shape.Mixed && c != nil {
		bytes = r.trace.Bytes(c)
	}
	cost := t.To.Sub(t.From) + t.Idle.EnqueueCost(1)
	if bytes == 0 || bytes >= largeTransfer || cost < 2*analysis.TimeToMove(bytes, slowestLink) {
		return
	}
	r.all.take(t, bytes, cost)
	r.sample.MarkCommand(t.Command, markSmall)
	if r.previous = shape.Kind; previous == shape.Kind {
		r.adjacent.take(t, bytes, cost)
	}
}

func (r *smallTransfers) judge(e *evaluation, d *device) {
	// One small copy with each kernel, such as a flag that is read back, is normal.
	// It counts only if such copies are most of the run, and their cost does not
	// come from waiting for each kernel.
	c := &r.adjacent
	if 2*r.all.cost > e.basis && 2*d.Traffic.BlockedRounds <= d.Traffic.Rounds {
		c = &r.all
	}
	if d != e.main || c.Count < minSmallCopies || !e.worthReporting(c.cost) {
		return
	}
	summary := fmt.Sprintf("%s transfers of %s on average took %s each, which is only %s.", units.Count(c.Count),
		units.Bytes(c.bytes/uint64(c.Count)), mean(c.cost, c.Count), units.Bandwidth(float64(c.bytes)/c.cost.Seconds()))
	advice := "Collect the pieces in one host array and transfer it with one call, or use clEnqueueWriteBufferRect and clEnqueueReadBufferRect for strided data. " +
		"Pass single values as kernel arguments."
	f := e.add("small-transfers", summary, advice, c.Examples()...)
	if c == &r.adjacent || 2*r.adjacent.cost > c.cost {
		f.fixedBy(mergeSmallTransfers, "The time to collect the pieces, and the rate of the large transfer, are not known.")
	}
	e.setSaving(e.addSites(f, roleTransfer, &c.sites).explains("transfer-bound", "sync-per-launch", "tiny-kernels"), c.cost, true)
}

// mergeSmallTransfers adds each small transfer's bytes to the one that directly precedes it.
func mergeSmallTransfers(p *whatif.Plan) {
	for _, kind := range []trace.Kind{trace.KindWrite, trace.KindRead, trace.KindCopy} {
		for first, i := range mergeable(p, func(s *whatif.Step) bool { return s.Is(kind) && s.Has(markSmall) }, true) {
			p.SetRunning(first, p.Running(first)+analysis.TimeToMove(p.Step(i).Bytes, 2*slowestLink))
			removeMerged(p, i)
		}
	}
}
