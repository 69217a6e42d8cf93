// Package extract runs a program once, and saves a typical launch of each of its
// important kernels as a folder that package custom reads.
//
// While the program runs, the recorder writes candidates to a scratch folder (see
// extract.c), and the session writes a capture there. Afterwards the capture tells
// which kernels matter, and which of their candidates is typical.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"clscope/profiler/session"
	"clscope/profiler/trace"
	"clscope/workloads/saved"
)

// MinShare is the part of the kernel time from which a kernel is saved. Transfers do not
// count: on a GPU they can take so long that no kernel would reach it.
const MinShare = 0.05

// DefaultScratchBytes is the default of Options.ScratchBytes.
const DefaultScratchBytes = 4 << 30

// Options say what to run and what to save.
type Options struct {
	Command []string
	// Dir receives a folder for each kernel. It is made if it does not exist.
	Dir string
	// Kernel names the only kernel to save, whatever its share.
	Kernel string
	// Launch counts from 1 among a process's launches of a kernel. 0 picks a typical one.
	Launch int

	// Capture is a file that receives the capture of the run. By default it is not kept.
	Capture string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Env is added to the program's environment.
	Env []string

	// ScratchBytes is the disk space above which a process keeps only the best candidate
	// of each kernel that may matter.
	ScratchBytes int64
	// Library replaces the recorder's object.
	Library string
	// Follow starts the program and returns when it has ended, together with the context
	// for the work that remains. By default the program is killed if Run's context ends.
	Follow func(*exec.Cmd, session.Options) (context.Context, *session.Session, error)
}

// Result lists the kernels, the largest share first.
type Result struct {
	Saved   []Saved
	Skipped []Skipped
	// Exit is nil if the program is still running.
	Exit *trace.Exit
	// Saving has the times of the capture in which launches were being saved, in order.
	// They lie inside OpenCL calls, and a run without extraction does not have them.
	Saving []Interval
}

// Interval is a part of the capture's time.
type Interval struct{ From, To trace.Time }

// Saved is a folder that was written.
type Saved struct {
	Folder string
	Launch saved.Launch
	// Share is its part of the kernel time. That in the origin counts transfers too.
	Share float64
	// Shapes are all launch sizes of this build of the kernel, in the capture of the run.
	Shapes []trace.ShapeID
	// Bytes is the size of its files.
	Bytes int64
	// Notes are sentences about how typical the launch is.
	Notes []string
}

// Skipped is a kernel that should have been saved, and was not.
type Skipped struct {
	Kernel string
	Share  float64
	// Reason is one or more sentences.
	Reason string
}

var kernelName = regexp.MustCompile(`^[^\s,*]*$`)

// Check finds mistakes in the options, without running anything.
func (o *Options) Check() error {
	switch {
	case len(o.Command) == 0:
		return errors.New("name the program to run, as in: clscope extract -o kernels -- python3 my.py")
	case o.Dir == "" || o.Dir == "-":
		return errors.New("name the folder to save to, as in: clscope extract -o kernels -- python3 my.py")
	case !kernelName.MatchString(o.Kernel):
		return fmt.Errorf("--kernel %q is not the name of one kernel", o.Kernel)
	case o.Launch < 0:
		return fmt.Errorf("--launch %d is not the number of a launch; the first is 1", o.Launch)
	}
	return nil
}

// Run returns an error if it saved nothing, and the error says why. It replaces no
// file, and a folder appears only when it is complete.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	program, err := session.Command(o.Command)
	if err != nil {
		return nil, err
	}
	work, err := newScratch(o.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.remove()) }()
	work.capture = cmp.Or(o.Capture, work.capture)
	ctx, exit, err := o.record(ctx, program, work)
	if err != nil {
		return nil, err
	}
	run, err := readRun(ctx, work)
	if err != nil {
		return nil, err
	}
	if run.trace.Calls() == 0 {
		return nil, fmt.Errorf("%sno OpenCL call was recorded. %s", aboutFailure(exit), session.WhyNothing(program.Path))
	}
	kernels, err := run.wanted(&o)
	if err != nil {
		return nil, fmt.Errorf("%s%w", aboutFailure(exit), err)
	}
	result = &Result{Exit: exit, Saving: run.saving()}
	for _, k := range kernels {
		one, err := run.save(ctx, work, &o, k)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			result.Skipped = append(result.Skipped, Skipped{k.name, run.share(k.total), sentence(err)})
		} else {
			result.Saved = append(result.Saved, one)
		}
	}
	if len(result.Saved) == 0 {
		return nil, fmt.Errorf("%snothing was saved.%s", aboutFailure(exit), listReasons(result.Skipped))
	}
	return result, nil
}

// withoutCaches makes libraries build from source, and leave their caches of binaries
// as they are.
func withoutCaches() []string { return []string{"PYOPENCL_NO_CACHE=1", "OPENCV_OPENCL_CACHE_ENABLE=0"} }

func (o *Options) record(ctx context.Context, program *exec.Cmd, work *scratch) (context.Context, *trace.Exit, error) {
	file, err := os.Create(work.capture)
	if err != nil {
		return nil, nil, err
	}
	program.Stdin, program.Stdout, program.Stderr = o.Stdin, o.Stdout, o.Stderr
	settings := fmt.Sprintf("CLSCOPE_EXTRACT=%d,%d,%s,%s", o.Launch, cmp.Or(o.ScratchBytes, DefaultScratchBytes), cmp.Or(o.Kernel, "*"), work.path)
	program.Env = slices.Concat(program.Env, o.Env, withoutCaches(), []string{settings})
	follow := o.Follow
	if follow == nil {
		follow = followUntilDone(ctx)
	}
	ctx, s, err := follow(program, session.Options{Output: file, Library: o.Library})
	if s == nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	if failed := errors.Join(s.Close(), file.Close()); failed != nil {
		err = errors.Join(err, fmt.Errorf("recording the times of the kernels: %w", failed))
	}
	return ctx, s.Exit(), err
}

func followUntilDone(ctx context.Context) func(*exec.Cmd, session.Options) (context.Context, *session.Session, error) {
	return func(program *exec.Cmd, options session.Options) (context.Context, *session.Session, error) {
		s, err := session.Start(program, options)
		if err != nil {
			return ctx, nil, err
		}
		select {
		case <-s.Exited():
		case <-ctx.Done():
			_ = s.Process().Kill() // It may have ended just now.
		}
		return ctx, s, ctx.Err()
	}
}
