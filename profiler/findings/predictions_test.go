package findings_test

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/whatif"
	"clscope/profiler/wire"
)

const maxErrorWithoutCaveat = 0.3

// outcome is the predicted and the measured time of a cured program's loop.
type outcome struct {
	name                        string
	before, predicted, measured time.Duration
	caveats                     []string
	// bound is set if the cure adds a kernel. The report then predicts no time, and only gives the most that can be saved.
	bound bool
}

func (o outcome) error() float64 { return float64(o.predicted)/float64(o.measured) - 1 }

// predictCure predicts a program's loop without tracing, after a change.
func predictCure(t *testing.T, view profile.View, w profile.WhatIf) outcome {
	t.Helper()
	change, err := view.Change(w, view.Findings())
	if err != nil {
		t.Fatal(err)
	}
	p := view.Simulator().Predict(change)
	if p == nil {
		t.Fatalf("there is no prediction: %s", view.Simulator().Problem)
	}
	before := loopTime(view) - p.Tracing
	return outcome{name: path.Base(t.Name()), before: before, predicted: before - p.Saving, caveats: p.Caveats, bound: change.AddsWork}
}

// loopTime leaves out start-up, whose noise would hide an error. It is the measured part
// if there is one, and else the time from the first launch or copy to the end of the last
// wait. That needs no timestamps.
func loopTime(view profile.View) time.Duration {
	if view.Trace.Workload != nil {
		return view.Analysis.Summary().Wall
	}
	from, to := trace.Forever, trace.Unknown
	for step := range trace.NewCursor(view.Trace).Steps() {
		if step.Call.Enqueues() && step.Call.Func.Kind() != trace.KindMap {
			from = min(from, step.Call.Begin)
		}
		if step.Call.Blocks() || step.Call.Func == trace.FuncGetEventInfo {
			to = max(to, step.Call.End)
		}
	}
	return to.Sub(from)
}

// checkOutcomes prints them, and returns the median error of those that are no bound.
func checkOutcomes(t *testing.T, all []outcome) float64 {
	t.Helper()
	table := "| Program | Before | Predicted | Measured | Error | Caveat |\n|---|--:|--:|--:|--:|---|"
	for _, o := range all {
		table += fmt.Sprintf("\n| `%s` | %s | %s | %s | %+.0f %% | %s |", o.name, units.Duration(o.before), map[bool]string{true: "over "}[o.bound]+units.Duration(o.predicted),
			units.Duration(o.measured), 100*o.error(), map[bool]string{true: "yes", false: "no"}[len(o.caveats) > 0])
		if math.Abs(o.error()) > maxErrorWithoutCaveat && len(o.caveats) == 0 {
			t.Errorf("%s: predicted %v and measured %v, and no caveat says why", o.name, o.predicted, o.measured)
		}
	}
	all = slices.DeleteFunc(slices.Clone(all), func(o outcome) bool { return o.bound })
	slices.SortFunc(all, func(a, b outcome) int { return cmp.Compare(math.Abs(a.error()), math.Abs(b.error())) })
	median := (math.Abs(all[(len(all)-1)/2].error()) + math.Abs(all[len(all)/2].error())) / 2
	t.Logf("\n%s\nThe median error is %.1f %%.", table, 100*median)
	return median
}

// These captures are all traced, so the cure's own cost of tracing is taken out too.
func TestPredictionsOnGPU(t *testing.T) {
	var all []outcome
	for _, c := range []struct{ pitfall, cure, id string }{
		{"buffer-churn", "buffer-churn-cured", "buffer-churn"},
		{"no-overlap", "no-overlap-cured", "no-overlap"},
		{"pageable-transfer", "pageable-transfer-cured", "pageable-transfer"},
		{"transfer-bound", "transfer-bound-cured", "transfer-bound"},
		{"sha1-naive", "sha1-fixed", "sync-per-launch"},
		{"shared-queue-slow", "shared-queue-fixed", "shared-queue"},
		{"sleep-poll-slow", "sleep-poll-fixed", "sleep-poll"},
		{"solver-wide", "solver-wide-pool", "buffer-churn"},
	} {
		t.Run(c.pitfall, func(t *testing.T) {
			o, cure := predictCure(t, gpuCapture(t, c.pitfall), profile.WhatIf{Name: c.id}), gpuCapture(t, c.cure)
			o.measured = loopTime(cure) - cure.Simulator().Tracing
			all = append(all, o)
			saving, saved := o.before-o.predicted, o.before-o.measured
			// NVIDIA's driver holds a lock in blocking calls, so the cure's threads still wait for each other.
			if c.id != "shared-queue" && math.Abs(o.error()) > 0.1 && (saving-saved).Abs() > saved*15/100 {
				t.Errorf("predicted a saving of %v, and measured %v", saving, saved)
			}
		})
	}
	checkOutcomes(t, all)
}

// Each program runs on the scripted GPU with its mistake and without it.
func TestFixesPredictTheScriptedCure(t *testing.T) {
	const bytes = 8 << 20
	transfer := func(s *scripted, f trace.Func, takes time.Duration) {
		s.enqueue(tracetest.Command{Func: f, Flags: trace.Pinned, Operands: trace.Operands{Bytes: bytes, Host: 1 << 30}}, takes)
	}
	for id, round := range map[string]func(s *scripted, cured bool){
		"sync-per-launch": func(s *scripted, cured bool) {
			if s.launch(20 * us); !cured {
				s.finish()
			}
		},
		"host-bound": func(s *scripted, cured bool) {
			s.now = s.now.Add(ms)
			if s.launch(900 * us); !cured {
				s.finish()
			}
		},
		"transfer-bound": func(s *scripted, cured bool) {
			if s.launch(300 * us); !cured {
				transfer(s, trace.FuncEnqueueReadBuffer, 200*us)
				transfer(s, trace.FuncEnqueueWriteBuffer, 200*us)
			}
		},
		"small-transfers": func(s *scripted, cured bool) {
			const pieces, piece = 16, 1024
			write := func(bytes uint64) {
				s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Operands: trace.Operands{Bytes: bytes, Host: 1 << 30}}, 2*us)
				s.finish()
			}
			if cured {
				write(pieces * piece)
			} else {
				for range pieces {
					write(piece)
				}
			}
			s.launch(100 * us)
		},
		"slow-call": func(s *scripted, cured bool) {
			if !cured {
				s.Did(trace.FuncCreateKernel, s.now, s.now.Add(200*us))
				s.now = s.now.Add(200 * us)
			}
			s.launch(50 * us)
		},
	} {
		t.Run(id, func(t *testing.T) {
			run := func(cured bool) profile.View {
				s := script(tracetest.GPU())
				for range 500 {
					round(s, cured)
				}
				s.finish()
				return load(t, profile.Options{}, s.Last())
			}
			view := run(false)
			o := predictCure(t, view, profile.WhatIf{Name: id})
			if o.measured = loopTime(run(true)); math.Abs(o.error()) > 0.1 {
				t.Errorf("predicted %v, and the cure takes %v", o.predicted, o.measured)
			}
			if f := listOf(t, view).want(t, id, anySeverity); f.Predicted.Saving != o.before-o.predicted || f.MaxSaving < f.Predicted.Saving {
				t.Errorf("the finding predicts %+v, with a bound of %v", f.Predicted, f.MaxSaving)
			}
		})
	}
}

func TestMergedTinyKernelsKeepTheWorkOfTheLongOnes(t *testing.T) {
	const launches, every, tiny, long = 2000, 20, 2 * us, 40 * us
	s := script(tracetest.GPU())
	for i := range launches {
		s.now = s.now.Add(20 * us)
		if i%every == every-1 {
			s.launch(long)
		} else {
			s.launch(tiny)
		}
	}
	s.finish()
	o := predictCure(t, load(t, profile.Options{}, s.Last()), profile.WhatIf{Name: "tiny-kernels"})
	if o.measured = launches / every * (long - tiny); math.Abs(o.error()) > 0.05 {
		t.Errorf("predicted %v, and the long kernels have %v of work", o.predicted, o.measured)
	}
}

func TestMergedTinyKernelsOnACPUKeepWhatAnEmptyOneDoesNotTake(t *testing.T) {
	const launches, each, bare = 2000, 6 * us, us
	s := script(cpu())
	for range launches {
		s.now = s.now.Add(20 * us)
		s.launch(each)
	}
	s.finish()
	view := load(t, profile.Options{}, s.Last())
	view.Trace.Devices[0].DriverCost = trace.DriverCost{Measured: true, Bare: bare}
	o := predictCure(t, view, profile.WhatIf{Name: "tiny-kernels"})
	if o.measured = launches * (each - bare); math.Abs(o.error()) > 0.05 {
		t.Errorf("predicted %v, want %v", o.predicted, o.measured)
	}
}

func TestAFillInSharedMemoryKeepsThePageFaultsOfItsUpload(t *testing.T) {
	const rounds, bytes, buffer, copying, faults = 20, 16 << 20, 1000, 2 * ms, 30 * ms
	s := script(cpu())
	s.kernel = s.AddKernel(0, trace.Kernel{Name: "add", Uses: string([]byte{byte(trace.Reads | trace.Writes | trace.SurelyWrites)})})
	s.call(trace.FuncCreateBuffer, buffer, bytes, 0)
	upload := tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Buffers: []uint64{buffer}, Operands: trace.Operands{Bytes: bytes, Host: 1 << 30}}
	for takes := copying + faults; len(s.inFlight) < 2*rounds; takes = copying {
		s.Fingerprint(s.enqueue(upload, takes), trace.Fingerprint{Hash: 1, Pattern: 1})
		s.enqueue(tracetest.Command{Buffers: []uint64{buffer}}, 10*us)
	}
	s.finish()
	o := predictCure(t, load(t, profile.Options{}, s.Last()), profile.WhatIf{Name: "constant-upload"})
	if o.measured = rounds*copying/2 + faults; math.Abs(o.error()) > 0.05 {
		t.Errorf("predicted %v, want %v", o.predicted, o.measured)
	}
}

func TestAFillAlsoSavesSettingTheHostsArray(t *testing.T) {
	const rounds, bytes, buffer, kernel = 20, 16 << 20, 1000, 500 * us
	s := script(tracetest.GPU())
	s.call(trace.FuncCreateBuffer, buffer, bytes, 0)
	s.launch(us)
	for range rounds {
		s.now = s.now.Add(ms)
		s.call(trace.FuncGetMemObjectInfo) // as PyOpenCL does
		upload := tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Buffers: []uint64{buffer}, Operands: trace.Operands{Bytes: bytes, Host: 1 << 30}}
		s.Fingerprint(s.enqueue(upload, 2*ms), trace.Fingerprint{Hash: 1, Pattern: 1})
		s.enqueue(tracetest.Command{Buffers: []uint64{buffer}}, kernel)
		s.finish()
	}
	o := predictCure(t, load(t, profile.Options{}, s.Last()), profile.WhatIf{Name: "constant-upload"})
	if o.measured = rounds * kernel; math.Abs(o.error()) > 0.15 {
		t.Errorf("predicted %v, and the kernels take %v", o.predicted, o.measured)
	}
}

func TestAReusedBufferInSharedMemoryIsFilledWithoutPageFaults(t *testing.T) {
	const rounds, bytes, copying, faults, kernel = 30, 16 << 20, ms, 9 * ms, ms
	s := script(cpu())
	for i := range uint64(rounds) {
		begin := s.now
		if s.now = begin.Add(copying); i%3 != 0 {
			s.now = s.now.Add(faults)
		}
		s.Did(trace.FuncCreateBuffer, begin, s.now, 1000+i, bytes, trace.MemCopyHostPtr)
		s.enqueue(tracetest.Command{Buffers: []uint64{1000 + i}}, kernel)
		s.finish()
		s.call(trace.FuncReleaseMemObject, 1000+i)
	}
	o := predictCure(t, load(t, profile.Options{}, s.Last()), profile.WhatIf{Name: "transfer-bound"})
	if o.measured = rounds * (copying + kernel); math.Abs(o.error()) > 0.05 {
		t.Errorf("predicted %v, want %v", o.predicted, o.measured)
	}
}

func TestUploadingOnceAlsoSavesTheReleases(t *testing.T) {
	const rounds, bytes, kernel = 30, 16 << 20, ms
	s := script(tracetest.GPU())
	s.At(tracetest.Line("a.c", 1, "main"))
	call := func(f trace.Func, takes time.Duration, args ...uint64) {
		s.now = s.now.Add(takes)
		s.Did(f, s.now.Add(-takes), s.now, args...)
	}
	for id := uint64(1000); id < 1000+rounds; id++ {
		call(trace.FuncCreateBuffer, 5*ms, id, bytes, trace.MemCopyHostPtr|trace.MemReadOnly, 1<<30)
		s.Put(s.Host(s.now), &wire.FingerprintRecord{Buffer: id, Hash: 7})
		s.enqueue(tracetest.Command{Buffers: []uint64{id}}, kernel)
		s.finish()
		call(trace.FuncReleaseMemObject, ms, id, bytes)
	}
	o := predictCure(t, load(t, profile.Options{}, s.Last()), profile.WhatIf{Name: "repeated-upload"})
	if o.measured = rounds * kernel; math.Abs(o.error()) > 0.05 {
		t.Errorf("predicted %v, and the kernels take %v", o.predicted, o.measured)
	}
}

// The driver copies a part of a pageable read after its end timestamp, inside the clFinish.
func TestTheTimeOfATransferInsideAWaitGoesWithIt(t *testing.T) {
	const rounds, kernel, moving, inWait = 100, 500 * us, 900 * us, 300 * us
	data := trace.Operands{Bytes: 8 << 20, Host: 1 << 30}
	s := script(tracetest.GPU())
	for range rounds {
		s.launch(kernel)
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueReadBuffer, Operands: data}, moving)
		s.free = s.free.Add(inWait)
		s.finish()
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Operands: data}, moving)
		s.finish()
	}
	view := load(t, profile.Options{}, s.Last())
	o := predictCure(t, view, profile.WhatIf{Name: "transfer-bound"})
	if o.measured = rounds * kernel; math.Abs(o.error()) > 0.02 {
		t.Errorf("predicted %v, and the kernels take %v", o.predicted, o.measured)
	}
	o = predictCure(t, view, profile.WhatIf{Name: "pageable-transfer"})
	if o.measured = rounds * (kernel + 2*analysis.TimeToMove(data.Bytes, 25e9)); math.Abs(o.error()) > 0.1 {
		t.Errorf("predicted %v, and pinned memory gives %v", o.predicted, o.measured)
	}
}

// Each small write goes to another queue, so no two of them can be merged.
func TestAFixThatFindsNothingToEditHasNoPrediction(t *testing.T) {
	s := script(tracetest.GPU())
	queues := []uint64{s.queue, s.AddQueue(s.device, wire.QueueProfiling)}
	s.launch(us)
	for i := range 500 {
		s.queue = queues[i%2]
		s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Operands: trace.Operands{Bytes: 64, Host: 1 << 30}}, 2*us)
		s.finish()
	}
	if f := s.findings(t).want(t, "small-transfers", anySeverity); f.Predicted != nil || f.Fix != nil || f.MaxSaving == 0 {
		t.Errorf("the bound is %v, and the prediction %+v", f.MaxSaving, f.Predicted)
	}
}

// An enqueue call on an idle CPU device wakes the driver's threads. A scripted one takes 3 µs.
func TestLaunchesThatFollowEachOtherDoNotWakeACPUDevice(t *testing.T) {
	const launches, bare = 1000, 2 * us
	s := script(cpu())
	for range launches {
		s.launch(us / 2)
		s.finish()
	}
	view := load(t, profile.Options{}, s.Last())
	view.Trace.Devices[0].DriverCost = trace.DriverCost{Measured: true, Bare: bare}
	o := predictCure(t, view, profile.WhatIf{Name: "sync-per-launch"})
	if o.measured = launches * bare; math.Abs(o.error()) > 0.05 || !strings.Contains(strings.Join(o.caveats, " "), "On a CPU device") {
		t.Errorf("got %+v", o)
	}
}

func TestAShortPartOfARunPredictsNothingFromItsEdges(t *testing.T) {
	s := script(tracetest.GPU())
	for range 100 { // The kernel is hidden behind the host's work.
		s.launch(2 * ms)
		s.now = s.now.Add(6 * ms)
		s.finish()
	}
	run := s.Last()
	predict := func(from, to time.Duration) (*whatif.Prediction, string) {
		view := load(t, profile.Options{From: trace.Time(from), To: trace.Time(to)}, run)
		change, err := view.Change(profile.WhatIf{Name: "step", Factor: 2}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return view.Simulator().Predict(change), view.Simulator().WhyNoPrediction(change)
	}
	if p, why := predict(14*ms, 24*ms); p != nil || !strings.Contains(why, "cross the edges") {
		t.Errorf("a short part gives %+v, %q", p, why)
	}
	if p, why := predict(14*ms, 504*ms); p == nil || p.Saving > ms {
		t.Errorf("a long part gives %+v, %q", p, why)
	}
}
