package tuneview

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/exp/golden"

	"clscope/profiler/kernelcard"
	"clscope/profiler/trace"
	"clscope/ui/canvas"
	"clscope/workloads/launch"
	"clscope/workloads/replay"
	"clscope/workloads/tune"
	"clscope/workloads/tuner"
)

// example is made up: it has one of each kind of row.
func example() *tuner.Report {
	const ms = int64(time.Millisecond)
	tried := func(id tune.ID, change, with string, base, ns int64, output launch.Match) tune.Experiment {
		return tune.Experiment{ID: id, Change: change, With: with, WithNS: &base, TimeNS: &ns, Speedup: new(float64(8*ms) / float64(ns)), Output: output, MaxError: new(3e-7)}
	}
	all := []tune.Experiment{
		tried(tune.Options, "with "+tune.SinglePrecision, "", 8*ms, 2*ms, launch.Close),
		tried(tune.Global, "global size 512", "", 8*ms, 4*ms, launch.Differs),
		tried(tune.Define, "TILE=\x1b[2J", "", 8*ms, 80*ms, launch.Unknown),
		{ID: tune.Define, Change: "TILE=3", Output: tune.Failed, Problem: "the build failed: TILE must be even"},
	}
	all[0].Chosen = true
	for i, side := range []string{"8", "16", "32", "64", "128", "256"} {
		all = append(all, tried(tune.Local, "work-group size "+side, all[0].Change, 2*ms, 3*ms-int64(i)*ms/6, launch.Same))
	}
	return &tuner.Report{Kernels: []tuner.Kernel{{
		Name: "rate", Device: "a GPU", ProgramNS: new(8 * ms), Share: new(0.8), Replay: &replay.Result{},
		Card: &kernelcard.Card{Global: trace.Extent{1024}, Time: 8 * time.Millisecond, DeviceBandwidth: 1e11, Arguments: []kernelcard.Argument{
			{Name: "out", Kind: kernelcard.Buffer, Type: "float", Bytes: 1 << 24, MayWrite: true},
		}},
		Result: tune.Result{BaselineNS: new(8 * ms), Experiments: all, Best: &tune.Best{
			Change: all[0].Change, TimeNS: 2 * ms, Speedup: 4, Low: 3.9, High: 4.1, Rounds: 20, Output: launch.Close, MaxError: new(3e-7),
		}},
		Advice: []tuner.Advice{{Text: "Add an option.", Places: []tuner.Place{
			{File: "/src/main.c", Line: 7, Source: "build(source);"}, {Function: "main"}, {Line: 3, Role: "in the kernel's source"},
			{File: "/usr/lib/python3/dist-packages/lib/build.py", Line: 9, Role: "through the library"},
		}}},
		Notes: []string{"The device is busy."},
	}, {Name: "other", Share: new(0.1), Problem: "the search was interrupted"}}}
}

func text(width int) string {
	var b strings.Builder
	for _, line := range (Layout{new(canvas.NewTheme(false, 0)), width}).Report(example()) {
		var row string
		for _, span := range line {
			row += span.Text
		}
		b.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	return b.String()
}

func TestReport(t *testing.T) { golden.RequireEqual(t, text(80)) }

func TestTheChartFitsEveryWidth(t *testing.T) {
	for width := 46; width <= 200; width++ {
		for _, line := range (Layout{new(canvas.NewTheme(false, 0)), width}).Chart(&example().Kernels[0].Result, 4) {
			if line.Width() > width {
				t.Fatalf("a line of %d cells at a width of %d: %v", line.Width(), width, line)
			}
		}
	}
}

func TestKernelsWithOneNameAreNumbered(t *testing.T) {
	kernels := []tuner.Kernel{{Name: "fft"}, {Name: "transpose"}, {Name: "fft"}}
	for i, want := range []string{"fft #1", "transpose", "fft #2"} {
		if got := label(kernels, i); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
