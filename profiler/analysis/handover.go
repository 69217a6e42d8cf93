package analysis

// The analysis has two stages. The accounting works out the steps and the stretches,
// and hands them over in blocks. The measurements then take each block in order, and
// call the observer. Nothing flows back, and the trace does not change during Advance,
// so the two stages can run at the same time. The search for the loop could be in either
// stage. It is in the first, so that both take about as long.

import (
	"slices"
	"time"
)

const (
	// A block is handed over when it has so many steps or stretches. It then holds enough
	// work to be worth waking a thread, and still fits into a processor's cache.
	blockSteps, blockStretches = 256, 1024
	// blocksInUse is how far the accounting may be ahead of the measurements.
	blocksInUse = 12
)

// stepBlock is a part of the run, on its way from the accounting to the measurements.
type stepBlock struct {
	steps     []accountedStep
	stretches []Stretch
	// waits is the storage of Step.Wait.
	waits []Wait
}

// accountedStep is a Step without the fields that the measurements fill in, and with
// what they need to know of the accounting's state.
type accountedStep struct {
	Step
	// starts is the activity that begins with this step, or nil.
	starts *Activity
	// hostIdle is the time since the last step in which all devices waited for the program's code.
	hostIdle time.Duration
	// stretchesBefore is how many of the block's stretches come before the step.
	stretchesBefore uint16
	counted         bool
}

func (b *stepBlock) reset() {
	b.steps, b.stretches, b.waits = b.steps[:0], b.stretches[:0], b.waits[:0]
}

// handover is the accounting's way to the measurements.
type handover struct {
	// stepBlock is the one that is being filled.
	stepBlock
	to       *measurements
	parallel bool

	// filled and empty are nil unless a goroutine is taking blocks.
	filled, empty chan stepBlock
	spare         []stepBlock
}

// grown returns list with one more element, and that element. The caller sets all of it.
func grown[T any](list []T) ([]T, *T) {
	if len(list) == cap(list) {
		list = slices.Grow(list, 1)
	}
	list = list[:len(list)+1]
	return list, &list[len(list)-1]
}

// sendIfFull must not be called while a step is being filled in.
func (h *handover) sendIfFull() {
	if len(h.steps) >= blockSteps || len(h.stretches) >= blockStretches {
		h.send()
	}
}

func (h *handover) send() {
	if !h.parallel {
		h.finish()
		return
	}
	if h.filled == nil {
		h.start()
	}
	h.filled <- h.stepBlock
	h.stepBlock = <-h.empty
}

func (h *handover) start() {
	h.filled, h.empty = make(chan stepBlock, blocksInUse), make(chan stepBlock, blocksInUse)
	if h.spare == nil {
		h.spare = make([]stepBlock, blocksInUse-1)
	}
	for _, b := range h.spare {
		h.empty <- b
	}
	go func(to *measurements, filled <-chan stepBlock, empty chan<- stepBlock) {
		defer close(empty)
		for b := range filled {
			to.take(&b)
			b.reset()
			empty <- b
		}
	}(h.to, h.filled, h.empty)
}

// finish returns when the measurements have taken everything. No goroutine is then left.
func (h *handover) finish() {
	if h.filled != nil {
		close(h.filled)
		h.spare = h.spare[:0]
		for b := range h.empty {
			h.spare = append(h.spare, b)
		}
		h.filled, h.empty = nil, nil
	}
	h.to.take(&h.stepBlock)
	h.reset()
}
