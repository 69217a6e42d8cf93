package extract

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"clscope/internal/units"
	"clscope/profiler/trace"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/replay"
	"clscope/workloads/saved"
)

// save completes the kernel's folder inside the scratch folder, and then moves it.
func (r *run) save(ctx context.Context, work *scratch, o *Options, k *kernel) (Saved, error) {
	if len(k.saves) == 0 {
		return Saved{}, r.whyNoCandidate(k, o)
	}
	c := choose(k)
	folder := filepath.Join(c.folder, "saved")
	if err := os.Mkdir(folder, 0o777); err != nil {
		return Saved{}, err
	}
	l := saved.Launch{Kernel: c.Kernel, Range: opencl.Range{Offset: c.Offset, Global: c.Global, Local: c.Local}, Origin: r.originOf(k, c, o)}
	if err := writeCode(work, c.Recipe, folder, &l); err != nil {
		return Saved{}, err
	}
	if err := c.moveMemory(folder, &l); err != nil {
		return Saved{}, err
	}
	if !c.IsFirst { // A warm-up finds all memory new, unlike the launches that it stands for.
		markNew(&l, c.newMemory)
	}
	if err := replay.Save(ctx, folder, &l); err != nil {
		return Saved{}, err
	}
	bytes, err := folderBytes(folder)
	if err != nil {
		return Saved{}, err
	}
	folder, err = moveToNewName(folder, filepath.Join(o.Dir, folderName(c.Kernel)))
	notes := append(c.notes(k, l.Origin.Launches, o.Launch > 0), r.aboutOtherBuilds(k)...)
	return Saved{Folder: folder, Launch: l, Share: r.share(k.total), Shapes: k.shapes, Bytes: bytes, Notes: notes}, err
}

func (r *run) aboutOtherBuilds(k *kernel) []string {
	var count int
	var total time.Duration
	for _, other := range r.kernels {
		if other.name == k.name {
			count, total = count+1, total+other.total
		}
	}
	if count == 1 || total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The program has %d builds of a kernel with this name. Together they take %s of the kernel time.",
		count, units.Percent(r.share(total)))}
}

func (r *run) originOf(k *kernel, c choice, o *Options) launch.Origin {
	return launch.Origin{
		Command: o.Command, Device: c.shape.Device.Name, Platform: c.shape.Device.Platform,
		TimeNS: c.typical.Nanoseconds(), TimeLowNS: c.low.Nanoseconds(), TimeHighNS: c.high.Nanoseconds(),
		PauseNS: c.size.typicalPause().Nanoseconds(), Share: float64(k.total) / float64(max(r.busy, 1)),
		Launch: c.Number, Launches: max(c.Number, r.launches[processKernel{c.process, k.name}]),
		OtherSizes: len(k.shapes) - 1, LaunchStack: r.frames(c.stack), BuildStack: r.frames(r.builds[k.program]),
	}
}

func (r *run) frames(id trace.StackID) (frames []launch.Frame) {
	stack := r.trace.Stack(id)
	if stack == nil {
		return nil
	}
	for _, p := range stack.Places {
		frames = append(frames, launch.Frame{File: p.File, Line: p.Line, Function: p.Function, Module: p.Module, Library: !r.trace.Own(p)})
	}
	return frames
}

var unsafeInName = regexp.MustCompile(`\W`)

// folderName also shortens the long names that C++ compilers give to kernels.
func folderName(kernel string) string {
	const maxLength = 100
	name := unsafeInName.ReplaceAllString(kernel, "_")
	return name[:min(len(name), maxLength)]
}

// moveToNewName tries NAME, NAME-2 and so on. Renaming a folder cannot replace a file,
// or a folder that holds anything.
func moveToNewName(folder, wanted string) (string, error) {
	for n, name := 2, wanted; ; n, name = n+1, fmt.Sprint(wanted, "-", n) {
		if exists(name) {
			continue
		}
		if err := os.Rename(folder, name); err == nil || !exists(name) {
			return name, err
		}
	}
}

func folderBytes(folder string) (total int64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	})
	return total, err
}
