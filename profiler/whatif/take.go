package whatif

import (
	"time"

	"clscope/profiler/graph"
	"clscope/profiler/trace"
)

const (
	// QuickCall is the most that a call takes which only reads or stores a value.
	QuickCall = 5 * time.Microsecond
	// longPause is a time between two calls in which the thread may have slept.
	longPause = 100 * time.Microsecond
)

// threadState is what a thread has done since its last step.
type threadState struct {
	// returned is the end of its last call; 0 before the first one.
	returned   trace.Time
	calls      int32
	inRecorder time.Duration
	// pollIn is nil unless its last step is a query that found a command unfinished.
	// That step is pollIn.steps[pollAt].
	pollIn *block
	pollAt int
}

type threadStates struct {
	all  map[*trace.Thread]*threadState
	of   *trace.Thread
	last *threadState
}

func (s *threadStates) get(th *trace.Thread) *threadState {
	if s.of == th {
		return s.last
	}
	if s.all == nil {
		s.all = map[*trace.Thread]*threadState{}
	}
	if s.all[th] == nil {
		s.all[th] = &threadState{}
	}
	s.of, s.last = th, s.all[th]
	return s.last
}

// take makes a step of the call, or adds it to the time between two steps.
func (s *Sample) take(b *block, c *Call) {
	call, th := c.Call, s.threads.get(c.Thread)
	end := call.End.Or(call.Begin)
	paused := call.Begin.Sub(th.returned) >= longPause
	th.returned = end
	var slept, computed bool
	if paused {
		slept, computed = pauseBefore(c.Thread, call)
	}
	queried := s.queriedCommand(call)
	unfinished := queried != nil && queried.End > call.Begin
	switch {
	case call.Func == trace.FuncRecorder:
		th.inRecorder += end.Sub(call.Begin)
		return
	case queried != nil && th.pollIn != nil && !computed && s.continuesPoll(th, call):
		s.extendPoll(th, call, queried)
		return
	case isQuick(call) && !unfinished && !paused:
		th.calls++
		return
	}
	step := Step{
		Thread: c.Thread, Begin: call.Begin, End: end, Func: call.Func, Stack: s.trace.CallStack(call), Upload: c.Upload, First: c.First,
		Command: trace.NoCommand, previous: trace.NoCommand, Start: trace.Unknown, Stop: trace.Unknown, flushed: trace.Unknown,
		calls: th.calls + 1, inRecorder: th.inRecorder, slept: slept,
	}
	if *th = (threadState{returned: end}); unfinished {
		th.pollIn, th.pollAt = b, len(b.steps)
	}
	if c.Command != nil && c.Command.State != trace.Rejected {
		s.describeCommand(b, &step, c)
		b.byCommand[c.ID], b.lastCommand = int32(len(b.steps)), max(b.lastCommand, c.ID)
	}
	s.describeCall(b, &step, c)
	b.steps = append(b.steps, step)
}

func isQuick(call *trace.Call) bool {
	return call.Func.Role() == trace.RoleOther && !call.Enqueues() && call.Func != trace.FuncSetUserEventStatus &&
		call.End.Or(call.Begin).Sub(call.Begin) <= QuickCall
}

// pauseBefore says what the thread mostly did before a call. Both are false if that is not known.
func pauseBefore(th *trace.Thread, call *trace.Call) (slept, computed bool) {
	p := th.PauseAt(call.Begin)
	if p == nil {
		return false, false
	}
	slept = 2*(p.CPU-p.CPUError) < p.To.Sub(p.From)
	return slept, !slept
}

// queriedCommand returns the timed command whose state the call asks for, or nil.
func (s *Sample) queriedCommand(call *trace.Call) *trace.Command {
	if call.Func != trace.FuncGetEventInfo && call.Func != trace.FuncGetEventProfilingInfo {
		return nil
	}
	if c := s.trace.Command(s.trace.CallCommand(call)); c != nil && c.Timed() {
		return c
	}
	return nil
}

// continuesPoll is false for a second query from another line than the first. The program
// then only looks at the status now and then, and does not wait for it.
func (s *Sample) continuesPoll(th *threadState, call *trace.Call) bool {
	step, stack := &th.pollIn.steps[th.pollAt], s.trace.CallStack(call)
	return step.period > 0 || step.Stack == 0 || stack == 0 || stack == step.Stack
}

// extendPoll adds a query to a series. The series lasts as long as the command, so it
// is a wait, although no call in it blocks.
func (s *Sample) extendPoll(th *threadState, call *trace.Call, queried *trace.Command) {
	step := &th.pollIn.steps[th.pollAt]
	step.period, step.End = call.End.Or(call.Begin).Sub(step.End), call.End.Or(call.Begin)
	th.calls, th.inRecorder = 0, 0
	if step.Begin < queried.End && queried.End <= call.Begin {
		step.Polls, step.waitsFor, th.pollIn = true, []trace.CommandID{s.trace.CallCommand(call)}, nil
	}
}

func (s *Sample) describeCommand(b *block, step *Step, c *Call) {
	t, command := s.trace, c.Command
	step.Shape, step.Command, step.Flags, step.Queue = t.Shape(command), c.ID, command.Flags, t.Queues[command.Queue]
	step.Start, step.Stop, step.enqueued = command.Start, command.End, max(step.Begin, min(command.Enqueued(), step.End))
	if step.Shape.Kind.Moves() {
		step.Bytes, step.Host = t.Bytes(command), t.Operands(command).Host
	}
	if c.Unflushed {
		step.flushed = t.FlushedAt(command)
	}
	first := len(b.edges)
	for kind, e := range s.graph.Dependencies(c.ID) {
		switch {
		case kind == graph.QueueOrder:
			step.previous = e.Command()
		case e.User():
			step.userEvents = append(step.userEvents, t.UserEventSetAt(e))
		case len(b.edges) < 2*maxEdges:
			b.edges = append(b.edges, e.Command())
		}
	}
	step.after = b.edges[first:]
}

func (s *Sample) describeCall(b *block, step *Step, c *Call) {
	t, call := s.trace, c.Call
	if c.Copied != nil {
		step.Bytes, step.Host = c.Copied.Size, c.Copied.Host
	}
	if call.Func.Role() == trace.RoleBuild {
		detail := t.CallDetail(call)
		step.Program = detail.Program(c.Thread.Process)
	}
	if step.Blocks = call.Blocks() && call.Status == 0; !step.Blocks {
		return
	}
	if call.Func == trace.FuncFinish {
		step.Queue, _ = t.CallTarget(call)
	}
	first := len(b.edges)
	for e := range s.graph.WaitsFor(c.Thread, c.Index) {
		if e.Command() != trace.NoCommand && len(b.edges) < 2*maxEdges {
			b.edges = append(b.edges, e.Command())
		}
	}
	step.waitsFor = b.edges[first:]
}
