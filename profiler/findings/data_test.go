package findings_test

import (
	"testing"

	"clscope/internal/testbed"
	"clscope/profiler/analysis"
	"clscope/profiler/session"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
)

func TestDataPitfallsAndTheirCures(t *testing.T) {
	for id, phrases := range map[string][]string{
		"repeated-upload": {"39 transfers", "624 MiB", "likely"},
		"constant-upload": {"40 transfers", "640 MiB"},
		"unused-transfer": {"39 transfers", "before any command read it"},
		"buffer-leak":     {"40 buffers", "80 MiB", "never releases"},
		"race":            {"kernel increment (queue 1, as argument 0) writes", "the read (queue 2) reads", "10 times"},
		"cpu-fallback":    {"1 MiB", "computed"},
	} {
		t.Run(id, func(t *testing.T) {
			program, env := compile(t, id), testbed.Driver(t, testbed.PoCL)
			record(t, env, program, "cured").wantNo(t, id)
			found := record(t, env, program).withoutContention()
			wantCause(t, found.want(t, id, analysis.Warn, phrases...))
			found.wantTop(t, id)
		})
	}
}

func TestHashingAllDataMakesARepeatCertain(t *testing.T) {
	r := testbed.RecordWith(t, session.Options{Data: true}, testbed.Driver(t, testbed.PoCL), compile(t, "repeated-upload"))
	listOf(t, r.View).want(t, "repeated-upload", anySeverity, "39 transfers")
	if n := r.Analysis.Needless(analysis.RepeatedUpload); n.Sampled != 0 {
		t.Errorf("%d transfers were judged from samples", n.Sampled)
	}
}

func TestHostMemoryThatChangesUnderAWriteIsARace(t *testing.T) {
	program := testbed.Compile(t, "../recorder/testdata/data.c")
	r := testbed.RecordWith(t, session.Options{Data: true}, testbed.Driver(t, testbed.PoCLBasic), program, "changed")
	listOf(t, r.View).want(t, "race", analysis.Warn, "1 non-blocking write was changed")
}

func TestRacesOnTheHost(t *testing.T) {
	program, env := compile(t, "race-on-the-host"), testbed.Driver(t, testbed.PoCL)
	for mode, phrase := range map[string]string{"array": "2 non-blocking writes", "kernel": "just before the launch, 3 times"} {
		record(t, env, program, "cured", mode).wantNo(t, "race")
		record(t, env, program, mode).want(t, "race", analysis.Warn, phrase)
	}
}

// PoCL shares the host's memory, so neither is a warning there.
func TestDataThatIsMissing(t *testing.T) {
	for id, phrase := range map[string]string{"uninitialised-read": "add reads its argument 1", "stale-host-memory": "increment writes its argument 0"} {
		program, env := compile(t, id), testbed.Driver(t, testbed.PoCL)
		record(t, env, program, "cured").wantNo(t, id)
		wantCause(t, record(t, env, program).want(t, id, analysis.Info, phrase))
	}
}

func TestARepeatedUploadIsCertainOnlyIfTheKernelCannotWrite(t *testing.T) {
	const bytes, buffer = 16 << 20, 1000
	run := func(flags uint64) list {
		s := script(tracetest.GPU()) // Its kernel has no source.
		s.call(trace.FuncCreateBuffer, buffer, bytes, flags)
		for range 20 {
			upload := s.enqueue(tracetest.Command{Func: trace.FuncEnqueueWriteBuffer, Buffers: []uint64{buffer}, Operands: trace.Operands{Bytes: bytes}}, 2*ms)
			s.Fingerprint(upload, trace.Fingerprint{Hash: 1})
			s.enqueue(tracetest.Command{Buffers: []uint64{buffer}}, 100*us)
		}
		s.finish()
		return s.findings(t)
	}
	run(trace.MemReadOnly).want(t, "repeated-upload", analysis.Warn, "19 transfers", "where they already were")
	doubtful := run(0)
	doubtful.want(t, "repeated-upload", analysis.Info, "19 transfers", "unknown whether a kernel")
	doubtful.want(t, "transfer-bound", analysis.Warn)
}
