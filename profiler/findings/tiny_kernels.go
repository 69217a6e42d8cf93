package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// minTinyKernels is the fewest that are reported. At least one in minTinyPart launches must be tiny.
const minTinyKernels, minTinyPart = 32, 4

// tinyKernels finds kernels that are shorter than the time it takes to launch them.
// It leaves idle time due to waits to syncPerLaunch, and long pauses to hostBound.
type tinyKernels struct {
	sample *whatif.Sample
	// candidates counts the launches that the rule has looked at.
	candidates    int64
	tiny          analysis.Occurrences
	running, idle time.Duration
	// shortPauses is host time before those kernels that an interpreter could explain.
	shortPauses time.Duration
	sites       analysis.Charges
}

func (r *tinyKernels) subscribe(on *deviceEvents) {
	r.sample = on.sample
	on.interval.add(r.interval)
}

func (r *tinyKernels) interval(v *analysis.Interval) {
	if waitedSingly(v) || v.Transfers > maxTransfersPerLaunch {
		return
	}
	r.candidates++
	// Each transfer between two kernels has its share of the idle time.
	commands := 1 + v.Transfers
	if idle := v.Idle.EnqueueCost(commands) / time.Duration(commands); v.Running < max(idle, emptyKernel) {
		r.tiny.Add(v.Example())
		r.sample.MarkCommand(v.Kernel, markTiny)
		r.running += v.Running
		r.idle += idle
		if host := v.Idle.Host / time.Duration(commands); host > analysis.EnqueueHostTime && host <= shortPause {
			r.shortPauses += host
		}
		r.sites.Add(v.Stack, v.Running+idle)
	}
}

func (r *tinyKernels) judge(e *evaluation, d *device) {
	n := r.tiny.Count
	saving := r.idle + min(r.running, emptyKernel*time.Duration(n))
	// On a busy machine, the scheduler causes a few long gaps.
	if d != e.main || n < minTinyKernels || minTinyPart*n < r.candidates || !e.worthReporting(saving) {
		return
	}
	summary := fmt.Sprintf("%s kernels ran for %s each, with %s between them. Launching them costs more than their work.",
		units.Count(n), mean(r.running, n), mean(r.idle, n))
	if r.running > r.idle {
		summary = fmt.Sprintf("%s kernels ran for %s each, about as long as an empty kernel, with %s between them.",
			units.Count(n), mean(r.running, n), mean(r.idle, n))
	}
	if account := e.analysis.Account(d.Device); account.OverheadVisible() {
		summary += " Part of the time between them is profiling overhead."
	}
	advice := "Do more in each launch: use a larger global size, loop inside the kernel, or merge consecutive kernels into one."
	otherKernels := d.spent(analysis.Kernel) - r.running
	f := e.add("tiny-kernels", summary, advice, r.tiny.Examples()...)
	f.fixedBy(mergeTinyKernels, "A trace cannot show how long the merged kernels take.")
	if e.addSites(f, roleLaunch, &r.sites); len(f.Sites) > 0 && f.Sites[0].Script {
		saving += r.shortPauses
		f.explains("host-bound")
	}
	e.setSaving(f.explains("kernel-bound", "queue-full", "work-group-size"), saving, saving > otherKernels)
}

// mergeTinyKernels adds each tiny kernel's work to the kernel that directly precedes it.
// Single launches are often delayed, so it judges all launches of a shape together.
func mergeTinyKernels(p *whatif.Plan) {
	times, tiny := map[*trace.Shape][]time.Duration{}, map[*trace.Shape]int{}
	for i, s := range p.Steps() {
		if s.Is(trace.KindKernel) {
			if times[s.Shape] = append(times[s.Shape], p.Running(i)); s.Has(markTiny) {
				tiny[s.Shape]++
			}
		}
	}
	for _, all := range times {
		slices.Sort(all)
	}
	isTiny := func(s *whatif.Step) bool {
		return s.Is(trace.KindKernel) && minTinyPart*tiny[s.Shape] >= len(times[s.Shape])
	}
	for first, i := range mergeable(p, isTiny, false) {
		p.SetRunning(first, p.Running(first)+workOfTinyKernel(p, i, times[p.Step(i).Shape]))
		removeMerged(p, i)
	}
}

// workOfTinyKernel is the time that a launch still needs when it is merged. sorted are the
// times of its shape. A launch that takes several times the median has more work, such as
// other data or a page fault. On a CPU, the longest ones have lost their core for a while,
// and the time of an empty kernel is far below emptyKernel.
func workOfTinyKernel(p *whatif.Plan, i int, sorted []time.Duration) time.Duration {
	const moreWork = 4
	took, median, empty := p.Running(i), sorted[len(sorted)/2], emptyKernel
	if p.Step(i).Shape.Device.RunsOnCPU() {
		took, empty = min(took, sorted[len(sorted)*99/100]), min(empty, cmp.Or(p.DriverCost(i).Bare, empty))
	}
	if took <= moreWork*median {
		took = median
	}
	return took - min(median, empty)
}
