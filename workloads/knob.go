package workloads

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"clscope/internal/parse"
	"clscope/profiler/trace"
)

// KnobKind is the kind of value that a knob takes.
type KnobKind string

// The kinds of knob.
const (
	Choice KnobKind = "choice"
	Count  KnobKind = "count"
	Size   KnobKind = "size" // in bytes
	Extent KnobKind = "extent"
)

// Auto is the value of a knob that is sized to the device.
const Auto = "auto"

// Unlimited is the value of iterations that sets no limit.
const Unlimited = "unlimited"

// Knob is a setting of a workload. Values are text, as --set takes them.
type Knob struct {
	Name    string   `json:"name"`
	Help    string   `json:"help"`
	Kind    KnobKind `json:"kind"`
	Default string   `json:"default"`
	Choices []string `json:"choices,omitempty"`
	Min     int64    `json:"min,omitempty"`
	Max     int64    `json:"max,omitempty"`
	// Live knobs can be changed while the workload runs.
	Live bool `json:"live"`

	auto func(deviceSpeed) int
	// fixed says what the fixed variant does. Only the knob variant has it.
	fixed string
}

func choice(name, help string, choices ...string) Knob {
	return Knob{Name: name, Help: help, Kind: Choice, Default: choices[0], Choices: choices, Live: true}
}

func count(name, help string, value int, low, high int64) Knob {
	return Knob{Name: name, Help: help, Kind: Count, Default: strconv.Itoa(value), Min: low, Max: high, Live: true}
}

func autoCount(name, help string, low, high int64, auto func(deviceSpeed) int) Knob {
	return Knob{Name: name, Help: help, Kind: Count, Default: Auto, Min: low, Max: high, Live: true, auto: auto}
}

// autoSize has a limit that no device reaches: the user should be told about
// the device's own limit.
func autoSize(name, help string, low int64, auto func(deviceSpeed) int) Knob {
	return Knob{Name: name, Help: help, Kind: Size, Default: Auto, Min: low, Max: 1 << 50, Live: true, auto: auto}
}

func variant(naive, fixed string) Knob {
	k := choice("variant", "naive: "+naive+"; fixed: "+fixed, "naive", "fixed")
	k.fixed = fixed
	return k
}

// FixedVariant says what the fixed variant of a workload with these knobs does, or is "".
func FixedVariant(knobs []Knob) string {
	if i := slices.IndexFunc(knobs, func(k Knob) bool { return k.fixed != "" }); i >= 0 {
		return knobs[i].fixed
	}
	return ""
}

// describeSetting is one part of the text of a trace.MarkKnob.
func describeSetting(name, was, is string) string { return name + " " + was + " → " + is }

const partSeparator = ", "

// BecameFixed reports whether a mark is that of a change from the naive variant to the fixed one.
func BecameFixed(m trace.Mark) bool {
	return m.Kind == trace.MarkKnob && slices.Contains(strings.Split(m.Text, partSeparator), describeSetting("variant", "naive", "fixed"))
}

// Iterations is the knob that fixes the amount of work; unit says what one is.
func Iterations(unit string) Knob {
	return Knob{Name: "iterations", Help: "stop after this many " + unit, Kind: Count, Default: Unlimited, Min: 1, Max: math.MaxInt32}
}

// Allowed describes the values that the knob takes.
func (k Knob) Allowed() string {
	switch k.Kind {
	case Choice:
		return strings.Join(k.Choices, ", ")
	case Size:
		return "a size from " + k.format(k.Min) + " up, such as 64KiB or 1.5MB"
	case Extent:
		return "auto, or a size in plain digits, such as 1024 or 16x16"
	}
	return fmt.Sprintf("%d to %d", k.Min, k.Max)
}

// Parse checks a value and returns its usual spelling.
func (k Knob) Parse(value string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(value))
	if text == k.Default {
		return text, nil
	}
	switch k.Kind {
	case Choice:
		if on, err := strconv.ParseBool(strings.NewReplacer("yes", "1", "no", "0").Replace(text)); err == nil && slices.Contains(k.Choices, "on") {
			text = map[bool]string{true: "on", false: "off"}[on]
		}
		if slices.Contains(k.Choices, text) {
			return text, nil
		}
	case Extent:
		if extent, err := parse.Extent(text); err == nil {
			return FormatExtent(extent), nil
		}
	default:
		if n, ok := k.number(text); ok && n >= k.Min && n <= k.Max {
			return k.format(n), nil
		}
	}
	return "", fmt.Errorf("%s cannot be %q; it takes %s", k.Name, value, k.Allowed())
}

// Step returns the value after this one, or before it if direction is negative.
// Choices wrap around. Small ranges change by one, and others by a factor of two.
func (k Knob) Step(value string, direction int) string {
	switch k.Kind {
	case Choice:
		step := 1
		if direction < 0 {
			step = len(k.Choices) - 1
		}
		return k.Choices[(max(0, slices.Index(k.Choices, value))+step)%len(k.Choices)]
	case Extent:
		return stepExtent(value, direction)
	}
	n, ok := k.number(value)
	switch {
	case !ok:
		return value
	case k.Max <= 8 && direction < 0:
		n--
	case k.Max <= 8:
		n++
	case direction < 0:
		n /= 2
	default:
		n *= 2
	}
	return k.format(min(max(n, k.Min), k.Max))
}

// number reads the value of a Count or Size knob.
func (k Knob) number(text string) (int64, bool) {
	read := parse.Count
	if k.Kind == Size {
		read = parse.Bytes
	}
	n, err := read(text)
	return n, err == nil
}

// format is exact, unlike units.Bytes, since its text is parsed again.
func (k Knob) format(n int64) string {
	if k.Kind != Size {
		return strconv.FormatInt(n, 10)
	}
	names := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for n > 0 && n%1024 == 0 && len(names) > 1 {
		n, names = n/1024, names[1:]
	}
	return strconv.FormatInt(n, 10) + " " + names[0]
}
