package tuner

import (
	"errors"
	"math"

	"clscope/profiler/kernelcard"
	"clscope/workloads"
	"clscope/workloads/child"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/tune"
)

// This file is the child's side of a remoteBench. It decides nothing, so that a
// new child can take over after a crash.

// Jobs are this package's children, for child.Serve.
func Jobs() []child.Server { return []child.Server{benchJob()} }

type request struct {
	Address   opencl.Address
	Spec      custom.Spec
	Tolerance float64
	// Probe is as for launch.Replay.Check. Bandwidth asks for the device's.
	Probe, Bandwidth bool
	// Conditions are those that the first child chose, and nil for that child.
	Conditions *launch.Conditions
}

type operation string

const (
	build            operation = "build"
	check            operation = "check"
	timed            operation = "time"
	timedAsInProgram operation = "time as in program"
)

type order struct {
	Operation operation
	Change    tune.Change
}

// reply answers an order or the request, unless it is only a sign of Progress.
type reply struct {
	Progress bool `json:",omitempty"`
	// Misused comes before an error that is the fault of the user's flags or files.
	Misused bool              `json:",omitempty"`
	Opened  *opened           `json:",omitempty"`
	Output  launch.Comparison `json:",omitzero"`
	NS      *float64          `json:",omitempty"`
	Problem string            `json:",omitempty"`
}

// opened is what the child has learned of the original.
type opened struct {
	Subject tune.Subject
	Checked launch.Checked
	Card    kernelcard.Card
	Notes   []string
	Lines   [][]custom.SourceLine
}

func benchJob() child.Job[request, order, reply] {
	return child.Job[request, order, reply]{Name: "tune", Run: serve}
}

func serve(r request, orders <-chan order, send func(reply)) error {
	c, err := r.Address.Open()
	if err != nil {
		return err
	}
	prepared, err := custom.Prepare(c, r.Spec)
	progress := func() { send(reply{Progress: true, Misused: workloads.IsMisuse(err)}) }
	if progress(); err != nil {
		return err
	}
	replay, err := prepared.Replay(c)
	if err != nil {
		return err
	}
	checks, err := replay.Check(r.Tolerance, r.Probe, progress)
	if r.Conditions != nil {
		replay.SetConditions(*r.Conditions, checks.Timer)
	} else if err == nil {
		checks.Matched, err = replay.MatchProgram(checks.Timer, progress)
	}
	if err != nil {
		return err
	}
	o := &opened{tune.SubjectOf(prepared.Description, prepared.Selected), checks.Checked, replay.Card(prepared.Program), prepared.Notes, prepared.Lines}
	if r.Bandwidth {
		o.Card.DeviceBandwidth = tune.MeasureBandwidth(c, replay.Queue(), checks.Timer)
	}
	send(reply{Opened: o})

	bench := tune.NewDeviceBench(c, prepared.Description.Program, replay, checks)
	for o := range orders {
		answer, err := carryOut(bench, replay, o)
		if failed, ok := errors.AsType[*tune.FailedError](err); ok {
			answer.Problem = failed.Problem
		} else if err != nil {
			return err
		}
		send(answer)
	}
	return nil
}

func carryOut(bench *tune.DeviceBench, replay *launch.Replay, o order) (answer reply, err error) {
	switch o.Operation {
	case build:
		err = bench.Build(o.Change)
	case check:
		if answer.Output, err = bench.Check(o.Change); answer.Output.Match == launch.Differs {
			replay.Repair()
		}
	case timed, timedAsInProgram:
		measure := bench.Time
		if o.Operation == timedAsInProgram {
			measure = bench.TimeAsInProgram
		}
		var ns float64
		if ns, err = measure(o.Change); !math.IsNaN(ns) {
			answer.NS = &ns
		}
	}
	return answer, err
}
