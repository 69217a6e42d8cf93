package findings

import (
	"fmt"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// sleepPoll finds a thread that sleeps between queries of a command's status, and
// so learns late that the command has ended.
type sleepPoll struct {
	trace *trace.Trace
	// pollers are the threads that queried last, so that several can poll at once.
	pollers [4]sleepingPoller
	// gaps counts the times between a query of an unfinished command and the next
	// query. The thread slept in sleeps of them, for slept in total.
	gaps, sleeps int64
	slept        time.Duration
	// noticed are the ends that came during a sleep, and late is the time from the
	// end of the device's work to the end of those sleeps.
	noticed analysis.Occurrences
	late    time.Duration
	sites   analysis.Charges
}

// sleepingPoller is a thread whose query at since found a command unfinished.
type sleepingPoller struct {
	thread *trace.Thread
	since  trace.Time
}

func (r *sleepPoll) subscribe(on *programEvents) { on.calls[trace.FuncGetEventInfo].add(r.query) }

func (r *sleepPoll) query(s *analysis.Step) {
	id := r.trace.CallCommand(s.Call)
	c := r.trace.Command(id)
	if c == nil || !c.Timed() {
		return
	}
	now, p := s.Call.Begin, &r.pollers[uint(s.Thread.TID)%uint(len(r.pollers))]
	previous := *p
	if *p = (sleepingPoller{}); c.End > now {
		*p = sleepingPoller{s.Thread, s.Call.End.Or(now)}
	}
	if previous.thread != s.Thread {
		return
	}
	r.gaps++
	if gap := now.Sub(previous.since); gap < 2*tightPoll || !sleptBefore(s, gap) {
		return
	}
	r.sleeps++
	r.slept += now.Sub(previous.since)
	idleSince := max(c.End, previous.since)
	if last := r.trace.Command(s.LastCommand); last != nil {
		idleSince = max(idleSince, last.Over().Or(now))
	}
	if late := now.Sub(idleSince); late > 0 {
		r.noticed.Add(analysis.Example{Command: id, At: now, From: min(c.Start, previous.since), To: now})
		r.late += late
		r.sites.Add(s.Stack, late)
	}
}

// sleptBefore reports whether the thread was off the processor for most of the gap
// before its call. If it computed instead, the time was not wasted.
func sleptBefore(s *analysis.Step, gap time.Duration) bool {
	pause := s.Thread.PauseAt(s.Call.Begin)
	if pause == nil {
		return false
	}
	return 4*(pause.To.Sub(pause.From)-max(0, pause.CPU-pause.CPUError)) >= 3*gap
}

func (r *sleepPoll) judge(e *evaluation) {
	// A thread that busy-waits also loses the processor, but only between a few of its queries.
	if e.main == nil || r.noticed.Count < minRounds || 8*r.sleeps < r.gaps {
		return
	}
	saving := min(r.late, e.main.spent(analysis.Host))
	if !e.worthReporting(saving) {
		return
	}
	summary := fmt.Sprintf("A thread sleeps for %s between queries of a command's status. It noticed %s %s late on average, while the device had nothing to do.",
		mean(r.slept, r.sleeps), units.Plural(r.noticed.Count, "end"), mean(r.late, r.noticed.Count))
	advice := "Wait with clWaitForEvents (event.wait() in PyOpenCL) instead of sleeping, or enqueue the next commands before you poll."
	f := e.addSites(e.add("sleep-poll", summary, advice, r.noticed.Examples()...), roleQuery, &r.sites)
	f.fixedBy(waitInsteadOfPolling, "")
	e.setSaving(f.explains("host-bound", "sync-per-launch", "tiny-kernels"), saving, true)
}

func waitInsteadOfPolling(p *whatif.Plan) {
	for i, s := range p.Steps() {
		if s.Polls {
			p.WakeAtOnce(i)
		}
	}
}
