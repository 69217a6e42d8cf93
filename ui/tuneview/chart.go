// Package tuneview lays out a kernel card and the result of a tuning as lines, for the
// live screens and for the printed report alike.
package tuneview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"clscope/internal/plain"
	"clscope/internal/units"
	"clscope/ui/canvas"
	"clscope/workloads/launch"
	"clscope/workloads/tune"
)

// Layout makes lines of at most Width cells.
type Layout struct {
	*canvas.Theme
	Width int
}

// Chart has a bar for each experiment. The experiments of a stage follow the change
// that they were added to, and their bars are measured against that. Of the work-group
// sizes it shows at most maxSizes: the fastest.
func (l Layout) Chart(r *tune.Result, maxSizes int) (lines []canvas.Line) {
	if r.BaselineNS == nil && len(r.Experiments) == 0 {
		return nil
	}
	base := tune.Experiment{Change: "original", TimeNS: r.BaselineNS}
	stages := byStage(r.Experiments)
	for i, stage := range stages {
		if i > 0 {
			lines = append(lines, nil)
		}
		if len(stage) > 0 {
			base.TimeNS = cmp.Or(stage[0].WithNS, base.TimeNS)
		}
		stage, more := fastestSizes(stage, maxSizes)
		scale := scaleOf(base, stage)
		lines = append(lines, l.bar(base, "", l.Accent, scale))
		for _, e := range stage {
			if lines = append(lines, l.bar(e, "  ", l.color(e), scale)); e.Chosen {
				base = tune.Experiment{Change: "the best so far", TimeNS: e.TimeNS, Speedup: e.Speedup}
			}
			for _, line := range canvas.Wrap(plain.Line(e.Problem), l.Width-4, l.Dim) {
				if e.Problem != "" {
					lines = append(lines, append(canvas.Text.Says("    "), line...))
				}
			}
		}
		if len(more) > 0 {
			lines = append(lines, l.Dim.Says("  "+aboutMore(more)))
		}
	}
	return lines
}

// byStage splits the experiments into those that were measured in the same rounds.
func byStage(all []tune.Experiment) (stages [][]tune.Experiment) {
	stages = make([][]tune.Experiment, 1)
	for i, e := range all {
		if i > 0 && (e.With != all[i-1].With || e.ID == tune.Local && all[i-1].ID != tune.Local) {
			stages = append(stages, nil)
		}
		stages[len(stages)-1] = append(stages[len(stages)-1], e)
	}
	return stages
}

// fastestSizes puts the work-group sizes last, by their time, and splits off the slowest.
func fastestSizes(stage []tune.Experiment, limit int) (shown, more []tune.Experiment) {
	var sizes []tune.Experiment
	for _, e := range stage {
		if e.ID == tune.Local {
			sizes = append(sizes, e)
		} else {
			shown = append(shown, e)
		}
	}
	rank := func(e tune.Experiment) int64 {
		if e.TimeNS == nil || !e.Output.Agrees() {
			return math.MaxInt64
		}
		return *e.TimeNS
	}
	slices.SortStableFunc(sizes, func(a, b tune.Experiment) int { return cmp.Compare(rank(a), rank(b)) })
	if len(sizes) <= limit+1 { // One more takes no more room than a count of them.
		limit = len(sizes)
	}
	return append(shown, sizes[:limit]...), sizes[limit:]
}

func aboutMore(more []tune.Experiment) string {
	counts := map[launch.Match]int{}
	for _, e := range more {
		counts[e.Output]++
	}
	text := fmt.Sprintf("%d more work-group sizes", len(more))
	if n := counts[launch.Differs]; n > 0 {
		text += fmt.Sprintf(", %d with other output", n)
	}
	if n := counts[tune.Failed]; n > 0 {
		text += fmt.Sprintf(", %d failed", n)
	}
	return text
}

// scaleOf is the time of a full bar. One very slow change must not shrink all others.
func scaleOf(base tune.Experiment, stage []tune.Experiment) float64 {
	const slowest = 1.5
	var longest float64
	for _, e := range append([]tune.Experiment{base}, stage...) {
		if e.TimeNS != nil {
			longest = max(longest, float64(*e.TimeNS))
		}
	}
	if base.TimeNS != nil {
		longest = min(longest, slowest*float64(*base.TimeNS))
	}
	return max(longest, 1)
}

func (l Layout) color(e tune.Experiment) canvas.Color {
	switch {
	case e.Chosen:
		return l.Good
	case e.Output == launch.Unknown:
		return l.Warn
	case !e.Output.Agrees():
		return l.Bad
	}
	return l.Wait
}

// mark is the word after a bar.
func mark(e tune.Experiment) string {
	switch {
	case e.Output == launch.Close && e.MaxError != nil && *e.MaxError == 0:
		return "same values"
	case e.Output == launch.Close && e.MaxError != nil:
		return fmt.Sprintf("error %.0e", *e.MaxError)
	case e.Output == launch.Differs:
		return "other output"
	case e.Output == launch.Unknown:
		return "unchecked"
	case e.Output == launch.Same:
		return "same output"
	}
	return string(e.Output)
}

func (l Layout) bar(e tune.Experiment, indent string, color canvas.Color, scale float64) canvas.Line {
	const timeWidth, speedupWidth, markWidth, maxLabel, maxBar = 8, 7, 14, 36, 80
	room := l.Width - timeWidth - speedupWidth - markWidth - 2
	labelWidth := max(min(maxLabel+room/20-2, room-4), 10)
	barWidth := max(0, min(room-labelWidth, maxBar))
	if e.Chosen {
		indent = "* "
	}
	label := indent + canvas.Shorten(plain.Line(e.Change), labelWidth-len(indent))
	line := canvas.Line{}.Add(canvas.Text, pad(label, labelWidth+1))
	if e.Chosen {
		line = canvas.Line{}.Bold(l.Good, pad(label, labelWidth+1))
	}
	var bar, duration, speedup string
	if e.TimeNS != nil {
		bar, duration = blocks(float64(*e.TimeNS)/scale, barWidth), units.Duration(time.Duration(*e.TimeNS))
	}
	if e.Speedup != nil {
		speedup = ratio(*e.Speedup)
	}
	ink := l.Dim
	if !e.Output.Agrees() {
		ink = color
	}
	return line.Add(color, pad(bar, barWidth+1)).Add(canvas.Text, fmt.Sprintf("%*s%*s", timeWidth, duration, speedupWidth, speedup)).Add(ink, "  "+mark(e))
}

func ratio(speedup float64) string {
	if speedup < 1 {
		return fmt.Sprintf("%.2f×", speedup)
	}
	return units.Number(speedup) + "×"
}

// blocks draws a share of width cells. It ends with an ellipsis if the share is above 1.
func blocks(share float64, width int) string {
	cells := int(math.Round(share * float64(width)))
	switch {
	case width == 0:
		return ""
	case cells > width:
		return strings.Repeat("▆", width-1) + "…"
	case cells == 0:
		return "▖"
	}
	return strings.Repeat("▆", cells)
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-canvas.Width(text)))
}
