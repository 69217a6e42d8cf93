package findings_test

import (
	"strings"
	"testing"
	"time"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
)

func TestSyncSavesWhatPipeliningDoes(t *testing.T) {
	var runs [2]*scripted
	for waits := range runs {
		s := script(tracetest.GPU())
		for range 1000 {
			s.launch(50 * us)
			if waits == 1 {
				s.finish()
			}
			s.now = s.now.Add(20 * us)
		}
		s.finish()
		runs[waits] = s
	}
	saved := runs[1].now.Sub(runs[0].now)
	if f := runs[1].findings(t).want(t, "sync-per-launch", analysis.Warn); f.MaxSaving < saved || f.MaxSaving > saved*11/10 {
		t.Errorf("the maximum saving is %v, and pipelining saves %v", f.MaxSaving, saved)
	}
	if found := runs[0].findings(t); len(found) != 1 || found[0].ID != "kernel-bound" {
		t.Errorf("the pipelined run has findings:%v", found)
	}
}

func TestWaitingForLongKernelsCostsNothing(t *testing.T) {
	s := script(tracetest.GPU())
	for range 50 {
		s.launch(20 * ms)
		s.finish()
	}
	s.findings(t).wantNo(t, "sync-per-launch")
}

func TestBuffersOfGuessedSizesImplyNoBandwidth(t *testing.T) {
	const buffer = 1000
	for _, guessed := range []bool{false, true} {
		s := script(tracetest.GPU())
		s.Note(tracetest.Origin, wire.Note{Workload: &trace.Workload{Name: "step.cl", SpareMemory: guessed}})
		s.call(trace.FuncCreateBuffer, buffer, 20e6, 0)
		for range 50 {
			s.enqueue(tracetest.Command{Buffers: []uint64{buffer}}, 2*ms)
		}
		s.finish()
		if f := s.findings(t).want(t, "kernel-bound", analysis.Info); strings.Contains(f.Summary, "10.0 GB/s") == guessed {
			t.Errorf("guessed is %v, and the summary is %q", guessed, f.Summary)
		}
	}
}

func TestWatchdog(t *testing.T) {
	display := tracetest.GPU()
	display.Watchdog = true
	s := script(display)
	s.launch(1500 * ms)
	s.finish()
	s.findings(t).want(t, "long-kernel", analysis.Warn, "step", "1.50 s", "has a watchdog")

	s = script(tracetest.GPU())
	s.launch(1500 * ms)
	s.finish()
	s.findings(t).wantNo(t, "long-kernel")
}

func TestErrorIsTracedToAKilledKernel(t *testing.T) {
	const outOfResources = -5
	for _, after := range []time.Duration{5 * time.Second, 5 * ms} {
		s := script(tracetest.GPU())
		s.launch(ms)
		s.finish()
		s.Begin(tracetest.Command{Queue: s.queue, Kernel: s.kernel, Global: trace.Extent{1 << 20}}, s.now, s.now.Add(us))
		s.Call(trace.FuncFinish, s.Host(s.now.Add(2*us)), s.Host(s.now.Add(after)), outOfResources, s.queue)
		found := s.findings(t)
		found.want(t, "api-error", analysis.Warn, "clFinish", "CL_OUT_OF_RESOURCES")
		if after < time.Second {
			found.wantNo(t, "long-kernel")
			continue
		}
		found.wantTop(t, "long-kernel")
		if f := found.want(t, "long-kernel", analysis.Warn, "clFinish", "step", "likely"); f.Commands[0] != 1 {
			t.Errorf("it names command %d", f.Commands[0])
		}
	}
}

func TestLaunchSizes(t *testing.T) {
	for _, c := range []struct {
		name          string
		global, local trace.Extent
		severity      analysis.Severity
		phrase        string
	}{
		{"full", trace.Extent{1 << 20}, trace.Extent{256}, "", ""},
		{"one side is prime", trace.Extent{1021, 1024}, trace.Extent{}, "", ""},
		{"groups of 4", trace.Extent{1024, 1024}, trace.Extent{2, 2}, analysis.Warn, "groups of 4"},
		{"twice a prime", trace.Extent{2 * 1048573}, trace.Extent{}, analysis.Warn, "groups of 2"},
		{"two large groups", trace.Extent{2048}, trace.Extent{1024}, analysis.Warn, "only 2 work-groups"},
		{"a serial task", trace.Extent{1}, trace.Extent{1}, analysis.Warn, "only 1 work-group"},
		{"not a multiple", trace.Extent{200_000}, trace.Extent{200}, analysis.Info, "groups of 200"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := script(tracetest.GPU())
			s.enqueue(tracetest.Command{Global: c.global, Local: c.local}, 10*ms)
			s.finish()
			if found := s.findings(t); c.phrase == "" {
				found.wantNo(t, "work-group-size")
			} else {
				found.want(t, "work-group-size", c.severity, c.phrase)
			}
		})
	}
}

func TestCorrectWaysToReadEvents(t *testing.T) {
	for name, read := range map[string]func(s *scripted, first, kernel, last uint64){
		"from the first's start to the last's end": func(s *scripted, first, _, last uint64) {
			s.call(trace.FuncGetEventProfilingInfo, first)
			s.call(trace.FuncGetEventProfilingInfo, last)
		},
		"one launch of many": func(s *scripted, _, kernel, _ uint64) {
			s.call(trace.FuncGetEventProfilingInfo, kernel)
			s.call(trace.FuncGetEventProfilingInfo, kernel)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(tracetest.GPU())
			first := s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer}, 50*us)
			var kernel uint64
			for range 20 {
				kernel = s.launch(ms)
			}
			last := s.enqueue(tracetest.Command{Func: trace.FuncEnqueueReadBuffer}, 50*us)
			s.finish()
			read(s, first, kernel, last)
			s.findings(t).wantNoWarning(t)
		})
	}
}

// keepEvents launches 5,000 kernels with events, in batches that are waited for.
func (s *scripted) keepEvents(batch int, after func(event uint64)) (events []uint64) {
	for len(events) < 5000 {
		for range batch {
			events = append(events, s.enqueue(tracetest.Command{Flags: trace.HasEvent}, 100*us))
		}
		s.finish()
		for _, event := range events[len(events)-batch:] {
			after(event)
		}
	}
	return events
}

func TestEventsReleasedAtTheEndAreNoWarning(t *testing.T) {
	inBatchesOf := func(batch int) list {
		s := script(tracetest.GPU())
		for _, event := range s.keepEvents(batch, func(uint64) {}) {
			s.call(trace.FuncReleaseEvent, event, 1)
		}
		return s.findings(t)
	}
	inBatchesOf(100).want(t, "event-leak", analysis.Info, "5,000 at its last command")
	inBatchesOf(5000).wantNo(t, "event-leak")
}

func TestEventsKeptAfterTheirTimestampsWereReadAreLeaked(t *testing.T) {
	s := script(tracetest.GPU())
	s.keepEvents(100, func(event uint64) { s.call(trace.FuncGetEventProfilingInfo, event) })
	s.findings(t).want(t, "event-leak", analysis.Warn, "0 of 5,000")

	s = script(tracetest.GPU())
	for _, event := range s.keepEvents(100, func(uint64) {}) {
		s.call(trace.FuncGetEventProfilingInfo, event)
	}
	s.findings(t).wantNoWarning(t)
}

func TestShortLoopThatIsNearlyAllCopying(t *testing.T) {
	copyingFor := func(takes time.Duration) list {
		s := script(tracetest.GPU())
		for range 5 {
			s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Flags: trace.Pinned, Operands: trace.Operands{Bytes: 1 << 30}}, takes)
			s.launch(10 * ms)
			s.finish()
		}
		return s.findings(t)
	}
	copyingFor(200*ms).want(t, "transfer-bound", analysis.Warn)
	copyingFor(30 * ms).wantNoWarning(t)
}

func TestMisalignedPinnedMemory(t *testing.T) {
	s := script(tracetest.GPU())
	for range 20 {
		for host, takes := range map[uint64]time.Duration{1 << 30: 200 * us, 1<<30 + 4: 800 * us} {
			operands := trace.Operands{Bytes: 8 << 20, Host: host}
			s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Flags: trace.Pinned, Operands: operands}, takes)
		}
		s.launch(2 * ms)
	}
	s.finish()
	f := s.findings(t).want(t, "pageable-transfer", analysis.Warn, "20 transfers", "misaligned")
	if want := 20 * 600 * us; f.MaxSaving < want*99/100 || f.MaxSaving > want*101/100 {
		t.Errorf("the maximum saving is %v, and aligning saves %v", f.MaxSaving, want)
	}
}

func TestUploadIsNoSavingOfChurn(t *testing.T) {
	const bytes, rounds, release = 8 << 20, 20, 10 * us
	s := script(tracetest.GPU())
	for id := uint64(1000); id < 1000+rounds; id++ {
		s.Did(trace.FuncCreateBuffer, s.now, s.now.Add(2*ms), id, bytes, trace.MemCopyHostPtr, 1<<30)
		s.now = s.now.Add(2 * ms)
		s.enqueue(tracetest.Command{Buffers: []uint64{id}}, ms)
		s.finish()
		s.Did(trace.FuncReleaseMemObject, s.now, s.now.Add(release), id, bytes, trace.MemCopyHostPtr)
		s.now = s.now.Add(release)
	}
	if f := s.findings(t).want(t, "buffer-churn", analysis.Info, "19 buffers"); f.MaxSaving != (rounds-1)*release {
		t.Errorf("the maximum saving is %v, and the releases took %v", f.MaxSaving, (rounds-1)*release)
	}
}

func TestRoundTripsOfACounterAreReportedAsWaits(t *testing.T) {
	s := script(tracetest.GPU())
	counter := trace.Operands{Bytes: 4, Host: 1 << 30}
	for range 200 {
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Operands: counter}, 2*us)
		s.launch(15 * us)
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueReadBuffer, Operands: counter}, 2*us)
		s.finish()
	}
	found := s.findings(t)
	found.wantTop(t, "sync-per-launch")
	found.wantNo(t, "transfer-bound")
}

func TestIdleSecondDeviceIsNotHostBound(t *testing.T) {
	s := script(tracetest.GPU())
	other := tracetest.GPU()
	other.Slot = 1
	queue := s.AddQueue(s.AddDevice(other), 0)
	for range 20 {
		s.launch(10 * ms)
	}
	for range 20 {
		s.Run(tracetest.Command{Queue: queue, Kernel: s.kernel, Global: trace.Extent{1 << 20}}, s.now, s.now.Add(3*us), s.now.Add(8*us), s.now.Add(ms))
		s.now = s.now.Add(9 * ms)
	}
	s.finish()
	s.findings(t).wantNo(t, "host-bound")
}

func TestSlowPageFaultsAreAllowedForButNotWarnedOf(t *testing.T) {
	const bytes, rounds, pages = 40 << 20, 10, 10 << 10
	cpu := tracetest.GPU()
	cpu.Type = trace.DeviceCPU
	s := script(cpu)
	for id := uint64(1000); id < 1000+rounds; id++ {
		s.call(trace.FuncCreateBuffer, id, bytes)
		s.enqueue(tracetest.Command{Buffers: []uint64{id}}, 500*ms)
		s.finish()
		s.call(trace.FuncReleaseMemObject, id, bytes)
	}
	if f, faults := s.findings(t).want(t, "buffer-churn", analysis.Info), (rounds-1)*pages*4*us; f.MaxSaving < faults {
		t.Errorf("the maximum saving is %v, and faults of 4 µs would take %v", f.MaxSaving, faults)
	}
}

func TestConcurrentRebuildsAreCountedOnce(t *testing.T) {
	s := script(tracetest.GPU())
	program := s.AddProgram(7, "")
	for thread := range uint32(5) {
		s.Switch(1, 200+thread)
		s.Did(trace.FuncBuildProgram, s.now, s.now.Add(100*ms), program)
	}
	s.now = s.now.Add(500 * ms)
	s.launch(ms)
	s.finish()
	if f := s.findings(t).want(t, "rebuild", analysis.Warn, "4 times"); f.MaxSaving > 101*ms {
		t.Errorf("the maximum saving is %v, for builds that lasted 100 ms together", f.MaxSaving)
	}
}

func TestIntelReportsPrivateMemoryForAHardwareThread(t *testing.T) {
	on := func(vendor string, privateBytes uint64) list {
		device := tracetest.GPU()
		device.Vendor = vendor
		s := script(device)
		s.kernel = s.AddKernel(0, trace.Kernel{Name: "step", MaxGroup: 1024, GroupMultiple: 32, PrivateBytes: privateBytes})
		s.launch(10 * ms)
		s.finish()
		return s.findings(t)
	}
	on("Intel(R) Corporation", 2048).wantNo(t, "private-memory")
	on("Intel(R) Corporation", 64<<10).want(t, "private-memory", analysis.Warn, "2 KiB")
	on("NVIDIA Corporation", 2048).want(t, "private-memory", analysis.Warn, "2 KiB")
}

func TestHostTimersMakeHiddenWaitingAWarning(t *testing.T) {
	for severity, announce := range map[analysis.Severity]bool{analysis.Info: false, analysis.Warn: true} {
		s := script(tracetest.GPU())
		if announce {
			s.Mark(s.now, trace.MarkTimer, "solve")
		}
		for range 20 {
			s.launch(10 * ms)
		}
		s.blockingRead(50 * us)
		s.findings(t).want(t, "hidden-wait", severity)
	}
}

// The rule applies to a program with a measured part as it does to any other.
func TestEventsThatGrowInAMeasuredPartAreReported(t *testing.T) {
	s := script(tracetest.GPU())
	s.Note(s.Host(s.now), wire.Note{Workload: &trace.Workload{Name: "leaky"}})
	for range 3 {
		s.keepEvents(100, func(uint64) {})
	}
	s.Mark(s.now, trace.MarkMeasureEnd, "")
	s.call(trace.FuncGetDeviceInfo)
	s.findings(t).want(t, "event-leak", analysis.Info, "0 of 15,000")
}

func TestBatchTimestampsNameTheSettingOfClvk(t *testing.T) {
	s := script(tracetest.GPU())
	for range 20 {
		for range 10 {
			s.launch(3 * ms)
		}
		last := s.inFlight[len(s.inFlight)-1].timestamps
		submitted := last[1]
		for i := range s.inFlight {
			s.inFlight[i].timestamps = [4]trace.Time{s.inFlight[i].timestamps[0], submitted, submitted.Add(us), last[3]}
		}
		s.finish()
	}
	f := s.findings(t).want(t, "bad-timestamps", analysis.Warn, "batch")
	if !strings.Contains(f.Advice, "CLVK_QUEUE_PROFILING_USE_TIMESTAMP_QUERIES=1") {
		t.Errorf("the advice does not name the setting: %s", f.Advice)
	}
}

func TestAdviceOnTimestampsMentionsTheProgramOnlyIfItReadsThem(t *testing.T) {
	for _, reads := range []bool{false, true} {
		s := script(tracetest.GPU())
		var event uint64
		for range 100 {
			event = s.launch(ms)
		}
		s.inFlight[50].timestamps[2] = trace.Unknown
		if s.finish(); reads {
			s.call(trace.FuncGetEventProfilingInfo, event)
		}
		if f := s.findings(t).want(t, "bad-timestamps", analysis.Info); strings.Contains(f.Advice, "The program reads") != reads {
			t.Errorf("the program reads timestamps: %v. The advice: %s", reads, f.Advice)
		}
	}
}
