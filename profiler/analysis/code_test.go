package analysis_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
)

func line(n int) trace.Place { return tracetest.Line("/src/app.c", n, "main") }

func library(function string) trace.Place {
	return trace.Place{Function: function, Module: "/usr/lib/libblas.so", Installed: true}
}

// pause lets time pass, of which the thread runs for cpu.
func (p *program) pause(length, cpu trace.Time) {
	p.Pause(p.now, p.now+length, cpu)
	p.now += length
}

// launchAt enqueues the kernel at one line. It returns a function that waits for it at another.
func (p *program) launchAt(running trace.Time, stack ...trace.Place) (wait func(...trace.Place)) {
	begin := p.now
	event := p.At(stack...).Begin(p.kernel, begin, begin+us)
	p.now += us
	end := begin + 10*us + running
	return func(stack ...trace.Place) {
		p.At(stack...)
		p.call(trace.FuncFinish, max(end, p.now)+5*us-p.now, p.queue)
		endExactly(p.Script, event, [4]trace.Time{begin, begin, begin + 10*us, end}, p.now)
	}
}

func siteAt(t *testing.T, a *analysis.Analysis, n int) analysis.Site {
	t.Helper()
	for _, s := range a.Sites() {
		if s.Line == n {
			return s
		}
	}
	t.Fatalf("line %d is no site: %v", n, a.Sites())
	return analysis.Site{}
}

func d(t trace.Time) time.Duration { return time.Duration(t) }

func TestLinesThatLaunchOneKernelAreToldApart(t *testing.T) {
	p := newProgram(wire.Session{})
	for range 10 {
		p.launchAt(ms, library("axpy"), line(10))(line(11))
		p.launchAt(3*ms, library("axpy"), line(20))(line(21))
	}
	_, a := p.analyse(t)
	if got, want := siteAt(t, a, 20).Cost, (analysis.Cost{Calls: 10, Commands: 10, Call: d(10 * us), Device: d(30 * ms)}); got != want {
		t.Errorf("line 20 costs %+v, want %+v", got, want)
	}
	if wait := siteAt(t, a, 21); wait.Total() != d(50*us) || wait.Waiting != d(30*ms+90*us) {
		t.Errorf("the wait costs %+v, but only its wake-up is not the kernel's time", wait.Cost)
	}
	if sites := a.Sites(); sites[0].Line != 20 || sites[1].Line != 10 || sites[0].Actions[0].Name != "work" {
		t.Errorf("the order is %v", sites)
	}
}

func TestAPauseCountsOnlyWhileTheDeviceIsIdle(t *testing.T) {
	p := newProgram(wire.Session{})
	for range 4 {
		wait := p.launchAt(2*ms, line(10))
		p.pause(5*ms, 5*ms) // the kernel runs during 2.009 ms of it
		wait(line(12))
		p.pause(ms, 0)
		p.Stack = 0
		p.call(trace.FuncSetKernelArg, us)
		p.pause(7*ms, 0)
	}
	p.launchAt(ms, line(10))(line(12))
	_, a := p.analyse(t)
	pairs := a.PausePairs()
	if len(pairs) != 2 {
		t.Fatalf("the pairs are %+v", pairs)
	}
	for i, want := range []struct {
		before, after int
		idle          trace.Time
		computing     float64
	}{{12, 10, 32 * ms, 0}, {10, 12, 4 * (3*ms - 9*us), 1}} {
		got := pairs[i]
		share, known := got.ComputingShare()
		if got.Before.Line != want.before || got.After.Line != want.after || got.Idle != d(want.idle) || got.Count != 4 || !known || share != want.computing {
			t.Errorf("pair %d is %v to %v, %+v; want %+v", i, got.Before, got.After, got.PauseTime, want)
		}
		if after := siteAt(t, a, want.before).Pause; after != d(want.idle) {
			t.Errorf("line %d is followed by %v", want.before, after)
		}
	}
	if host := a.Summary().Devices[0].Time[analysis.Host]; host != pairs[0].Idle+pairs[1].Idle {
		t.Errorf("the pauses do not add up to the host's %v", host)
	}
	if longest := pairs[0].Longest; longest.Idle != d(8*ms) || longest.To-longest.From != 8*ms+us {
		t.Errorf("the longest is %+v", longest)
	}
}

func TestASharedHelperNamesTheCallerThatDiffers(t *testing.T) {
	p := newProgram(wire.Session{})
	check, launch := tracetest.Line("/src/util.c", 3, "check"), tracetest.Line("/src/util.c", 9, "launch")
	p.launchAt(ms, check, launch, line(10))(line(11))
	cheap := p.Stack
	p.launchAt(5*ms, check, launch, line(20))(line(11))
	if p.Stack != cheap {
		t.Fatal("the waits should share a stack")
	}
	_, a := p.analyse(t)
	var charges analysis.Charges
	for _, c := range a.StackCosts() {
		charges.Add(c.Stack, c.Device)
	}
	sites := a.SitesOf("", &charges)
	if len(sites) != 2 || sites[0].Line != 3 || sites[0].Time != d(6*ms) || !sites[0].Wrapper || len(sites[1].Via) != 0 {
		t.Fatalf("the sites are %+v", sites)
	}
	if via := sites[0].Via; len(via) != 2 || via[0].Line != 20 || via[1].Line != 10 {
		t.Errorf("the helper was reached through %v", via)
	}
	if callers := siteAt(t, a, 3).Callers; len(callers) != 1 || callers[0].Callers[0].Line != 20 || callers[0].Callers[0].Device != d(5*ms) {
		t.Errorf("the callers are %+v", callers)
	}
}

func TestChargesKeepTheCostliestOfManyStacks(t *testing.T) {
	p := newProgram(wire.Session{})
	for n := 1; n <= 300; n++ {
		p.At(line(n))
		p.call(trace.FuncFinish, us, p.queue)
	}
	_, a := p.analyse(t)
	var charges analysis.Charges
	for _, c := range a.StackCosts() {
		charges.Add(c.Stack, time.Duration(1+a.Site(c.Stack).Line%150))
	}
	if sites := a.SitesOf("", &charges); sites[0].Line%150 != 149 || sites[1].Line%150 != 149 {
		t.Errorf("the costliest are %v and %v", sites[0].Place, sites[1].Place)
	}
}

func TestTheCallTreeAddsUp(t *testing.T) {
	p := newProgram(wire.Session{})
	start := library("__libc_start_main")
	p.launchAt(ms, library("axpy"), line(10), start)(line(11), start)
	p.launchAt(2*ms, library("scal"), line(10), start)(line(11), start)
	_, a := p.analyse(t)
	names := func(f *analysis.Frame) (path []string) {
		for ; len(f.Children) > 0; f = f.Children[0] {
			path = append(path, f.Children[0].Name)
		}
		return path
	}
	root := a.CallTree(false)
	if got := names(root); !slices.Equal(got, []string{"main", "scal", "work"}) || root.Device != d(3*ms) || len(root.Children) != 2 {
		t.Errorf("the costliest path is %v, of %v", got, root.Device)
	}
	own := a.CallTree(true)
	if leaf := own.Children[0].Children[0]; !slices.Equal(names(own), []string{"main", "work"}) || leaf.Action.Commands != 2 {
		t.Errorf("without libraries it is %v, with %+v", names(own), leaf.Action)
	}
}

func TestFunctionsSeparateStartup(t *testing.T) {
	p := newProgram(wire.Session{})
	p.call(trace.FuncGetDeviceInfo, 7*ms)
	for i := range trace.Time(5) {
		p.launch(1, 10*us, ms)
		p.call(trace.FuncGetDeviceInfo, (i+1)*us)
	}
	_, a := p.analyse(t)
	f := a.Functions()[0]
	if f.Func != trace.FuncGetDeviceInfo || f.Count != 6 || f.Time.Total != d(7*ms+15*us) || f.Steady != d(15*us) || f.Time.P50() != d(3*us) || f.Longest.From != ms {
		t.Errorf("the first function is %+v", f)
	}
}

func TestWaitingForAFirstLaunchIsNotSteady(t *testing.T) {
	p := newProgram(wire.Session{})
	p.launch(1, 500*ms, ms)
	p.launch(9, 10*us, ms)
	_, a := p.analyse(t)
	if f := a.Functions()[0]; f.Func != trace.FuncFinish {
		t.Errorf("the first function is %v", f.Func)
	} else {
		near(t, "the steady time in clFinish", f.Steady, d(10*ms), 0.02)
	}
}

func TestABuildCostsWhereverTheDriverWorks(t *testing.T) {
	p := newProgram(wire.Session{})
	p.launch(5, 10*us, ms)
	compiled, linked := p.AddProgram(7, "-DN=1"), p.AddProgram(8, "")
	p.call(trace.FuncCreateProgramWithSource, ms)
	p.call(trace.FuncCompileProgram, 20*ms, compiled)
	p.call(trace.FuncLinkProgram, 3*ms, linked)
	p.call(trace.FuncGetProgramInfo, 50*ms, linked, 0x1165)
	p.call(trace.FuncGetProgramInfo, 9*ms, linked, 0x1162) // the number of devices
	p.kernel.Kernel = p.AddKernel(linked, trace.Kernel{Name: "crack"})
	p.launch(1, 30*ms, ms)
	_, a := p.analyse(t)
	builds := a.Builds()
	if len(builds) != 1 {
		t.Fatalf("the builds are %+v", builds)
	}
	b := builds[0]
	if b.Count != 1 || b.Program.Options != "-DN=1" || b.Building != d(24*ms) || b.Fetching != d(50*ms) || !slices.Equal(b.Kernels, []string{"crack"}) {
		t.Errorf("the build is %+v", b)
	}
	near(t, "the first launch's delay", b.Launching, d(30*ms), 0.001)
}

func TestTheLoopIsTimedOnTheDeviceWhenTheHostIsAhead(t *testing.T) {
	p := newProgram(wire.Session{})
	other := p.kernel
	other.Kernel = p.AddKernel(0, trace.Kernel{Name: "other"})
	free := p.now + 10*us
	ends := map[uint64][4]trace.Time{}
	for range 30 {
		for _, c := range []tracetest.Command{p.kernel, other, p.kernel} {
			ends[p.Begin(c, p.now, p.now+us)] = [4]trace.Time{p.now, p.now, free, free + ms}
			p.now, free = p.now+2*us, free+ms
		}
	}
	p.call(trace.FuncFinish, free+us-p.now, p.queue)
	for _, event := range slices.Sorted(maps.Keys(ends)) {
		endExactly(p.Script, event, ends[event], p.now)
	}
	_, a := p.analyse(t)
	l := a.Loop()
	want := []analysis.LoopStep{{Name: "work", Count: 2, Device: d(2 * ms), Call: d(2 * us)}, {Name: "other", Count: 1, Device: d(ms), Call: d(us)}}
	if l == nil || l.Iterations != 30 || l.Commands != 3 || l.Time.P50() != d(3*ms) || !slices.Equal(l.Steps, want) {
		t.Errorf("the loop is %+v", l)
	}
}

func TestAFunctionWithManySitesIsNoWrapper(t *testing.T) {
	p := newProgram(wire.Session{})
	for _, caller := range []trace.Place{line(37), line(39)} {
		for n := range 3 {
			p.At(tracetest.Line("/src/app.c", 10+n, "solve"), caller)
			p.call(trace.FuncFinish, us, p.queue)
		}
	}
	_, a := p.analyse(t)
	var charges analysis.Charges
	charges.Add(a.StackCosts()[0].Stack, 1)
	if site := a.SitesOf("", &charges)[0]; site.Wrapper || len(site.Via) != 1 {
		t.Errorf("the site is %+v", site)
	}
}
