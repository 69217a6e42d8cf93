package launch

import "time"

// A short kernel's time depends on what the device and the host did before it: see
// cache.go and pacing.go. matching.go finds out how that was in a program.

// TimeTolerance is how far a replay's time may be from the program's, as a share.
const TimeTolerance = 0.2

// LongKernel is a time from which a kernel loses little to an empty cache or an idle
// device. It is timed without those conditions.
const LongKernel = 20 * time.Millisecond

// MaxPause is the longest that a replay leaves the device idle before a launch.
const MaxPause = 100 * time.Millisecond

// Conditions are the state in which a timed launch finds the device. With the zero
// value the device has just become idle, and has the data in its cache.
type Conditions struct {
	// Evicted is how many bytes of other memory are written first, to push data out of the device's cache.
	Evicted int `json:"evicted,omitempty"`
	// Untouched gives the new buffers of a CPU device pages that were never used. Whether
	// a program gets those or pages that it has freed is up to its allocator.
	Untouched bool `json:"untouched,omitempty"`
	// Pause leaves the device idle before the launch. Queued enqueues the launch behind
	// other work instead. Only TimeAsInProgram uses these two.
	Pause  time.Duration `json:"pause,omitempty"`
	Queued bool          `json:"queued,omitempty"`
}

// SetConditions leaves out Evicted if there is no memory for it.
func (r *Replay) SetConditions(c Conditions, timer Timer) {
	r.conditions = c
	r.pacer.prepare(r.executor.context, timer)
	r.keepEvictor(c.Evicted > 0)
}

// TimeAsInProgram is Time under all the conditions. It launches a short kernel more than
// once, since in its program that will not follow another build of itself, which leaves
// other code and data in the caches.
func (r *Replay) TimeAsInProgram(v Variant) (Timing, error) { return r.timeSettled(v, r.conditions) }

func (r *Replay) timeSettled(v Variant, c Conditions) (Timing, error) {
	t, err := r.timeUnder(v, Conditions{Untouched: c.Untouched})
	if err != nil || t.Host >= LongKernel {
		return t, err
	}
	return r.timeUnder(v, c)
}
