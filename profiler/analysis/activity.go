package analysis

import (
	"iter"
	"math"
	"time"

	"clscope/profiler/trace"
)

// Activity is what the program has done since a setting last changed, or since
// the run began. An Observer gets it from Start, and may only read it.
type Activity struct {
	// AfterChange is set if it begins at a change of a setting.
	AfterChange bool
	// TimestampQueries counts the program's successful calls of clGetEventProfilingInfo.
	TimestampQueries int64
	// IncludesLastCall is false if the latest call was outside the counted time.
	IncludesLastCall bool
	// EarlyCopiers is as Traffic.Copiers, for the calls before any command, whose device is not known.
	EarlyCopiers Charges

	// analysis is only for Time.
	analysis *Analysis
	trace    *trace.Trace
	code     *code
	observer Observer
	// before holds each device's time before the activity began, by slot.
	before  []struct{ total, steady Times }
	devices []*DeviceActivity // by Device.Index; nil until the device is used
	shapes  []ShapeActivity   // by ShapeID
	// lastDevice is the device of the latest command.
	lastDevice   *DeviceActivity
	fingerprints trace.FingerprintReader
}

// DeviceActivity is one device's part of an Activity.
type DeviceActivity struct {
	*trace.Device
	// InIntervals is the time in all of the device's intervals.
	InIntervals time.Duration
	// Intervals counts them. OutsideLoop is the steady time, in no interval, in which
	// the device waited for long steps of the host: making the input, checking the
	// result, and shutting down. HostOutsideLoop is the program's own code in that.
	Intervals                    int64
	OutsideLoop, HostOutsideLoop time.Duration
	Traffic                      Traffic

	intervals intervalBuilder
	idleIn    [math.MaxUint8 + 1]time.Duration // by trace.Func
}

// IdleIn returns the steady time in which the device was idle because the host was in this function.
func (d *DeviceActivity) IdleIn(f trace.Func) time.Duration { return d.idleIn[f] }

// ShapeActivity sums up the commands of one shape.
type ShapeActivity struct {
	// Count includes the commands without timestamps, and Timed does not.
	Count, Timed int64
	// Running is the sum of their times from start to end. Exposed is the
	// device's steady time that went to them, which is less where commands overlap.
	Running, Exposed time.Duration
	Latest           Example
	// Stacks are charged with the commands and their Running time.
	Stacks Charges

	// First is the first command of the shape in a process, and FirstTook its time
	// from being ready to its end. FirstUse sums Step.FirstUse over all such commands,
	// and Preparing is the part of that sum which was no upload.
	First                          Example
	FirstStack                     trace.StackID
	FirstTook, FirstUse, Preparing time.Duration
	// Later counts the other timed commands, and LaterTook sums the same time for them.
	Later     int64
	LaterTook time.Duration
}

// newActivity returns an activity that begins at the present time.
func (a *Analysis) newActivity() *Activity {
	next := &Activity{AfterChange: a.settingChanged, analysis: a, trace: a.trace, code: &a.code, observer: a.options.Observer}
	a.settingChanged = false
	for slot, s := range a.sweeps {
		s.flush()
		sum := a.totalOf(slot)
		next.before = append(next.before, struct{ total, steady Times }{sum.startup.Plus(sum.steady), sum.steady})
	}
	return next
}

// Time returns a device's time during the activity, and the part of it that is
// steady state. A nil device gives the host's side alone. It must not be called
// from a method of the Observer.
func (v *Activity) Time(d *trace.Device) (total, steady Times) {
	slot := v.analysis.sweepIndex(d)
	sum, before := v.analysis.totalOf(slot), v.before[0]
	if slot < len(v.before) {
		before = v.before[slot]
	}
	return sum.startup.Plus(sum.steady).Minus(before.total), sum.steady.Minus(before.steady)
}

// Devices yields the devices that have had a command, in the order of Trace.Devices.
func (v *Activity) Devices() iter.Seq[*DeviceActivity] {
	return func(yield func(*DeviceActivity) bool) {
		for _, d := range v.devices {
			if d != nil && !yield(d) {
				return
			}
		}
	}
}

// Shapes yields the shapes that have had a command, in order of ShapeID.
func (v *Activity) Shapes() iter.Seq2[*trace.Shape, *ShapeActivity] {
	return func(yield func(*trace.Shape, *ShapeActivity) bool) {
		for id := range v.shapes {
			if s := &v.shapes[id]; s.Count > 0 && !yield(&v.trace.Shapes[id], s) {
				return
			}
		}
	}
}

func (v *Activity) device(d *trace.Device) *DeviceActivity {
	for len(v.devices) <= d.Index {
		v.devices = append(v.devices, nil)
	}
	if v.devices[d.Index] == nil {
		v.devices[d.Index] = &DeviceActivity{Device: d}
	}
	return v.devices[d.Index]
}

func (v *Activity) shape(id trace.ShapeID) *ShapeActivity {
	if int(id) >= len(v.shapes) {
		v.shapes = append(v.shapes, make([]ShapeActivity, int(id)+1-len(v.shapes))...)
	}
	return &v.shapes[id]
}

// takeStep measures a counted step, and then shows it to the observer.
func (v *Activity) takeStep(s *Step, counted bool) {
	if v.IncludesLastCall = counted; !counted {
		return
	}
	switch {
	case s.Queue != nil:
		v.takeCommand(s)
	case s.Call.Status != 0:
	case s.Call.Func == trace.FuncGetEventProfilingInfo:
		v.TimestampQueries++
	case s.CopiedBuffer == nil:
	case v.lastDevice == nil:
		v.EarlyCopiers.Add(s.Stack, s.InCall())
	default:
		// A buffer belongs to a context, so it is counted for the device that was used last.
		by := s.CallExample()
		by.Command = s.LastCommand
		v.lastDevice.Traffic.Copiers.Add(s.Stack, s.InCall())
		v.lastDevice.Traffic.takeWrite(s.Thread.Process, HostRange{s.CopiedBuffer.Host, s.CopiedBuffer.Size}, s.CopiedBuffer.Initial, by)
	}
	v.observer.Step(s)
}

func (v *Activity) takeCommand(s *Step) {
	c, kind := s.Command, s.Shape.Kind
	v.lastDevice = v.device(s.Queue.Device)
	if kind == trace.KindRead || kind == trace.KindWrite {
		o := v.trace.Operands(c)
		var data trace.Fingerprint
		if o.Bytes >= minRoundTrip {
			data = v.fingerprints.Fingerprint(v.trace, s.ID)
		}
		if s.HostRange = (HostRange{o.Host, o.Bytes}); kind == trace.KindRead {
			v.lastDevice.Traffic.takeRead(s.Thread.Process, s.HostRange, data, c.Start.Or(c.Begin))
		} else {
			v.lastDevice.Traffic.takeWrite(s.Thread.Process, s.HostRange, data, RunExample(s.ID, c))
		}
	}
	shape := v.shape(c.Shape)
	shape.Count++
	shape.Stacks.Add(s.Stack, s.Running())
	if shape.Latest = RunExample(s.ID, c); !c.Timed() || kind.Orders() {
		return
	}
	running := c.End.Sub(c.Start)
	shape.Timed++
	shape.Running += running
	if s.First {
		shape.First, shape.FirstTook = CommandExample(s.ID, c), running+s.Latency
		shape.FirstStack = s.Stack
		shape.FirstUse += s.FirstUse
		shape.Preparing += max(0, s.FirstUse-s.Upload)
	} else {
		shape.Later++
		shape.LaterTook += running + s.Latency
	}
}
