package ingest

import (
	"cmp"
	"slices"

	"clscope/internal/profiler/clock"
	"clscope/internal/profiler/trace"
	"clscope/internal/profiler/wire"
)

// recentShape remembers the shape of an enqueue record, to spare the maps.
type recentShape struct {
	queue  *queue
	kernel uint64
	sizes  [6]uint64
	kind   trace.Func
	id     trace.ShapeID
}

func (st *stream) enqueue(r wire.Record, at trace.Time) {
	b, t := st.builder, st.builder.trace
	th, call := st.enter(r, at, nil)
	q := st.queue(r.Arg(wire.EnqueueQueue))
	if call != nil && call.Func == trace.FuncExtension {
		th.extension = st.kernels[r.Arg(wire.EnqueueKernel)]
	}
	if call == nil || q == nil || !b.within(int(t.Enqueued-t.Finished), MaxInFlight, "commands in flight") {
		return
	}
	counts := wire.UnpackCounts(r.Arg(wire.EnqueueCounts))
	rest := r.Args(wire.EnqueueLen)
	sizes, rest := split(rest, counts.Sizes)
	memory, waits := split(rest, counts.Memories)

	e := trace.Enqueue{Begin: call.Begin, Queue: q.model, Flags: trace.Flags(counts.Flags)}
	e.Operands.Memory = memory
	key := recentShape{queue: q, kernel: r.Arg(wire.EnqueueKernel), kind: call.Func}
	copy(key.sizes[:], sizes)
	kind := call.Func.Kind()
	if kind != trace.KindKernel {
		e.Operands.Bytes, e.Operands.Offset, e.Operands.Host = key.sizes[0], key.sizes[1], key.sizes[2]
		key.sizes = [6]uint64{e.Operands.Bytes}
	}
	e.Shape = st.shape(&key, kind)
	if len(waits) > 0 {
		e.Waits = st.translate(waits)
	}
	th.open = b.enqueuer.Add(&e)
	st.events.add(r.Arg(wire.EnqueueEvent), trace.Event(th.open), t)

	call.SetEnqueues()
	if e.Flags&trace.Blocking != 0 {
		call.SetBlocks()
	}
	t.Describe(call, &trace.Detail{Command: th.open})
}

func split(words []uint64, n uint8) (head, rest []uint64) {
	at := min(int(n), len(words))
	return words[:at], words[at:]
}

func (st *stream) shape(key *recentShape, kind trace.Kind) trace.ShapeID {
	hash := (key.kernel + key.sizes[0]*31 + uint64(key.kind)*131 + key.queue.id*1021) * 0x9e3779b97f4a7c15
	slot := &st.recent[hash>>58]
	if key.id = slot.id; *key == *slot {
		return slot.id
	}
	full := shapeKey{device: key.queue.model.Device, kind: kind, bytes: key.sizes[0], kernel: st.kernels[key.kernel]}
	if kind == trace.KindKernel {
		full.bytes = 0
		for d := range full.global {
			full.global[d], full.local[d] = key.sizes[2*d], key.sizes[2*d+1]
		}
		if full.kernel == nil {
			full.function = key.kind
		}
	}
	key.id = st.builder.shape(full)
	*slot = *key
	return key.id
}

// deviceClock is one process's view of a device's clock. Drivers may set their
// own origin in each process, so maps are not shared.
type deviceClock struct {
	device  *trace.Device
	clock   *clock.Map
	waiting []clock.Sample
	// since is Trace.Calls as of the first that waits.
	since  int64
	proven bool
}

func newDeviceClock(d *trace.Device, origin int64) *deviceClock {
	return &deviceClock{device: d, clock: clock.NewMap(&d.Clock, origin, d.TimerResolution)}
}

func (st *stream) done(r wire.Record, seen trace.Time) {
	b, t := st.builder, st.builder.trace
	id := st.events.find(r.Arg(wire.DoneEvent)).Command()
	c := t.Command(id)
	if c == nil || c.State != trace.InFlight || c.Seen.Known() {
		return
	}
	c.Seen, c.Status = max(seen, c.Begin), status(r.Arg(wire.DoneStatus))
	given := r.Arg(wire.DoneGiven)
	raw := trace.RawStamps{Given: uint8(given & wire.AllStamps)}
	copy(raw.Values[:], r.Args(wire.DoneQueued))
	if given&wire.StampsOnHostClock != 0 {
		st.placeImported(id, c, raw)
		return
	}
	if b.options.KeepRaw {
		t.KeepRaw(id, raw)
	}
	if given&wire.StampsAsked == 0 || c.Status < 0 {
		t.Finish(id)
		return
	}
	q := st.lastQueue
	if q == nil || q.model.Index != c.Queue {
		q = st.byIndex[c.Queue]
	}
	if len(q.clock.waiting) == 0 {
		b.unsettled, q.clock.since = append(b.unsettled, q.clock), t.Calls()
	}
	q.clock.waiting = append(q.clock.waiting, clock.Sample{})
	sample := &q.clock.waiting[len(q.clock.waiting)-1]
	sample.ID, sample.Raw, sample.Orders = id, raw, t.Shape(c).Kind.Orders()
	if !q.model.OutOfOrder {
		sample.Tail = &q.tail
	}
}

// placeImported takes stamps that another tool has put on the host clock.
func (st *stream) placeImported(id trace.CommandID, c *trace.Command, raw trace.RawStamps) {
	t := st.builder.trace
	floor := c.Begin
	const execution = 0b1100
	if raw.Given&execution != execution || raw.Values[3] < raw.Values[2] {
		raw.Given &^= execution
	}
	var shift trace.Time // stamps before the call move together, to keep their differences
	for i, field := range [...]*trace.Time{&c.Queued, &c.Submit, &c.Start, &c.End} {
		if raw.Given&(1<<i) != 0 {
			at := st.source.time(int64(raw.Values[i]))
			shift = max(shift, floor-at)
			floor = min(at+shift, maxTime)
			*field = floor
		}
	}
	c.Seen = max(c.Seen, floor)
	if status := &t.Queues[c.Queue].Device.Clock; !t.Shape(c).Kind.Orders() {
		status.Judged++
		if c.Timed() {
			status.Timed, status.Sound, status.Scale = status.Timed+1, status.Sound+1, 1
		} else if status.Faulty[trace.FaultMissing]++; status.Faulty[trace.FaultMissing] == 1 {
			status.FirstFaulty[trace.FaultMissing] = id
		}
	}
	t.Finish(id)
}

// placeAll places the commands that have ended. Unless it is urgent, those of a
// new clock wait until they are enough to prove its scale, or hold up too many calls.
func (b *Builder) placeAll(urgent bool) {
	b.unsettled = slices.DeleteFunc(b.unsettled, func(d *deviceClock) bool {
		if !urgent && !d.proven && len(d.waiting) < clock.Settled && b.trace.Calls()-d.since < trace.LivePatience/4 {
			return false
		}
		d.place(b.trace)
		return true
	})
}

func (d *deviceClock) place(t *trace.Trace) {
	samples := d.waiting
	for i := range samples {
		samples[i].Command = t.Command(samples[i].ID)
	}
	d.clock.Place(samples)
	byStart := func(a, b clock.Sample) int { return cmp.Compare(a.Command.Start, b.Command.Start) }
	for i := range samples {
		if samples[i].Tail == nil { // an out-of-order queue
			slices.SortStableFunc(samples, byStart)
			break
		}
	}
	for i := range samples {
		t.Finish(samples[i].ID)
	}
	d.waiting, d.proven = samples[:0], true
}
