package findings

// In memory that a device shares with the host, the first command that uses a new buffer
// may have page faults. They lie inside its time, so this file bounds and estimates them.

import (
	"time"

	"clscope/profiler/trace"
)

const (
	// A release that takes unmapPerPage has returned its pages to the system. Page
	// faults then slow down the next buffer's first command, by up to faultFactor
	// times as long as the release took.
	unmapPerPage = 10 * time.Nanosecond
	faultFactor  = 12
	// The C library may map new pages for any large block, and does for one of
	// alwaysMapped bytes, even if the driver delays the release. A page fault takes about faultPerPage, and in a
	// virtual machine up to virtualFaultFactor times as long.
	alwaysMapped       = 32 << 20
	faultPerPage       = time.Microsecond
	virtualFaultFactor = 6
)

// unusedBuffer is a recreated buffer that no command has used yet.
type unusedBuffer struct {
	id trace.BufferID
	// hasHostData is set if it uses or copies host memory. Otherwise page faults
	// cost up to faults, or up to slowFaults in a virtual machine.
	hasHostData        bool
	faults, slowFaults time.Duration
}

// newUnusedBuffer takes the time that the release of the buffer's predecessor took.
func newUnusedBuffer(id trace.BufferID, b *trace.Buffer, release time.Duration) unusedBuffer {
	u := unusedBuffer{id: id, hasHostData: b.Flags&(trace.MemCopyHostPtr|trace.MemUseHostPtr) != 0}
	if u.hasHostData {
		return u
	}
	pages := time.Duration(b.Size / pageSize)
	if b.Size >= largeTransfer {
		u.slowFaults = virtualFaultFactor * faultPerPage * pages
	}
	if b.Size >= alwaysMapped {
		u.faults = faultPerPage * pages
	}
	if b.Size >= largeTransfer && release >= emptyKernel+unmapPerPage*pages {
		u.faults = faultFactor * release
	}
	return u
}

// judgeFirstUses gives the finding its fix. It returns the most that the first commands
// lost, and what they likely lost. inCalls is the rest of the finding's cost.
func (r *bufferChurn) judgeFirstUses(f *finding, d *device, inCalls time.Duration) (most, likely time.Duration) {
	const aboutFaults = " The first command that uses a new buffer likely loses time to page faults."
	// Whether there are page faults is not known, so their bound must be several times as large.
	most, likely = r.inFirstUse+r.uncertain, r.inFirstUse+r.uncertain/4
	if d == nil || d.Discrete() || most == 0 {
		f.fixedBy(reuseBuffers(0), "")
		return most, likely
	}
	if bound, estimate, measured := r.systemTime(d); measured {
		most = min(most, bound)
		likely = min(most, max(r.inFirstUse, estimate))
		f.fixedBy(reuseBuffers(share(likely, r.firstUsesRan)), "The cost of page faults is estimated from the program's CPU time in the operating system.")
		if most > inCalls {
			f.Summary += aboutFaults
		}
		if share(likely, r.firstUsesRan) >= causeShare {
			f.explains("kernel-bound")
		}
		return most, likely
	}
	if r.uncertain < inCalls+r.inFirstUse || r.uncertain < 2*r.inFirstUse { // otherwise most of the saving is unknown
		f.fixedBy(reuseBuffers(share(r.inFirstUse, r.firstUsesRan)), "New buffers cause page faults inside commands, and their cost was not measured.")
	}
	if most > inCalls {
		f.Summary += aboutFaults + " Their cost was not measured, so the saving may be far below its bound."
		f.explains("kernel-bound")
	}
	return most, likely
}

// systemTime is the program's CPU time in the operating system while it used new buffers,
// which bounds the cost of page faults on a CPU device. Several threads may fault at once,
// so the estimate takes the system's share of all CPU time from the time that passed.
// measured is false if the samples cover too little of it, or the program mostly slept.
func (r *bufferChurn) systemTime(d *device) (bound, estimate time.Duration, measured bool) {
	if r.until <= r.from {
		return 0, 0, false
	}
	span := r.until.Sub(r.from)
	used, covered := d.OwnCPU.Within(r.from, r.until)
	if 3*covered < span || used.User+used.System < covered/2 {
		return 0, 0, false
	}
	const tick = 10 * time.Millisecond // the resolution of the samples
	return scale(used.System+tick, float64(span)/float64(covered)), scale(span, share(used.System, used.User+used.System)), true
}
