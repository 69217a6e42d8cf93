package ingest

import (
	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// bufferRef is a memory object that a process holds.
type bufferRef struct {
	id trace.BufferID
	// byKernels is what a kernel may do with it, by its flags.
	byKernels trace.Use
}

type recentBuffer struct {
	id uint64
	bufferRef
}

type recentKernel struct {
	id   uint64
	uses string
}

func (st *stream) defineBuffer(record wire.Record, at trace.Time) {
	var r wire.BufferRecord
	if r.Decode(record); record.Time() == 0 {
		at = trace.Unknown
	}
	if _, defined := st.buffers[r.ID]; defined || r.ID == 0 {
		return
	}
	b := trace.Buffer{Size: r.Size, Flags: r.Flags, Host: r.Host, Born: at, Failed: r.Failed}
	if r.Type <= wire.BufferSVM {
		b.Kind = trace.BufferKind(r.Type)
	}
	if r.Parent != 0 && r.Parent != r.ID {
		b.Parent, b.Origin = st.buffer(r.Parent).id, r.Origin
	}
	if ref := st.addBuffer(r.ID, b); r.Failed {
		st.builder.trace.FreeBuffer(ref.id, max(at, 0))
	}
}

func (st *stream) addBuffer(id uint64, b trace.Buffer) bufferRef {
	t := st.builder.trace
	if held, _ := t.BufferCount(); !st.builder.within(held, MaxBuffers, "memory objects") {
		return bufferRef{}
	}
	b.Process, b.Died = st.processIndex, trace.Unknown
	ref := bufferRef{t.AddBuffer(b), kernelUse(b.Flags)}
	st.buffers[id], st.recentBuffers[id%recentObjects] = ref, recentBuffer{id, ref}
	return ref
}

func kernelUse(flags uint64) trace.Use {
	switch {
	case flags&trace.MemReadOnly != 0:
		return trace.Partial | trace.Reads
	case flags&trace.MemWriteOnly != 0:
		return trace.Partial | trace.Writes | trace.SurelyWrites
	}
	return trace.Partial | trace.Reads | trace.Writes
}

// buffer finds a memory object by the process's ID for it. One that has no record,
// such as one that a forked process has inherited, is added with nothing known.
func (st *stream) buffer(id uint64) bufferRef {
	if id == 0 {
		return bufferRef{byKernels: kernelUse(0)}
	}
	slot := &st.recentBuffers[id%recentObjects]
	if slot.id == id {
		return slot.bufferRef
	}
	if ref, ok := st.buffers[id]; ok {
		*slot = recentBuffer{id, ref}
		return ref
	}
	return st.addBuffer(id, trace.Buffer{Born: trace.Unknown})
}

// subjectBuffer returns the object that a call created or freed. This is the only
// reference to an object that could not be created, so its ID is then forgotten.
func (st *stream) subjectBuffer(id uint64) trace.BufferID {
	ref := st.buffer(id)
	if b := st.builder.trace.Buffer(ref.id); b != nil && b.Failed {
		st.forgetBuffer(id)
	}
	return ref.id
}

func (st *stream) freeBuffer(record wire.Record, at trace.Time) {
	var r wire.FreeRecord
	r.Decode(record)
	st.builder.trace.FreeBuffer(st.buffers[r.Buffer].id, at)
	st.forgetBuffer(r.Buffer)
}

func (st *stream) forgetBuffer(id uint64) {
	delete(st.buffers, id)
	st.definitions++
	st.recentBuffers[id%recentObjects].id = 0
}

// kernelUses returns Kernel.Uses, or nothing for a kernel that is not known.
func (st *stream) kernelUses(id uint64) string {
	slot := &st.recentKernels[id%recentObjects]
	if slot.id != id {
		k := st.kernels[id]
		if k == nil {
			return ""
		}
		*slot = recentKernel{id, k.Uses}
	}
	return slot.uses
}

// argumentAccesses and rangeAccesses return a slice that the next call reuses.
func (st *stream) argumentAccesses(kernel uint64, arguments []wire.Argument) []trace.Access {
	st.accesses = st.accesses[:0]
	if len(arguments) == 0 {
		return nil
	}
	uses := st.kernelUses(kernel)
	for _, a := range arguments {
		ref := st.buffer(a.Buffer)
		access := trace.Access{Buffer: ref.id, Use: ref.byKernels, Argument: int(min(a.Number, 1<<16)) - 1}
		if uint(access.Argument) < uint(len(uses)) {
			access.Use = combine(trace.Use(uses[access.Argument]), ref.byKernels)
		}
		st.accesses = append(st.accesses, access)
	}
	return st.accesses
}

// combine returns a kernel's use of a buffer from its source and from the flags. Most
// drivers do not enforce the flags, so they rule out only a write that is not certain.
func combine(bySource, byFlags trace.Use) trace.Use {
	switch {
	case bySource&trace.Writes == 0 || bySource&trace.SurelyWrites != 0:
		return trace.Partial | bySource
	case byFlags&trace.Writes == 0:
		return trace.Partial | bySource&trace.Reads
	}
	return trace.Partial | bySource | byFlags&trace.SurelyWrites
}

func (st *stream) rangeAccesses(ranges []wire.Range) []trace.Access {
	st.accesses = st.accesses[:0]
	for _, r := range ranges {
		st.accesses = append(st.accesses, trace.Access{
			Buffer: st.buffer(r.Buffer).id, Offset: r.Offset, Size: r.Size, Use: trace.Use(r.Use), Argument: trace.NoArgument,
		})
	}
	return st.accesses
}
