//go:build accuracy

package findings_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/workloads"
)

const maxReplayError, maxMedianError = 0.03, 0.1

// These tests run on PoCL or, with CLSCOPE_TEST_GPU=1, on the first GPU.
func onGPU() bool { return os.Getenv("CLSCOPE_TEST_GPU") != "" }

// turns is how often a pair runs. A CPU's speed varies far more than a GPU's.
func turns() int {
	if onGPU() {
		return 1
	}
	return 7
}

// clscope runs `clscope record` or `clscope run` as a user would, with the driver's
// overhead measured, and loads the capture.
func clscope(t *testing.T, env []string, command string, arguments ...string) profile.View {
	t.Helper()
	capture := filepath.Join(t.TempDir(), "run.clscope")
	cmd := exec.CommandContext(t.Context(), testbed.Binary(t), append([]string{command, "-o", capture}, arguments...)...)
	if cmd.Env = append(os.Environ(), "OPENCV_OPENCL_DEVICE=:GPU:0"); !onGPU() {
		cmd.Env = slices.Concat(os.Environ(), testbed.Driver(t, testbed.PoCL), env, []string{"CLSCOPE_OVERHEAD=", "OPENCV_OPENCL_DEVICE=:CPU:0"})
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
	view := testbed.Load(t, capture)
	if onGPU() && !slices.ContainsFunc(view.Trace.Queues, func(q *trace.Queue) bool { return !q.Device.RunsOnCPU() }) {
		t.Fatalf("%v used no GPU; PYOPENCL_CTX chooses the platform of a PyOpenCL program", arguments)
	}
	return view
}

func TestAccuracyOfTheReplay(t *testing.T) {
	check := func(name, command string, arguments ...string) {
		t.Run(name, func(t *testing.T) {
			s := clscope(t, nil, command, arguments...).Simulator()
			if t.Logf("off by %.2f %%, with %.0f %% of the calls", 100*s.ReplayError, 100*s.Kept); s.Problem != "" || s.ReplayError > maxReplayError {
				t.Errorf("that is too much. %s", s.Problem)
			}
		})
	}
	for _, w := range workloads.Catalogue() {
		variants := [][]string{nil}
		if _, err := w.Knob("variant"); err == nil {
			variants = append(variants, []string{"--set", "variant=fixed"})
		}
		for _, variant := range variants {
			check(fmt.Sprint(w.Name, variant), "run", append([]string{w.Name, "--no-tui", "--duration", "200ms"}, variant...)...)
		}
	}
	python := cmp.Or(os.Getenv("CLSCOPE_TEST_PYTHON"), "/usr/bin/python3")
	check("OpenCV", "record", python, filepath.Join("testdata", "libraries", "filters.py"))
	check("OpenMM", "record", python, filepath.Join("testdata", "libraries", "dynamics.py"))
	check("PyOpenCL", "record", python, filepath.Join(testbed.Root(t), "examples", "pyopencl", "frame_average.py"), "naive")
	check("CLBlast", "record", testbed.Compile(t, filepath.Join(testbed.Root(t), "bench", "testdata", "gemm.c"), "-l:libclblast.so.1"))
}

// The cured program is recorded with --host-only, which costs it next to nothing.
func TestAccuracyOfPredictions(t *testing.T) {
	const cpu, gpu, both = 1, 2, 3
	var all []outcome
	for _, c := range []struct {
		id      string
		devices int
		// layer makes PoCL behave as another driver does.
		layer string
	}{
		{"sync-per-launch", both, ""}, {"tiny-kernels", both, ""}, {"small-transfers", both, ""}, {"transfer-bound", both, ""},
		{"repeated-upload", both, ""}, {"constant-upload", both, ""}, {"unused-transfer", both, ""}, {"cpu-fallback", both, ""},
		{"buffer-churn", both, ""}, {"rebuild", both, ""}, {"slow-build", both, ""}, {"sleep-poll", both, ""}, {"shared-queue", both, ""},
		{"pageable-transfer", gpu, ""}, {"no-overlap", gpu, ""}, {"missing-flush", cpu, "lazy_layer.c"}, {"slow-call", cpu, "other_driver_layer.c"},
	} {
		if onGPU() && c.devices == cpu || !onGPU() && c.devices == gpu {
			continue
		}
		t.Run(c.id, func(t *testing.T) {
			program, env := compile(t, c.id), []string{}
			if c.layer != "" {
				env = append(env, "OPENCL_LAYERS="+testbed.Compile(t, filepath.Join("testdata", c.layer), "-shared", "-fPIC", "-DLATE_SUBMIT"))
			}
			all = append(all, medianOutcome(func() outcome {
				measured := loopTime(clscope(t, env, "record", "--host-only", program, "cured"))
				o := predictCure(t, clscope(t, env, "record", program), profile.WhatIf{Name: c.id})
				o.measured = measured
				return o
			}))
		})
	}
	all = append(all, workloadOutcomes(t)...)
	if checkOutcomes(t, all) > maxMedianError {
		t.Error("the median error is too large")
	}
}

// workloadOutcomes change one setting of a workload. Both runs are traced, so the second
// one's cost of tracing is taken out too. The change "scramble" makes that kernel as much
// faster as it was measured to be.
func workloadOutcomes(t *testing.T) (all []outcome) {
	pipeline, shorter := "pipeline iterations=100 size=1MiB length=64", "length=16"
	if onGPU() {
		pipeline, shorter = "pipeline iterations=100 size=8MiB length=2048", "length=256"
	}
	for _, c := range []struct {
		name, workload, before, after, change string
		gpuOnly                               bool
	}{
		{"sha1", "sha1 iterations=2560", "variant=naive", "variant=fixed", "sync-per-launch", false},
		{"launch", "launch iterations=5000", "wait=each", "wait=pipelined", "sync-per-launch", false},
		{"pipeline-kernel", pipeline, "", shorter, "scramble", false},
		{"pipeline-kernel-blocking", pipeline + " wait=blocking", "", shorter, "scramble", false},
		{"pipeline-kernel-two-queues", pipeline + " queues=2", "", shorter, "scramble", true},
		{"pipeline-queues", pipeline, "queues=1", "queues=2", "no-overlap", true},
		{"pipeline-pinned", pipeline, "pinned=off", "pinned=on", "pageable-transfer", true},
	} {
		if c.gpuOnly && !onGPU() {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			all = append(all, medianOutcome(func() outcome {
				before, after, w := runWorkload(t, c.workload+" "+c.before), runWorkload(t, c.workload+" "+c.after), profile.WhatIf{Name: c.change}
				if c.change == "scramble" {
					w.Factor = kernelTime(before) / kernelTime(after)
				}
				o := predictCure(t, before, w)
				o.measured = loopTime(after) - after.Simulator().Tracing
				return o
			}))
		})
	}
	return all
}

// runWorkload takes a name and settings. Of two values for a setting, the later one counts.
func runWorkload(t *testing.T, words string) profile.View {
	t.Helper()
	fields, settings := strings.Fields(words), map[string]string{}
	for _, setting := range fields[1:] {
		name, _, _ := strings.Cut(setting, "=")
		settings[name] = setting
	}
	arguments := []string{fields[0], "--no-tui"}
	for _, setting := range slices.Sorted(maps.Values(settings)) {
		arguments = append(arguments, "--set", setting)
	}
	return clscope(t, nil, "run", arguments...)
}

func kernelTime(view profile.View) (total float64) {
	for _, g := range view.Analysis.Summary().Groups {
		if g.Kind == trace.KindKernel {
			total += float64(g.Stages[trace.StageRunning].Total)
		}
	}
	return total
}

// medianOutcome returns the turn with the median error. The two runs of one turn follow
// each other, so a change in the machine's speed affects both.
func medianOutcome(measure func() outcome) outcome {
	var all []outcome
	for range turns() {
		all = append(all, measure())
	}
	slices.SortFunc(all, func(a, b outcome) int { return cmp.Compare(a.error(), b.error()) })
	return all[len(all)/2]
}
