package replay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"clscope/workloads/child"
	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/saved"
)

// Save writes the launch's kernel.toml into the folder that holds its files. It
// asks the driver for the names and types of the arguments, which a program's own
// build seldom keeps, and names the buffers and their files after them. It stores
// these names in l. If the driver cannot tell, the file is written without them.
func Save(ctx context.Context, folder string, l *saved.Launch) error {
	if err := l.Write(folder); err != nil {
		return err
	}
	// If this fails, Check fails in the same way and says why.
	args, _ := do(ctx, argumentsJob(), folder, "", request{})
	if len(args) == len(l.Args) {
		for i, arg := range args {
			l.Args[i].Name, l.Args[i].Type = arg.Name, arg.Type
			if arg.Kind == launch.NullArg {
				l.Args[i].Kind = arg.Kind
			}
		}
	}
	nameBuffers(l)
	for i := range l.Buffers {
		b := &l.Buffers[i]
		b.Before, b.After = rename(folder, b.Before, b.Name+".before.bin"), rename(folder, b.After, b.Name+".after.bin")
	}
	if err := l.Write(folder); err != nil {
		return err
	}
	return ctx.Err()
}

func argumentsJob() child.Job[request, child.None, []launch.Arg] {
	return child.Job[request, child.None, []launch.Arg]{Name: "arguments", Run: func(r request, _ <-chan child.None, send func([]launch.Arg)) error {
		c, err := r.Address.Open()
		if err != nil {
			return err
		}
		prepared, err := custom.Prepare(c, r.Spec)
		if err == nil {
			send(prepared.Description.Steps[prepared.Selected].Kernel.Args)
		}
		return err
	}}
}

// identifier is also safe as the name of a file.
var identifier = regexp.MustCompile(`^\w{1,100}$`)

// nameBuffers gives each buffer the name and type of the first argument that leads
// to it. A parent has a type only if all its arguments agree.
func nameBuffers(l *saved.Launch) {
	unique := func(wanted string) string {
		name := wanted
		for n := 2; slices.ContainsFunc(l.Buffers, func(b saved.Buffer) bool { return b.Name == name }); n++ {
			name = fmt.Sprint(wanted, "_", n)
		}
		return name
	}
	types := make([][]string, len(l.Buffers))
	for _, arg := range l.Args {
		if arg.Kind != launch.BufferArg {
			continue
		}
		if b := &l.Buffers[arg.Buffer]; b.Name == "" && identifier.MatchString(arg.Name) {
			b.Name = unique(arg.Name)
		}
		for i := arg.Buffer; ; i = l.Buffers[i].Parent.Buffer {
			if types[i] = append(types[i], arg.Type); l.Buffers[i].Parent == nil {
				break
			}
		}
	}
	for i := range l.Buffers {
		b := &l.Buffers[i]
		if agreed := slices.Compact(types[i]); len(agreed) == 1 && b.Type == "" {
			b.Type = agreed[0]
		}
		if b.Name == "" && slices.ContainsFunc(l.Buffers, func(part saved.Buffer) bool { return part.Parent != nil && part.Parent.Buffer == i }) {
			b.Name = unique("parent")
		} else if b.Name == "" {
			b.Name = unique(fmt.Sprint("buffer", i))
		}
	}
}

// rename returns the name that the file has afterwards. It replaces no file.
func rename(folder, from, to string) string {
	if _, err := os.Lstat(filepath.Join(folder, to)); from == "" || err == nil || os.Rename(filepath.Join(folder, from), filepath.Join(folder, to)) != nil {
		return from
	}
	return to
}

// Experiments says what clscope tune can try on a program that lacks source. It is
// "" if all of the source is there.
func Experiments(p saved.Program) string {
	units := append([]saved.Unit{p.Unit}, p.Units...)
	switch {
	case slices.ContainsFunc(units, func(u saved.Unit) bool { return u.Binary != "" }):
		return "Only the driver's binary could be saved. It runs only on this device and driver, and clscope tune can try only other work-group sizes."
	case slices.ContainsFunc(units, func(u saved.Unit) bool { return u.IL != "" }):
		return "The program is in an intermediate language, without source. clscope tune can try only other work-group sizes and build options."
	}
	return ""
}
