package tuner

import (
	"slices"
	"strings"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/profile"
	"clscope/workloads/extract"
	"clscope/workloads/launch"
)

// Finding is a change to the program that no tuning of a kernel can make.
type Finding struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Advice string  `json:"advice"`
	Places []Place `json:"places"`
	// Saving is predicted, without the cost of tracing and of saving launches.
	Saving time.Duration `json:"saving_ns"`
	// Bound is set if the change adds a kernel, whose time is not known. It then saves less.
	Bound   bool     `json:"saving_is_bound"`
	Caveats []string `json:"caveats"`
}

// largestFinding returns the fix that saves most, or nil if none saves a good part of the
// loop. Saving the launches has lengthened the run, so severities do not count. Costs that
// are paid once are left out, because the program has run without its cache of binaries.
func largestFinding(v profile.View, saving []extract.Interval) (largest *Finding) {
	const minShare, minSaving = 0.1, time.Millisecond
	for _, f := range v.Findings() {
		if f.Fix == nil || f.Cause != "" || f.OneTime {
			continue
		}
		p := predictProgram(v.Simulator(), saving, f.Fix)
		if p.Saving == nil || *p.Saving < minSaving || float64(*p.Saving) < minShare*float64(f.Basis-totalOf(saving)) {
			continue
		}
		if f.ID == "rebuild" {
			p.Caveats = append(p.Caveats, "If the program uses PyOpenCL or OpenCV, their caches of binaries were off, so its builds took longer than usual.")
		}
		if largest == nil || *p.Saving > largest.Saving {
			largest = &Finding{f.ID, f.Title, f.Advice, placesOf(f.Sites), *p.Saving, f.Fix.AddsWork, p.Caveats}
		}
	}
	return largest
}

func placesOf(sites []analysis.FindingSite) []Place {
	const most = 3
	places := []Place{}
	for _, site := range sites {
		if len(places) == most {
			break
		}
		at := site.Place
		place := framePlace(launch.Frame{File: at.File, Line: at.Line, Function: at.Function, Module: at.Module}, "")
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// Says gives the prediction in sentences.
func (f *Finding) Says() string {
	text := "That is predicted to save " + units.Duration(f.Saving) + "."
	if f.Bound {
		text = "That saves up to " + units.Duration(f.Saving) + "."
	}
	return strings.Join(slices.Concat([]string{text}, f.Caveats, []string{"`clscope record` gives the details."}), " ")
}
