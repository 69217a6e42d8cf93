package recorder_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"clscope/internal/profiler/profile"
	"clscope/internal/profiler/session"
	"clscope/internal/profiler/trace"
	"clscope/internal/testbed"
)

func TestACrashLosesNothingThatWasWaitedFor(t *testing.T) {
	program := cases(t)
	for name, status := range map[string]int{"killed": 137, "segfault": 139, "quits": 0} {
		t.Run(name, func(t *testing.T) {
			r := testbed.RecordWith(t, session.Options{}, pocl(t), program, name, "250")
			suspects := r.Analysis.Suspects()
			if r.Exit.Code != status || r.Trace.Devices[0].Clock.Sound != 250 || suspects.Count != 1 {
				t.Fatalf("status %d, stamps %+v, suspects %+v", r.Exit.Code, r.Trace.Devices[0].Clock, suspects)
			}
			if name := r.Trace.Shapes[suspects.Oldest[0].Shape].Name; name != "stuck" {
				t.Errorf("the suspect is %s", name)
			}
		})
	}
}

func TestEveryWayOfWaitingCollects(t *testing.T) {
	program := cases(t)
	for name, commands := range map[string]int64{"callback": 100, "polls": 100, "across": 101} {
		t.Run(name, func(t *testing.T) { checkSound(t, testbed.Record(t, pocl(t), program, name, "100").Trace, commands) })
	}
}

func TestCommandsAppearWhileTheHostWaits(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), cases(t), "blocked", "1")
	cmd.Env = append(os.Environ(), pocl(t)...)
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	s, err := session.Start(cmd, session.Options{Live: true})
	if err != nil {
		t.Fatal(err)
	}
	var seen, waiting bool
	for deadline := time.Now().Add(time.Minute); !waiting && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		s.Profile().Read(func(v profile.View) {
			if seen = v.Trace.Finished == 1 && v.Trace.Command(0).Timed(); seen {
				open := v.Trace.Threads[0].Open()
				waiting = open != nil && open.Func == trace.FuncFinish
			}
		})
	}
	if !seen || !waiting {
		t.Errorf("the kernel was seen: %v; inside clFinish: %v", seen, waiting)
	}
	for _, err := range []error{input.Close(), s.Wait(), s.Close()} {
		if err != nil {
			t.Error(err)
		}
	}
}

func TestAFullRingDropsAndCounts(t *testing.T) {
	const commands = 100_000
	r := testbed.RecordWith(t, session.Options{RingBytes: 1}, testbed.Driver(t, testbed.PoCLBasic), cases(t), "plain", "100000")
	tr := r.Trace
	if tr.Lost == 0 || tr.Enqueued+tr.Lost != commands || tr.Finished != tr.Enqueued || r.Exit.Code != 0 {
		t.Errorf("%d recorded, %d finished and %d lost of %d; status %d", tr.Enqueued, tr.Finished, tr.Lost, commands, r.Exit.Code)
	}
	if len(tr.Gaps) == 0 || tr.Gaps[0].Reason != trace.GapLost {
		t.Errorf("gaps: %v", tr.Gaps)
	}
}

func TestSamplingTracesWholeBursts(t *testing.T) {
	const commands = 100_000
	tr := testbed.RecordWith(t, session.Options{Sample: 0.05}, testbed.Driver(t, testbed.PoCLBasic), cases(t), "plain", "100000").Trace
	checkSound(t, tr, commands-tr.Unsampled)
	if tr.Enqueued < commands/25 || tr.Enqueued > commands/15 || tr.Enqueued%100 != 0 {
		t.Errorf("%d of %d were traced, want about 5 %% in whole rounds of 100", tr.Enqueued, commands)
	}
	for _, gap := range tr.Gaps {
		if gap.Reason != trace.GapUnsampled || gap.Dirty {
			t.Errorf("gap %+v", gap)
		}
	}
}

func TestHostOnlyLeavesProfilingOff(t *testing.T) {
	tr := testbed.RecordWith(t, session.Options{HostOnly: true}, pocl(t), cases(t), "plain", "150").Trace
	if clock := tr.Devices[0].Clock; tr.Finished != 150 || clock.Judged != 0 || tr.Raw(0).Given != 0 {
		t.Errorf("%d commands, stamps %+v", tr.Finished, clock)
	}
}
