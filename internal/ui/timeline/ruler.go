package timeline

import (
	"sort"
	"strconv"
	"time"

	"clscope/internal/profiler/trace"
	"clscope/internal/ui/canvas"
)

const cellsPerTick = 11

// drawRuler labels the axis, and draws its grid and the marks behind all else.
// Ticks count from the window's edge, so they stand still while a loop is held.
func (f frame) drawRuler(ruler, behind canvas.Area) {
	s, dim := f.scale, f.theme.Dim
	step := RoundUp(s.nsPerCell*cellsPerTick, 1, 2, 5)
	for _, m := range marksIn(f.trace, s) {
		behind.Sub(s.column(m.At), 0, 1, behind.H).Behind('╎', f.markColor(m))
	}
	taken := ruler.Text(0, 0, Instant(s.from(), time.Duration(step/10)), canvas.Style{})
	for offset := step; offset < s.nsPerCell*float64(s.cells); offset += step {
		x := int(offset / s.nsPerCell)
		if !f.theme.Mono {
			behind.Sub(x, 0, 1, behind.H).Behind('┊', f.theme.Grid)
		}
		if label := offsetLabel(offset, step); x > taken && x+canvas.Width(label) <= ruler.W {
			ruler.Text(x, 0, label, dim.Ink())
		}
	}
	for _, m := range marksIn(f.trace, s) {
		label := canvas.Line{}.Bold(f.markColor(m), "▼ "+markText(m)+" ")
		x := s.column(m.At)
		if x+label.Width() > ruler.W && x > ruler.W/2 {
			label = canvas.Line{}.Bold(f.markColor(m), " "+markText(m)+" ▼")
			x = max(0, x+1-label.Width())
		}
		ruler.Line(x, 0, label)
	}
}

func offsetLabel(ns, step float64) string {
	unit, name := 1.0, " ns"
	for _, next := range []string{" µs", " ms", " s"} {
		if step >= 200*unit {
			unit, name = unit*1000, next
		}
	}
	return "+" + strconv.FormatFloat(ns/unit, 'f', -1, 32) + name
}

// marksIn returns the first mark of each column.
func marksIn(t *trace.Trace, s scale) (marks []trace.Mark) {
	for from := s.from(); ; {
		i := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].At >= from })
		if i == len(t.Marks) || t.Marks[i].At >= s.to() {
			return marks
		}
		marks = append(marks, t.Marks[i])
		from = max(t.Marks[i].At+1, s.edge(s.column(t.Marks[i].At)+1))
	}
}

func markText(m trace.Mark) string {
	switch m.Kind {
	case trace.MarkRivalOn:
		return "rival on"
	case trace.MarkRivalOff:
		return "rival off"
	}
	return m.Text
}

func (f frame) markColor(m trace.Mark) canvas.Color {
	switch m.Kind {
	case trace.MarkRivalOn, trace.MarkRivalOff:
		return f.theme.Bad
	case trace.MarkKnob:
		return f.theme.Warn
	}
	return f.theme.Accent
}

// drawGaps hatches the stretches that are not traced or not counted.
func (f frame) drawGaps(plot canvas.Area) {
	gaps, s := f.trace.Gaps, f.scale
	end := sort.Search(len(gaps), func(i int) bool { return gaps[i].From >= s.to() })
	for _, g := range gaps[max(0, end-4*s.cells):end] {
		if g.To <= s.from() {
			continue
		}
		from, to := max(0, s.column(g.From)), s.column(min(g.To, f.trace.Now))
		text, hatch, ink := "not sampled", f.theme.Grid, f.theme.Dim
		switch g.Reason {
		case trace.GapLost:
			text, hatch, ink, to = "records lost", f.theme.Bad, f.theme.Bad, to+1
		case trace.GapUnmeasured:
			text = "not measured"
		}
		gap := plot.Sub(from, 0, to-from, plot.H)
		if gap.Behind('╱', hatch); gap.W > len(text)+2 {
			gap.Text(1, gap.H-1, " "+text+" ", ink.Ink())
		}
	}
}
