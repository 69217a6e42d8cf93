// Package replay completes a launch that was saved from a program, and checks that
// it gives the program's output in the program's time. The driver runs in a child.
package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"clscope/workloads/child"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/saved"
	"clscope/workloads/trial"
	"clscope/workloads/worker"
)

// Jobs are this package's children, for child.Serve.
func Jobs() []child.Server { return []child.Server{checkJob(), argumentsJob()} }

// Result compares a replay with the program.
type Result struct {
	Device string `json:"device"`
	// OtherDevice is set if the program ran on another device.
	OtherDevice bool `json:"other_device,omitempty"`
	// Output has no Match if the file expects no output.
	Output launch.Comparison `json:"output"`
	// Variation is how the outputs of several replays compare with each other.
	Variation launch.Match `json:"output_variation"`
	// NoOutput is set if the kernel wrote nothing, so that an equal output proves little.
	NoOutput bool `json:"no_output,omitempty"`
	// TimeNS is the median of the replays. Either time is 0 if it is unknown.
	TimeNS    int64   `json:"time_ns"`
	ProgramNS int64   `json:"program_ns"`
	Verdict   Verdict `json:"time_verdict"`
	// ProgramRange holds the middle half of the program's launches. Drift is the range
	// over which the replay's median moved.
	ProgramRange Range `json:"program_range,omitzero"`
	Drift        Range `json:"drift,omitzero"`
	// PauseNS is how long the device was idle before each launch, and ProgramPauseNS how
	// long it ran no kernel in the program. The others are as in launch.Matched.
	ProgramPauseNS int64 `json:"program_pause_ns,omitempty"`
	PauseNS        int64 `json:"pause_ns,omitempty"`
	EvictedBytes   int   `json:"evicted_bytes,omitempty"`
	WarmNS         int64 `json:"warm_ns,omitempty"`
	TouchedNS      int64 `json:"touched_ns,omitempty"`
	UnpausedNS     int64 `json:"unpaused_ns,omitempty"`
	QueuedNS       int64 `json:"queued_ns,omitempty"`
	// Unpaused is set if the replay leaves out the program's pause.
	Unpaused bool         `json:"unpaused,omitempty"`
	Timer    launch.Timer `json:"timer,omitzero"`
}

// AboutOutput is "" if no output is expected.
func (r Result) AboutOutput() string {
	switch r.Output.Match {
	case launch.Same:
		if r.NoOutput {
			return "As in the program, this launch changes no buffer, so the equal output proves little."
		}
		return "The replay gives the same output as the program."
	case launch.Close:
		return "The replay's output is close to the program's: " + launch.HowClose(r.Output.MaxError) + "."
	case launch.Reordered:
		return "The replay gives the program's output in another order. The order varies from launch to launch, as it does with atomics."
	case launch.Unknown:
		return "The output varies from launch to launch with the same inputs, so it cannot be compared with the program's. The cause may be atomics or a data race."
	case launch.Differs:
		if r.OtherDevice {
			return "The replay's output differs from that of the program, which ran on another device."
		}
		return "The replay's output differs from the program's. Either a file was edited, or the kernel uses something that was not saved, such as a pointer inside a buffer or the value of __LINE__."
	}
	return ""
}

// Device picks a device as worker.Select does. For an empty selector it prefers the
// device that the launch was saved on. origin may be nil.
func Device(ctx context.Context, selector string, origin *launch.Origin) (worker.Device, error) {
	platforms, err := worker.ListDevices(ctx)
	if err != nil {
		return worker.Device{}, err
	}
	all := worker.Devices(platforms)
	if i := slices.IndexFunc(all, func(d worker.Device) bool { return origin.RanOn(&d.DeviceInfo) }); selector == "" && i >= 0 {
		return all[i], nil
	}
	return worker.Select(platforms, selector)
}

type request struct {
	Address opencl.Address
	Spec    custom.Spec
	// Probe is as for launch.Replay.Check.
	Probe bool
	// Patience is as for Check.
	Patience time.Duration
}

// do runs a job on a folder, and returns its last message. Earlier ones are progress.
func do[Message any](ctx context.Context, job child.Job[request, child.None, Message], folder, selector string, r request) (last Message, err error) {
	spec := custom.Spec{Path: filepath.Join(folder, saved.FileName)}
	origin, err := spec.Origin()
	if err != nil {
		return last, err
	}
	device, err := Device(ctx, selector, origin)
	if err != nil {
		return last, err
	}
	r.Address, r.Spec = device.Address, spec
	err = job.Do(ctx, r, child.Options{Env: device.Env, Timeout: BuildTimeout()}, func(m Message) { last = m })
	if failure, ok := errors.AsType[*child.Failure](err); ok {
		err = fmt.Errorf("the replay %s%s", failure.What(), failure.Printed())
	}
	return last, err
}

// BuildTimeout is how long a child may take to build a real program, which can be
// far longer than any command.
func BuildTimeout() time.Duration { return 10 * worker.Timeout() }

// Patience is enough for Check to outlast a device's warm-up.
const Patience = 2 * time.Second

const firstMeasurement = time.Second / 2

// Check replays the launch in a folder, on the device that Device picks. If the time
// does not match at first, it is measured anew for as long as patience says.
func Check(ctx context.Context, folder, selector string, patience time.Duration) (Result, error) {
	result, err := do(ctx, checkJob(), folder, selector, request{Probe: true, Patience: patience})
	if err != nil && result.Device != "" { // It has been launched, so it may not survive an erased buffer.
		return do(ctx, checkJob(), folder, selector, request{Patience: patience})
	}
	return result, err
}

func checkJob() child.Job[request, child.None, Result] {
	return child.Job[request, child.None, Result]{Name: "replay", Run: func(r request, _ <-chan child.None, send func(Result)) error {
		c, err := r.Address.Open()
		if err != nil {
			return err
		}
		prepared, err := custom.Prepare(c, r.Spec)
		if err != nil {
			return err
		}
		replay, err := prepared.Replay(c)
		if err != nil {
			return err
		}
		progress := func() { send(Result{Device: c.Device.Name}) }
		checks, err := replay.Check(launch.DefaultTolerance, r.Probe, progress)
		if err != nil {
			return err
		}
		measure := func(budget time.Duration) (Result, error) {
			times, err := timeOriginal(replay, &checks.Checked, budget, progress)
			return NewResult(checks.Checked, times, &c.Device.DeviceInfo, prepared.Description.Origin), err
		}
		began := time.Now()
		result, err := measure(min(firstMeasurement, r.Patience))
		// A CPU driver's threads can share one core for the first second of a process, and
		// a GPU's clock takes time to rise. So a short measurement may be only a warm-up.
		if err == nil && (result.Verdict == Differs || result.Verdict == DeviceVaries) && time.Since(began) < 2*r.Patience {
			result, err = measure(r.Patience)
		}
		send(result)
		return err
	}}
}

// NewResult puts together what was measured of the original launch. origin may be nil.
func NewResult(checked launch.Checked, times trial.Samples, device *opencl.DeviceInfo, origin *launch.Origin) Result {
	m := checked.Matched
	r := Result{
		Device: device.Name, Output: checked.Expected, Variation: checked.Variation, NoOutput: checked.NoOutput, Timer: checked.Timer,
		Drift: DriftOf(times), PauseNS: m.Pause.Nanoseconds(), EvictedBytes: m.Evicted,
		Unpaused: m.Unpaused, QueuedNS: m.QueuedNS, WarmNS: m.WarmNS, TouchedNS: m.TouchedNS, UnpausedNS: m.UnpausedNS,
	}
	if median := times.Median(); !math.IsNaN(median) {
		r.TimeNS = int64(median)
	}
	if r.TimeNS >= int64(launch.LongKernel) {
		r.PauseNS, r.EvictedBytes = 0, 0
	}
	if origin != nil {
		r.ProgramNS, r.ProgramRange = origin.TimeNS, Range{origin.TimeLowNS, origin.TimeHighNS}
		r.ProgramPauseNS = origin.PauseNS
		r.OtherDevice = origin.Device != "" && !origin.RanOn(device)
	}
	r.Verdict = r.compareTimes()
	return r
}
