//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
)

// screen is clscope running in a terminal of 200×60.
type screen struct {
	cmd      *exec.Cmd
	terminal *os.File
	mutex    sync.Mutex
	emulator *cvt.Emulator
}

func (b *bench) screen(args ...string) (*screen, error) {
	s := &screen{cmd: b.command(args...), emulator: cvt.NewEmulator(200, 60)}
	s.cmd.Env = append(s.cmd.Env, "TERM=xterm-256color", "LANG=C.UTF-8")
	var err error
	if s.terminal, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: 200, Rows: 60}); err != nil {
		return nil, err
	}
	go func() { _, _ = io.Copy(s, s.terminal) }()
	go func() { _, _ = io.Copy(s.terminal, s.emulator) }() // its answers to queries
	return s, nil
}

func (s *screen) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.emulator.Write(p)
}

// await returns once the text is on the screen.
func (s *screen) await(text string) error {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(4 * time.Millisecond) {
		s.mutex.Lock()
		shown := s.emulator.String()
		s.mutex.Unlock()
		if strings.Contains(shown, text) {
			return nil
		}
	}
	return fmt.Errorf("%q never appeared on the screen", text)
}

func (s *screen) quit() error {
	_, err := s.terminal.WriteString("q")
	_ = s.cmd.Wait() // a recorded program that we interrupt has its own status
	return errors.Join(err, s.terminal.Close())
}

// cpuShare returns how much of a core a process uses over a while.
func cpuShare(pid int, over time.Duration) float64 {
	began, before := time.Now(), cpuTime(pid)
	time.Sleep(over)
	return float64(cpuTime(pid)-before) / float64(time.Since(began))
}

func cpuTime(pid int) time.Duration {
	const tick, user = 10 * time.Millisecond, 11
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= user+1 {
		return 0
	}
	return time.Duration(atoi(fields[user])+atoi(fields[user+1])) * tick
}

// peakMB returns the most memory that a process has held so far; 0 once it has gone.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib * 1024 / 1e6
}

// runForPeak runs a command and returns its own peak, without its children's.
func runForPeak(cmd *exec.Cmd) (megabytes float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return megabytes, err
		case <-time.After(20 * time.Millisecond):
			megabytes = max(megabytes, peakMB(cmd.Process.Pid))
		}
	}
}
