package worker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/wire"
	"clscope/workloads"
	"clscope/workloads/child"
)

// noteWorkload writes the workload's state into the capture about once a second,
// so that a capture that is saved during the run has it too.
func (r *Run) noteWorkload(final bool) {
	s := r.Status()
	if !final && time.Since(r.notedAt) < time.Second && s.Phase == r.notedPhase {
		return
	}
	r.notedAt, r.notedPhase = time.Now(), s.Phase
	r.Session().Note(wire.Note{Workload: &trace.Workload{Name: r.workload.Name, Verified: s.Verified, IntendedRace: s.IntendedRace,
		SpareMemory: slices.ContainsFunc(s.Notes, func(note string) bool { return strings.HasPrefix(note, workloads.SpareNote+":") }),
		Knobs:       s.Settings, Readings: s.Readings}})
}

// crash is a child.Failure with what the run was doing at the time.
type crash struct {
	text    string
	failure *child.Failure
}

func (c crash) Error() string { return c.text }
func (c crash) Unwrap() error { return c.failure }

// explain needs the session closed, so that the trace has the last commands.
func (r *Run) explain(f *child.Failure) error {
	s := r.Status()
	text := fmt.Sprintf("%s %s while %s on %s", r.workload.Name, f.What(), s.Phase, r.spec.Device.Name)
	var commands []string
	r.Session().Profile().Read(func(v profile.View) { commands = inFlight(v.Trace) })
	if commands != nil {
		text += "\nin flight: " + strings.Join(commands, "; ")
	}
	switch {
	case f.HungFor > 0:
		text += fmt.Sprintf("\nif it is only slow, choose a smaller size or allow more time with %s=5m", TimeoutVariable)
	case r.spec.Kernel != nil && s.Phase != workloads.Building && s.Phase != workloads.Starting:
		// A write past a buffer may crash the driver only when that is freed.
		text += "\nthe kernel likely accessed memory outside a buffer; --arg and --global set the sizes"
	}
	if len(s.Notes) > 0 {
		text += "\nassumed:\n  " + strings.Join(s.Notes, "\n  ")
	}
	return crash{text + f.Printed(), f}
}

// inFlight describes the oldest unfinished command of each queue. The recorder
// may not have seen the end of those just before the one that failed, so the kernels
// behind it are named too.
func inFlight(t *trace.Trace) (commands []string) {
	const most = 4
	for _, q := range t.Queues {
		first, end := q.Range()
		var named bool
		for i := first; i < end && len(commands) < most; i++ {
			c := t.Command(q.Command(i))
			if c == nil || c.State != trace.InFlight || named && t.Shape(c).Kind != trace.KindKernel {
				continue
			}
			if text := describeShape(t.Shape(c)); !slices.Contains(commands, text) {
				commands = append(commands, text)
			}
			named = true
		}
	}
	return commands
}

func describeShape(s *trace.Shape) string {
	switch {
	case s.Kind != trace.KindKernel:
		return s.Name + " of " + units.Bytes(s.Bytes)
	case s.Local.Items() == 0:
		return fmt.Sprintf("kernel %s, global %s", s.Name, s.Global)
	}
	return fmt.Sprintf("kernel %s, global %s, local %s", s.Name, s.Global, s.Local)
}
