package tuner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"clscope/workloads/launch"
	"clscope/workloads/tune"
)

// Advice is one edit to make.
type Advice struct {
	ID   tune.ID `json:"id"`
	Text string  `json:"text"`
	// Places are where to make it, the most exact first.
	Places []Place `json:"places"`
}

// adviser turns edits into advice.
type adviser struct {
	*opened
	job
	// temporary is set if the saved files will be deleted.
	temporary bool
}

func (a adviser) advise(c tune.Change) (all []Advice) {
	for _, e := range c {
		switch e.ID {
		case tune.Options:
			all = append(all, a.aboutOption(e))
		case tune.Define:
			all = append(all, a.aboutMacro(e))
		case tune.Swap:
			all = append(all, a.aboutSwap())
		}
	}
	if sizes := a.aboutSizes(c); sizes != nil {
		all = append(all, *sizes)
	}
	for i := range all {
		all[i].Places = append([]Place{}, all[i].Places...)
	}
	return all
}

var dimensionCall = regexp.MustCompile(`\b(` + tune.WorkItemFunctions + `)\s*\(\s*[01][uU]?\s*\)`)

var requiredSize = regexp.MustCompile(`\breqd_work_group_size\b`)

func (a adviser) aboutSwap() Advice {
	advice := Advice{tune.Swap, "Exchange dimensions 0 and 1 in the kernel: write get_global_id(1) for get_global_id(0) and the reverse, " +
		"and the same for the other work-item functions. Neighbouring work-items differ in dimension 0, so that should be the one that goes along memory.",
		a.kernelLines(dimensionCall, 3)}
	if k := &a.Subject.Kernel; k.Groups.Fixed && k.Range.Local[0] != k.Range.Local[1] {
		advice.Text += " Also exchange the first two numbers of reqd_work_group_size."
		advice.Places = append(advice.Places, a.placesIn(a.kernelHead(), requiredSize, 1)...)
	}
	if shared := a.placesIn(a.linesOutsideKernels(), dimensionCall, 3); shared != nil {
		advice.Text += " That includes the functions and macros that the kernel uses."
		if a.hasOtherKernels() {
			advice.Text += " If another kernel uses them too, give this one its own copy: the other kernels were not checked."
		}
		advice.Places = append(advice.Places, slices.DeleteFunc(shared, func(p Place) bool { return slices.Contains(advice.Places, p) })...)
	}
	return advice
}

func (a adviser) aboutOption(e tune.Edit) Advice {
	if e.Add == "" {
		var places []Place
		for _, option := range e.Remove {
			places = append(places, a.findInProgram(regexp.MustCompile(`(^|[\s"'])`+regexp.QuoteMeta(option)+`($|[\s"'])`))...)
		}
		if places = slices.Compact(places); places == nil {
			places = a.buildPlaces()
		}
		return Advice{e.ID, "Remove " + strings.Join(e.Remove, " and ") + " from the build options.", places}
	}
	advice := Advice{e.ID, "Add " + e.Add + " to the build options.", a.buildPlaces()}
	if e.Add == tune.SinglePrecision {
		if lines := a.kernelLines(tune.DoubleConstant, 1); lines != nil {
			constant := tune.DoubleConstant.FindStringSubmatch(lines[0].code)[1]
			advice.Text += fmt.Sprintf(" Or write each constant with the suffix f, as %sf for %[1]s: without it, the kernel computes in double precision.", constant)
			advice.Places = append(advice.Places, lines...)
		}
	}
	if e.Add != tune.SinglePrecision || a.hasOtherKernels() {
		advice.Text += " The option applies to every kernel of that build, and only this launch was checked."
	}
	return advice
}

var kernelKeyword = regexp.MustCompile(`\b(__)?kernel\s`)

func (a adviser) hasOtherKernels() bool {
	return slices.ContainsFunc(a.Subject.Program.Parts(), func(u launch.Unit) bool { return len(kernelKeyword.FindAllString(u.Source, 2)) > 1 })
}

func (a adviser) aboutMacro(e tune.Edit) Advice {
	option, directive := tune.MacroPatterns(e.Macro)
	text := fmt.Sprintf("Set the macro %s to %s", e.Macro, e.Value)
	if !slices.ContainsFunc(a.Subject.Program.Parts(), func(u launch.Unit) bool { return option.MatchString(u.Options) }) {
		if lines := a.sourceLines(directive, 2); lines != nil {
			if len(lines) > 1 {
				text += ", in the branch that your build uses"
			}
			return Advice{e.ID, text + ".", lines}
		}
	}
	places := a.findInProgram(option)
	if places == nil {
		places = a.buildPlaces()
	}
	return Advice{e.ID, fmt.Sprintf("%s, with -D%s=%s in the build options.", text, e.Macro, e.Value), places}
}

// aboutSizes gives the sizes that all edits together lead to. It is nil if they stay.
func (a adviser) aboutSizes(c tune.Change) *Advice {
	before := a.Subject.Kernel
	after := c.Launch(before)
	advice := &Advice{ID: c[len(c)-1].ID}
	var parts, keys []string
	if was, is := before.Range.Global, after.Range.Global; was != is {
		part := fmt.Sprintf("the global size from %s to %s", tune.FormatSize(was), tune.FormatSize(is))
		if i := slices.IndexFunc(c, func(e tune.Edit) bool { return e.ID == tune.Global }); i >= 0 {
			if advice.ID = tune.Global; c[i].Reason != "" {
				part += " (" + c[i].Reason + ")"
			}
		}
		parts, keys = append(parts, part), append(keys, "global")
	}
	if was, is := before.Range.Local, after.Range.Local; was != is {
		parts, keys = append(parts, fmt.Sprintf("the work-group size from %s to %s", groupSize(was), groupSize(is))), append(keys, "local")
	}
	if was, is := before.Range.Offset, after.Range.Offset; was != is {
		parts, keys = append(parts, fmt.Sprintf("the global offset to %v", is[:after.Range.Dims()])), append(keys, "offset")
	}
	for i, arg := range after.Args {
		if was := before.Args[i].LocalBytes; arg.LocalBytes != was {
			parts = append(parts, fmt.Sprintf("the size of the __local argument %s from %d to %d bytes", arg.Name, was, arg.LocalBytes))
		}
	}
	if parts == nil {
		return nil
	}
	advice.Text, advice.Places = "Change "+strings.Join(parts, ", and ")+".", a.launchPlaces(keys)
	if advice.ID != tune.Global && launch.Items(after.Range.Global) > launch.Items(before.Range.Global) {
		advice.Text += " The global size is rounded up, so make sure that the kernel checks its id before every access."
	}
	if a.origin != nil {
		if a.origin.OtherSizes > 0 && after.Range.Local[0] != 0 && slices.ContainsFunc(c, func(e tune.Edit) bool { return e.ID == tune.Local }) {
			advice.Text += " The program launches this kernel with other sizes too. Keep the old work-group size for each global size that the new one does not divide."
		}
		advice.Text += byLibrary(a.origin.LaunchStack)
	}
	return advice
}

func groupSize(local [3]int) string {
	if local[0] == 0 {
		return "the driver's choice (NULL)"
	}
	return tune.FormatSize(local)
}
