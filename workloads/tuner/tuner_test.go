//go:build linux && cgo

package tuner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/internal/testbed"
	"clscope/workloads/child"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/tune"
	"clscope/workloads/worker"
)

func TestMain(m *testing.M) {
	child.Serve(os.Args[1:], append(worker.Jobs(), Jobs()...)...)
	os.Exit(m.Run())
}

// folder writes name, text, name, text… with FOLDER in each text replaced, and returns
// the first file's path.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]), []byte(strings.ReplaceAll(pair[1], "FOLDER", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

// The budget that leaves only the first change of each experiment, and one that leaves all.
const firstOnly, unlimited = time.Nanosecond, time.Hour

func run(t *testing.T, spec custom.Spec, budget time.Duration, vary ...tune.Vary) Kernel {
	t.Helper()
	for _, variable := range testbed.Driver(t, testbed.PoCL) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	report, err := Run(t.Context(), Options{Specs: []custom.Spec{spec}, Vary: vary, Tolerance: launch.DefaultTolerance, Budget: budget})
	if err != nil || report.Kernels[0].Problem != "" {
		t.Fatal(err, report)
	}
	return report.Kernels[0]
}

func experiment(t *testing.T, k Kernel, change string) tune.Experiment {
	t.Helper()
	i := slices.IndexFunc(k.Experiments, func(e tune.Experiment) bool { return e.Change == change })
	if i < 0 {
		t.Fatalf("%q was not tried: %+v", change, k.Experiments)
	}
	return k.Experiments[i]
}

func wantNote(t *testing.T, k Kernel, want string) {
	t.Helper()
	if notes := strings.Join(k.Notes, "\n"); !strings.Contains(notes, want) {
		t.Errorf("no %q in\n%s", want, notes)
	}
}

// slowIf takes milliseconds if the condition holds, which no load on the machine hides.
func slowIf(condition string) string {
	return "volatile uint x = 0; for (int n = 0; n < (" + condition + " ? 4000000 / get_global_size(0) / get_global_size(1) : 0); n++) x++;"
}

const oneGroupSize = "kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k"

func TestChangesThatFailAreNotedAndTheSearchGoesOn(t *testing.T) {
	t.Setenv(worker.TimeoutVariable, "10s")
	path := folder(t, "k.cl", "#define MODE 0\n"+oneGroupSize+`(global int *p) {
		#if MODE == 1
		#error no such mode
		#endif
		if (MODE == 2) *(volatile global int *)(p + (1L << 44)) = 1;
		for (volatile int forever = MODE == 3; forever;) {}
		`+slowIf("MODE < 4")+`
		p[get_global_id(0)] += MODE == 5 ? 2 : 1;
	}`)
	spec := custom.Spec{Path: path, Global: [3]int{2}, BuildOptions: "-cl-fast-relaxed-math"}
	k := run(t, spec, unlimited, tune.Vary{Macro: "MODE", Values: []string{"1", "2", "3", "5", "4"}})
	for change, want := range map[string]string{"MODE=1": "the build failed: no such mode", "MODE=2": "it crashed (segmentation fault)", "MODE=3": "no progress"} {
		if e := experiment(t, k, change); e.Output != tune.Failed || !strings.Contains(e.Problem, want) {
			t.Errorf("want %q, got %+v", want, e)
		}
	}
	if k.Best == nil || k.Best.Change != "MODE=4" || experiment(t, k, "MODE=5").Output != launch.Differs {
		t.Fatalf("got %+v", k)
	}
	if p := k.Advice[0].Places; len(p) != 1 || p[0].File != path || p[0].Line != 1 {
		t.Errorf("the advice is %+v", k.Advice)
	}
}

// In a program's loop the output holds the result of the launch before.
func TestAStaleOutputDoesNotHideMissingWork(t *testing.T) {
	for name, store := range map[string]string{"never read": "p[get_global_id(0)] = 7;", "may be read": "if (p[get_global_id(0)] != 7) p[get_global_id(0)] = 7;"} {
		t.Run(name, func(t *testing.T) {
			path := folder(t, "kernel.toml", `source = "k.cl"
				build_options = "-cl-fast-relaxed-math"
				steps = [{ kernel = "k", global = 4, local = 2, arguments = [{ buffer = "p" }] }]
				buffers.p = { type = "int", size = 4, fill = 7 }
				origin.time_ns = 1`, "k.cl", oneGroupSize+"(global int *p) {"+slowIf("get_global_size(0) == 4")+store+"}")
			k := run(t, custom.Spec{Path: path}, unlimited)
			if e := experiment(t, k, "global size 2"); e.Output != launch.Differs || k.Best != nil || k.Replay.NoOutput || k.Replay.Output.Match != launch.Same {
				t.Errorf("got %+v, %+v", e, k.Replay)
			}
			wantNote(t, k, "does not match the 1 ns in the program")
		})
	}
}

func TestAnOutputOtherThanTheExpectedOneIsNoted(t *testing.T) {
	path := folder(t, "k.toml", `source = "k.cl"
		steps = [{ kernel = "k", global = 2, local = 2, arguments = [{ buffer = "p" }] }]
		buffers.p = { type = "uchar", size = 2, fill = 0, expected = "after" }`,
		"k.cl", oneGroupSize+"(global uchar *p) { p[get_global_id(0)] = 'a'; }", "after", "ab")
	wantNote(t, run(t, custom.Spec{Path: path}, firstOnly), "differs from the file that expected names")
}

func TestTheAdviceNamesTheLinesOfTheProgram(t *testing.T) {
	const ids = "int row = get_global_id(0), column = get_global_id(1);"
	path := folder(t, "kernel.toml", `source = "k.cl"
		build_options = "-g -cl-fast-relaxed-math"
		steps = [{ kernel = "k", global = [4, 2], local = [2, 1], arguments = [{ buffer = "p" }] }]
		buffers.p = { type = "int", size = 8, fill = "zero" }
		[origin]
		build_stack = [{ file = "FOLDER/main.c", line = 5 }]
		launch_stack = [{ file = "/lib.py", line = 9, library = true }, { file = "FOLDER/main.c", line = 6 }]`,
		// The #undef lets the kernel see whether the launch has been exchanged.
		"k.cl", "#undef get_local_size\n"+oneGroupSize+"(global int *p) {\n"+ids+"\n"+slowIf("get_local_size(0) == 2")+"p[row * 2 + column] = row; }",
		"main.c", "// Build with -g to debug.\nconst char *source = \"kernel\"\n  \""+ids+"\\n\";\nconst char *options = \"-g\";\nbuild();\nlaunch();\n")
	k := run(t, custom.Spec{Path: path}, firstOnly)
	if k.Best == nil || !slices.Contains(k.Best.IDs, tune.Swap) || k.Best.Output != launch.Same {
		t.Fatalf("got %+v", k)
	}
	spec := custom.Spec{Path: path}
	j := job{spec: spec}
	j.origin, _ = spec.Origin()
	var text string
	for _, a := range append(k.Advice, adviser{job: j}.aboutOption(tune.Edit{ID: tune.Options, Remove: []string{"-g"}})) {
		text += a.Text
		for _, p := range a.Places {
			text += fmt.Sprintf(" [%s %s:%d]", p.Role, filepath.Base(p.File), p.Line)
		}
	}
	for _, want := range []string{
		"of reqd_work_group_size. [ main.c:3]", "Change the global size from 4x2 to 2x4, and the work-group size from 2x1 to 1x2. [ main.c:6] [through the library lib.py:9]",
		"Remove -g from the build options. [ main.c:4]",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestTheOrderOfAtomicsIsRecognised(t *testing.T) {
	t.Setenv("POCL_MAX_PTHREAD_COUNT", "4")
	path := folder(t, "k.cl", oneGroupSize+"(global int *list, global int *count) { list[atomic_inc(count)] = get_global_id(0); }")
	k := run(t, custom.Spec{Path: path, Global: [3]int{1 << 19}, Args: []string{"count=1,zero"}}, firstOnly)
	if e := experiment(t, k, "with -cl-fast-relaxed-math"); k.Replay.Variation != launch.Reordered || !e.Output.Agrees() {
		t.Errorf("got %+v, %+v", k.Replay, e)
	}
	wantNote(t, k, "only in the order of its elements")
}

func TestTimestampsInTicksAreCorrected(t *testing.T) {
	t.Setenv("OPENCL_LAYERS", testbed.Compile(t, filepath.Join(testbed.Root(t), "profiler/clock/testdata/layer.c"), "-shared", "-fPIC"))
	t.Setenv("FAULT", "ticks")
	// Each step waits for the one before, so 4,000,000 take a millisecond on any CPU.
	path := folder(t, "k.cl", "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *p) { volatile int x = 0; while (x < 4000000) x++; p[0] = x; }")
	k := run(t, custom.Spec{Path: path, Global: [3]int{1}, BuildOptions: "-cl-fast-relaxed-math"}, firstOnly)
	// On a very busy machine the scale cannot be found, and the host's clock is used.
	if timer := k.Replay.Timer; !timer.Host && (timer.Scale < 39 || timer.Scale > 60) || *k.BaselineNS < 600_000 {
		t.Errorf("%d ns by %+v", *k.BaselineNS, timer)
	}
	wantNote(t, k, "The driver's timestamps are")
}

func TestAGuessThatBoundsALoopIsFlagged(t *testing.T) {
	path := folder(t, "k.cl", oneGroupSize+"(global int *p, int n_projections) { for (int i = 0; i < n_projections; i++) p[get_global_id(0)]++; }")
	k := run(t, custom.Spec{Path: path, Global: [3]int{2}, Args: []string{"p=zero"}, BuildOptions: "-cl-fast-relaxed-math"}, firstOnly)
	wantNote(t, k, "holds only zeros")
	wantNote(t, k, "depends on a guess (n_projections = 1)")
	wantNote(t, k, "clscope extract")
}
