package tuner

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"clscope/internal/plain"
	"clscope/internal/textfile"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
)

// This file finds the lines of the user's files that an edit concerns.

// Place is a line to edit, or the most exact place that is known.
type Place struct {
	// File is "" for a line of a kernel's source that is in no file, and for a call
	// without debug information, which has a Function.
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	// Role says how the place is related to the edit, if that needs saying.
	Role string `json:"role,omitempty"`
	// Source is the line's text, if it could be read.
	Source string `json:"source,omitempty"`

	// code is a kernel's line without its comment.
	code string
}

// readLines returns nil for a file that cannot be read as text.
func readLines(path string) []string {
	const maxBytes = 8 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil
	}
	return strings.Split(string(text), "\n")
}

func placeAt(path string, lines []string, number int) Place {
	p := Place{File: path, Line: number}
	if number >= 1 && number <= len(lines) {
		p.Source = plain.Line(strings.Join(strings.Fields(lines[number-1]), " "))
	}
	return p
}

func framePlace(f launch.Frame, role string) Place {
	p := placeAt(f.File, readLines(f.File), f.Line)
	if p.Role = role; f.File == "" || f.Line == 0 {
		p.Function = cmp.Or(f.Function, f.Module)
	}
	return p
}

func ownFrames(stack []launch.Frame) []launch.Frame {
	return slices.DeleteFunc(slices.Clone(stack), func(f launch.Frame) bool { return f.Library })
}

// callPlaces are the site of a call and its callers, since the site may be a helper
// that gets its values from them. If a library makes the call, that is named instead.
func callPlaces(stack []launch.Frame) (places []Place) {
	const maxCallers = 2
	for i, f := range ownFrames(stack) {
		if i == 0 {
			places = append(places, framePlace(f, ""))
		} else if i <= maxCallers && f.Line > 0 {
			places = append(places, framePlace(f, "called from"))
		}
	}
	// The library's outermost frame is the function that the user called.
	if site := slices.IndexFunc(stack, func(f launch.Frame) bool { return !f.Library }); site > 0 {
		f := stack[site-1]
		places = append(places[:1], Place{File: f.File, Line: f.Line, Function: cmp.Or(f.Function, f.Module), Role: "through the library"})
	}
	return places
}

// byLibrary is a sentence if the call's arguments are likely not in the user's code. That
// is so if the library is deeper than a binding, which only passes them on.
func byLibrary(stack []launch.Frame) string {
	const bindingFrames = 3
	inner := stack[:max(0, slices.IndexFunc(stack, func(f launch.Frame) bool { return !f.Library }))]
	if len(slices.DeleteFunc(slices.Clone(inner), func(f launch.Frame) bool { return f.Line == 0 })) <= bindingFrames {
		return ""
	}
	return " A library makes this call. If it has no setting for this, change the library, or launch a kernel of your own."
}

func (a adviser) buildPlaces() []Place {
	if a.origin == nil {
		return a.pipelinePlaces([]string{"build_options"})
	}
	return callPlaces(a.origin.BuildStack)
}

func (a adviser) launchPlaces(keys []string) []Place {
	if a.origin == nil {
		return a.pipelinePlaces(keys)
	}
	return callPlaces(a.origin.LaunchStack)
}

// pipelinePlaces are the lines of a pipeline file that set these keys, if only one does.
func (a adviser) pipelinePlaces(keys []string) (places []Place) {
	if !strings.EqualFold(filepath.Ext(a.spec.Path), ".toml") {
		return nil
	}
	lines := readLines(a.spec.Path)
	for _, key := range keys {
		if found := matchingLines(lines, regexp.MustCompile(`\b`+key+`\s*=`).MatchString); len(found) == 1 {
			places = append(places, placeAt(a.spec.Path, lines, found[0]))
		}
	}
	return slices.Compact(places)
}

var commentLine = regexp.MustCompile(`^\s*(//|/\*|\*\s|#\s|#$)`)

// matchingLines returns line numbers, and leaves out lines that are comments.
func matchingLines(lines []string, matches func(string) bool) (numbers []int) {
	for i, line := range lines {
		if matches(line) && !commentLine.MatchString(line) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// findInProgram returns the matching line that is nearest to a call on the way to the build.
func (a adviser) findInProgram(pattern *regexp.Regexp) (places []Place) {
	if a.origin == nil {
		return nil
	}
	var nearest int
	for _, f := range ownFrames(a.origin.BuildStack) {
		lines := readLines(f.File)
		for _, number := range matchingLines(lines, pattern.MatchString) {
			if distance := max(number-f.Line, f.Line-number); places == nil || distance < nearest {
				places, nearest = []Place{placeAt(f.File, lines, number)}, distance
			}
		}
	}
	return places
}

// kernelLines are the first matching lines in the kernel's own definition, or
// else the first in its source.
func (a adviser) kernelLines(pattern *regexp.Regexp, limit int) []Place {
	all, start := a.kernelStart()
	end := min(start+1, len(all))
	for end < len(all) && !kernelKeyword.MatchString(codeOf(all[end])) {
		end++
	}
	if places := a.placesIn(all[start:end], pattern, limit); places != nil {
		return places
	}
	return a.sourceLines(pattern, limit)
}

// kernelStart returns all lines, and the one with the kernel's name, or else the first.
func (a adviser) kernelStart() (all []custom.SourceLine, start int) {
	head := regexp.MustCompile(`\bvoid\s+` + regexp.QuoteMeta(a.Subject.Kernel.Name) + `\s*\(`)
	all = slices.Concat(a.Lines...)
	return all, max(0, slices.IndexFunc(all, func(l custom.SourceLine) bool { return head.MatchString(l.Text) }))
}

// kernelHead returns the line with the kernel's name, and then the few before it, where its attributes are.
func (a adviser) kernelHead() []custom.SourceLine {
	const attributeLines = 3
	all, start := a.kernelStart()
	head := all[max(0, start-attributeLines):min(start+1, len(all))]
	slices.Reverse(head)
	return head
}

// linesOutsideKernels are those of other functions and of macros.
func (a adviser) linesOutsideKernels() (outside []custom.SourceLine) {
	depth, inKernel := 0, false
	for _, l := range slices.Concat(a.Lines...) {
		code := codeOf(l)
		if inKernel = inKernel || depth == 0 && kernelKeyword.MatchString(code+" "); !inKernel {
			outside = append(outside, l)
		}
		if depth = max(0, depth+strings.Count(code, "{")-strings.Count(code, "}")); depth == 0 && strings.Contains(code, "}") {
			inKernel = false
		}
	}
	return outside
}

func (a adviser) sourceLines(pattern *regexp.Regexp, limit int) []Place {
	return a.placesIn(slices.Concat(a.Lines...), pattern, limit)
}

func codeOf(l custom.SourceLine) string {
	if commentLine.MatchString(l.Text) {
		return ""
	}
	code, _, _ := strings.Cut(l.Text, "//")
	code, _, _ = strings.Cut(code, "/*")
	return code
}

func (a adviser) placesIn(lines []custom.SourceLine, pattern *regexp.Regexp, limit int) (places []Place) {
	for _, l := range lines {
		if code := codeOf(l); len(places) < limit && pattern.MatchString(code) {
			p := a.locate(l)
			p.code = code
			places = append(places, p)
		}
	}
	return places
}

// locate finds a line of a saved source in the program's own files: a string in the
// host code, or a .cl file beside that. Only a line that occurs once there counts.
func (a adviser) locate(l custom.SourceLine) Place {
	saved := placeAt(l.Path, []string{l.Text}, 1)
	if saved.Line = l.Number; a.origin == nil {
		return saved
	}
	var found []Place
	for _, path := range a.programFiles() {
		if path == l.Path {
			continue
		}
		lines := readLines(path)
		for _, number := range matchingLines(lines, func(line string) bool { return strings.Contains(line, strings.TrimSpace(l.Text)) }) {
			found = append(found, placeAt(path, lines, number))
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	if saved.Role = "in the saved source"; a.temporary {
		saved.File, saved.Role = "", "in the kernel's source"
	}
	return saved
}

func (a adviser) programFiles() (paths []string) {
	for _, f := range ownFrames(slices.Concat(a.origin.BuildStack, a.origin.LaunchStack)) {
		if f.File != "" {
			paths = append(paths, f.File)
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(slices.Clone(paths)) {
		entries, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if strings.EqualFold(filepath.Ext(entry.Name()), ".cl") {
				paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
