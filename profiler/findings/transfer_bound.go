package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

const (
	// copyShare is the share of a loop from which its transfers are reported, and
	// mostlyCopies the share from which they are a warning.
	copyShare, mostlyCopies = 0.2, 0.5
)

// transferBound finds a device that spends much of its time on moving data. Every
// program must send its input and read its results. So the rule warns only of data
// that is read back and sent again, or of a loop that is mostly transfers.
type transferBound struct {
	// inLoop is the time of the transfers between kernels.
	inLoop time.Duration
	// plain is the time of the transfers that have a faster form, and direct that
	// of the others: maps, fills, and copies with pinned memory.
	plain, direct time.Duration
}

func (r *transferBound) subscribe(on *deviceEvents) {
	on.interval.add(func(v *analysis.Interval) { r.inLoop += v.Moving + v.Uploading })
	on.transfer.add(r.transfer)
}

func (r *transferBound) transfer(s *analysis.Step) {
	if kind := s.Shape.Kind; kind == trace.KindCopy || crossesLink(kind) && s.Command.Flags&trace.Pinned == 0 {
		r.plain += s.Running()
	} else {
		r.direct += s.Running()
	}
}

func (r *transferBound) judge(e *evaluation, d *device) {
	moving, computing := d.spent(analysis.Transfer, analysis.Upload), d.spent(analysis.Kernel)
	if d != e.main || computing == 0 || d.spent(analysis.Unknown) > moving {
		return
	}
	if d.Traffic.Rounds >= minRounds && 2*r.inLoop >= moving {
		r.judgeLoop(e, d, moving, computing)
		return
	}
	if moving = d.total[analysis.Transfer] + d.total[analysis.Upload]; moving > computing && share(moving, e.wall) >= reportShare {
		summary := fmt.Sprintf("Moving data took %s, mostly outside any loop. The kernels took %s.", e.withShareOfRun(moving), units.Duration(computing))
		e.setOneTimeSaving(addTransferBound(e, d, summary, adviceOnTransfers(d), transferExamples(e, d), &e.activity.EarlyCopiers), moving, false)
	}
}

func (r *transferBound) judgeLoop(e *evaluation, d *device, moving, computing time.Duration) {
	traffic := &d.Traffic
	cost, idle, roundTrips := moving, traffic.IdleBefore, makesRoundTrips(traffic)
	if roundTrips { // the waits would disappear with the round trips
		idle = max(idle, traffic.IdleInWaits)
		cost += idle
	}
	if cost <= computing && share(cost, d.InIntervals) < copyShare || !e.worthReporting(cost) {
		return
	}
	summary := fmt.Sprintf("Moving data took %s, and the kernels took %s.", e.withShare(moving), units.Duration(computing))
	advice, examples := adviceOnTransfers(d), transferExamples(e, d)
	part := share(moving+idle, e.basis)
	avoidable := waitsForEveryCopy(traffic, moving, computing) && 3*part >= 1 || r.plain >= r.direct && part >= mostlyCopies && moving >= idle
	var symptoms []string
	var fix whatif.Change
	switch {
	case roundTrips:
		summary += fmt.Sprintf(" %s is read back and then sent again from the same address, %s, so it is likely the same data. The device is idle for %s around these transfers.",
			units.Bytes(traffic.RoundTripBytes/2/uint64(traffic.RoundTrips.Count)), units.Plural(traffic.RoundTrips.Count, "time"), units.Duration(idle))
		advice = "Leave the data in its buffer between kernels and read it once at the end, unless the host must change it. " + advice
		examples, avoidable, symptoms = traffic.RoundTrips.Examples(), true, []string{"pageable-transfer", "no-overlap", "buffer-churn"}
		fix.Edit = keepDataOnDevice
	case 2*d.spent(analysis.Upload) > moving:
		summary += " Most of it is the data of buffers that are created with CL_MEM_COPY_HOST_PTR inside the loop."
		advice = "Create the buffer once, before the loop. If its data changes, use clEnqueueWriteBuffer, which copies it only once and need not block the host. " + advice
		symptoms = []string{"buffer-churn"}
		fix = whatif.Change{Edit: copyOnlyOnce, Caveat: "This assumes that the data changes, and must still be sent each time."}
	case 2*copiesOnDevice(e, d) > moving:
		summary += " Most of it is copies from one buffer to another."
		advice = "Swap the buffers in the kernel's arguments instead of copying one into the other. For a part of a buffer, pass an offset or use a sub-buffer."
		avoidable = avoidable || share(moving, e.basis) >= copyShare
		fix.Edit = removeCopies
	case !d.Discrete():
		fix = whatif.Change{Edit: mapInstead, Caveat: "This assumes that the host works directly in the mapped buffers."}
	}
	f := addTransferBound(e, d, summary, advice, examples)
	f.fixedBy(fix.Edit, fix.Caveat)
	e.setSaving(f.explains("sync-per-launch").explains(symptoms...), moving+idle, avoidable)
}

func addTransferBound(e *evaluation, d *device, summary, advice string, examples []analysis.Example, moreSites ...*analysis.Charges) *finding {
	sites := append(e.shapeCharges(func(s *trace.Shape) bool { return s.Device == d.Device && s.Kind.Moves() }), &d.Traffic.Copiers)
	return e.addSites(e.add("transfer-bound", summary, advice, examples...), roleTransfer, append(sites, moreSites...)...)
}

func adviceOnTransfers(d *device) string {
	const less = "keep intermediate results on the device, send each input once and in its smallest type, and read back only what is needed."
	if !d.Discrete() {
		return "Map buffers that are created with CL_MEM_ALLOC_HOST_PTR, and work in them: this device shares the host's memory, so a map copies nothing. Or move less data: " + less
	}
	return "Move less data: " + less
}

func copiesOnDevice(e *evaluation, d *device) (total time.Duration) {
	for shape, s := range e.activity.Shapes() {
		if shape.Device == d.Device && shape.Kind == trace.KindCopy {
			total += s.Exposed
		}
	}
	return total
}

// waitsForEveryCopy reports whether a loop blocks in most rounds and spends far
// longer on copies than on kernels. A short loop needs a larger ratio.
func waitsForEveryCopy(t *analysis.Traffic, moving, computing time.Duration) bool {
	farLonger := t.Rounds >= minRepeats && moving > 2*computing || moving > minRepeats*computing
	return 4*t.BlockedRounds >= 3*t.Rounds && farLonger
}

// transferExamples returns the latest transfer of the shape that took most of the
// device's time, or any command if there is no transfer. The example also spans
// the last round of transfers and a kernel.
func transferExamples(e *evaluation, d *device) (examples []analysis.Example) {
	var most time.Duration
	for shape, s := range e.activity.Shapes() {
		if shape.Device == d.Device && (examples == nil || shape.Kind.Moves() && s.Exposed > most) {
			if examples = []analysis.Example{s.Latest}; shape.Kind.Moves() {
				most = s.Exposed
			}
		}
	}
	if round := d.Traffic.LastRound; examples != nil && d.Traffic.Rounds > 0 {
		examples[0] = examples[0].Including(round.From, round.To)
	}
	return examples
}

// keepDataOnDevice removes each read with the write that sends its data again, and the waits for both.
func keepDataOnDevice(p *whatif.Plan) {
	reads := map[analysis.HostRange]int{}
	for i, s := range p.Steps() {
		at := analysis.HostRange{Address: s.Host, Bytes: s.Bytes}
		if s.Is(trace.KindRead) && s.Host != 0 && s.Bytes >= pageSize {
			reads[at] = i
		} else if read, ok := reads[at]; ok && sendsHostData(s) {
			delete(reads, at)
			p.Remove(read)
			removeTransfer(p, i)
			for _, wait := range slices.AppendSeq(slices.Collect(p.WaitsFor(read)), p.WaitsFor(i)) {
				p.DoNotWait(wait)
			}
		}
	}
}

// copyOnlyOnce reuses the buffers, and removes the copy that CL_MEM_COPY_HOST_PTR makes in
// host memory. A device that shares that memory needs the copy, but then has no page faults
// in it: it takes at most as long as the fastest one of its size.
func copyOnlyOnce(p *whatif.Plan) {
	fastest := map[uint64]time.Duration{}
	for _, s := range p.Steps() {
		if took := s.End.Sub(s.Begin); s.Shape == nil && sendsHostData(s) {
			fastest[s.Bytes] = min(took, cmp.Or(fastest[s.Bytes], analysis.TimeToMove(s.Bytes, 2*slowestLink)))
		}
	}
	var device *trace.Device
	for i, s := range p.Steps() {
		switch {
		case s.Shape != nil:
			device = s.Shape.Device
		case device == nil || !sendsHostData(s):
		case device.Discrete():
			p.Remove(i)
		default:
			p.LimitCall(i, fastest[s.Bytes])
		}
	}
	reuseBuffers(0)(p)
}

func removeCopies(p *whatif.Plan) {
	for i, s := range p.Steps() {
		if s.Is(trace.KindCopy) {
			p.Remove(i)
		}
	}
}

// mapInstead is for a device that shares the host's memory, where a map copies nothing.
func mapInstead(p *whatif.Plan) {
	for i, s := range p.Steps() {
		if s.Works() && crossesLink(s.Shape.Kind) && !s.Shape.Device.Discrete() && !s.First {
			p.SetRunning(i, 0)
		}
	}
}
