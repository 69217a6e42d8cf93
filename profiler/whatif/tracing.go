package whatif

import (
	"time"

	"clscope/profiler/trace"
)

// setBareDelays completes a new stretch with what profiling costs on its devices, and
// with their delays without it.
func (s *stretch) setBareDelays(devices []*trace.Device) {
	for i := range s.devices {
		d := &s.devices[i]
		d.cost, d.bareCall, d.bareGap = devices[i].DriverCost, d.call, min(d.gap, plainLaunch)
		shorten(d.cost.OnDevice, &d.bareGap)
		if shorten(d.cost.PerCommand, &d.bareCall); d.cost.Bare > 0 && !d.synchronous {
			d.bareCall = min(d.bareCall, d.cost.Bare)
		}
	}
}

// removeTracing takes out what the recorder measured of its own time, and what the
// driver's profiling is known to cost. It reports whether the latter is known.
func (p *Plan) removeTracing() (known bool) {
	known = true
	perCall, waited := float64(p.inRecorder)/float64(max(p.calls, 1)), true
	for i, step := range p.Steps() {
		t := &p.timings[i]
		t.lead, t.tracing = t.lead-t.tracing, 0
		shorten(time.Duration(perCall*float64(step.calls)), &t.lead, &t.own)
		if step.Works() && (!step.Queue.OwnProfiling || step.Flags&trace.HasEvent == 0) {
			cost := p.deviceOf(step).cost
			known = known && cost.Measured
			p.removeProfiling(i, cost, waited)
		}
		t.toQueued = min(t.toQueued, t.own)
		waited = step.Blocks || waited && step.Shape == nil
	}
	return known
}

// removeProfiling is for a command that the program would not have profiled itself.
func (p *Plan) removeProfiling(i int, cost trace.DriverCost, afterWait bool) {
	t, perCommand := &p.timings[i], cost.PerCommand
	if p.steps[i].Queue.OwnProfiling {
		perCommand -= cost.QueueOnly
	}
	if p.deviceOf(&p.steps[i]).synchronous {
		shorten(perCommand, &t.wake, &t.launch, &t.toQueued)
		return
	}
	before := t.toQueued + t.run
	shorten(perCommand, &t.own)
	shorten(cost.OnDevice, &t.gap, &t.run)
	if t.toQueued = min(t.toQueued, t.own); afterWait {
		shorten(cost.PerRoundTrip-(before-t.toQueued-t.run), &t.launch)
	}
}

// shorten takes a time from the parts, in their order. A quarter of each is left,
// because the cost is a mean and a part may have held less of it.
func shorten(by time.Duration, parts ...*time.Duration) {
	for _, part := range parts {
		taken := max(0, min(by, *part*3/4))
		*part, by = *part-taken, by-taken
	}
}
