package ingest

import (
	"math"
	"time"

	"clscope/profiler/clock"
	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// recentObjects is the length of the tables that save a map lookup. An ID modulo it is the index.
const recentObjects = 32

// stream is the state of one process's records.
type stream struct {
	builder *Builder
	source  *Source
	number  uint32
	process *trace.Process
	devices map[uint64]*deviceClock
	queues  map[uint64]*queue
	byIndex map[uint32]*queue
	kernels map[uint64]*trace.Kernel
	threads map[uint32]*thread
	buffers map[uint64]bufferRef
	events  eventIndex
	// unplaced are its commands that wait for the clock.
	unplaced unplaced
	// lastBegin is the latest beginning of a call.
	lastBegin trace.Time
	// processIndex is the place of process in Trace.Processes.
	processIndex uint32

	// firstSlots has the slot of the first device that the process defined with each key.
	firstSlots map[deviceKey]uint64

	// definitions rises whenever an ID may have changed its meaning. It is never 0.
	definitions uint64

	// Most records are about the same things as the one before.
	lastThread                  *thread
	recentQueues, recentIndices [recentObjects]*queue
	recentBuffers               [recentObjects]recentBuffer
	recentKernels               [recentObjects]recentKernel
	recentLaunches              [recentObjects]recentLaunch
	recent                      [64]recentShape
	scratch                     []trace.Event
	recentStacks                [256]recentStack
	accesses                    []trace.Access
	unsampled                   bool
	unmeasured                  bool
}

type queue struct {
	model *trace.Queue
	id    uint64
	clock clock.Queue
}

type thread struct {
	model *trace.Thread
	id    uint32
	// open is the command of the call that has not returned.
	open trace.CommandID
	// stack is that of the same call, if it enqueues nothing.
	stack trace.StackID
	// extension names that call, if it is an extension command.
	extension *trace.Kernel
}

func newStream(s *Source, number uint32, process *trace.Process) *stream {
	return &stream{
		builder: s.builder, source: s, number: number, process: process, unmeasured: s.session.Measured, definitions: 1,
		devices: map[uint64]*deviceClock{}, queues: map[uint64]*queue{}, byIndex: map[uint32]*queue{},
		kernels: map[uint64]*trace.Kernel{}, threads: map[uint32]*thread{},
		firstSlots: map[deviceKey]uint64{}, buffers: map[uint64]bufferRef{},
		unplaced:     unplaced{Process: clock.NewProcess(s.builder.trace)},
		processIndex: uint32(len(s.builder.trace.Processes) - 1),
	}
}

// end notes that the process was gone by a time. That is never before one of its calls
// began, although the last chunk of a file that was cut short may give an earlier time.
func (st *stream) end(at trace.Time) {
	st.unplaced.placeAll()
	st.process.Gone = max(at, st.lastBegin)
}

func (st *stream) record(r wire.Record) {
	at := st.source.time(r.Time())
	switch r.Header().Kind() {
	case wire.KindLaunch:
		st.launch(r, at)
	case wire.KindCommand:
		st.command(r, at)
	case wire.KindLeave:
		st.leave(r, at)
	case wire.KindDone:
		st.done(r, at)
	case wire.KindCall:
		st.call(r, at)
	case wire.KindFingerprint:
		st.fingerprint(r)
	case wire.KindEnter:
		st.enter(r, at)
	case wire.KindBuffer:
		st.defineBuffer(r, at)
	case wire.KindFree:
		st.freeBuffer(r, at)
	default:
		st.rareRecord(r, at)
	}
}

// rareRecord skips a kind that it does not know.
func (st *stream) rareRecord(r wire.Record, at trace.Time) {
	body := r.Header().Kind().NewBody()
	if body == nil {
		return
	}
	body.Decode(r)
	switch body := body.(type) {
	case *wire.PauseRecord:
		st.pause(r, body, at)
	case *wire.ChangedRecord:
		st.changedWrite(body, at)
	case *wire.BurstRecord:
		st.burst(body, at)
	case *wire.LostRecord:
		st.lost(body, at)
	case *wire.QueueRecord:
		st.definitions++
		st.defineQueue(body)
	case *wire.DeviceRecord:
		st.defineDevice(body)
	case *wire.BuildRecord:
		st.defineProgram(body)
	case *wire.KernelRecord:
		st.definitions++
		st.defineKernel(body)
	case *wire.OwnTimeRecord:
		// It cannot be longer than the recording so far.
		spent := min(body.Inside, uint64(at)) + min(body.Outside, uint64(at))
		st.builder.trace.AddRecorderTime(trace.RecorderTime{At: at, Spent: time.Duration(spent)})
	case *wire.MarkRecord:
		st.mark(trace.Mark{At: at, Kind: trace.MarkKind(body.Type), Text: body.Text})
	}
}

func status(code int64) trace.Status {
	return trace.Status(min(max(int32(code), math.MinInt16), math.MaxInt16))
}

// count keeps sums of untrusted counts from overflowing.
func count(word uint64) int64 { return int64(min(word, 1<<36)) }

// thread returns nil past a limit.
func (st *stream) thread(r wire.Record) *thread {
	if th := st.lastThread; th != nil && th.id == r.Header().Thread() && !th.model.Retired {
		return th
	}
	return st.switchThread(r.Header().Thread())
}

func (st *stream) switchThread(id uint32) *thread {
	if st.lastThread = st.threads[id]; st.lastThread == nil || st.lastThread.model.Retired {
		st.lastThread = st.addThread(id)
	}
	return st.lastThread
}

func (st *stream) addThread(id uint32) *thread {
	t := st.builder.trace
	if !st.builder.within(len(t.Threads), MaxThreads, "threads") {
		return nil
	}
	if len(st.threads) > 2*len(t.Threads) {
		for id, th := range st.threads {
			if th.model.Retired {
				delete(st.threads, id)
			}
		}
	}
	th := &thread{id: id, model: &trace.Thread{Process: st.process}, open: trace.NoCommand}
	th.model.TID, th.model.Nested = wire.SplitThread(id)
	t.AddThread(th.model)
	st.threads[id] = th
	return th
}

func (st *stream) queue(id uint64) *queue {
	slot := &st.recentQueues[id%recentObjects]
	if *slot == nil || (*slot).id != id {
		*slot = st.queues[id]
	}
	return *slot
}

// queueAt takes a Queue.Index.
func (st *stream) queueAt(index uint32) *queue {
	slot := &st.recentIndices[index%recentObjects]
	if *slot == nil || (*slot).model.Index != index {
		*slot = st.byIndex[index]
	}
	return *slot
}

func (st *stream) burst(r *wire.BurstRecord, at trace.Time) {
	st.builder.trace.Unsampled += count(r.Skipped)
	if r.Change != wire.BurstCount {
		st.toggle(&st.unsampled, r.Change == wire.BurstEnd, trace.GapUnsampled, at, r.InFlight)
	} else {
		st.builder.trace.ExtendRun(at)
	}
}

func (st *stream) mark(m trace.Mark) {
	if m.Kind == trace.MarkMeasureBegin || m.Kind == trace.MarkMeasureEnd {
		st.toggle(&st.unmeasured, m.Kind == trace.MarkMeasureEnd, trace.GapUnmeasured, m.At, false)
	}
	st.builder.addMark(m)
}

// toggle opens or closes a gap, unless it is so already.
func (st *stream) toggle(isOpen *bool, open bool, reason trace.GapReason, at trace.Time, dirty bool) {
	switch {
	case open == *isOpen:
	case open:
		st.builder.addGap(trace.Gap{From: at, To: trace.Forever, Reason: reason, Process: st.process})
	default:
		st.builder.trace.CloseGap(st.process, reason, at, dirty)
	}
	*isOpen = open
}
