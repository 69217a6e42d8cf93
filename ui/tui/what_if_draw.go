package tui

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
	"clscope/ui/canvas"
	"clscope/ui/legend"
	"clscope/ui/report"
	"clscope/ui/timeline"
	"clscope/workloads"
)

// minWhatIfHeight is a border, a line for each total and one for each lane.
// roomyWhatIfHeight has two for each lane, and room for the caveats.
const minWhatIfHeight, roomyWhatIfHeight = 2 + 2*(1+whatif.Lanes), 2 + 2*(2+2*whatif.Lanes) + 2

// draw puts the predicted timeline under the measured one.
func (w *whatIf) draw(a canvas.Area, s *snapshot) {
	if w.promise != nil {
		w.promise.draw(a, s)
		return
	}
	w.update(s)
	inside := a.Panel("what if")
	p := w.prediction
	if p == nil || w.preview == nil {
		inside.Message("Nothing is predicted. "+s.simulator.WhyNoPrediction(w.changes...), a.Dim)
		return
	}
	w.zoom = max(-8, min(w.zoom, int(math.Ceil(math.Log2(float64(w.preview.Length)/float64(w.preview.Few))))))
	span := max(time.Microsecond, min(w.preview.Length, time.Duration(float64(w.preview.Few)*math.Exp2(float64(w.zoom)))))
	a.Note(0, a.Dim.Says("window ").Add(canvas.Text, units.Duration(span)))
	a.Note(a.H-1, a.Dim.Says(report.AboutReplay(s.simulator)), a.Dim.Says("replay error "+whatif.SpellError(p.ReplayError)))

	var notes []canvas.Line
	if len(p.Caveats) > 0 {
		notes = canvas.Wrap(strings.Join(p.Caveats, " "), inside.W, a.Warn)
	}
	lanes := w.lanesInUse()
	notes = canvas.Clip(notes, max(1, inside.H-2*(1+len(lanes))))
	height := max(1, min(2, (inside.H-len(notes)-2)/(2*len(lanes))))
	space := min(1, max(0, inside.H-len(notes)-2*(1+height*len(lanes)))/2)

	most := max(s.simulator.Wall, p.Wall)
	measured := a.Dim.Says(units.Duration(p.Wall+p.Saving) + " without tracing")
	drawTotal(inside.Row(0), "measured", a.Wait, s.simulator.Wall, most, measured)
	_, rest := inside.CutTop(1)
	rest = drawPreviewLanes(rest, &w.preview.Measured, lanes, height, span)
	_, rest = rest.CutTop(space)
	drawTotal(rest.Row(0), "PREDICTED", a.Good, p.Wall, most, savingWords(a.Theme, p))
	_, rest = rest.CutTop(1)
	rest = drawPreviewLanes(rest, &w.preview.Predicted, lanes, height, span)
	_, rest = rest.CutTop(space)
	rest.Lines(notes)
}

func (w *whatIf) lanesInUse() (lanes []whatif.Lane) {
	for lane := range whatif.Lane(whatif.Lanes) {
		if len(w.preview.Measured[lane]) > 0 || lane == whatif.LaneHost {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

const totalLabelWidth = 12

// drawTotal draws a labelled time as a bar.
func drawTotal(row canvas.Area, label string, color canvas.Color, total, most time.Duration, note canvas.Line) {
	const valueWidth, noteWidth = 9, 26
	name, rest := row.CutLeft(totalLabelWidth)
	name.Text(0, 0, label, color.Strong())
	value, rest := rest.CutLeft(valueWidth)
	value.Text(0, 0, units.Duration(total), canvas.Text.Strong())
	bar, rest := rest.CutLeft(max(0, rest.W-noteWidth))
	bar.Bar(canvas.Part{Share: float64(total) / float64(max(most, 1)), Color: color})
	rest.Right(0, note)
}

func savingWords(theme *canvas.Theme, p *whatif.Prediction) canvas.Line {
	before := p.Wall + p.Saving
	amount := units.Duration(p.Saving.Abs()) + " (" + units.Percent(float64(p.Saving.Abs())/float64(max(before, 1))) + ")"
	switch {
	case p.Saving.Abs() <= before/1000:
		return theme.Warn.Says("saves nothing")
	case p.Saving < 0:
		return theme.Bad.Says("loses " + amount)
	}
	return theme.Good.Says("saves " + amount)
}

// drawPreviewLanes returns the area under them.
func drawPreviewLanes(a canvas.Area, t *whatif.Timeline, lanes []whatif.Lane, height int, span time.Duration) canvas.Area {
	for _, lane := range lanes {
		var row canvas.Area
		row, a = a.CutTop(height)
		label, plot := row.CutLeft(totalLabelWidth)
		label.Text(1, 0, [whatif.Lanes]string{"kernels", "transfers", "host"}[lane], a.Dim.Ink())
		timeline.DrawLane(plot, t, lane, span)
	}
	return a
}

const promiseHeight = 8

// draw compares the promise with the fixed variant, as far as that has run.
func (p *promise) draw(a canvas.Area, s *snapshot) {
	inside := a.Panel("predicted and measured · one iteration, without tracing")
	iteration, counted := s.Trace.IterationTime(p.settingChangedAt, trace.Forever)
	if !counted {
		inside.Message("Measuring the fixed variant…", a.Dim)
		return
	}
	fixed := partOf(iteration, s.simulator.Wall-s.simulator.Tracing, s.simulator.Wall)
	most, off := max(p.before, p.predicted, fixed), float64(p.predicted)/float64(max(fixed, 1))
	verdict := a.Good.Says(fmt.Sprintf("off by %+.0f %%", 100*(off-1)))
	if off > 2 {
		verdict = a.Warn.Says("fixed is " + units.Number(off) + "× faster")
	} else if math.Abs(off-1) > 0.3 {
		verdict[0].Style = a.Warn.Ink()
	}
	drawTotal(inside.Row(0), "naive", a.Wait, p.before, most, a.Dim.Says("measured"))
	drawTotal(inside.Row(1), "PREDICTED", a.Good, p.predicted, most, verdict)
	drawTotal(inside.Row(2), "fixed", a.Accent, fixed, most, a.Dim.Says("measured"))
	text := "The prediction was for " + p.changes + "."
	if does := fixedVariant(s); does != "" {
		text += " In the fixed variant, " + does + "."
	}
	_, rest := inside.CutTop(3 + min(1, inside.H/8))
	rest.Lines(canvas.Clip(canvas.Wrap(text, rest.W, canvas.Text), rest.H))
}

// fixedVariant says what the workload's fixed variant does, or is "".
func fixedVariant(s *snapshot) string {
	if s.run == nil {
		return ""
	}
	return workloads.FixedVariant(s.run.settings)
}

// box is what a finding's row ends with.
func (w *whatIf) box(theme *canvas.Theme, f analysis.Finding) canvas.Line {
	switch {
	case w.ticked[f.ID]:
		return canvas.Line{}.Bold(theme.Good, " [x]")
	case f.Predicted != nil:
		return theme.Dim.Says(" [ ]")
	}
	return theme.Dim.Says("    ")
}

// speedRow is a command's row in the list of findings.
func (w *whatIf) speedRow(theme *canvas.Theme, g *analysis.Group, idWidth int) (left, right canvas.Line) {
	left = canvas.Line{}.Bold(legend.Kind(theme, g.Kind), fmt.Sprintf("%-*s", idWidth, "~ "+g.Name+" ")).Add(theme.Dim, "Assume another speed for this "+kindWord(g.Kind))
	speed, color := strconv.FormatFloat(w.speedOf(g.Name), 'f', -1, 64)+"×", theme.Dim
	if w.speedOf(g.Name) != 1 {
		color = theme.Good
	}
	return left, theme.Dim.Says("← ").Bold(color, speed).Add(theme.Dim, " →")
}

func kindWord(k trace.Kind) string {
	if k == trace.KindKernel {
		return "kernel"
	}
	return "transfer"
}

// describeSpeed says how much of a command's time can matter.
func describeSpeed(theme *canvas.Theme, s *snapshot, g *analysis.Group, width int) []canvas.Line {
	ran, onPath, known := s.simulator.Running(g.Name)
	text := fmt.Sprintf("%s ran for about %s, of which %s is on the critical path. Making it faster saves at most that.", g.Name, units.Duration(ran), units.Duration(onPath))
	if !known {
		text = fmt.Sprintf("%s ran for about %s. It is not known how much of that is on the critical path.", g.Name, units.Duration(ran))
	}
	return append(canvas.Wrap(text, width, canvas.Text), canvas.Wrap("→ Press → to assume a speed-up, and ← to take it back.", width, theme.Good)...)
}
