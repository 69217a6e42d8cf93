// Package whatif replays a run's graph to predict what a change would save.
//
// A Sample keeps a bounded part of the run. A Simulator replays it: first unchanged,
// which gives the error of every prediction and the critical path, and then with the
// edits of one or more changes. Predictions are for the program without tracing.
package whatif

import (
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/trace"
)

const (
	// MaxReplayError is the error of the unchanged replay past which nothing is predicted.
	MaxReplayError = 0.1
	// maxUnknownShare is the same limit for time in which the device's state is unknown.
	maxUnknownShare = 0.25
	// maxSlowdown bounds how much slower than the kept stretches the rest of a run is taken
	// to be. The time beyond that is likely other work, and no edit changes it.
	maxSlowdown = 2
)

// Run is what the analysis knows of the whole run.
type Run struct {
	// Wall is the time that was counted, and Unknown the part of it in which the device
	// may have been busy or idle.
	Wall, Unknown time.Duration
	// From and To bound that time. CutAtStart and CutAtEnd are set if the user has chosen
	// them, and the program also ran outside them. Ended is set if it ended at To.
	From, To                    trace.Time
	CutAtStart, CutAtEnd, Ended bool
}

// Simulator predicts the time of one run. It is independent of the trace and needs no
// lock, but only one goroutine may use it at a time.
type Simulator struct {
	Run
	// Problem says why nothing can be predicted, or is empty.
	Problem string
	// ReplayError is the error of the unchanged replay, as a share of the time from the
	// first command to the last. It is valid if Replayed is set.
	ReplayError float64
	Replayed    bool
	// Tracing is the part of Wall that the program would not need without clscope.
	Tracing time.Duration
	// Kept is the share of the run's calls that is replayed.
	Kept float64

	stretches []*stretch
	// untraced are their timings without tracing, and baselines their replays with those.
	untraced  [][]timing
	baselines []baseline
	// working is the time from the first command to the last, and tracingKnown is set
	// if the driver's part of Tracing was measured.
	working      time.Duration
	tracingKnown bool
	path         []PathPart
	// sampled is set if the stretches stand for others too. shapeTimes are those of the whole run.
	sampled    bool
	shapeTimes []shapeTime
	// atEdges is as Sample.missingAtEdges gives it.
	atEdges time.Duration
	// onCPU is set if any replayed command ran on a CPU device.
	onCPU bool

	// growth is how many times longer the loop has become since the replay.
	growth float64

	*scratch
}

// scratch is what a simulator reuses from one prediction to the next.
type scratch struct {
	replay replay
	plan   Plan
	// known has the results of savingOf.
	known map[string]saving
}

// NewSimulator replays the sample as it is now.
func NewSimulator(sample *Sample, run Run) *Simulator {
	s := &Simulator{Run: run, tracingKnown: true, growth: 1, scratch: &scratch{known: map[string]saving{}}}
	if s.stretches = sample.stretches(); len(s.stretches) == 0 {
		if s.Problem = "No command has device timestamps."; run.CutAtStart || run.CutAtEnd {
			s.Problem = "No command with device timestamps was enqueued in this part of the run."
		}
		return s
	}
	s.sampled, s.shapeTimes, s.atEdges = sample.stride > 1, sample.shapeTimes(), sample.missingAtEdges(run)
	s.onCPU = slices.ContainsFunc(s.stretches, (*stretch).runsOnCPU)
	if run.Ended {
		s.stretches[len(s.stretches)-1].until = run.To
	}
	var traced, untraced, wrong time.Duration
	var calls int64
	path := pathTotals{}
	for _, st := range s.stretches {
		if !s.play(st, st.timings, nil) {
			s.Problem = "The recorded timestamps contradict the order of the commands."
			return s
		}
		path.add(&s.replay)
		measured, working := st.measured(), st.working()
		excess := s.replay.length() - measured
		traced += st.weighted(s.replay.length())
		wrong += st.weighted(excess.Abs())
		s.working += st.weighted(working)
		calls += st.calls

		p := Plan{st, slices.Clone(st.timings)}
		s.tracingKnown = p.removeTracing() && s.tracingKnown
		s.replay.run(&p)
		s.untraced, s.baselines = append(s.untraced, p.timings), append(s.baselines, baseline{s.replay.length(), working + s.replay.length() - measured, excess})
		untraced += st.weighted(s.replay.length())
	}
	s.Replayed, s.ReplayError = true, float64(wrong)/float64(max(s.working, 1))
	s.Tracing, s.Kept = min(max(0, traced-untraced), s.Wall), float64(calls)/float64(sample.total.calls)
	s.completePath(path)
	switch s.path = path.sorted(); {
	case s.edgeShare() > maxEdgeShare:
		s.Problem = s.aboutEdges() + " Choose a longer part."
	case s.unknownShare() > maxUnknownShare:
		s.Problem = s.aboutUnknown()
	case s.ReplayError > MaxReplayError:
		s.Problem = fmt.Sprintf("The replay of the unchanged run is off by %s, which is more than %s.", units.Percent(s.ReplayError), units.Percent(MaxReplayError))
	}
	return s
}

// maxGrowth is how much a run may grow before it is replayed again.
const maxGrowth = 1.25

// Extended returns the simulator for a run that has gone on, on the assumption that its
// loop has stayed the same. That costs next to nothing. It returns nil if the run has
// grown too much.
func (s *Simulator) Extended(run Run) *Simulator {
	loop := s.working
	if !s.Replayed {
		loop = s.Wall
	}
	growth := 1 + float64(run.Wall-s.Wall)/float64(max(loop, 1))
	if growth > maxGrowth {
		return nil
	}
	extended := *s
	extended.Run, extended.growth, extended.Kept = run, growth, s.Kept/growth
	extended.Tracing, extended.working = scale(s.Tracing, growth), scale(s.working, growth)
	return &extended
}

func (s *Simulator) unknownShare() float64 {
	return min(1, float64(s.Unknown)/float64(max(s.working, 1)))
}

func (s *Simulator) aboutUnknown() string {
	return "It is unknown what the device did for " + units.Duration(s.Unknown) + ", and its commands span " + units.Duration(s.working) + "."
}

// stretches joins the blocks, and gives each stretch its weight. Those in which no
// command has timestamps are left out, so their time stays as it was measured.
func (s *Sample) stretches() (all []*stretch) {
	var kept extent
	for rest := s.blocks; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].continues {
			n++
		}
		st := newStretch(rest[:n])
		st.setBareDelays(s.trace.Devices)
		all, rest = append(all, st), rest[n:]
	}
	if s.stride > 1 && len(all) > 1 {
		// The first stretch has the start-up, and stands only for itself.
		for _, st := range all[1:] {
			kept.time, kept.calls = kept.time+st.time, kept.calls+st.calls
		}
		byTime := float64(s.working.time-all[0].time-s.oneTimeSteps(s.blocks[1:])) / float64(max(kept.time, 1))
		byCalls := float64(s.working.calls-all[0].calls) / float64(max(kept.calls, 1))
		for _, st := range all[1:] {
			st.weight = max(1, min(byTime, maxSlowdown*byCalls))
		}
	}
	return slices.DeleteFunc(all, func(st *stretch) bool { return len(st.byStop) == 0 })
}

func (s *stretch) weighted(d time.Duration) time.Duration { return scale(d, s.weight) }

// scale does not overflow, whatever times a damaged capture has.
func scale(d time.Duration, factor float64) time.Duration {
	const longest = float64(10_000 * time.Hour)
	return time.Duration(max(-longest, min(float64(d)*factor, longest)))
}

// measured is the time that a replay should take. Where the device was still busy with
// earlier commands, the stretch's own time begins after those.
func (s *stretch) measured() time.Duration {
	end := s.lastStop()
	for i := range s.steps {
		end = max(end, s.steps[i].End)
	}
	return end.Sub(s.backlog)
}

// working is the time from the first command's start to the last one's end.
func (s *stretch) working() time.Duration {
	return max(0, s.lastStop().Sub(s.steps[s.byStop[0]].Start))
}

// lastStop leaves out the commands that ended after the program.
func (s *stretch) lastStop() trace.Time {
	if last := s.lastEndedBy(s.until); last != none {
		return s.steps[last].Stop
	}
	return s.origin
}

func (s *stretch) runsOnCPU() bool {
	return slices.ContainsFunc(s.byStop, func(i int32) bool { return s.steps[i].Shape.Device.RunsOnCPU() })
}

// play replays a stretch with the edits of the changes, and reports whether that was possible.
func (s *Simulator) play(st *stretch, timings []timing, changes []*Change) bool {
	s.plan = Plan{st, append(s.plan.timings[:0], timings...)}
	for _, c := range changes {
		c.Edit(&s.plan)
	}
	s.replay.run(&s.plan)
	return s.replay.complete
}
