package custom

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"clscope/internal/units"
	"clscope/workloads"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
)

// complete assumes every argument that was not given. The shape must be chosen.
func (g *guess) complete() error {
	scalars := map[string]int{}
	for _, p := range g.params {
		if err := g.completeValue(p); err != nil {
			return err
		}
		scalars[p.Name] = p.number
	}
	for _, p := range g.params {
		if err := g.completeMemory(p, scalars); err != nil {
			return fmt.Errorf("argument %s: %w", p.Name, err)
		}
	}
	if slices.ContainsFunc(g.params, func(p *param) bool { return p.buffer != nil && p.buffer.padding > 0 }) {
		g.assume(workloads.SpareNote, "a buffer of a guessed size has extra memory after it, in case the guess is too small")
	}
	g.warnOfLoops()
	if mentions(g.hints.body, []string{"printf"}) {
		g.assume("printf", "its output is discarded, and its time is part of the kernel's")
	}
	return nil
}

// warnOfLoops flags the guesses on which the amount of work depends.
func (g *guess) warnOfLoops() {
	var guesses []string
	for _, p := range g.params {
		if p.guessed && g.hints.boundsLoop(p.Name) {
			guesses = append(guesses, fmt.Sprintf("%s = %d", p.Name, p.number))
		}
	}
	if guesses != nil {
		g.warning = fmt.Sprintf("%s: the length of a loop in %s depends on a guess (%s), so the time may be far from that in your program. "+
			"Give the real value with --arg, or save a real launch with: clscope extract -o DIR -- PROGRAM", workloads.WarningNote, g.name, strings.Join(guesses, ", "))
	}
}

func (g *guess) completeValue(p *param) error {
	switch {
	case p.buffer != nil || p.value != nil || p.sampling != nil:
	case p.Type == samplerType:
		p.sampling = new(usualSampling())
		g.assume(p.Name, "a sampler that takes the nearest pixel, clamps to the edge and is not normalized")
	case p.dataType.Kind == launch.Opaque:
		// Zeros would often make the kernel do nothing, and its time mean nothing.
		return fmt.Errorf("argument %s is a %s, which cannot be guessed; give its fields in order, as in --arg %[1]s=float:0.5,int:10, or its bytes with --arg %[1]s=@FILE", p.Name, p.Type)
	default:
		p.number, p.guessed = g.assumeNumber(p), true
		p.value, _ = p.dataType.parse(strconv.Itoa(p.number))
		g.assume(p.Name, "%s %d", p.Type, p.number)
	}
	return nil
}

func (g *guess) completeMemory(p *param, scalars map[string]int) error {
	switch b := p.buffer; {
	case b == nil || p.null:
	case b.declared && g.listed:
		if b.image != nil {
			b.image.written = b.image.written || !p.Const
		}
	case b.image != nil:
		return g.completeImage(p)
	case p.Space == opencl.LocalSpace && b.bytes == 0:
		p.perItem = g.hints.perItem(p.Name)
		g.assume(p.Name, "%d × __local %s for each work-item of a work-group", p.perItem, b.element.name)
	case p.Space == opencl.LocalSpace:
		if uint64(b.bytes) > g.device.LocalBytes {
			return fmt.Errorf("it is %s, and %s has %s of local memory", units.Bytes(uint64(b.bytes)), g.device.Name, units.Bytes(g.device.LocalBytes))
		}
	case b.bytes == 0:
		g.assumeSize(p, scalars)
		g.assume(p.Name, "%s (%s), %s", b.describeElements(), units.Bytes(uint64(b.bytes)), b.contents())
	case b.fill == "" && b.file == "" && b.parent == "" && b.name == p.Name:
		g.assume(p.Name, "%s", b.contents())
	}
	return nil
}

func (b *buffer) describeElements() string {
	if b.element.unsized {
		return fmt.Sprintf("%s × %s of at most %d bytes", units.Count(b.elements()), b.element.name, b.element.Size())
	}
	return units.Count(b.elements()) + " × " + b.element.name
}

func (g *guess) assumeNumber(p *param) int {
	items, dims := launch.Items(g.problem), g.shape.Dims()
	n := 1
	switch {
	case p.role == offset:
		n = 0
	case p.role == window:
		n = 3
	case p.role == repeats:
		n = 16
	case p.role == other:
	case p.role == total || p.role == order && dims == 1:
		n = items
	case p.role == order:
		n = slices.Min(g.problem[:dims])
	case dims > 1:
		n = max(1, g.problem[p.role])
	case p.role == sideZ || strings.Contains(strings.ToLower(p.Name), "stride"):
	case g.loops() || !g.takes(sideX) || !g.takes(sideY):
		n = items
	default: // A flat launch over an image.
		n = int(math.Sqrt(float64(items)))
	}
	return min(n, 1<<min(8*p.dataType.LaneBytes-1, 62)-1)
}

func (g *guess) takes(r role) bool {
	return slices.ContainsFunc(g.params, func(p *param) bool { return p.role == r })
}

// guessed reports whether an argument in this role was assumed.
func (g *guess) guessed(r role) bool {
	return slices.ContainsFunc(g.params, func(p *param) bool { return p.role == r && p.guessed })
}

func (g *guess) assumeSize(p *param, scalars map[string]int) {
	items, area := launch.Items(g.shape.Global), [3]int{}
	for _, q := range g.params {
		switch {
		case q.role <= sideZ:
			area[q.role] = max(area[q.role], q.number)
		case q.role == total || q.role == order && g.shape.Dims() == 1:
			items = max(items, q.number)
		case q.role == order:
			area[0], area[1] = max(area[0], q.number), max(area[1], q.number)
		}
		// Sizes that the launch already covers are no stride.
		if q.role <= order && (g.shape.Dims() > 1 || !g.loops()) {
			delete(scalars, q.Name)
		}
	}
	covered := float64(max(area[0], 1)) * float64(max(area[1], 1)) * float64(max(area[2], 1))
	stride := float64(g.hints.stride(p.Name, scalars))
	if !g.loops() || g.shape.Dims() > 1 {
		covered *= stride
	}
	size := max(float64(items)*stride, covered) * float64(p.dataType.Size())
	allocated := g.sizeWithPadding(size)
	if p.Space == opencl.ConstantSpace && g.device.MaxConstantBytes > 0 {
		// Drivers share the limit among a kernel's __constant arguments.
		allocated = float64(min(g.device.MaxConstantBytes, 64<<10) / 4)
		size = min(size, allocated)
	}
	element := p.dataType.Size()
	p.buffer.bytes = max(1, int(min(size, maxBufferBytes))/element) * element
	p.buffer.padding = max(0, int(min(allocated, maxBufferBytes))-p.buffer.bytes) / element * element
}

// sizeWithPadding is how much to allocate for a buffer whose size is a guess. Patterns
// miss halos, i+1 and indices that are computed in steps, and a kernel is no
// slower for memory that it does not access.
func (g *guess) sizeWithPadding(size float64) float64 {
	const times, least, most = 3, 64 << 10, 192 << 20
	padding := min(max(times*size, least), most, float64(g.device.MemoryBytes)/16/float64(len(g.params)))
	return min(size+padding, float64(g.device.MaxBufferBytes))
}
