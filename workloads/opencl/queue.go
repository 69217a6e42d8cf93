package opencl

import (
	"fmt"
	"slices"
	"unsafe"
)

// QueueFlags are a queue's properties.
type QueueFlags int

// The kinds of queue.
const (
	InOrder    QueueFlags = 0
	OutOfOrder QueueFlags = 1
	Profiling  QueueFlags = 2
)

// MapFlags say what the host will do with a mapping.
type MapFlags uint32

// MapOverwrite lets the driver skip fetching the old contents.
const (
	MapRead MapFlags = 1 << iota
	MapWrite
	MapOverwrite
)

// Range is the shape of a launch. Unused dimensions are 0, and a zero Local
// leaves the work-group size to the driver.
type Range struct{ Offset, Global, Local [3]int }

// Items is a Range of one to three dimensions.
func Items(global ...int) (r Range) {
	copy(r.Global[:], global)
	return r
}

// Groups returns r with a work-group size.
func (r Range) Groups(local ...int) Range {
	r.Local = [3]int{}
	copy(r.Local[:], local)
	return r
}

// Dims is the number of dimensions.
func (r Range) Dims() int {
	dims := len(r.Global)
	for dims > 1 && r.Global[dims-1] == 0 {
		dims--
	}
	return dims
}

// An Option changes how one command is enqueued. With none, a command does
// not block, waits for nothing and has no event.
type Option struct {
	blocking bool
	after    Event
	event    *Event
}

// Blocking makes a read or a write return only when it has ended.
func Blocking() Option { return Option{blocking: true} }

// After adds an event to the wait list. The zero Event adds nothing.
func After(e Event) Option { return Option{after: e} }

// Into stores the command's event in *e, releasing any that was there. A nil
// e asks for no event.
func Into(e *Event) Option { return Option{event: e} }

// Queue is a command queue. It lives until its Context is closed.
type Queue struct {
	context *Context
	object  object
	flushed bool // and nothing has been enqueued since
}

// NewQueue makes a queue.
func (c *Context) NewQueue(flags QueueFlags) *Queue {
	q := &Queue{context: c}
	if c.err != nil {
		return q
	}
	var err error
	q.object, err = c.driver.newQueue(c.object, c.Device.object, flags)
	if c.check("clCreateCommandQueue", err); err == nil {
		c.queues = append(c.queues, q)
	}
	return q
}

// Launch enqueues a kernel with the arguments that it has now.
func (q *Queue) Launch(k *Kernel, r Range, options ...Option) {
	if err := q.enqueue(command{op: opLaunch, target: k.object.id, shape: r}, options); err != nil {
		q.context.check(fmt.Sprintf("clEnqueueNDRangeKernel of %s", k.Name), err)
	} else if !slices.Contains(q.context.launched, k.Name) {
		q.context.launched = append(q.context.launched, k.Name)
	}
}

// Write copies host to b at offset. Unless it is Blocking, host must come
// from a Host.
func (q *Queue) Write(b *Buffer, offset int, host []byte, options ...Option) {
	if b.extent[0] != 0 {
		q.context.check("clEnqueueWriteImage", q.enqueue(wholeImage(opWriteImage, b, host), options))
		return
	}
	q.context.check("clEnqueueWriteBuffer", q.enqueue(transfer(opWrite, b, offset, host), options))
}

// Read copies from b at offset to host. Unless it is Blocking, host must come
// from a Host.
func (q *Queue) Read(b *Buffer, offset int, host []byte, options ...Option) {
	if b.extent[0] != 0 {
		q.context.checkWait("clEnqueueReadImage", q.enqueue(wholeImage(opReadImage, b, host), options))
		return
	}
	q.context.checkWait("clEnqueueReadBuffer", q.enqueue(transfer(opRead, b, offset, host), options))
}

// Copy copies the first size bytes of one buffer to another.
func (q *Queue) Copy(to, from *Buffer, size int, options ...Option) {
	q.context.check("clEnqueueCopyBuffer", q.enqueue(command{op: opCopy, target: to.object.id, source: from.object.id, size: size}, options))
}

// Fill sets every whole 32-bit word of b.
func (q *Queue) Fill(b *Buffer, word uint32, options ...Option) {
	q.FillStart(b, b.Size, word, options...)
}

// FillStart is Fill for the first size bytes of b.
func (q *Queue) FillStart(b *Buffer, size int, word uint32, options ...Option) {
	q.context.check("clEnqueueFillBuffer", q.enqueue(command{op: opFill, target: b.object.id, size: min(size, b.Size) &^ 3, word: word}, options))
}

// Map blocks until a part of b is in host memory, and returns it, or nil.
func (q *Queue) Map(b *Buffer, flags MapFlags, offset, size int, options ...Option) []byte {
	c := q.context
	c.check("clEnqueueMapBuffer", q.enqueue(command{op: opMap, target: b.object.id, offset: offset, size: size, word: uint32(flags), blocking: true}, options))
	if c.err != nil {
		return nil
	}
	return unsafe.Slice((*byte)(c.command.host), size)
}

// Unmap hands back what Map returned.
func (q *Queue) Unmap(b *Buffer, mapped []byte, options ...Option) {
	q.context.check("clEnqueueUnmapMemObject", q.enqueue(transfer(opUnmap, b, 0, mapped), options))
}

// Marker enqueues a command that ends when its wait list, or else everything
// before it, has.
func (q *Queue) Marker(options ...Option) {
	q.context.check("clEnqueueMarkerWithWaitList", q.enqueue(command{op: opMarker}, options))
}

// Barrier is a Marker that also holds back later commands.
func (q *Queue) Barrier(options ...Option) {
	q.context.check("clEnqueueBarrierWithWaitList", q.enqueue(command{op: opBarrier}, options))
}

// Flush submits the queue's commands and does not wait for them.
func (q *Queue) Flush() {
	if c := q.context; c.err == nil {
		c.check("clFlush", c.driver.flush(q.object))
		q.flushed = true
	}
}

// Finish waits for the queue's commands.
func (q *Queue) Finish() {
	// rusticl 22.3 waits only for the commands that the finish itself flushes.
	if q.flushed && q.context.Device.Platform == "rusticl" {
		q.Marker()
	}
	if c := q.context; c.err == nil {
		c.checkWait("clFinish", c.driver.finish(q.object))
	}
}

func transfer(op operation, b *Buffer, offset int, host []byte) command {
	return command{op: op, target: b.object.id, offset: offset, size: len(host), host: unsafe.Pointer(unsafe.SliceData(host))}
}

func wholeImage(op operation, b *Buffer, host []byte) command {
	c := transfer(op, b, 0, host)
	c.shape = Items(b.extent[0], max(1, b.extent[1]), max(1, b.extent[2]))
	return c
}

func (q *Queue) enqueue(cmd command, options []Option) error {
	c := q.context
	if c.err != nil {
		return c.err
	}
	var into *Event
	c.events = c.events[:0]
	for _, o := range options {
		cmd.blocking = cmd.blocking || o.blocking
		if o.after.id != 0 {
			c.events = append(c.events, o.after.id)
		}
		if o.event != nil {
			into = o.event
		}
	}
	cmd.queue, cmd.after, cmd.wantEvent = q.object.id, c.events, into != nil
	c.command, q.flushed = cmd, false
	err := c.driver.enqueue(&c.command)
	if err == nil && into != nil {
		into.Release()
		*into = Event{context: c, id: c.command.event}
	}
	return err
}
