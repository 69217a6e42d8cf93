package whatif

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"clscope/profiler/trace"
)

// none is the index of no step and of no node.
const none = -1

// node is an instant of the replay. Each step has three.
type node int32

const (
	callBegins = iota
	callReturns
	commandEnds
	nodesPerStep
)

func nodeOf(step int32, instant int32) node { return node(step*nodesPerStep + instant) }
func (n node) step() int32                  { return int32(n) / nodesPerStep }
func (n node) instant() int32               { return int32(n) % nodesPerStep }

// stretch is a part of a run without a gap, with its edges as indices. Once built, it
// does not change.
type stretch struct {
	steps []Step
	links []links
	// timings are those of the unchanged run.
	timings []timing
	// origin is the time at which the replay begins, and backlog when the commands from
	// before the stretch were over.
	origin, backlog trace.Time
	// until is when the program ended, or Forever. A command that ended later did not lengthen the run.
	until trace.Time
	extent
	inRecorder time.Duration
	// byStop has the steps that work, in order of their commands' ends.
	byStop []int32
	// devices are by Device.Index.
	devices []deviceDelays
	// usualRunning has the median time of each class of transfers.
	usualRunning map[transferClass]time.Duration
	// severalThreads is set if more than one enqueues or waits.
	severalThreads bool
	// otherThreadSetsEvents is set if a thread that does neither completes user events.
	otherThreadSetsEvents bool
	// weight is how many such stretches it stands for.
	weight float64
}

// links are the edges of a step that no edit changes.
type links struct {
	// before is the step before it in its thread, and lastKernel the last launch among those.
	before, lastKernel int32
	// trigger is what the thread evidently waited for, outside OpenCL, before the call.
	trigger node
	// after are the commands in the wait list or before a barrier, and the calls that
	// set user events.
	after []node
}

// timing is what an edit can change about a step.
type timing struct {
	times
	// waits are the commands that the call waits for.
	waits []int32
}

func (t timing) equals(other timing) bool {
	return t.times == other.times && slices.Equal(t.waits, other.waits)
}

// times is the part of a timing that == can compare.
type times struct {
	// lead is the host's time before the call, and own the time in it without waiting.
	// The driver has the command toQueued after the call has begun.
	lead, own, toQueued time.Duration
	// wake is the time from the end of what the call waits for until it returns.
	wake time.Duration
	// period is the time between two status queries if the thread sleeps between them, and
	// otherwise 0. The last of them came polled after the first.
	period, polled time.Duration
	// A command starts launch after the driver has it, or gap after what it waits for.
	launch, gap, run time.Duration
	// tracing is the part of lead in which the recorder ran.
	tracing time.Duration
	// hidden is set if the call waits although the program did not ask for it.
	hidden bool
	// removed is set for a command that does no work and only passes on its edges.
	removed bool
	// width is the part of its engine that the command takes.
	width float32
	// previous is the command before it in its queue, and flush the call that it needs.
	previous, flush int32
}

func newStretch(blocks []*block) *stretch {
	s := &stretch{backlog: blocks[0].from, origin: blocks[0].from, until: trace.Forever, weight: 1}
	count := 0
	for _, b := range blocks {
		count += len(b.steps)
	}
	s.steps = make([]Step, 0, count)
	byCommand := make(map[trace.CommandID]int32, count)
	for _, b := range blocks {
		for id, i := range b.byCommand {
			byCommand[id] = int32(len(s.steps)) + i
		}
		s.steps = append(s.steps, b.steps...)
		s.time, s.calls, s.inRecorder = s.time+b.time, s.calls+b.calls, s.inRecorder+b.inRecorder
	}
	if count > 0 {
		s.origin = min(s.origin, s.steps[0].Begin)
	}
	s.links, s.timings = make([]links, count), make([]timing, count)
	s.link(byCommand)
	active := s.activeThreads()
	if s.severalThreads = len(active) > 1; s.severalThreads {
		s.followRacingCalls()
	}
	s.otherThreadSetsEvents = slices.ContainsFunc(s.steps, func(step Step) bool { return step.Func == trace.FuncSetUserEventStatus && !active[step.Thread] })
	s.sortByStop()
	s.measureWidths()
	s.inferTriggers(active)
	s.measureDelays()
	s.measureTransfers()
	return s
}

// link copies the edges of the graph. Those that leave the stretch are dropped.
func (s *stretch) link(byCommand map[trace.CommandID]int32) {
	lastOfThread := map[*trace.Thread]int32{}
	for i := range s.steps {
		step, l, t := &s.steps[i], &s.links[i], &s.timings[i]
		*l = links{before: none, lastKernel: none, trigger: none}
		t.times = times{previous: none, flush: none, width: 1, lead: step.Begin.Sub(s.origin), own: step.inCall(), removed: !step.Works()}
		if before, ok := lastOfThread[step.Thread]; ok {
			l.before, t.lead = before, step.Begin.Sub(s.steps[before].End)
			if l.lastKernel = s.links[before].lastKernel; s.steps[before].Is(trace.KindKernel) {
				l.lastKernel = before
			}
		}
		if t.lead = max(t.lead, 0); step.Polls && step.period >= longPause {
			t.period, t.polled = step.period, step.inCall()
		}
		t.tracing, lastOfThread[step.Thread] = min(step.inRecorder, t.lead), int32(i)
		for _, id := range step.waitsFor {
			if j, ok := byCommand[id]; ok {
				t.waits = append(t.waits, j)
			}
		}
		if step.Shape != nil {
			s.linkCommand(int32(i), byCommand)
		}
	}
}

func (s *stretch) linkCommand(i int32, byCommand map[trace.CommandID]int32) {
	step, l, t := &s.steps[i], &s.links[i], &s.timings[i]
	if t.toQueued = step.enqueued.Sub(step.Begin); step.Works() {
		t.run = step.Stop.Sub(step.Start)
	}
	if j, ok := byCommand[step.previous]; ok {
		t.previous = j
	}
	for _, id := range step.after {
		if j, ok := byCommand[id]; ok {
			l.after = append(l.after, nodeOf(j, commandEnds))
		}
	}
	for _, at := range step.userEvents {
		if j := stepAt(s.steps, at); j != none {
			l.after = append(l.after, nodeOf(j, callBegins))
		}
	}
	if step.flushed.Known() {
		t.flush = stepAt(s.steps, step.flushed)
	}
}

// stepAt returns the step that began at this time, or none.
func stepAt(steps []Step, at trace.Time) int32 {
	i := sort.Search(len(steps), func(i int) bool { return steps[i].Begin >= at })
	if i == len(steps) || steps[i].Begin != at {
		return none
	}
	return int32(i)
}

// deviceOf takes a step that has a command.
func (s *stretch) deviceOf(step *Step) *deviceDelays { return &s.devices[step.Shape.Device.Index] }

func (s *stretch) sortByStop() {
	for i := range s.steps {
		if s.steps[i].Works() {
			s.byStop = append(s.byStop, int32(i))
		}
	}
	slices.SortStableFunc(s.byStop, func(a, b int32) int { return cmp.Compare(s.steps[a].Stop, s.steps[b].Stop) })
}

// endedBy returns how many of byStop had ended by a time.
func (s *stretch) endedBy(at trace.Time) int {
	return sort.Search(len(s.byStop), func(k int) bool { return s.steps[s.byStop[k]].Stop > at })
}

// lastEndedBy returns the last of those steps, or none.
func (s *stretch) lastEndedBy(at trace.Time) int32 {
	if k := s.endedBy(at); k > 0 {
		return s.byStop[k-1]
	}
	return none
}

// maxConcurrent bounds the commands of one engine that are seen to run at the same time.
const maxConcurrent = 256

// measureWidths gives commands that ran at the same time on one engine an equal part of
// it. Their measured times already hold what they cost each other.
func (s *stretch) measureWidths() {
	byStart := slices.Clone(s.byStop)
	slices.SortStableFunc(byStart, func(a, b int32) int { return cmp.Compare(s.steps[a].Start, s.steps[b].Start) })
	running := map[int][]int32{}
	for _, i := range byStart {
		step := &s.steps[i]
		engine := step.engine()
		others := slices.DeleteFunc(running[engine], func(j int32) bool { return s.steps[j].Stop <= step.Start })
		others = append(others[max(0, len(others)+1-maxConcurrent):], i)
		for _, j := range others {
			s.timings[j].width = min(s.timings[j].width, 1/float32(len(others)))
		}
		running[engine] = others
	}
}

// at returns the measured time of a node. For a command without timestamps it is Unknown.
func (s *stretch) at(n node) trace.Time {
	step := &s.steps[n.step()]
	return [nodesPerStep]trace.Time{step.Begin, step.End, step.Stop}[n.instant()]
}
