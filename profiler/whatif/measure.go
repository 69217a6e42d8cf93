package whatif

// This file takes the driver's delays and the usual times of transfers from the timestamps of a stretch.

import (
	"slices"
	"time"

	"clscope/profiler/trace"
)

func (s *stretch) measureDelays() {
	table, ends := delayTable{}, s.measuredEnds()
	s.measureCalls(table)
	s.measureStarts(table, ends)
	s.measureWaits(table, ends)
}

// measureCalls finds what an enqueue call takes on each device.
func (s *stretch) measureCalls(table delayTable) {
	var calls, inside []int
	for i := range s.steps {
		step := &s.steps[i]
		if step.Shape == nil {
			continue
		}
		d := step.Shape.Device
		for len(s.devices) <= d.Index {
			s.devices, calls, inside = append(s.devices, deviceDelays{}), append(calls, 0), append(inside, 0)
		}
		if step.Blocks || !step.Works() {
			continue
		}
		table.add(delayClass{kind: delayOfCall, device: d.Index}, step.inCall())
		if calls[d.Index]++; step.Stop <= step.End && d.RunsOnCPU() {
			inside[d.Index]++
		}
	}
	for d := range s.devices {
		s.devices[d].call, s.devices[d].synchronous = table.ofDevice(delayOfCall, d, plainCall), calls[d] > 0 && 20*inside[d] >= 19*calls[d]
	}
}

// measuredEnd is when a command was over, and the command with timestamps that ended then.
type measuredEnd struct {
	at trace.Time
	by int32
}

func (e *measuredEnd) include(other measuredEnd) {
	if other.at > e.at {
		*e = other
	}
}

// measuredEnds gives a marker, or a command without timestamps, the end of what it waited for.
func (s *stretch) measuredEnds() []measuredEnd {
	ends := make([]measuredEnd, len(s.steps))
	for i := range s.steps {
		if ends[i] = (measuredEnd{trace.Unknown, none}); s.steps[i].Works() {
			ends[i] = measuredEnd{s.steps[i].Stop, int32(i)}
		}
	}
	for i := range s.steps {
		if step := &s.steps[i]; step.Shape != nil && !step.Works() {
			ends[i], _ = s.dependenciesEnd(int32(i), ends)
		}
	}
	return ends
}

// dependenciesEnd returns when the commands that a command waited for were over, and
// when the host had done its part: enqueued it, set its user events and flushed it.
func (s *stretch) dependenciesEnd(i int32, ends []measuredEnd) (commands measuredEnd, host trace.Time) {
	t := &s.timings[i]
	commands, host = measuredEnd{trace.Unknown, none}, s.steps[i].enqueued
	if t.previous != none {
		commands.include(ends[t.previous])
	}
	for _, n := range s.links[i].after {
		if n.instant() == commandEnds {
			commands.include(ends[n.step()])
		} else {
			host = max(host, s.at(n))
		}
	}
	if t.flush != none {
		host = max(host, s.steps[t.flush].Begin)
	}
	return commands, host
}

// engineFreed returns the last end on the command's engine before its start.
func (s *stretch) engineFreed(step *Step) trace.Time {
	k, engine := s.endedBy(step.Start), step.engine()
	for _, j := range slices.Backward(s.byStop[max(0, k-maxLookBack):k]) {
		if other := &s.steps[j]; other != step && other.engine() == engine {
			return other.Stop
		}
	}
	return trace.Unknown
}

// measureStarts sets each command's launch and gap.
func (s *stretch) measureStarts(table delayTable, ends []measuredEnd) {
	type start struct {
		// launch and gap are the times from the host's part and from the device's.
		launch, gap time.Duration
		// lone and held say that only the first, or only the second, delayed the command.
		lone, held bool
		// class holds that delay, or is nil.
		class *delays
	}
	starts := make([]start, len(s.byStop))
	for k, i := range s.byStop {
		step := &s.steps[i]
		commands, host := s.dependenciesEnd(i, ends)
		free := max(commands.at, s.engineFreed(step), s.origin)
		if s.backlog > s.origin {
			free = max(free, min(s.backlog, step.Start))
		}
		if starts[k] = (start{launch: step.Start.Sub(host), gap: step.Start.Sub(free)}); free <= host {
			starts[k].lone, starts[k].class = true, table.addOf(delayOfLaunch, step, starts[k].launch)
		}
	}
	// A command that was enqueued just before the device became free still needs its launch.
	for k, i := range s.byStop {
		step, st := &s.steps[i], &starts[k]
		usual := table.borrow(delayOfLaunch, step, table.ofDevice(delayOfLaunch, step.Shape.Device.Index, plainLaunch))
		if st.held = !st.lone && st.launch-st.gap >= usual; st.held {
			st.class = table.addOf(delayOfGap, step, st.gap)
		}
	}
	for d := range s.devices {
		s.devices[d].launch = table.ofDevice(delayOfLaunch, d, plainLaunch)
		s.devices[d].gap = table[delayClass{kind: delayOfGap, device: d}].or(min(plainGap, s.devices[d].launch))
	}
	for k, i := range s.byStop {
		step, st, t := &s.steps[i], &starts[k], &s.timings[i]
		device := s.deviceOf(step)
		t.launch = min(st.launch, table.borrow(delayOfLaunch, step, device.launch))
		t.gap = min(st.gap, table.borrow(delayOfGap, step, device.gap))
		if st.held {
			t.gap = st.class.replace(st.gap)
		} else {
			t.launch = st.class.replace(st.launch)
		}
	}
}

// measureWaits splits each call that waited into its own time and its wake.
func (s *stretch) measureWaits(table delayTable, ends []measuredEnd) {
	classes := make([]*delays, len(s.steps))
	enqueued := 0
	for i := range s.steps {
		step, t := &s.steps[i], &s.timings[i]
		if !step.Blocks && !step.Polls {
			if j := s.hiddenWait(int32(i), enqueued-s.endedBy(step.Begin)); j != none {
				t.waits, t.hidden = []int32{j}, true
			}
		}
		if step.Works() {
			enqueued++
		}
		last := measuredEnd{trace.Unknown, none}
		for _, j := range t.waits {
			last.include(ends[j])
		}
		if j := s.alsoWaitedFor(step, last); j != none {
			t.waits, last = append(t.waits, j), ends[j]
		}
		if last.by != none {
			t.wake = step.End.Sub(last.at)
		}
		if last.at <= step.Begin {
			if step.Begin < s.backlog && (step.Blocks || mayBlock(step)) {
				t.own = min(t.own, s.plainOwn(int32(i), false)) // it waited for commands from before the stretch
			}
			continue
		}
		before, _ := s.dependenciesEnd(int32(i), ends)
		if step.Works() && before.at > step.Begin && before.at <= step.enqueued && t.toQueued >= max(blockedCall, 4*step.enqueued.Sub(before.at)) {
			// The call waited for the earlier commands before the driver took this one.
			t.toQueued, t.gap = min(t.toQueued, s.deviceOf(step).call), step.Start.Sub(before.at)
		}
		t.own = min(t.own, s.plainOwn(int32(i), before.at > step.enqueued))
		if step.Blocks {
			classes[i] = table.add(delayClass{delayOfWake, s.steps[last.by].Shape.Device.Index, step.Func.String(), step.Bytes}, t.wake)
		}
	}
	for d := range s.devices {
		s.devices[d].wake = table.ofDevice(delayOfWake, d, plainWake)
	}
	for i, class := range classes {
		switch t := &s.timings[i]; {
		case class != nil:
			t.wake = class.replace(t.wake)
		case s.steps[i].Blocks:
			t.wake = min(t.wake, t.own)
		}
	}
}

// plainOwn is what a call takes if it does not wait. held is set if its command waited
// for other commands.
func (s *stretch) plainOwn(i int32, held bool) time.Duration {
	step, t := &s.steps[i], &s.timings[i]
	switch {
	case !step.Works():
		return QuickCall / 5
	case t.hidden && t.waits[0] != i, step.Begin < s.backlog:
		// The driver may have waited before it set the queued timestamp.
		call := s.deviceOf(step).call
		t.toQueued = min(t.toQueued, call)
		return call
	case s.deviceOf(step).synchronous:
		return t.toQueued
	case s.severalThreads && held:
		// The call likely waited for a lock that another thread's blocking call held.
		t.toQueued = min(t.toQueued, s.deviceOf(step).call)
	}
	return max(t.toQueued, s.deviceOf(step).call)
}

type transferClass struct {
	shape *trace.Shape
	bytes uint64
}

func (s *stretch) measureTransfers() {
	running := map[transferClass][]time.Duration{}
	for _, i := range s.byStop {
		if step := &s.steps[i]; step.Bytes > 0 {
			class := transferClass{step.Shape, step.Bytes}
			running[class] = append(running[class], s.timings[i].run)
		}
	}
	s.usualRunning = make(map[transferClass]time.Duration, len(running))
	for class, all := range running {
		slices.Sort(all)
		s.usualRunning[class] = all[(len(all)-1)/2]
	}
}
