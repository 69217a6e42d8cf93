package findings

// A rule says what a problem costs, whether that cost recurs, whether the program
// can avoid it, and which other findings it explains. The severity, the order and
// the symptoms of all findings follow from that, here and nowhere else.

import (
	"cmp"
	"slices"
	"time"

	"clscope/profiler/analysis"
)

const (
	// A cost is reported from reportShare of its basis. It is a warning from
	// warnShare, if the program can avoid it.
	reportShare, warnShare = 0.01, 0.1
	// A warning must also be about minWarnCost, or about reportShare of the whole
	// run. A loop that is shorter than both says little about a program.
	minWarnCost = 10 * time.Millisecond
	// oneTimeDiscount divides the weight of an info about a cost that is paid once.
	// A recorded run is often shorter than a real one, and its caches are cold.
	oneTimeDiscount = 4
	// causeShare is the least part of another finding's cost that its cause has.
	causeShare = 0.4
)

// finding is a finding with what its rule has said about it.
type finding struct {
	analysis.Finding
	// weight orders it among those of its severity.
	weight time.Duration
	// avoidable is set if the program can surely avoid the cost.
	avoidable bool
	// noise is the part of the cost that may be due to a busy machine.
	noise time.Duration
	// standsAlone is set for a warning that is not about time. It is never a symptom.
	standsAlone bool
	// explained are the IDs that can be its symptoms, and cause is what it is a symptom of.
	explained []string
	cause     *finding
}

// Weights that do not come from a cost.
const (
	weightWrongResults time.Duration = 1 << 62
	weightOneTimeCost  time.Duration = -1
	weightNoCost       time.Duration = -2
)

// setCost sets the time that a finding is about, where no saving is known.
func (e *evaluation) setCost(f *finding, cost time.Duration) {
	f.Cost = min(max(cost, 0), e.wall)
	if f.weight = f.Cost; f.Cost > f.Basis { // some of it is start-up
		f.Basis, f.WholeRun = e.wall, true
	}
}

// setSaving sets the most that a change could save of a cost that recurs. It is
// judged against the loop, or against the whole run if there is none.
func (e *evaluation) setSaving(f *finding, saving time.Duration, avoidable bool) {
	e.setCost(f, saving)
	f.MaxSaving, f.SavingKnown, f.avoidable = f.Cost, true, avoidable
	f.warnIf(avoidable && e.isLarge(f.Cost, f.Basis))
}

// setOneTimeSaving is setSaving for start-up and for work outside the loop. It is
// judged against the whole run.
func (e *evaluation) setOneTimeSaving(f *finding, saving time.Duration, avoidable bool) {
	f.Basis, f.WholeRun, f.OneTime = e.wall, true, true
	if e.setSaving(f, saving, avoidable); f.Severity == analysis.Info {
		f.weight /= oneTimeDiscount
	}
}

// setGrowingStartupSaving is for an avoidable cost that counts as start-up, but
// grows with the program's loop. The rest of start-up does not make it less severe.
func (e *evaluation) setGrowingStartupSaving(f *finding, saving time.Duration) {
	if e.setOneTimeSaving(f, saving, true); e.isLarge(f.Cost, e.steady+f.Cost) {
		f.Severity, f.weight = analysis.Warn, f.Cost
	}
	f.OneTime = false
}

// discount says that a busy machine may have caused the cost beyond typical. The
// bound stays, and only the typical cost counts for the order and the causes.
func (f *finding) discount(typical time.Duration) {
	f.noise = max(0, f.Cost-typical)
	f.weight = min(f.weight, typical)
}

func (f *finding) warnIf(condition bool) {
	if condition {
		f.Severity = analysis.Warn
	}
}

// warnOfWrongResults makes it a warning that comes before every saving.
func (f *finding) warnOfWrongResults() {
	f.Severity, f.weight, f.standsAlone = analysis.Warn, weightWrongResults, true
}

// warnOfWrongMeasurements makes it a warning, ordered by the time that is measured wrongly.
func (f *finding) warnOfWrongMeasurements(misjudged time.Duration) {
	f.Severity, f.weight, f.standsAlone = analysis.Warn, misjudged, true
}

// explains names the findings whose cost the same change would also remove.
func (f *finding) explains(ids ...string) *finding {
	f.explained = append(f.explained, ids...)
	return f
}

func (e *evaluation) isLarge(cost, basis time.Duration) bool {
	return cost > 0 && share(cost, basis) >= warnShare && (cost >= minWarnCost || share(cost, e.wall) >= reportShare)
}

// worthWarning reports whether a cost that recurs is large enough for a warning.
func (e *evaluation) worthWarning(cost time.Duration) bool { return e.isLarge(cost, e.basis) }

// worthReporting reports whether a cost that recurs is large enough for a finding.
func (e *evaluation) worthReporting(cost time.Duration) bool {
	return cost > 0 && share(cost, e.basis) >= reportShare && (cost >= minWarnCost || share(cost, e.wall) >= reportShare/10)
}

// canExplain reports whether f accounts for enough of another finding to be its
// cause. A warning gives way only to a change that is as sure, or to a larger cost.
func (f *finding) canExplain(other *finding) bool {
	if other.standsAlone || other.cause != nil || other == f.root() || !slices.Contains(f.explained, other.ID) {
		return false
	}
	if f.OneTime && !other.WholeRun && other.Cost > 0 { // what is paid once causes no cost in the loop
		return false
	}
	cost := other.Cost - other.noise
	return f.Cost >= scale(cost, causeShare) && (other.Severity == analysis.Info || f.avoidable || f.Cost >= cost)
}

func (f *finding) root() *finding {
	for f.cause != nil {
		f = f.cause
	}
	return f
}

// markSymptoms gives each symptom its cause. Where two findings explain each other,
// the larger one is the cause. A cause that is worth a change or an experiment takes
// the place of its most important symptom.
func (e *evaluation) markSymptoms() {
	byCost := slices.Clone(e.found)
	slices.SortStableFunc(byCost, func(a, b *finding) int { return cmp.Compare(b.Cost-b.noise, a.Cost-a.noise) })
	for _, f := range byCost {
		for _, other := range byCost {
			if f.canExplain(other) {
				other.cause = f
			}
		}
	}
	for _, f := range e.found {
		if cause := f.root(); cause != f {
			cause.warnIf(cause.avoidable && f.Severity == analysis.Warn)
			if cause.avoidable || cause.NeedsExperiment {
				cause.weight = max(cause.weight, f.weight)
			}
			f.Cause, f.Severity = cause.ID, analysis.Info
		}
	}
}

// group is 0 for warnings, 1 for other findings that are no symptom, and 2 for symptoms.
func (f *finding) group() int {
	switch {
	case f.Severity == analysis.Warn:
		return 0
	case f.cause == nil:
		return 1
	}
	return 2
}

// ranked returns the findings by group, and in each group by weight.
func (e *evaluation) ranked() []analysis.Finding {
	e.markSymptoms()
	slices.SortStableFunc(e.found, func(a, b *finding) int {
		return cmp.Or(cmp.Compare(a.group(), b.group()), cmp.Compare(b.weight, a.weight))
	})
	orderByPrediction(e.found)
	list := make([]analysis.Finding, len(e.found))
	for i, f := range e.found {
		list[i] = f.Finding
	}
	return list
}

// orderByPrediction reorders the warnings about the loop whose saving is predicted, within
// the places that they have. A prediction cannot be compared with another finding's bound.
func orderByPrediction(ranked []*finding) {
	var places []int
	var predicted []*finding
	for i, f := range ranked {
		if f.Severity == analysis.Warn && f.Predicted != nil && !f.OneTime {
			places, predicted = append(places, i), append(predicted, f)
		}
	}
	slices.SortStableFunc(predicted, func(a, b *finding) int { return cmp.Compare(b.Predicted.Saving, a.Predicted.Saving) })
	for k, i := range places {
		ranked[i] = predicted[k]
	}
}
