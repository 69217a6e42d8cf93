package tuner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"clscope/profiler/kernelcard"
	"clscope/workloads"
	"clscope/workloads/child"
	"clscope/workloads/launch"
	"clscope/workloads/replay"
	"clscope/workloads/tune"
	"clscope/workloads/worker"
)

// remoteBench is a tune.Bench in a child process. If a change crashes or hangs the
// child, that change has failed, and the next one gets a new child.
type remoteBench struct {
	ctx     context.Context
	device  worker.Device
	request request
	opened  *opened
	// pids are those of all children so far.
	pids *sync.Map

	process *child.Process[order] // nil if there is none
	replies chan reply
	cancel  context.CancelFunc
	// changes are those that the latest child has built, and launched is set once it
	// has launched the original.
	changes  map[string]bool
	launched bool
}

// open starts the first child.
func (b *remoteBench) open() (err error) {
	b.request.Probe = true
	if b.opened, err = b.start(); err != nil && b.ctx.Err() == nil && b.launched {
		b.request.Probe = false // The kernel may not survive an erased buffer.
		b.opened, err = b.start()
	}
	if failure, ok := errors.AsType[*child.Failure](err); ok {
		advice := "If its sizes or arguments were guessed, clscope run lists the guesses."
		if origin, _ := b.request.Spec.Origin(); origin != nil {
			advice = strings.Join(origin.NotSaved, " ")
		}
		if failure.HungFor > 0 {
			advice = worker.TimeoutVariable + "=5m allows more time."
		}
		err = fmt.Errorf("the unchanged kernel %s. %s%s", failure.What(), advice, failure.Printed())
	}
	if err == nil {
		b.request.Bandwidth, b.request.Conditions = false, &b.opened.Checked.Matched.Conditions
	}
	return err
}

func (b *remoteBench) start() (o *opened, err error) {
	b.close()
	replies := make(chan reply)
	ctx, cancel := context.WithCancel(b.ctx)
	options := child.Options{Env: append([]string{kernelcard.NoCacheVariable}, b.device.Env...), Timeout: replay.BuildTimeout()}
	process, err := benchJob().Start(ctx, b.request, options, func(r reply) {
		select {
		case replies <- r:
		case <-ctx.Done():
		}
	})
	if err != nil {
		cancel()
		return nil, err
	}
	b.process, b.replies, b.cancel, b.changes, b.launched = process, replies, cancel, map[string]bool{}, false
	b.pids.Store(process.PID(), true)
	// The first sign of progress follows the build, and each later one a launch.
	for signs, misused := 0, false; ; signs++ {
		r, err := b.receive()
		switch {
		case err != nil && misused:
			return nil, workloads.Misuse(err)
		case err != nil || r.Opened != nil:
			return r.Opened, err
		}
		process.SetTimeout(worker.Timeout())
		misused, b.launched = r.Misused, signs > 0
	}
}

// receive returns an error if the child has ended.
func (b *remoteBench) receive() (reply, error) {
	select {
	case r := <-b.replies:
		return r, nil
	case <-b.process.Done():
		err := b.process.Wait()
		if b.close(); err == nil {
			err = errors.New("the child process ended early")
		}
		return reply{}, err
	}
}

func (b *remoteBench) close() {
	if b.process != nil {
		b.cancel()
		_ = b.process.Wait()
		b.process = nil
	}
}

// Check implements tune.Bench.
func (b *remoteBench) Check(c tune.Change) (launch.Comparison, error) {
	r, err := b.do(order{check, c})
	return r.Output, err
}

// Time implements tune.Bench.
func (b *remoteBench) Time(c tune.Change) (float64, error) { return b.time(order{timed, c}) }

// TimeAsInProgram implements tune.Bench.
func (b *remoteBench) TimeAsInProgram(c tune.Change) (float64, error) {
	return b.time(order{timedAsInProgram, c})
}

func (b *remoteBench) time(o order) (float64, error) {
	r, err := b.do(o)
	if r.NS == nil {
		return math.NaN(), err
	}
	return *r.NS, err
}

func (b *remoteBench) do(o order) (reply, error) {
	if b.process == nil {
		if _, err := b.start(); err != nil {
			return reply{}, fmt.Errorf("starting again after a failed change: %w", err)
		}
	}
	r, err := b.try(o)
	failure, isFailure := errors.AsType[*child.Failure](err)
	others := len(b.changes)
	if b.changes[o.Change.String()] {
		others--
	}
	switch {
	case b.ctx.Err() != nil:
		return r, b.ctx.Err()
	case err == nil && r.Problem == "":
		return r, nil
	case err == nil:
	case isFailure && failure.HungFor == 0 && others > 0:
		// On a CPU device, an earlier change may have damaged the process's memory.
		return b.do(o)
	case isFailure:
		r.Problem = "it " + failure.What()
	default: // A GPU reports a crashed kernel as an error, after which its context is unusable.
		r.Problem, _, _ = strings.Cut("it crashed: "+err.Error(), "\n")
	}
	return r, &tune.FailedError{Problem: r.Problem}
}

func (b *remoteBench) try(o order) (reply, error) {
	// A change may be far slower than the original, but is then of no interest.
	const slowest = 20
	if key := o.Change.String(); !b.changes[key] && o.Change != nil {
		b.changes[key] = true
		b.process.SetTimeout(replay.BuildTimeout())
		b.process.Send(order{build, o.Change})
		if r, err := b.receive(); err != nil || r.Problem != "" {
			return r, err
		}
	}
	b.process.SetTimeout(max(worker.Timeout()/2, slowest*b.opened.Checked.Shortest))
	b.process.Send(o)
	return b.receive()
}
