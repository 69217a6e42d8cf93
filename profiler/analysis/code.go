package analysis

// The costs of a program's code are kept by trace.StackID, because the names of a
// stack may arrive after its calls. They are folded into lines when asked for.

import (
	"maps"
	"time"

	"clscope/profiler/trace"
)

const (
	// maxActions limits the pairs of a stack and an action that are told apart.
	// Later ones keep their stack, and lose the name of the command.
	maxActions = 1 << 17
	// maxThreadStates is how many threads are remembered before the retired ones are dropped.
	maxThreadStates = 1 << 10
)

// Cost is what some calls took. Calls without a stack are in no Cost.
type Cost struct {
	Calls, Commands int64
	// Call is the time inside the calls. Waiting is the part of it in which
	// blocking calls waited for commands.
	Call, Waiting time.Duration
	// Device is the sum of their commands' times from start to end.
	Device time.Duration
	// Pause is the time of the pauses that followed the calls.
	Pause time.Duration
}

// Total ranks code. It leaves Waiting out, because that time is already in the
// Device time of the commands that were waited for.
func (c Cost) Total() time.Duration { return c.Device + c.Call - c.Waiting + c.Pause }

// Add adds o to c.
func (c *Cost) Add(o Cost) {
	c.Calls += o.Calls
	c.Commands += o.Commands
	c.Call += o.Call
	c.Waiting += o.Waiting
	c.Device += o.Device
	c.Pause += o.Pause
}

// Action is one thing that a stack or a line does: enqueueing commands of one
// name, or calling a function that enqueues nothing.
type Action struct {
	// Name is the command's if Commands > 0, and otherwise the function's.
	Name string
	Func trace.Func
	// Kind is that of the commands, if there are any.
	Kind trace.Kind
	Cost
	// Latest is the last call.
	Latest Example
}

// StackCost is the cost of one action of one stack.
type StackCost struct {
	Stack trace.StackID
	Action
}

// code measures a run by stack, by function and by build.
type code struct {
	names commandNames
	// actions are in order of their first call. latest has the last one of each
	// stack, by StackID, which saves the map lookup for nearly all calls.
	actions []*stackAction
	byKey   map[actionKey]*stackAction
	latest  []*stackAction

	threads map[*trace.Thread]*threadState
	thread  *threadState // of the last step

	pauses    pauseTotals
	functions functionTotals
	builds    buildTotals
	sites     siteIndex
	// lastWait is the stack of the latest blocking call.
	lastWait trace.StackID
	// running is set from the run's first command on.
	running bool
}

type actionKey struct {
	stack    trace.StackID
	name     nameID
	function trace.Func
}

type stackAction struct {
	key actionKey
	Action
}

// threadState is what the measurements remember of a thread.
type threadState struct {
	*trace.Thread
	// action is that of its last call that had a stack, or nil. That call returned at actionEnd.
	action    *stackAction
	actionEnd trace.Time
	// returned is when its last call returned.
	returned trace.Time
	pause    PauseTime // since actionEnd
	build    threadBuilds
}

// nameID numbers the pairs of a kind and a name of commands, from 1.
type nameID uint32

type commandName struct {
	kind trace.Kind
	name string
}

// commandNames gives the shapes of one kernel, or of one kind of transfer, one ID.
type commandNames struct {
	ofShape []nameID
	ids     map[commandName]nameID
	list    []commandName // by nameID-1
}

func (n *commandNames) of(t *trace.Trace, shape trace.ShapeID) nameID {
	for len(n.ofShape) <= int(shape) {
		s := &t.Shapes[len(n.ofShape)]
		name := commandName{s.Kind, s.Name}
		if n.ids == nil {
			n.ids = map[commandName]nameID{}
		}
		if n.ids[name] == 0 {
			n.list = append(n.list, name)
			n.ids[name] = nameID(len(n.list))
		}
		n.ofShape = append(n.ofShape, n.ids[name])
	}
	return n.ofShape[shape]
}

// take measures a step whose call and command have been accounted for.
func (c *code) take(t *trace.Trace, accounted *accountedStep) {
	s := &accounted.Step
	if s.Call.Func == trace.FuncRecorder {
		return
	}
	if c.thread == nil || c.thread.Thread != s.Thread {
		c.enter(s.Thread)
	}
	if len(t.Stacks) > 0 {
		c.takeStack(t, s, accounted.counted, accounted.hostIdle)
	}
	c.thread.returned, c.running = s.Call.End, c.running || s.Queue != nil
	if accounted.counted {
		c.functions.take(t, s, c.running)
		if s.Queue == nil || s.First {
			c.builds.take(t, s, &c.thread.build)
		}
	}
}

func (c *code) enter(th *trace.Thread) {
	previous := c.thread
	if c.thread = c.threads[th]; c.thread != nil {
		return
	}
	c.threads = withRoomForThread(c.threads)
	c.thread = &threadState{Thread: th, returned: trace.Unknown}
	if previous != nil && previous.Process == th.Process {
		// The pause before a thread's first call follows another thread's call.
		c.thread.action, c.thread.actionEnd, c.thread.returned = previous.action, previous.actionEnd, previous.returned
	}
	c.threads[th] = c.thread
}

// withRoomForThread makes the map if it is nil, and now and then drops the retired threads.
func withRoomForThread[T any](threads map[*trace.Thread]T) map[*trace.Thread]T {
	if threads == nil {
		return map[*trace.Thread]T{}
	}
	if len(threads)%maxThreadStates == maxThreadStates-1 {
		maps.DeleteFunc(threads, func(th *trace.Thread, _ T) bool { return th.Retired })
	}
	return threads
}

func (c *code) takeStack(t *trace.Trace, s *Step, counted bool, idle time.Duration) {
	th := c.thread
	if s.LastWaitStack = c.lastWait; !counted {
		th.action, th.pause = nil, PauseTime{}
		return
	}
	if idle > 0 {
		th.extendPause(idle, s.Call.Begin)
	}
	if s.Stack == 0 {
		return
	}
	if th.pause.Idle > 0 {
		c.endPause(s, !c.running)
	}
	action := c.actionOf(t, s)
	th.action, th.actionEnd, action.Latest = action, s.Call.End, s.CallExample()
	action.Calls++
	action.Call += s.InCall()
	if s.Wait != nil {
		action.Waiting += min(s.Wait.Earlier+s.Wait.Own, s.InCall())
		c.lastWait = s.Stack
	}
	if s.Queue != nil {
		action.Commands++
		action.Device += s.Running()
	}
}

func (c *code) actionOf(t *trace.Trace, s *Step) *stackAction {
	key := actionKey{stack: s.Stack, function: s.Call.Func}
	if s.Queue != nil {
		key.name = c.names.of(t, s.Command.Shape)
	}
	if int(s.Stack) >= len(c.latest) {
		c.latest = append(c.latest, make([]*stackAction, len(t.Stacks)+1-len(c.latest))...)
	}
	action := c.latest[s.Stack]
	if action != nil && action.key == key {
		return action
	}
	if action = c.byKey[key]; action == nil && len(c.actions) >= maxActions {
		key.name = 0
		action = c.byKey[key]
	}
	if action == nil {
		action = &stackAction{key, Action{Name: key.function.String(), Func: key.function, Kind: key.function.Kind()}}
		if key.name != 0 {
			action.Name = s.Shape.Name
		}
		if c.byKey == nil {
			c.byKey = map[actionKey]*stackAction{}
		}
		c.actions, c.byKey[key] = append(c.actions, action), action
	}
	c.latest[s.Stack] = action
	return action
}

// StackCosts returns the cost of each action of each stack, in order of first call.
func (a *Analysis) StackCosts() []StackCost {
	costs := make([]StackCost, len(a.code.actions))
	for i, action := range a.code.actions {
		costs[i] = StackCost{action.key.stack, action.Action}
	}
	return costs
}

// CommandStack returns the stack of a command's enqueue call; 0 if it has none,
// for NoCommand, and for a command that was folded away.
func (a *Analysis) CommandStack(id trace.CommandID) trace.StackID { return commandStack(a.trace, id) }

func commandStack(t *trace.Trace, id trace.CommandID) trace.StackID {
	if c := t.Command(id); c != nil {
		return t.CommandStack(c)
	}
	return 0
}
