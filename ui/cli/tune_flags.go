package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"clscope/internal/parse"
	"clscope/workloads/custom"
	"clscope/workloads/extract"
	"clscope/workloads/launch"
	"clscope/workloads/tune"
	"clscope/workloads/tuner"
)

type tuneFlags struct {
	vary              []string
	tolerance, budget string
	json, noTUI       bool
	kernel            custom.Spec
	global, local     string

	// program has a Command if the kernels are to be extracted first.
	program extract.Options
	// options are what check makes of the flags.
	options tuner.Options
}

func (f *tuneFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.kernel.Kernel, "kernel", "", "tune only the kernel of this `NAME`")
	flags.StringArrayVar(&f.vary, "vary", nil, "`NAME=A,B,C`: also try these values of a macro")
	flags.StringVar(&f.tolerance, "tolerance", fmt.Sprint(launch.DefaultTolerance), "the relative `ERROR` allowed in each floating-point value")
	flags.StringVar(&f.budget, "budget", tuner.DefaultBudget.String(), "the `TIME` for all experiments")
	flags.StringVar(&f.options.Device, "device", "", strings.Replace(deviceHelp, "default: ", "default: the one that the launch was saved on, else ", 1))
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	flags.BoolVar(&f.noTUI, "no-tui", false, "show only a progress bar, also on a terminal")
	flags.StringVarP(&f.program.Dir, "output", "o", "", "keep a program's saved launches in `DIR`, as extract does")
	flags.IntVar(&f.program.Launch, "launch", 0, "tune a program's launch number `N` of each kernel, instead of a typical one")
	flags.StringVar(&f.global, "global", "", "the global `SIZE` to start from, as for run")
	flags.StringVar(&f.local, "local", "", "the work-group `SIZE` to start from, as for run")
	flags.StringArrayVar(&f.kernel.Args, "arg", nil, "`NAME=VALUE`: an argument, as for run")
	flags.StringVar(&f.kernel.BuildOptions, "build-options", "", "more `OPTIONS` for the OpenCL compiler")
}

// check reads all that needs no device, so that a mistake is reported at once.
func (f *tuneFlags) check(cmd *cobra.Command, args []string) (err error) {
	if err := errors.Join(refuseEmpty(cmd, "kernel", "device", "global", "local", "output"), f.readValues()); err != nil {
		return err
	}
	switch dash := cmd.ArgsLenAtDash(); {
	case dash == 0 && len(args) > 0:
		return f.checkProgram(cmd, args)
	case len(args) != 1 || dash > 0:
		return errors.New("tune takes one folder of clscope extract, one .toml or .cl file, or a program after --")
	case cmd.Flags().Changed("output") || cmd.Flags().Changed("launch"):
		return errors.New("-o and --launch go only with a program after --")
	}
	f.options.Specs, err = f.specsIn(args[0])
	return err
}

func (f *tuneFlags) checkProgram(cmd *cobra.Command, command []string) error {
	switch {
	case f.refined():
		return errors.New("--global, --local and --arg do not go with a program, whose own values are used")
	case cmd.Flags().Changed("launch") && f.program.Launch == 0:
		return errors.New("--launch 0 is not the number of a launch; the first is 1")
	}
	f.program.Command, f.program.Kernel = command, f.kernel.Kernel
	checked := f.program
	checked.Dir = cmp.Or(checked.Dir, os.TempDir())
	return checked.Check()
}

// refined reports whether a flag changes the launch that the search starts from.
func (f *tuneFlags) refined() bool { return f.global != "" || f.local != "" || f.kernel.Args != nil }

var macroName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (f *tuneFlags) readValues() (err error) {
	o := &f.options
	if o.Tolerance, err = parse.Share(f.tolerance); err != nil {
		return fmt.Errorf("--tolerance: %w", err)
	}
	if o.Budget, err = parse.Duration(f.budget); err != nil {
		return fmt.Errorf("--budget: %w", err)
	}
	switch {
	case o.Tolerance < 0 || o.Tolerance >= 1:
		return fmt.Errorf("--tolerance takes a relative error from 0 to below 1, such as 1e-4, not %q", f.tolerance)
	case o.Budget <= 0:
		return fmt.Errorf("--budget takes a positive time, such as 30s or 5m, not %q", f.budget)
	}
	if f.kernel.Global, err = optionalExtent("global", f.global); err != nil {
		return err
	}
	if f.kernel.Local, err = optionalExtent("local", f.local); err != nil {
		return err
	}
	for _, text := range f.vary {
		name, list, _ := strings.Cut(text, "=")
		v := tune.Vary{Macro: strings.TrimSpace(name)}
		for value := range strings.SplitSeq(list, ",") {
			if len(strings.Fields(value)) != 1 || !macroName.MatchString(v.Macro) {
				return fmt.Errorf("--vary takes a macro and its values without spaces, as in TILE=8,16,32, not %q", text)
			}
			if value = strings.TrimSpace(value); !slices.Contains(v.Values, value) {
				v.Values = append(v.Values, value)
			}
		}
		if slices.ContainsFunc(o.Vary, func(earlier tune.Vary) bool { return earlier.Macro == v.Macro }) {
			return fmt.Errorf("--vary names %s twice; list all its values in one flag", v.Macro)
		}
		o.Vary = append(o.Vary, v)
	}
	return nil
}

func optionalExtent(flag, text string) (extent [3]int, err error) {
	if text == "" {
		return extent, nil
	}
	if extent, err = parse.Extent(text); err != nil {
		err = fmt.Errorf("--%s: %w", flag, err)
	}
	return extent, err
}

// specsIn returns the file's kernel, or those of a folder.
func (f *tuneFlags) specsIn(path string) (specs []custom.Spec, err error) {
	paths := custom.Launches(path)
	f.kernel.Saved = paths != nil
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if paths == nil && custom.IsFile(path) {
		paths = []string{path}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s is not a folder of clscope extract, a .toml file or a .cl file; to tune a program, write: clscope tune -- PROGRAM", path)
	}
	// A second launch of a kernel has a folder such as NAME-2.
	wanted := regexp.MustCompile(`^` + regexp.QuoteMeta(f.kernel.Kernel) + `(-\d+)?$`)
	var names []string
	for _, spec := range paths {
		name := filepath.Base(filepath.Dir(spec))
		if names = append(names, name); len(paths) == 1 || f.kernel.Kernel == "" || wanted.MatchString(name) {
			specs = append(specs, f.kernel)
			if specs[len(specs)-1].Path = spec; len(paths) > 1 {
				specs[len(specs)-1].Kernel = "" // It has picked the folder.
			}
		}
	}
	switch {
	case specs == nil:
		return nil, fmt.Errorf("%s has no kernel %q; it has %s", path, f.kernel.Kernel, strings.Join(names, ", "))
	case len(specs) > 1 && f.refined():
		return nil, fmt.Errorf("--global, --local and --arg apply to one kernel, and %s has %s; name one of these folders", path, strings.Join(names, ", "))
	}
	return specs, nil
}
