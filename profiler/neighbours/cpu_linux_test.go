package neighbours

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

const busyLoop = "while :; do :; done"

// onOneCore runs a shell script on the first core that the test may use.
func onOneCore(t *testing.T, script string) int {
	cores, core := affinity(0), 0
	for !cores.IsSet(core) {
		core++
	}
	cmd := exec.Command("taskset", "-c", fmt.Sprint(core), "sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

func only(pid int) func(int) bool { return func(other int) bool { return other == pid } }

func find(users []wire.User, pid int) int {
	return slices.IndexFunc(users, func(u wire.User) bool { return u.PID == pid })
}

// watchUntil returns the users of all samples, up to one that names a process.
func watchUntil(t *testing.T, known KnownProcesses, pid int) (all []wire.User) {
	w := Open(&trace.DeviceInfo{Type: trace.DeviceCPU}, known)
	defer w.Close()
	last := w.Look()
	for range 300 {
		time.Sleep(100 * time.Millisecond)
		look := w.Look()
		if look.Source != "/proc" || look.From != last.To || look.To < look.From {
			t.Fatalf("%+v follows %+v", look, last)
		}
		if last, all = look, append(all, look.Users...); find(all, pid) >= 0 {
			return all
		}
	}
	t.Fatalf("pid %d was never named among %v", pid, all)
	return nil
}

func TestCPUNamesProcessThatDelaysUs(t *testing.T) {
	ours, other := onOneCore(t, "("+busyLoop+") & "+busyLoop), onOneCore(t, busyLoop)
	for _, u := range watchUntil(t, KnownProcesses{Ours: only(ours)}, other) {
		if group, _ := unix.Getpgid(u.PID); u.PID != 0 && group == ours || u.PID == os.Getpid() {
			t.Errorf("%+v is ours", u)
		}
		if u.PID == other && (u.Name != "sh" || u.Competitor || u.Share <= 0 || u.Share > 1) {
			t.Errorf("got %+v", u)
		}
	}
}

func TestCPUIgnoresProcessThatDoesNotDelayUs(t *testing.T) {
	ours, other, rival := onOneCore(t, "exec sleep 100"), onOneCore(t, busyLoop), onOneCore(t, busyLoop)
	m := &machine{root: "/"}
	for !strings.Contains(m.text(procDir(ours), "stat"), "(sleep) S") {
		time.Sleep(10 * time.Millisecond)
	}
	users := watchUntil(t, KnownProcesses{Ours: only(ours), Competitor: only(rival)}, rival)
	if find(users, other) >= 0 || !users[find(users, rival)].Competitor {
		t.Errorf("got %+v, want only the rival", users)
	}
}

func TestDelayed(t *testing.T) {
	const ms = time.Millisecond
	for times, want := range map[threadTimes]bool{
		{ran: 1000 * ms, waited: 5 * ms}: false, {ran: 500 * ms, waited: 500 * ms}: true,
		{ran: 50 * ms, waited: 50 * ms}: true, {ran: ms, waited: 2 * ms}: false,
	} {
		after := cpuCounters{at: second, threads: map[int]threadTimes{1: times}}
		if got := after.delayedSince(&cpuCounters{}); got != want {
			t.Errorf("%+v in a second: delayed is %v", times, got)
		}
	}
}

func TestSurveySaysWhyThereIsNoSource(t *testing.T) {
	looks := Survey(t.Context(), []trace.DeviceInfo{{Type: trace.DeviceCPU}, {Type: trace.DeviceGPU, PCI: "ffff:ff:1f.7"}}, KnownProcesses{})
	if cpu := looks[0]; cpu.Source != "/proc" || cpu.To <= cpu.From {
		t.Errorf("CPU: %+v", cpu)
	}
	if wantText(t, looks[1].Problem, "no device at ffff:ff:1f.7"); looks[1].Source != "" {
		t.Errorf("GPU: %+v", looks[1])
	}
}

func BenchmarkCPULook(b *testing.B) {
	s, err := openSource(&trace.DeviceInfo{Type: trace.DeviceCPU}, KnownProcesses{Ours: only(os.Getpid())}, false)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		s.read(now())
	}
}

func TestOurOwnCPUTimeIsSplitIntoUserAndSystem(t *testing.T) {
	for script, inSystem := range map[string]bool{busyLoop: false, "exec dd if=/dev/zero of=/dev/null bs=16M": true} {
		t.Run(script, func(t *testing.T) {
			w := Open(&trace.DeviceInfo{Type: trace.DeviceCPU}, KnownProcesses{Ours: only(onOneCore(t, script))})
			defer w.Close()
			var sum trace.CPUTime
			for tries := 0; sum.User+sum.System < 300*time.Millisecond && tries < 300; tries++ {
				time.Sleep(100 * time.Millisecond)
				if own := w.Look().Own; own != nil {
					sum = trace.CPUTime{User: sum.User + own.User, System: sum.System + own.System}
				}
			}
			if sum.User == sum.System || sum.System > sum.User != inSystem {
				t.Errorf("got %+v", sum)
			}
		})
	}
}
