package neighbours

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// machine reads /proc and /sys under a root. Processes vanish at any moment,
// so what cannot be read is empty rather than an error.
type machine struct {
	root   string
	self   int
	known  KnownProcesses
	buffer []byte
}

func (m *machine) path(parts ...string) string {
	return filepath.Join(m.root, filepath.Join(parts...))
}

func procDir(pid int) string { return "proc/" + strconv.Itoa(pid) }

// maxText is enough for the processor lines of /proc/stat on 1,024 cores.
const maxText = 128 << 10

// text reads a file in three system calls; os.ReadFile takes nine.
func (m *machine) text(parts ...string) string {
	fd, err := unix.Open(m.path(parts...), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd) //nolint:errcheck // only read
	if m.buffer == nil {
		m.buffer = make([]byte, maxText)
	}
	n, _ := unix.Read(fd, m.buffer)
	return strings.TrimSpace(string(m.buffer[:max(n, 0)]))
}

func (m *machine) names(parts ...string) ([]string, error) {
	dir, err := os.Open(m.path(parts...))
	if err != nil {
		return nil, err
	}
	defer dir.Close() //nolint:errcheck // only read
	return dir.Readdirnames(0)
}

// numbered lists the entries of a folder that are numbers.
func (m *machine) numbered(parts ...string) []int {
	names, _ := m.names(parts...)
	var numbers []int
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// openFiles returns a process's descriptors whose paths have a prefix, with the
// rest of each path.
func (m *machine) openFiles(pid int, prefix string) (map[string]string, error) {
	fds, err := m.names(procDir(pid), "fd")
	files := map[string]string{}
	for _, fd := range fds {
		target, _ := os.Readlink(m.path(procDir(pid), "fd", fd))
		if rest, ok := strings.CutPrefix(target, prefix); ok {
			files[fd] = rest
		}
	}
	return files, err
}

// keyed splits text into lines, and each line at its first separator.
func keyed(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, separator); ok {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}

// number parses text up to any unit; it is 0 if there is no number.
func number(text string) int64 {
	digits, _, _ := strings.Cut(text, " ")
	n, _ := strconv.ParseUint(digits, 10, 64)
	return int64(n)
}

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// process is a part of /proc/PID/stat.
type process struct {
	name   string
	parent int
	kernel bool
	// reaped is the processor time of the children that it has waited for.
	reaped time.Duration
	own    trace.CPUTime
}

func (m *machine) process(pid int) (process, bool) {
	const parent, flags, user, system, childUser, childSystem, kernelThread = 1, 6, 11, 12, 13, 14, 0x200000
	stat := m.text(procDir(pid), "stat")
	from, to := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')') // a name may hold either
	fields := strings.Fields(stat[to+1:])
	if from < 0 || to < from || len(fields) <= childSystem {
		return process{}, false
	}
	return process{
		name:   stat[from+1 : to],
		parent: int(number(fields[parent])),
		kernel: number(fields[flags])&kernelThread != 0,
		reaped: time.Duration(number(fields[childUser])+number(fields[childSystem])) * tick,
		own:    trace.CPUTime{User: time.Duration(number(fields[user])) * tick, System: time.Duration(number(fields[system])) * tick},
	}, true
}

func (m *machine) rival(pid int) bool { return m.known.Competitor != nil && m.known.Competitor(pid) }

// traced is true for our processes, except the calling one.
func (m *machine) traced(pid int) bool {
	return m.known.Ours != nil && m.known.Ours(pid) && !m.rival(pid)
}

func (m *machine) ours(pid int) bool { return pid == m.self || m.traced(pid) }

// user describes a process that is not ours.
func (m *machine) user(pid int, share float64) wire.User {
	p, ok := m.process(pid)
	if !ok {
		p.name = "unknown"
	}
	return wire.User{PID: pid, Name: p.name, Competitor: m.rival(pid), Share: min(share, 1)}
}
