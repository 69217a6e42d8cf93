package custom

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"clscope/internal/parse"
	"clscope/workloads/launch"
)

// Limits on a pipeline file.
const (
	maxPipelineBytes = 256 << 10
	maxLineBytes     = 4096
	maxNesting       = 16
	maxSteps         = 256
	maxBuffers       = 512
	maxQueues        = 8
)

// mainQueue is the queue of a step that names none. It needs no declaration.
const mainQueue = "main"

// pipeline is a .toml file. Fields that may be a number, a string or a list of
// numbers are decoded as any and read with asFlag, as if they had been a flag.
type pipeline struct {
	unitEntry
	Units       []unitEntry    `toml:"units"`
	LinkOptions string         `toml:"link_options"`
	Include     []string       `toml:"include"`
	Origin      *launch.Origin `toml:"origin"`

	Queues  map[string]queueEntry  `toml:"queues"`
	Buffers map[string]bufferEntry `toml:"buffers"`
	Steps   []step                 `toml:"steps"`
}

type queueEntry struct {
	OutOfOrder bool `toml:"out_of_order"`
}

type bufferEntry struct {
	Type   string `toml:"type"`
	Format string `toml:"format"`
	Size   any    `toml:"size"`
	Fill   any    `toml:"fill"`
	File   string `toml:"file"`
	Pinned bool   `toml:"pinned"`

	Flags    []string `toml:"flags"`
	Image    string   `toml:"image"`
	Parent   string   `toml:"parent"`
	Offset   int      `toml:"offset"`
	RowPitch int      `toml:"row_pitch"`
	New      bool     `toml:"new"`
	Expected string   `toml:"expected"`
}

type step struct {
	Name  string   `toml:"name"`
	Queue string   `toml:"queue"`
	After []string `toml:"after"`

	Kernel string         `toml:"kernel"`
	Global any            `toml:"global"`
	Local  any            `toml:"local"`
	Args   map[string]any `toml:"args"`
	Offset []int          `toml:"offset"`
	// Arguments is nil unless the step lists them all, in order.
	Arguments *[]argumentEntry `toml:"arguments"`

	Write    string `toml:"write"`
	Read     string `toml:"read"`
	Blocking bool   `toml:"blocking"`
	Copy     string `toml:"copy"`
	To       string `toml:"to"`
	Clear    string `toml:"clear"`

	// The same, once checked.
	action        launch.Action
	buffer        string
	after         []int
	global, local [3]int
	args          map[string]string
}

func parsePipeline(text string) (*pipeline, error) {
	if err := checkShape(text); err != nil {
		return nil, err
	}
	p := &pipeline{}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(p); err != nil {
		return nil, locate(err, text)
	}
	switch {
	case len(p.Steps) == 0:
		return nil, errors.New("there are no [[steps]]")
	case len(p.Steps) > maxSteps || len(p.Buffers) > maxBuffers || len(p.Queues) > maxQueues:
		return nil, fmt.Errorf("the limit is %d steps, %d buffers and %d queues; there are %d, %d and %d",
			maxSteps, maxBuffers, maxQueues, len(p.Steps), len(p.Buffers), len(p.Queues))
	}
	if err := cmp.Or(p.checkUnits(), p.Origin.Check()); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Buffers)) {
		entry := p.Buffers[name]
		if _, err := entry.buffer(name); err != nil {
			return nil, fmt.Errorf("buffer %q: %w", name, err)
		}
		if _, declared := p.Buffers[entry.Parent]; entry.Parent != "" && !declared {
			return nil, fmt.Errorf("buffer %q: its parent %q is not a buffer of this file", name, entry.Parent)
		}
	}
	for i := range p.Steps {
		if err := p.checkStep(i); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return p, nil
}

// notStructure matches the comments and strings of TOML.
var notStructure = regexp.MustCompile(`#.*|"""(?s:[^\\]|\\.)*?"{3,5}|'''(?s:.)*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`)

// checkShape refuses input that would make the parser recurse deeply.
func checkShape(text string) error {
	for number, line := range strings.Split(text, "\n") {
		if len(line) >= maxLineBytes {
			return fmt.Errorf("line %d is longer than %d bytes", number+1, maxLineBytes)
		}
	}
	number, depth := 1, 0
	for _, r := range notStructure.ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) }) {
		switch r {
		case '\n':
			number++
		case '[', '{':
			if depth++; depth > maxNesting {
				return fmt.Errorf("line %d nests more than %d deep", number, maxNesting)
			}
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return nil
}

// wrongType matches the decoder's error, which names our own types.
var wrongType = regexp.MustCompile(`cannot decode TOML (.+) into struct field \S+ of type (\S+)`)

func aboutType(goType string) string {
	const whole = "a whole number without quotes"
	if strings.Contains(goType, "[]") {
		return "a list"
	}
	return cmp.Or(map[string]string{"int": whole, "int64": whole, "float64": "a number without quotes", "bool": "true or false", "string": "text in quotes"}[goType], "a table")
}

// locate adds the line, and for an unknown key the known ones.
func locate(err error, text string) error {
	var unknown *toml.StrictMissingError
	var decode *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		known := "source, binary, il, build_options, units, link_options, include, queues, buffers, steps, origin"
		if len(key) > 1 {
			switch strings.ToLower(key[0]) {
			case "queues":
				known = "out_of_order"
			case "buffers":
				known = "type, format, size, fill, file, pinned, flags, image, parent, offset, row_pitch, new, expected"
			case "units":
				known = "source, binary, il, build_options"
			case "origin":
				known = "command, device, platform, time_ns, time_low_ns, time_high_ns, pause_ns, share, launch, launches, other_sizes, not_saved, " +
					"and launch_stack and build_stack with file, line, function, module, library"
			case "steps":
				known = "kernel, global, local, offset, args, arguments, write, read, blocking, copy, to, clear, name, queue, after; " +
					"and in arguments name, type, value, bytes, buffer, local, sampler, null"
			}
		}
		return fmt.Errorf("line %d: unknown key %q; the keys here are %s", line, strings.Join(key, "."), known)
	case errors.As(err, &decode):
		line, _ := decode.Position()
		if m := wrongType.FindStringSubmatch(err.Error()); m != nil {
			err = fmt.Errorf("this key takes %s, not a TOML %s", aboutType(m[2]), m[1])
		}
		if lines := strings.Split(text, "\n"); line > 0 && line <= len(lines) && strings.Contains(lines[line-1], noBreakSpace) {
			err = fmt.Errorf("%w; the line has a no-break space, so type it again", err)
		}
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// asFlag writes a TOML value as the command line would have it.
func asFlag(value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string, int64, float64:
		return fmt.Sprint(v), nil
	case []any:
		parts := make([]string, len(v))
		for i, element := range v {
			var err error
			if parts[i], err = asFlag(element); err != nil {
				return "", err
			}
		}
		return strings.Join(parts, ","), nil
	}
	return "", fmt.Errorf("%v is not a number, a string or a list of numbers", value)
}

func (p *pipeline) checkStep(index int) error {
	s := &p.Steps[index]
	actions := 0
	targets := map[launch.Action]string{launch.Launch: s.Kernel, launch.Write: s.Write, launch.Read: s.Read, launch.Copy: s.Copy, launch.Clear: s.Clear}
	for action, target := range targets {
		if target != "" {
			s.action, s.buffer, actions = action, target, actions+1
		}
	}
	_, declared := p.Queues[s.Queue]
	switch {
	case actions != 1:
		return errors.New("it needs exactly one of kernel, write, read, copy and clear")
	case s.action != launch.Launch && (s.Global != nil || s.Local != nil || s.Args != nil || s.Offset != nil || s.Arguments != nil):
		return errors.New("global, local, offset, args and arguments go only with kernel")
	case (s.action == launch.Copy) != (s.To != ""):
		return errors.New("copy and to go together")
	case s.action == launch.Copy && s.To == s.Copy:
		return fmt.Errorf("it copies %q to itself", s.To)
	case s.Blocking && s.action != launch.Write && s.action != launch.Read:
		return errors.New("blocking goes only with write or read")
	case s.action == launch.Launch && p.units() == nil:
		return fmt.Errorf(`kernel %q needs source = "FILE.cl" at the top of the file`, s.Kernel)
	case !declared && s.Queue != "" && s.Queue != mainQueue:
		return fmt.Errorf("there is no queue %q; declare it as [queues.%s]", s.Queue, s.Queue)
	case s.Name != "" && p.earlier(index, s.Name) >= 0:
		return fmt.Errorf("an earlier step is also named %q", s.Name)
	}
	for _, name := range s.After {
		i := p.earlier(index, name)
		if i < 0 || name == "" {
			return fmt.Errorf("after: no earlier step is named %q", name)
		}
		s.after = append(s.after, i)
	}
	if s.action == launch.Launch {
		return cmp.Or(s.checkLaunch(), p.checkArguments(s))
	}
	for _, name := range []string{s.buffer, s.To} {
		if _, declared := p.Buffers[name]; name != "" && !declared {
			return fmt.Errorf("there is no buffer %q among %q; declare it as [buffers.%s]", name, slices.Sorted(maps.Keys(p.Buffers)), name)
		}
		if p.Buffers[name].Format != "" && s.action != launch.Write && s.action != launch.Read {
			return fmt.Errorf("%q is an image, which can be written and read, but not copied or cleared", name)
		}
	}
	return nil
}

func (p *pipeline) earlier(index int, name string) int {
	return slices.IndexFunc(p.Steps[:index], func(s step) bool { return s.Name == name })
}

func (s *step) checkLaunch() (err error) {
	extent := func(value any) ([3]int, error) {
		text, err := asFlag(value)
		if err != nil || value == nil {
			return [3]int{}, err
		}
		return parse.Extent(text)
	}
	if s.global, err = extent(s.Global); err != nil {
		return fmt.Errorf("global: %w", err)
	}
	if s.local, err = extent(s.Local); err != nil {
		return fmt.Errorf("local: %w", err)
	}
	if len(s.Offset) > len(s.global) || slices.ContainsFunc(s.Offset, func(n int) bool { return n < 0 }) {
		return fmt.Errorf("offset %v is not a list of up to three numbers from 0", s.Offset)
	}
	s.args = map[string]string{}
	for name, value := range s.Args {
		if s.args[name], err = asFlag(value); err != nil {
			return fmt.Errorf("argument %s: %w", name, err)
		}
	}
	return nil
}
