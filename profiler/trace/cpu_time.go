package trace

import (
	"slices"
	"time"
)

// CPUTime is what all threads of the recorded processes used. System is the part in the
// operating system, which includes page faults.
type CPUTime struct {
	User   time.Duration `json:"user_ns"`
	System time.Duration `json:"system_ns"`
}

func (c CPUTime) plus(o CPUTime) CPUTime { return CPUTime{c.User + o.User, c.System + o.System} }

// maxCPUSamples bounds a CPUHistory. Past it, the two shortest neighbours are joined.
const maxCPUSamples = 256

// CPUHistory is the CPU time in parts of a run.
type CPUHistory struct{ samples []cpuSample }

type cpuSample struct {
	from, to Time
	// covered is less than that time if samples are missing in it.
	covered time.Duration
	CPUTime
}

// Add takes samples in order of time.
func (h *CPUHistory) Add(from, to Time, used CPUTime) {
	if len(h.samples) == maxCPUSamples {
		span := func(i int) time.Duration { return h.samples[i+1].to.Sub(h.samples[i].from) }
		shortest := 0
		for i := range maxCPUSamples - 1 {
			if span(i) < span(shortest) {
				shortest = i
			}
		}
		a, b := h.samples[shortest], h.samples[shortest+1]
		h.samples = slices.Replace(h.samples, shortest, shortest+2, cpuSample{a.from, b.to, a.covered + b.covered, a.plus(b.CPUTime)})
	}
	h.samples = append(h.samples, cpuSample{from, to, to.Sub(from), used})
}

// Within adds up the samples that lie wholly between two times, and the time that they cover.
func (h *CPUHistory) Within(from, to Time) (used CPUTime, covered time.Duration) {
	for _, s := range h.samples {
		if s.from >= from && s.to <= to {
			used, covered = used.plus(s.CPUTime), covered+s.covered
		}
	}
	return used, covered
}
