package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

func (o Options) simulator() *whatif.Simulator {
	if o.Simulator == nil {
		return &whatif.Simulator{Problem: "The run was not replayed."}
	}
	return o.Simulator
}

// nearlyAll is the share of the calls from which a replay counts as whole.
const nearlyAll = 0.99

// AboutReplay says in sentences how far the simulator's predictions can be trusted.
func AboutReplay(s *whatif.Simulator) string {
	text := "The replay of the unchanged run is off by " + whatif.SpellError(s.ReplayError) + "."
	if s.Kept < nearlyAll {
		text += " It uses " + units.Percent(s.Kept) + " of the calls, spread over the run."
	}
	return text
}

// Names lists changes in a sentence.
func Names(changes []*whatif.Change) string { return strings.Join(each(changes, nameOf), " and ") }

func nameOf(c **whatif.Change) string { return (*c).Name }

// Plan orders the findings' fixes by what each saves after those before it.
func Plan(s *whatif.Simulator, findings []analysis.Finding) []whatif.Stage {
	var fixes []*whatif.Change
	for _, f := range findings {
		if f.Predicted != nil {
			fixes = append(fixes, f.Fix)
		}
	}
	return s.InBestOrder(fixes)
}

// PathRow is the critical path's time in one kind of work, at one line.
type PathRow struct {
	// Kind is that of a command, or "launch", "call", "wakeup", "host", "tracing" or "unknown".
	Name, Kind string
	// Place is nil if it is not known.
	Place *trace.Place
	Total time.Duration
}

// CriticalPath folds the simulator's path into lines, the largest first.
func CriticalPath(a *analysis.Analysis, s *whatif.Simulator) (rows []PathRow) {
	type key struct {
		name, kind string
		line       analysis.LineKey
	}
	index := map[key]int{}
	for _, part := range s.CriticalPath() {
		row := PathRow{Name: part.Name, Kind: part.Kind.String(), Place: a.Site(part.Stack).Place}
		if part.Kind == whatif.PathCommand {
			row.Kind = part.Command.String()
		}
		k := key{name: row.Name, kind: row.Kind}
		if row.Place != nil {
			k.line = analysis.KeyOf(row.Place)
		}
		i, ok := index[k]
		if row.Name = cmp.Or(row.Name, row.Kind); !ok {
			i, index[k], rows = len(rows), len(rows), append(rows, row)
		}
		rows[i].Total += part.Total
	}
	slices.SortStableFunc(rows, func(a, b PathRow) int { return cmp.Compare(b.Total, a.Total) })
	return rows
}

// Label says what the row is, in words.
func (p *PathRow) Label() string {
	switch p.Kind {
	case trace.KindKernel.String():
		return "kernel " + p.Name
	case whatif.PathLaunch.String():
		return "starting " + p.Name
	case whatif.PathWakeup.String():
		return "wake-up in " + p.Name
	case whatif.PathHost.String():
		if p.Place != nil {
			return "host code after"
		}
		return "host code"
	case whatif.PathTracing.String():
		return "clscope's recorder"
	case whatif.PathUnknown.String():
		return "not in the replay"
	}
	return p.Name
}

// whatIf answers --what-if.
func (r *text) whatIf() {
	if len(r.options.WhatIf) == 0 {
		return
	}
	s := r.options.simulator()
	r.heading("What if · a prediction")
	p := s.Predict(r.options.WhatIf...)
	if p == nil {
		r.paragraph("  ", "Nothing is predicted. "+s.WhyNoPrediction(r.options.WhatIf...))
		return
	}
	r.paragraph("  ", "With "+Names(r.options.WhatIf)+":")
	verb, before := "saved", p.Wall+p.Saving
	if p.Saving < 0 {
		verb = "lost"
	}
	r.table([][]string{
		{"", "", ""},
		{"measured", units.Duration(s.Wall), ""},
		{"without tracing", units.Duration(before), ""},
		{"predicted", units.Duration(p.Wall), units.Duration(p.Saving.Abs()) + " " + verb + " (" + share(p.Saving.Abs(), before) + ")"},
	}, 1)
	r.paragraph("  ", joined(" ", AboutReplay(s), strings.Join(p.Caveats, " ")))
}

// plan says what several fixes save together, which is rarely the sum of their savings.
func (r *text) plan(findings []analysis.Finding) {
	s := r.options.simulator()
	stages := Plan(s, findings)
	if len(stages) < 2 || !r.matters(stages[len(stages)-1].Saving, 0.01) {
		return
	}
	r.heading("The changes in the best order · a prediction")
	rows := [][]string{{"", "saves alone", "saves now", "the run takes"}, {"now, without tracing", "", "", units.Duration(s.Wall - s.Tracing)}}
	var saved time.Duration
	for i, stage := range stages {
		alone := findings[slices.IndexFunc(findings, func(f analysis.Finding) bool { return f.Fix == stage.Change })].Predicted.Saving
		rows = append(rows, []string{units.Count(i+1) + ". " + stage.Change.Name, units.Duration(max(alone, 0)), units.Duration(stage.Saving - saved), units.Duration(stage.Wall)})
		saved = stage.Saving
	}
	r.table(rows, 0)
	r.paragraph("  ", joined(" ", AboutReplay(s), strings.Join(stages[len(stages)-1].Caveats, " ")))
}

// criticalPath is the table of what decides the run's time.
func (r *text) criticalPath() {
	s := r.options.simulator()
	path := CriticalPath(r.analysis, s)
	if len(path) == 0 {
		if s.Replayed {
			r.heading("Critical path")
			r.paragraph("  ", "It is unknown, and no saving is predicted. "+s.Problem)
		}
		return
	}
	total := func(p *PathRow) time.Duration { return p.Total }
	shown, rest := important(r, path, rowLimits{3, 6}, total)
	r.heading("Critical path · only this work makes the run longer")
	rows := [][]string{{"", "total", "share", "line"}}
	for _, p := range shown {
		var where string
		if p.Place != nil {
			where = ansi.Truncate(p.Place.String(), Width*2/5, "…")
		}
		rows = append(rows, []string{p.Label(), units.Duration(p.Total), share(p.Total, s.Wall), where})
	}
	if len(rest) > 0 {
		rows = append(rows, []string{units.Plural(len(rest), "other part"), units.Duration(sum(rest, total)), share(sum(rest, total), s.Wall)})
	}
	if r.table(rows, 1); s.Kept < nearlyAll {
		r.paragraph("  ", "These times are estimated from "+units.Percent(s.Kept)+" of the calls.")
	}
}
