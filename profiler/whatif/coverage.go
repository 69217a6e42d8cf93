package whatif

// A replay may cover less than the run. Of a long run it has only some stretches, in which
// a rare command is too frequent or missing. In a part of a run, it lacks what crosses the
// edges. This file corrects for that where the run's exact totals allow it, and says so.

import (
	"time"

	"clscope/internal/units"
	"clscope/profiler/trace"
)

const (
	// maxCorrection is the largest factor between the true time of some commands and what
	// the stretches make of it, for which a saving is still scaled.
	maxCorrection = 4
	// A difference below negligibleShare of the loop is not corrected.
	negligibleShare = 0.005
	// maxEdgeShare is how much of a part of a run may be missing at its edges.
	maxEdgeShare = 0.2
)

// shapeTime is the exact time for which the commands of one shape ran.
type shapeTime struct {
	shape *trace.Shape
	ran   time.Duration
}

func (s *Sample) shapeTimes() []shapeTime {
	times := make([]shapeTime, len(s.ran))
	for id, ran := range s.ran {
		times[id] = shapeTime{&s.trace.Shapes[id], ran}
	}
	return times
}

// running is the time of some commands. The first stretch stands only for itself, so its
// part is exact. Of the rest there is the exact time, and what the other stretches make of it.
type running struct{ first, rest, estimated time.Duration }

func (s *Simulator) runningOf(matches func(*trace.Shape) bool) (r running) {
	for i, st := range s.stretches {
		var sum time.Duration
		for _, j := range st.byStop {
			if matches(st.steps[j].Shape) {
				sum += st.timings[j].run
			}
		}
		if i == 0 {
			r.first = st.weighted(sum)
		} else {
			r.estimated += st.weighted(sum)
		}
	}
	r.rest = -r.first
	for _, t := range s.shapeTimes {
		if t.ran > 0 && matches(t.shape) {
			r.rest += t.ran
		}
	}
	return r
}

// correction returns the factor for what the stretches after the first say about some
// commands. ok is false if they have far too little or too much of those.
func (s *Simulator) correction(r running) (factor float64, ok bool) {
	if !s.sampled || (r.rest-r.estimated).Abs() <= scale(s.working, negligibleShare) {
		return 1, true
	}
	factor = float64(r.rest) / float64(max(r.estimated, 1))
	return factor, factor <= maxCorrection && factor >= 1.0/maxCorrection
}

// correctedSaving is savingOf with the correction for each change of some commands' speed.
// Its problem is a sentence, or "".
func (s *Simulator) correctedSaving(changes []*Change) (sum saving, problem string) {
	const noticeable = 0.1
	sum, ok := s.savingOf(changes)
	if !ok {
		return sum, "With these changes, commands would wait for each other forever."
	}
	for _, c := range changes {
		if c.commands == nil || !s.sampled {
			continue
		}
		r := s.runningOf(c.commands)
		factor, ok := s.correction(r)
		if !ok {
			return sum, "Only parts of this long run are replayed, and they are not typical of the commands in " + c.Name + ", which ran for " +
				units.Duration(r.first+r.rest) + " in all. Choose the part that has them with --from and --to."
		}
		alone, _ := s.savingOf([]*Change{c})
		sum.total += scale(alone.total-alone.first, factor-1)
		sum.uneven = sum.uneven || factor > 1+noticeable || factor < 1-noticeable
	}
	return sum, ""
}

// completePath corrects the time of each command on the path. It then adds the time that
// the replay does not explain or, if the path is longer than the run, shortens all of it.
func (s *Simulator) completePath(totals pathTotals) {
	const worthARow = 0.02
	factors := map[string]float64{}
	var sum time.Duration
	for part := range totals {
		if part.Kind == PathCommand && s.sampled {
			if _, known := factors[part.Name]; !known {
				r := s.runningOf(Named(part.Name))
				factors[part.Name] = min(maxCorrection, float64(r.first+r.rest)/float64(max(r.first+r.estimated, 1)))
			}
			totals[part] = scale(totals[part], factors[part.Name])
		}
		sum += totals[part]
	}
	switch missing := s.Wall - sum; {
	case missing > scale(s.Wall, worthARow+s.ReplayError):
		totals[PathPart{Kind: PathUnknown}] = missing
	case missing < 0 && s.sampled:
		for part := range totals {
			totals[part] = scale(totals[part], float64(s.Wall)/float64(sum))
		}
	}
}

// missingAtEdges is how far the calls and commands of a part of a run end before its edges,
// or reach past them.
func (s *Sample) missingAtEdges(run Run) (missing time.Duration) {
	if run.CutAtStart {
		missing += s.blocks[0].from.Sub(run.From).Abs()
	}
	if run.CutAtEnd && s.reached.Known() {
		missing += s.reached.Sub(run.To).Abs()
	}
	return missing
}

func (s *Simulator) edgeShare() float64 { return float64(s.atEdges) / float64(max(s.Wall, 1)) }

func (s *Simulator) aboutEdges() string {
	return "Commands and pauses of " + units.Duration(s.atEdges) + " cross the edges of this part of the run, and the replay cannot follow those."
}
