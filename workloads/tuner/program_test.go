package tuner

import (
	"testing"
	"time"

	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
	"clscope/workloads/extract"
	"clscope/workloads/tune"
)

func TestASpeedUpCountsOnlyForItsOwnBuild(t *testing.T) {
	const ms = trace.Time(time.Millisecond)
	s := tracetest.New()
	queue := s.AddQueue(s.AddDevice(tracetest.GPU()), wire.QueueProfiling)
	builds := []uint64{s.AddKernel(s.AddProgram(1, ""), trace.Kernel{Name: "scan"}), s.AddKernel(s.AddProgram(2, ""), trace.Kernel{Name: "scan"})}
	for i := range trace.Time(20) {
		s.Run(tracetest.Command{Queue: queue, Kernel: builds[i%2], Global: trace.Extent{64}}, ms+10*i, ms+10*i+5, (2+i)*ms, (3+i)*ms)
	}
	s.Did(trace.FuncFinish, ms+200, 22*ms+10, queue)
	p := profile.New(profile.Options{})
	source := p.AddSource("run")
	if err := source.Feed(s.Last()); err != nil {
		t.Fatal(err)
	}
	source.Close()

	tuned := func(folder string, speedup float64) Kernel {
		return Kernel{Name: "scan", folder: folder, Result: tune.Result{Best: &tune.Best{Speedup: speedup}}}
	}
	r := Report{Kernels: []Kernel{tuned("scan", 2), tuned("scan-2", 10)}}
	program := &extract.Result{Saved: []extract.Saved{{Folder: "scan", Shapes: []trace.ShapeID{0}}, {Folder: "scan-2", Shapes: []trace.ShapeID{1}}}}
	p.Read(func(v profile.View) { r.PredictProgram(v, program) })
	for want, got := range map[time.Duration]*ProgramTime{5: r.Kernels[0].WhatIf, 9: r.Kernels[1].WhatIf, 14: r.WhatIf} {
		if got == nil || got.Saving == nil || got.Saving.Round(time.Millisecond) != want*time.Millisecond {
			t.Errorf("got %+v, want a saving of %d ms", got, want)
		}
	}
}
