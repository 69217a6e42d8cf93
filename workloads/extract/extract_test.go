//go:build linux && cgo

package extract

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/internal/testbed"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/workloads/child"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/replay"
	"clscope/workloads/saved"
	"clscope/workloads/worker"
)

func TestMain(m *testing.M) {
	child.Serve(os.Args[1:], append(worker.Jobs(), replay.Jobs()...)...)
	os.Exit(m.Run())
}

// cases compiles testdata/cases.c, and makes the driver the only one, for replays too.
func cases(t *testing.T, driver string, flags ...string) string {
	t.Helper()
	for _, entry := range testbed.Driver(t, driver) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return testbed.Compile(t, filepath.Join(testbed.Root(t), "workloads/extract/testdata/cases.c"), flags...)
}

// try runs in a new working directory, and checks that only the saved folders remain.
func try(t *testing.T, o Options) (result *Result, stdout string, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var out, printed bytes.Buffer
	o.Dir, o.Stdout, o.Stderr = "out/kernels", &out, &printed
	result, err = Run(t.Context(), o)
	if printed.Len() > 0 {
		t.Errorf("the program printed: %s", &printed)
	}
	if left, _ := os.ReadDir(o.Dir); err != nil && exists("out") || err == nil && len(left) != len(result.Saved) {
		t.Errorf("left behind: %v", left)
	}
	return result, out.String(), err
}

// extractOne checks that the program prints what it prints on its own, and that the one
// launch that is saved replays with the program's output.
func extractOne(t *testing.T, o Options) Saved {
	t.Helper()
	alone := exec.Command(o.Command[0], o.Command[1:]...)
	alone.Dir, alone.Env = t.TempDir(), append(os.Environ(), o.Env...)
	want, err := alone.Output()
	if err != nil {
		t.Fatalf("without clscope: %v", err)
	}
	result, got, err := try(t, o)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) || result.Exit.Code != 0 || len(result.Saved) != 1 || len(result.Skipped) != 0 {
		t.Fatalf("printed %q, want %q; status %d, %d saved, skipped %v", got, want, result.Exit.Code, len(result.Saved), result.Skipped)
	}
	checkReplay(t, result.Saved[0])
	return result.Saved[0]
}

func checkReplay(t *testing.T, s Saved) {
	t.Helper()
	if r, err := replay.Check(t.Context(), s.Folder, "", 0); err != nil || r.Output.Match != launch.Same || r.NoOutput {
		text, _ := os.ReadFile(filepath.Join(s.Folder, saved.FileName))
		t.Errorf("%v %v\n%s", err, r.AboutOutput(), text)
	}
}

func TestArguments(t *testing.T) {
	l := extractOne(t, Options{Command: []string{cases(t, testbed.PoCL), "arguments"}, Kernel: "mix_all"}).Launch
	if want := (opencl.Range{Offset: [3]int{8, 2}, Global: [3]int{16, 20}, Local: [3]int{8, 1}}); l.Range != want || l.Program.Options != "-DUNUSED=1" {
		t.Errorf("range %v, options %q", l.Range, l.Program.Options)
	}
	buffer := func(arg int) saved.Buffer { return l.Buffers[l.Args[arg].Buffer] }
	if l.Args[0].Buffer != l.Args[1].Buffer || buffer(0).After == "" || buffer(2).After != "" {
		t.Errorf("the buffer that is passed twice, and the input: %+v", l.Buffers)
	}
	if low, high := buffer(3).Parent, buffer(4).Parent; low == nil || high == nil || *low != (launch.Parent{Buffer: high.Buffer}) ||
		high.Offset != 4096 || l.Buffers[low.Buffer].Bytes != 3*4096 || buffer(5).Parent != nil || buffer(5).Bytes != 4096 {
		t.Errorf("only the used parts of the parent are saved: %+v", l.Buffers)
	}
	o := l.Origin
	if o.Launch < 2 || o.Launches != 20 || !strings.Contains(o.Platform, "Portable") {
		t.Errorf("origin %+v", o)
	}
	for _, stack := range [][]launch.Frame{o.LaunchStack, o.BuildStack} {
		if !slices.ContainsFunc(stack, func(f launch.Frame) bool {
			return f.Function == "arguments" && filepath.IsAbs(f.File) && f.Line > 0 && !f.Library
		}) {
			t.Errorf("stack %+v", stack)
		}
	}
}

func TestReplaysGiveTheProgramsOutput(t *testing.T) {
	program := cases(t, testbed.PoCL)
	for name, o := range map[string]Options{
		"images": {Kernel: "sample"}, "linked": {Kernel: "scaled"}, "svm": {Kernel: "shift"}, "threads": {}, "repeats": {}, "arguments_later": {}, "errors": {Kernel: "advance"},
		"out_of_order": {Kernel: "advance"}, "gated": {Kernel: "advance", Launch: 2}, "callback": {Kernel: "advance"},
		"held_back": {Kernel: "advance"}, "cancelled": {Kernel: "advance"}, "large": {Kernel: "advance", ScratchBytes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			o.Command = []string{program, name}
			// The SVM pointer lies inside its block.
			if s := extractOne(t, o); (len(s.Launch.Origin.NotSaved) > 0) != (name == "svm") {
				t.Error(s.Launch.Origin.NotSaved)
			}
		})
	}
}

func TestDriversThatBlockInFlushesAndQueries(t *testing.T) {
	extractOne(t, Options{Command: []string{cases(t, testbed.Oclgrind), "gated"}, Kernel: "advance"})
	extractOne(t, Options{Command: []string{cases(t, testbed.Rusticl), "callback"}, Kernel: "advance"})
}

func TestAKernelThatWaitsForTheHost(t *testing.T) {
	if testing.Short() {
		t.Skip("it lasts as long as a time limit")
	}
	if _, printed, err := try(t, Options{Command: []string{cases(t, testbed.PoCL), "persistent"}}); err != nil || printed != "5\n" {
		t.Errorf("printed %q; %v", printed, err)
	}
}

func TestIncludes(t *testing.T) {
	s := extractOne(t, Options{Command: []string{cases(t, testbed.PoCL), "includes"}, Kernel: "add"})
	source, _ := os.ReadFile(filepath.Join(s.Folder, "kernel.cl"))
	if !bytes.HasPrefix(source, []byte("#include <sub/a.h>\n  #  include \"same.h\"\n#include \"named.h\"\n")) || len(s.Launch.Origin.NotSaved) > 0 {
		t.Errorf("%s\n%v", source, s.Launch.Origin.NotSaved)
	}
}

func TestCachedBinaries(t *testing.T) {
	program := cases(t, testbed.PoCL)
	cold := extractOne(t, Options{Command: []string{program, "cached"}, Kernel: "advance"}).Launch.Program
	if cold.Source == "" || cold.Options != "-DFIRST" {
		t.Errorf("a binary that was built in the run leads to its source: %+v", cold)
	}
	warm := extractOne(t, Options{Command: []string{"sh", "-c", `env -u CLSCOPE_EXTRACT -u CLSCOPE_SESSION "$0" cached && "$0" cached`, program}, Kernel: "advance"})
	if p := warm.Launch.Program; p.Binary == "" || p.Source != "" {
		t.Errorf("%+v", p)
	}
}

func TestProcesses(t *testing.T) {
	s := extractOne(t, Options{Command: []string{"sh", "-c", `"$0" plain & "$0" plain; wait`, cases(t, testbed.PoCL)}})
	if o := s.Launch.Origin; o.Launches != 100 || o.Launch < 2 || o.TimeNS == 0 {
		t.Errorf("two programs: %+v", o)
	}
	s = extractOne(t, Options{Command: []string{cases(t, testbed.PoCLBasic), "forks"}, Launch: 100})
	if o := s.Launch.Origin; o.Launches != 100 || o.Launch != 100 || o.PauseNS == 0 {
		t.Errorf("forked children: %+v", o)
	}
}

func TestThroughTheSubstituteLoader(t *testing.T) {
	program := cases(t, testbed.PoCL)
	extractOne(t, Options{Command: []string{"env", "-u", "OPENCL_LAYERS", program, "gated"}, Kernel: "advance"})
	if dir := os.Getenv("CLSCOPE_TEST_NVIDIA_LOADER"); dir != "" {
		extractOne(t, Options{Command: []string{program, "arguments"}, Kernel: "mix_all", Env: []string{"LD_LIBRARY_PATH=" + dir}})
	}
}

func TestTheTypicalLaunchOfTheKernelThatMatters(t *testing.T) {
	s := extractOne(t, Options{Command: []string{cases(t, testbed.PoCL), "shares"}})
	l := s.Launch
	if rounds := opencl.Bytes([]uint32{400}); l.Kernel != "grind" || l.Range.Global[0] != 65536 || !bytes.Equal(l.Args[1].Value, rounds) || l.Origin.Share < 0.5 {
		t.Errorf("%+v", l)
	}
}

func TestWhatIsNotSavedIsNamed(t *testing.T) {
	program := cases(t, testbed.PoCL)
	result, _, err := try(t, Options{Command: []string{program, "svm_pointers"}, Kernel: "shift"})
	if err != nil {
		t.Fatal(err)
	}
	if lacks := result.Saved[0].Launch.Origin.NotSaved; len(lacks) != 2 || !strings.Contains(lacks[0], "4096 bytes before") || !strings.Contains(lacks[1], "index 1 holds SVM pointers") {
		t.Error(lacks)
	}
	for want, o := range map[string]Options{
		"index 0 points to memory that did not come from clSVMAlloc": {Command: []string{program, "host_pointer"}},
		"no kernel named advanced. It launched advance":              {Command: []string{program, "plain"}, Kernel: "advanced"},
		"of disk space, and 140":                                     {Command: []string{program, "full_disk"}, Kernel: "advance"},
		"no launch 101; the last is 100":                             {Command: []string{program, "plain"}, Launch: 101},
		"ended with exit status 2, and no OpenCL call":               {Command: []string{program}},
		"could not be written: file too large":                       {Command: []string{"prlimit", "--fsize=8000000", program, "large"}, Kernel: "advance"},
	} {
		if _, _, err := try(t, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCandidatesStayWithinTheirBudget(t *testing.T) {
	program := cases(t, testbed.PoCL)
	for budget, want := range map[int64]string{0: "3", 1: "2"} {
		count := `"$0" plain >/dev/null; ls -d out/kernels/.clscope*/launch-* | wc -l`
		if _, got, err := try(t, Options{Command: []string{"sh", "-c", count, program}, ScratchBytes: budget}); err != nil || strings.TrimSpace(got) != want {
			t.Errorf("budget %d: %q candidates, want %s; %v", budget, got, want, err)
		}
	}
}

func TestTheProgramsTimeLeavesOutDisturbedLaunches(t *testing.T) {
	o := Options{Command: []string{cases(t, testbed.PoCL), "plain"}}
	work, err := newScratch(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := o.record(t.Context(), &exec.Cmd{Path: o.Command[0], Args: o.Command, Env: os.Environ()}, work); err != nil {
		t.Fatal(err)
	}
	r, err := readRun(t.Context(), work)
	if err != nil {
		t.Fatal(err)
	}
	copyings, _ := work.copyings()
	saves := len(copyings) / 2 // One is before the launch, and one after it.
	// The launch after a save counts only if it is very long, as it may be on a busy machine.
	if left := 100 - r.kernels[0].saves[0].size.undisturbed; saves < 2 || saves > 6 || left <= saves || left > 2*saves {
		t.Errorf("%d saves, %d launches left out", saves, left)
	}
}

func TestTheCaptureOfTheRunCanBeKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kept.clscope")
	result, _, err := try(t, Options{Command: []string{cases(t, testbed.PoCL), "plain"}, Capture: path, Launch: 3})
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.LoadFiles(t.Context(), []string{path}, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var ended trace.Time
	p.Read(func(v profile.View) { ended = v.Trace.Ended })
	// Memory is read before and after the launch.
	if s := result.Saving; len(s) != 2 || !slices.IsSorted([]trace.Time{0, s[0].From, s[0].To, s[1].From, s[1].To, ended}) {
		t.Errorf("saving took %v of a run that ended at %v", s, ended)
	}
}

func TestPyOpenCLGivesItsSourceAndKeepsItsCache(t *testing.T) {
	cases(t, testbed.PoCL)
	const script = `
import numpy, pyopencl, pyopencl.array
x = pyopencl.array.to_device(pyopencl.CommandQueue(pyopencl.create_some_context(False)), numpy.arange(1000, dtype="f"))
print((x * x).get().sum())`
	cache := t.TempDir()
	poclCache, _ := os.UserCacheDir()
	o := Options{Command: []string{"/usr/bin/python3", "-c", script}, Kernel: "multiply",
		Env: []string{"XDG_CACHE_HOME=" + cache, "POCL_CACHE_DIR=" + filepath.Join(poclCache, "pocl", "kcache")}}
	list := func() string {
		listing, _ := exec.Command("find", cache, "-type", "f", "-path", "*pyopencl*", "-printf", "%p %s %T@\n").Output()
		return string(listing)
	}
	warm := exec.Command(o.Command[0], o.Command[1:]...)
	warm.Env = append(os.Environ(), o.Env...)
	if output, err := warm.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	before := list()
	result, _, err := try(t, o)
	if err != nil {
		t.Fatal(err)
	}
	checkReplay(t, result.Saved[0])
	if p := result.Saved[0].Launch.Program; p.Source == "" || !strings.Contains(before, "/binary ") || list() != before {
		t.Errorf("%+v\nbefore:\n%safter:\n%s", p, before, list())
	}
}
