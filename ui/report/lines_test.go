package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"clscope/profiler/analysis"
	"clscope/profiler/sourcefile"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
	"clscope/ui/report"
)

const appSource = `static void run(cl_kernel k) { clEnqueueNDRangeKernel(queue, k, 2, NULL, size, NULL, 0, NULL, NULL); }

int main(void) {
	for (int i = 0; i < 20; i++) {
		run(blur);
		run(sharpen);
		clFinish(queue);
		save_frame(i);
	}
}
`

func app(line int) trace.Place {
	return tracetest.Line("/home/ada/app/app.c", line, map[bool]string{true: "run", false: "main"}[line == 1])
}

// withLines is appSource as a run, with a finding for each kind of site.
func withLines(t *testing.T) *run {
	t.Helper()
	r := newRun(wire.Session{}, "blur")
	sharpen := r.kernel
	sharpen.Kernel = r.AddKernel(r.AddProgram(0xabc, "-DN=4"), trace.Kernel{Name: "sharpen"})
	for range 20 {
		at := r.now
		first := r.At(app(1), app(5)).Begin(r.kernel, at, at+2*us)
		second := r.At(app(1), app(6)).Begin(sharpen, at+2*us, at+4*us)
		r.now += 4 * us
		r.At(app(7))
		r.call(trace.FuncFinish, 4*ms+20*us, r.kernel.Queue)
		r.End(first, [4]trace.Time{at + us, at + us, at + 10*us, at + 10*us + ms}, r.now)
		r.End(second, [4]trace.Time{at + 3*us, at + 3*us, at + 10*us + ms, at + 10*us + 4*ms}, r.now)
		r.Pause(r.now, r.now+6*ms, 6*ms)
		r.now += 6 * ms
	}
	r.call(trace.FuncFinish, us, r.kernel.Queue)
	r.withSites = func(a *analysis.Analysis) []analysis.Finding {
		var launches, pauses analysis.Charges
		for _, c := range a.StackCosts() {
			launches.AddMany(c.Stack, c.Commands, c.Device)
		}
		for _, p := range a.PausePairs() {
			for range p.Count {
				pauses.AddPause(&p.Longest)
			}
		}
		return []analysis.Finding{
			{ID: "host-bound", Severity: analysis.Warn, Summary: "The device is idle.", Sites: a.SitesOf("pause", &pauses)[:1]},
			{ID: "tiny-kernels", Severity: analysis.Warn, Summary: "The kernels are short.", Sites: a.SitesOf("launch", &launches)[:1]},
		}
	}
	return r
}

func sourceIn(t *testing.T, content string) *sourcefile.Finder {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "app.c"), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return sourcefile.NewFinder(dir)
}

func (r *run) textWith(t *testing.T, options report.Options) string {
	t.Helper()
	tr, a := r.analyse(t)
	return textWith(t, tr, a, r.findings, options)
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestLines(t *testing.T) {
	golden.RequireEqual(t, withLines(t).textWith(t, report.Options{Source: sourceIn(t, appSource)}))
}

func TestCallersDivideALine(t *testing.T) {
	wantText(t, withLines(t).textWith(t, report.Options{Callers: true, Source: sourceIn(t, appSource)}),
		"from app.c:6 in main 60.0 ms 60.0 ms 40.0 µs │ run(sharpen);", "from app.c:5 in main 20.0 ms")
}

func TestQuotedSourceStaysText(t *testing.T) {
	got := withLines(t).textWith(t, report.Options{Source: sourceIn(t, "\x1b]0;title\a"+strings.Repeat("卷", 90)+"\n")})
	wantText(t, got, `│ \x1b]0;title\a卷`)
}

func TestJSONHasLinesAndTables(t *testing.T) {
	withLines(t).json(t).expect(t, map[string]string{
		"sites.0.line": "7", "sites.0.pause_ns": "120000000", "sites.0.module": "null",
		"sites.1.file": `"/home/ada/app/app.c"`, "sites.1.function": `"run"`, "sites.1.calls": "40", "sites.1.commands": "40",
		"sites.1.call_ns": "80000", "sites.1.device_ns": "80000000", "sites.1.callers.0.line": "6", "sites.1.callers.1.line": "5",
		"pauses.0.between.1.line": "5", "pauses.0.after.line": "1", "pauses.0.cpu_share": "1",
		"findings.1.sites.0.line": "1", "findings.1.sites.0.callers.0.line": "6", "findings.0.sites.0.until.line": "1",
		"functions.1.name": `"clFinish"`, "functions.1.count": "21", "functions.1.p50_ns": "4020000", "functions.0.steady_ns": "0",
		"builds.0.program": `"0000000000000abc"`, "builds.0.from_source": "true", "builds.0.options": `"-DN=4"`,
		"builds.0.total_ns": "90000000", "builds.0.kernels": `["blur","sharpen"]`,
		"loop.iterations": "20", "loop.commands": "2", "loop.time_ns.p50": "10024000",
		"loop.steps.1.name": `"sharpen"`, "loop.steps.1.count": "1", "loop.steps.1.total_ns": "3000000", "loop.waits.0.name": `"clFinish"`,
	})
	newRun(wire.Session{}, "unused").json(t).expect(t, map[string]string{"loop": "null"})
}

func TestNotesSayHowToGetLines(t *testing.T) {
	edited := app(7)
	edited.Hash = 1
	for _, c := range []struct {
		place trace.Place
		mine  []string
		want  string
	}{
		{trace.Place{Function: "step", Module: "/home/ada/app"}, nil, "no debug information for app, so"},
		{trace.Place{Module: "/usr/bin/tool", Offset: 0x10, Installed: true}, nil, "All calls were made by installed code"},
		{app(7), []string{"/elsewhere"}, "No call was made from the paths of --mine (/elsewhere)"},
		{tracetest.Line("/gone/lost.c", 3, "f"), nil, "not found: /gone/lost.c. If it has moved, name its folder with --source"},
		{edited, nil, "has changed since the recording"},
	} {
		r := newRun(wire.Session{Mine: c.mine}, "blur")
		r.At(c.place)
		r.frames(3, ms)
		got := r.textWith(t, report.Options{Source: sourceIn(t, appSource)})
		if wantText(t, got, c.want); strings.Count(got, "compile with -g") > 1 {
			t.Errorf("it says more than once how to get lines:\n%s", got)
		}
	}
	r := withLines(t)
	tr, a := r.analyse(t)
	tr.Stacks[0].UnknownScript = true
	wantText(t, text(t, tr, a, nil), "an interpreter, or a version of one, whose stack clscope cannot read")
}

func TestRowsAreChosenByImportance(t *testing.T) {
	r := newRun(wire.Session{}, "unused")
	const long = "a_kernel_with_a_name_that_is_far_longer_than_the_first_column_of_any_table_"
	launch := func(name string, running trace.Time) {
		c := r.kernel
		c.Kernel = r.AddKernel(0, trace.Kernel{Name: name})
		r.Run(c, r.now, r.now+us, r.now+10*us, r.now+10*us+running)
		r.now += running + 20*us
	}
	for i := range 18 {
		launch(fmt.Sprint(long, i), 10*ms)
	}
	for i := range 20 {
		launch(fmt.Sprint("small", i), us)
	}
	for bytes := uint64(1); bytes <= 16; bytes++ {
		r.Run(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Queue: r.kernel.Queue, Operands: trace.Operands{Bytes: bytes << 10}}, r.now, r.now+us, r.now+2*us, r.now+5*us)
		r.now += 10 * us
	}
	r.call(trace.FuncFinish, us, r.kernel.Queue)
	short := r.textWith(t, report.Options{})
	if wantText(t, short, long+"17 ", "20 others 20 20.0 µs", "--all"); strings.Contains(short, "Median bandwidth") {
		t.Errorf("it lists the bandwidth of 0.03 %% of the run:\n%s", short)
	}
	all := r.textWith(t, report.Options{All: true})
	if wantText(t, all, "small19", "Median bandwidth", "16 KiB 5.46 GB/s"); strings.Contains(all, "others") || strings.Contains(all, "--all") {
		t.Errorf("--all leaves rows out:\n%s", all)
	}
}
