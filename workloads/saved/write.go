package saved

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"clscope/internal/outfile"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
)

const (
	// A longer value goes into a file of its own.
	maxInlineBytes = 256
	// A longer string is continued on more lines.
	maxStringBytes = 100
)

// Write writes kernel.toml into the folder, in place of any that is there. Unnamed
// buffers are named buffer0, buffer1 and so on.
func (l *Launch) Write(folder string) error {
	w := &writer{launch: l, folder: folder}
	w.line("%s%s, saved by clscope extract.", Heading, quote(l.Kernel))
	w.line("# This folder holds the program's kernel source and its data.")
	w.line("#   clscope run FOLDER     runs it live, and again whenever you save a file")
	w.line("#   clscope tune FOLDER    looks for a faster way to run it")
	w.program()
	w.step()
	for i := range l.Buffers {
		w.buffer(i)
	}
	w.origin()
	if w.err != nil {
		return w.err
	}
	return outfile.Replace(filepath.Join(folder, FileName), func(to io.Writer) error {
		_, err := w.text.WriteTo(to)
		return err
	})
}

type writer struct {
	launch *Launch
	folder string
	text   bytes.Buffer
	err    error
}

func (w *writer) line(format string, values ...any) { fmt.Fprintf(&w.text, format+"\n", values...) }

// set writes a key, unless its value is empty.
func (w *writer) set(key, value string) {
	if value != "" {
		w.line("%s = %s", key, quoteLong(value))
	}
}

func (w *writer) setNumber(key string, n int64) {
	if n != 0 {
		w.line("%s = %d", key, n)
	}
}

func (w *writer) setList(key string, values []string) {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = quoteLong(v)
	}
	if short := strings.Join(quoted, ", "); len(short) > maxStringBytes {
		w.table(key, quoted)
	} else if short != "" {
		w.line("%s = [%s]", key, short)
	}
}

// table writes a list with one element on each line.
func (w *writer) table(key string, rows []string) {
	w.line("%s = [", key)
	for _, row := range rows {
		w.line("  %s,", row)
	}
	w.line("]")
}

func (w *writer) program() {
	p := w.launch.Program
	unit := func(u Unit) {
		w.set("source", u.Source)
		w.set("binary", u.Binary)
		w.set("il", u.IL)
		w.line("build_options = %s", quoteLong(u.Options))
	}
	w.line("")
	w.setList("include", p.Include)
	if len(p.Units) == 0 {
		unit(p.Unit)
		return
	}
	w.line("link_options = %s", quoteLong(p.LinkOptions))
	for _, u := range p.Units {
		w.line("\n[[units]]")
		unit(u)
	}
}

func (w *writer) step() {
	l := w.launch
	sides := func(key string, extent [3]int) {
		w.line("%s = %s", key, strings.ReplaceAll(fmt.Sprint(extent[:l.Range.Dims()]), " ", ", "))
	}
	w.line("\n[[steps]]")
	w.set("kernel", l.Kernel)
	sides("global", l.Range.Global)
	if l.Range.Local[0] == 0 {
		w.line("# There is no local: the program leaves the work-group size to the driver.")
	} else {
		sides("local", l.Range.Local)
	}
	if l.Range.Offset != [3]int{} {
		sides("offset", l.Range.Offset)
	}
	var rows []string
	for i, a := range l.Args {
		row := w.argument(i)
		if a.Name != "" {
			row = "name = " + quote(a.Name) + ", " + row
		}
		rows = append(rows, "{ "+row+" }")
	}
	w.table("arguments", rows)
}

func (w *writer) argument(index int) string {
	a := w.launch.Args[index]
	switch a.Kind {
	case launch.BufferArg:
		return "buffer = " + quote(w.bufferName(a.Buffer))
	case launch.LocalArg:
		return fmt.Sprint("local = ", a.LocalBytes)
	case launch.SamplerArg:
		return "sampler = " + quote(a.Sampler.String())
	case launch.NullArg:
		return "null = true"
	}
	if number, ok := launch.FormatNumber(a.Type, a.Value); ok {
		return fmt.Sprintf("type = %s, value = %s", quote(a.Type), number)
	}
	if len(a.Value) > maxInlineBytes {
		file := fmt.Sprintf("argument%d.bin", index)
		w.err = cmp.Or(w.err, os.WriteFile(filepath.Join(w.folder, file), a.Value, 0o666))
		return "value = " + quote("@"+file)
	}
	var words []string
	for word := range slices.Chunk(a.Value, 4) {
		words = append(words, hex.EncodeToString(word))
	}
	return "bytes = " + quote(strings.Join(words, " "))
}

func (w *writer) bufferName(index int) string {
	return cmp.Or(w.launch.Buffers[index].Name, fmt.Sprint("buffer", index))
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

func (w *writer) buffer(index int) {
	b, name := w.launch.Buffers[index], w.bufferName(index)
	if !bareKey.MatchString(name) {
		name = quote(name)
	}
	w.line("\n[buffers.%s]", name)
	if im := b.Image; im != nil {
		w.set("image", im.Kind.String())
		w.set("format", im.Format.String())
		w.line("size = %s", strings.ReplaceAll(fmt.Sprint(im.Size[:im.Kind.Sides()]), " ", ", "))
		if b.Parent != nil && im.Kind == opencl.Image2D {
			w.setNumber("row_pitch", int64(im.RowPitch))
		}
	} else if e, ok := launch.ParseElement(b.Type); ok && b.Bytes%e.Size() == 0 {
		w.set("type", b.Type)
		w.line("size = %d", b.Bytes/e.Size())
	} else {
		w.line(`type = "uchar" # The real type is a struct, or is unknown.`)
		w.line("size = %d", b.Bytes)
	}
	w.setList("flags", b.Flags.Names())
	if b.New {
		w.line("new = true # The program allocated it for this launch.")
	}
	switch {
	case b.Parent != nil:
		w.set("parent", w.bufferName(b.Parent.Buffer))
		w.setNumber("offset", int64(b.Parent.Offset))
		return
	case b.Before == "":
		w.set("fill", "zero")
	}
	w.set("file", b.Before)
	w.set("expected", b.After)
}

func (w *writer) origin() {
	o := w.launch.Origin
	w.line("\n# Where the launch comes from. A buffer without expected did not change.\n[origin]")
	w.setList("command", o.Command)
	w.set("device", o.Device)
	w.set("platform", o.Platform)
	w.setNumber("time_ns", o.TimeNS)
	w.setNumber("time_low_ns", o.TimeLowNS)
	w.setNumber("time_high_ns", o.TimeHighNS)
	w.setNumber("pause_ns", o.PauseNS)
	if o.Share > 0 {
		w.line("share = %.3f", o.Share)
	}
	w.setNumber("launch", int64(o.Launch))
	w.setNumber("launches", int64(o.Launches))
	w.setNumber("other_sizes", int64(o.OtherSizes))
	w.setList("not_saved", o.NotSaved)
	w.stack("launch_stack", o.LaunchStack)
	w.stack("build_stack", o.BuildStack)
}

func (w *writer) stack(key string, frames []launch.Frame) {
	const maxFrames, maxName = 64, 1000
	var rows []string
	for _, f := range frames[:min(len(frames), maxFrames)] {
		var fields []string
		text := func(key, value string) {
			if value != "" {
				fields = append(fields, key+" = "+quote(value[:min(len(value), maxName)]))
			}
		}
		if text("file", f.File); f.Line > 0 {
			fields = append(fields, fmt.Sprint("line = ", f.Line))
		}
		if text("function", f.Function); f.File == "" {
			text("module", f.Module)
		}
		if f.Library {
			fields = append(fields, "library = true")
		}
		rows = append(rows, "{ "+strings.Join(fields, ", ")+" }")
	}
	if rows != nil {
		w.table(key, rows)
	}
}

// quote makes a TOML string. Bytes that are not UTF-8 become U+FFFD.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r >= 0x7f && r < 0xa0:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// quoteLong is quote, over several lines if the text is long.
func quoteLong(text string) string {
	if len(text) <= maxStringBytes {
		return quote(text)
	}
	var lines []string
	for rest := []rune(text); len(rest) > 0; {
		// A line ends after a space if it can. TOML drops the spaces that start a line.
		end := min(len(rest), maxStringBytes)
		for end < len(rest) && end < 4*maxStringBytes && rest[end-1] != ' ' {
			end++
		}
		line := quote(string(rest[:end]))
		if line = line[1 : len(line)-1]; line[0] == ' ' {
			line = `\u0020` + line[1:]
		}
		lines, rest = append(lines, line), rest[end:]
	}
	return `"""` + "\\\n  " + strings.Join(lines, "\\\n  ") + `"""`
}
