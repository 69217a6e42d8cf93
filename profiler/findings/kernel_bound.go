package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/kernelcard"
	"clscope/profiler/trace"
)

// kernelBoundShare is the share of the loop from which one or two kernels are the time.
const kernelBoundShare = 0.5

// kernelBound finds a device that is busy with one or two kernels. That is how a
// program should run, so it is never a warning. It says where to look next.
type kernelBound struct {
	trace *trace.Trace
	// cards describe the first launch of each shape, by ShapeID.
	cards []*kernelcard.Card
}

func (r *kernelBound) subscribe(on *programEvents) { on.launch.add(r.launch) }

func (r *kernelBound) launch(s *analysis.Step) {
	id := int(s.Command.Shape)
	if id >= len(r.cards) {
		r.cards = append(r.cards, make([]*kernelcard.Card, id+1-len(r.cards))...)
	}
	if r.cards[id] == nil {
		r.cards[id] = new(kernelcard.FromCommand(r.trace, s.Command, 0))
	}
}

// kernelTime is the device's time in all shapes of one kernel name, of which shape took the most.
type kernelTime struct {
	total    time.Duration
	shape    *trace.Shape
	activity *analysis.ShapeActivity
}

// kernelTimes returns the kernels of a device, the costliest first.
func kernelTimes(e *evaluation, d *device) (kernels []kernelTime) {
	index := map[string]int{}
	for shape, s := range e.activity.Shapes() {
		if shape.Device != d.Device || shape.Kind != trace.KindKernel || s.Timed == 0 {
			continue
		}
		i, known := index[shape.Name]
		if !known {
			i, index[shape.Name], kernels = len(kernels), len(kernels), append(kernels, kernelTime{})
		}
		k := &kernels[i]
		if k.total += s.Exposed; k.shape == nil || s.Exposed > k.activity.Exposed {
			k.shape, k.activity = shape, s
		}
	}
	slices.SortStableFunc(kernels, func(a, b kernelTime) int { return cmp.Compare(b.total, a.total) })
	return kernels
}

func (r *kernelBound) judge(e *evaluation) {
	if e.main == nil {
		return
	}
	kernels := kernelTimes(e, e.main)
	if kernels = kernels[:min(len(kernels), 2)]; len(kernels) == 2 && 4*kernels[1].total < kernels[0].total {
		kernels = kernels[:1]
	}
	var total time.Duration
	var summary string
	for _, k := range kernels {
		total += k.total
		summary += fmt.Sprintf(" Kernel %s ran for %s. %s", k.shape.Name, e.withShare(k.total), r.describe(k))
	}
	if share(total, e.steady-e.main.OutsideLoop) < kernelBoundShare || !e.worthReporting(total) {
		return
	}
	first := kernels[0]
	advice := "Make kernel " + first.shape.Name + " faster. `clscope tune` measures other work-group sizes, build options and the other order of dimensions."
	f := e.add("kernel-bound", summary[1:], advice, first.activity.Latest)
	f.Title = "The time is in kernel " + first.shape.Name
	for _, k := range kernels {
		e.addSites(f, roleLaunch, e.shapeCharges(func(s *trace.Shape) bool { return s.Device == k.shape.Device && s.Name == k.shape.Name })...)
	}
	e.suggestTune(f.explains("hidden-wait", "queue-full"), first.shape)
	e.setCost(f, total)
}

func (r *kernelBound) describe(k kernelTime) string {
	for id := range r.cards {
		if &r.trace.Shapes[id] == k.shape && r.cards[id] != nil {
			card := *r.cards[id]
			card.Time = k.activity.Running / time.Duration(k.activity.Timed)
			text := fmt.Sprintf("A launch takes %s, with %s.", units.Duration(card.Time), card.AboutLaunch())
			if w := r.trace.Workload; card.Bandwidth() > 0 && (w == nil || !w.SpareMemory) {
				text += fmt.Sprintf(" It has %s, which implies %s if it uses each byte once.", card.AboutBuffers(), units.Bandwidth(card.Bandwidth()))
			}
			return text
		}
	}
	return ""
}
