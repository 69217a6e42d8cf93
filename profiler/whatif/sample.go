package whatif

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"clscope/profiler/graph"
	"clscope/profiler/trace"
)

const (
	// A run of up to maxSteps is kept whole. Of a longer one, the first block is kept,
	// and others that are spread evenly over the rest.
	blockSteps = 1 << 12
	maxSteps   = 8 * blockSteps
	maxBlocks  = 1 << 10
	// maxEdges closes a block whose commands have very long wait lists.
	maxEdges = 16 * blockSteps
)

// Call is a call that has been analysed.
type Call struct {
	trace.Step
	// Copied is the buffer that the call created with CL_MEM_COPY_HOST_PTR, or nil.
	Copied *trace.Buffer
	// Upload and First are as in Step. Unflushed is set if the command waited for a flush.
	Upload           time.Duration
	First, Unflushed bool
}

// Sample is a bounded copy of a run's graph, which outlives the trace's own detail.
// What it keeps depends only on the order of the calls. It needs the trace owner's lock.
type Sample struct {
	trace  *trace.Trace
	graph  *graph.Graph
	blocks []*block
	// open is the last block while it takes steps, and otherwise nil. It is then
	// followed by skip calls that are not kept.
	open *block
	skip int64
	// One in stride blocks is kept.
	stride int64
	steps  int
	// adjacent is set if no call and no time has been left out since the last block.
	adjacent bool
	threads  threadStates

	// reached is the latest end of a call or command so far; Unknown after a gap.
	reached trace.Time
	// The trace's gaps have been read up to lastCall, and its recorder times up to recorderRead.
	lastCall, recorderRead trace.Time
	// total is all that has been added, and working the same at the last command or wait.
	total, working extent
	// longest are the skipped calls that added most time, the shortest of them first.
	longest [16]extent
	// ran is the running time of all commands, kept or not, by ShapeID.
	ran []time.Duration
}

// extent is a part of a run.
type extent struct {
	time  time.Duration
	calls int64
}

// block is a run of consecutive steps.
type block struct {
	steps []Step
	// from is when all that came before the block was over.
	from trace.Time
	// continues is set if it directly follows the block before it.
	continues bool
	extent
	// longest is the most time that one of its calls added.
	longest time.Duration
	// edges holds the lists of its steps.
	edges []trace.CommandID
	// inRecorder is the recorder's time inside and between its calls.
	inRecorder time.Duration
	// byCommand indexes steps, and lastCommand is its largest key.
	byCommand   map[trace.CommandID]int32
	lastCommand trace.CommandID
}

// NewSample returns an empty sample of t.
func NewSample(t *trace.Trace) *Sample {
	return &Sample{trace: t, graph: graph.New(t), stride: 1, reached: trace.Unknown}
}

// Add takes the next call that is counted, in order of Begin.
func (s *Sample) Add(c *Call) {
	if len(s.trace.Gaps) > 0 && s.passesGap(c.Call.Begin) {
		s.interrupt()
	}
	from := s.reached
	if !from.Known() {
		from = s.backlogAt(c.Call.Begin)
	}
	to := max(from, c.Call.Begin, c.Call.End)
	if c.Command != nil {
		to = max(to, c.Command.End)
		s.noteRunning(c.Command)
	}
	s.reached, s.total.time, s.total.calls = to, s.total.time+to.Sub(from), s.total.calls+1
	if c.Command != nil || c.Call.Blocks() {
		s.working = s.total
	}
	if s.skip > 0 {
		s.skip--
		s.noteSkipped(to.Sub(from))
		return
	}
	if s.open == nil {
		s.openBlock(from, c.Call.Begin)
	}
	b := s.open
	b.longest = max(b.longest, to.Sub(from))
	b.time, b.calls, b.inRecorder = b.time+to.Sub(from), b.calls+1, b.inRecorder+s.recorderTimeUpTo(c.Call.Begin)
	if s.take(b, c); len(b.steps) == blockSteps || len(b.edges) >= maxEdges {
		s.closeBlock()
	}
}

func (s *Sample) noteRunning(c *trace.Command) {
	if !c.Timed() || s.trace.Shape(c).Kind.Orders() {
		return
	}
	for len(s.ran) <= int(c.Shape) {
		s.ran = append(s.ran, 0)
	}
	s.ran[c.Shape] += c.End.Sub(c.Start)
}

// backlogAt returns when the commands from before a call were over, or the call's own time.
func (s *Sample) backlogAt(call trace.Time) trace.Time {
	over := call
	if s.skip == 0 && len(s.trace.Queues) <= maxBlocks {
		for _, q := range s.trace.Queues {
			over = max(over, s.graph.QueueOver(q, call-1).At)
		}
	}
	return over
}

// noteSkipped keeps the call's number with its time, if that is among the longest.
func (s *Sample) noteSkipped(took time.Duration) {
	if took > s.longest[0].time {
		s.longest[0] = extent{took, s.total.calls}
		slices.SortFunc(s.longest[:], func(a, b extent) int { return cmp.Compare(a.time, b.time) })
	}
}

// oneTimeSteps is the time in skipped steps that were far longer than any in these blocks.
func (s *Sample) oneTimeSteps(blocks []*block) (total time.Duration) {
	var longest time.Duration
	for _, b := range blocks {
		longest = max(longest, b.longest)
	}
	for _, step := range s.longest {
		if step.time > 4*longest && step.calls <= s.working.calls {
			total += step.time
		}
	}
	return total
}

// passesGap reports whether a gap has begun between the last call and this one.
func (s *Sample) passesGap(at trace.Time) bool {
	gaps, since := s.trace.Gaps, s.lastCall
	s.lastCall = at
	if gaps[len(gaps)-1].From < since {
		return false
	}
	i := sort.Search(len(gaps), func(i int) bool { return gaps[i].From >= since })
	return gaps[i].From < at
}

func (s *Sample) interrupt() {
	if s.open != nil {
		s.closeBlock()
	}
	s.reached, s.adjacent = trace.Unknown, false
}

// recorderTimeUpTo returns the time that the recorder has reported since the last kept call.
func (s *Sample) recorderTimeUpTo(at trace.Time) (spent time.Duration) {
	for _, r := range s.trace.RecorderTimesAfter(s.recorderRead) {
		if r.At > at {
			break
		}
		spent += r.Spent
	}
	s.recorderRead = at
	return spent
}

func (s *Sample) openBlock(from, firstCall trace.Time) {
	if s.steps >= maxSteps || len(s.blocks) >= maxBlocks {
		s.thin()
	}
	if !s.adjacent {
		s.threads, s.recorderRead = threadStates{}, firstCall
	}
	s.open = &block{from: from, continues: s.adjacent, byCommand: map[trace.CommandID]int32{}}
	s.blocks = append(s.blocks, s.open)
}

func (s *Sample) closeBlock() {
	s.steps += len(s.open.steps)
	s.skip = (s.stride - 1) * s.open.calls
	s.open, s.adjacent = nil, s.skip == 0
}

// thin drops every second block but the first.
func (s *Sample) thin() {
	kept := s.blocks[:0]
	s.steps = 0
	for i, b := range s.blocks {
		if i%2 == 0 {
			b.continues = false
			kept, s.steps = append(kept, b), s.steps+len(b.steps)
		} else {
			s.noteSkipped(b.longest)
		}
	}
	clear(s.blocks[len(kept):])
	s.blocks, s.stride, s.adjacent = kept, 2*s.stride, false
}

// MarkCommand labels the step of a command, if that step is kept.
func (s *Sample) MarkCommand(id trace.CommandID, mark Mark) {
	if step := s.commandStep(id); step != nil {
		step.Marks |= mark
	}
}

func (s *Sample) commandStep(id trace.CommandID) *Step {
	// Labels come soon after their steps, so only the latest blocks are searched.
	for _, b := range slices.Backward(s.blocks[max(0, len(s.blocks)-maxSteps/blockSteps):]) {
		if len(b.byCommand) == 0 {
			continue
		}
		if id > b.lastCommand {
			return nil
		}
		if i, ok := b.byCommand[id]; ok {
			return &b.steps[i]
		}
	}
	return nil
}

// MarkCall labels the step of the call that began at this time, if that step is kept.
func (s *Sample) MarkCall(begin trace.Time, mark Mark) {
	for _, b := range slices.Backward(s.blocks) {
		if n := len(b.steps); n > 0 && b.steps[0].Begin <= begin {
			if b.steps[n-1].Begin < begin {
				return
			}
			if i := stepAt(b.steps, begin); i != none {
				b.steps[i].Marks |= mark
			}
			return
		}
	}
}
