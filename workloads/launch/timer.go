package launch

import (
	"math"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/workloads/opencl"
)

// Timer turns the Timing of a launch into the kernel's duration.
type Timer struct {
	// Host is set if the driver's timestamps are unusable. Durations then come from
	// the host's clock, and include the cost of the launch.
	Host bool `json:"host,omitempty"`
	// Scale is set if the timestamps are not nanoseconds, and is their length in
	// nanoseconds. Apple's driver gives ticks of 125/3 ns.
	Scale float64 `json:"scale,omitempty"`
}

// Nanoseconds is NaN if the duration is unknown.
func (t Timer) Nanoseconds(timing Timing) float64 {
	switch {
	case t.Host:
		return float64(timing.Host)
	case !timing.HasEvent:
		return math.NaN()
	case t.Scale != 0:
		return float64(timing.Event) * t.Scale
	}
	return float64(timing.Event)
}

const (
	// Timestamps are nanoseconds if a launch lasts between minRatio and maxRatio
	// times as long by the host's clock. That includes the cost of the launch.
	minRatio, maxRatio = 0.9, 1.5
	appleTick          = 125.0 / 3
)

func (t Timing) ratio() float64 { return float64(t.Host) / float64(max(t.Event, 1)) }

// chooseTimer checks the timestamps of some launches against the host's clock. If
// those launches are too short to tell, it runs a longer kernel of its own.
func (r *Replay) chooseTimer(launches []Timing) Timer {
	lowest := math.Inf(1)
	for _, t := range launches {
		if !t.HasEvent || t.ratio() < minRatio {
			return Timer{Host: true}
		}
		lowest = min(lowest, t.ratio())
	}
	if lowest <= maxRatio {
		return Timer{}
	}
	x := r.executor
	if x.timer == nil {
		x.timer = new(calibrate(x.context, x.queues[0]))
	}
	return *x.timer
}

// calibrate lengthens a kernel until the cost of launching it no longer counts.
func calibrate(c *opencl.Context, q *opencl.Queue) Timer {
	const longEnough, maxLaunches, enoughLong = 20 * time.Millisecond, 40, 5
	spin := newSpinner(c)
	if spin == nil {
		return Timer{Host: true}
	}
	defer spin.release()
	launch := func(rounds uint32) Timing {
		t, _ := TimeLaunch(c, q, spin.set(rounds), oneItem())
		return t
	}
	launch(0) // Some drivers compile now.
	var ratios []float64
	rounds := uint32(1 << 12)
	for range maxLaunches {
		t := launch(rounds)
		switch {
		case !t.HasEvent || t.ratio() < minRatio:
			return Timer{Host: true}
		case t.ratio() <= maxRatio:
			return Timer{}
		// On a busy machine a short kernel can also keep the host waiting for long.
		case (t.Host < longEnough || t.Event < longEnough/100) && rounds < 1<<30 && t.Host < 25*longEnough:
			rounds *= 2
		default:
			ratios = append(ratios, t.ratio())
		}
		if scale := commonScale(ratios); len(ratios) >= enoughLong && scale != 0 {
			return Timer{Scale: scale}
		}
	}
	return Timer{Host: true}
}

// commonScale is the lowest ratio if two more agree with it, and otherwise 0.
// Delays can only make a ratio higher.
func commonScale(ratios []float64) float64 {
	const agreeing, spread = 3, 1.05
	sorted := slices.Sorted(slices.Values(ratios))
	switch {
	case len(sorted) == 0:
		return 0
	case sorted[0] >= appleTick/spread && sorted[0] <= appleTick*spread*spread:
		return appleTick
	case len(sorted) >= agreeing && sorted[agreeing-1] <= sorted[0]*spread:
		return sorted[0]
	}
	return 0
}

// Sentence says how times were taken if that was not the usual way, and is
// otherwise "".
func (t Timer) Sentence() string {
	switch {
	case t.Host:
		return "The driver's timestamps are unusable, so the times come from the host's clock and include the cost of a launch."
	case t.Scale != 0:
		return "The driver's timestamps are not nanoseconds. The times were corrected with a factor of " + units.Number(t.Scale) + ", measured against the host's clock."
	}
	return ""
}
