// Package neighbours finds out which other processes use a device. It reads
// what the system publishes: it loads no OpenCL driver and gives the device no
// work. A sample's Problem says what could not be seen.
package neighbours

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// KnownProcesses tells our processes from other processes. Either function may be nil. They are
// called only from within Open, Look and Survey.
type KnownProcesses struct {
	// Ours holds for the command that was started and for every traced process,
	// also after it has ended. The calling process is always ours.
	Ours func(pid int) bool
	// Competitor holds for a process that clscope started to compete for the device. It is
	// reported, with Competitor set, even if Ours holds too.
	Competitor func(pid int) bool
}

const (
	// minShare is the share of a device below which a process is not reported:
	// about what a desktop needs to draw our own screen.
	minShare = 0.05
	// unknownShare is as in trace.Usage.
	unknownShare = -1

	// A Watcher pauses pauseFactor times as long as a sample took, up to maxPause,
	// and so uses 0.5 % of a core however many processes the machine has.
	pauseFactor = 200
	maxPause    = 3 * time.Second

	// surveyTime is how far apart Survey's two samples are.
	surveyTime = 250 * time.Millisecond
)

// reading is what a source has learned since its last one.
type reading struct {
	// until is the host time up to which it is known.
	until   int64
	users   []wire.User
	own     *trace.CPUTime
	problem string
	// blind is set if an empty list of users does not mean that the device was free.
	blind bool
}

// source is one way to see a device's users. Opening it starts the first reading.
type source interface {
	name() string
	read(now int64) reading
	close()
}

// Watcher samples one device, from one goroutine at a time.
type Watcher struct {
	source      source // nil if there is none
	last        wire.Neighbours
	pausedUntil int64
}

// Open starts watching with the best source there is. Having none is no error:
// every sample then says why.
func Open(device *trace.DeviceInfo, known KnownProcesses) *Watcher { return open(device, known, false) }

// open takes idle as true if our processes have no work on the device.
func open(device *trace.DeviceInfo, known KnownProcesses, idle bool) *Watcher {
	s, err := openSource(device, known, idle)
	w := &Watcher{source: s, last: wire.Neighbours{To: now()}}
	if err != nil {
		w.source, w.last.Problem = nil, err.Error()
	} else {
		w.last.Source = s.name()
	}
	return w
}

// Look returns who was active since the last sample's To, busiest first, leaving
// Stream and Device to the caller. From equals To if there is nothing new:
// sources sample at their own pace, and a costly one is asked less often.
func (w *Watcher) Look() wire.Neighbours {
	w.last.From, w.last.Users, w.last.Own = w.last.To, nil, nil
	at := now()
	if w.source == nil || at < w.pausedUntil {
		return w.last
	}
	runtime.LockOSThread()
	before := threadTime()
	r := w.source.read(at)
	w.pausedUntil = at + int64(min((threadTime()-before)*pauseFactor, maxPause))
	runtime.UnlockOSThread()

	w.last.Source, w.last.Problem = w.source.name(), r.problem
	if r.blind {
		w.last.Source = ""
	}
	w.last.To = max(w.last.From, min(r.until, at))
	if len(r.users) > 0 && w.last.To == w.last.From {
		w.last.To = at // the sample is older than the watch
	}
	w.last.Users, w.last.Own = r.users, r.own
	slices.SortFunc(w.last.Users, func(a, b wire.User) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.PID, b.PID))
	})
	return w.last
}

// Close releases the source.
func (w *Watcher) Close() {
	if w.source != nil {
		w.source.close()
		w.source = nil
	}
}

// Survey returns who is using each device now, for a caller that has no work
// on them. It takes a quarter of a second.
func Survey(ctx context.Context, devices []trace.DeviceInfo, known KnownProcesses) []wire.Neighbours {
	watchers := make([]*Watcher, len(devices))
	for i := range devices {
		watchers[i] = open(&devices[i], known, true)
	}
	select {
	case <-ctx.Done():
	case <-time.After(surveyTime):
	}
	samples := make([]wire.Neighbours, len(devices))
	for i, w := range watchers {
		samples[i] = w.Look()
		w.Close()
	}
	return samples
}
