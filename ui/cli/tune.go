package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"clscope/internal/plain"
	"clscope/profiler/profile"
	"clscope/ui/canvas"
	"clscope/ui/report"
	"clscope/ui/tui"
	"clscope/ui/tuneview"
	"clscope/workloads"
	"clscope/workloads/extract"
	"clscope/workloads/saved"
	"clscope/workloads/tuner"
)

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [flags] DIR|FILE.toml|FILE.cl|-- PROGRAM [ARG...]",
		Short: "Look for a faster way to build and launch a kernel",
		Long: `Try other work-group sizes, global sizes, dimensions, build options and macros on
a kernel. Each try starts from the same inputs, and its output is compared with the
original's. The result is the edit to make, with a measured speed-up.

After --, clscope runs a program once and tunes each kernel that takes 5% of the
kernel time or more. A kernel can also come from a folder of clscope extract, or
from a .toml or .cl file.`,
		Example: `  clscope tune -- python3 my.py
  clscope tune kernels/
  clscope tune tile.cl --vary TILE=8,16,32 --budget 2m`,
		Args: f.check,
		RunE: f.run,
	}
	f.declare(cmd)
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, _ []string) error {
	if f.options.Device != "" { // A wrong selector is a usage error.
		if _, err := findDevice(cmd.Context(), f.options.Device); err != nil {
			return err
		}
	}
	if f.program.Command != nil {
		return f.tuneProgram(cmd)
	}
	return f.tune(cmd.Context(), cmd, nil)
}

// tuneProgram extracts the program's kernels first.
func (f *tuneFlags) tuneProgram(cmd *cobra.Command) (err error) {
	temporary, err := os.MkdirTemp("", "clscope-tune-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()
	if f.program.Capture = filepath.Join(temporary, "run.clscope"); f.program.Dir == "" {
		f.program.Dir, f.options.Temporary = temporary, true
	}
	if f.json {
		f.program.Stdout = os.Stderr
	}
	ctx, stop, result, err := extractLaunches(cmd, f.program)
	defer stop()
	if err != nil {
		return err
	}
	for _, s := range result.Saved {
		spec := f.kernel
		spec.Path, spec.Kernel = filepath.Join(s.Folder, saved.FileName), ""
		f.options.Specs = append(f.options.Specs, spec)
	}
	fmt.Fprint(cmd.ErrOrStderr(), aboutKernelsToTune(result, f.options.Temporary))
	return f.tune(ctx, cmd, result)
}

// aboutKernelsToTune has what the tuning's own report cannot know.
func aboutKernelsToTune(r *extract.Result, temporary bool) (text string) {
	var sentences []string
	for _, s := range r.Saved {
		for _, note := range s.Notes {
			if sentence := s.Launch.Kernel + ": " + note; !slices.Contains(sentences, sentence) { // Builds may share a name.
				sentences = append(sentences, sentence)
			}
		}
	}
	for _, s := range r.Skipped {
		sentences = append(sentences, s.Kernel+" cannot be tuned. "+s.Reason)
	}
	if failure := extract.Failure(r.Exit); failure != "" {
		sentences = append(sentences, "The program "+failure+". The launches are from before that.")
	}
	if !temporary {
		sentences = append(sentences, "The folders in "+filepath.Dir(r.Saved[0].Folder)+" hold the program's kernel source and its data.")
	}
	for _, sentence := range sentences {
		text += report.Paragraph("", plain.Line(sentence))
	}
	return text + "\n"
}

// tune takes a nil program if the kernels are not from one that has just run.
func (f *tuneFlags) tune(ctx context.Context, cmd *cobra.Command, program *extract.Result) (err error) {
	var result *tuner.Report
	out, screen := cmd.OutOrStdout(), screenOptions(cmd)
	if !f.json && !f.noTUI && isTerminal(out) {
		result, err = tui.Tune(ctx, f.options, screen)
	} else {
		bar := progressBar{w: cmd.ErrOrStderr()}
		f.options.Progress = func(p tuner.Progress) { bar.show(p.Done, plain.Line(p.Kernel.Name+": "+p.Step)) }
		result, err = tuner.Run(ctx, f.options)
		bar.clear()
	}
	if err == nil && program != nil {
		// A capture that cannot be read costs only the prediction.
		if p, err := profile.LoadFiles(ctx, []string{f.program.Capture}, profile.ReportOptions()); err == nil {
			p.Read(func(v profile.View) { result.PredictProgram(v, program) })
		}
	}
	switch {
	case workloads.IsMisuse(err):
		return usageError{err}
	case err != nil:
		return err
	case f.json:
		encoder := json.NewEncoder(plain.JSON(out))
		encoder.SetIndent("", "  ")
		err = encoder.Encode(result)
	default:
		err = writeTuning(out, result, screen.ASCII)
	}
	for _, k := range result.Kernels {
		if err == nil && k.Problem != "" {
			err = exitStatus(exitFailed)
		}
	}
	return err
}

// writeTuning uses only the terminal's own colours, which suit any background.
func writeTuning(w io.Writer, result *tuner.Report, ascii bool) error {
	const width = 80
	theme := canvas.NewTheme(false, 0)
	inks := map[canvas.Color]ansi.BasicColor{theme.Good: ansi.Green, theme.Bad: ansi.Red, theme.Warn: ansi.Yellow, theme.Accent: ansi.Cyan}
	styled := isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	spell := strings.NewReplacer()
	if ascii {
		spell = strings.NewReplacer("µ", "u", "×", "x", "─", "-", "▆", "#", "▖", ".", "…", "~")
	}
	var text strings.Builder
	for _, line := range (tuneview.Layout{Theme: &theme, Width: width}).Report(result) {
		var row string
		for _, span := range line {
			var style ansi.Style
			if ink, ok := inks[span.Style.FG]; ok && styled {
				style = style.ForegroundColor(ink)
			}
			if span.Style.Bold && styled {
				style = style.Bold()
			}
			row += style.Styled(spell.Replace(plain.Line(span.Text)))
		}
		fmt.Fprintln(&text, strings.TrimRight(row, " "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
