package tune

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"clscope/profiler/kernelsource"
	"clscope/workloads/launch"
)

// This file chooses the edits to try.

// Subject is the launch that is tuned.
type Subject struct {
	Program launch.Program  `json:"program"`
	Kernel  launch.Kernel   `json:"kernel"`
	Buffers []launch.Buffer `json:"buffers"`
}

// SubjectOf takes a launch step from a description.
func SubjectOf(d *launch.Description, step int) Subject {
	return Subject{d.Program, *d.Steps[step].Kernel, d.Buffers}
}

// Vary is a macro and the values to try for it.
type Vary struct {
	Macro  string
	Values []string
}

// SinglePrecision is the option that makes a constant such as 0.5 a float.
const SinglePrecision = "-cl-single-precision-constant"

// proposal is an edit to try.
type proposal struct {
	Edit
	// first is set for those that are tried even if the budget is spent.
	first bool
	// after is the edit that must give the same output before this one is tried.
	after *Edit
}

// proposals are all but the work-group sizes, with the most promising first.
func (s *Subject) proposals(vary []Vary) []proposal {
	debug, math := s.options()
	return slices.Concat(debug, s.defines(vary), s.swap(), s.globals(), math)
}

var commentOrText = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)

// code is all source without comments and strings. whole is false if a part has no source.
func (s *Subject) code() (code string, whole bool) {
	whole = true
	for _, u := range s.Program.Parts() {
		code, whole = code+commentOrText.ReplaceAllString(u.Source, " ")+u.Options+"\n", whole && u.Source != ""
	}
	return code, whole
}

// Mentions reports whether the source or the options have this word.
func (s *Subject) Mentions(word string) bool {
	code, _ := s.code()
	return regexp.MustCompile(`(?:\b|-D)` + regexp.QuoteMeta(word) + `\b`).MatchString(code)
}

// DoubleConstant matches a floating-point constant without a suffix, as its first group.
var DoubleConstant = regexp.MustCompile(`(?:^|[^\w.])((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?:$|[^\w.])`)

func (s *Subject) options() (debug, math []proposal) {
	compiled := slices.DeleteFunc(slices.Clone(s.Program.Parts()), func(u launch.Unit) bool { return u.Binary != nil })
	if len(compiled) == 0 {
		return nil, nil
	}
	lacks := func(option string) bool {
		return !slices.ContainsFunc(compiled, func(u launch.Unit) bool { return OptionPattern(option).MatchString(u.Options) })
	}
	if remove := slices.DeleteFunc([]string{"-cl-opt-disable", "-O0", "-g"}, lacks); len(remove) > 0 {
		debug = []proposal{{Edit: Edit{ID: Options, Remove: remove}, first: true}}
	}
	code, _ := s.code()
	const fast = "-cl-fast-relaxed-math"
	for _, option := range []string{SinglePrecision, fast, "-cl-mad-enable"} {
		switch {
		case !lacks(option):
		case option == SinglePrecision && !DoubleConstant.MatchString(code):
		case option != SinglePrecision && !lacks(fast): // It includes -cl-mad-enable.
		default:
			math = append(math, proposal{Edit: Edit{ID: Options, Add: option}, first: math == nil})
		}
	}
	return debug, math
}

func (s *Subject) defines(vary []Vary) (all []proposal) {
	k := &s.Kernel
	for _, v := range vary {
		if !s.Mentions(v.Macro) {
			continue
		}
		old := macroValue(s.Program, v.Macro)
		oldSide, _ := strconv.Atoi(old)
		for _, value := range v.Values {
			if value == old {
				continue
			}
			e := Edit{ID: Define, Macro: v.Macro, Value: value}
			// The macro may be the side of a tile, which the work-group must follow.
			side, _ := strconv.Atoi(value)
			follows := side > 0 && oldSide > 1 && slices.Contains(k.Range.Local[:], oldSide)
			if !follows || !k.Groups.Fixed {
				all = append(all, proposal{Edit: e, first: all == nil})
			}
			if follows {
				for d, inUse := range k.Range.Local {
					if e.Size[d] = inUse; inUse == oldSide {
						e.Size[d] = side
					}
				}
				all = append(all, proposal{Edit: e, first: all == nil})
			}
		}
	}
	return all
}

func (s *Subject) swap() []proposal {
	if _, whole := s.code(); !whole || s.Kernel.Range.Dims() < 2 || s.Kernel.Range.Global[1] == 1 {
		return nil
	}
	return []proposal{{Edit: Edit{ID: Swap}, first: true}}
}

// strides needs the source. An equal output alone proves too little: a kernel that works
// in place gives one with fewer work-items if the rest of its data happens to be at rest.
func (s *Subject) strides() []bool {
	byDimension := make([]bool, s.Kernel.Range.Dims())
	for _, u := range s.Program.Parts() {
		source := kernelsource.Parse(u.Source, u.Options)
		for d := range byDimension {
			byDimension[d] = byDimension[d] || source.Strides(s.Kernel.Name, d)
		}
	}
	return byDimension
}

// globals are other global sizes for a kernel that strides over its data. More
// work-items would make any other kernel access memory outside its buffers. So half as
// many come first, and must give the same output.
func (s *Subject) globals() (all []proposal) {
	const maxItems = 1 << 30
	shape := s.Kernel.Range
	for d, strides := range s.strides() {
		if !strides {
			continue
		}
		inUse, group := shape.Global[d], max(shape.Local[d], 1)
		var half *Edit
		add := func(side int, reason string) {
			e := Edit{ID: Global, Size: shape.Global, Reason: reason}
			e.Size[d] = roundUp(max(side, 1), group)
			tried := func(p proposal) bool { return p.Size == e.Size }
			if e.Size == shape.Global || launch.Items(e.Size) > maxItems || slices.ContainsFunc(all, tried) {
				return
			}
			all = append(all, proposal{Edit: e, after: half, first: len(all) < 2})
			if half == nil && side < inUse {
				half = &e
			}
		}
		// A single work-group cannot be halved. Only the source can then show a stride.
		if add(inUse/2, ""); half == nil && shape.Dims() > 1 {
			continue
		}
		elements, reason := s.elements(inUse)
		if elements > 0 {
			add(elements, reason)
		}
		for _, factor := range []int{16, 4, 64, 256} {
			if inUse*factor < elements {
				add(inUse*factor, "")
			}
		}
		add(inUse/8, "")
		add(inUse/64, "")
	}
	return all
}

// elements guesses how many elements the work-items of a dimension share, if that is
// more than least: an integer argument that fits the buffers, or the largest buffer.
func (s *Subject) elements(least int) (count int, reason string) {
	var largest, bytes int
	for _, arg := range s.Kernel.Args {
		if arg.Kind == launch.BufferArg {
			b := &s.Buffers[arg.Buffer]
			largest, bytes = max(largest, b.Bytes/b.Element.Size()), max(bytes, b.Bytes)
		}
	}
	for _, arg := range s.Kernel.Args {
		e, typed := launch.ParseElement(arg.Type)
		if arg.Kind != launch.ValueArg || len(arg.Value) != 4 && len(arg.Value) != 8 || typed && (!e.Integer() || e.Lanes > 1) {
			continue
		}
		n := binary.LittleEndian.Uint64(append(slices.Clone(arg.Value), 0, 0, 0, 0))
		if n > uint64(max(least, count)) && n <= uint64(bytes) && (count != largest || count == 0) {
			count, reason = int(n), fmt.Sprintf("one work-item for each of the %s elements", strings.TrimSpace(arg.Name))
		}
	}
	if count == 0 && largest > least && s.Kernel.Range.Dims() == 1 {
		return largest, "one work-item for each element of the largest buffer"
	}
	return count, reason
}

// locals are the work-group sizes to try after a change. Their order spreads them over
// the whole range, in case the budget ends early.
func (s *Subject) locals(c Change) (all []proposal) {
	const minItems, fewSizes = 16, 4
	k := c.Launch(s.Kernel)
	if slices.ContainsFunc(c, func(e Edit) bool { return e.ID == Define && e.Size[0] != 0 }) {
		return nil
	}
	sizes := slices.DeleteFunc(groupSizes(&k), func(size [3]int) bool {
		return size == k.Range.Local || size[0] != 0 && launch.Items(size) < min(minItems, launch.Items(k.Range.Local)/2)
	})
	if large := slices.DeleteFunc(slices.Clone(sizes), func(size [3]int) bool { return size[0] != 0 && launch.Items(size) < minItems }); len(large) >= fewSizes {
		sizes = large
	} else if k.Groups.MayRoundUp {
		sizes = append(sizes, slices.DeleteFunc(usualSizes(&k), func(size [3]int) bool { return size == k.Range.Local || slices.Contains(sizes, size) })...)
	}
	slices.Reverse(sizes)
	for _, start := range []int{2, 0, 1, 3} {
		for i := start; i < len(sizes); i += 4 {
			all = append(all, proposal{Edit: Edit{ID: Local, Size: sizes[i]}, first: all == nil})
		}
	}
	return all
}
