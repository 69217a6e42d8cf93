package report

import (
	"time"

	"clscope/profiler/analysis"
	"clscope/profiler/whatif"
)

// jsonPredictions is the part of the report that comes from the simulator.
type jsonPredictions struct {
	WhatIf       jsonWhatIf     `json:"what_if"`
	Plan         []jsonStage    `json:"plan"`
	CriticalPath []jsonPathPart `json:"critical_path"`
}

type jsonWhatIf struct {
	Changes     []string       `json:"changes"`
	Wall        *time.Duration `json:"wall_ns"`
	Saving      *time.Duration `json:"saving_ns"`
	Tracing     *time.Duration `json:"tracing_ns"`
	ReplayError *float64       `json:"replay_error"`
	Caveats     []string       `json:"caveats"`
	Problem     *string        `json:"problem"`
}

type jsonStage struct {
	ID     string        `json:"id"`
	Wall   time.Duration `json:"wall_ns"`
	Saving time.Duration `json:"saving_ns"`
}

type jsonPathPart struct {
	Name  string        `json:"name"`
	Kind  string        `json:"kind"`
	Site  *jsonPlace    `json:"site"`
	Total time.Duration `json:"total_ns"`
}

func predictionsOf(a *analysis.Analysis, findings []analysis.Finding, options Options) jsonPredictions {
	s := options.simulator()
	w := jsonWhatIf{
		Changes:     each(options.WhatIf, nameOf),
		ReplayError: when(s.Replayed, s.ReplayError), Caveats: []string{},
	}
	if p := s.Predict(options.WhatIf...); p != nil {
		w.Wall, w.Saving, w.Tracing, w.Caveats = &p.Wall, &p.Saving, &p.Tracing, append(w.Caveats, p.Caveats...)
	} else {
		w.Problem = new(s.WhyNoPrediction(options.WhatIf...))
	}
	return jsonPredictions{
		w,
		each(Plan(s, findings), func(s *whatif.Stage) jsonStage { return jsonStage{s.Change.Name, s.Wall, s.Saving} }),
		each(CriticalPath(a, s), func(p *PathRow) jsonPathPart { return jsonPathPart{p.Name, p.Kind, placeOf(p.Place), p.Total} }),
	}
}
