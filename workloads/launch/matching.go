package launch

import (
	"math"
	"slices"
	"time"

	"clscope/workloads/opencl"
	"clscope/workloads/trial"
)

const (
	// maxLaunchPart is the most of its launch that a kernel's time on an idle GPU is taken to include.
	maxLaunchPart = 50 * time.Microsecond
	// After a shorter pause, the launch was most likely waiting in the queue.
	minPause, minPauseOnGPU = 100 * time.Microsecond, 20 * time.Microsecond
	minEvicted              = 1 << 20
)

// Matched are conditions like those of a program.
type Matched struct {
	Conditions
	// These are the original's times without Evicted, without Untouched and without Pause.
	// Each is 0 unless that condition is set and makes the kernel clearly slower.
	WarmNS     int64 `json:"warm_ns"`
	TouchedNS  int64 `json:"touched_ns"`
	UnpausedNS int64 `json:"unpaused_ns"`
	// Unpaused is set if the program's pause is left out.
	Unpaused bool `json:"unpaused"`
	// QueuedNS is its time on a GPU behind other work. It is 0 unless that is much less than in the program.
	QueuedNS int64 `json:"queued_ns"`
}

func shortestPause(d *opencl.Device) time.Duration {
	if isGPU(d) {
		return minPauseOnGPU
	}
	return minPause
}

// pacing is how the program's launches followed the kernel before them.
func (o *Origin) pacing(d *opencl.Device) Conditions {
	if pause := time.Duration(o.PauseNS); pause >= shortestPause(d) {
		return Conditions{Pause: min(pause, MaxPause)}
	}
	return Conditions{Queued: true}
}

// MatchProgram sets the conditions under which the program ran the kernel. Its pause was
// measured. Whether the device was really idle in that pause, and the state of the cache and
// of new memory, show only in the kernel's time. So variations are tried if that differs.
func (r *Replay) MatchProgram(timer Timer, progress func()) (m Matched, err error) {
	defer func() { r.SetConditions(m.Conditions, timer) }()
	origin, device := r.executor.description.Origin, r.executor.context.Device
	if !origin.RanOn(&device.DeviceInfo) || len(r.executor.description.Steps) > 1 {
		return m, nil
	}
	m.Conditions = origin.pacing(device)
	m.Queued = m.Queued && !timer.Host // The host's clock cannot time one launch of several.
	// In a long kernel, noise would choose a variation, and that would then decide the
	// time of a much faster change.
	if origin.TimeNS <= 0 || origin.TimeNS >= int64(LongKernel) {
		return m, nil
	}
	r.SetConditions(m.Conditions, timer)
	search := matching{replay: r, timer: timer, progress: progress, program: float64(origin.TimeNS)}
	if m, err = search.match(m.Conditions); err != nil || m.Queued || r.pacer.spin == nil {
		return m, err
	}
	times, err := search.measure(3, time.Second/50, Conditions{Evicted: m.Evicted, Queued: true})
	if err == nil && times[0].Median() < (1-TimeTolerance)*search.program && search.launchExplains(times[0]) {
		m.QueuedNS = int64(times[0].Median())
	}
	return m, err
}

// matching is the search for the conditions that give the program's time.
type matching struct {
	replay   *Replay
	timer    Timer
	progress func()
	program  float64
}

func (s *matching) measure(minRounds int, budget time.Duration, all ...Conditions) ([]trial.Samples, error) {
	return trial.Plan{MinRounds: minRounds, MaxRounds: 31, Budget: budget}.Run(len(all), func(t trial.Trial) (float64, error) {
		s.progress()
		timing, err := s.replay.timeSettled(s.replay.Original, all[t.Candidate])
		return s.timer.Nanoseconds(timing), err
	})
}

// launchExplains reports whether times are below the program's by no more than a part of a launch.
func (s *matching) launchExplains(times trial.Samples) bool {
	return times.Median() < s.program && s.program-times.Median() < float64(maxLaunchPart)
}

const matchingRounds = 7

// walk measures steps that are in order of their effect, until one is near the program's
// time or past it, and returns the closest. They are not measured in turns, because a long
// pause or a large write would also slow the launch of the next step.
func (s *matching) walk(steps []Conditions) (closest Conditions, times trial.Samples, err error) {
	var first float64
	for i, step := range steps {
		samples, err := s.measure(matchingRounds, time.Second/20, step)
		if err != nil {
			return closest, times, err
		}
		miss := samples[0].Median() - s.program
		if i == 0 {
			first = miss
		}
		if i == 0 || closer(samples[0], times, s.program) {
			closest, times = step, samples[0]
		}
		if math.Abs(miss) <= TimeTolerance/4*s.program || miss*first < 0 {
			break
		}
	}
	return closest, times, nil
}

func (s *matching) match(pacing Conditions) (Matched, error) {
	r, device := s.replay, s.replay.executor.context.Device
	samples, err := s.measure(3, time.Second/10, pacing)
	if err != nil || near(samples[0].Median(), s.program) {
		return Matched{Conditions: pacing}, err
	}
	lacksLaunch := r.pacer.spin != nil && pacing.Pause > 0 && s.launchExplains(samples[0])
	all := make([]Conditions, untouched) // The variations below this one do not have its bit.
	if slices.ContainsFunc(r.writable, r.canBeUntouched) {
		all = make([]Conditions, variations)
	}
	for v := range all {
		all[v] = variation(v).of(pacing, BeyondCache(device))
	}
	r.keepEvictor(true)
	if samples, err = s.measure(matchingRounds, time.Second/4, all...); err != nil {
		return Matched{Conditions: pacing}, err
	}
	var times variationTimes
	copy(times[:], samples)
	chosen := times.closestTo(s.program)
	conditions, with := all[chosen], times[chosen]
	if slow, fast, ok := times.around(s.program, chosen); ok {
		chosen = slow
		conditions, with, err = s.walk(between(all[slow], all[fast], shortestPause(device)))
	} else if lacksLaunch && (chosen == paced || !near(with.Median(), s.program)) {
		conditions, with, err = s.walk(longerPauses(all[chosen&^unpaced]))
	}
	if err != nil {
		return Matched{Conditions: pacing}, err
	}
	without := func(other variation) int64 {
		if clearlySlower(with, times[other]) {
			return int64(times[other].Median())
		}
		return 0
	}
	m := Matched{Conditions: conditions, Unpaused: pacing.Pause > 0 && conditions.Pause == 0}
	if m.Evicted > 0 {
		m.WarmNS = without(chosen &^ cold)
	}
	if m.Untouched {
		m.TouchedNS = without(chosen &^ untouched)
	}
	if m.Pause > 0 {
		m.UnpausedNS = without(chosen | unpaced)
	}
	return m, nil
}

// variation is a set of changes to the program's pacing.
type variation int

const (
	cold variation = 1 << iota
	unpaced
	untouched
	variations
	paced variation = 0
)

func (v variation) of(pacing Conditions, beyondCache int) (c Conditions) {
	if v&unpaced == 0 {
		c = pacing
	}
	if v&cold != 0 {
		c.Evicted = beyondCache
	}
	c.Untouched = v&untouched != 0
	c.Queued = c.Queued && !c.Untouched // The launch before would touch the pages.
	return c
}

// between returns steps from slow to fast, which differ in the cache or in the pause.
func between(slow, fast Conditions, shortestPause time.Duration) []Conditions {
	steps := []Conditions{slow}
	for c := slow; c.Evicted/2 >= max(minEvicted, fast.Evicted); {
		c.Evicted /= 2
		steps = append(steps, c)
	}
	for c := slow; c.Pause/2 >= max(shortestPause, fast.Pause); {
		c.Pause /= 2
		steps = append(steps, c)
	}
	return append(steps, fast)
}

// longerPauses returns steps from c on, for a GPU. A program's own work may slow the next
// launch more than the replay's work does in the same time. No pause adds more than some
// tens of microseconds.
func longerPauses(c Conditions) []Conditions {
	const longest = 40 * time.Millisecond // More has no further effect.
	steps := []Conditions{c}
	for c.Pause > 0 && 2*c.Pause <= longest {
		c.Pause *= 2
		steps = append(steps, c)
	}
	return steps
}

// variationTimes has no samples for a variation that was not tried.
type variationTimes [variations]trial.Samples

// closestTo takes only changes that clearly affect the kernel's time, so that noise does
// not choose them.
func (times *variationTimes) closestTo(program float64) variation {
	chosen := paced
	for v := range variations {
		slows := func(change variation) bool { return v&change == 0 || clearlySlower(times[v], times[v&^change]) }
		differs := clearlySlower(times[v], times[chosen]) || clearlySlower(times[chosen], times[v])
		if slows(cold) && slows(untouched) && differs && closer(times[v], times[chosen], program) && !near(times[chosen].Median(), program) {
			chosen = v
		}
	}
	return chosen
}

// around returns two variations that differ only in the cache or in the pause, with the
// program's time between theirs. A program may push only a part of the data out of the
// cache, and may keep the device busy for a part of a pause. ok is false if there are no
// such two, or if the chosen variation is near enough.
func (times *variationTimes) around(program float64, chosen variation) (slow, fast variation, ok bool) {
	if near(times[chosen].Median(), program) {
		return 0, 0, false
	}
	pacedOnly := chosen &^ unpaced
	for _, pair := range [][2]variation{{pacedOnly | cold, pacedOnly &^ cold}, {pacedOnly, chosen | unpaced}, {chosen | cold, chosen &^ cold}} {
		if slow, fast := times[pair[0]], times[pair[1]]; clearlySlower(slow, fast) && fast.Median() < program && program < slow.Median() {
			return pair[0], pair[1], true
		}
	}
	return 0, 0, false
}

func closer(a, b trial.Samples, program float64) bool {
	return math.Abs(a.Median()-program) < math.Abs(b.Median()-program)
}

func near(ns, program float64) bool { return math.Abs(ns-program) <= TimeTolerance/2*program }

func clearlySlower(a, b trial.Samples) bool {
	const factor = 1.1
	return a.Median() > factor*b.Median() && a.Min() > factor*b.Min()
}
