package trace

import (
	"cmp"
	"time"
)

// Source is one recording that went into the trace.
type Source struct {
	// Name is its file, if it has one.
	Name string
	// Command is the traced command line.
	Command []string
	Host    string
	// Version is that of the clscope, or names the other tool, that recorded it.
	Version string
	// Started is the wall-clock time at which it began; zero if unknown.
	Started time.Time
	// HostOnly recordings have no timestamps, by choice.
	HostOnly bool
	// Data recordings have hashed all the host data of their transfers.
	Data bool
	// Sample is the share of time that was traced; 0 means all of it.
	Sample float64
	// Imported recordings lack what the other tool does not write: wait lists,
	// flushes' queues, error codes, sizes and raw timestamps may all be absent.
	Imported bool
	// OwnCPU is the CPU time that clscope's own process used while the command ran;
	// 0 if unknown.
	OwnCPU time.Duration
	// Installed are the GPUs of the host. They are listed only after a run that used none.
	Installed []DeviceInfo
	// Complete is set once its closing record has been read.
	Complete bool
	// Snapshot is set if it was saved while the run went on. It is not Complete,
	// but it is not damaged.
	Snapshot bool
	// Exit is how the traced command ended; nil if that is not known.
	Exit *Exit
}

// Exit is how a program ended.
type Exit struct {
	// Code is its exit status, or 128+N if signal N ended it.
	Code int `json:"code"`
	// Signal describes that signal, such as "segmentation fault".
	Signal string `json:"signal,omitempty"`
}

// Process is a traced process.
type Process struct {
	Source *Source
	PID    int
	Name   string
	// Via is how the recorder got in: "linked", "layer" or "substitute".
	Via string
	// Gone is when it was found to have ended; Unknown until then.
	Gone Time
	// Programs are its builds; see Detail.Program.
	Programs map[uint64]*Program
}

// Workload is what one of clscope's own workloads says of its run.
type Workload struct {
	Name string `json:"name"`
	// Verified is nil until the result has been checked.
	Verified *bool `json:"verified"`
	// IntendedRace is set if Verified is false only because of a race that the workload
	// was asked to have. The device computed the right result.
	IntendedRace bool `json:"intended_race,omitempty"`
	// SpareMemory is set if buffers are larger than their data, because their sizes were guessed.
	SpareMemory bool              `json:"spare_memory,omitempty"`
	Knobs       map[string]string `json:"knobs,omitempty"`
	Readings    []Reading         `json:"readings,omitempty"`
}

// Reading is a figure that a workload measured for itself.
type Reading struct {
	// Name is for scripts, and never changes. Label, if set, is what people see.
	Name  string  `json:"name"`
	Label string  `json:"label,omitempty"`
	Value float64 `json:"value"`
	// Unit is "ns", "B", "B/s" or free text.
	Unit string `json:"unit"`
}

// Title is the text to show for the reading.
func (r Reading) Title() string { return cmp.Or(r.Label, r.Name) }

// Progress says how many iterations a workload had enqueued since it last
// resumed; it is 0 at that moment.
type Progress struct {
	At         Time
	Iterations int64
}

// IterationTime returns the mean time of a workload's iterations between two
// instants, if it counted any there.
func (t *Trace) IterationTime(from, to Time) (time.Duration, bool) {
	var spent time.Duration
	var iterations int64
	for i := 1; i < len(t.Progress); i++ {
		before, after := t.Progress[i-1], t.Progress[i]
		if middle := (before.At + after.At) / 2; from <= middle && middle <= to && after.Iterations >= max(before.Iterations, 1) {
			spent += after.At.Sub(before.At)
			iterations += after.Iterations - before.Iterations
		}
	}
	return spent / time.Duration(max(iterations, 1)), iterations > 0
}
