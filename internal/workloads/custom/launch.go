package custom

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"clscope/internal/units"
	"clscope/internal/workloads/opencl"
)

// maxValueBytes is above any device's limit for a kernel's arguments.
const maxValueBytes = 64 << 10

// launch is a kernel with a value for every argument, and a shape.
type launch struct {
	kernel  *opencl.Kernel
	context *opencl.Context
	device  *opencl.Device
	group   opencl.GroupInfo
	hints   hints
	params  []*param

	shape opencl.Range
	// problem is the global size before it was rounded up to whole groups.
	problem [3]int
	tile    [3]int
	notes   []string
}

type param struct {
	opencl.Param
	dataType dataType
	role     role

	buffer   *buffer          // for a pointer or an image; only its size counts if it is __local
	sampling *opencl.Sampling // for a sampler; nil until it is given or assumed
	value    []byte           // for anything else; likewise
	number   int              // the value again, if it is an integer
	guessed  bool             // number was assumed
}

// scope is where the names and paths in an argument's value are looked up.
type scope struct {
	buffers map[string]*buffer
	files   watched
	resolve func(path string) string
}

const samplerType = "sampler_t"

// newBuffer returns the parameter's own buffer or image, with nothing set.
func (p *param) newBuffer() *buffer {
	b := &buffer{name: p.Name, element: p.dataType}
	if dims := imageDims(p.Type); dims > 0 {
		b.image = &layout{dims: dims}
	}
	return b
}

// share makes one of the pipeline's buffers the argument.
func (p *param) share(b *buffer) error {
	switch dims := imageDims(p.Type); {
	case dims == 0 && b.image != nil:
		return fmt.Errorf("it is a %s, and %q is an image; give that a type in place of its format", p.Type, b.name)
	case dims > 0 && (b.image == nil || b.image.dims != dims):
		return fmt.Errorf("it is an %s, so %q needs a format, such as \"rgba8\", and a size with %d sides", p.Type, b.name, dims)
	}
	p.buffer = b
	return nil
}

func newLaunch(kernel *opencl.Kernel, c *opencl.Context, code string) (*launch, error) {
	l := &launch{kernel: kernel, context: c, device: c.Device, group: kernel.GroupInfo(), hints: hintsFor(code, kernel.Name)}
	declared, err := kernel.Params()
	if err != nil {
		if declared = l.hints.params(); declared == nil {
			return nil, err
		}
		l.assume("arguments", "read from the source, since the driver does not describe them")
	}
	for _, d := range declared {
		p := &param{Param: d, dataType: l.hints.dataType(d.Type), role: other}
		switch {
		case strings.HasSuffix(d.Type, "*") || imageDims(d.Type) > 0:
			p.buffer = p.newBuffer()
		case d.Type == samplerType:
		case d.Space != opencl.PrivateSpace || d.Type == "queue_t":
			return nil, fmt.Errorf("argument %s is of type %s, and clscope can make only buffers, 2-D and 3-D images, samplers and values; "+
				"trace your own host program with clscope record", d.Name, d.Type)
		case p.dataType.integer() && p.dataType.lanes == 1:
			p.role = roleOf(d.Name)
		}
		l.params = append(l.params, p)
	}
	return l, nil
}

func (l *launch) assume(what, format string, values ...any) {
	l.notes = append(l.notes, what+": "+fmt.Sprintf(format, values...))
}

// give sets arguments from the user's text.
func (l *launch) give(args map[string]string, in scope) error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		i := slices.IndexFunc(l.params, func(p *param) bool { return p.Name == name })
		if i < 0 {
			return fmt.Errorf("it has no argument %q; it takes (%s)", name, l.signature())
		}
		if err := l.params[i].give(strings.TrimSpace(args[name]), in); err != nil {
			return fmt.Errorf("argument %s: %w", name, err)
		}
	}
	return nil
}

func (l *launch) signature() string {
	var params []string
	for _, p := range l.params {
		params = append(params, p.Type+" "+p.Name)
	}
	return strings.Join(params, ", ")
}

func (p *param) give(text string, in scope) (err error) {
	if p.buffer != nil {
		if shared := in.buffers[text]; shared != nil && p.Space != opencl.LocalSpace {
			return p.share(shared)
		}
		p.buffer = p.newBuffer()
		if err := p.buffer.set(text); err != nil && len(in.buffers) > 0 {
			return fmt.Errorf("%w; or name one of the file's buffers: %s", err, strings.Join(slices.Sorted(maps.Keys(in.buffers)), ", "))
		} else if err != nil || p.buffer.file == "" {
			return err
		}
		p.buffer.file = in.resolve(p.buffer.file)
		return p.buffer.sizeFile(in.files)
	}
	if p.Type == samplerType {
		p.sampling, err = parseSampling(text)
		return err
	}
	if file, found := strings.CutPrefix(text, "@"); found {
		size, err := in.files.size(in.resolve(file))
		if err != nil {
			return err
		}
		if size == 0 || size > maxValueBytes || p.dataType.kind != opaque && size != p.dataType.size() {
			return fmt.Errorf("%s holds %d bytes, which is not one %s", file, size, p.Type)
		}
		p.value, err = os.ReadFile(in.resolve(file))
		return err
	}
	p.value, err = p.dataType.parse(text)
	p.number, _ = strconv.Atoi(text)
	return err
}

// complete assumes every argument that was not given. The shape must be chosen.
func (l *launch) complete() error {
	scalars := map[string]int{}
	for _, p := range l.params {
		if p.Type == samplerType {
			if p.sampling == nil {
				p.sampling = new(usualSampling())
				l.assume(p.Name, "a sampler that takes the nearest pixel, clamps to the edge and is not normalized")
			}
		} else if p.buffer == nil && p.value == nil {
			if p.dataType.kind == opaque {
				return fmt.Errorf("argument %s is a %s, which cannot be guessed; give its bytes with --arg %s=@FILE", p.Name, p.Type, p.Name)
			}
			p.number, p.guessed = l.assumeNumber(p), true
			p.value, _ = p.dataType.parse(strconv.Itoa(p.number))
			l.assume(p.Name, "%s %d", p.Type, p.number)
		}
		scalars[p.Name] = p.number
	}
	for _, p := range l.params {
		switch b := p.buffer; {
		case b == nil:
		case b.image != nil:
			if err := l.completeImage(p); err != nil {
				return fmt.Errorf("argument %s: %w", p.Name, err)
			}
		case p.Space == opencl.LocalSpace && b.bytes == 0:
			l.assume(p.Name, "a __local %s for each work-item of a group", b.element.name)
		case p.Space == opencl.LocalSpace:
			if uint64(b.bytes) > l.device.LocalBytes {
				return fmt.Errorf("argument %s is %s, and %s has %s of local memory", p.Name, units.Bytes(uint64(b.bytes)), l.device.Name, units.Bytes(l.device.LocalBytes))
			}
		case b.bytes == 0:
			l.assumeSize(p, scalars)
			l.assume(p.Name, "%s (%s), %s", b.describeElements(), units.Bytes(uint64(b.bytes)), b.contents())
		case b.fill == "" && b.file == "" && b.name == p.Name:
			l.assume(p.Name, "%s", b.contents())
		}
	}
	return nil
}

func (b *buffer) describeElements() string {
	if b.element.kind == opaque {
		return fmt.Sprintf("%s × %s of at most %d bytes", units.Count(b.elements()), b.element.name, opaqueBytes)
	}
	return units.Count(b.elements()) + " × " + b.element.name
}

func (l *launch) assumeNumber(p *param) int {
	items, dims := product(l.problem), l.shape.Dims()
	n := 1
	switch {
	case p.role == offset:
		n = 0
	case p.role == window:
		n = 3
	case p.role == other:
	case p.role == total || p.role == order && dims == 1:
		n = items
	case p.role == order:
		n = slices.Min(l.problem[:dims])
	case dims > 1:
		n = max(1, l.problem[p.role])
	case p.role == sideZ || strings.Contains(strings.ToLower(p.Name), "stride"):
	case l.loops() || !l.takes(sideX) || !l.takes(sideY):
		n = items
	default: // A flat launch over an image.
		n = int(math.Sqrt(float64(items)))
	}
	return min(n, 1<<min(8*p.dataType.bytes-1, 62)-1)
}

func (l *launch) takes(r role) bool {
	return slices.ContainsFunc(l.params, func(p *param) bool { return p.role == r })
}

// guessed reports whether an argument in this role was assumed.
func (l *launch) guessed(r role) bool {
	return slices.ContainsFunc(l.params, func(p *param) bool { return p.role == r && p.guessed })
}

func (l *launch) assumeSize(p *param, scalars map[string]int) {
	items, area := product(l.shape.Global), [3]int{}
	for _, q := range l.params {
		switch {
		case q.role <= sideZ:
			area[q.role] = max(area[q.role], q.number)
		case q.role == total || q.role == order && l.shape.Dims() == 1:
			items = max(items, q.number)
		case q.role == order:
			area[0], area[1] = max(area[0], q.number), max(area[1], q.number)
		}
		// Sizes that the launch already covers are no stride.
		if q.role <= order && (l.shape.Dims() > 1 || !l.loops()) {
			delete(scalars, q.Name)
		}
	}
	covered := float64(max(area[0], 1)) * float64(max(area[1], 1)) * float64(max(area[2], 1))
	stride := float64(l.hints.stride(p.Name, scalars))
	if !l.loops() || l.shape.Dims() > 1 {
		covered *= stride
	}
	size := max(float64(items)*stride, covered) * float64(p.dataType.size())
	if p.Space == opencl.ConstantSpace && l.device.MaxConstantBytes > 0 {
		// Drivers share the limit among a kernel's __constant arguments.
		size = min(size, float64(min(l.device.MaxConstantBytes, 64<<10)/4))
	}
	p.buffer.bytes = int(min(size, maxBufferBytes))
}

// bind sets the kernel's arguments for groups of this size.
func (l *launch) bind(local [3]int) {
	for i, p := range l.params {
		switch {
		case p.sampling != nil:
			l.kernel.SetArg(i, l.context.Sampler(*p.sampling))
		case p.buffer == nil:
			l.kernel.SetArg(i, opencl.Raw(p.value))
		case p.Space != opencl.LocalSpace:
			l.kernel.SetArg(i, p.buffer.device)
		case p.buffer.bytes > 0:
			l.kernel.SetArg(i, opencl.Local(p.buffer.bytes))
		case local[0] == 0:
			l.kernel.SetArg(i, opencl.Local(l.group.Max*p.dataType.size()))
		default:
			l.kernel.SetArg(i, opencl.Local(product(local)*p.dataType.size()))
		}
	}
}
