package tuner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"clscope/internal/plain"
	"clscope/internal/units"
	"clscope/profiler/kernelsource"
	"clscope/workloads"
	"clscope/workloads/launch"
	"clscope/workloads/replay"
	"clscope/workloads/saved"
	"clscope/workloads/tune"
)

// This file has the sentences of a result. Each is one line of plain text.

func duration(ns int64) string { return units.Duration(time.Duration(ns)) }

// Verdict is the result in a sentence or two.
func (k *Kernel) Verdict() string {
	switch b := k.Best; {
	case k.Problem != "":
		return "No result: " + plain.Line(k.Problem) + "."
	case b != nil:
		return fmt.Sprintf("Best: %s× as fast, from %s to %s, %s.", units.Number(b.Speedup), duration(*k.BaselineNS), duration(b.TimeNS), aboutOutput(b))
	case k.Noise != nil:
		return fmt.Sprintf("No change is clearly faster. One seemed so (%s), but its speed-up of %s to %s× is within the noise.",
			plain.Line(k.Noise.Change), units.Number(k.Noise.Low), units.Number(k.Noise.High))
	case len(k.Experiments) == 0:
		return "There was nothing to try on this kernel. With --vary you can try other values of a macro."
	}
	return "No change with the same output is clearly faster."
}

// Evidence says how the best change was measured, and what it means for the program.
func (k *Kernel) Evidence() string {
	b := k.Best
	if b == nil {
		return ""
	}
	text := fmt.Sprintf("It was measured afresh in %d rounds, in turns with the original (99 %% interval: %s to %s×).", b.Rounds, units.Number(b.Low), units.Number(b.High))
	if k.Share != nil && !k.Replay.OtherDevice && (k.WhatIf == nil || k.WhatIf.Problem != "") {
		text += fmt.Sprintf(" If the kernel's other launches gain as much, the program needs %s less device time.", units.Percent(*k.Share*(1-1/b.Speedup)))
	}
	return text
}

func aboutOutput(b *tune.Best) string {
	switch b.Output {
	case launch.Close:
		return "with an output that is close: " + launch.HowClose(*b.MaxError)
	case launch.Reordered:
		return "with the same output in another order"
	}
	return "with the same output"
}

func (k *Kernel) notes(o *opened, origin *launch.Origin, usersProblem string, tolerance float64) []string {
	notes := []string{k.aboutUsers(usersProblem)}
	for _, note := range o.Notes {
		if text, found := strings.CutPrefix(note, workloads.WarningNote+":"); found {
			notes = append(notes, "Warning:"+plain.Line(text))
		}
	}
	if r := k.Replay; origin != nil {
		if r.Output.Match == launch.Differs {
			notes = append(notes, r.AboutOutput())
		}
		if r.Verdict != replay.Matches && r.Verdict != replay.NotCompared {
			notes = append(notes, r.AboutTime())
		} else {
			notes = append(notes, r.AboutConditions())
		}
		for _, missing := range origin.NotSaved {
			notes = append(notes, plain.Line(missing))
		}
	}
	if origin == nil && k.Replay.Output.Match == launch.Differs {
		notes = append(notes, "The original's output differs from the file that expected names. The changes were compared with the original.")
	}
	notes = append(notes, k.aboutDrift(), k.aboutVariation(o), aboutInputs(&o.Subject), k.aboutRejected(tolerance), aboutSource(o.Subject.Program), o.Checked.Timer.Sentence())
	if k.NotTried > 0 {
		notes = append(notes, fmt.Sprintf("The time ran out before %s; --budget allows more.", units.Plural(k.NotTried, "more experiment")))
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

func (k *Kernel) aboutUsers(problem string) string {
	const named = 3
	switch {
	case len(k.Users) > 0:
		return "The device is busy. Other processes used it too: " + workloads.NameUsers(k.Users, named) + ". The times may not hold for an idle device; tune again when it is free."
	case k.Users == nil && problem != "":
		return "It is unknown whether other processes used the device: " + plain.Line(problem) + "."
	}
	return ""
}

func (k *Kernel) aboutDrift() string {
	if k.Best == nil {
		return ""
	}
	if drift := replay.DriftOf(k.Best.Times); drift.Wide(k.Best.TimeNS) {
		return fmt.Sprintf("The device's speed varies: the median of the best change moved from %s while it was measured. Expect a time in that range.", drift)
	}
	return ""
}

func (k *Kernel) aboutVariation(o *opened) string {
	const varies = "The kernel's output varies from launch to launch with the same inputs"
	cause := ". The cause may be a data race."
	if o.Subject.Kernel.Atomics {
		cause = ". The kernel uses atomics, whose order varies."
	}
	switch variation := o.Checked.Variation; {
	case o.Checked.NoOutput:
		return "This launch changes no buffer, so no change can be checked. Save another launch with extract --launch, or give other values with --arg."
	case variation == launch.Close:
		return varies + ", by about a rounding error, so a change may differ by a few times as much" + cause
	case variation == launch.Reordered:
		return varies + ", but only in the order of its elements, so outputs were compared in any order" + cause
	case variation == launch.Unknown:
		return varies + ", so no change can be checked or recommended" + cause
	case o.Subject.Kernel.Atomics && slices.ContainsFunc(k.Experiments, func(e tune.Experiment) bool { return e.Output == launch.Differs }):
		return "The kernel uses atomics. Its output did not vary here, but a change may differ only because their order does."
	}
	return ""
}

func aboutInputs(s *tune.Subject) string {
	var inputs, zeros int
	for _, arg := range s.Kernel.Args {
		if arg.Kind == launch.BufferArg && arg.Use&kernelsource.MayRead != 0 {
			if inputs++; s.Buffers[arg.Buffer].Parent == nil && s.Buffers[arg.Buffer].Contents.Fill == launch.Zero {
				zeros++
			}
		}
	}
	if zeros == 0 || zeros < inputs {
		return ""
	}
	return "Every buffer that the kernel reads holds only zeros, so an equal output proves little. Check the change on other data."
}

// aboutRejected names a change that is much faster than the best, and whose output
// only the user can judge.
func (k *Kernel) aboutRejected(tolerance float64) string {
	const muchFaster = 1.2
	var fastest *tune.Experiment
	least := muchFaster * cmp.Or(k.Best, &tune.Best{Speedup: 1}).Speedup
	for _, e := range k.Experiments {
		if (e.Output == launch.Unknown || e.Output == launch.Differs && e.MaxError != nil) && e.Speedup != nil && *e.Speedup > least {
			fastest, least = &e, *e.Speedup
		}
	}
	if fastest == nil {
		return ""
	}
	text := fmt.Sprintf("One change (%s) seems %s× as fast, but ", plain.Line(fastest.Change), units.Number(least))
	if fastest.Output == launch.Unknown {
		return text + "its output could not be checked."
	}
	enough := math.Pow(10, math.Ceil(math.Log10(*fastest.MaxError)))
	return text + fmt.Sprintf("its relative error of %.1e is above the tolerance of %g. If that is acceptable, use --tolerance %g.", *fastest.MaxError, tolerance, enough)
}

func aboutSource(p launch.Program) string {
	var described saved.Program
	for _, u := range p.Parts() {
		if u.Binary != nil {
			described.Binary = "binary"
		} else if u.IL != nil {
			described.IL = "il"
		}
	}
	return replay.Experiments(described)
}
