package whatif

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/trace"
)

// Change is a change to a program, as an edit of its graph.
type Change struct {
	// Name is a finding's ID, or such as "blur=2x". A Simulator takes changes with one
	// name to be the same.
	Name string
	// Edit is called for each stretch. It must not use the trace.
	Edit func(*Plan)
	// Caveat is a sentence on what the change does that the graph cannot know, or "".
	Caveat string
	// AddsWork is set if the change also adds work of an unknown time, which the edit leaves out.
	AddsWork bool

	// commands is nil unless the change is to the speed of those.
	commands func(*trace.Shape) bool
}

// Named matches the commands that have exactly this name.
func Named(name string) func(*trace.Shape) bool {
	return func(s *trace.Shape) bool { return s.Name == name }
}

// Faster makes the commands that match so many times as fast. name says which those are.
func Faster(name string, matches func(*trace.Shape) bool, factor float64) *Change {
	return &Change{Name: name + "=" + strconv.FormatFloat(factor, 'f', -1, 64) + "x", commands: matches, Edit: func(p *Plan) {
		for i, step := range p.Steps() {
			if step.Works() && matches(step.Shape) {
				p.SetRunning(i, scale(p.Running(i), 1/factor))
			}
		}
	}}
}

// FasterWithCopies is Faster, and also for the copies of CL_MEM_COPY_HOST_PTR, which are no commands.
func FasterWithCopies(name string, matches func(*trace.Shape) bool, factor float64) *Change {
	c := Faster(name, matches, factor)
	editCommands := c.Edit
	c.Edit = func(p *Plan) {
		editCommands(p)
		for i := range p.Steps() {
			p.scaleCopy(i, 1/factor)
		}
	}
	return c
}

// Prediction is the time of a run after some changes, without tracing.
type Prediction struct {
	// Wall is the run's time, and Saving how much shorter that is than without the changes.
	Wall, Saving time.Duration
	// Tracing and ReplayError are those of the Simulator.
	Tracing     time.Duration
	ReplayError float64
	// Edited is false if the changes found nothing to edit in the replay.
	Edited bool
	// Caveats are sentences on why the real time may differ by more than the replay's error.
	Caveats []string
}

// Predict returns nil if it cannot; see WhyNoPrediction.
func (s *Simulator) Predict(changes ...*Change) *Prediction {
	if s.Problem != "" {
		return nil
	}
	saving, problem := s.correctedSaving(changes)
	if problem != "" {
		return nil
	}
	p := &Prediction{Saving: min(scale(saving.total, s.growth), s.Wall-s.Tracing), Tracing: s.Tracing, ReplayError: s.ReplayError, Edited: saving.edited}
	p.Wall = s.Wall - s.Tracing - p.Saving
	for _, c := range changes {
		if c.Caveat != "" && !slices.Contains(p.Caveats, c.Caveat) {
			p.Caveats = append(p.Caveats, c.Caveat)
		}
	}
	if len(changes) > 0 {
		p.Caveats = append(p.Caveats, s.caveats(p, saving.uneven)...)
	}
	return p
}

// saving is the weighted sum over the stretches.
type saving struct {
	// first is the part of total that is in the first stretch.
	total, first time.Duration
	// uneven is set if one of several stretches of the loop has most of it.
	uneven bool
	edited bool
}

// baseline is the replay of a stretch without tracing and without edits.
type baseline struct {
	length time.Duration
	// working is the part of it from the first command to the last, and excess how much
	// longer the replay is than what was measured.
	working, excess time.Duration
}

// saving compares an edited replay with the baseline. The part of the run that an edit
// removes takes its share of the replay's error with it.
func (b baseline) saving(edited time.Duration) time.Duration {
	saved := b.length - edited
	return saved - scale(b.excess, min(1, max(0, float64(saved)/float64(max(b.working, 1)))))
}

func (s *Simulator) savingOf(changes []*Change) (sum saving, ok bool) {
	var key strings.Builder
	for _, c := range changes {
		key.WriteString(c.Name + "\x00")
	}
	if sum, ok = s.known[key.String()]; ok {
		return sum, true
	}
	var largest time.Duration
	for i, st := range s.stretches {
		if !s.play(st, s.untraced[i], changes) {
			return sum, false
		}
		sum.edited = sum.edited || !slices.EqualFunc(s.plan.timings, s.untraced[i], timing.equals)
		saved := st.weighted(s.baselines[i].saving(s.replay.length()))
		if sum.total += saved; i > 0 {
			largest = max(largest, saved)
		} else {
			sum.first = saved
		}
	}
	sum.uneven = len(s.stretches) > 3 && 2*largest > sum.total && sum.total > 0
	s.known[key.String()] = sum
	return sum, true
}

// LittleLeft is the caveat about the loop's remaining time.
const LittleLeft = "The change removes most of the loop's time, so the time that remains is only a rough figure."

// caveats are those that follow from the run, and not from a change.
func (s *Simulator) caveats(p *Prediction, uneven bool) (caveats []string) {
	const noticeable, littleLeft = 0.05, 0.25
	if slices.ContainsFunc(s.stretches, func(st *stretch) bool { return st.severalThreads || st.otherThreadSetsEvents }) {
		caveats = append(caveats, "Several threads use OpenCL, and how they wait for each other is inferred from their timing.")
	}
	if s.onCPU {
		caveats = append(caveats, "On a CPU device, the commands' own times may change too.")
	}
	if s.Kept < 1 && uneven {
		caveats = append(caveats, "Only parts of this long run are replayed, and the saving differs much between them.")
	}
	if s.edgeShare() > noticeable/2 {
		caveats = append(caveats, s.aboutEdges())
	}
	if s.unknownShare() > noticeable {
		caveats = append(caveats, s.aboutUnknown())
	}
	if left := s.working - s.Tracing - p.Saving; float64(left) < littleLeft*float64(s.working) {
		caveats = append(caveats, LittleLeft)
	} else if !s.tracingKnown && s.shortCommands(left) {
		caveats = append(caveats, "The driver's profiling overhead was not measured, so it is still included.")
	}
	return caveats
}

// shortCommands reports whether profiling may be a visible part of the loop, if that takes so long.
func (s *Simulator) shortCommands(loop time.Duration) bool {
	var commands time.Duration
	for _, st := range s.stretches {
		commands += scale(time.Duration(len(st.byStop)), st.weight*s.growth)
	}
	return loop < 2*longPause*commands
}

// Stage is one change of a series, with the prediction for it and all before it.
type Stage struct {
	Change *Change
	Prediction
}

// InBestOrder orders changes so that each saves the most after those before it. It stops
// when the next one would save less than a fiftieth of the loop's remaining time.
func (s *Simulator) InBestOrder(changes []*Change) (stages []Stage) {
	var made []*Change
	var saved time.Duration
	for left := slices.Clone(changes); len(left) > 0; {
		var best Stage
		for _, c := range left {
			if p := s.Predict(append(made, c)...); p != nil && p.Saving > best.Saving {
				best = Stage{c, *p}
			}
		}
		if best.Change == nil || best.Saving-saved <= max(0, s.working-s.Tracing-saved)/50 {
			break
		}
		stages, made, saved = append(stages, best), append(made, best.Change), best.Saving
		left = slices.DeleteFunc(left, func(c *Change) bool { return c == best.Change })
	}
	return stages
}

// WhyNoPrediction is a sentence for changes for which Predict has returned nil.
func (s *Simulator) WhyNoPrediction(changes ...*Change) string {
	if s.Problem != "" {
		return s.Problem
	}
	_, problem := s.correctedSaving(changes)
	return problem
}

// SpellError writes a replay error so that a small one does not look like none.
func SpellError(share float64) string {
	if share < 0.001 {
		return "less than 0.1 %"
	}
	return units.Percent(share)
}
