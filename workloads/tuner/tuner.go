// Package tuner tunes the kernels of files: it runs package tune's search on a device
// in a child process, shares the time among the kernels, and turns each result into
// the edits to make in the user's program.
package tuner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"clscope/profiler/kernelcard"
	"clscope/profiler/neighbours"
	"clscope/workloads"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/replay"
	"clscope/workloads/tune"
	"clscope/workloads/worker"
)

// DefaultBudget is the time for all kernels together.
const DefaultBudget = 30 * time.Second

// Options say what to tune.
type Options struct {
	Specs []custom.Spec
	// Temporary is set if the files will be deleted, so that no advice may name them.
	Temporary bool
	// Device is as for replay.Device.
	Device    string
	Vary      []tune.Vary
	Tolerance float64
	Budget    time.Duration
	// Progress is called often, from one goroutine at a time. What it gets stays valid.
	Progress func(Progress)
}

// Progress is the state of a run.
type Progress struct {
	// Kernel is number Index of Count, from 0. Its Name is its file's until it is built.
	Kernel       Kernel
	Index, Count int
	// Step is what is being done, and Done the share of the budget that is spent.
	Step string
	Done float64
}

// Report is the result, as --json prints it.
type Report struct {
	Schema  int      `json:"schema"`
	Kernels []Kernel `json:"kernels"`
	// Interrupted is set if the run was stopped before its end.
	Interrupted bool `json:"interrupted,omitempty"`
	// WhatIf is the program's time with all kernels tuned, or nil; see PredictProgram.
	WhatIf *ProgramTime `json:"what_if"`
	// Finding is a change outside the kernels. It is nil if there is none, or if the tuning is predicted to save more.
	Finding *Finding `json:"finding"`
}

// Kernel is the result for one kernel. A figure that is unknown is nil.
type Kernel struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	// ProgramNS is its time in the program that it was saved from, and Share its part
	// of the device's time there.
	ProgramNS  *int64   `json:"program_ns"`
	Share      *float64 `json:"share"`
	Registers  *uint64  `json:"registers"`
	SpillBytes *uint64  `json:"spill_bytes"`
	Occupancy  *float64 `json:"occupancy"`
	tune.Result
	// Advice has the edits that make Best.
	Advice []Advice `json:"advice"`
	// WhatIf is the program's time with those edits, or nil.
	WhatIf *ProgramTime `json:"what_if"`
	// Notes are sentences on what limits the result, and Assumed lists the guesses.
	Notes   []string `json:"notes"`
	Assumed []string `json:"assumed,omitempty"`
	// Card and Replay are nil if the kernel could not be run.
	Card   *kernelcard.Card `json:"card"`
	Replay *replay.Result   `json:"replay"`
	// Users are the other processes on the device, or nil if they cannot be seen.
	Users []workloads.User `json:"users"`
	// Problem is why the search did not come to its end.
	Problem string `json:"problem,omitempty"`

	// folder holds its file.
	folder string
}

type tuner struct {
	Options
	began, deadline time.Time
	// bandwidths are by the device's ID.
	bandwidths map[string]float64
	pids       sync.Map

	showing sync.Mutex
	latest  *Progress
}

// job is one kernel's file.
type job struct {
	spec   custom.Spec
	origin *launch.Origin
}

// weight is the kernel's claim on the budget.
func (j job) weight() float64 {
	const least = 0.2
	if j.origin == nil {
		return least
	}
	return max(j.origin.Share, least)
}

// Run tunes each kernel, the one with the largest share first. If ctx ends, it
// returns what it has found. It fails only if the options are wrong or no kernel
// could be run.
func Run(ctx context.Context, o Options) (*Report, error) {
	jobs, err := readJobs(o)
	if err != nil {
		return nil, err
	}
	t := &tuner{Options: o, began: time.Now(), deadline: time.Now().Add(o.Budget), bandwidths: map[string]float64{}}
	report := &Report{Schema: 1, Kernels: []Kernel{}}
	defer t.keepShowing()()
	var firstErr error
	for i, j := range jobs {
		var weights float64
		for _, later := range jobs[i:] {
			weights += later.weight()
		}
		k, err := t.tune(ctx, j, time.Now().Add(time.Duration(float64(time.Until(t.deadline))*j.weight()/weights)), Progress{Index: i, Count: len(jobs)})
		if k.folder = filepath.Dir(j.spec.Path); ctx.Err() != nil {
			k.Problem = "the search was interrupted"
			report.Kernels, report.Interrupted = append(report.Kernels, k), true
			return report, nil
		}
		if err != nil {
			k.Problem, firstErr = err.Error(), cmp.Or(firstErr, err)
		}
		report.Kernels = append(report.Kernels, k)
	}
	if !slices.ContainsFunc(report.Kernels, func(k Kernel) bool { return k.BaselineNS != nil }) && firstErr != nil {
		return nil, firstErr
	}
	return report, nil
}

// show passes on new progress, or for nil the latest, with the time that has passed.
func (t *tuner) show(p *Progress) {
	t.showing.Lock()
	defer t.showing.Unlock()
	if t.latest = cmp.Or(p, t.latest); t.Progress != nil && t.latest != nil {
		t.latest.Done = min(1, float64(time.Since(t.began))/float64(t.Budget))
		t.Progress(*t.latest)
	}
}

// keepShowing keeps the progress moving through a long build.
func (t *tuner) keepShowing() (stop func()) {
	ticker, stopped := time.NewTicker(time.Second/2), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				t.show(nil)
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		stopped <- struct{}{}
	}
}

func readJobs(o Options) (jobs []job, err error) {
	var programs []tune.Subject
	for _, spec := range o.Specs {
		j, subject := job{spec: spec}, tune.Subject{}
		if j.origin, err = spec.Origin(); err == nil {
			subject.Program, err = spec.Program()
		}
		if err != nil {
			return nil, workloads.Misuse(err)
		}
		jobs, programs = append(jobs, j), append(programs, subject)
	}
	for _, v := range o.Vary {
		if !slices.ContainsFunc(programs, func(s tune.Subject) bool { return s.Mentions(v.Macro) }) {
			return nil, workloads.Misuse(fmt.Errorf("--vary: the kernel's source and build options do not use the macro %s", v.Macro))
		}
	}
	share := func(j job) float64 { return cmp.Or(j.origin, &launch.Origin{}).Share }
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(share(b), share(a)) })
	return jobs, nil
}

func (t *tuner) tune(ctx context.Context, j job, deadline time.Time, p Progress) (k Kernel, err error) {
	k = Kernel{Name: j.spec.Name(), Result: tune.Result{Experiments: []tune.Experiment{}}, Advice: []Advice{}, Notes: []string{}}
	if o := j.origin; o != nil {
		k.ProgramNS, k.Share = positive(o.TimeNS), positive(o.Share)
	}
	show := func(step string) {
		p.Kernel, p.Step = k, step
		t.show(new(p))
	}
	show("building and checking the original")
	device, err := replay.Device(ctx, t.Device, j.origin)
	if err != nil {
		return k, err
	}
	k.Device = device.Name
	_, measured := t.bandwidths[device.ID]
	bench := &remoteBench{ctx: ctx, device: device, pids: &t.pids, request: request{Address: device.Address, Spec: j.spec, Tolerance: t.Tolerance, Bandwidth: !measured}}
	defer bench.close()
	if err := bench.open(); err != nil {
		return k, err
	}
	o := bench.opened
	if !measured {
		t.bandwidths[device.ID] = o.Card.DeviceBandwidth
	}
	o.Card.DeviceBandwidth = t.bandwidths[device.ID]
	k.Name, k.Assumed = o.Card.Name, o.Notes
	k.Registers, k.SpillBytes, k.Occupancy = o.Card.Registers, o.Card.SpillBytes, o.Card.Occupancy
	update := func(result tune.Result, trying string) {
		card := o.Card
		if result.BaselineNS != nil {
			card.Time = time.Duration(*result.BaselineNS)
		}
		k.Result, k.Card, k.Replay = result, &card, new(replay.NewResult(o.Checked, result.BaselineTimes, &device.DeviceInfo, j.origin))
		show("trying " + trying)
	}

	watcher := t.watch(device)
	defer watcher.Close()
	tuning := &tune.Tuning{Subject: o.Subject, Bench: bench, Checked: o.Checked, Vary: t.Vary, Deadline: deadline, Progress: update}
	result, err := tuning.Run()
	update(result, "nothing more")
	others := watcher.Look()
	k.Users = workloads.Users(others)
	k.Notes = k.notes(o, j.origin, others.Problem, t.Tolerance)
	if k.Best != nil {
		k.Advice = adviser{o, j, t.Temporary}.advise(k.Best.Edits)
	}
	return k, err
}

func (t *tuner) watch(d worker.Device) *neighbours.Watcher {
	return neighbours.Open(new(d.TraceInfo()), neighbours.KnownProcesses{Ours: func(pid int) bool {
		_, ours := t.pids.Load(pid)
		return ours
	}})
}

func positive[N int64 | float64](n N) *N {
	if n <= 0 {
		return nil
	}
	return &n
}
