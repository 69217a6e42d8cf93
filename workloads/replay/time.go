package replay

import (
	"fmt"
	"math"
	"strings"
	"time"

	"clscope/internal/plain"
	"clscope/internal/units"
	"clscope/workloads/launch"
	"clscope/workloads/trial"
)

// This file measures a replay's time, and compares it with the program's.

// Verdict is how the two times compare.
type Verdict string

// The verdicts.
const (
	// NotCompared means that a time is unknown, or is from another device.
	NotCompared Verdict = "unknown"
	Matches     Verdict = "matches"
	Differs     Verdict = "differs"
	// With these two, one side has no single time that the other could match.
	ProgramVaries Verdict = "program_varies"
	DeviceVaries  Verdict = "device_varies"
)

// Range is zero if it is unknown.
type Range struct {
	LowNS  int64 `json:"low_ns"`
	HighNS int64 `json:"high_ns"`
}

// DriftOf is the range over which the median of the samples moved while they were taken.
func DriftOf(times trial.Samples) Range {
	if low, high, ok := times.Drift(); ok {
		return Range{int64(low), int64(high)}
	}
	return Range{}
}

// Wide reports whether the range spans more than launch.TimeTolerance of a typical time.
func (r Range) Wide(typicalNS int64) bool {
	return float64(r.HighNS-r.LowNS) > launch.TimeTolerance*float64(typicalNS)
}

func (r Range) nearest(ns int64) int64 { return min(max(ns, r.LowNS), r.HighNS) }

func (r Range) String() string { return duration(r.LowNS) + " to " + duration(r.HighNS) }

func duration(ns int64) string { return units.Duration(time.Duration(ns)) }

func agrees(replayNS, programNS int64) bool {
	return math.Abs(float64(replayNS-programNS)) <= launch.TimeTolerance*float64(programNS)
}

// compareTimes says that a side varies only if that can explain the other side's time.
func (r Result) compareTimes() Verdict {
	switch {
	case r.TimeNS <= 0 || r.ProgramNS <= 0 || r.OtherDevice:
		return NotCompared
	case r.ProgramRange.Wide(r.ProgramNS) && agrees(r.TimeNS, r.ProgramRange.nearest(r.TimeNS)):
		return ProgramVaries
	case agrees(r.TimeNS, r.ProgramNS):
		return Matches
	case r.Drift.Wide(r.TimeNS) && agrees(r.Drift.nearest(r.ProgramNS), r.ProgramNS):
		return DeviceVaries
	}
	return Differs
}

// AboutTime gives the verdict, and the conditions of the replay.
func (r Result) AboutTime() string {
	replay, program := duration(r.TimeNS), duration(r.ProgramNS)
	var text string
	switch {
	case r.TimeNS <= 0:
		return "The time of the replay is unknown."
	case r.ProgramNS <= 0:
		text = fmt.Sprintf("The replay takes %s. The kernel's time in the program is unknown.", replay)
	case r.OtherDevice:
		text = fmt.Sprintf("The replay takes %s on %s. In the program, on another device, the kernel took %s.", replay, plain.Line(r.Device), program)
	case r.Verdict == Matches:
		text = fmt.Sprintf("The replay takes %s, which matches the %s in the program.", replay, program)
	case r.Verdict == ProgramVaries:
		text = fmt.Sprintf("The replay takes %s. The program's own launches vary too much to tell whether that matches their %s: the middle half took from %s.",
			replay, program, r.ProgramRange)
	case r.Verdict == DeviceVaries:
		text = fmt.Sprintf("The replay takes %s, and the program took %s. The device's speed varies too much to tell whether they match: the replay's median moved from %s while it was measured.",
			replay, program, r.Drift)
	default:
		cause := "A kernel takes longer on memory that was just allocated or uploaded, and beside other work. Or the device is faster now."
		if r.QueuedNS > 0 {
			cause = "The difference may lie in the launch, and not in the kernel."
		} else if r.TimeNS > r.ProgramNS {
			cause = "In the program, the kernel before may have left the data in a cache. Or the device is busier or slower now."
		}
		text = fmt.Sprintf("The replay takes %s, which does not match the %s in the program. %s", replay, program, cause)
	}
	return strings.TrimSpace(text + " " + r.AboutConditions())
}

// AboutConditions says what was done before each timed launch, if anything.
func (r Result) AboutConditions() string {
	var sentences []string
	switch {
	case r.Unpaused:
		sentences = append(sentences, "The program pauses for "+duration(r.ProgramPauseNS)+" before this kernel. The replay does not pause, since its time is then closer to the program's.")
	case r.PauseNS == 0:
	case r.PauseNS == min(r.ProgramPauseNS, int64(launch.MaxPause)):
		sentences = append(sentences, "The program pauses before this kernel, so the device is left idle for "+duration(r.PauseNS)+" before each launch.")
	default:
		sentences = append(sentences, "The program pauses for "+duration(r.ProgramPauseNS)+" before this kernel. The replay pauses for "+
			duration(r.PauseNS)+", since its time is then closer to the program's.")
	}
	if r.QueuedNS > 0 {
		sentences = append(sentences, "Behind other work, the kernel takes only "+duration(r.QueuedNS)+": on an idle GPU, its time can include a part of the launch.")
	} else if r.UnpausedNS > 0 {
		sentences = append(sentences, "Without pauses, the kernel takes "+duration(r.UnpausedNS)+".")
	}
	if r.EvictedBytes > 0 {
		sentences = append(sentences, "Before each launch, "+units.Bytes(uint64(r.EvictedBytes))+" of other data is written to push the kernel's data out of the cache, since that is closer to the program.")
	}
	if r.WarmNS > 0 {
		sentences = append(sentences, "With its data in the cache, the kernel takes "+duration(r.WarmNS)+".")
	}
	if r.TouchedNS > 0 {
		sentences = append(sentences, "The program allocates the kernel's output for each launch, and the time includes the page faults in that new memory.",
			"In memory that is used again, the kernel takes "+duration(r.TouchedNS)+".")
	}
	return strings.Join(sentences, " ")
}

// timeOriginal measures under the program's conditions for about so long.
func timeOriginal(replay *launch.Replay, checked *launch.Checked, budget time.Duration, progress func()) (times trial.Samples, err error) {
	if checked.Matched, err = replay.MatchProgram(checked.Timer, progress); err != nil {
		return nil, err
	}
	// A device's speed can change within a second, so the launches fill the whole time.
	const maxRounds, progressPeriod = 100_000, time.Second
	reported := time.Now()
	all, err := trial.Plan{MinRounds: 3, MaxRounds: maxRounds, Budget: budget}.Run(1, func(trial.Trial) (float64, error) {
		if time.Since(reported) > progressPeriod {
			progress()
			reported = time.Now()
		}
		timing, err := replay.TimeAsInProgram(replay.Original)
		return checked.Timer.Nanoseconds(timing), err
	})
	return all[0], err
}
