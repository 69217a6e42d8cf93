package whatif

import (
	"iter"
	"slices"
	"time"

	"clscope/profiler/trace"
)

// Plan is a stretch of a run while it is being edited. Its methods take the index of a
// step. Edits can be applied in any number, also to one step.
type Plan struct {
	*stretch
	timings []timing
}

// Steps yields the measured steps in order. They must not be changed.
func (p *Plan) Steps() iter.Seq2[int, *Step] {
	return func(yield func(int, *Step) bool) {
		for i := range p.steps {
			if !yield(i, &p.steps[i]) {
				return
			}
		}
	}
}

// Len is the number of steps.
func (p *Plan) Len() int { return len(p.steps) }

// Step returns a measured step.
func (p *Plan) Step(i int) *Step { return &p.steps[i] }

// Before returns the step before this one in its thread, or -1.
func (p *Plan) Before(i int) int { return int(p.links[i].before) }

// LastKernel returns the last launch before this step in its thread.
func (p *Plan) LastKernel(i int) (launch int, ok bool) {
	return int(p.links[i].lastKernel), p.links[i].lastKernel != none
}

// Running returns the command's time on the device, as edited so far.
func (p *Plan) Running(i int) time.Duration { return p.timings[i].run }

// UsualRunning returns the median of the measured times of the transfers with the shape
// and the size of this one.
func (p *Plan) UsualRunning(i int) time.Duration {
	return p.usualRunning[transferClass{p.steps[i].Shape, p.steps[i].Bytes}]
}

// DriverCost returns what has been measured of the driver that runs the step's command.
func (p *Plan) DriverCost(i int) trace.DriverCost { return p.deviceOf(&p.steps[i]).cost }

// SetRunning changes the command's time on the device.
func (p *Plan) SetRunning(i int, run time.Duration) {
	t := &p.timings[i]
	if t.removed {
		return
	}
	if t.wake < 0 && t.run > 0 { // the call returns shortly before the end of its own command
		t.wake = time.Duration(float64(t.wake) * float64(run) / float64(t.run))
	}
	t.run = max(run, 0)
}

// scaleCopy changes the time in which a call copied data for CL_MEM_COPY_HOST_PTR, if it did.
func (p *Plan) scaleCopy(i int, factor float64) {
	switch step, t := &p.steps[i], &p.timings[i]; {
	case t.removed && step.Shape != nil:
	case step.Shape == nil && step.Bytes > 0:
		t.own = scale(t.own, factor)
	case step.Upload > 0:
		// The driver sent the data before it took the command, or before it started it.
		inCall := min(step.Upload, t.own)
		t.own -= scale(inCall, 1-factor)
		early := min(step.Upload, t.toQueued)
		t.toQueued -= scale(early, 1-factor)
		t.launch -= scale(min(step.Upload-early, max(t.launch, 0)), 1-factor)
	}
}

// LimitCall shortens the time in a call that has no command and does not wait.
func (p *Plan) LimitCall(i int, most time.Duration) { p.timings[i].own = min(p.timings[i].own, most) }

// HostTime returns the time between the call and the thread's step before it.
func (p *Plan) HostTime(i int) time.Duration { return p.timings[i].lead }

// RemoveHostTime removes that time.
func (p *Plan) RemoveHostTime(i int) { p.timings[i].lead, p.timings[i].tracing = 0, 0 }

// Remove removes the call, with its command and its wait. What waited for the command
// now waits for what the command waited for.
func (p *Plan) Remove(i int) {
	t := &p.timings[i]
	p.wakeAtOnceAfter(i)
	*t = timing{times: times{lead: t.lead - t.tracing, previous: t.previous, flush: none, removed: true}}
}

// WaitsFor yields the calls without a command that directly follow a transfer in its
// thread and wait for it.
func (p *Plan) WaitsFor(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		transfer := &p.steps[i]
		if !transfer.Works() || transfer.Bytes == 0 {
			return
		}
		for j := i + 1; j < min(len(p.steps), i+maxLookBack); j++ {
			switch step := &p.steps[j]; {
			case step.Thread != transfer.Thread:
			case step.Shape != nil:
				return
			case slices.Contains(p.timings[j].waits, int32(i)) && !yield(j):
				return
			}
		}
	}
}

// wakeAtOnceAfter is for a transfer that no longer uses pageable memory. A driver may copy
// the last part of such data after the end timestamp, in the call that waits for it.
func (p *Plan) wakeAtOnceAfter(i int) {
	for j := range p.WaitsFor(i) {
		if t := &p.timings[j]; !p.steps[j].Polls {
			t.wake = min(t.wake, p.deviceOf(&p.steps[i]).wake)
		}
	}
}

// Removed reports whether the step has no command that does work.
func (p *Plan) Removed(i int) bool { return p.timings[i].removed }

// Waits reports whether the program waits in this step, as edited so far.
func (p *Plan) Waits(i int) bool { return len(p.timings[i].waits) > 0 && !p.timings[i].hidden }

// DoNotWait removes a wait, or makes a blocking transfer a non-blocking one.
func (p *Plan) DoNotWait(i int) {
	switch step, t := &p.steps[i], &p.timings[i]; {
	case !p.Waits(i):
	case step.Shape == nil:
		p.Remove(i)
	case step.Works() && p.deviceOf(step).synchronous:
		t.hidden = true
	default:
		t.waits = nil
	}
}

// WakeAtOnce replaces a series of status queries with a blocking wait.
func (p *Plan) WakeAtOnce(i int) {
	if t := &p.timings[i]; len(t.waits) > 0 && p.steps[t.waits[0]].Works() {
		t.wake, t.period = min(t.wake, p.deviceOf(&p.steps[t.waits[0]]).wake), 0
	}
}

// Flush lets the command start without a later flush.
func (p *Plan) Flush(i int) { p.timings[i].flush = none }

// RemovePreparation leaves the command only the delays of an ordinary one, and upload
// more in its call. The driver no longer compiles, allocates or stages data for it.
func (p *Plan) RemovePreparation(i int, upload time.Duration) {
	step, t := &p.steps[i], &p.timings[i]
	if t.removed {
		return
	}
	d := p.deviceOf(step)
	t.own, t.toQueued = min(t.own, d.bareCall+upload), min(t.toQueued, d.bareCall+upload)
	t.launch, t.gap = min(t.launch, d.launch), min(t.gap, d.bareGap)
}

// KeepDriverAwake is for a command that now follows the one before it at once. On an idle
// CPU device, most of an enqueue call is the waking of the driver's threads.
func (p *Plan) KeepDriverAwake(i int) {
	if step := &p.steps[i]; step.Works() && !step.First && step.Shape.Device.RunsOnCPU() && !p.deviceOf(step).synchronous {
		p.RemovePreparation(i, step.Upload)
	}
}

// Pin makes a transfer use pinned memory, which the device accesses without the host.
func (p *Plan) Pin(i int) {
	p.RemovePreparation(i, 0)
	p.wakeAtOnceAfter(i)
	if t := &p.timings[i]; t.hidden {
		t.waits, t.hidden = nil, false
	} else if !t.removed {
		t.wake = min(t.wake, p.deviceOf(&p.steps[i]).wake)
	}
}

// SetWidth says which part of the device the command needs, so that others can run beside it.
func (p *Plan) SetWidth(i int, part float64) {
	p.timings[i].width = min(p.timings[i].width, float32(part))
}

// SplitQueues divides each in-order queue into several. Steps for which part gives the
// same number stay together, and a clFinish waits for its own part. It is called for
// each step in order.
func (p *Plan) SplitQueues(part func(int, *Step) int) {
	type subQueue struct {
		queue *trace.Queue
		part  int
	}
	last := map[subQueue]int32{}
	for i, step := range p.Steps() {
		key, t := subQueue{step.Queue, part(i, step)}, &p.timings[i]
		if step.Queue == nil || step.Queue.OutOfOrder {
			continue
		}
		previous, ok := last[key]
		if !ok {
			previous = none
		}
		if step.Shape != nil {
			t.previous, last[key] = previous, int32(i)
		}
		switch {
		case len(t.waits) == 0:
		case step.Shape != nil && t.waits[0] == int32(i):
			t.waits = t.waits[:1]
		case ok && !t.hidden:
			t.waits = []int32{previous}
		default:
			t.waits = nil
		}
	}
}

// LeaveOut removes a time in which the program stood still for a reason that is not its own.
// An enqueue call in which that happened no longer waits for earlier commands either.
func (p *Plan) LeaveOut(from, to trace.Time) {
	shorten := func(d *time.Duration, begin trace.Time) {
		*d -= max(0, min(to, begin.Add(*d)).Sub(max(from, begin)))
	}
	for i, step := range p.Steps() {
		if step.End < from && step.Start < from {
			continue
		}
		t := &p.timings[i]
		if step.Works() && step.Begin < to && from < step.End {
			if p.RemovePreparation(i, 0); t.hidden && !p.deviceOf(step).synchronous {
				t.waits, t.hidden = nil, false
			}
		}
		shorten(&t.lead, step.Begin.Add(-t.lead))
		shorten(&t.own, step.Begin)
		shorten(&t.toQueued, step.Begin)
		if shorten(&t.wake, step.End.Add(-t.wake)); step.Works() {
			shorten(&t.launch, step.Start.Add(-t.launch))
			shorten(&t.gap, step.Start.Add(-t.gap))
		}
	}
}
