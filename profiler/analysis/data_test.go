package analysis_test

import (
	"slices"
	"testing"

	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
	"clscope/profiler/wire"
)

const dataBytes = 1 << 20

// dataScript has one queue, and kernels that read, write, or read and write their argument.
type dataScript struct {
	*tracetest.Script
	now                     trace.Time
	queue, buffer           uint64
	reads, writes, modifies uint64
	// unknown has no source.
	unknown uint64
}

func newDataScript() *dataScript {
	s := &dataScript{Script: tracetest.New(), buffer: 1000}
	s.queue = s.AddQueue(s.AddDevice(tracetest.GPU()), 0)
	kernel := func(name string, use trace.Use) uint64 {
		return s.AddKernel(0, trace.Kernel{Name: name, Uses: string([]byte{byte(use)})})
	}
	s.reads, s.writes = kernel("reads", trace.Reads), kernel("writes", trace.Writes|trace.SurelyWrites)
	s.modifies = kernel("modifies", trace.Reads|trace.Writes|trace.SurelyWrites)
	s.unknown = s.AddKernel(0, trace.Kernel{Name: "unknown"})
	s.At(tracetest.Line("a.c", 1, "main"))
	return s.create(0)
}

func (s *dataScript) call(f trace.Func, args ...uint64) *dataScript {
	s.Did(f, s.now, s.now+10, args...)
	s.now += 1e6
	return s
}

func (s *dataScript) create(flags uint64) *dataScript {
	s.buffer++
	return s.call(trace.FuncCreateBuffer, s.buffer, dataBytes, flags)
}

func (s *dataScript) release() *dataScript { return s.call(trace.FuncReleaseMemObject, s.buffer) }

func (s *dataScript) run(c tracetest.Command, f trace.Fingerprint) *dataScript {
	c.Queue, c.Buffers = s.queue, []uint64{s.buffer}
	s.Fingerprint(s.Run(c, s.now, s.now+100, s.now+200, s.now+1200), f)
	s.now += 1e6
	return s
}

func (s *dataScript) launch(kernel uint64) *dataScript {
	return s.run(tracetest.Command{Kernel: kernel, Global: trace.Extent{dataBytes / 4}}, trace.Fingerprint{})
}

func (s *dataScript) move(f trace.Func, o trace.Operands, hash uint64) *dataScript {
	fingerprint := trace.Fingerprint{Hash: hash}
	if hash == zeros {
		fingerprint.Pattern = 1
	}
	return s.run(tracetest.Command{Func: f, Operands: o}, fingerprint)
}

// zeros is the hash of data that repeat one value.
const zeros = 99

func (s *dataScript) send(hash uint64) *dataScript {
	return s.move(trace.FuncEnqueueWriteBuffer, trace.Operands{Bytes: dataBytes}, hash)
}

func (s *dataScript) fetch(hash uint64) *dataScript {
	return s.move(trace.FuncEnqueueReadBuffer, trace.Operands{Bytes: dataBytes}, hash)
}

func TestNeedlessTransfers(t *testing.T) {
	half := trace.Operands{Offset: dataBytes / 2, Bytes: dataBytes / 2}
	for name, c := range map[string]struct {
		want   analysis.NeedlessKind
		script func(*dataScript)
	}{
		"the same bytes":                 {analysis.RepeatedUpload, func(s *dataScript) { s.send(1).launch(s.reads).send(1) }},
		"what was just fetched":          {analysis.RepeatedUpload, func(s *dataScript) { s.launch(s.writes).fetch(1).send(1) }},
		"the same bytes to a new buffer": {analysis.RepeatedToNewBuffer, func(s *dataScript) { s.send(1).launch(s.reads).release().create(0).send(1) }},
		"one of two inputs from one line": {analysis.RepeatedToNewBuffer, func(s *dataScript) {
			for _, hash := range []uint64{1, 2, 3, 2} {
				s.create(0).send(hash).launch(s.reads).release()
			}
		}},
		"after an unknown kernel":              {analysis.RepeatedUnlessChanged, func(s *dataScript) { s.send(1).launch(s.unknown).send(1) }},
		"a new buffer after an unknown kernel": {analysis.RepeatedUnlessChanged, func(s *dataScript) { s.send(1).launch(s.unknown).create(0).send(1) }},
		"fetched after an unknown kernel":      {analysis.RepeatedUpload, func(s *dataScript) { s.send(1).launch(s.unknown).fetch(1).send(1) }},
		"zeros after a kernel":                 {analysis.ConstantUpload, func(s *dataScript) { s.launch(s.modifies).send(zeros) }},
		"overwritten":                          {analysis.UnreadUpload, func(s *dataScript) { s.send(1).send(2).launch(s.reads) }},
		"freed":                                {analysis.UnreadUpload, func(s *dataScript) { s.send(1).release() }},
		"an output":                            {analysis.UploadToOutput, func(s *dataScript) { s.send(1).launch(s.writes).fetch(2) }},
		"fetched twice":                        {analysis.RepeatedDownload, func(s *dataScript) { s.launch(s.writes).fetch(1).launch(s.reads).fetch(1) }},
		"a map for writing": {analysis.FetchForWriting, func(s *dataScript) {
			s.move(trace.FuncEnqueueMapBuffer, trace.Operands{Bytes: dataBytes, MapFlags: trace.MapWrite}, 0)
		}},

		"other bytes":                            {analysis.Needed, func(s *dataScript) { s.send(1).launch(s.reads).send(2).launch(s.reads).release() }},
		"a kernel wrote between":                 {analysis.Needed, func(s *dataScript) { s.send(1).launch(s.modifies).send(1) }},
		"an unknown kernel changed it":           {analysis.Needed, func(s *dataScript) { s.send(1).launch(s.unknown).fetch(2).send(1) }},
		"fetched around an unknown kernel":       {analysis.Needed, func(s *dataScript) { s.launch(s.writes).fetch(1).launch(s.unknown).fetch(1) }},
		"a known kernel wrote too":               {analysis.Needed, func(s *dataScript) { s.send(1).launch(s.modifies).launch(s.unknown).create(0).send(1) }},
		"two buffers with the same start values": {analysis.Needed, func(s *dataScript) { s.send(1).create(0).send(1).launch(s.reads) }},
		"no fingerprints":                        {analysis.Needed, func(s *dataScript) { s.send(0).launch(s.reads).send(0) }},
		"a part was written": {analysis.Needed, func(s *dataScript) {
			s.send(1).move(trace.FuncEnqueueWriteBuffer, half, 2).launch(s.reads).send(1)
		}},
		"a start value for each new buffer": {analysis.Needed, func(s *dataScript) { s.send(1).launch(s.modifies).create(0).send(1) }},
		"results of two launches":           {analysis.Needed, func(s *dataScript) { s.launch(s.writes).fetch(1).launch(s.writes).fetch(1) }},
		"memory that the host shares":       {analysis.Needed, func(s *dataScript) { s.create(trace.MemUseHostPtr).send(1).send(1).release() }},
		"lost records between": {analysis.Needed, func(s *dataScript) {
			s.send(1).Put(s.Host(s.now-500), &wire.LostRecord{Until: s.Host(s.now - 400), Records: 1})
			s.send(1).launch(s.reads)
		}},
	} {
		s := newDataScript()
		c.script(s)
		a := analysis.Of(s.Trace(t), analysis.Options{})
		for kind := analysis.RepeatedUpload; kind <= analysis.FetchForWriting; kind++ {
			n, labelled := a.Needless(kind), kind
			if kind == analysis.RepeatedUnlessChanged {
				labelled = analysis.Needed
			}
			if kind != c.want && n.Count != 0 || kind == c.want && (n.Count != 1 || n.Bytes != dataBytes || a.NeedlessAs(n.Last().Command) != labelled) {
				t.Errorf("%s: %d transfers count as %q", name, n.Count, kind)
			}
		}
	}
}

func TestLeaks(t *testing.T) {
	const rounds = 20
	for name, c := range map[string]struct {
		leaked, peak int64
		round        func(*dataScript)
	}{
		"kept":                {rounds + 1, rounds + 1, func(s *dataScript) { s.create(0).launch(s.writes) }},
		"released":            {0, 2, func(s *dataScript) { s.create(0).launch(s.writes).release() }},
		"made before any use": {0, rounds + 1, func(s *dataScript) { s.create(0) }},
	} {
		s := newDataScript()
		for range rounds {
			c.round(s)
		}
		m := analysis.Of(s.Trace(t), analysis.Options{}).Memory()
		if row := m.Buffers[0]; row.Leaked != c.leaked || (len(m.Leaks) > 0) != (c.leaked > 0) || m.Peak != uint64(c.peak)*dataBytes || row.Count != rounds+1 {
			t.Errorf("%s: %+v", name, m)
		}
	}
}

func TestBuffersThatAreUsedAgainAreNoLeak(t *testing.T) {
	s := newDataScript()
	for range 20 {
		s.create(0).launch(s.writes)
	}
	for s.buffer = 1002; s.buffer < 1022; s.buffer++ {
		s.launch(s.reads)
	}
	if m := analysis.Of(s.Trace(t), analysis.Options{}).Memory(); len(m.Leaks) > 0 {
		t.Errorf("got %+v", m.Leaks)
	}
}

func TestMemoryHeldAndTraffic(t *testing.T) {
	s := newDataScript()
	s.send(1).launch(s.reads).create(0).launch(s.writes).fetch(2).release().launch(s.reads)
	a := analysis.Of(s.Trace(t), analysis.Options{})
	for from, want := range map[trace.Time]uint64{1e6: dataBytes, 4e6: 2 * dataBytes, 7e6: dataBytes} {
		if got := a.MemoryHeld(from, from+1e6); got != want {
			t.Errorf("from %d: %d bytes are held, want %d", from, got, want)
		}
	}
	if row := a.Memory().Buffers[0]; row.Uploaded != dataBytes || row.Downloaded != dataBytes || row.Alive != 1 {
		t.Errorf("got %+v", row)
	}
}

// needlessLog keeps what each step of a command showed to be needless.
type needlessLog struct {
	noRules
	found map[trace.CommandID][]analysis.NeedlessTransfer
}

func (l needlessLog) Step(s *analysis.Step) {
	if len(s.Needless) > 0 {
		l.found[s.ID] = slices.Clone(s.Needless)
	}
}

func TestAStepNamesTheTransfersThatItShowsToBeNeedless(t *testing.T) {
	log := needlessLog{found: map[trace.CommandID][]analysis.NeedlessTransfer{}}
	s := newDataScript().send(1).send(2)
	analysis.Of(s.launch(s.reads).send(2).Trace(t), analysis.Options{Observer: log})
	unread, repeated := log.found[1], log.found[3]
	if len(log.found) != 2 || len(unread) != 1 || len(repeated) != 1 {
		t.Fatalf("the steps named %+v", log.found)
	}
	if unread[0].Kind != analysis.UnreadUpload || unread[0].Command != 0 || repeated[0].Kind != analysis.RepeatedUpload || repeated[0].Command != 3 {
		t.Errorf("the steps named %+v", log.found)
	}
}
