package ingest_test

import (
	"testing"

	"clscope/profiler/trace"
	"clscope/profiler/tracetest"
)

func TestALaunchDiffersFromTheOneBeforeInWhatTheProgramChanged(t *testing.T) {
	s, queue := newScript()
	s.Did(trace.FuncCreateBuffer, 1, 2, 100, 64)
	s.Did(trace.FuncCreateBuffer, 3, 4, 101, 32)
	first := tracetest.Command{Queue: queue, Buffers: []uint64{100}, Global: trace.Extent{8}}
	otherBuffer, otherSize, otherOffset := first, first, first
	otherBuffer.Buffers, otherSize.Global, otherOffset.Operands.GlobalOffset = []uint64{101}, trace.Extent{16}, trace.Extent{5}
	launches := []tracetest.Command{first, first, otherBuffer, first, otherSize, first, otherOffset, first}
	for i, launch := range launches {
		at := trace.Time(10 + 10*i)
		s.Run(launch, at, at+1, at+2, at+3)
	}
	s.Did(trace.FuncReleaseMemObject, 200, 201, 100)
	s.Run(first, 210, 211, 212, 213)
	tr := s.Trace(t)
	for i, want := range launches {
		c := tr.Command(trace.CommandID(i))
		buffer := accesses(tr, trace.CommandID(i))[0].Buffer
		if buffer != trace.BufferID(want.Buffers[0]-99) || tr.Shape(c).Global != want.Global || tr.Operands(c).GlobalOffset != want.Operands.GlobalOffset {
			t.Errorf("launch %d has the buffer %d, the shape %+v and %+v", i, buffer, tr.Shape(c), tr.Operands(c))
		}
	}
	if got := accesses(tr, trace.CommandID(len(launches)))[0].Buffer; got == 1 {
		t.Error("a launch after the release still uses the released buffer")
	}
}
