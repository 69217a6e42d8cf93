package tuner

import (
	"slices"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
	"clscope/workloads/extract"
)

// ProgramTime is the time of the whole program, from its first OpenCL call to its last,
// without the cost of tracing and of saving launches.
type ProgramTime struct {
	// Before is that with the original kernels, and Wall the prediction with the tuned ones.
	// All four are nil if there is a Problem.
	Before      *time.Duration `json:"before_ns"`
	Wall        *time.Duration `json:"wall_ns"`
	Saving      *time.Duration `json:"saving_ns"`
	ReplayError *float64       `json:"replay_error"`
	Caveats     []string       `json:"caveats"`
	Problem     string         `json:"problem,omitempty"`
}

// PredictProgram sets WhatIf for each kernel that has a Best and for all of them together,
// and Finding. v is the run from which they were saved, and saving the times at which that happened.
func (r *Report) PredictProgram(v profile.View, saving []extract.Interval) {
	var all []*whatif.Change
	for i := range r.Kernels {
		k := &r.Kernels[i]
		if k.Best == nil || k.Replay != nil && k.Replay.OtherDevice {
			continue
		}
		matches := func(s *trace.Shape) bool { return s.Kind == trace.KindKernel && s.Name == k.Name }
		change := whatif.Faster(k.Name, matches, k.Best.Speedup)
		if first := slices.IndexFunc(v.Trace.Shapes, func(s trace.Shape) bool { return matches(&s) }); first >= 0 &&
			slices.ContainsFunc(v.Trace.Shapes[first+1:], func(s trace.Shape) bool { return matches(&s) }) {
			change.Caveat = "This assumes the same speed-up for the other sizes or builds of " + k.Name + "."
		}
		k.WhatIf, all = predictProgram(v.Simulator(), saving, change), append(all, change)
	}
	if len(all) > 0 {
		r.WhatIf = predictProgram(v.Simulator(), saving, all...)
	}
	if r.Finding = largestFinding(v, saving); r.Finding != nil && r.WhatIf != nil && r.WhatIf.Saving != nil && *r.WhatIf.Saving >= r.Finding.Saving {
		r.Finding = nil
	}
}

func predictProgram(s *whatif.Simulator, saving []extract.Interval, changes ...*whatif.Change) *ProgramTime {
	withoutSaving := &whatif.Change{Name: "without saving", Edit: func(p *whatif.Plan) {
		for _, interval := range saving {
			p.LeaveOut(interval.From, interval.To)
		}
	}}
	original, tuned := s.Predict(withoutSaving), s.Predict(append(slices.Clone(changes), withoutSaving)...)
	if original == nil || tuned == nil {
		return &ProgramTime{Caveats: []string{}, Problem: s.WhyNoPrediction()}
	}
	before, caveats := original.Wall, append([]string{}, tuned.Caveats...)
	if s.Kept < 1 { // the replay has only some of the intervals
		before = s.Wall - s.Tracing - totalOf(saving)
		caveats = append(caveats, "Only parts of this long run were replayed, and saving the launches disturbed it.")
	}
	saved := min(original.Wall-tuned.Wall, before)
	return &ProgramTime{Before: &before, Wall: new(before - saved), Saving: &saved, ReplayError: &s.ReplayError, Caveats: caveats}
}

func totalOf(intervals []extract.Interval) (total time.Duration) {
	for _, interval := range intervals {
		total += interval.To.Sub(interval.From)
	}
	return total
}

// Says gives the prediction in sentences. with names the change, as in "this edit".
func (p *ProgramTime) Says(with string) string {
	if p.Problem != "" {
		return "The program's time with " + with + " is unknown. " + p.Problem
	}
	text := "The program takes " + units.Duration(*p.Before) + ". Predicted with " + with + ": " + units.Duration(*p.Wall) +
		" (replay error " + whatif.SpellError(*p.ReplayError) + ")."
	if *p.Saving < *p.Before/100 {
		text += " The program's time is elsewhere: `clscope record` shows its critical path."
	}
	return strings.Join(append([]string{text}, p.Caveats...), " ")
}
