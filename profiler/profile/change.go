package profile

import (
	"fmt"
	"slices"
	"strings"

	"clscope/internal/parse"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// MaxFactor bounds how many times faster, or slower, a WhatIf can make a command.
const MaxFactor = 1e6

// WhatIf is a change as a user types it: "blur=2x" or "sync-per-launch".
type WhatIf struct {
	// Name is a finding's ID if Factor is 0. Otherwise it names a kernel or a kind of command.
	Name   string
	Factor float64
}

// ParseWhatIf checks what can be checked without a run.
func ParseWhatIf(text string) (WhatIf, error) {
	i := strings.LastIndexByte(text, '=')
	if i < 0 {
		i = len(text)
	}
	w := WhatIf{Name: strings.TrimSpace(text[:i])}
	if w.Name == "" {
		return w, fmt.Errorf("%q names nothing; give a finding's id, or a kernel and a speed-up, such as blur=2x", text)
	}
	if i == len(text) {
		return w, nil
	}
	factor, err := parse.Number(strings.TrimRight(strings.TrimSpace(text[i+1:]), "xX×"))
	if err != nil {
		return w, fmt.Errorf("%q has no speed-up such as 2x: %w", text, err)
	}
	if w.Factor = factor; !(factor >= 1/MaxFactor && factor <= MaxFactor) {
		return w, fmt.Errorf("%q: the speed-up must be between a millionth and a million", text)
	}
	return w, nil
}

// Change finds what w names in the run. findings are those of the view.
func (v View) Change(w WhatIf, findings []analysis.Finding) (*whatif.Change, error) {
	if w.Factor == 0 {
		return v.fixOf(w.Name, findings)
	}
	name := strings.ToLower(w.Name)
	exact, called := whatif.Named(w.Name), func(s *trace.Shape) bool { return isCalled(s, name) }
	switch {
	case v.hasCommand(exact):
		return whatif.Faster(w.Name, exact, w.Factor), nil
	case includesCopies(name) && v.copiesAtCreation():
		return whatif.FasterWithCopies(w.Name, called, w.Factor), nil
	case v.hasCommand(called):
		return whatif.Faster(w.Name, called, w.Factor), nil
	}
	return nil, fmt.Errorf("the run has no kernel or transfer named %q; it has %s", w.Name, listOf(v.commandNames()))
}

func (v View) hasCommand(matches func(*trace.Shape) bool) bool {
	return slices.ContainsFunc(v.Trace.Shapes, func(s trace.Shape) bool { return !s.Kind.Orders() && matches(&s) })
}

// copiesAtCreation reports whether CL_MEM_COPY_HOST_PTR took any time.
func (v View) copiesAtCreation() bool {
	return slices.ContainsFunc(v.Trace.Devices, func(d *trace.Device) bool { return v.Analysis.Account(d).Time[analysis.Upload] > 0 })
}

func includesCopies(name string) bool {
	return slices.Contains([]string{"upload", "transfer"}, strings.TrimSuffix(name, "s"))
}

// isCalled takes a name in lower case.
func isCalled(s *trace.Shape, name string) bool {
	switch strings.TrimSuffix(name, "s") {
	case "kernel":
		return s.Kind == trace.KindKernel
	case "transfer":
		return s.Kind.Moves()
	case "upload":
		return s.Kind.Class() == trace.ClassUpload
	case "download":
		return s.Kind.Class() == trace.ClassDownload
	}
	return strings.ToLower(s.Name) == name
}

func (v View) fixOf(id string, findings []analysis.Finding) (*whatif.Change, error) {
	var fixable []string
	found := false
	for _, f := range findings {
		named := strings.EqualFold(f.ID, id)
		if found = found || named; f.Fix != nil && named {
			return f.Fix, nil
		} else if f.Fix != nil {
			fixable = append(fixable, f.ID)
		}
	}
	switch {
	case found:
		return nil, fmt.Errorf("a trace cannot show what fixing %s saves; to assume a speed-up, name the kernel or transfer, as in NAME=2x", id)
	case slices.Contains(v.commandNames(), id):
		return nil, fmt.Errorf("say how much faster %s becomes, as in %s=2x", id, id)
	}
	return nil, fmt.Errorf("the run has no finding %q; those whose fix can be predicted are: %s", id, listOf(fixable))
}

// commandNames has the costliest first.
func (v View) commandNames() (names []string) {
	for _, g := range v.Analysis.Summary().Groups {
		if !g.Kind.Orders() && !slices.Contains(names, g.Name) {
			names = append(names, g.Name)
		}
	}
	return names
}

func listOf(names []string) string {
	const most = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
