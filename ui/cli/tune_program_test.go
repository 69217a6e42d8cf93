//go:build linux && cgo

package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"clscope/internal/testbed"
	"clscope/workloads/tuner"
)

// flatField is the source of the example, with pairs of old and new text replaced.
func flatField(t *testing.T, replace ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root(t), "examples/flat_field.c"))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(replace); i += 2 {
		if !bytes.Contains(text, []byte(replace[i])) {
			t.Fatalf("the example has no %q", replace[i])
		}
	}
	return strings.NewReplacer(replace...).Replace(string(text))
}

func tuneSource(t *testing.T, source string, flags ...string) tuner.Kernel {
	t.Helper()
	report := reportOfTuning(t, source, flags...)
	if len(report.Kernels) != 1 {
		t.Fatalf("got %+v", report)
	}
	return report.Kernels[0]
}

// reportOfTuning compiles a program and tunes its kernels. Nothing may stay behind.
func reportOfTuning(t *testing.T, source string, flags ...string) tuner.Report {
	t.Helper()
	path, temporary := filepath.Join(t.TempDir(), "program.c"), t.TempDir()
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testbed.Binary(t), append(append([]string{"tune", "--json"}, flags...), "--", testbed.Compile(t, path, "-g"))...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(append(os.Environ(), testbed.Driver(t, testbed.PoCL)...), "TMPDIR="+temporary), &stderr
	out, err := cmd.Output()
	var report tuner.Report
	if err != nil || json.Unmarshal(out, &report) != nil || len(report.Kernels) == 0 || !strings.Contains(stderr.String(), "frames, mean") {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "clscope*")); left != nil {
		t.Errorf("left behind: %v", left)
	}
	return report
}

// newOutput, at the start of the example's loop, allocates the output for each frame.
const newOutput = " if (!clReleaseMemObject(buffers[3]) && (buffers[3] = clCreateBuffer(context, 0, bytes, NULL, &status)) && " +
	"!clSetKernelArg(kernel, 3, sizeof(cl_mem), &buffers[3]) && !clFinish(queue))"

func TestTuneLeadsFromAProgramToItsLine(t *testing.T) {
	kept := t.TempDir()
	// The kernel is slow without optimisation on any machine, however busy.
	k := tuneSource(t, flatField(t, "= 2048, height = 2048", "= 64, height = 64", "4000 : 40", "600 : 6", `&device, ""`, `&device, "-cl-opt-disable"`,
		"int i = row", "for (int n = 0; n < 4000; n++) {} int i = row", "frame++)", "frame++)"+newOutput), "--budget", "1ms", "--launch", "3", "-o", kept)
	if text, err := os.ReadFile(filepath.Join(kept, "correct/kernel.toml")); err != nil || bytes.Count(text, []byte("new = true")) != 1 {
		t.Errorf("only the output is new, but: %v\n%s", err, text)
	}
	if k.Best == nil || k.Replay.Output.Match != "same" || k.ProgramNS == nil {
		t.Fatalf("got %+v", k)
	}
	if a := k.Advice[0]; !strings.HasPrefix(a.Text, "Remove -cl-opt-disable") || !strings.Contains(a.Places[0].Source, "clBuildProgram") {
		t.Errorf("the advice is %+v", a)
	}
	// Each of the six launches is on the critical path.
	if w, saved := k.WhatIf, time.Duration(*k.ProgramNS); w == nil || w.Problem != "" || *w.Saving < saved || *w.Wall+*w.Saving != *w.Before {
		t.Errorf("a launch takes %v, and the program's predicted time is %+v", saved, w)
	}
}

func TestTuneNamesALargerCostOutsideTheKernel(t *testing.T) {
	const rebuild = ` if (!clBuildProgram(clCreateProgramWithSource(context, 1, &source, NULL, &status), 1, &device, "", NULL, NULL))`
	small := []string{"= 2048, height = 2048", "= 64, height = 64", "4000 : 40", "20 : 20"}
	report := reportOfTuning(t, flatField(t, append(small, "frame++)", "frame++)"+rebuild)...), "--budget", "1ms")
	if f := report.Finding; f == nil || f.ID != "rebuild" || f.Saving <= 0 || len(f.Places) == 0 || !strings.Contains(f.Places[0].Source, "frame++") {
		t.Errorf("got %+v", f)
	}
}
