package tuneview

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"clscope/internal/plain"
	"clscope/internal/units"
	"clscope/profiler/kernelcard"
	"clscope/ui/canvas"
	"clscope/workloads"
	"clscope/workloads/tuner"
)

// Report is the whole result of a run. With several kernels it ends with a line for each.
func (l Layout) Report(r *tuner.Report) (lines []canvas.Line) {
	const maxArguments, maxSizes = 8, 4
	var parts [][]canvas.Line
	for i := range r.Kernels {
		k := &r.Kernels[i]
		parts = append(parts, []canvas.Line{l.heading(label(r.Kernels, i))}, l.assumed(k), l.Card(CardRows(k, maxArguments)), l.Chart(&k.Result, maxSizes), l.conclusion(k))
	}
	if len(r.Kernels) > 1 {
		parts = append(parts, l.summary(r.Kernels))
		if r.WhatIf != nil {
			parts = append(parts, canvas.Wrap(plain.Line(r.WhatIf.Says("all of them tuned")), l.Width, l.Good))
		}
	}
	if r.Finding != nil {
		parts = append(parts, l.finding(r.Finding)...)
	}
	return paragraphs(parts...)
}

func (l Layout) finding(f *tuner.Finding) [][]canvas.Line {
	return [][]canvas.Line{
		{l.heading("outside the kernels")}, l.inBold(f.Title + " (" + f.ID + ")."), l.advice("  ", f.Advice, f.Places),
		canvas.Wrap(plain.Line(f.Says()), l.Width, l.Good),
	}
}

// paragraphs puts an empty line between the parts that are not empty.
func paragraphs(parts ...[]canvas.Line) (lines []canvas.Line) {
	for _, part := range parts {
		if len(part) > 0 && len(lines) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, part...)
	}
	return lines
}

func (l Layout) heading(text string) canvas.Line {
	text = canvas.Shorten(plain.Line(text), l.Width-6)
	return l.Dim.Says("── ").Bold(canvas.Text, text).Add(l.Dim, " "+strings.Repeat("─", max(0, l.Width-4-canvas.Width(text))))
}

// label is a kernel's name, with a number if several have it, as a library's builds may.
func label(kernels []tuner.Kernel, i int) string {
	sameName := func(k tuner.Kernel) bool { return k.Name == kernels[i].Name }
	number := 1
	for _, k := range kernels[:i] {
		if sameName(k) {
			number++
		}
	}
	if number == 1 && !slices.ContainsFunc(kernels[i+1:], sameName) {
		return kernels[i].Name
	}
	return fmt.Sprintf("%s #%d", kernels[i].Name, number)
}

func (l Layout) assumed(k *tuner.Kernel) []canvas.Line {
	var rows []kernelcard.Row
	label := "assumed"
	for _, note := range k.Assumed {
		if !strings.HasPrefix(note, workloads.WarningNote+":") { // The notes have that.
			rows, label = append(rows, kernelcard.Row{Label: label, Text: plain.Lines(note)}), ""
		}
	}
	return l.Card(rows)
}

// CardRows are the kernel's card, after its device and its time.
func CardRows(k *tuner.Kernel, maxArguments int) []kernelcard.Row {
	if k.Card == nil {
		return nil
	}
	took := "unknown"
	if k.BaselineNS != nil {
		took = units.Duration(time.Duration(*k.BaselineNS))
	}
	var inProgram []string
	if k.ProgramNS != nil {
		inProgram = append(inProgram, units.Duration(time.Duration(*k.ProgramNS)))
	}
	if k.Share != nil {
		inProgram = append(inProgram, units.Percent(*k.Share)+" of the device's time")
	}
	if inProgram != nil {
		where := "; in the program "
		if k.Replay.OtherDevice {
			where = "; in the program, on another device, "
		}
		took += where + strings.Join(inProgram, " and ")
	}
	return append([]kernelcard.Row{{Label: "device", Text: plain.Line(k.Device)}, {Label: "time", Text: took}}, k.Card.Rows(maxArguments)...)
}

func (l Layout) inBold(text string) []canvas.Line {
	lines := canvas.Wrap(text, l.Width, canvas.Text)
	for _, line := range lines {
		for i := range line {
			line[i].Style.Bold = true
		}
	}
	return lines
}

func (l Layout) advice(lead, text string, places []tuner.Place) []canvas.Line {
	lines := l.hanging(canvas.Text.Says(lead), plain.Line(text), canvas.Text)
	for _, p := range places {
		lines = append(lines, l.place(p, strings.Repeat(" ", len(lead)+2))...)
	}
	return lines
}

func (l Layout) conclusion(k *tuner.Kernel) []canvas.Line {
	parts := [][]canvas.Line{l.inBold(k.Verdict())}
	for i, advice := range k.Advice {
		lead := "  "
		if len(k.Advice) > 1 {
			lead = fmt.Sprintf("  %d. ", i+1)
		}
		parts = append(parts, l.advice(lead, advice.Text, advice.Places))
	}
	if evidence := k.Evidence(); evidence != "" {
		parts = append(parts, canvas.Wrap(evidence, l.Width, canvas.Text))
	}
	if k.WhatIf != nil {
		parts = append(parts, canvas.Wrap(plain.Line(k.WhatIf.Says("the tuned kernel")), l.Width, l.Good))
	}
	for _, note := range k.Notes {
		parts = append(parts, canvas.Wrap(note, l.Width, l.Warn))
	}
	return paragraphs(parts...)
}

// place never breaks or cuts a path, so that a terminal can open it.
func (l Layout) place(p tuner.Place, indent string) []canvas.Line {
	var where []string
	switch {
	case p.File == "" && p.Line > 0:
		where = []string{fmt.Sprint("line ", p.Line), p.Role}
	case p.Line > 0:
		where = []string{p.Role, fmt.Sprintf("%s:%d", shortPath(p.File), p.Line)}
	case p.Role == "":
		where = []string{"in", p.Function, "(compile with -g to get the line)"}
	default:
		where = []string{p.Role, shortPath(p.Function)} // It may be the path of a module.
	}
	line := canvas.Text.Says(indent).Add(l.Accent, plain.Line(strings.Join(slices.DeleteFunc(where, func(s string) bool { return s == "" }), " ")))
	switch {
	case p.Source == "":
		return []canvas.Line{line}
	case line.Width()+2+canvas.Width(p.Source) <= l.Width:
		return []canvas.Line{line.Add(canvas.Text, "  "+p.Source)}
	}
	quoted := l.hanging(canvas.Text.Says(indent+"  "), canvas.Shorten(p.Source, 2*l.Width), canvas.Text)
	return append([]canvas.Line{line}, quoted...)
}

// shortPath is relative if the file lies in the working directory, and starts at the
// package if it is one of Python's.
func shortPath(path string) string {
	if _, inPackage, found := strings.Cut(path, "-packages/"); found {
		return inPackage
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

func (l Layout) summary(kernels []tuner.Kernel) []canvas.Line {
	const maxNameWidth = 24
	lines, width := []canvas.Line{l.heading("all kernels")}, 0
	for i := range kernels {
		width = max(width, min(canvas.Width(label(kernels, i)), maxNameWidth))
	}
	for i, k := range kernels {
		share, text := "", "no change is clearly faster"
		if k.Share != nil {
			share = units.Percent(*k.Share)
		}
		if k.Problem != "" {
			text = "no result"
		} else if k.Best != nil {
			text = ratio(k.Best.Speedup) + "  " + k.Best.Change
		}
		lead := canvas.Text.Says(pad(canvas.Shorten(plain.Line(label(kernels, i)), width), width)).Add(l.Dim, fmt.Sprintf("%8s  ", share))
		lines = append(lines, l.hanging(lead, plain.Line(text), canvas.Text)...)
	}
	return lines
}
