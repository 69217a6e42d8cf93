package extract

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"clscope/profiler/capture"
	"clscope/profiler/profile"
	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// run is what the capture says about the kernels and their candidates. It follows the
// trace while that is loaded, so its memory does not grow with the number of launches.
type run struct {
	trace  *trace.Trace
	cursor *trace.Cursor
	// origin is the host's clock at the trace's time 0.
	origin int64

	// busy is the running time of all commands, and inKernels that of the kernels.
	busy, inKernels time.Duration

	kernels []*kernel
	byBuild map[kernelKey]*kernel
	sizes   map[trace.ShapeID]*size
	builds  map[*trace.Program]trace.StackID
	// launches counts by kernel name, as --launch does.
	launches map[processKernel]int
	problems map[string]*problem
	used     usedBuffers
	// lastEnd is when each device's latest kernel ended.
	lastEnd map[*trace.Device]trace.Time

	// saves has each thread's saves that the cursor has not reached, in order.
	saves map[int][]*save
	// copyings are in order, and do not overlap.
	copyings []copying
	// lastCopying is how long saving took, if the process's last launch was saved.
	lastCopying map[*trace.Process]time.Duration
	random      *rand.Rand
}

type kernelKey struct {
	name    string
	program *trace.Program
}

type processKernel struct {
	process *trace.Process
	name    string
}

// kernel is one kernel of one build. Libraries give many builds the same kernel name.
type kernel struct {
	kernelKey
	total  time.Duration
	shapes []trace.ShapeID
	saves  []*save
}

// size has the launches of a kernel with one global and local size, on one device.
type size struct {
	total time.Duration
	// seenIn has the processes that have made their first launch, the warm-up.
	seenIn map[*trace.Process]bool
	// times is a uniform sample of the undisturbed launches, and undisturbed counts them.
	// pauses has how long the device ran no kernel before each.
	times, pauses []time.Duration
	undisturbed   int
}

const maxSampledTimes = 1024

// save is a launch that was saved. The recorder may have dropped its candidate since.
type save struct {
	calledAt int64
	copying  time.Duration
	*candidate

	// These come from the capture.
	shape   trace.Shape
	size    *size
	process *trace.Process
	stack   trace.StackID
	time    time.Duration
	// newMemory are the arguments that no command had used before.
	newMemory []int
}

func readRun(ctx context.Context, work *scratch) (*run, error) {
	candidates, err1 := work.candidates()
	copyings, err2 := work.copyings()
	origin, err3 := captureOrigin(work.capture)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	r := newRun(origin, candidates, copyings)
	_, err := profile.LoadFiles(ctx, []string{work.capture}, profile.Options{Keep: profile.KeepLeast, Follow: r.follow})
	return r, err
}

// captureOrigin returns the time of the note that opens a capture.
func captureOrigin(path string) (origin int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	reader, err := capture.NewReader(f)
	for err == nil {
		var batch wire.Batch
		batch, err = reader.Next()
		for record, rest := wire.Next(batch.Words); record != nil; record, rest = wire.Next(rest) {
			if record.Header().Kind() == wire.KindNote {
				return record.Time(), nil
			}
		}
	}
	return 0, err
}

func newRun(origin int64, candidates []*candidate, copyings []copying) *run {
	r := &run{
		origin: origin, byBuild: map[kernelKey]*kernel{}, sizes: map[trace.ShapeID]*size{}, builds: map[*trace.Program]trace.StackID{},
		launches: map[processKernel]int{}, problems: map[string]*problem{}, saves: map[int][]*save{},
		lastEnd: map[*trace.Device]trace.Time{},
		used:    usedBuffers{}, lastCopying: map[*trace.Process]time.Duration{}, random: rand.New(rand.NewPCG(1, 1)),
	}
	byMoment := map[moment]*save{}
	saveAt := func(m moment) *save {
		if byMoment[m] == nil {
			byMoment[m] = &save{calledAt: m.CalledAt}
			r.saves[m.Thread] = append(r.saves[m.Thread], byMoment[m])
		}
		return byMoment[m]
	}
	slices.SortFunc(copyings, func(a, b copying) int { return cmp.Compare(a.from, b.from) })
	for _, c := range copyings {
		saveAt(c.moment).copying += c.duration()
		if last := len(r.copyings) - 1; last >= 0 && c.from <= r.copyings[last].to {
			r.copyings[last].to = max(r.copyings[last].to, c.to)
		} else {
			r.copyings = append(r.copyings, c)
		}
	}
	for _, c := range candidates {
		if c.Problem != nil {
			r.problems[c.Kernel] = c.Problem
		} else {
			saveAt(c.moment).candidate = c
		}
	}
	for _, saves := range r.saves {
		slices.SortFunc(saves, func(a, b *save) int { return cmp.Compare(a.calledAt, b.calledAt) })
	}
	return r
}

func (r *run) follow(t *trace.Trace) profile.Follower {
	r.trace, r.cursor = t, trace.NewCursor(t)
	return r
}

// Time is that of profile.Follower.
func (r *run) Time() trace.Time { return r.cursor.Time() }

// Advance is that of profile.Follower.
func (r *run) Advance() {
	for step := range r.cursor.Steps() {
		switch {
		case step.Command != nil && step.Command.State != trace.Rejected:
			r.takeCommand(step)
		case step.Call.Frees():
			delete(r.used, r.trace.CallDetail(step.Call).Buffer)
		case step.Call.Func.Role() == trace.RoleBuild:
			detail := r.trace.CallDetail(step.Call)
			if p := detail.Program(step.Thread.Process); p != nil && r.builds[p] == 0 {
				r.builds[p] = detail.Stack
			}
		}
	}
}

func (r *run) takeCommand(step trace.Step) {
	c, shape, process := step.Command, r.trace.Shape(step.Command), step.Thread.Process
	var took time.Duration
	if c.Timed() && !shape.Kind.Orders() {
		took = c.End.Sub(c.Start)
	}
	r.busy += took
	newMemory := r.used.use(r.trace, c)
	if shape.Kind != trace.KindKernel {
		return
	}
	k, z := r.kernelOf(shape), r.sizes[c.Shape]
	if z == nil {
		z = &size{seenIn: map[*trace.Process]bool{}}
		r.sizes[c.Shape], k.shapes = z, append(k.shapes, c.Shape)
	}
	r.inKernels += took
	k.total += took
	z.total += took
	r.launches[processKernel{process, shape.Name}]++
	var pause time.Duration
	if end, ok := r.lastEnd[shape.Device]; c.Timed() && (!ok || c.End > end) {
		if r.lastEnd[shape.Device] = c.End; ok {
			pause = max(0, c.Start.Sub(end))
		}
	}

	// Saving empties the caches for the next launch. Filling them again takes less
	// time than the saving did, which does not matter to a far longer launch.
	disturbed := !z.seenIn[process] || took < 10*r.lastCopying[process] || r.overlapsCopying(c)
	z.seenIn[process], r.lastCopying[process] = true, 0
	if s := r.saveIn(step); s != nil {
		s.shape, s.size, s.process, s.stack, s.time = *shape, z, process, r.trace.CommandStack(c), took
		s.newMemory, r.lastCopying[process] = newMemory, s.copying
		if s.candidate != nil {
			k.saves = append(k.saves, s)
		}
	} else if !disturbed && took > 0 && !shape.Mixed {
		z.sample(took, pause, r.random)
	}
}

func (r *run) kernelOf(shape *trace.Shape) *kernel {
	key := kernelKey{name: shape.Name}
	if shape.Kernel != nil {
		key.program = shape.Kernel.Program
	}
	if r.byBuild[key] == nil {
		r.byBuild[key] = &kernel{kernelKey: key}
		r.kernels = append(r.kernels, r.byBuild[key])
	}
	return r.byBuild[key]
}

func (z *size) sample(took, pause time.Duration, random *rand.Rand) {
	if z.undisturbed++; len(z.times) < maxSampledTimes {
		z.times, z.pauses = append(z.times, took), append(z.pauses, pause)
	} else if i := random.IntN(z.undisturbed); i < maxSampledTimes {
		z.times[i], z.pauses[i] = took, pause
	}
}

func (z *size) typicalPause() time.Duration {
	if len(z.pauses) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(z.pauses))[len(z.pauses)/2]
}

// saveIn returns the save that began inside this enqueue call, or nil.
func (r *run) saveIn(step trace.Step) *save {
	saves := r.saves[step.Thread.TID]
	for len(saves) > 0 && saves[0].calledAt < r.origin+int64(step.Call.Begin) {
		saves = saves[1:]
	}
	r.saves[step.Thread.TID] = saves
	if len(saves) > 0 && saves[0].calledAt <= r.origin+int64(step.Call.End.Or(step.Call.Begin)) {
		return saves[0]
	}
	return nil
}

func (r *run) overlapsCopying(c *trace.Command) bool {
	if !c.Timed() {
		return false
	}
	i, _ := slices.BinarySearchFunc(r.copyings, r.origin+int64(c.Start), func(c copying, start int64) int { return cmp.Compare(c.to, start) })
	return i < len(r.copyings) && r.copyings[i].from < r.origin+int64(c.End)
}

func (r *run) saving() (all []Interval) {
	for _, c := range r.copyings {
		if c.to > c.from {
			all = append(all, Interval{trace.Time(c.from - r.origin), trace.Time(c.to - r.origin)})
		}
	}
	return all
}

// share is a part of the kernel time. It is 0 if the driver gave no timestamps.
func (r *run) share(total time.Duration) float64 {
	return float64(total) / float64(max(r.inKernels, 1))
}
