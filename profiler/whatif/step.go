package whatif

import (
	"time"

	"clscope/profiler/trace"
)

// Mark is a set of bits with which the analysis and the rules label steps, so that
// their edits can find those steps again.
type Mark uint32

// Step is a measured call, with the command that it enqueued. Quick calls that
// neither enqueue nor wait are no steps: their time lies between the steps.
type Step struct {
	Thread     *trace.Thread
	Begin, End trace.Time
	Func       trace.Func
	Stack      trace.StackID
	Marks      Mark
	// Blocks is set if the call waits by its definition. Polls is set for a series of
	// status queries of which the last one found the command finished.
	Blocks, Polls bool
	// Program is the one that the call built, or nil.
	Program *trace.Program

	// Shape is nil unless the driver accepted a command. Start and Stop are Unknown
	// if it has no timestamps.
	Shape       *trace.Shape
	Command     trace.CommandID
	Flags       trace.Flags
	Start, Stop trace.Time
	// First is set on the first command of its shape, for which a driver may compile or allocate.
	First bool
	// Queue is that of the command or of the clFinish, or nil.
	Queue *trace.Queue
	// Bytes and Host are the size and the host address of a transfer, or of the data
	// that the call copied into a new buffer.
	Bytes, Host uint64
	// Upload is the time in the call in which the driver sent such data to the device.
	Upload time.Duration

	// enqueued is when the driver had the command. flushed is Unknown unless the driver
	// held the command back until a flush.
	enqueued, flushed trace.Time
	// previous and after are the command's edges, and waitsFor those of the call. A user
	// event is given as the time at which it was set.
	previous        trace.CommandID
	after, waitsFor []trace.CommandID
	userEvents      []trace.Time
	// calls counts this call and the quick ones before it. inRecorder is a part of the
	// time since the thread's last step.
	calls      int32
	inRecorder time.Duration
	// period is the time between the last two of a series of queries.
	period time.Duration
	// slept is set if the thread was off the processor for most of that time.
	slept bool
}

// Is reports whether the step enqueued a command of this kind.
func (s *Step) Is(kind trace.Kind) bool { return s.Shape != nil && s.Shape.Kind == kind }

// Has reports whether the step has any of these marks.
func (s *Step) Has(marks Mark) bool { return s.Marks&marks != 0 }

// Works reports whether the step has a command with a measured time on the device.
func (s *Step) Works() bool { return s.Shape != nil && s.Stop.Known() && !s.Shape.Kind.Orders() }

func (s *Step) inCall() time.Duration { return s.End.Sub(s.Begin) }

// The engines of a device. Commands on different engines do not compete.
const (
	computeEngine = iota
	uploadEngine
	downloadEngine
	enginesPerDevice
)

// engine numbers the engine of a step that Works, across all devices.
func (s *Step) engine() int {
	d, engine := s.Shape.Device, computeEngine
	switch class := s.Shape.Kind.Class(); {
	case !d.Discrete():
	case class == trace.ClassUpload:
		engine = uploadEngine
	case class == trace.ClassDownload:
		engine = downloadEngine
	}
	return d.Index*enginesPerDevice + engine
}
