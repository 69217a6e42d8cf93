// Package analysis says where a run's time went: accounting by bucket,
// statistics by shape, what blocking calls waited for, and time lost to other
// processes.
//
// It reads a trace once, as the trace grows. Its memory is bounded, except for a
// few bytes for each command, which Window needs. The trace may be folded (its old
// detail replaced by totals) up to Time.
//
// Like the trace, an Analysis needs its owner's lock.
package analysis

import (
	"clscope/profiler/graph"
	"clscope/profiler/trace"
)

// Options say what to analyse.
type Options struct {
	// From and To bound what is counted; a To of 0 means the end. Time is cut
	// at the bounds, and a call or command counts if its call began inside.
	From, To trace.Time
	// Observer may be nil.
	Observer Observer
}

// Analysis is the running account of one trace.
type Analysis struct {
	trace   *trace.Trace
	graph   *graph.Graph
	options Options
	cursor  *trace.Cursor

	// began is the first call, or a loss of records before it. All time from
	// there to now is accounted for.
	began, now trace.Time
	// openUntil is how far the calls that never returned reach.
	openUntil trace.Time
	finished  bool

	// sweeps[0] stands for any device that has had no command: it sees only the
	// host. A device's own sweep starts as a copy of it.
	sweeps    []*sweep
	devices   []*device // by Device.Index; nil before the first command
	queues    []queueState
	processes map[*trace.Process]*process
	process   *process // of the last step

	gaps            gapState
	marks           markReader
	phases          phases
	contentionMarks contentionMarks
	// recorderRead is the time of the last trace.RecorderTime that was read.
	recorderRead trace.Time
	// changeAt is the time of the next mark, edge of a gap or trace.RecorderTime.
	changeAt trace.Time

	// These fill the fields of Step with the same names.
	sinceWait   int64
	lastWait    trace.Time
	lastCommand trace.CommandID

	// settingChanged is set from a change of a setting until the next counted call,
	// which starts a new activity.
	settingChanged bool

	buildOverlap buildOverlap
	hostTimes    hostTimes
	loops        loopSearch

	suspects       Suspects
	overdue        []overdue
	passedInFlight bool

	// During Advance, all above reaches the measurements only through handover.
	handover handover
	*measurements
}

// New returns an analysis that has read nothing yet.
func New(t *trace.Trace, options Options) *Analysis {
	if options.To == 0 {
		options.To = trace.Forever
	}
	a := &Analysis{
		trace: t, graph: graph.New(t), options: options, cursor: trace.NewCursor(t),
		began: trace.Unknown, now: trace.Unknown, openUntil: trace.Unknown,
		lastWait: trace.Unknown, lastCommand: trace.NoCommand,
		processes: map[*trace.Process]*process{},
		marks:     markReader{at: trace.Unknown},
	}
	a.phases.start()
	a.measurements = &measurements{trace: t, data: newDataFlow(t)}
	a.handover.to = a.measurements
	a.sweeps = []*sweep{newSweep(a.stretchesTo())}
	a.sweeps[0].history.onlyTotals = t.NoTimeline
	a.pointSweeps()
	a.start(a.newActivity())
	return a
}

// stretchesTo returns nil if no observer needs the stretches.
func (a *Analysis) stretchesTo() *handover {
	if a.options.Observer == nil {
		return nil
	}
	return &a.handover
}

// SetParallel lets Advance use two processor cores. The results are the same.
func (a *Analysis) SetParallel(on bool) { a.handover.parallel = on }

// Of analyses a trace that is closed and has not been folded.
func Of(t *trace.Trace, options Options) *Analysis {
	a := New(t, options)
	a.Advance()
	return a
}

// Advance reads all that has become final. On a closed trace it finishes.
func (a *Analysis) Advance() {
	if a.finished {
		return
	}
	t := a.trace
	for _, s := range a.sweeps {
		s.history.noteThreads(t)
	}
	if a.began.Known() {
		a.gaps.rescan(t, a.now)
		a.change()
		a.followOverdue()
	}
	for step := range a.cursor.Steps() {
		a.take(&step)
	}
	from, end := recordedRange(t)
	if !a.began.Known() && t.Closed && from < end {
		a.begin(from) // all of its calls were lost
	}
	if a.began.Known() {
		if t.Closed {
			a.reach(max(end, a.openUntil))
		} else {
			a.reach(min(end, a.cursor.Time()))
		}
	}
	a.finished = t.Closed
	for _, s := range a.sweeps {
		s.history.fold(t.Folded)
		if a.finished {
			s.flush()
		}
	}
	a.classifyCells()
	a.handover.finish()
}

// Time is how far the analysis has read. Nothing from there on may be folded.
func (a *Analysis) Time() trace.Time { return a.cursor.Time() }

// Graph says what waited for what in the trace. An Observer must make its own.
func (a *Analysis) Graph() *graph.Graph { return a.graph }

// Finished reports whether the whole of a closed trace has been read.
func (a *Analysis) Finished() bool { return a.finished }

// Range returns the bounds that were asked for: 0 and trace.Forever if none.
func (a *Analysis) Range() (from, to trace.Time) { return a.options.From, a.options.To }

// Reached returns the first call and how far the accounting has come, whatever the Range is.
func (a *Analysis) Reached() (first, now trace.Time, known bool) {
	return a.began, a.now, a.began.Known()
}

// take accounts for one call and its command.
func (a *Analysis) take(from *trace.Step) {
	call := from.Call
	if !a.began.Known() {
		from, _ := recordedRange(a.trace)
		a.begin(min(from, call.Begin))
	}
	a.reach(call.Begin)
	if p := from.Thread.Process; a.process == nil || a.process.Process != p {
		a.enter(p)
	}
	counted := !a.gaps.outOfRange && !a.process.uncounted
	var starts *Activity
	if a.settingChanged && counted {
		starts = a.newActivity()
	}
	h := &a.handover
	var s *accountedStep
	h.steps, s = grown(h.steps)
	*s = accountedStep{}
	s.starts, s.counted = starts, counted
	step := &s.Step
	step.Step, step.LastWait = *from, a.lastWait
	if c := from.Command; c != nil && c.State != trace.Rejected {
		a.sinceWait, a.lastCommand = a.sinceWait+1, from.ID
		step.SinceWait = a.sinceWait
		a.takeCommand(step, counted)
	}
	step.SinceWait, step.LastCommand = a.sinceWait, a.lastCommand
	if a.takeCall(step, counted); step.Wait != nil {
		a.sinceWait, a.lastWait = 0, call.Begin
	}
	if call.Func != trace.FuncRecorder && len(a.trace.Stacks) > 0 {
		step.Stack, s.hostIdle = stackOf(a.trace, from), a.hostTimes.gain(a.sweeps)
	}
	if counted {
		a.phases.current.calls++
		if step.Queue != nil || step.Wait != nil {
			a.loops.take(a.trace, step, a.gaps.edges)
		}
	}
	s.stretchesBefore = uint16(len(h.stretches))
	h.sendIfFull()
}

func stackOf(t *trace.Trace, s *trace.Step) trace.StackID {
	if s.Command != nil {
		return t.CommandStack(s.Command)
	}
	return t.CallStack(s.Call)
}

func (a *Analysis) begin(at trace.Time) {
	a.began, a.now = at, at
	a.sweeps[0].begin(at)
	a.gaps.rescan(a.trace, at)
	a.change()
}

// reach accounts for all time before to.
func (a *Analysis) reach(to trace.Time) {
	for a.changeAt <= to {
		a.sweepTo(a.changeAt)
		a.change()
	}
	a.sweepTo(to)
}

func (a *Analysis) sweepTo(to trace.Time) {
	if to <= a.now {
		return
	}
	for _, s := range a.sweeps {
		s.advance(to)
	}
	if !a.gaps.leftOut {
		a.phases.current.extend(a.now, to)
	} else {
		a.phases.current.leftOut[a.gaps.why] += to.Sub(a.now)
		a.gaps.skip(a.now, to)
	}
	a.now = to
}

// change applies the marks and the edges of gaps that lie at the present time.
func (a *Analysis) change() {
	for mark, ok := a.marks.take(a.trace, a.now); ok; mark, ok = a.marks.take(a.trace, a.now) {
		a.takeMark(mark)
	}
	a.changeAt = min(a.updateGaps(), a.marks.next(a.trace), a.takeRecorderTimes())
}

func (a *Analysis) takeMark(m trace.Mark) {
	switch m.Kind {
	case trace.MarkPhase, trace.MarkKnob:
		a.phases.enter(m)
		a.pointSweeps()
	}
	a.settingChanged = a.settingChanged || m.Kind == trace.MarkKnob
	a.contentionMarks.takeMark(m)
}

// pointSweeps makes the sweeps add their time to the current phase.
func (a *Analysis) pointSweeps() {
	phase := a.phases.current
	phase.widen(len(a.sweeps))
	for i, s := range a.sweeps {
		s.totals = &phase.devices[i]
	}
}

// Window returns a device's time between two instants, in O(log n). What is
// left out or not yet read is missing from its total. It is exact where the
// trace holds detail, and interpolated over the folded past. A nil device gives
// the host's side alone. With Trace.NoTimeline, a window that is less than the whole
// run is empty.
func (a *Analysis) Window(d *trace.Device, from, to trace.Time) Times {
	if !a.began.Known() {
		return Times{}
	}
	return a.sweeps[a.sweepIndex(d)].history.window(a.trace, max(from, a.began), min(to, a.now))
}

func (a *Analysis) sweepIndex(d *trace.Device) int {
	if state := a.stateOf(d); state != nil {
		return state.slot
	}
	return 0
}

// stateOf returns nil for a device that has had no command.
func (a *Analysis) stateOf(d *trace.Device) *device {
	if d == nil || d.Index >= len(a.devices) {
		return nil
	}
	return a.devices[d.Index]
}
