package tuner

import (
	"path/filepath"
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
// and Finding. v is the capture of the run from which they were saved.
func (r *Report) PredictProgram(v profile.View, program *extract.Result) {
	var all []*whatif.Change
	saving := program.Saving
	for i := range r.Kernels {
		k := &r.Kernels[i]
		from := slices.IndexFunc(program.Saved, func(s extract.Saved) bool { return filepath.Clean(s.Folder) == k.folder })
		if k.Best == nil || from < 0 || k.Replay != nil && k.Replay.OtherDevice {
			continue
		}
		change := faster(v.Trace, k, program.Saved[from].Shapes)
		k.WhatIf, all = predictProgram(v.Simulator(), saving, change), append(all, change)
	}
	if len(all) > 0 {
		r.WhatIf = predictProgram(v.Simulator(), saving, all...)
	}
	if r.Finding = largestFinding(v, saving); r.Finding != nil && r.WhatIf != nil && r.WhatIf.Saving != nil && *r.WhatIf.Saving >= r.Finding.Saving {
		r.Finding = nil
	}
}

// faster is for one build of a kernel. Libraries give many different builds the same name.
func faster(t *trace.Trace, k *Kernel, shapes []trace.ShapeID) *whatif.Change {
	builds := map[*trace.Kernel]bool{}
	for _, id := range shapes {
		builds[t.Shapes[id].Kernel] = true
	}
	change := whatif.Faster(filepath.Base(k.folder), func(s *trace.Shape) bool { return s.Name == k.Name && builds[s.Kernel] }, k.Best.Speedup)
	if len(shapes) > 1 {
		change.Caveat = "This assumes the same speed-up for the other launch sizes of " + k.Name + "."
	}
	return change
}

func predictProgram(s *whatif.Simulator, saving []extract.Interval, changes ...*whatif.Change) *ProgramTime {
	withoutSaving := &whatif.Change{Name: "without saving", Edit: func(p *whatif.Plan) {
		for _, interval := range saving {
			p.LeaveOut(interval.From, interval.To)
		}
	}}
	changes = append(slices.Clone(changes), withoutSaving)
	original, tuned := s.Predict(withoutSaving), s.Predict(changes...)
	if original == nil || tuned == nil {
		return &ProgramTime{Caveats: []string{}, Problem: s.WhyNoPrediction(changes...)}
	}
	before, caveats := original.Wall, append([]string{}, tuned.Caveats...)
	// These figures are for the whole program, and leaving out the saving is no change to it.
	caveats = slices.DeleteFunc(caveats, func(c string) bool { return c == whatif.LittleLeft })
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
