package findings

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

const (
	// At least one in rareSlowCalls of a function's calls must be slow. Any call is
	// slow now and then, when its thread loses the processor.
	rareSlowCalls = 16
)

// slowCall finds functions that enqueue nothing, and in which the host spends
// time again and again while the device is idle.
type slowCall struct {
	functions [math.MaxUint8 + 1]*slowFunction
	// running is set from the first command on.
	running  bool
	contexts contextChurn
}

// slowFunction is the calls of one function in the steady state.
type slowFunction struct {
	calls int64
	// slow are those that took longer than whatif.QuickCall.
	slow  analysis.Occurrences
	times analysis.Distribution
	sites analysis.Charges
}

// canBeSlowCall leaves out the functions that have a rule of their own, and those
// in which drivers run or wait for commands.
func canBeSlowCall(f trace.Func) bool {
	switch f {
	case trace.FuncRecorder, trace.FuncExtension, trace.FuncGetEventInfo, trace.FuncSetUserEventStatus, trace.FuncSetEventCallback, trace.FuncReleaseEvent:
		return false
	}
	role := f.Role()
	return role == trace.RoleOther || role == trace.RoleSetup || role == trace.RoleObject || f == trace.FuncCreateSubBuffer
}

func (r *slowCall) subscribe(on *programEvents) {
	r.contexts.subscribe(on)
	on.launch.add(r.command)
	on.transfer.add(r.command)
	for f := range on.calls {
		if canBeSlowCall(trace.Func(f)) {
			on.calls[f].add(r.call)
		}
	}
}

func (r *slowCall) command(*analysis.Step) { r.running = true }

func (r *slowCall) call(s *analysis.Step) {
	if !r.running || s.Startup {
		return
	}
	f := r.functions[s.Call.Func]
	if f == nil {
		f = &slowFunction{}
		r.functions[s.Call.Func] = f
	}
	f.calls++
	if took := s.InCall(); took > whatif.QuickCall {
		example := s.CallExample()
		example.Command = s.LastCommand
		f.slow.Add(example)
		f.times.Add(took)
		f.sites.Add(s.Stack, took)
	}
}

// typical is the time of the slow calls if each had taken the median.
func (f *slowFunction) typical() time.Duration {
	if f == nil || f.slow.Count <= minRounds || f.slow.Count*rareSlowCalls < f.calls {
		return 0
	}
	return min(f.times.Total, f.times.P50()*time.Duration(f.slow.Count))
}

func (r *slowCall) judge(e *evaluation) {
	d := e.main
	if d == nil || r.contexts.judge(e, d) {
		return
	}
	var worst trace.Func
	var worstDelay, delay, inCalls time.Duration
	var sites []*analysis.Charges
	var slow []trace.Func
	for id, f := range r.functions {
		// Only the time in which the device had nothing to do is surely lost.
		lost := min(f.typical(), d.IdleIn(trace.Func(id)))
		if !e.worthReporting(lost) {
			continue
		}
		delay, inCalls, sites = delay+lost, inCalls+f.times.Total, append(sites, &f.sites)
		if slow = append(slow, trace.Func(id)); lost > worstDelay {
			worst, worstDelay = trace.Func(id), lost
		}
	}
	if share(delay, e.basis) < noticeableShare {
		return
	}
	f := r.functions[worst]
	summary := fmt.Sprintf("%s calls of %s took %s each, after the first command. The device was idle for %s during them.",
		units.Count(f.slow.Count), worst, mean(f.times.Total, f.slow.Count), e.withShare(d.IdleIn(worst)))
	if len(sites) > 1 {
		summary += fmt.Sprintf(" Calls of %s add %s.", units.Plural(len(sites)-1, "other function"), units.Duration(delay-worstDelay))
	}
	found := e.addSites(e.add("slow-call", summary, adviceOnSlowCall(worst), f.slow.Examples()...), roleCall, sites...)
	found.Title = worst.String() + " is slow"
	found.fixedBy(removeCallsInLoop(func(f trace.Func) bool { return slices.Contains(slow, f) }), "")
	found.explains("tiny-kernels", "sync-per-launch")
	// A few calls may be the last steps of setting up, and a loop makes more.
	inLoop := f.slow.Count >= minRepeats
	// The calls let the queue become empty, which delays each launch. On a CPU they
	// also take a core from the kernels that run meanwhile.
	if !d.RunsOnCPU() {
		inCalls = min(inCalls, d.spent(analysis.API, analysis.Setup, analysis.Alloc, analysis.Unknown))
	}
	e.setSaving(found, inCalls+d.spent(analysis.Launch), inLoop && e.worthWarning(delay))
}

func adviceOnSlowCall(f trace.Func) string {
	switch name := f.String(); {
	case strings.Contains(name, "Kernel") && f.Role() == trace.RoleObject:
		return "Create each kernel once, before the loop, and keep it. In PyOpenCL, every use of program.name creates a new kernel, so store it in a variable."
	case strings.Contains(name, "Context"):
		return "Create the context once, and keep it with its queues, programs and buffers for the whole run."
	case strings.Contains(name, "CommandQueue") && f.Role() == trace.RoleSetup:
		return "Create each queue once, before the loop, and keep it."
	case f == trace.FuncGetEventProfilingInfo:
		return "Keep the events, and read their timestamps after the loop or while the device works on later commands."
	case strings.HasPrefix(name, "clGet"):
		return "Call " + name + " once, before the loop, and keep the answer."
	case strings.HasPrefix(name, "clSet"):
		return "Call " + name + " only for values that have changed. A kernel keeps its arguments between launches."
	}
	return "Create the object once, before the loop, and keep it, so that the loop need not call " + f.String() + "."
}

// removeCallsInLoop removes the calls of some functions between the first command and the last.
func removeCallsInLoop(matches func(trace.Func) bool) func(*whatif.Plan) {
	return func(p *whatif.Plan) {
		last := -1
		for i, s := range p.Steps() {
			if s.Shape == nil {
				continue
			}
			for j := last + 1; last >= 0 && j < i; j++ {
				if matches(p.Step(j).Func) {
					p.Remove(j)
					p.KeepDriverAwake(i)
				}
			}
			last = i
		}
	}
}
