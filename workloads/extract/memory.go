package extract

import (
	"fmt"
	"os"
	"path/filepath"

	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/saved"
)

// storage is the memory of one argument, or of several that overlap.
type storage struct {
	Bytes         int             `json:"bytes"`
	Flags         opencl.MemFlags `json:"flags"`
	WasZero       bool            `json:"was_zero"`
	Changed       bool            `json:"changed"`
	HoldsPointers bool            `json:"holds_pointers"`
	IsSVM         bool            `json:"is_svm"`
	// Start is its place in its buffer or SVM block.
	Start int `json:"start"`
}

// aboutSVM says in what way an SVM pointer may not be replayed, or is "".
func (s *storage) aboutSVM(argument, offset int) string {
	const leastAlignment = 128 // of a sub-buffer, on any device
	switch {
	case !s.IsSVM:
	case offset%leastAlignment != 0:
		return fmt.Sprintf("The SVM pointer with index %d lies %d bytes after another one in the same block. "+
			"A replay makes it a sub-buffer, and a driver refuses one that is not aligned to %d bytes.", argument, offset, leastAlignment)
	case offset == 0 && s.Start > 0:
		return fmt.Sprintf("The %d bytes before the SVM pointer with index %d are not saved. The replay fails if the kernel uses negative indices.", s.Start, argument)
	}
	return ""
}

type argument struct {
	Kind          launch.ArgKind `json:"kind"`
	Value         []byte         `json:"value"`
	HoldsPointers bool           `json:"holds_pointers"`
	view
	Image      *image            `json:"image"`
	Normalized bool              `json:"normalized"`
	Addressing opencl.Addressing `json:"addressing"`
	Linear     bool              `json:"linear"`
}

// view is a part of a storage. A __local argument has only Bytes.
type view struct {
	Storage int             `json:"storage"`
	Offset  int             `json:"offset"`
	Bytes   int             `json:"bytes"`
	Flags   opencl.MemFlags `json:"flags"`
}

type image struct {
	Type        opencl.ImageKind   `json:"type"`
	Channels    opencl.Channels    `json:"channels"`
	ChannelType opencl.ChannelType `json:"channel_type"`
	Region      [3]int             `json:"region"`
	PixelBytes  int                `json:"pixel_bytes"`
	RowPitch    int                `json:"row_pitch"`
	// OfBuffer is set if the argument's view is the buffer that the image is made from.
	OfBuffer bool `json:"of_buffer"`
}

func (im *image) shape() *opencl.ImageShape {
	shape := &opencl.ImageShape{Kind: im.Type, Format: opencl.PixelFormat{Channels: im.Channels, Type: im.ChannelType}}
	copy(shape.Size[:], im.Region[:im.Type.Sides()])
	if im.OfBuffer && im.Type == opencl.Image2D {
		shape.RowPitch = im.RowPitch
	}
	return shape
}

// moveMemory moves the candidate's data into the folder, and sets the launch's buffers
// and arguments. The first buffers are the storages, in their order.
func (c *candidate) moveMemory(folder string, l *saved.Launch) error {
	for i, s := range c.Storages {
		b := saved.Buffer{Bytes: s.Bytes, Flags: s.Flags}
		if !s.WasZero {
			b.Before = fmt.Sprint(i, ".before")
		}
		if s.Changed {
			b.After = fmt.Sprint(i, ".after")
		}
		for _, name := range []string{b.Before, b.After} {
			if name == "" {
				continue
			}
			if err := os.Rename(filepath.Join(c.folder, name), filepath.Join(folder, name)); err != nil {
				return err
			}
		}
		l.Buffers = append(l.Buffers, b)
	}
	subBuffers := map[view]int{}
	for i, a := range c.Args {
		arg := saved.Arg{Kind: a.Kind, Value: a.Value}
		switch a.Kind {
		case launch.LocalArg:
			arg.LocalBytes = a.Bytes
		case launch.SamplerArg:
			arg.Sampler = opencl.Sampling{Normalized: a.Normalized, Addressing: a.Addressing, Linear: a.Linear}
		case launch.BufferArg:
			arg.Buffer = a.buffer(l, subBuffers)
			a.HoldsPointers = c.Storages[a.Storage].HoldsPointers
			if text := c.Storages[a.Storage].aboutSVM(i, a.Offset); text != "" {
				l.Origin.NotSaved = append(l.Origin.NotSaved, text)
			}
		}
		if a.HoldsPointers {
			l.Origin.NotSaved = append(l.Origin.NotSaved, fmt.Sprintf("The argument with index %d holds SVM pointers. "+
				"They are not valid in a replay, and the memory that they point to is not saved.", i))
		}
		l.Args = append(l.Args, arg)
	}
	if c.UsesOtherSVM {
		l.Origin.NotSaved = append(l.Origin.NotSaved, "The kernel uses SVM that is not an argument (clSetKernelExecInfo). That memory is not saved.")
	}
	return nil
}

// buffer returns the argument's index in l.Buffers, adding a sub-buffer or an image if need be.
func (a *argument) buffer(l *saved.Launch, subBuffers map[view]int) int {
	add := func(b saved.Buffer) int {
		l.Buffers = append(l.Buffers, b)
		return len(l.Buffers) - 1
	}
	index := a.Storage
	if a.Bytes != l.Buffers[index].Bytes {
		if _, ok := subBuffers[a.view]; !ok {
			// A sub-buffer may only limit what kernels do; it inherits the other flags.
			flags := a.Flags & (opencl.ReadWrite | opencl.ReadOnly | opencl.WriteOnly)
			subBuffers[a.view] = add(saved.Buffer{Bytes: a.Bytes, Flags: flags, Parent: &launch.Parent{Buffer: a.Storage, Offset: a.Offset}})
		}
		index = subBuffers[a.view]
	}
	switch im := a.Image; {
	case im != nil && im.OfBuffer:
		return add(saved.Buffer{Bytes: im.PixelBytes * launch.Items(im.Region), Image: im.shape(), Parent: &launch.Parent{Buffer: index}})
	case im != nil:
		l.Buffers[index].Image = im.shape()
	}
	return index
}
