package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"clscope/workloads/opencl"
)

// Origin says where in a real program a saved launch comes from. What is not
// known is zero.
type Origin struct {
	Command  []string `json:"command" toml:"command"`
	Device   string   `json:"device" toml:"device"`
	Platform string   `json:"platform" toml:"platform"`
	// TimeNS is the kernel's typical time in the program, in launches like this one.
	TimeNS int64 `json:"time_ns" toml:"time_ns"`
	// The middle half of those launches took from TimeLowNS to TimeHighNS.
	TimeLowNS  int64 `json:"time_low_ns" toml:"time_low_ns"`
	TimeHighNS int64 `json:"time_high_ns" toml:"time_high_ns"`
	// PauseNS is how long the device typically ran no kernel before such a launch.
	PauseNS int64 `json:"pause_ns" toml:"pause_ns"`
	// Share is the kernel's part of the device's busy time, from 0 to 1.
	Share float64 `json:"share" toml:"share"`
	// Launch counts from 1 among the kernel's Launches.
	Launch   int `json:"launch" toml:"launch"`
	Launches int `json:"launches" toml:"launches"`
	// OtherSizes counts the other global or work-group sizes with which the program launched this build.
	OtherSizes int `json:"other_sizes" toml:"other_sizes"`
	// The call stacks of the enqueue call and of the build, innermost frame first.
	LaunchStack []Frame `json:"launch_stack" toml:"launch_stack"`
	BuildStack  []Frame `json:"build_stack" toml:"build_stack"`
	// NotSaved has a sentence for each thing that the folder lacks.
	NotSaved []string `json:"not_saved" toml:"not_saved"`
}

// Check returns an error for numbers that no program can have given. The origin may be nil.
func (o *Origin) Check() error {
	switch {
	case o == nil:
	case !(o.Share >= 0 && o.Share <= 1):
		return fmt.Errorf("origin: share is %v, which is not from 0 to 1", o.Share)
	case min(o.TimeNS, o.TimeLowNS, o.TimeHighNS, o.PauseNS) < 0 || min(o.Launch, o.Launches, o.OtherSizes) < 0:
		return errors.New("origin: a time or a number of launches is negative")
	}
	return nil
}

// RanOn reports whether the program ran on a device of this name. A nil origin ran nowhere.
func (o *Origin) RanOn(d *opencl.DeviceInfo) bool {
	// Drivers pad names, and a file that went through a web page may have other kinds of space.
	same := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	return o != nil && same(o.Device, d.Name) && (o.Platform == "" || same(o.Platform, d.Platform))
}

// Frame is one place in a call stack.
type Frame struct {
	File     string `json:"file,omitempty" toml:"file"`
	Line     int    `json:"line,omitempty" toml:"line"`
	Function string `json:"function,omitempty" toml:"function"`
	Module   string `json:"module,omitempty" toml:"module"`
	// Library is set if the frame is not in the user's own code.
	Library bool `json:"library,omitempty" toml:"library"`
}

// String is FILE:LINE, or the most exact name that is known.
func (f Frame) String() string {
	if f.File != "" && f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return cmp.Or(f.Function, f.File, f.Module)
}
