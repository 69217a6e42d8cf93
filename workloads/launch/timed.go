package launch

import (
	"slices"

	"clscope/profiler/kernelsource"
	"clscope/workloads/opencl"
)

// Time restores the inputs and launches the variant, without the pacing of the
// conditions. After SetConditions, a GPU gets the launch behind other work and after a
// launch of the same variant, where its time varies least. To be quick it restores only
// the bytes that Capture has seen change, so capture each variant first.
func (r *Replay) Time(v Variant) (Timing, error) {
	c := Conditions{Evicted: r.conditions.Evicted, Untouched: r.conditions.Untouched}
	if r.pacer.spin == nil {
		return r.timeUnder(v, c)
	}
	c.Queued = true
	return r.timeSettled(v, c)
}

func (r *Replay) timeUnder(v Variant, c Conditions) (Timing, error) {
	x, q := r.executor, r.Queue()
	r.restoreChanged(c, opencl.Blocking())
	if c.Queued && r.pacer.spin == nil {
		x.setArgs(v.Kernel, &v.Launch)
		q.Launch(v.Kernel, v.Launch.Range)
		// A description with one step has its inputs in memory that the driver may keep.
		r.restoreChanged(c)
	}
	if c.Evicted > 0 && r.evictor != nil {
		q.FillStart(r.evictor, c.Evicted, evictorWord)
	}
	switch {
	case c.Queued && x.context.Err() == nil:
		r.pacer.hold(q)
		x.setArgs(v.Kernel, &v.Launch)
		return TimeLaunch(x.context, q, v.Kernel, v.Launch.Range)
	case c.Pause > 0:
		q.Finish()
		r.pacer.pause(x.context.Device, c.Pause)
	}
	return r.launch(v)
}

func (r *Replay) restoreChanged(c Conditions, options ...opencl.Option) {
	x := r.executor
	for i := range r.writable {
		w := &r.writable[i]
		b, m := &x.description.Buffers[w.index], &x.buffers[w.index]
		switch {
		case c.Untouched && r.canBeUntouched(*w):
			m.device.Release()
			if w.pages == nil {
				w.pages = x.context.NewHost(b.Allocated()).Bytes
			}
			discardPages(w.pages)
			m.device = x.context.NewBufferFrom(opencl.ReadWrite|opencl.UseHost, w.pages)
		case r.renews(*w):
			m.device.Release()
			m.device = x.create(b)
		case w.from == w.to:
		case b.Image != nil:
			r.Queue().Write(m.device, 0, w.input, options...)
		default:
			r.Queue().Write(m.device, w.from, w.input[w.from:w.to], options...)
		}
	}
}

// renews reports whether a timed launch gets a buffer newly allocated, as it did in the
// program. The first access to new memory can take most of a kernel's time. Its contents
// are undefined, so the kernel must not read it, and nothing else may refer to it.
func (r *Replay) renews(w writable) bool {
	d := r.executor.description
	b := &d.Buffers[w.index]
	isPart := func(other Buffer) bool { return other.Parent != nil && other.Parent.Buffer == w.index }
	return b.New && w.use&kernelsource.MayRead == 0 && b.Flags&opencl.UseHost == 0 && len(d.Steps) == 1 && !slices.ContainsFunc(d.Buffers, isPart)
}

func (r *Replay) canBeUntouched(w writable) bool {
	x := r.executor
	return r.renews(w) && x.context.Device.Type == "cpu" && x.description.Buffers[w.index].Image == nil
}
