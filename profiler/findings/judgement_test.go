package findings_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
)

// build adds the first build of a new program from source.
func (s *scripted) build(hash uint64, takes time.Duration) (program uint64) {
	program = s.AddProgram(hash, "")
	s.Did(trace.FuncBuildProgram, s.now, s.now.Add(takes), program)
	s.now = s.now.Add(takes)
	return program
}

func (s *scripted) write(flags trace.Flags, bytes uint64, takes time.Duration) {
	s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Flags: flags, Operands: trace.Operands{Bytes: bytes, Host: 1 << 30}}, takes)
}

func cpu() trace.DeviceInfo {
	device := tracetest.GPU()
	device.Type, device.SharesHostMemory, device.ComputeUnits = trace.DeviceCPU, true, 8
	return device
}

func (l list) wantSymptom(t testing.TB, id, cause string) {
	t.Helper()
	if f := l.want(t, id, analysis.Info); f.Cause != cause {
		t.Errorf("%s is no symptom of %s:%v", id, cause, l)
	}
}

func TestStartupHidesNothing(t *testing.T) {
	for name, around := range map[string]struct{ build, before, after time.Duration }{
		"warm":                       {build: ms},
		"cold":                       {build: 1500 * ms},
		"long steps around the loop": {build: ms, before: 900 * ms, after: 900 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(tracetest.GPU())
			s.build(9, around.build)
			s.write(0, 4096, 5*us)
			s.finish()
			s.now = s.now.Add(around.before)
			for range 4000 {
				s.launch(2 * us)
				s.now = s.now.Add(10 * us)
			}
			s.finish()
			s.now = s.now.Add(around.after)
			s.call(trace.FuncGetDeviceInfo)
			found := s.findings(t)
			found.wantTop(t, "tiny-kernels")
			if f := found.want(t, "tiny-kernels", analysis.Warn); f.WholeRun || f.Share() < 0.9 {
				t.Errorf("it is judged as %.2f of %v", f.Share(), f.Basis)
			}
		})
	}
}

func TestWorkThatIsNoLoopIsJudgedAgainstTheRun(t *testing.T) {
	s := script(tracetest.GPU())
	s.build(9, 400*ms)
	s.enqueue(tracetest.Command{Global: trace.Extent{1 << 20}, Local: trace.Extent{1}}, 10*ms)
	s.finish()
	if f := s.findings(t).want(t, "work-group-size", analysis.Info); !f.WholeRun || f.Basis < 400*ms {
		t.Errorf("it is judged against %v", f.Basis)
	}
}

func TestOneLargeUploadHasASaving(t *testing.T) {
	s := script(tracetest.GPU())
	s.write(0, 3<<30, 400*ms)
	for range 20 {
		s.launch(ms)
		s.blockingRead(5 * us)
	}
	if f := s.findings(t).want(t, "transfer-bound", analysis.Info, "outside any loop"); !f.WholeRun || f.MaxSaving < 400*ms {
		t.Errorf("it saves %v of %v", f.MaxSaving, f.Basis)
	}
}

func TestCopiesAreJudgedByTheirShareOfTheLoop(t *testing.T) {
	copying := func(percent time.Duration) list {
		s := script(cpu())
		for range 50 {
			s.write(0, 16<<20, percent*100*us)
			s.launch((100 - percent) * 100 * us)
		}
		s.finish()
		return s.findings(t)
	}
	copying(10).wantNo(t, "transfer-bound")
	if f := copying(40).want(t, "transfer-bound", analysis.Info); f.Share() < 0.39 || f.Share() > 0.41 {
		t.Errorf("copies of 40 %% save %.2f", f.Share())
	}
	if f := copying(54).want(t, "transfer-bound", analysis.Warn); !strings.HasPrefix(f.Advice, "Map buffers") {
		t.Errorf("the device shares the host's memory, and the advice is: %s", f.Advice)
	}
}

func TestCopiesOnTheDeviceGetTheirOwnAdvice(t *testing.T) {
	s := script(tracetest.GPU())
	for range 50 {
		s.launch(700 * us)
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueCopyBuffer, Operands: trace.Operands{Bytes: 1 << 28}}, 300*us)
	}
	s.finish()
	if f := s.findings(t).want(t, "transfer-bound", analysis.Warn, "one buffer to another"); !strings.HasPrefix(f.Advice, "Swap") {
		t.Error(f.Advice)
	}
}

func TestAnOrdinaryBlockingReadIsNoHiddenWait(t *testing.T) {
	s := script(tracetest.GPU())
	for range 50 {
		for range 10 {
			s.launch(ms)
		}
		s.blockingRead(50 * us)
	}
	s.findings(t).wantNo(t, "hidden-wait")
}

func TestAPuzzlingReadIsASymptomOfItsKernel(t *testing.T) {
	s := script(tracetest.GPU())
	s.launch(500 * ms)
	s.blockingRead(50 * us)
	found := s.findings(t)
	found.wantTop(t, "kernel-bound")
	found.wantSymptom(t, "hidden-wait", "kernel-bound")
}

func TestWaitingIsASymptomOfHostWork(t *testing.T) {
	s := script(tracetest.GPU())
	for range 100 {
		s.launch(ms)
		s.finish()
		s.now = s.now.Add(900 * us)
	}
	found := s.findings(t)
	found.wantTop(t, "host-bound")
	found.wantSymptom(t, "sync-per-launch", "host-bound")
	if found[0].Severity != analysis.Warn || found[1].Severity == analysis.Warn {
		t.Errorf("one cause must give one warning:%v", found)
	}
}

func TestBusyMachineCausesNoWarning(t *testing.T) {
	t.Run("slow wake-ups", func(t *testing.T) {
		s := script(cpu())
		for i := range 200 {
			s.launch(ms)
			begin := s.now
			s.now = s.free.Add(10*us + time.Duration(i%2)*3*ms)
			s.Did(trace.FuncFinish, begin, s.now, s.queue)
			s.endAll()
		}
		found := s.findings(t)
		found.want(t, "sync-per-launch", analysis.Info)
		found.wantNoWarning(t)
	})
	t.Run("lost time slices", func(t *testing.T) {
		pausing := func(cpuTime time.Duration) list {
			s := script(cpu())
			s.At(at(1))
			for i := range 2000 {
				if s.launch(50 * us); i%50 == 49 {
					s.finish()
					s.Pause(s.now, s.now.Add(4*ms), trace.Time(cpuTime))
					s.now = s.now.Add(4 * ms)
				}
			}
			return s.findings(t)
		}
		pausing(20 * us).wantNoWarning(t)
		pausing(4*ms).want(t, "host-bound", analysis.Warn, "computed")
	})
}

func TestUnsureLaunchSizesPointToAnExperiment(t *testing.T) {
	for name, c := range map[string]struct {
		device trace.DeviceInfo
		kernel trace.Kernel
	}{
		"long work-items on a CPU":   {cpu(), trace.Kernel{}},
		"a kernel with local memory": {tracetest.GPU(), trace.Kernel{LocalBytes: 4096}},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(c.device)
			c.kernel.Name, c.kernel.MaxGroup, c.kernel.GroupMultiple = "search", 1024, 32
			s.kernel = s.AddKernel(0, c.kernel)
			for range 20 {
				s.enqueue(tracetest.Command{Global: trace.Extent{8192}, Local: trace.Extent{1}}, 5*ms)
			}
			s.finish()
			f := s.findings(t).want(t, "work-group-size", analysis.Info)
			if f.SavingKnown || !f.NeedsExperiment || !strings.Contains(f.Advice, "clscope tune") || strings.Contains(f.Advice, "NULL") {
				t.Errorf("it promises %v, and advises: %s", f.MaxSaving, f.Advice)
			}
		})
	}
}

// The driver releases each buffer later, so no call shows the page faults.
func TestBoundOfChurnIncludesPageFaultsInsideKernels(t *testing.T) {
	const bytes, rounds, faults = 16 << 20, 50, 4 * ms
	s := script(cpu())
	for id := uint64(1000); id < 1000+rounds; id++ {
		s.call(trace.FuncCreateBuffer, id, bytes)
		s.enqueue(tracetest.Command{Buffers: []uint64{id}}, 5*ms+faults)
		s.call(trace.FuncReleaseMemObject, id, bytes)
	}
	s.finish()
	if f := s.findings(t).want(t, "buffer-churn", analysis.Warn, "page faults"); f.MaxSaving < (rounds-1)*faults {
		t.Errorf("the bound is %v, and a pool would save %v", f.MaxSaving, (rounds-1)*faults)
	}
}

// The kernel takes 9 ms, and the samples say how much of that is in the operating system.
func TestSystemTimeDecidesWhetherChurnExplainsAKernel(t *testing.T) {
	const bytes, rounds, kernel, period, cores = 16 << 20, 200, 9 * ms, 200 * ms, 4
	run := func(system float64) list {
		s := script(cpu())
		for id := uint64(1000); id < 1000+rounds; id++ {
			s.call(trace.FuncCreateBuffer, id, bytes)
			s.enqueue(tracetest.Command{Buffers: []uint64{id}}, kernel)
			s.call(trace.FuncReleaseMemObject, id, bytes)
		}
		s.finish()
		inSystem := time.Duration(system * float64(cores*period))
		for at := trace.Time(0); at.Add(period) < s.now; at = at.Add(period) {
			s.Note(s.Host(s.now), wire.Note{Neighbours: &wire.Neighbours{
				Stream: 1, Device: s.device, Source: "script", From: s.Host(at), To: s.Host(at.Add(period)),
				Own: &trace.CPUTime{User: cores*period - inSystem, System: inSystem},
			}})
		}
		return s.findings(t)
	}
	few := run(0.02)
	few.wantTop(t, "kernel-bound")
	few.wantNoWarning(t)
	many := run(0.5)
	many.wantSymptom(t, "kernel-bound", "buffer-churn")
	if p := many.want(t, "buffer-churn", analysis.Warn, "page faults").Predicted; p == nil || (p.Saving-rounds*kernel/2).Abs() > 3*kernel {
		t.Errorf("predicted %+v, and page faults take %v", p, rounds*kernel/2)
	}
}

func TestLoadingDataAfterAWarmUpHidesNoFindingOfTheLoop(t *testing.T) {
	s := script(tracetest.GPU())
	s.launch(20 * us)
	s.finish()
	s.now = s.now.Add(100 * ms)
	for range 2000 {
		s.launch(20 * us)
		s.finish()
	}
	found := s.findings(t)
	found.want(t, "host-bound", analysis.Info, "1 pause")
	found.want(t, "sync-per-launch", analysis.Warn)
	found.wantTop(t, "sync-per-launch")
}

func TestSlowBuild(t *testing.T) {
	building := func(takes time.Duration, fetches bool) list {
		s := script(tracetest.GPU())
		program := s.build(9, takes)
		s.kernel = s.AddKernel(program, trace.Kernel{Name: "render", MaxGroup: 1024, GroupMultiple: 32})
		if fetches {
			s.Did(trace.FuncGetProgramInfo, s.now, s.now.Add(ms), program)
			s.now = s.now.Add(ms)
		}
		s.launch(50 * ms)
		s.finish()
		return s.findings(t)
	}
	building(300*ms, false).wantNo(t, "slow-build")
	building(time.Second, false).want(t, "slow-build", analysis.Info)
	if f := building(5*time.Second, false).want(t, "slow-build", analysis.Warn, "render"); !strings.Contains(f.Advice, "clCreateProgramWithBinary") {
		t.Error(f.Advice)
	}
	if f := building(5*time.Second, true).want(t, "slow-build", analysis.Info); !strings.Contains(f.Advice, "likely has a cache") {
		t.Error(f.Advice)
	}
}

func TestContextsInTheLoopAreSlowCalls(t *testing.T) {
	creating := func(contexts int) list {
		s := script(tracetest.GPU())
		for i := range 20 {
			if i <= contexts {
				s.Did(trace.FuncCreateContext, s.now, s.now.Add(50*ms))
				s.now = s.now.Add(50 * ms)
			}
			s.launch(ms)
			s.finish()
		}
		return s.findings(t)
	}
	creating(1).wantNo(t, "slow-call")
	creating(10).want(t, "slow-call", analysis.Warn, "after it had run kernels, 10 times")
	creating(2).want(t, "slow-call", analysis.Warn, "2 times")
}

func TestRebuildsAreASymptomOfNewContexts(t *testing.T) {
	s := script(cpu())
	program := s.AddProgram(9, "")
	for range 8 {
		s.call(trace.FuncCreateContext)
		s.Did(trace.FuncBuildProgram, s.now, s.now.Add(70*ms), program)
		s.now = s.now.Add(70 * ms)
		s.launch(10 * ms)
		s.finish()
		s.call(trace.FuncReleaseContext)
	}
	found := s.findings(t)
	found.wantTop(t, "slow-call")
	found.wantSymptom(t, "rebuild", "slow-call")
}

func TestFewGroupsAreAWarningOnlyIfTheyAreTheTime(t *testing.T) {
	summing := func(takes time.Duration) list {
		s := script(tracetest.GPU())
		for range 20 {
			s.launch(5 * ms)
			s.enqueue(tracetest.Command{Global: trace.Extent{256}, Local: trace.Extent{256}}, takes)
		}
		s.finish()
		return s.findings(t)
	}
	summing(2 * ms).wantNoWarning(t)
	if f := summing(20*ms).want(t, "work-group-size", analysis.Warn, "only 1 work-group"); !strings.Contains(f.Advice, "partial result") {
		t.Error(f.Advice)
	}
}

func TestTransfersAreSymptomsOfAStepOnTheHost(t *testing.T) {
	s := script(tracetest.GPU())
	for range 30 {
		s.write(0, 32<<20, 8*ms)
		s.launch(100 * us)
		s.blockingRead(ms)
		s.now = s.now.Add(20 * ms)
	}
	found := s.findings(t)
	found.wantTop(t, "host-bound")
	found.wantSymptom(t, "pageable-transfer", "host-bound")
}

func TestBoundOfSlowCallsCoversTheirCure(t *testing.T) {
	var runs [2]*scripted
	for slow := range runs {
		s := script(tracetest.GPU())
		for range 1000 {
			if s.launch(20 * us); slow == 1 {
				s.Did(trace.FuncCreateKernel, s.now, s.now.Add(165*us))
				s.now = s.now.Add(165 * us)
			}
		}
		s.finish()
		runs[slow] = s
	}
	saved := runs[1].now.Sub(runs[0].now)
	if f := runs[1].findings(t).want(t, "slow-call", analysis.Warn); f.MaxSaving < saved*99/100 || f.MaxSaving > saved*11/10 {
		t.Errorf("the bound is %v, and keeping the kernel saves %v", f.MaxSaving, saved)
	}
}

func TestOneSlowQueryIsNoSlowCall(t *testing.T) {
	s := script(tracetest.GPU())
	for i := range 1000 {
		s.launch(30 * us)
		if s.call(trace.FuncSetKernelArg); i%100 == 0 {
			s.Did(trace.FuncSetKernelArg, s.now, s.now.Add(8*ms))
			s.now = s.now.Add(8 * ms)
		}
	}
	s.finish()
	s.findings(t).wantNo(t, "slow-call")
}

func TestWorkBetweenQueriesIsNoSleepPoll(t *testing.T) {
	polling := func(cpuTime time.Duration) list {
		s := script(tracetest.GPU())
		for range 20 {
			event := s.enqueue(tracetest.Command{Flags: trace.HasEvent}, ms)
			s.call(trace.FuncGetEventInfo, event)
			s.Pause(s.now, s.now.Add(5*ms), trace.Time(cpuTime))
			s.now = s.now.Add(5 * ms)
			s.call(trace.FuncGetEventInfo, event)
			s.endAll()
		}
		return s.findings(t)
	}
	polling(5*ms).wantNo(t, "sleep-poll")
	if f := polling(10*us).want(t, "sleep-poll", analysis.Warn, "20 ends"); f.MaxSaving < 79*ms || f.MaxSaving > 81*ms {
		t.Errorf("the bound is %v, for 20 ends that were 4 ms late", f.MaxSaving)
	}
}

func TestSharedQueueNeedsNarrowIndependentKernels(t *testing.T) {
	sharing := func(items, buffers uint64) list {
		s := script(tracetest.GPU())
		for i := range uint64(60) {
			s.Switch(1, 200+uint32(i%3))
			s.enqueue(tracetest.Command{Global: trace.Extent{items}, Local: trace.Extent{128}, Buffers: []uint64{1000 + i%buffers}}, ms)
		}
		s.finish()
		return s.findings(t)
	}
	sharing(256, 3).want(t, "shared-queue", analysis.Warn, "3 threads")
	sharing(256, 1).wantNo(t, "shared-queue")
	sharing(1<<20, 3).wantNo(t, "shared-queue")
}

// The captures are of programs that follow public bug reports.
func TestCausesFromPublicReportsOnGPU(t *testing.T) {
	for _, c := range []struct {
		slow, fixed, id string
		severity        analysis.Severity
		// gone is a finding that the fixed program must not get.
		gone string
	}{
		{"debug-build-slow", "debug-build-fixed", "debug-build", analysis.Warn, "debug-build"},
		{"double-literals-slow", "double-literals-fixed", "kernel-bound", analysis.Info, "hidden-wait"},
		{"sleep-poll-slow", "sleep-poll-fixed", "sleep-poll", analysis.Warn, "host-bound"},
		{"shared-queue-slow", "shared-queue-fixed", "shared-queue", analysis.Warn, "work-group-size"},
	} {
		t.Run(c.slow, func(t *testing.T) {
			slow, fixed := gpuCapture(t, c.slow), gpuCapture(t, c.fixed)
			found, after := listOf(t, slow), listOf(t, fixed)
			found.wantTop(t, c.id)
			f := found.want(t, c.id, c.severity)
			if slices.ContainsFunc(found[1:], func(f analysis.Finding) bool { return f.Severity == analysis.Warn }) {
				t.Errorf("one cause must give one warning:%v", found)
			}
			if p := (prediction{naive: working(slow), fixed: working(fixed)}); !p.allows(f.Cost) {
				t.Errorf("its cost is %v, and the fix saved %v", f.Cost, p.saved())
			}
			if f.NeedsExperiment && !strings.HasPrefix(f.Try, "clscope tune --kernel ") {
				t.Errorf("it suggests %q", f.Try)
			}
			after.wantNoWarning(t)
			after.wantNo(t, c.gone)
		})
	}
}

// The host fills a mapped buffer for most of each round.
func TestFillingAMappedBufferIsNoWarningOnGPU(t *testing.T) {
	listOf(t, gpuCapture(t, "mapped-input")).wantNoWarning(t)
}

// PyOpenCL's arrays create a buffer for each result, unless they have a pool.
func TestChurnOfArraysOnGPU(t *testing.T) {
	listOf(t, gpuCapture(t, "solver-wide")).wantTop(t, "buffer-churn")
	listOf(t, gpuCapture(t, "solver-wide-pool")).wantNo(t, "buffer-churn")
}
