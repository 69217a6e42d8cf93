package trace

import "math"

// MaxWaitList bounds the events kept for one command or wait. The last
// ones of a list are kept, since they usually end last.
const MaxWaitList = 4096

// Enqueue describes a command at the moment that its call begins.
type Enqueue struct {
	Begin    Time
	Queue    *Queue
	Shape    ShapeID
	Flags    Flags
	Operands Operands
	Accesses []Access
	Stack    StackID
	Waits    []Event
}

// Enqueuer adds commands to a trace, and lets equal commands share their storage.
type Enqueuer struct {
	trace     *Trace
	lastExtra [4096]uint32 // by a hash of shape and stack
	words     []uint64
}

// NewEnqueuer returns an Enqueuer for t.
func NewEnqueuer(t *Trace) *Enqueuer { return &Enqueuer{trace: t} }

// Add adds a command, in flight.
func (n *Enqueuer) Add(e *Enqueue) CommandID {
	return n.trace.addCommand(e.Queue, e.Begin, e.Shape, e.Flags, n.store(e))
}

// Repeat adds a command that is like an earlier one in all but its times. It returns
// NoCommand if that one is too old to share its storage.
func (n *Enqueuer) Repeat(earlier CommandID, begin Time) CommandID {
	t := n.trace
	c := t.Command(earlier)
	if c == nil || c.extra != 0 && !t.arena.use(c.extra, begin) {
		return NoCommand
	}
	return t.addCommand(t.Queues[c.Queue], begin, c.Shape, c.Flags, c.extra)
}

func (t *Trace) addCommand(q *Queue, begin Time, shape ShapeID, flags Flags, extra uint32) CommandID {
	id := CommandID(t.commands.end)
	if !q.commands.empty() {
		begin = max(begin, t.commands.at(int64(t.widen(*q.commands.last()))).Begin) // two threads may race to one queue
	}
	c := t.commands.grow()
	c.Begin, c.Return, c.Seen = begin, Unknown, Unknown
	c.Queued, c.Submit, c.Start, c.End = Unknown, Unknown, Unknown, Unknown
	c.Shape, c.Queue, c.Flags, c.extra = shape, q.Index, flags, extra
	c.ClockErrorNS, c.follows, c.Status, c.State = 0, 0, 0, InFlight
	if q.previous != NoCommand && id-q.previous <= math.MaxUint32 {
		c.follows = uint32(id - q.previous)
	}
	if !q.OutOfOrder || t.Shapes[shape].Kind == KindBarrier {
		q.previous = id
	}
	q.commands.push(uint32(id))
	q.InFlight++
	q.unflushed = true
	if flags&Blocking != 0 {
		q.Flush(begin)
	}
	t.Enqueued++
	return id
}

func (n *Enqueuer) store(e *Enqueue) uint32 {
	o, waits := &e.Operands, e.Waits
	if len(waits) == 0 && len(e.Accesses) == 0 && e.Stack == 0 && o.Bytes == 0 && o.GlobalOffset == (Extent{}) {
		return 0
	}
	n.words = appendOperands(n.words[:0], n.trace.Shapes[e.Shape].Kind, e)
	for _, event := range waits[max(0, len(waits)-MaxWaitList):] {
		n.words = append(n.words, uint64(event))
	}
	last := &n.lastExtra[(uint32(e.Shape)*61+uint32(e.Stack))%uint32(len(n.lastExtra))]
	if !n.trace.arena.share(*last, n.words, e.Begin) {
		*last = n.trace.arena.add(n.words, e.Begin)
	}
	return *last
}

// Reject notes that a command's enqueue call failed.
func (t *Trace) Reject(id CommandID, status Status) {
	c := t.Command(id)
	if c == nil || c.State != InFlight {
		return
	}
	q := t.Queues[c.Queue]
	c.State, c.Status = Rejected, status
	if q.remove(id); q.previous == id {
		q.previous = c.Previous(id)
	}
	q.InFlight--
	t.Enqueued--
	delete(t.oldInFlight, id)
}

// Finish notes that a command is over. The caller has set its timestamps and Seen.
// Within a queue, finish commands in the order in which they started.
func (t *Trace) Finish(id CommandID) {
	c := t.Command(id)
	q := t.Queues[c.Queue]
	c.State = Done
	q.InFlight--
	t.Finished++
	q.noteOver(c.Over())
	t.Now = max(t.Now, c.Seen)
	if !t.commands.holds(int64(id)) {
		delete(t.oldInFlight, id)
	} else if !t.NoTimeline && c.Timed() && !t.Shape(c).Kind.Orders() {
		q.pack(id, c)
	}
}

// KeepRaw stores a command's timestamps as the driver gave them.
func (t *Trace) KeepRaw(id CommandID, raw RawTimestamps) {
	for t.raw.end <= int64(id) {
		t.raw.push(RawTimestamps{})
	}
	if t.raw.holds(int64(id)) {
		*t.raw.at(int64(id)) = raw
	}
}
