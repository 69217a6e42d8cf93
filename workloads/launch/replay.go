package launch

import (
	"bytes"
	"time"

	"clscope/profiler/kernelsource"
	"clscope/workloads/opencl"
)

// Replay launches one step's kernel alone, again and again from the same inputs.
type Replay struct {
	// Original is the launch as the description has it.
	Original Variant

	executor   *Executor
	step       int
	writable   []writable
	conditions Conditions
	pacer      pacer
	// evictor is filled to empty the cache. It may be nil.
	evictor *opencl.Buffer
}

// Variant is a launch on the memory of a Replay. Its kernel may come from another
// build of the program.
type Variant struct {
	Kernel *opencl.Kernel
	Launch Kernel
}

// writable is a buffer that the kernel may change, itself or through a sub-buffer.
type writable struct {
	index int
	input []byte
	// use combines all arguments that lead to this memory.
	use kernelsource.Use
	// The bytes from and to cover all that a launch was seen to change.
	from, to int
	// erased replaces input in a Capture if it is set; see eraseStaleOutputs.
	erased      []byte
	wroteErased bool
	// pages is the memory of the buffer under Conditions.Untouched. It may be nil.
	pages []byte
}

// Replay prepares to replay a launch step. Its inputs are the initial contents,
// as the steps before it leave them. Call Close before the Executor goes on.
func (x *Executor) Replay(step int) *Replay {
	d := x.description
	r := &Replay{Original: Variant{x.kernels[step], *d.Steps[step].Kernel}, executor: x, step: step}
	x.Finish()
	r.resetAll()
	for index := range d.Buffers {
		w, written := writable{index: index, input: x.buffers[index].initial}, false
		for _, arg := range r.Original.Launch.Args {
			if arg.Kind != BufferArg {
				continue
			}
			if owner, _ := d.Storage(arg.Buffer); owner == index {
				w.use, written = w.use|arg.Use, written || arg.Writable
			}
		}
		if written {
			if step > 0 {
				w.input = x.Download(index)
			}
			r.writable = append(r.writable, w)
		}
	}
	return r
}

func (r *Replay) resetAll() {
	r.executor.Reset()
	for i := range r.step {
		r.executor.enqueue(i)
	}
	r.executor.Finish()
}

// Repair uploads every buffer again, also those that the kernel should only read.
// A variant with wrong output may have written outside its buffers.
func (r *Replay) Repair() {
	r.executor.setArgs(r.Original.Kernel, &r.Original.Launch)
	r.resetAll()
	r.restoreAll()
}

// Queue is the queue of the launches.
func (r *Replay) Queue() *opencl.Queue { return r.executor.queues[0] }

// Close puts back the kernel's own arguments and its inputs, so that no output
// of a variant stays behind.
func (r *Replay) Close() {
	r.restoreAll()
	r.executor.setArgs(r.Original.Kernel, &r.Original.Launch)
}

// Timing is the duration of one launch.
type Timing struct {
	// Host lasts from the enqueue call until clFinish has returned.
	Host time.Duration
	// Event is from START to END. It is only set if HasEvent is.
	Event    time.Duration
	HasEvent bool
}

// RefusedError is a launch that the driver would not enqueue. The context stays
// usable.
type RefusedError struct{ Cause error }

func (e *RefusedError) Error() string { return e.Cause.Error() }
func (e *RefusedError) Unwrap() error { return e.Cause }

// Capture restores the inputs, launches the variant and downloads its output. The
// output's memory is reused if it has any.
func (r *Replay) Capture(v Variant, output *Output) (Timing, error) {
	x := r.executor
	for _, w := range r.writable {
		if w.erased != nil {
			w.input = w.erased
		}
		r.restore(w, 0, len(w.input))
	}
	timing, err := r.launch(v)
	if err != nil {
		r.restoreAll()
		return timing, err
	}
	for i := range r.writable {
		w := &r.writable[i]
		if i == len(output.buffers) {
			output.buffers = append(output.buffers, outputBuffer{x.description.Buffers[w.index].Element, make([]byte, len(w.input))})
		}
		got := output.buffers[i].data
		x.queues[0].Read(x.buffers[w.index].device, 0, got, opencl.Blocking())
		if w.erased == nil {
			w.noteChanges(got)
			continue
		}
		w.wroteErased = w.wroteErased || !bytes.Equal(got, w.erased)
		r.restore(*w, 0, len(w.input))
	}
	return timing, x.context.Err()
}

func (r *Replay) restoreAll() {
	for _, w := range r.writable {
		r.restore(w, 0, len(w.input))
	}
}

func (r *Replay) restore(w writable, from, to int) {
	x := r.executor
	x.queues[0].Write(x.buffers[w.index].device, from, w.input[from:to], opencl.Blocking())
}

func (r *Replay) launch(v Variant) (t Timing, err error) {
	x, q := r.executor, r.executor.queues[0]
	// A blocking write may return before the data has arrived.
	if q.Finish(); x.context.Err() != nil {
		return t, x.context.Err()
	}
	x.setArgs(v.Kernel, &v.Launch) // TimeLaunch reports a refused argument too.
	return TimeLaunch(x.context, q, v.Kernel, v.Launch.Range)
}

// TimeLaunch launches a kernel on a profiling queue, and waits for it.
func TimeLaunch(c *opencl.Context, q *opencl.Queue, k *opencl.Kernel, shape opencl.Range) (t Timing, err error) {
	var event opencl.Event
	defer event.Release()
	began := time.Now()
	q.Launch(k, shape, opencl.Into(&event))
	if err := c.Recover(); err != nil {
		return t, &RefusedError{err}
	}
	q.Finish()
	t.Host = time.Since(began)
	t.Event, t.HasEvent = event.Ran()
	return t, c.Err()
}

// noteChanges widens the changed range, in whole blocks.
func (w *writable) noteChanges(output []byte) {
	const block = 4096
	for from := 0; from < len(output); from += block {
		to := min(from+block, len(output))
		if from >= w.from && to <= w.to || bytes.Equal(output[from:to], w.input[from:to]) {
			continue
		}
		if w.from == w.to {
			w.from = from
		}
		w.from, w.to = min(w.from, from), max(w.to, to)
	}
}
