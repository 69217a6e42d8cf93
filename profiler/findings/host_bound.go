package findings

import (
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

const (
	// hostBoundShare is the share of the loop from which the host limits its speed.
	hostBoundShare = 0.25
	// maxOneTimePauses is as many pauses as the separate steps of a script can explain.
	maxOneTimePauses = 3
	// slowestMemcpy is a rate, in bytes a second, at which any host can fill memory.
	slowestMemcpy = 2e9
	// longestTimeSlice is about the longest that a thread waits for a processor on a busy machine.
	longestTimeSlice = 10 * time.Millisecond
)

// hostBound finds the device idle between two kernels while the program runs its
// own code. Time before the first kernel and after the last does not count.
type hostBound struct {
	trace  *trace.Trace
	pauses analysis.Occurrences
	// afterWait is the part of idle that followed a wait.
	idle, afterWait time.Duration
	// longestAt shows the longest pause.
	longest, secondLongest time.Duration
	longestAt              analysis.Example
	// sites are the pauses in the intervals that count, and recent those that no interval has taken yet.
	// all also has those outside the loop.
	sites, recent, all analysis.Charges
	afterKernel        bool
	// cpu says how much of the pauses the thread computed.
	cpu analysis.PauseTime
	// filling is the time between maps for writing and their unmaps, as far as copying
	// the data explains it. lastMap is the latest map.
	filling time.Duration
	lastMap struct {
		id       trace.CommandID
		returned trace.Time
	}
}

func (r *hostBound) subscribe(on *deviceEvents) {
	on.pause.add(r.pause)
	on.interval.add(r.interval)
	on.transfer.add(r.transfer)
	on.stretches[analysis.Kernel].add(r.kernel)
}

func (r *hostBound) pause(p *analysis.Pause) {
	if p.Idle > shortPause {
		r.all.AddPause(p)
	}
	if r.afterKernel && p.Idle > analysis.EnqueueHostTime {
		r.recent.AddPause(p)
		r.cpu.Add(p.PauseTime)
	}
}

func (r *hostBound) transfer(s *analysis.Step) {
	switch s.Shape.Kind {
	case trace.KindMap:
		r.lastMap.id, r.lastMap.returned = s.ID, s.Call.End.Or(s.Call.Begin)
	case trace.KindUnmap:
		if o := r.trace.Operands(s.Command); s.ID == r.lastMap.id+1 && o.MapFlags != 0 && o.MapFlags&trace.MapRead == 0 {
			r.filling += max(0, min(s.Call.Begin.Sub(r.lastMap.returned), analysis.TimeToMove(o.Bytes, slowestMemcpy)))
		}
	}
}

func (r *hostBound) kernel(st *analysis.Stretch) { r.afterKernel = r.afterKernel || !st.Startup }

func (r *hostBound) interval(v *analysis.Interval) {
	defer r.recent.Reset()
	pause := v.Idle.Host
	if pause <= analysis.EnqueueHostTime*time.Duration(1+v.Transfers) {
		return
	}
	example := analysis.Example{Command: v.Kernel, At: v.From, From: v.From, To: v.To.Add(-v.Running)}
	r.pauses.Add(example)
	r.idle, r.afterWait = r.idle+pause, r.afterWait+v.HostAfterWait
	r.sites.Merge(&r.recent)
	if pause > r.longest {
		r.longest, r.secondLongest, r.longestAt = pause, r.longest, example
	} else {
		r.secondLongest = max(r.secondLongest, pause)
	}
}

func (r *hostBound) judge(e *evaluation, d *device) {
	// The two longest pauses may be one-time steps, so they prove no pattern.
	n, oneTime := r.pauses.Count, r.longest+r.secondLongest
	recurring, recurringShare := r.idle-oneTime, share(r.idle-oneTime, d.InIntervals-oneTime)
	recurs := n > maxOneTimePauses && recurringShare >= noticeableShare && e.worthReporting(recurring)
	large := share(r.idle, d.InIntervals) >= hostBoundShare && e.worthWarning(r.idle)
	if d != e.main {
		return
	}
	if !recurs && !large {
		reportOutsideLoop(e, d, &r.all)
		return
	}
	summary := fmt.Sprintf("The device was idle between kernels while the program %s: %s, in %s.",
		r.activity(), e.withShare(r.idle), units.Plural(n, "pause"))
	if n > 1 {
		summary += fmt.Sprintf(" The longest took %s.", units.Duration(r.longest))
	}
	advice := "Enqueue and flush the next commands before the host starts its own work, so that host and device work at the same time. " +
		"If the host's work takes longer than the device's, make that work faster or move it into a kernel."
	t := &d.Traffic
	movesItsData := recurs && 2*t.BlockedRounds >= n && t.Bytes/uint64(n) >= largeTransfer && recurring > d.spent(analysis.Transfer) && 2*r.filling <= r.idle
	if movesItsData {
		advice = "Do the host's step in a kernel, so that its data stays on the device. If it does not need the last result, " +
			"enqueue and flush the next commands first, so that host and device work at the same time."
	}
	others := slices.DeleteFunc(r.pauses.Examples(), func(x analysis.Example) bool { return x == r.longestAt })
	f := e.add("host-bound", summary, advice, slices.Insert(others, 0, r.longestAt)...)
	// A one-time step, such as loading data after a warm-up, is the cause of nothing in the loop.
	if e.addSites(f, rolePause, &r.sites); recurs && recurring > shortPause*time.Duration(n-2) {
		f.explains("sync-per-launch", "tiny-kernels")
	}
	if movesItsData {
		f.explains("transfer-bound", "pageable-transfer", "no-overlap")
		f.fixedByNewKernel()
	} else if 2*r.afterWait > r.idle && 4*d.busy() > r.idle { // otherwise only faster host code helps
		f.fixedBy(overlapHostWork, "This assumes that the host's work does not need the last result, and leaves that work as slow as it is.")
	}
	if !recurs {
		e.setCost(f, r.idle)
		f.weight, f.Fix = f.weight/oneTimeDiscount, nil
		return
	}
	own := recurring - r.filling
	if computing, known := r.cpu.ComputingShare(); known && r.mayBeTimeSlices(e, d) {
		own = min(own, scale(recurring, computing)) // the rest may be waiting for a processor
	}
	e.setSaving(f, r.idle, share(own, d.InIntervals-oneTime) >= hostBoundShare && e.worthWarning(own))
	if 2*r.filling > r.idle {
		f.Summary += " Most of it is likely the filling of mapped buffers, which takes the place of a transfer."
		f.weight = max(0, r.idle-r.filling)
	}
}

// mayBeTimeSlices reports whether the pauses look like those of a thread that loses
// the processor: short, and either rare or on a machine that is known to be busy.
func (r *hostBound) mayBeTimeSlices(e *evaluation, d *device) bool {
	n := r.pauses.Count
	return r.idle < longestTimeSlice*time.Duration(n) && (n*rareSlowCalls < d.Intervals || e.machineWasBusy(d) && 2*n < d.Intervals)
}

// reportOutsideLoop reports a run that is mostly the program's own code before its
// first kernel and after its last.
func reportOutsideLoop(e *evaluation, d *device, sites *analysis.Charges) {
	if 2*d.HostOutsideLoop < e.wall {
		return
	}
	summary := fmt.Sprintf("The program's own code ran for %s before the first kernel or after the last. The device worked for %s.",
		e.withShareOfRun(d.HostOutsideLoop), units.Duration(d.busy()))
	advice := "Make the host's code faster, or move its work into a kernel. A change to the OpenCL calls can save little of this run."
	f := e.addSites(e.add("host-bound", summary, advice, anyCommand(e, d.Device)...), rolePause, sites)
	f.Title = "Most of the run is the host's own code"
	e.setOneTimeSaving(f, d.HostOutsideLoop, false)
}

// activity says what the program did in the pauses.
func (r *hostBound) activity() string {
	switch computing, known := r.cpu.ComputingShare(); {
	case known && computing >= busyShare:
		return "computed"
	case known && computing <= 1-busyShare:
		return "slept or waited (for a file, a lock or a CPU core)"
	}
	return "ran its own code or slept"
}

// overlapHostWork removes the waits after which the host does its own work.
func overlapHostWork(p *whatif.Plan) {
	for i, s := range p.Steps() {
		if !s.Is(trace.KindKernel) {
			continue
		}
		after := p.HostTime(i)
		for j := range sinceLastKernel(p, i) {
			if after > analysis.EnqueueHostTime {
				p.DoNotWait(j)
			}
			after += p.HostTime(j)
		}
	}
}
