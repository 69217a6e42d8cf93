//go:build linux && cgo

package tui

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"clscope/internal/testbed"
)

func onPoCL(t *testing.T, dir string, args ...string) *terminal {
	t.Helper()
	return openTerminal(t, dir, testbed.Driver(t, testbed.PoCL), args...)
}

func TestPickWatchInspectSaveAndView(t *testing.T) {
	dir := t.TempDir()
	term := onPoCL(t, dir, "clscope")
	term.await("pick a device", "Portable Computing Language", "timer")
	term.press("\r")
	term.await("pick a workload", "frame-average", "depth")
	term.press("\r")
	term.await("● live", `queue \d`, "scramble", `last \d+ iterations`)
	term.press("+")
	term.await("depth 8 ")
	term.press("5")
	term.await("depth 4 → 8", "before", "after")
	term.press("1/scramble\r")
	term.await("paused", `queued +\d`, `submit +\d`, `start +\d`, `end +\d`, "global")
	term.resize(200, 60)
	term.await("settings", "histogram", "wall time and device time")
	term.press("o")
	term.await(`saved \S+\.clscope`)
	term.press("X")
	term.await("verified")
	term.quits(0)

	saved, _ := filepath.Glob(filepath.Join(dir, "*.clscope"))
	if len(saved) != 1 {
		t.Fatalf("saved %q", saved)
	}
	term = openTerminal(t, dir, testbed.Driver(t, testbed.NoDriver), "clscope", "view", "--ascii", saved[0])
	term.await("pipeline", "scramble", "compare", "saved while running")
	term.quits(0)
	if i := bytes.IndexFunc(term.written, func(r rune) bool { return r > '~' }); i >= 0 {
		t.Errorf("--ascii wrote %q", term.written[i:min(i+8, len(term.written))])
	}
}

func TestEveryWayOutRestoresTheTerminalAndLeavesNoChild(t *testing.T) {
	for name, leave := range map[string]func(*terminal){
		"q":       func(term *terminal) { term.press("q") },
		"ctrl+c":  func(term *terminal) { term.press("\x03") },
		"SIGTERM": func(term *terminal) { _ = term.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(term *terminal) { _ = term.cmd.Process.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			term := onPoCL(t, t.TempDir(), "clscope", "run", "frame-average")
			term.await("● live", "variant naive")
			term.press("vc")
			term.await("variant fixed ", `│ competitor `)
			if n := len(term.children()); n != 2 {
				t.Errorf("%d children, want the workload and the competing process", n)
			}
			term.ends(0, func() { leave(term) })
		})
	}
}

func TestTheScreenOutlivesItsWorkload(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "killed", syscall.SIGSTOP: "CLSCOPE_TIMEOUT"} {
		t.Run(signal.String(), func(t *testing.T) {
			term := openTerminal(t, t.TempDir(), append(testbed.Driver(t, testbed.PoCL), "CLSCOPE_TIMEOUT=5s"), "clscope")
			term.await("use device")
			term.press("\r\r")
			term.await("● live", "scramble")
			worker, err := strconv.Atoi(term.children()[0])
			must(t, err)
			must(t, syscall.Kill(worker, signal))
			term.await("✗ failed", "problem", want)
			term.press("\x7f")
			term.await("pick a workload")
			term.quits(0)
		})
	}
}

func TestNoPlatformIsExplained(t *testing.T) {
	term := openTerminal(t, t.TempDir(), testbed.Driver(t, testbed.NoDriver), "clscope")
	term.await("no OpenCL platform", "pocl-opencl-icd")
	term.quits(0)
}

func TestRusticlGetsHostTimingOnly(t *testing.T) {
	term := openTerminal(t, t.TempDir(), testbed.Driver(t, testbed.Rusticl), "clscope", "run", "launch")
	term.await("timestamps are unusable", "until the host saw it end")
	term.quits(0)
}

func TestOwnKernelIsRebuiltAndSwept(t *testing.T) {
	dir := t.TempDir()
	save := func(body string) {
		must(t, os.WriteFile(filepath.Join(dir, "k.cl"), []byte("kernel void twice(global float *x) {\n"+body+"\n}\n"), 0o644))
	}
	save("x[get_global_id(0)] = 2;")
	term := onPoCL(t, dir, "clscope", "run", "k.cl", "--global", "4")
	term.await("● live", "assumed", `\d twice`)
	save("oops;")
	term.await(`k\.cl:2`, "● live")
	save("x[get_global_id(0)] = 22;")
	term.await("before and after", "k.cl saved")
	term.press("g")
	term.await("time by work-group size", "Best: ")
	term.press("\r")
	term.await("launch +global size 4,", "x +16 B of float, only written", "memory was measured at")
	term.quits(0)
}

// The program waits in clFinish for ever, behind one command that does end.
func TestRecordLiveShowsCommandsDuringALongFinish(t *testing.T) {
	dir, program := t.TempDir(), testbed.Compile(t, filepath.Join("testdata", "stuck.c"))
	must(t, os.WriteFile(filepath.Join(dir, "stuck.log"), []byte("mine"), 0o644))
	term := onPoCL(t, dir, "clscope", "record", "--live", "--", program)
	term.await("● live", `latest #0 write 4 KiB \d`, "1 in flight", "clFinish", "about to wait")
	term.quits(128 + int(syscall.SIGINT))
	for name, want := range map[string]string{"stuck.log": "mine", "stuck-2.log": "about to wait\n"} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}

	term = onPoCL(t, dir, "sh", "-c", "cat stuck.clscope | clscope view -")
	term.await("1 command never ended", "signal")
	term.quits(0)
	term = onPoCL(t, dir, "clscope", "diff", "--tui", "stuck.clscope", "stuck.clscope")
	term.await("old", "new", "wall .* ~")
	term.quits(0)
}

// Reading a file places thousands of commands at once. The replay must not.
func TestTheDemoShowsItsCommandsAsTheyEnd(t *testing.T) {
	term := openTerminal(t, t.TempDir(), testbed.Driver(t, testbed.NoDriver), "clscope", "demo")
	term.await("recording, not live", `· ([1-9]\d{1,2}|[1-3],\d{3}) commands`, "scramble")
	term.quits(0)
}

func TestTheEditorOpensAtALineOfARunningProgram(t *testing.T) {
	dir, program := t.TempDir(), testbed.Compile(t, filepath.Join("testdata", "stuck.c"), "-g")
	editor := `VISUAL=sh -c 'echo "editing $1 ${2##*/}"; read -r key' editor`
	term := openTerminal(t, dir, append(testbed.Driver(t, testbed.PoCL), editor), "clscope", "record", "--live", "--", program)
	term.await("● live", "latest #0 write", "clFinish")
	term.press("/#1\r")
	term.await(`line +stuck.c:11 +CHECK\(clEnqueueWriteBuffer`)
	term.press("l")
	term.await(`▸.* 11 +CHECK`, "call tree")
	term.press("E")
	term.await(`editing \+11 stuck.c`)
	term.press("\r")
	term.await("● live", "call tree")
	term.quits(128 + int(syscall.SIGINT))
}

func TestTheFixedVariantIsComparedWithThePrediction(t *testing.T) {
	term := onPoCL(t, t.TempDir(), "clscope", "run", "sha1")
	term.await("● live")
	term.press("4")
	term.await(`▸ ! sync-per-launch.*\[ \]`)
	term.press(" ")
	term.await(`\[x\]`, "PREDICTED")
	term.press("v")
	term.await(`naive +\d`, `PREDICTED +\d`, `fixed +\d`, "The prediction was for sync-per-launch", "In the fixed")
	term.quits(0)
}
