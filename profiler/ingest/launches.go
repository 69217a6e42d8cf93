package ingest

import (
	"slices"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// recentLaunch remembers a launch without a wait list. A loop mostly repeats its launches
// exactly, and then their shapes and arguments need not be looked up again.
type recentLaunch struct {
	record   wire.LaunchRecord
	function trace.Func
	command  trace.CommandID
	// definitions is stream.definitions at that launch.
	definitions uint64
}

func (l *recentLaunch) equals(r *wire.LaunchRecord, function trace.Func) bool {
	old := &l.record
	return old.Kernel == r.Kernel && old.Stack == r.Stack && old.Queue == r.Queue && old.Flags == r.Flags && l.function == function &&
		len(r.Waits) == 0 && slices.Equal(old.Dimensions, r.Dimensions) && slices.Equal(old.Arguments, r.Arguments)
}

func (l *recentLaunch) set(r *wire.LaunchRecord, function trace.Func) {
	old := &l.record
	old.Kernel, old.Stack, old.Queue, old.Flags, l.function = r.Kernel, r.Stack, r.Queue, r.Flags, function
	old.Dimensions, old.Arguments = append(old.Dimensions[:0], r.Dimensions...), append(old.Arguments[:0], r.Arguments...)
}

func (st *stream) launch(r wire.Record, at trace.Time) {
	var launch wire.LaunchRecord
	launch.Decode(r)
	th, call := st.begin(r, at)
	if call == nil {
		return
	}
	recent := &st.recentLaunches[(launch.Kernel*7+launch.Stack)%recentObjects]
	if recent.definitions == st.definitions && recent.equals(&launch, call.Func) && st.builder.hasRoomInFlight() {
		if id := st.builder.enqueuer.Repeat(recent.command, call.Begin); id != trace.NoCommand {
			recent.command = id
			st.noteCommand(th, call, id, launch.Event, trace.Flags(launch.Flags))
			return
		}
	}
	if st.newLaunch(th, call, &launch); th.open != trace.NoCommand && len(launch.Waits) == 0 && th.extension == nil {
		recent.set(&launch, call.Func)
		recent.command, recent.definitions = th.open, st.definitions
	}
}

func (st *stream) newLaunch(th *thread, call *trace.Call, launch *wire.LaunchRecord) {
	var e enqueued
	e.event, e.queue, e.flags, e.waits, e.shape.kernel = launch.Event, launch.Queue, launch.Flags, launch.Waits, launch.Kernel
	for d, size := range launch.Dimensions[:min(len(launch.Dimensions), len(e.shape.global))] {
		e.shape.global[d], e.shape.local[d], e.Operands.GlobalOffset[d] = size.Global, size.Local, size.Offset
	}
	e.Accesses, e.Stack = st.argumentAccesses(launch.Kernel, launch.Arguments), st.stack(launch.Stack)
	st.enqueue(th, call, &e)
}
