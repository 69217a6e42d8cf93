package tune

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"clscope/workloads"
	"clscope/workloads/launch"
)

// ID names a kind of experiment.
type ID string

// The experiments, in the order in which their edits are applied.
const (
	Options ID = "options"
	Define  ID = "define"
	Global  ID = "global"
	Swap    ID = "swap-dimensions"
	Local   ID = "local"
)

// Edit is one thing that a programmer could change.
type Edit struct {
	ID ID `json:"id"`
	// Add is a build option to add, and Remove are those to remove.
	Add    string   `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
	// Macro and Value are set for Define.
	Macro string `json:"macro,omitempty"`
	Value string `json:"value,omitempty"`
	// Size is the new global size for Global, and otherwise the new work-group size. A
	// Define has one if the macro is the work-group size.
	Size [3]int `json:"size,omitzero"`
	// Reason says what is special about a global size.
	Reason string `json:"reason,omitempty"`
}

// slot is equal for edits that exclude each other.
func (e Edit) slot() string { return string(e.ID) + " " + e.Add + e.Macro }

func (e Edit) String() string {
	size := FormatSize(e.Size)
	switch {
	case e.ID == Options && e.Add != "":
		return "with " + e.Add
	case e.ID == Options:
		return "without " + strings.Join(e.Remove, " ")
	case e.ID == Define && e.Size[0] != 0:
		return e.Macro + "=" + e.Value + " with work-group size " + size
	case e.ID == Define:
		return e.Macro + "=" + e.Value
	case e.ID == Global:
		return "global size " + size
	case e.ID == Swap:
		return "dimensions 0 and 1 exchanged"
	case e.Size[0] == 0:
		return "the driver's work-group size"
	}
	return "work-group size " + size
}

// FormatSize writes a global size or a work-group size as the flags take it.
func FormatSize(size [3]int) string { return workloads.FormatExtent(size) }

// Change is a set of edits. The empty Change is the original.
type Change []Edit

func (c Change) String() string {
	texts := make([]string, len(c))
	for i, e := range c {
		texts[i] = e.String()
	}
	return cmp.Or(strings.Join(texts, "; "), "original")
}

// with adds an edit, and keeps the order in which edits are applied.
func (c Change) with(e Edit) Change {
	order := []ID{Options, Define, Global, Swap, Local}
	c = append(slices.Clone(c), e)
	slices.SortStableFunc(c, func(a, b Edit) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	return c
}

// Program returns the program with the edits made.
func (c Change) Program(original launch.Program) launch.Program {
	return original.Edited(func(u *launch.Unit) {
		for _, e := range c {
			switch {
			case u.Binary != nil:
			case e.ID == Options:
				for _, option := range e.Remove {
					for pattern := OptionPattern(option); pattern.MatchString(u.Options); {
						u.Options = pattern.ReplaceAllString(u.Options, " ")
					}
				}
				u.Options = strings.TrimSpace(u.Options + " " + e.Add)
			case u.Source == "":
			case e.ID == Define:
				define(u, e.Macro, e.Value)
			case e.ID == Swap:
				u.Source = swapMacros() + u.Source
			}
		}
	})
}

// OptionPattern matches one whole option among others.
func OptionPattern(option string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\s)` + regexp.QuoteMeta(option) + `(?:\s|$)`)
}

// MacroPatterns match a macro's definition in build options and in source. The first
// group of each is all before the value, and the second is the value.
func MacroPatterns(macro string) (option, directive *regexp.Regexp) {
	macro = regexp.QuoteMeta(macro)
	return regexp.MustCompile(`((?:^|[\s"'])-D\s*` + macro + `)\b(?:=(\S*))?`),
		regexp.MustCompile(`(?m)^([ \t]*#[ \t]*define[ \t]+` + macro + `)(?:[ \t]+((?:[^\n/\\]|/[^/*\n]|\\\n?)*)|$)`)
}

// define sets a macro where it is set now: in the options, or else in the source.
func define(u *launch.Unit, macro, value string) {
	option, directive := MacroPatterns(macro)
	switch value = strings.ReplaceAll(value, "$", "$$"); {
	case option.MatchString(u.Options):
		u.Options = option.ReplaceAllString(u.Options, "${1}="+value)
	case directive.MatchString(u.Source):
		u.Source = directive.ReplaceAllString(u.Source, "${1} "+value+" ")
	default:
		u.Options = option.ReplaceAllString(u.Options+" -D"+macro, "${1}="+value)
	}
}

// macroValue is the macro's value in the program. It is "" if there is none, or if
// branches of the source give it different ones.
func macroValue(p launch.Program, macro string) string {
	option, directive := MacroPatterns(macro)
	for _, u := range p.Parts() {
		if m := option.FindStringSubmatch(u.Options); m != nil {
			return strings.TrimSpace(m[2])
		}
		var values []string
		for _, m := range directive.FindAllStringSubmatch(u.Source, -1) {
			values = append(values, strings.TrimSpace(m[2]))
		}
		if values = slices.Compact(values); len(values) == 1 {
			return values[0]
		}
	}
	return ""
}

// WorkItemFunctions are the functions of OpenCL C that take a dimension.
const WorkItemFunctions = "get_global_id|get_local_id|get_group_id|get_global_size|get_local_size|get_num_groups|get_global_offset|get_enqueued_local_size"

// swapMacros make a kernel see dimension 0 as 1, and 1 as 0. A macro is not expanded
// again inside itself, so each calls the real function.
func swapMacros() string {
	var text strings.Builder
	for name := range strings.SplitSeq(WorkItemFunctions, "|") {
		text.WriteString("#define " + name + "(d) " + name + "((d) < 2 ? 1 - (d) : (d))\n")
	}
	return text.String() + "#define reqd_work_group_size(x, y, z) reqd_work_group_size(y, x, z)\n#line 1\n"
}

// Launch returns the launch with the edits made. A global size is rounded up to
// whole work-groups of a new size.
func (c Change) Launch(original launch.Kernel) launch.Kernel {
	k := original
	for _, e := range c {
		switch {
		case e.ID == Global:
			k.Range.Global = e.Size
		case e.ID == Swap:
			for _, sides := range []*[3]int{&k.Range.Global, &k.Range.Local, &k.Range.Offset, &k.Groups.MaxSides} {
				sides[0], sides[1] = sides[1], sides[0]
			}
		case e.ID == Local || e.Size[0] != 0:
			k.Range.Local = e.Size
			for d, side := range e.Size {
				if k.Groups.MayRoundUp && side > 0 {
					k.Range.Global[d] = roundUp(k.Range.Global[d], side)
				}
			}
		}
	}
	before, after := launch.Items(original.Range.Local), launch.Items(k.Range.Local)
	if k.Groups.LocalArgsGrow && after > before {
		k.Args = slices.Clone(k.Args)
		for i := range k.Args {
			k.Args[i].LocalBytes = roundUp(k.Args[i].LocalBytes*after, before) / before
		}
	}
	return k
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
