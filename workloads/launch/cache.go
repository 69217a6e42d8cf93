package launch

import "clscope/workloads/opencl"

// A replay finds its data in the device's cache, from the launch before. In the
// program, other kernels may have pushed that data out.

// BeyondCache is a size of memory that is well above the device's last cache, or 0 if
// the device has no room for two such buffers or is only simulated.
func BeyondCache(d *opencl.Device) int {
	const mib = 1 << 20
	// A CPU's last cache can be very large, but few cores get little of it.
	size := max(64*mib, min(2*d.CacheBytes, 128*mib))
	switch {
	case d.Type == "simulator":
		return 0
	case isGPU(d) && !d.Unified: // These report only their first cache.
		size = 512 * mib
	}
	return int(min(size, d.MaxBufferBytes, d.MemoryBytes/16) / mib * mib)
}

// keepEvictor allocates or frees the buffer that empties the cache. Without memory for
// it, there is none.
func (r *Replay) keepEvictor(wanted bool) {
	c := r.executor.context
	if r.evictor != nil && !wanted {
		r.evictor.Release()
		r.evictor = nil
	}
	if size := BeyondCache(c.Device); wanted && r.evictor == nil && size > 0 && c.Err() == nil {
		evictor := c.NewBuffer(opencl.ReadWrite, size)
		r.Queue().Fill(evictor, evictorWord)
		if r.Queue().Finish(); c.Recover() == nil {
			r.evictor = evictor
		}
	}
}

// A driver may skip or compress a fill with zeros.
const evictorWord = 0x9e3779b1
