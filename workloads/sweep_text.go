package workloads

import (
	"fmt"
	"slices"

	"clscope/internal/plain"
	"clscope/internal/units"
	"clscope/workloads/launch"
)

// This file has the words for a sweep that the report and the screen share.

// The results of Sweep.Mark.
const (
	MarkBest      = "best"
	MarkInUse     = "in use"
	MarkTied      = "tied"
	MarkDiffers   = "other output"
	MarkUnchecked = "unchecked"
)

// Mark labels a point, or returns "". No size is the best if another is tied with it.
func (s *Sweep) Mark(p SweepPoint) string {
	switch {
	case p.Differs:
		return MarkDiffers
	case p.Output == launch.Unknown:
		return MarkUnchecked
	case p.Local == s.InUse:
		return MarkInUse
	case p.Local == s.Best && s.tied() == 0:
		return MarkBest
	case p.Local == s.Best || p.Tied:
		return MarkTied
	}
	return ""
}

func (s *Sweep) count(matches func(SweepPoint) bool) (n int) {
	for _, p := range s.Points {
		if matches(p) {
			n++
		}
	}
	return n
}

func (s *Sweep) tied() int { return s.count(func(p SweepPoint) bool { return p.Tied }) }

// Headline is the result of a finished sweep in a few words.
func (s *Sweep) Headline() string {
	switch {
	case !s.Recommends():
		return "keep " + s.InUse
	case s.tied() > 0:
		return "faster: " + s.Best
	}
	return "best: " + s.Best
}

// Conclusion is the result of a finished sweep in sentences: first the advice, then
// what limits it. Each is one line of plain text.
func (s *Sweep) Conclusion() []string {
	return slices.DeleteFunc([]string{s.advice(), s.aboutUsers(), s.aboutVariation(), s.aboutOutput(), launch.Timer{Scale: s.TimerScale}.Sentence()}, func(text string) bool { return text == "" })
}

func sizeFlag(local string) string {
	if local == Auto {
		return "the driver's own choice (no --local)"
	}
	return "--local " + local
}

func (s *Sweep) advice() string {
	keep := "Best: keep " + sizeFlag(s.InUse) + ". "
	others := s.count(func(p SweepPoint) bool { return p.Local != s.InUse && p.Output.Agrees() })
	switch {
	case len(s.Points) == 1:
		return keep + "The kernel and its global size allow no other size."
	case s.Recommends() && s.tied() > 0:
		return fmt.Sprintf("Best: no single size. %d sizes are tied: their differences are within the noise. One of them is %s. %s",
			s.tied()+1, sizeFlag(s.Best), s.aboutFinal("It"))
	case s.Recommends():
		return "Best: " + sizeFlag(s.Best) + ". " + s.aboutFinal("It")
	case others == 0:
		return keep + "No other size was seen to give the same output."
	case s.Final != nil:
		return keep + "No other size is clearly faster. " + s.aboutFinal("The size that seemed fastest, "+s.Final.Local+",")
	}
	return keep + "No other size with the same output is faster."
}

func (s *Sweep) aboutFinal(subject string) string {
	f := s.Final
	if f == nil {
		return ""
	}
	return fmt.Sprintf("%s was measured again in %d rounds, and was %s× as fast as the size in use (99 %% interval: %s to %s×).",
		subject, f.Rounds, units.Number(f.Speedup), units.Number(f.Low), units.Number(f.High))
}

func (s *Sweep) aboutUsers() string {
	const named = 3
	switch {
	case len(s.Users) > 0:
		return "Other processes used the device during the sweep: " + NameUsers(s.Users, named) +
			". The result may not hold for an idle device; repeat the sweep when they have ended."
	case s.Users == nil && s.UsersProblem != "":
		return "It is unknown whether other processes used the device: " + plain.Line(s.UsersProblem) + "."
	}
	return ""
}

func (s *Sweep) aboutVariation() string {
	const varies = "The kernel's output varies from launch to launch with the same inputs and size"
	switch {
	case s.NoOutput && len(s.Points) > 1:
		return "With these arguments the kernel changes no buffer, so the comparison of outputs proves nothing. Give it other values with --arg."
	case s.Variation == launch.Close:
		return varies + ", by about a rounding error. Other sizes were allowed to differ by a few times as much."
	case s.Variation == launch.Reordered:
		return varies + ", but only in the order of its elements. Other sizes were compared in any order."
	case s.Variation == launch.Unknown:
		return varies + ", so other sizes cannot be checked. The cause may be atomics or a data race."
	}
	return ""
}

func (s *Sweep) aboutOutput() string {
	var text string
	if best := s.Point(s.Best); best != nil && best.Output == launch.Close {
		text = fmt.Sprintf("The output of %s is close to that of the size in use: %s.", s.Best, launch.HowClose(best.MaxError))
	}
	differing := s.count(func(p SweepPoint) bool { return p.Differs })
	if differing == 0 {
		return text
	}
	if text != "" {
		text += " "
	}
	return text + units.Plural(differing, "size") + " gave other output than the size in use, and such a size is never recommended. " +
		"If the output is meant to depend on the size, as with one sum for each work-group, compare the times yourself."
}
