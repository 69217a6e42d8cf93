package analysis

import (
	"clscope/profiler/race"
	"clscope/profiler/trace"
)

// measurements is the second stage of the analysis: see handover.go. It may read the
// trace, and nothing of the accounting.
type measurements struct {
	trace *trace.Trace
	code  code
	data  *dataFlow
	races *race.Detector
	// activity is nil without an observer.
	activity *Activity
}

func (m *measurements) take(b *stepBlock) {
	next := 0
	for i := range b.steps {
		s := &b.steps[i]
		for ; next < int(s.stretchesBefore); next++ {
			m.activity.takeStretch(&b.stretches[next])
		}
		if s.starts != nil {
			m.start(s.starts)
		}
		m.races.Step(s.Step.Step)
		m.code.take(m.trace, s)
		m.data.take(&s.Step, s.counted)
		if m.activity != nil {
			m.activity.takeStep(&s.Step, s.counted)
		}
	}
	for ; next < len(b.stretches); next++ {
		m.activity.takeStretch(&b.stretches[next])
	}
}

// start forgets what was found before a change of a setting.
func (m *measurements) start(next *Activity) {
	m.data.restart()
	m.races = race.New(m.trace)
	if next.observer != nil {
		m.activity = next
		next.observer.Start(next)
	}
}
