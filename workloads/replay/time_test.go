package replay

import (
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/trial"
)

func TestTimeVerdicts(t *testing.T) {
	// levels gives twenty launches at each time, in microseconds.
	levels := func(micros ...float64) (times trial.Samples) {
		for _, level := range micros {
			times = append(times, slices.Repeat([]float64{1000 * level}, 20)...)
		}
		return times
	}
	steady := launch.Origin{Device: "d", TimeNS: 100_000, TimeLowNS: 95_000, TimeHighNS: 110_000}
	varying := launch.Origin{Device: "d", TimeNS: 100_000, TimeLowNS: 70_000, TimeHighNS: 110_000}
	for _, c := range []struct {
		origin  launch.Origin
		times   trial.Samples
		verdict Verdict
		text    string
	}{
		{steady, levels(119), Matches, "119 µs, which matches the 100 µs"},
		{steady, levels(121), Differs, "121 µs, which does not match the 100 µs"},
		{steady, levels(79), Differs, "does not match"},
		{varying, levels(100), ProgramVaries, "the middle half took from 70.0 µs to 110 µs"},
		{varying, levels(65), ProgramVaries, "vary too much"},
		{varying, levels(40), Differs, "does not match"},
		{steady, levels(60, 60, 100, 60, 60), DeviceVaries, "moved from 60.0 µs to 100 µs"},
		{steady, levels(20, 20, 50, 20, 20), Differs, "does not match"},
		{steady, append(levels(60, 60), 100_000), Differs, "does not match"},
		{launch.Origin{Device: "d\u00a0", TimeNS: 60_000}, levels(60), Matches, "which matches"},
		{steady, nil, NotCompared, "replay is unknown"},
		{launch.Origin{Device: "d"}, levels(60), NotCompared, "in the program is unknown"},
		{launch.Origin{Device: "other", TimeNS: 60_000}, levels(60), NotCompared, "on another device"},
	} {
		r := NewResult(launch.Checked{}, c.times, &opencl.DeviceInfo{Name: "d"}, &c.origin)
		if text := strings.ReplaceAll(r.AboutTime(), "\u00a0", " "); r.Verdict != c.verdict || !strings.Contains(text, c.text) {
			t.Errorf("got %s: %s\nwant %s: %s", r.Verdict, text, c.verdict, c.text)
		}
	}
}

func TestOnlyAPauseThatWasMadeIsReported(t *testing.T) {
	const pause = 90 * time.Millisecond
	origin := &launch.Origin{PauseNS: int64(pause)}
	paused := launch.Matched{Conditions: launch.Conditions{Pause: pause}}
	for _, c := range []struct {
		matched launch.Matched
		kernel  time.Duration
		want    string
	}{
		{paused, time.Millisecond, "The program pauses before this kernel, so the device is left idle for 90.0 ms before each launch."},
		{paused, launch.LongKernel, ""},
		{launch.Matched{Unpaused: true}, time.Millisecond, "The program pauses for 90.0 ms before this kernel. The replay does not pause, since its time is then closer to the program's."},
	} {
		r := NewResult(launch.Checked{Matched: c.matched}, trial.Samples{float64(c.kernel)}, &opencl.DeviceInfo{}, origin)
		if got := r.AboutConditions(); got != c.want {
			t.Errorf("%+v with a kernel of %v: got %q", c.matched, c.kernel, got)
		}
	}
}
