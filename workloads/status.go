package workloads

import (
	"clscope/profiler/kernelcard"
	"clscope/profiler/trace"
)

// Phase is what a run is doing.
type Phase string

// The phases. A change of a setting goes from Running back to Building.
const (
	Starting  Phase = "starting"
	Building  Phase = "building"
	WarmingUp Phase = "warming up"
	Running   Phase = "running"
	Sweeping  Phase = "sweeping"
	Verifying Phase = "verifying"
	Done      Phase = "done"
	Failed    Phase = "failed"
)

// WarningNote is followed by a colon in a note that the user must not miss.
const WarningNote = "warning"

// SpareNote begins the note that says that buffers have extra memory after their data.
const SpareNote = "spare"

// Status is what a run reports about itself.
type Status struct {
	Phase Phase
	// Settings are the values in use, the automatic ones as numbers.
	Settings Settings
	// Iterations have been done with these settings.
	Iterations int
	// Verified is nil until the result of these settings has been checked, and
	// stays nil for a user's kernel, which has no reference.
	Verified *bool
	// IntendedRace is set if Verified is false only because of a race that the
	// settings ask for.
	IntendedRace bool
	// Readings are what the program measures with its own host timers and events.
	Readings []trace.Reading
	// Notes say what was assumed about a user's kernel.
	Notes []string
	// Refused is why the last change was not made, such as a compiler's log.
	// The run goes on as it was. It may have several lines of untrusted text.
	Refused string
	// Misused is set by a run that is about to fail with a Misuse, since only
	// the text of an error gets from a child process to its parent.
	Misused bool
	// Card describes a user's kernel, without its time.
	Card *kernelcard.Card
	// DeviceBandwidth is in bytes a second. It is 0 until a sweep has measured it.
	DeviceBandwidth float64
	// Sweep is the latest sweep of work-group sizes, or nil.
	Sweep *Sweep
}

// Control is a request to a run. One field is set.
type Control struct {
	// Go starts the measured part of a run that has Hold set.
	Go    bool
	Set   Settings
	Sweep bool
	Stop  bool
}
