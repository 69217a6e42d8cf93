package neighbours

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

const (
	// busyCores is the share of one core from which a process is reported, and
	// from which our threads count as delayed by waiting for a core.
	busyCores = 0.15
	// unseenCores is the same for use that no process accounts for. It is larger
	// because /proc/stat is sampled in ticks.
	unseenCores = 0.5
	// delayRatio is the time spent waiting for a core, as a share of the time spent
	// running, from which our threads count as delayed even if they ran little.
	delayRatio = 0.25
	// maxGenerations bounds the walk from a process to its ancestors.
	maxGenerations = 64
)

// cpuSource finds the users of a CPU device. A busy process does not delay
// us while there are idle cores, so it is reported only if our threads waited
// in the scheduler's run queue meanwhile.
type cpuSource struct {
	machine *machine
	idle    bool
	last    cpuCounters
}

type cpuCounters struct {
	at   int64
	used map[int]time.Duration // by process
	// threads are those of the traced processes, cores is where they may run, and
	// reaped is the time of their ended children and of the caller's.
	threads map[int]threadTimes
	cores   unix.CPUSet
	reaped  time.Duration
	busy    map[int]time.Duration // by core
	// traced has the times of the traced processes.
	traced map[int]trace.CPUTime
}

type threadTimes struct{ ran, waited time.Duration }

func openCPU(m *machine, idle bool) (source, error) {
	s := &cpuSource{machine: m, idle: idle}
	if s.last = s.count(now()); len(s.last.used) == 0 {
		return nil, errors.New("/proc lists no process whose processor time can be read; is it mounted?")
	}
	return s, nil
}

func (s *cpuSource) name() string { return "/proc" }

func (s *cpuSource) close() {}

// processTime reads the clock that clock_getcpuclockid gives for a process. It
// is exact, and twenty times cheaper than the file in /proc.
func processTime(pid int) time.Duration {
	const schedulerClock = 2
	return clock(int32(^pid<<3 | schedulerClock))
}

func (s *cpuSource) count(now int64) cpuCounters {
	m := s.machine
	c := cpuCounters{
		at: now, used: make(map[int]time.Duration, len(s.last.used)), threads: map[int]threadTimes{},
		busy: m.busyByCore(), traced: map[int]trace.CPUTime{},
	}
	for _, pid := range m.numbered("proc") {
		if used := processTime(pid); used > 0 {
			c.used[pid] = used
		}
		if !m.ours(pid) {
			continue
		}
		p, _ := m.process(pid)
		if c.reaped += p.reaped; m.traced(pid) && !s.idle {
			c.traced[pid] = p.own
			c.addThreads(m, pid)
		}
	}
	if len(c.traced) == 0 {
		c.cores = affinity(0)
	}
	return c
}

func (c *cpuCounters) addThreads(m *machine, pid int) {
	for _, tid := range m.numbered(procDir(pid), "task") {
		if ran, rest, ok := strings.Cut(m.text(procDir(pid), "task", strconv.Itoa(tid), "schedstat"), " "); ok {
			c.threads[tid] = threadTimes{time.Duration(number(ran)), time.Duration(number(rest))}
		}
		for i, word := range affinity(tid) {
			c.cores[i] |= word
		}
	}
}

func affinity(tid int) (cores unix.CPUSet) {
	_ = unix.SchedGetaffinity(tid, &cores) // a thread that has ended runs nowhere
	return cores
}

func (m *machine) busyByCore() map[int]time.Duration {
	busy := map[int]time.Duration{}
	for line := range strings.Lines(m.text("proc/stat")) {
		if !strings.HasPrefix(line, "cpu") {
			break
		}
		if f := strings.Fields(line); len(f) > 3 && f[0] != "cpu" { // user, nice, system
			busy[int(number(f[0][len("cpu"):]))] = time.Duration(number(f[1])+number(f[2])+number(f[3])) * tick
		}
	}
	return busy
}

func (s *cpuSource) read(now int64) reading {
	before, after := s.last, s.count(now)
	s.last = after
	r := reading{until: now, own: after.ownSince(&before)}
	span, cores := float64(now-before.at), float64(max(1, after.cores.Count()))
	// If we have no threads whose delay could be checked, every busy process counts.
	least, delayed := max(busyCores, minShare*cores), true
	switch {
	case len(after.threads) > 0:
		least, delayed = busyCores, after.delayedSince(&before)
	case len(after.traced) > 0:
		r.problem = "this kernel has no /proc/PID/schedstat, so a busy process is listed even if it delayed nothing"
	}
	unseen := after.busySince(&before) - max(0, after.reaped-before.reaped)
	for pid, used := range after.used {
		if used >= before.used[pid] { // or else the pid was reused
			used -= before.used[pid]
		}
		unseen -= used
		if load := float64(used) / span; load >= least {
			if u, ok := s.otherProcess(pid, load/cores, &after.cores); ok && (delayed || u.Competitor) {
				r.users = append(r.users, u)
			}
		}
	}
	if load := float64(unseen) / span; delayed && load >= max(least, unseenCores) && unseen >= 10*tick && !s.mayBeOurs(&before) {
		r.users = append(r.users, wire.User{Name: "short-lived or hidden processes", Share: min(load/cores, 1)})
	}
	return r
}

// mayBeOurs reports whether use that nobody accounts for can be our own: one of
// our processes has ended, so its last CPU time cannot be read, or it has an
// untraced child, whose own children's time is counted only when it ends.
func (s *cpuSource) mayBeOurs(before *cpuCounters) bool {
	m := s.machine
	for pid := range before.used {
		if _, alive := s.last.used[pid]; !alive && (m.ours(pid) || m.rival(pid)) {
			return true
		}
	}
	for pid := range s.last.used {
		if p, ok := m.process(pid); ok && m.traced(p.parent) && !m.traced(pid) && !m.rival(pid) {
			return true
		}
	}
	return false
}

// ownSince returns nil if a traced process has begun or ended, whose time is then incomplete.
func (c *cpuCounters) ownSince(before *cpuCounters) *trace.CPUTime {
	if len(c.traced) == 0 || len(c.traced) != len(before.traced) {
		return nil
	}
	var own trace.CPUTime
	for pid, now := range c.traced {
		earlier, ok := before.traced[pid]
		if !ok || now.User < earlier.User || now.System < earlier.System {
			return nil
		}
		own.User, own.System = own.User+now.User-earlier.User, own.System+now.System-earlier.System
	}
	return &own
}

func (c *cpuCounters) busySince(before *cpuCounters) (busy time.Duration) {
	for core, total := range c.busy {
		if earlier, ok := before.busy[core]; ok && c.cores.IsSet(core) {
			busy += total - earlier
		}
	}
	return busy
}

func (c *cpuCounters) delayedSince(before *cpuCounters) bool {
	var ran, waited float64
	for tid, t := range c.threads {
		ran += float64(max(0, t.ran-before.threads[tid].ran))
		waited += float64(max(0, t.waited-before.threads[tid].waited))
	}
	span := float64(c.at - before.at)
	return waited >= busyCores*span || waited >= delayRatio*ran && waited >= busyCores*span/10
}

// otherProcess describes a busy process. It returns false for one that cannot run
// on our cores, and for one that works for us: a compiler that the driver
// started, or a thread of the Linux kernel.
func (s *cpuSource) otherProcess(pid int, share float64, cores *unix.CPUSet) (wire.User, bool) {
	m := s.machine
	if pid == m.self || !s.sharesCores(pid, cores) {
		return wire.User{}, false
	}
	user := m.user(pid, share)
	for ancestor, n := pid, 0; ancestor > 0 && n < maxGenerations && !user.Competitor; n++ {
		p, ok := m.process(ancestor)
		if m.traced(ancestor) || ancestor == pid && (!ok || p.kernel) {
			return user, false
		}
		user.Competitor, ancestor = m.rival(ancestor), p.parent
	}
	return user, true
}

func (s *cpuSource) sharesCores(pid int, cores *unix.CPUSet) bool {
	for _, tid := range s.machine.numbered(procDir(pid), "task") {
		for i, word := range affinity(tid) {
			if word&cores[i] != 0 {
				return true
			}
		}
	}
	return false
}
