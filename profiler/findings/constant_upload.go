package findings

import (
	"clscope/profiler/analysis"
	"clscope/profiler/whatif"
)

// constantUpload finds uploads of one repeated value, which the device can make itself.
type constantUpload struct{}

func (constantUpload) subscribe(*programEvents) {}

func (constantUpload) judge(e *evaluation) {
	f := e.addNeedless("constant-upload", needlessPart{
		kind:     analysis.ConstantUpload,
		evidence: "%s (%s in all) sent one repeated value, such as zero.",
		advice: "Set the value on the device with clEnqueueFillBuffer, or in PyOpenCL with array.zeros or Array.fill. " +
			"If a kernel overwrites the whole buffer anyway, leave the upload out.",
		edit:   fillInstead,
		caveat: "The time of the fill is an estimate, and so is the host's time to set its own array.",
	})
	if f != nil {
		f.explains("host-bound") // the host first fills its own array
	}
}

// assumedFill is the rate, in bytes a second, at which a usual GPU writes its own memory.
const assumedFill = 500e9

// fillInstead replaces an upload. In shared memory, a fill saves only the reading half of a
// usual copy, and no page faults. If the host's time before it is about that of setting the
// array, that goes too.
func fillInstead(p *whatif.Plan, i int) {
	s := p.Step(i)
	paused := longestPauseBefore(p, i)
	if host := p.HostTime(paused); host > analysis.TimeToMove(s.Bytes, fastestLink) && host < analysis.TimeToMove(s.Bytes, slowestMemcpy) {
		p.RemoveHostTime(paused)
	}
	switch {
	case !s.Works():
		removeTransfer(p, i)
	case s.Shape.Device.Discrete():
		p.Pin(i)
		p.SetRunning(i, min(p.Running(i), analysis.TimeToMove(s.Bytes, assumedFill)))
	default:
		p.SetRunning(i, p.Running(i)-min(p.Running(i), p.UsualRunning(i))/2)
	}
}
