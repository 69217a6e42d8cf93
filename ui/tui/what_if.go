package tui

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
	"clscope/ui/report"
	"clscope/workloads"
)

// speeds are the positions of a kernel's or a transfer's speed-up.
func speeds() []float64 { return []float64{0.25, 0.5, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10, 100} }

// whatIf is the changes that the user has chosen on the findings page, with their prediction.
type whatIf struct {
	// ticked has findings' IDs, and speed the speed-up of commands by their name.
	ticked map[string]bool
	speed  map[string]float64
	// zoom is how many steps the preview is zoomed out.
	zoom int

	// The rest is computed from the figures in of; nil after a change of the choice.
	of         *figures
	changes    []*whatif.Change
	prediction *whatif.Prediction
	preview    *whatif.Preview
	// promise is nil unless the workload's variant has just been changed.
	promise *promise
}

// promise is what was predicted for one iteration before the variant was changed.
type promise struct {
	changes           string
	before, predicted time.Duration
	// settingChangedAt is that change.
	settingChangedAt trace.Time
}

func (w *whatIf) chosen() bool { return len(w.ticked)+len(w.speed) > 0 }

func (w *whatIf) tick(f analysis.Finding) request {
	if f.Fix == nil {
		return notify{toneHint, "A trace cannot show what this change saves. Assume a speed-up instead: choose a command below, and press →."}
	}
	if w.ticked == nil {
		w.ticked = map[string]bool{}
	}
	if w.ticked[f.ID] = !w.ticked[f.ID]; !w.ticked[f.ID] {
		delete(w.ticked, f.ID)
	}
	w.of, w.promise = nil, nil
	return nil
}

func (w *whatIf) speedOf(name string) float64 { return cmp.Or(w.speed[name], 1) }

func (w *whatIf) turn(name string, direction int) {
	all := speeds()
	if w.speed == nil {
		w.speed = map[string]float64{}
	}
	if w.speed[name] = all[max(0, min(slices.Index(all, w.speedOf(name))+direction, len(all)-1))]; w.speed[name] == 1 {
		delete(w.speed, name)
	}
	w.of, w.promise = nil, nil
}

func (w *whatIf) clear() { *w = whatIf{} }

func (w *whatIf) changesOf(f *figures) (changes []*whatif.Change) {
	for _, finding := range f.findings {
		if finding.Fix != nil && w.ticked[finding.ID] {
			changes = append(changes, finding.Fix)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.speed)) {
		changes = append(changes, whatif.Faster(name, whatif.Named(name), w.speed[name]))
	}
	return changes
}

// previewKernels is how many kernels the preview shows at first, unless an iteration has more.
const previewKernels = 6

func (w *whatIf) update(s *snapshot) {
	if w.of == s.figures {
		return
	}
	kernels := int64(0)
	if l := s.Analysis.Loop(); l != nil {
		for _, step := range l.Steps {
			if !step.Wait && step.Kind == trace.KindKernel {
				kernels += 2 * step.Count
			}
		}
	}
	w.of, w.changes = s.figures, w.changesOf(s.figures)
	w.prediction, w.preview = s.simulator.Predict(w.changes...), s.simulator.Preview(int(max(kernels, previewKernels)), w.changes...)
}

// settingChanged ends the choice, which was about another program. If the naive variant has
// become the fixed one, it keeps what the choice predicted or, without one, all fixes together.
func (w *whatIf) settingChanged(t *trace.Trace, before, after *figures) {
	changes := w.changesOf(before)
	w.clear()
	if !slices.ContainsFunc(t.Marks, func(m trace.Mark) bool { return m.At == after.settingChangedAt && workloads.BecameFixed(m) }) {
		return
	}
	if len(changes) == 0 {
		for _, stage := range report.Plan(before.simulator, before.findings) {
			changes = append(changes, stage.Change)
		}
	}
	iteration, counted := t.IterationTime(before.settingChangedAt, after.settingChangedAt)
	if p := before.simulator.Predict(changes...); p != nil && counted && len(changes) > 0 {
		w.promise = &promise{
			report.Names(changes), partOf(iteration, p.Wall+p.Saving, before.simulator.Wall), partOf(iteration, p.Wall, before.simulator.Wall), after.settingChangedAt,
		}
	}
}

// partOf scales d by part / whole.
func partOf(d, part, whole time.Duration) time.Duration {
	return time.Duration(float64(d) * float64(part) / float64(max(whole, 1)))
}
