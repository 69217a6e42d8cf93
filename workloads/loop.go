package workloads

import (
	"errors"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"clscope/profiler/trace"
	"clscope/workloads/opencl"
)

// reportPeriod is long compared with a command, and short enough for a screen.
const reportPeriod = 100 * time.Millisecond

// Run is one run of a workload, in this process.
type Run struct {
	Workload Workload
	// Settings have passed Workload.Check.
	Settings Settings
	// Duration limits the measured part; 0 leaves that to iterations or Stop.
	Duration time.Duration
	// SweepOnly makes a sweep the whole of the measured part.
	SweepOnly bool
	// Hold makes the measured part wait for a control.
	Hold bool

	Controls <-chan Control
	Report   func(Status)
	Mark     func(trace.MarkKind, string)
	// Source replaces kernels.Source, if it is set.
	Source func(name string) string
}

type loop struct {
	Run
	env      *Env
	job      Job
	status   Status
	wanted   Control // what the controls have asked for and is not done yet
	reported time.Time
	// resumedAt is the count of iterations when measuring last resumed.
	resumedAt int
}

// On runs the workload to its end. Only the work itself lies between measure
// marks, with every queue empty at both; building, warming up and checking lie
// outside. A wrong result is an ErrWrongResult.
func (r Run) On(context *opencl.Context) error {
	l := &loop{Run: r, env: NewEnv(context, r.Workload, r.Mark)}
	if r.Source != nil {
		l.env.source = r.Source
	}
	job, err := l.plan(r.Settings)
	if err != nil {
		l.status.Misused = IsMisuse(err)
		l.report()
		return err
	}
	if err := l.begin(job); err != nil {
		return err
	}
	if r.Hold {
		l.merge(<-r.Controls)
	}
	if err := l.measure(); err != nil {
		return err
	}
	defer l.env.releaseJob()
	return l.verify()
}

func (l *loop) plan(settings Settings) (Job, error) {
	l.enter(Building)
	return l.env.Plan(settings)
}

func (l *loop) begin(job Job) error {
	l.job, l.status.Settings, l.status.Notes, l.status.Iterations = job, l.env.Settings, l.env.Notes, 0
	l.status.Verified, l.status.IntendedRace = nil, false
	l.enter(WarmingUp)
	if err := l.env.Start(job); err != nil {
		return err
	}
	if sweeper, ok := job.(Sweeper); ok {
		l.status.Card = sweeper.Card()
	}
	return nil
}

func (l *loop) measure() error {
	e := l.env
	left := e.Number("iterations")
	if left == 0 {
		left = math.MaxInt
	}
	l.resume()
	if l.SweepOnly {
		if err := l.sweep(); err != nil {
			return err
		}
		left = 0
	}
	for began := time.Now(); left > 0 && !l.wanted.Stop && e.Err() == nil; {
		n := l.job.Step(l.status.Iterations, left)
		l.status.Iterations, left = l.status.Iterations+n, left-n
		if l.Duration > 0 && time.Since(began) >= l.Duration || left == 0 {
			break
		}
		if err := l.betweenSteps(); err != nil {
			return err
		}
	}
	l.pause()
	return e.Err()
}

func (l *loop) resume() {
	l.enter(Running)
	l.restartProgress()
	l.Mark(trace.MarkMeasureBegin, "")
}

func (l *loop) pause() {
	l.env.Finish()
	l.Mark(trace.MarkMeasureEnd, "")
	l.markProgress()
}

func (l *loop) restartProgress() {
	l.resumedAt = l.status.Iterations
	l.markProgress()
}

func (l *loop) markProgress() {
	l.Mark(trace.MarkProgress, strconv.Itoa(l.status.Iterations-l.resumedAt))
}

// betweenSteps reports progress, and acts on saved files and on controls.
func (l *loop) betweenSteps() error {
	var changed string
	if l.reportIfDue() {
		if l.markProgress(); l.Workload.Changed != nil {
			changed = l.Workload.Changed()
		}
	}
	l.readControls()
	switch {
	case l.wanted.Stop:
	case l.wanted.Set != nil || changed != "":
		set := l.wanted.Set
		l.wanted.Set = nil
		return l.change(set, changed)
	case l.wanted.Sweep:
		l.wanted.Sweep = false
		if err := l.sweep(); err != nil {
			l.status.Refused = err.Error()
		}
		l.restartProgress() // The sweep's time does not belong to an iteration.
	}
	return nil
}

func (l *loop) readControls() {
	for len(l.Controls) > 0 {
		l.merge(<-l.Controls)
	}
}

// merge combines controls, so that a key that is held down causes one change.
func (l *loop) merge(c Control) {
	l.wanted.Stop, l.wanted.Sweep = l.wanted.Stop || c.Stop, l.wanted.Sweep || c.Sweep
	if l.wanted.Set == nil {
		l.wanted.Set = c.Set
	} else {
		maps.Copy(l.wanted.Set, c.Set)
	}
}

// change replaces the job, after checking the old one's result.
func (l *loop) change(set Settings, reason string) error {
	l.pause()
	if err := l.env.Err(); err != nil {
		return err
	}
	settings, before := Settings{}, l.status.Settings
	maps.Copy(settings, l.Settings)
	maps.Copy(settings, set)
	l.status.Refused = ""
	job, refusal := l.plan(settings)
	if refusal != nil {
		l.status.Refused = refusal.Error()
		l.resume()
		return l.env.Err()
	}
	if err := l.verify(); err != nil {
		return err
	}
	l.Settings = settings
	// A sweep has compared outputs only for the files and the global size that it saw.
	if reason != "" || l.env.Settings["global"] != before["global"] {
		l.status.Sweep = nil
	}
	if err := l.begin(job); err != nil {
		return err
	}
	if text := l.describeChange(before, reason); text != "" {
		l.Mark(trace.MarkKnob, text)
	}
	l.resume()
	return nil
}

func (l *loop) describeChange(before Settings, reason string) string {
	var parts []string
	if reason != "" {
		parts = append(parts, reason)
	}
	for _, k := range l.Workload.Knobs {
		if was, is := before[k.Name], l.status.Settings[k.Name]; was != is {
			parts = append(parts, describeSetting(k.Name, was, is))
		}
	}
	return strings.Join(parts, partSeparator)
}

func (l *loop) verify() error {
	l.enter(Verifying)
	if l.status.Iterations == 0 {
		return nil
	}
	err := l.env.Verify(l.job, l.status.Iterations)
	switch {
	case errors.Is(err, ErrNoReference):
		return nil
	case errors.Is(err, ErrRace):
		l.status.Verified, l.status.IntendedRace = new(false), true
		l.report()
		return nil
	case err == nil || errors.Is(err, ErrWrongResult):
		l.status.Verified = new(err == nil)
		l.report()
	}
	return err
}

func (l *loop) enter(phase Phase) {
	l.status.Phase = phase
	l.report()
}

// reportIfDue returns whether it has reported.
func (l *loop) reportIfDue() bool {
	due := time.Since(l.reported) >= reportPeriod
	if due {
		l.report()
	}
	return due
}

func (l *loop) report() {
	l.reported, l.status.Readings = time.Now(), l.env.means()
	l.Report(l.status)
}
