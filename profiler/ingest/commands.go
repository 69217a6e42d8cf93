package ingest

import (
	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// enqueued is what launch records and command records have in common.
type enqueued struct {
	event, queue, flags uint64
	waits               []uint64
	shape               recentShape
	trace.Enqueue
}

// recentShape remembers the shape of an enqueue record, to save map lookups.
type recentShape struct {
	queue         *queue
	kernel, bytes uint64
	global, local trace.Extent
	function      trace.Func
	id            trace.ShapeID
}

func (st *stream) command(r wire.Record, at trace.Time) {
	var c wire.CommandRecord
	c.Decode(r)
	var e enqueued
	e.event, e.queue, e.flags, e.waits, e.shape.kernel, e.shape.bytes = c.Event, c.Queue, c.Flags, c.Waits, c.Name, c.Bytes
	e.Operands = trace.Operands{Bytes: c.Bytes, Offset: c.Offset, Host: c.Host, MapFlags: uint8(c.MapFlags)}
	e.Accesses, e.Stack = st.rangeAccesses(c.Ranges), st.stack(c.Stack)
	if th, call := st.begin(r, at); call != nil {
		st.enqueue(th, call, &e)
	}
}

func (b *Builder) hasRoomInFlight() bool {
	return b.within(int(b.trace.Enqueued-b.trace.Finished), MaxInFlight, "commands in flight")
}

func (st *stream) enqueue(th *thread, call *trace.Call, e *enqueued) {
	b, q := st.builder, st.queue(e.queue)
	if call.Func == trace.FuncExtension {
		th.extension = st.kernels[e.shape.kernel]
	}
	if q == nil || !b.hasRoomInFlight() {
		return
	}
	e.shape.queue, e.shape.function = q, call.Func
	e.Begin, e.Queue, e.Flags, e.Shape, e.Waits = call.Begin, q.model, trace.Flags(e.flags), st.shape(&e.shape), st.translate(e.waits)
	if b.err == nil {
		st.noteCommand(th, call, b.enqueuer.Add(&e.Enqueue), e.event, e.Flags)
	}
}

// noteCommand connects a new command with its call and with the number of its event.
func (st *stream) noteCommand(th *thread, call *trace.Call, id trace.CommandID, event uint64, flags trace.Flags) {
	th.open = id
	st.events.add(event, trace.Event(id), st.builder.trace)
	call.SetEnqueues()
	if flags&trace.Blocking != 0 {
		call.SetBlocks()
	}
	call.SetCommand(id)
}

func (st *stream) shape(key *recentShape) trace.ShapeID {
	hash := (key.kernel + (key.bytes+key.global[0])*31 + uint64(key.function)*131 + key.queue.id*1021) * 0x9e3779b97f4a7c15
	slot := &st.recent[hash>>58]
	if key.id = slot.id; *key == *slot {
		return slot.id
	}
	full := shapeKey{device: key.queue.model.Device, kind: key.function.Kind(), kernel: st.kernels[key.kernel]}
	if full.kind != trace.KindKernel {
		full.bytes = key.bytes
	} else if full.global, full.local = key.global, key.local; full.kernel == nil {
		full.function = key.function
	}
	key.id = st.builder.shape(full)
	*slot = *key
	return key.id
}

func (st *stream) done(r wire.Record, seen trace.Time) {
	var done wire.DoneRecord
	done.Decode(r)
	id := st.events.find(done.Event).Command()
	c := st.builder.trace.Command(id)
	if c == nil || c.State != trace.InFlight || c.Seen.Known() {
		return
	}
	c.Seen, c.Status = max(seen, c.Begin), status(done.Status)
	var raw trace.RawTimestamps
	raw.Values[0], raw.Values[1], raw.Values[2], raw.Values[3] = done.Queued, done.Submit, done.Start, done.End
	raw.Given = uint8(done.Given & wire.TimestampsAll)
	st.finish(id, c, &raw, done.Given&wire.TimestampsAsked != 0, done.Given&wire.TimestampsOnHostClock != 0)
}
