package launch

import (
	"time"

	"clscope/workloads/opencl"
)

// NVIDIA's driver sends a kernel's start timestamp and the kernel itself one after the
// other. On an idle device, the time between them counts as the kernel's, and it grows
// with what the host did before, because the driver's code and data have left the host's
// caches. On an H100, a kernel that takes 4.7 µs behind other work takes 8 µs on the idle
// device, 13 µs after the host has worked for 1 ms, and 20 µs after 13 ms.

// pacer sets what a device and the host do just before a timed launch.
type pacer struct {
	// spin keeps a GPU busy while a launch is enqueued. It is nil on other devices, and
	// where the host's clock times the launches.
	spin *spinner
	// scratch is what the host works on, and reached how far it has come.
	scratch []byte
	reached int
}

func isGPU(d *opencl.Device) bool { return d.Type == "gpu" }

// prepare does without the spinner if that cannot be built.
func (p *pacer) prepare(c *opencl.Context, timer Timer) {
	if p.spin == nil && isGPU(c.Device) && !timer.Host && c.Err() == nil {
		p.spin = newSpinner(c)
	}
}

// hold enqueues work that outlasts the next enqueue call, if there is a spinner.
func (p *pacer) hold(q *opencl.Queue) {
	const rounds = 20_000 // over 100 µs
	if p.spin != nil {
		q.Launch(p.spin.set(rounds), oneItem())
	}
}

// pause leaves the device idle for so long. Beside a GPU the host works through memory
// meanwhile, as a program does. The effect of a sleep would vary far more.
func (p *pacer) pause(d *opencl.Device, length time.Duration) {
	const scratchBytes, cacheLine, linesAtOnce = 64 << 20, 64, 512
	if !isGPU(d) {
		time.Sleep(length)
		return
	}
	if p.scratch == nil {
		p.scratch = make([]byte, scratchBytes)
		for i := 0; i < scratchBytes; i += cacheLine { // so that no page fault falls into a pause
			p.scratch[i]++
		}
	}
	for began := time.Now(); time.Since(began) < length; {
		for range linesAtOnce {
			p.scratch[p.reached]++
			p.reached = (p.reached + cacheLine) % scratchBytes
		}
	}
}

// spinner is a kernel that takes as long as it is told to, and uses no cache.
type spinner struct {
	program *opencl.Program
	kernel  *opencl.Kernel
	word    *opencl.Buffer
}

const spinnerSource = `kernel void clscope_spin(global uint *p, uint rounds) {
	uint x = p[0];
	for (uint i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 0x9e3779b1u + i;
	p[0] = x;
}`

// newSpinner returns nil if the device cannot build it.
func newSpinner(c *opencl.Context) *spinner {
	program, err := c.Build(spinnerSource, "")
	if err != nil {
		return nil
	}
	return &spinner{program, program.Kernel("clscope_spin"), c.NewBufferFrom(opencl.ReadWrite, make([]byte, 4))}
}

func (s *spinner) set(rounds uint32) *opencl.Kernel {
	s.kernel.SetArgs(s.word, opencl.Uint(rounds))
	return s.kernel
}

func (s *spinner) release() {
	s.word.Release()
	s.program.Release()
}

func oneItem() opencl.Range { return opencl.Items(1).Groups(1) }
