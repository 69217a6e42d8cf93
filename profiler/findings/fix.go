package findings

// A rule whose change is an edit of the graph gives that edit, and the simulator prices
// it. This file connects the two, and has the parts that several edits share.

import (
	"iter"
	"strings"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// The marks that rules put on steps for their own edits.
const (
	markWaitedSingly whatif.Mark = 1 << iota
	markTiny
	markSmall
	markReleased
	markRecreated
	markUsesRecreated
	markRebuilt
	firstNeedlessMark
)

func markNeedless(kind analysis.NeedlessKind) whatif.Mark { return firstNeedlessMark << kind }

func (s *Set) addToSample(step *analysis.Step) {
	s.sample.Add(&whatif.Call{Step: step.Step, Copied: step.CopiedBuffer, Upload: step.Upload, First: step.First, Unflushed: step.Unflushed > 0})
	for _, n := range step.Needless {
		if n.Command != trace.NoCommand {
			s.sample.MarkCommand(n.Command, markNeedless(n.Kind))
		} else {
			s.sample.MarkCall(n.At, markNeedless(n.Kind))
		}
	}
}

// Simulator returns the simulator of the run since the last change of a setting. a is
// the analysis that the set observes. A growing run is replayed only now and then.
func (s *Set) Simulator(a *analysis.Analysis) *whatif.Simulator {
	finished := a.Finished()
	if finished && s.final {
		return s.simulator
	}
	total, _ := s.activity.Time(nil)
	run := whatif.Run{Wall: total.Total()}
	if first, reached, known := a.Reached(); known {
		from, to := a.Range()
		run.From, run.To = max(first, from), min(reached, to)
		run.CutAtStart, run.CutAtEnd, run.Ended = from > first && !s.activity.AfterChange, to < reached, finished && to >= reached
	}
	for d := range s.activity.Devices() {
		times, _ := s.activity.Time(d.Device)
		run.Unknown = max(run.Unknown, times[analysis.Unknown])
	}
	if !finished && s.simulator != nil {
		if extended := s.simulator.Extended(run); extended != nil {
			return extended
		}
	}
	s.simulator, s.final = whatif.NewSimulator(s.sample, run), finished
	return s.simulator
}

// fixedBy gives the finding its edit, unless that is nil. The caveat is as in whatif.Change.
func (f *finding) fixedBy(edit func(*whatif.Plan), caveat string) {
	if edit != nil {
		f.Fix = &whatif.Change{Name: f.ID, Edit: edit, Caveat: caveat}
	}
}

// minKept is the share of a run from which its replay counts as whole.
const minKept = 0.75

// predict prices each fix. No saving can be above its bound, so a higher one raises the bound.
func (e *evaluation) predict(simulator *whatif.Simulator) {
	for _, f := range e.found {
		if f.Fix == nil {
			continue
		}
		switch p := simulator.Predict(f.Fix); {
		case p == nil:
		case !p.Edited:
			f.Fix = nil // The cost was measured, so "no saving" would be a wrong answer.
		case simulator.Kept < minKept && p.Saving < f.MaxSaving/10:
			// The cost may be rare, and lie in the parts of a long run that are not replayed.
		case p.Saving > f.MaxSaving+max(f.MaxSaving/4, f.Basis/10):
			f.Fix.Caveat = strings.TrimSpace(f.Fix.Caveat + " The saving is more than the measured idle time, because the change also removes or overlaps other work.")
			f.Predicted, f.MaxSaving = simulator.Predict(f.Fix), p.Saving
		default:
			f.Predicted, f.MaxSaving = p, max(f.MaxSaving, p.Saving)
		}
	}
}

// sinceLastKernel yields the steps of a thread between its last launch and step i, the
// latest first. It yields nothing if there was no launch.
func sinceLastKernel(p *whatif.Plan, i int) iter.Seq2[int, *whatif.Step] {
	return func(yield func(int, *whatif.Step) bool) {
		last, ok := p.LastKernel(i)
		for j := p.Before(i); ok && j > last; j = p.Before(j) {
			if !yield(j, p.Step(j)) {
				return
			}
		}
	}
}

// sinceLastCommand is as sinceLastKernel for any command. If there was none, it yields
// all of the thread's steps before step i.
func sinceLastCommand(p *whatif.Plan, i int) iter.Seq2[int, *whatif.Step] {
	return func(yield func(int, *whatif.Step) bool) {
		for j := p.Before(i); j >= 0 && p.Step(j).Shape == nil; j = p.Before(j) {
			if !yield(j, p.Step(j)) {
				return
			}
		}
	}
}

// longestPauseBefore returns the step with the most host time before it, from the thread's
// last command or wait up to step i. Libraries make other calls before each command.
func longestPauseBefore(p *whatif.Plan, i int) (longest int) {
	longest = i
	for j, s := range sinceLastCommand(p, i) {
		if s.Blocks || sendsHostData(s) {
			break
		}
		if p.HostTime(j) > p.HostTime(longest) {
			longest = j
		}
	}
	return longest
}

// removeWaitsSinceLastKernel lets step i follow its thread's last launch without a wait.
func removeWaitsSinceLastKernel(p *whatif.Plan, i int) {
	for j := range sinceLastKernel(p, i) {
		p.DoNotWait(j)
	}
}

// mergeable yields each command that matches and directly follows another such command
// in its queue, after the first command of that series. Unless acrossWaits is set, only a
// blocking transfer's own wait may lie between them.
func mergeable(p *whatif.Plan, matches func(*whatif.Step) bool, acrossWaits bool) iter.Seq2[int, int] {
	return func(yield func(first, i int) bool) {
		first := -1
		for i, s := range p.Steps() {
			switch {
			case s.Shape == nil:
				if p.Waits(i) && !acrossWaits {
					first = -1
				}
			case p.Removed(i):
			case !matches(s):
				first = -1
			case first < 0 || s.First || s.Queue != p.Step(first).Queue:
				first = i
			case !yield(first, i):
				return
			}
		}
	}
}

// removeMerged removes a command that has been merged into an earlier one. With it go the
// waits and queries since the command before.
func removeMerged(p *whatif.Plan, i int) {
	removeWithItsArguments(p, i)
	for j, s := range sinceLastCommand(p, i) {
		if role := s.Func.Role(); role == trace.RoleOther || role == trace.RoleWait || role == trace.RoleFlush {
			removeWithItsArguments(p, j)
		}
	}
}

// removeWithItsArguments removes a call, and the host's time to prepare it.
func removeWithItsArguments(p *whatif.Plan, i int) {
	if p.Remove(i); p.HostTime(i) <= shortPause {
		p.RemoveHostTime(i)
	}
}

// sendsHostData reports whether the step is a write, or creates a buffer with CL_MEM_COPY_HOST_PTR.
func sendsHostData(s *whatif.Step) bool {
	return s.Is(trace.KindWrite) || s.Shape == nil && s.Bytes > 0
}

// removeTransfer removes a step. If that creates a buffer with data, the next command no
// longer sends the data to the device. The short commands around it become ordinary ones:
// after a long transfer they are slow, because caches are cold and the device has been idle.
func removeTransfer(p *whatif.Plan, i int) {
	removed := p.Step(i)
	if p.Remove(i); removed.Bytes < largeTransfer {
		return
	}
	from, _ := p.LastKernel(i)
	for j := max(from+1, i-maxTransfersPerLaunch); j < min(p.Len(), i+8*maxTransfersPerLaunch); j++ {
		switch s := p.Step(j); {
		case j > i && s.Upload > 0 && removed.Shape == nil:
			p.RemovePreparation(j, 0)
			return
		case s.Works() && !s.First && s.Bytes < largeTransfer:
			p.RemovePreparation(j, s.Upload)
		}
		if j > i && p.Step(j).Is(trace.KindKernel) {
			return
		}
	}
}
