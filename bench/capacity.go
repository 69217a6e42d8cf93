//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// drawnCommand is on the screen once it shows commands.
const drawnCommand = "empty"

const million = 1_000_000

// recorded is a capture, and what making it took.
type recorded struct {
	name, path string
	// peak is clscope's, in MB, and perCommand the program's own time, in nanoseconds.
	peak, perCommand float64
}

// capture records a load with some clscope, unless that has been done.
func (b *bench) capture(clscope, mode string, count int) (c recorded, err error) {
	name := fmt.Sprint(mode, "-", count, "-", clscope == b.clscope)
	if c, ok := b.captures[name]; ok {
		return c, nil
	}
	var output bytes.Buffer
	c = recorded{name: name, path: b.path(name)}
	cmd := b.command(clscope, "record", "-o", c.path, "--", b.load, mode, strconv.Itoa(count))
	cmd.Stdout = &output
	if c.peak, err = runForPeak(cmd); err != nil {
		return c, err
	}
	c.perCommand, err = strconv.ParseFloat(strings.TrimSpace(output.String()), 64)
	b.captures[name] = c
	return c, err
}

func (b *bench) recording() error {
	short, err := b.capture(b.clscope, "empty", 2*million)
	if err != nil {
		return err
	}
	long, err := b.capture(b.clscope, "empty", 10*million)
	if err != nil {
		return err
	}
	s, err := b.summary(long.name)
	if err != nil {
		return err
	}
	row("Memory while recording at full rate", "%.0f MB at 2 million commands and %.0f MB at 10 million, %d lost", short.peak, long.peak, s.Lost)
	row("Time for one recorded command", "%.0f ns in a run of 2 million and %.0f ns in a run of 10 million", short.perCommand, long.perCommand)
	return nil
}

// timeReports gives each clscope's median time for a report on a load, and its memory.
// They take turns, so that a change in the machine's speed affects them alike.
func (b *bench) timeReports(mode string, count int, clscopes ...string) (results []string, err error) {
	times, peaks := make([][]float64, len(clscopes)), make([]float64, len(clscopes))
	for range b.runs {
		for i, clscope := range clscopes {
			c, err := b.capture(clscope, mode, count)
			if err != nil {
				return nil, err
			}
			began := time.Now()
			if peaks[i], err = runForPeak(b.command(clscope, "report", c.path)); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	for i := range clscopes {
		results = append(results, fmt.Sprintf("%.2f s (%.2f to %.2f) and %.0f MB", median(times[i]), slices.Min(times[i]), slices.Max(times[i]), peaks[i]))
	}
	return results, nil
}

func (b *bench) report() error {
	clscopes := []string{b.clscope}
	if b.baseline != "" {
		clscopes = append(clscopes, b.baseline)
	}
	for _, load := range []struct {
		measure, mode string
		count         int
	}{
		{"2 million empty kernels", "empty", 2 * million},
		{"10 million empty kernels", "empty", 10 * million},
		{"1 million commands on three queues with wait lists", "chained", million},
		{"1 million commands with a new buffer for each kernel", "churn", million},
	} {
		results, err := b.timeReports(load.mode, load.count, clscopes...)
		if err != nil {
			return err
		}
		row("`report` on "+load.measure, "%s", strings.Join(results, "; baseline "))
	}
	return nil
}

func (b *bench) view() error {
	c, err := b.capture(b.clscope, "empty", 10*million)
	if err != nil {
		return err
	}
	began := time.Now()
	s, err := b.screen(b.clscope, "view", c.path)
	if err != nil {
		return err
	}
	err = s.await(drawnCommand)
	first, pid := time.Since(began), s.cmd.Process.Pid
	for err == nil && cpuShare(pid, 400*time.Millisecond) > 0.2 {
		err = b.ctx.Err()
	}
	loaded := time.Since(began)
	time.Sleep(time.Second)
	idle := cpuShare(pid, 3*time.Second)
	row("`view` on 10 million empty kernels", "First frame after %.2f s, fully read after %.1f s; %.0f MB", first.Seconds(), loaded.Seconds(), peakMB(pid))
	row("The screen on a finished run, without input", "%.1f %% of a core", 100*idle)
	return errors.Join(err, s.quit())
}

// watch runs the load under `record --live` and looks at clscope meanwhile.
func (b *bench) watch(look func(*screen), load ...string) error {
	s, err := b.screen(append(append(b.recorder("live", "--live"), b.load), load...)...)
	if err != nil {
		return err
	}
	if err = s.await("commands"); err == nil {
		look(s)
	}
	return errors.Join(err, s.quit())
}

func (b *bench) live() error {
	return errors.Join(
		b.watch(func(s *screen) {
			time.Sleep(2 * time.Second)
			row("Live view at 1,000 commands a second", "%.1f %% of a core", 100*cpuShare(s.cmd.Process.Pid, 6*time.Second))
		}, "paced", "1000000"),
		b.watch(func(s *screen) {
			time.Sleep(8 * time.Second)
			early := peakMB(s.cmd.Process.Pid)
			time.Sleep(16 * time.Second)
			row("Memory of the live view at full rate", "%.0f MB after 8 s and %.0f MB after 24 s", early, peakMB(s.cmd.Process.Pid))
		}, "empty", "1000000000"),
	)
}

// frames runs BenchmarkFrame of ui/tui, and so needs Go.
func (b *bench) frames() error {
	output, err := exec.CommandContext(b.ctx, "go", "test", "-run", "^$", "-bench", "^BenchmarkFrame$", "-benchtime", "200x", "./ui/tui").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	slowest := map[int]float64{}
	for _, found := range regexp.MustCompile(`(?m)^BenchmarkFrame/(\d+)/\S+\s+\d+\s+(\d+) ns/op`).FindAllStringSubmatch(string(output), -1) {
		commands := atoi(found[1])
		slowest[commands] = max(slowest[commands], float64(atoi(found[2]))/1e6)
	}
	small, large := slowest[10_000], slowest[10*million]
	if small == 0 || large == 0 {
		return fmt.Errorf("the benchmark printed no times:\n%s", output)
	}
	row("Drawing one frame, at the slowest of six zoom levels", "%.2f ms at 10,000 commands and %.2f ms at 10 million", small, large)
	return nil
}
