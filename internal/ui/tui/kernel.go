package tui

import (
	"clscope/internal/ui/canvas"
)

// kernelPage is for a person's own kernel: what was assumed about it, its build
// log if it failed, and the sweep of work-group sizes.
type kernelPage struct {
	scroller
	watch *watch
}

// everywhere are the keys that work on every page.
func (p *kernelPage) everywhere() []binding {
	r := p.watch.run
	if r.over() {
		return nil
	}
	keys := []binding{on("g", "sweep work-group sizes", func() { p.watch.turnTo("kernel"); r.run.Sweep() }, "g").hinted("sweep", 1)}
	if local, err := r.run.Workload().Knob("local"); err == nil && r.status.Sweep != nil && r.status.Sweep.Best != "" {
		keys = append(keys, on("b", "use the best size", func() { r.set(local, r.status.Sweep.Best) }, "b"))
	}
	return section("workload", keys...)
}

func (p *kernelPage) draw(a canvas.Area) {
	status := p.watch.run.status
	if status.Refused != "" {
		drawText(a, "the change was refused; the last good kernel runs on", &p.scroll, canvas.Wrap(status.Refused, textWidth(a), canvas.Text))
		return
	}
	var notes []canvas.Line
	for _, note := range status.Notes {
		notes = append(notes, canvas.Wrap(note, textWidth(a), canvas.Text)...)
	}
	if len(notes) > 0 {
		var assumed canvas.Area
		assumed, a = a.CutTop(min(len(notes)+2, a.H/3))
		drawText(assumed, "assumed", new(int), notes)
	}
	drawSweep(a, status.Sweep, &p.scroll)
}

// outputPage is all of a recorded program's output that is kept.
type outputPage struct {
	scroller
	watch *watch
}

func (p *outputPage) draw(a canvas.Area) { drawOutput(a, p.watch.output, &p.scroll) }
