package findings_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"clscope/profiler/analysis"
	"clscope/profiler/sourcefile"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
)

// wantCause checks that a finding's first site is the line of its pitfall program that causes it.
func wantCause(t *testing.T, f analysis.Finding) {
	t.Helper()
	want := map[string]string{
		"sync-per-launch": "if (!CURED) CHECK(clFinish", "tiny-kernels": "clEnqueueNDRangeKernel", "hidden-wait": "download(",
		"wrong-event": "launch(&w, &ran)", "small-transfers": "clEnqueueWriteBuffer", "buffer-churn": "clt_buffer(",
		"rebuild": "increment(&c)", "work-group-size": "clEnqueueNDRangeKernel", "event-leak": "launch(&w, &event)",
		"busy-wait": "clGetEventInfo", "long-kernel": "launch(", "transfer-bound": "load(c.queue", "host-bound": "clFlush",
		"first-launch": "clEnqueueNDRangeKernel", "missing-flush": "launch(",
		"slow-call": "clCreateKernel", "slow-build": "clt_kernel(", "debug-build": "-cl-opt-disable", "sleep-poll": "clGetEventInfo",
		"shared-queue": "clEnqueueNDRangeKernel", "kernel-bound": "launch(",
	}[f.ID]
	want = cmp.Or(want, "/* CAUSE */")
	if len(f.Sites) == 0 {
		return // listOf has said so
	}
	// The programs call OpenCL through helpers in header files.
	for _, p := range append([]*trace.Place{f.Sites[0].Place}, f.Sites[0].Callers...) {
		if filepath.Base(p.File) == f.ID+".c" {
			if line := sourcefile.NewFinder().Find(p).Line(p.Line); !strings.Contains(line, want) {
				t.Errorf("%s points at %v, %q; want a line with %q", f.ID, p, line, want)
			}
			return
		}
	}
	t.Errorf("%s points at %v, outside its program", f.ID, f.Sites[0].Place)
}

func at(line int) trace.Place { return tracetest.Line("/src/app.c", line, "main") }

func TestHostBoundNamesTheLinesAroundItsPauses(t *testing.T) {
	s := script(tracetest.GPU())
	s.At(at(1))
	s.finish()
	s.now = s.now.Add(900 * ms) // before the first kernel
	for range 20 {
		s.At(at(10))
		s.launch(600 * us)
		s.At(at(11))
		s.finish()
		s.now = s.now.Add(20 * ms)
		s.At(at(13))
		s.finish()
		s.now = s.now.Add(2 * ms)
	}
	sites := s.findings(t).want(t, "host-bound", analysis.Warn).Sites
	if len(sites) != 2 || sites[0].Line != 11 || sites[0].Until.Line != 13 || sites[0].Time != 19*20*ms || sites[1].Line != 13 || sites[1].Until.Line != 10 {
		t.Errorf("the sites are %+v", sites)
	}
}

func TestEventLeakNamesOnlyTheLineThatLeaks(t *testing.T) {
	s := script(tracetest.GPU())
	for range 1500 {
		s.At(at(10))
		released := s.enqueue(tracetest.Command{Flags: trace.HasEvent}, 100*us)
		s.At(at(11))
		s.enqueue(tracetest.Command{Flags: trace.HasEvent}, 100*us)
		s.finish()
		s.call(trace.FuncReleaseEvent, released, 1)
	}
	if sites := s.findings(t).want(t, "event-leak", anySeverity).Sites; len(sites) != 1 || sites[0].Line != 11 || sites[0].Count != 1500 {
		t.Errorf("the sites are %+v", sites)
	}
}

func TestDataThatIsCopiedBeforeTheFirstCommandHasItsLine(t *testing.T) {
	const buffer = 1000
	s := script(tracetest.GPU())
	s.At(tracetest.Line("a.c", 7, "main"))
	s.now = s.now.Add(50 * ms)
	s.Did(trace.FuncCreateBuffer, s.now.Add(-50*ms), s.now, buffer, 256<<20, trace.MemCopyHostPtr, 1<<30)
	s.At(tracetest.Line("a.c", 9, "main"))
	s.enqueue(tracetest.Command{Buffers: []uint64{buffer}}, ms)
	s.finish()
	if sites := s.findings(t).want(t, "transfer-bound", analysis.Info).Sites; len(sites) != 1 || sites[0].Line != 7 {
		t.Errorf("got %+v", sites)
	}
}
