package launch

import (
	"slices"
	"testing"
	"time"

	"clscope/workloads/trial"
)

func TestOnlyAClearEffectChangesTheConditions(t *testing.T) {
	for name, c := range map[string]struct {
		times [variations]float64
		want  variation
	}{
		"the pause explains it":             {[variations]float64{paced: 95, cold: 100, unpaced: 30, unpaced | cold: 35}, paced},
		"the cache explains it":             {[variations]float64{paced: 60, cold: 105, unpaced: 60, unpaced | cold: 100}, cold},
		"the device was not idle":           {[variations]float64{paced: 150, cold: 170, unpaced: 98, unpaced | cold: 130}, unpaced},
		"not idle, and without the data":    {[variations]float64{paced: 150, cold: 170, unpaced: 70, unpaced | cold: 98}, unpaced | cold},
		"page faults":                       {[variations]float64{paced: 50, untouched: 110}, untouched},
		"noise":                             {[variations]float64{paced: 60, cold: 64, unpaced: 65, unpaced | cold: 66}, paced},
		"an empty cache cannot make faster": {[variations]float64{paced: 150, cold: 100, unpaced: 150, unpaced | cold: 100}, paced},
	} {
		if got := timesOf(c.times).closestTo(100); got != c.want {
			t.Errorf("%s: got variation %d, want %d", name, got, c.want)
		}
	}
}

func timesOf(medians [variations]float64) *variationTimes {
	var times variationTimes
	for v, ns := range medians {
		if ns > 0 {
			times[v] = trial.Samples{ns}
		}
	}
	return &times
}

func TestStepsBetweenTwoVariationsAreTriedOnlyIfTheProgramLiesBetweenThem(t *testing.T) {
	const pause, mib = 100 * time.Microsecond, 1 << 20
	for name, c := range map[string]struct {
		times [variations]float64
		want  []Conditions
	}{
		"a part of the cache": {
			[variations]float64{paced: 73, cold: 124, unpaced: 72, unpaced | cold: 123},
			[]Conditions{{Pause: pause, Evicted: 4 * mib}, {Pause: pause, Evicted: 2 * mib}, {Pause: pause, Evicted: mib}, {Pause: pause}},
		},
		"a part of the pause": {
			[variations]float64{paced: 150, cold: 155, unpaced: 40, unpaced | cold: 45},
			[]Conditions{{Pause: pause}, {Pause: pause / 2}, {Pause: pause / 4}, {}},
		},
		"near enough":     {[variations]float64{paced: 73, cold: 105, unpaced: 72, unpaced | cold: 104}, nil},
		"always too fast": {[variations]float64{paced: 50, cold: 70, unpaced: 30, unpaced | cold: 45}, nil},
		"always too slow": {[variations]float64{paced: 200, cold: 300, unpaced: 150, unpaced | cold: 250}, nil},
	} {
		var got []Conditions
		times, pacing := timesOf(c.times), Conditions{Pause: pause}
		if slow, fast, ok := times.around(100, times.closestTo(100)); ok {
			got = between(slow.of(pacing, 4*mib), fast.of(pacing, 4*mib), minPauseOnGPU)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
