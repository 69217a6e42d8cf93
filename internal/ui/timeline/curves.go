package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"clscope/internal/profiler/trace"
	"clscope/internal/ui/canvas"
	"clscope/internal/units"
)

// drawDepth draws the mean number of commands waiting or running in each cell.
// The scale's top is a power of two, so that it seldom changes.
func (f frame) drawDepth(label, plot canvas.Area, q *trace.Queue) {
	s := f.scale
	means, peak := make([]float64, plot.W), 0.0
	held := func(x int) trace.Time { return min(max(s.edge(x), f.trace.Folded), f.trace.Now) }
	before := q.DepthArea(held(0))
	for x := range means {
		if from, to := held(x), held(x+1); to > from {
			after := q.DepthArea(to)
			means[x] = float64(after-before) / float64(to-from)
			before, peak = after, max(peak, means[x])
		}
	}
	peak = math.Ceil(peak - 1e-6)
	top := math.Exp2(math.Ceil(math.Log2(max(peak, 2))))
	low, high := f.theme.Fade(f.theme.Wait, 0.5), f.theme.Fade(f.theme.Accent, 0.35)
	for y := range plot.H {
		// A line at a time, so that the curve brightens towards its top.
		color := high.Mix(low, (float64(y)+0.5)/float64(plot.H))
		for x, mean := range means {
			plot.Row(y).Column(x, canvas.Part{Share: mean/top*float64(plot.H) - float64(plot.H-1-y), Color: color})
		}
	}
	label.Text(0, max(0, label.H-2), "  depth 0–"+units.Count(int64(top)), f.theme.Dim.Ink())
	if from, to := held(0), held(plot.W); label.H > 1 && to > from {
		label.Text(0, label.H-1, fmt.Sprintf("  mean %.1f", float64(before-q.DepthArea(from))/float64(to-from)), f.theme.Dim.Ink())
	}
}

// maxUsagePerCell bounds the samples that are averaged for one cell.
const maxUsagePerCell = 16

// share is a neighbour's mean share of the device over a stretch. Use of an
// unknown share counts as the whole.
func share(n *trace.Neighbour, from, to trace.Time) (mean float64, known bool) {
	first := sort.Search(len(n.Usage), func(i int) bool { return n.Usage[i].To > from })
	end := sort.Search(len(n.Usage), func(i int) bool { return n.Usage[i].From >= to })
	stride := 1 + (end-first)/maxUsagePerCell
	known = true
	for i := first; i < end; i += stride {
		u := n.Usage[i]
		if u.Share < 0 {
			u.Share, known = 1, false
		}
		mean += u.Share * float64(min(stride, end-i)) * float64(min(u.To, to)-max(u.From, from))
	}
	return min(1, mean/float64(max(to-from, 1))), known
}

// watchLag is how far the watch may trail a live window before its last look no
// longer stands for the present.
const watchLag = trace.Time(1e9)

// lastLook returns a neighbour's share at the watch's latest look, if the window
// is newer than that.
func (f frame) lastLook(d *trace.Device, n *trace.Neighbour) (trace.Usage, bool) {
	until := d.Watched.Until
	if len(n.Usage) == 0 || f.scale.from() < until || f.scale.from() > until+watchLag {
		return trace.Usage{}, false
	}
	last := n.Usage[len(n.Usage)-1]
	return last, last.To >= until
}

func (f frame) activeNeighbours(d *trace.Device) []*trace.Neighbour {
	shares := map[*trace.Neighbour]float64{}
	var active []*trace.Neighbour
	for _, n := range d.Neighbours {
		mean, _ := share(n, f.scale.from(), f.scale.to())
		if last, ok := f.lastLook(d, n); ok {
			mean = math.Abs(last.Share)
		}
		if mean > 0 {
			shares[n], active = mean, append(active, n)
		}
	}
	slices.SortStableFunc(active, func(a, b *trace.Neighbour) int { return cmp.Compare(shares[b], shares[a]) })
	return active
}

func (f frame) drawNeighbour(plot canvas.Area, d *trace.Device, n *trace.Neighbour) {
	s, color := f.scale, f.theme.Fade(f.theme.Bad, 0.25)
	mean, known := share(n, s.from(), min(s.to(), max(d.Watched.Until, s.from()+1)))
	last, stale := f.lastLook(d, n)
	for x := range plot.W {
		cell, _ := share(n, s.edge(x), s.edge(x+1))
		if stale {
			cell = math.Abs(last.Share)
		}
		plot.Column(x, canvas.Part{Share: cell, Color: color})
	}
	if stale {
		mean, known = last.Share, last.Share >= 0
	}
	text := " " + NeighbourName(n.Name, n.Rival)
	if n.PID != 0 {
		text += fmt.Sprintf(" (pid %d)", n.PID)
	}
	if known {
		text += " " + units.Percent(mean)
	}
	if stale {
		text += " at the last look"
	}
	plot.Right(0, f.theme.Bad.Says(text))
}

func (f frame) quietReason(d *trace.Device) string {
	switch w := d.Watched; {
	case w.Source == "" && w.Problem != "":
		return "unknown: " + w.Problem
	case w.Source == "" || f.scale.to() < w.From || f.scale.from() > w.Until+watchLag:
		return "unknown: not watched"
	default:
		return "none seen by " + w.Source
	}
}
