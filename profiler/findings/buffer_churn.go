package findings

import (
	"fmt"
	"slices"
	"time"

	"clscope/internal/units"
	"clscope/profiler/analysis"
	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// maxSizes limits the sizes of released buffers that are remembered, and
// maxUnused the new buffers that are followed to their first command.
const maxSizes, maxUnused = 1024, 16

// bufferChurn finds buffers that are created after one of the same size was
// released. Drivers delay the real allocation, so a buffer's first command counts
// too. Copying the data in does not count, because a reused buffer needs that as well.
type bufferChurn struct {
	trace     *trace.Trace
	sample    *whatif.Sample
	sizes     map[uint64]*bufferSize
	recreated analysis.Occurrences
	// inCalls is spent creating and releasing, and inFirstUse on first commands.
	inCalls, inFirstUse time.Duration
	// uncertain is more of those commands' time, which slow page faults could explain.
	uncertain time.Duration
	unused    []unusedBuffer
	// firstUsesRan is the whole time of those commands on the device.
	firstUsesRan time.Duration
	// from and until span those commands.
	from, until trace.Time
	// creators are charged with each creation and the release before it.
	creators analysis.Charges
}

// bufferSize counts the buffers of one size.
type bufferSize struct {
	// released counts those that have not been replaced yet.
	released, recreated int64
	// The last release began at releasedAt.
	releasedAt trace.Time
	// releasing is the time that those releases took.
	releasing time.Duration
}

func newBufferChurn(t *trace.Trace) *bufferChurn {
	return &bufferChurn{trace: t, from: trace.Forever, sizes: map[uint64]*bufferSize{}, unused: make([]unusedBuffer, 0, maxUnused)}
}

func (r *bufferChurn) subscribe(on *programEvents) {
	r.sample = on.sample
	on.callsOfRole(trace.RoleAlloc, r.allocation)
	on.launch.add(r.command)
	on.transfer.add(r.command)
}

func (r *bufferChurn) allocation(s *analysis.Step) {
	id := r.trace.CallDetail(s.Call).Buffer
	b := r.trace.Buffer(id)
	if b == nil || b.Size == 0 || b.Kind == trace.BufferSub {
		return // a sub-buffer has no memory of its own
	}
	switch size := r.sizes[b.Size]; {
	case s.Call.Frees():
		if size == nil {
			size = r.addSize(b.Size)
		}
		size.released++
		r.sample.MarkCall(s.Call.Begin, markReleased)
		size.releasedAt, size.releasing = s.Call.Begin, size.releasing+s.InCall()
	case size != nil && size.released > 0:
		release := size.releasing / time.Duration(size.released)
		size.releasing -= release
		size.released--
		size.recreated++
		example := s.CallExample().Including(size.releasedAt, size.releasedAt)
		example.Command = s.LastCommand
		r.recreated.Add(example)
		r.sample.MarkCall(s.Call.Begin, markRecreated)
		took := release
		if s.CopiedBuffer == nil {
			took += s.InCall()
		}
		r.inCalls += took
		r.creators.Add(s.Stack, took)
		if len(r.unused) == maxUnused {
			r.unused = slices.Delete(r.unused, 0, 1)
		}
		r.unused = append(r.unused, newUnusedBuffer(id, b, release))
	}
}

// addSize makes room by forgetting the sizes that were recreated least often.
func (r *bufferChurn) addSize(bytes uint64) *bufferSize {
	for rare := int64(1); len(r.sizes) >= maxSizes; rare *= 2 {
		for bytes, size := range r.sizes {
			if size.recreated < rare {
				delete(r.sizes, bytes)
			}
		}
	}
	size := &bufferSize{}
	r.sizes[bytes] = size
	return size
}

func (r *bufferChurn) command(s *analysis.Step) {
	if len(r.unused) == 0 {
		return
	}
	c := s.Command
	sum, found := r.takeUsedBy(c)
	if found {
		r.sample.MarkCommand(s.ID, markUsesRecreated)
		if r.firstUsesRan += s.Running(); c.Timed() {
			r.from, r.until = min(r.from, c.Start), max(r.until, c.End)
		}
	}
	switch {
	case !found || !c.Timed():
	case !s.Queue.Device.Discrete():
		unexplained := max(0, c.End.Sub(c.Start)-analysis.TimeToMove(r.trace.Bytes(c), 2*slowestLink))
		r.inFirstUse += min(sum.faults, unexplained)
		r.uncertain += max(0, min(sum.slowFaults, unexplained)-sum.faults)
	case !sum.hasHostData: // otherwise the delay is the upload
		delay := s.Latency
		if !s.Ready.Held {
			delay += c.Enqueued().Sub(c.Begin)
			if s.Wait == nil { // the driver may go on allocating after it has started the command
				delay = max(delay, s.InCall())
			}
		}
		r.inFirstUse += max(0, delay-emptyKernel)
	}
}

// takeUsedBy removes the unused buffers that c uses, and adds them up.
func (r *bufferChurn) takeUsedBy(c *trace.Command) (sum unusedBuffer, found bool) {
	for access := range r.trace.Accesses(c) {
		id := r.trace.Storage(access).Buffer
		if i := slices.IndexFunc(r.unused, func(u unusedBuffer) bool { return u.id == id }); i >= 0 {
			u := r.unused[i]
			sum.hasHostData, sum.faults, sum.slowFaults = sum.hasHostData || u.hasHostData, sum.faults+u.faults, sum.slowFaults+u.slowFaults
			r.unused, found = slices.Delete(r.unused, i, i+1), true
		}
	}
	return sum, found
}

func (r *bufferChurn) judge(e *evaluation) {
	var bytes uint64
	var most int64
	for n, size := range r.sizes {
		if size.recreated > most || size.recreated == most && n > bytes {
			bytes, most = n, size.recreated
		}
	}
	if most <= minRounds {
		return
	}
	summary := fmt.Sprintf("%s were created after a buffer of the same size had been released. The most frequent size is %s.",
		units.Plural(r.recreated.Count, "buffer"), units.Bytes(bytes))
	advice := "Create the buffers once, before the loop, and write new data into them. In PyOpenCL, a pyopencl.tools.MemoryPool does that for arrays."
	possible, certain := r.inCalls, r.inCalls
	if d := e.main; d != nil {
		// During commands without timestamps, the calls may or may not have delayed the device.
		possible, certain = min(r.inCalls, d.spent(analysis.Alloc, analysis.Unknown)), min(r.inCalls, d.spent(analysis.Alloc))
	}
	f := e.addSites(e.add("buffer-churn", summary, advice, r.recreated.Examples()...), roleCreate, &r.creators)
	faults, likely := r.judgeFirstUses(f, e.main, possible)
	e.setSaving(f.explains("sync-per-launch", "tiny-kernels"), possible+faults, e.worthWarning(certain+likely))
}

// reuseBuffers removes the calls that release and create a buffer again, and takes the
// share of page faults from the time of each command that is the first to use it.
func reuseBuffers(faults float64) func(*whatif.Plan) {
	return func(p *whatif.Plan) {
		var releases []int
		for i, s := range p.Steps() {
			switch {
			case s.Has(markReleased):
				releases = append(releases, i)
			case s.Has(markRecreated):
				if len(releases) > 0 {
					p.Remove(releases[len(releases)-1])
					releases = releases[:len(releases)-1]
				}
				if !sendsHostData(s) {
					p.Remove(i)
				}
			case s.Has(markUsesRecreated):
				p.RemovePreparation(i, s.Upload)
				p.SetRunning(i, scale(p.Running(i), 1-faults))
			}
		}
	}
}
