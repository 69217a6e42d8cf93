package whatif

// OpenCL's rules do not give every edge of a run. A driver may block in a call that
// need not block, and threads wait for each other without OpenCL. The edges in this
// file are inferred from the timestamps.

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"clscope/profiler/trace"
)

const (
	// blockedCall is far longer than passing a command to the driver takes.
	blockedCall = 50 * time.Microsecond
	// fullQueue is the fewest unfinished commands at which a driver makes an enqueue call wait.
	fullQueue = 64
	// maxLookBack bounds a search among the neighbouring steps.
	maxLookBack = 16
)

// followRacingCalls corrects the order of an in-order queue where several threads enqueued
// at the same time, and the driver took their commands in another order.
func (s *stretch) followRacingCalls() {
	type entry struct {
		step int32
		// start is that of the last command up to this one that has timestamps.
		start trace.Time
	}
	queues := map[*trace.Queue][]entry{}
	for i := range s.steps {
		if step := &s.steps[i]; step.Shape != nil && !step.Queue.OutOfOrder {
			entries, start := queues[step.Queue], step.Start
			if n := len(entries); !step.Works() && n > 0 {
				start = entries[n-1].start
			}
			queues[step.Queue] = append(entries, entry{int32(i), start})
		}
	}
	byStart := func(a, b entry) int { return cmp.Compare(a.start, b.start) }
	for _, entries := range queues {
		slices.SortStableFunc(entries, byStart)
		previous := int32(none)
		for _, e := range entries {
			s.timings[e.step].previous, previous = previous, e.step
		}
	}
}

// inferTriggers finds what a thread slept for: a call of another thread, or a command
// whose callback woke it. A thread's first call also follows one of those. So does a call
// of a thread that neither enqueues nor waits, such as one that runs callbacks, unless that
// thread slept on for long afterwards: it then follows a timer of its own.
func (s *stretch) inferTriggers(active map[*trace.Thread]bool) {
	var byEnd []int32
	for i := range s.steps {
		step, l := &s.steps[i], &s.links[i]
		follows := l.before == none || !active[step.Thread] && s.timings[i].lead > QuickCall
		if i == 0 || !follows && !step.slept {
			continue
		}
		if byEnd == nil {
			byEnd = s.sortedByEnd()
		}
		trigger := s.lastCallOfOtherThread(byEnd, int32(i))
		if j := s.lastEndedBy(step.Begin); j != none {
			last := nodeOf(j, commandEnds)
			if step.Begin.Sub(s.at(last)) <= 2*longPause && (trigger == none || s.at(last) > s.at(trigger)) {
				trigger = last
			}
		}
		if trigger == none {
			continue
		}
		t := &s.timings[i]
		lead := step.Begin.Sub(s.at(trigger))
		if follows && (l.before == none || lead < t.lead && (!step.slept || lead <= 2*longPause)) || 4*lead <= t.lead {
			l.trigger, t.lead, t.tracing = trigger, lead, min(t.tracing, lead)
		}
	}
}

// activeThreads are those that enqueue or wait.
func (s *stretch) activeThreads() map[*trace.Thread]bool {
	active := map[*trace.Thread]bool{}
	var last *trace.Thread
	for i := range s.steps {
		if step := &s.steps[i]; step.Thread != last && (step.Shape != nil || step.Blocks) {
			last, active[step.Thread] = step.Thread, true
		}
	}
	return active
}

func (s *stretch) sortedByEnd() []int32 {
	byEnd := make([]int32, len(s.steps))
	for i := range byEnd {
		byEnd[i] = int32(i)
	}
	slices.SortStableFunc(byEnd, func(a, b int32) int { return cmp.Compare(s.steps[a].End, s.steps[b].End) })
	return byEnd
}

func (s *stretch) lastCallOfOtherThread(byEnd []int32, i int32) node {
	step := &s.steps[i]
	k := sort.Search(len(byEnd), func(k int) bool { return s.steps[byEnd[k]].End > step.Begin })
	for _, j := range slices.Backward(byEnd[max(0, k-maxLookBack):k]) {
		if j < i && s.steps[j].Thread != step.Thread {
			return nodeOf(j, callReturns)
		}
	}
	return none
}

// hiddenWait returns the command that a call waited for although it need not, or none.
// unfinished is how many commands had not ended when the call began.
func (s *stretch) hiddenWait(i int32, unfinished int) int32 {
	step := &s.steps[i]
	if step.Works() && s.runsInsideCall(step) {
		return i
	}
	took := step.inCall()
	if !mayBlock(step) || took < blockedCall && (unfinished < fullQueue || step.Shape == nil) {
		return none
	}
	last := s.lastEndedBy(step.End)
	if last == none {
		return none
	}
	if last == i && (took < 2*longPause || unfinished == 0 && 4*step.Stop.Sub(step.Start) < took) {
		return none // a short command may end before any call returns
	}
	if stop := s.steps[last].Stop; stop <= step.Begin || step.End.Sub(stop) > max(blockedCall, took/4) {
		return none
	}
	if took < blockedCall && took < 2*s.deviceOf(step).call {
		return none
	}
	return last
}

// alsoWaitedFor returns another thread's command that a blocking call waited for after its
// own work had ended, or none. Some drivers return only when the whole queue is empty.
func (s *stretch) alsoWaitedFor(step *Step, own measuredEnd) int32 {
	if !s.severalThreads || !step.Blocks || own.by == none || step.End.Sub(own.at) < 2*longPause {
		return none
	}
	last := s.lastEndedBy(step.End)
	if last == none {
		return none
	}
	if other := &s.steps[last]; other.Queue == s.steps[own.by].Queue && 4*step.End.Sub(other.Stop) < step.End.Sub(own.at) {
		return last
	}
	return none
}

// runsInsideCall reports whether the calling thread itself carried out the command. A
// CPU driver may do that with all commands, and any driver with pageable host memory.
func (s *stretch) runsInsideCall(step *Step) bool {
	if s.deviceOf(step).synchronous {
		return step.Stop <= step.End
	}
	inCall := min(step.Stop, step.End).Sub(step.Start)
	return step.Host != 0 && step.Flags&trace.Pinned == 0 && step.Shape.Device.Discrete() &&
		inCall >= blockedCall && 2*inCall >= step.Stop.Sub(step.Start)
}

func mayBlock(step *Step) bool {
	switch step.Func {
	case trace.FuncFlush, trace.FuncReleaseMemObject, trace.FuncSVMFree, trace.FuncReleaseEvent, trace.FuncReleaseCommandQueue,
		trace.FuncGetEventInfo, trace.FuncGetEventProfilingInfo, trace.FuncSetUserEventStatus:
		return true
	}
	return step.Shape != nil
}
