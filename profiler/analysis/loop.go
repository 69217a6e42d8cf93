package analysis

import (
	"math"
	"slices"
	"time"

	"clscope/profiler/loop"
	"clscope/profiler/trace"
)

// maxLoopThreads is how many threads are searched for a loop separately. The later
// ones are searched as one, which suits a program that makes a thread for each task.
const maxLoopThreads = 16

// Loop is the program's main loop.
type Loop struct {
	// Iterations counts all of them, and Usual those that consist of exactly the Steps.
	Iterations, Usual int64
	// Threads is how many threads run it. Iterations is their sum.
	Threads int
	// Commands is the number in a usual iteration.
	Commands int64
	// Time is the time from each iteration to the next of its thread. It is measured
	// on the device if there are timestamps, because the host may be far ahead.
	Time Distribution
	// Steps are in order of their first call.
	Steps []LoopStep
}

// LoopStep is the commands of one name in an iteration, or the waits of one function.
type LoopStep struct {
	Name string
	// Wait is set for clFinish and clWaitForEvents. Kind is that of the other steps.
	Wait bool
	Kind trace.Kind
	// Count is the number in one iteration. Device and Call are their time on the
	// device and in their calls, as a mean over the usual iterations.
	Count        int64
	Device, Call time.Duration
	// Stack is that of one of them.
	Stack trace.StackID
}

// Device is the mean time of an iteration's commands on the device.
func (l *Loop) Device() (sum time.Duration) {
	for i := range l.Steps {
		sum += l.Steps[i].Device
	}
	return sum
}

// loopSearch has a finder for each thread.
type loopSearch struct {
	names    commandNames
	finders  []*loopFinder
	byThread map[*trace.Thread]*loopFinder
	// thread made the last step, which went to finder.
	thread *trace.Thread
	finder *loopFinder
}

type loopFinder struct {
	loop.Finder[Distribution, *Distribution]
	// gapEdges is the value of gapState.edges at its last step.
	gapEdges int32
}

// A wait's token is its function. A command's is its nameID after those.
const commandTokens = math.MaxUint8

func (l *loopSearch) take(t *trace.Trace, s *Step, gapEdges int32) {
	step, at := loop.Step{Tag: uint32(s.Stack), Host: s.InCall()}, s.Call.End.Or(s.Call.Begin)
	switch {
	case s.Queue != nil && !s.Shape.Kind.Orders():
		step.Token, step.Device = commandTokens+loop.Token(l.names.of(t, s.Command.Shape)), s.Running()
		at = s.Command.End.Or(at)
	case s.Wait != nil && s.Queue == nil:
		step.Token = loop.Token(s.Call.Func)
	default:
		return
	}
	if l.thread != s.Thread {
		l.enter(s.Thread)
	}
	if l.finder.gapEdges != gapEdges {
		l.finder.gapEdges = gapEdges
		l.finder.Break()
	}
	l.finder.Add(step, s.Queue == nil, time.Duration(at))
}

func (l *loopSearch) enter(th *trace.Thread) {
	if l.thread, l.finder = th, l.byThread[th]; l.finder != nil {
		return
	}
	if len(l.finders) <= maxLoopThreads {
		l.finders = append(l.finders, &loopFinder{})
	}
	l.finder, l.byThread = l.finders[len(l.finders)-1], withRoomForThread(l.byThread)
	l.byThread[th] = l.finder
}

// Loop returns the loop that keeps the devices busiest, or nil if the program has none.
func (a *Analysis) Loop() *Loop {
	var main *Loop
	weight := func(l *Loop) float64 { return float64(l.Iterations) * float64(l.Device()+time.Duration(l.Commands)) }
	byID := map[uint64]*Loop{}
	for _, finder := range a.loops.finders {
		found := finder.Find(false)
		if found == nil {
			continue
		}
		l := byID[found.ID]
		if l == nil {
			l = &Loop{Commands: found.Commands, Steps: a.loops.names.loopSteps(found.Parts)}
			byID[found.ID] = l
		}
		l.merge(found, a.loops.names.loopSteps(found.Parts))
		if main == nil || weight(l) > weight(main) {
			main = l
		}
	}
	return main
}

// merge adds one thread's run of the loop.
func (l *Loop) merge(found *loop.Loop[Distribution], steps []LoopStep) {
	l.Iterations, l.Usual, l.Threads = l.Iterations+found.Iterations, l.Usual+found.Usual, l.Threads+1
	l.Time.Merge(found.Times)
	share := float64(found.Usual) / float64(l.Usual)
	for _, step := range steps {
		if i := slices.IndexFunc(l.Steps, func(s LoopStep) bool { return s.Name == step.Name && s.Kind == step.Kind }); i >= 0 && l.Threads > 1 {
			mean := &l.Steps[i]
			mean.Device += time.Duration(share * float64(step.Device-mean.Device))
			mean.Call += time.Duration(share * float64(step.Call-mean.Call))
		}
	}
}

func (n *commandNames) loopSteps(parts []loop.Part) []LoopStep {
	steps := make([]LoopStep, len(parts))
	for i, p := range parts {
		steps[i] = LoopStep{Wait: p.Token <= commandTokens, Count: p.Count, Device: p.Device, Call: p.Host, Stack: trace.StackID(p.Tag)}
		if steps[i].Wait {
			steps[i].Name = trace.Func(p.Token).String()
		} else {
			name := n.list[p.Token-commandTokens-1]
			steps[i].Name, steps[i].Kind = name.name, name.kind
		}
	}
	return steps
}
