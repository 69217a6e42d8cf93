package tune

import (
	"math"
	"slices"

	"clscope/workloads/launch"
	"clscope/workloads/trial"
)

// Failed is the output of a change that could not be run.
const Failed launch.Match = "failed"

// Result is what a tuning has found so far. A figure that is unknown is nil.
type Result struct {
	// BaselineNS is the original's time. Once there is a Best, it is from the same rounds.
	BaselineNS *int64 `json:"baseline_ns"`
	// BaselineTimes are the samples that BaselineNS is the median of.
	BaselineTimes trial.Samples `json:"-"`
	Experiments   []Experiment  `json:"experiments"`
	// Best is nil unless a change with the same output is clearly faster.
	Best *Best `json:"best"`
	// NotTried counts the changes that did not fit in the budget.
	NotTried int `json:"not_tried"`
	// Noise is set if a change seemed faster, and was not clearly so when measured again.
	Noise *Best `json:"within_noise,omitempty"`
}

// Experiment is one edit that was tried.
type Experiment struct {
	ID     ID     `json:"id"`
	Change string `json:"change"`
	// With is the change that it was added to, or "" if it was tried alone. The
	// time and the speed-up over the original are those of both together.
	With   string `json:"with,omitempty"`
	TimeNS *int64 `json:"time_ns"`
	// WithNS is the time without this edit, in the same rounds.
	WithNS  *int64       `json:"with_ns"`
	Speedup *float64     `json:"speedup"`
	Output  launch.Match `json:"output"`
	// MaxError is the largest relative error, if the output differs only by small ones.
	MaxError *float64 `json:"max_error"`
	// Problem is why it Failed.
	Problem string `json:"problem,omitempty"`
	// Chosen is set if it was clearly faster than the change that it was added to.
	Chosen bool `json:"chosen,omitempty"`
}

// Best is a change, as it was measured afresh in turns with the original.
type Best struct {
	IDs    []ID   `json:"ids"`
	Change string `json:"change"`
	TimeNS int64  `json:"time_ns"`
	// Times are the samples that TimeNS is the median of.
	Times trial.Samples `json:"-"`
	// Speedup is the original's median over TimeNS. Low and High hold it, and the 99 % interval
	// of the speed-ups in the single Rounds.
	Speedup  float64      `json:"speedup"`
	Low      float64      `json:"low"`
	High     float64      `json:"high"`
	Rounds   int          `json:"rounds"`
	Output   launch.Match `json:"output"`
	MaxError *float64     `json:"max_error"`
	Edits    Change       `json:"edits"`
	// Global and Local are the sizes after all edits.
	Global string `json:"global"`
	Local  string `json:"local"`
}

func (s *Subject) newBest(c candidate, final *trial.Final) *Best {
	speedup := final.BaselineTimes.Median() / max(final.LeaderTimes.Median(), 1)
	best := &Best{
		Change: c.change.String(), Edits: c.change, TimeNS: int64(final.LeaderTimes.Median()), Times: final.LeaderTimes, Rounds: len(final.LeaderTimes),
		Speedup: speedup, Low: min(speedup, final.Speedup.Low), High: max(speedup, final.Speedup.High), Output: c.output.Match, MaxError: maxError(c.output),
	}
	shape := c.change.Launch(s.Kernel).Range
	best.Global, best.Local = FormatSize(shape.Global), FormatSize(shape.Local)
	for _, e := range c.change {
		best.IDs = append(best.IDs, e.ID)
	}
	best.IDs = slices.Compact(best.IDs)
	return best
}

func maxError(c launch.Comparison) *float64 {
	if c.Match == launch.Same || c.Match == launch.Close || c.Match == launch.Differs && c.MaxError < launch.LargeError {
		return &c.MaxError
	}
	return nil
}

func (r *Result) setBaseline(times trial.Samples) {
	r.BaselineNS, r.BaselineTimes = knownNS(times.Median()), times
}

func knownNS(ns float64) *int64 {
	if math.IsNaN(ns) {
		return nil
	}
	return new(int64(ns))
}
