package lessons

import (
	"cmp"
	"errors"
	"maps"

	"clscope/internal/profiler/recorder"
	"clscope/internal/profiler/trace"
	"clscope/internal/workloads"
	"clscope/internal/workloads/opencl"
)

// usualRounds lets one round at each extreme fall outside the confidence interval.
const usualRounds = 9

// experiment is a workload with a knob that commits a pitfall or avoids it.
type experiment struct {
	workload workloads.Workload
	settings workloads.Settings
	// knob has the value before in the code as first shown, and after in the fix.
	knob, before, after string
	// iterations make one turn.
	iterations int
	// rounds replaces usualRounds.
	rounds int
}

// builtIn makes an experiment of a built-in workload's naive and fixed variants.
// The names are fixed when clscope is built, so an unknown one is a bug.
func builtIn(name string, iterations int, settings workloads.Settings) experiment {
	w, err := workloads.Find(name)
	if err != nil {
		panic(err)
	}
	return experiment{workload: w, settings: settings, knob: "variant", before: "naive", after: "fixed", iterations: iterations}
}

// turning makes another knob the one that commits the pitfall.
func (x experiment) turning(knob, before, after string) experiment {
	x.knob, x.before, x.after = knob, before, after
	return x
}

func (x experiment) turns() int { return 2 * cmp.Or(x.rounds, usualRounds) }

// sized picks a size by the kind of device.
func sized[T any](d opencl.DeviceInfo, simulator, cpu, gpu T) T {
	switch d.Type {
	case "simulator":
		return simulator
	case "cpu":
		return cpu
	}
	return gpu
}

// umpire has the two sides take turns, by changing the knob as a person would.
// The workload's loop then gives each turn new buffers and a warm-up.
type umpire struct {
	experiment
	// announce is told of each turn, and of its end.
	announce func(turn int, running bool)
	controls chan workloads.Control
	done     int
}

func (u *umpire) run(c *opencl.Context) error {
	settings := workloads.Settings{u.knob: u.before}
	maps.Copy(settings, u.settings)
	settings, err := u.workload.Check(settings)
	if err != nil {
		return err
	}
	u.controls = make(chan workloads.Control, 1)
	w := u.workload
	w.Plan = func(e *workloads.Env) (workloads.Job, error) {
		job, err := u.workload.Plan(e)
		return &turnJob{Job: job, umpire: u, context: c}, err
	}
	return workloads.Run{
		Workload: w, Settings: settings, Controls: u.controls, Mark: func(trace.MarkKind, string) {},
		Report: func(s workloads.Status) {
			if s.Refused != "" {
				c.Fail(errors.New(s.Refused))
			}
		},
	}.On(c)
}

// turnJob makes a whole turn of a job's second step; the first is the warm-up.
type turnJob struct {
	workloads.Job
	umpire  *umpire
	context *opencl.Context
	warm    bool
}

func (j *turnJob) Step(done, limit int) int {
	if !j.warm {
		j.warm = true
		return j.Job.Step(done, limit)
	}
	u := j.umpire
	mark, next := markBefore, u.after
	if u.done%2 == 1 {
		mark, next = markAfter, u.before
	}
	u.announce(u.done, true)
	recorder.Mark(trace.MarkMeasureBegin, "")
	recorder.Mark(trace.MarkPhase, mark)
	for done < u.iterations && j.context.Err() == nil {
		done += j.Job.Step(done, u.iterations-done)
	}
	j.context.Finish()
	recorder.Mark(trace.MarkMeasureEnd, "")
	u.announce(u.done, false)

	if u.done++; u.done == u.turns() {
		u.controls <- workloads.Control{Stop: true}
	} else {
		u.controls <- workloads.Control{Set: workloads.Settings{u.knob: next}}
	}
	return done
}

// Verify checks each side's last turn only, since a reference can take longer
// than all the measuring.
func (j *turnJob) Verify(done int) error {
	if u := j.umpire; u.done < u.turns()-1 {
		return workloads.ErrNoReference
	}
	return j.Job.Verify(done)
}
