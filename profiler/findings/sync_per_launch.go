package findings

import (
	"fmt"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// A program often needs each result before it goes on, so the waits are a warning
// only from this share of a typical iteration. With a transfer in the iteration,
// the host likely does need the result.
const waitShare, waitForResultShare = 0.05, 0.3

// shortRoundTrip is a launch and its wait so short that the wait is likely a
// visible part of it. It is used where there are no timestamps to measure that part.
const shortRoundTrip = time.Millisecond

// syncPerLaunch finds launches that the host waited for one by one.
type syncPerLaunch struct {
	sample        *whatif.Sample
	launches      analysis.Occurrences
	running, idle time.Duration
	// idleTimes and workTimes have one sample for each launch. withTransfer counts
	// the launches that came with a transfer.
	idleTimes, workTimes analysis.Distribution
	withTransfer         int64
	// threadWakeup is at most the time inside kernels in which the other threads
	// of a CPU device were still waking up. They take no longer than the first did.
	threadWakeup time.Duration
	// waits are charged with the idle time, and kernels with their own.
	waits, kernels analysis.Charges

	// untimed are launches without timestamps that followed a wait for the one before.
	untimed                      analysis.Occurrences
	roundTrips                   time.Duration
	untimedWaits, untimedKernels analysis.Charges
	// previous is the last launch without timestamps.
	previous struct {
		begin, seen  trace.Time
		followedWait bool
	}
}

func (r *syncPerLaunch) subscribe(on *deviceEvents) {
	r.sample = on.sample
	on.interval.add(r.interval)
	on.launch.add(r.launch)
}

func (r *syncPerLaunch) interval(v *analysis.Interval) {
	if !waitedSingly(v) {
		return
	}
	r.launches.Add(v.Example())
	r.sample.MarkCommand(v.Kernel, markWaitedSingly)
	r.running += v.Running
	restart := v.Idle.InOpenCL()
	if v.Allocates { // drivers do most of an allocation inside the commands that follow it
		restart = min(restart, analysis.EnqueueHostTime*time.Duration(1+v.Transfers))
	}
	idle := restart + v.Overlappable()
	r.idle += idle
	r.idleTimes.Add(idle)
	r.workTimes.Add(v.Running + v.Moving)
	r.withTransfer += min(v.Transfers, 1)
	r.waits.Add(v.WaitStack, idle)
	r.kernels.Add(v.Stack, v.Running)
	r.threadWakeup += min(v.Idle.Launch, v.Running)
}

func (r *syncPerLaunch) launch(s *analysis.Step) {
	c, previous := s.Command, &r.previous
	if c.Timed() {
		return
	}
	followsWait := s.LastWait > previous.begin && previous.seen.Known() && previous.seen <= c.Begin
	if roundTrip := c.Begin.Sub(previous.begin); followsWait && previous.followedWait && roundTrip < shortRoundTrip {
		r.untimed.Add(analysis.CommandExample(s.ID, c).Including(previous.begin, c.Begin))
		r.roundTrips += roundTrip
		r.untimedWaits.Add(s.LastWaitStack, 0)
		r.untimedKernels.Add(s.Stack, 0)
	}
	previous.begin, previous.seen, previous.followedWait = c.Begin, c.Seen, followsWait
}

// typicallyCostly reports whether the waits would matter on an idle machine too. On
// a busy one, many wake-ups are slow, so it takes a quick one as typical.
func (r *syncPerLaunch) typicallyCostly() bool {
	idle, work, least := r.idleTimes.Quantile(0.25), r.workTimes.Quantile(0.75), waitShare
	if r.waitsForResults() {
		least = waitForResultShare
	}
	return share(idle, idle+work) >= least
}

func (r *syncPerLaunch) judge(e *evaluation, d *device) {
	const advice = "Enqueue many launches and wait once; an in-order queue keeps their order. Make transfers non-blocking. " +
		"PyOpenCL also waits when it deletes the event of a non-blocking copy, so keep those events in a list."
	switch n := r.launches.Count; {
	case d != e.main:
	case n >= minRepeats && e.worthReporting(r.idle):
		summary := fmt.Sprintf("The host waits after each of %s launches, so the queue becomes empty. The device is idle for %s between kernels that run for %s.",
			units.Count(n), mean(r.idle, n), mean(r.running, n))
		saving := r.idle
		if d.Type&trace.DeviceCPU != 0 && d.ComputeUnits > 1 && e.worthWarning(r.idle) {
			saving += r.threadWakeup
		}
		f := e.addSites(e.add("sync-per-launch", summary, advice, r.launches.Examples()...), roleWait, &r.waits)
		f.fixedBy(removeWaitsBetweenLaunches, r.caveat())
		if e.addSites(f, roleLaunch, &r.kernels).explains("tiny-kernels"); r.idle <= shortPause*time.Duration(n) {
			f.explains("host-bound")
		}
		if e.setSaving(f, saving, r.typicallyCostly() && e.worthWarning(r.idle)); e.machineWasBusy(d) {
			f.discount(2 * r.idleTimes.Quantile(0.25) * time.Duration(n))
		}
	case r.untimed.Count >= minRepeats && share(r.roundTrips, e.basis) >= noticeableShare:
		summary := fmt.Sprintf("The host waits after each of %s launches, one every %s. Without device timestamps the cost is unknown.",
			units.Count(r.untimed.Count), mean(r.roundTrips, r.untimed.Count))
		f := e.addSites(e.add("sync-per-launch", summary, advice, r.untimed.Examples()...), roleWait, &r.untimedWaits)
		e.addSites(f, roleLaunch, &r.untimedKernels)
	}
}

// waitsForResults reports whether most launches came with a transfer.
func (r *syncPerLaunch) waitsForResults() bool { return 2*r.withTransfer > r.launches.Count }

func (r *syncPerLaunch) caveat() string {
	if r.waitsForResults() {
		return "This assumes that the host needs no result before the next launch."
	}
	return ""
}

func removeWaitsBetweenLaunches(p *whatif.Plan) {
	for i, s := range p.Steps() {
		if s.Has(markWaitedSingly) {
			removeWaitsSinceLastKernel(p, i)
			p.KeepDriverAwake(i)
		}
	}
}
