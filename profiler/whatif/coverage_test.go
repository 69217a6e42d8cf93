package whatif_test

import (
	"strings"
	"testing"
	"time"

	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// withRareKernel runs a long loop, and in some of its iterations also the kernel "rare".
func withRareKernel(first, count int, takes time.Duration) *machine {
	m := newMachine()
	for i := range 40_000 {
		if m.enqueue(0, "k", 20*us); i >= first && i < first+count {
			m.enqueue(0, "rare", takes)
		}
		m.finish()
	}
	return m
}

func TestARareKernelOfALongRunIsPredictedRightlyOrNotAtAll(t *testing.T) {
	var predicted, refused int
	for first := 3000; first < 30_000; first += 4500 {
		for count, takes := range map[int]time.Duration{1: time.Second, 5000: 200 * us} {
			s := simulatorOf(withRareKernel(first, count, takes).Trace(t))
			switch p := s.Predict(faster("rare", 2)); {
			case p == nil:
				if refused++; !strings.Contains(s.WhyNoPrediction(faster("rare", 2)), "which ran for 1.00 s in all") {
					t.Errorf("the reason is %q", s.WhyNoPrediction(faster("rare", 2)))
				}
			case (p.Saving - time.Second/2).Abs() > 10*ms:
				t.Errorf("%d launches from iteration %d save %v, want 500ms", count, first, p.Saving)
			default:
				predicted++
			}
			var path time.Duration
			for _, part := range s.CriticalPath() {
				path += part.Total
			}
			if ran, _, _ := s.Running("rare"); ran != time.Second || onPath(s, whatif.PathCommand, "rare") > ran+ms || (path-s.Wall).Abs() > s.Wall/40 {
				t.Errorf("%d launches from iteration %d ran for %v; the path has %v of them, and %v of the run's %v",
					count, first, ran, onPath(s, whatif.PathCommand, "rare"), path, s.Wall)
			}
		}
	}
	if predicted == 0 || refused == 0 {
		t.Errorf("%d were predicted and %d refused", predicted, refused)
	}
}

func TestCommandsAfterTheProgramsLastCallDoNotCount(t *testing.T) {
	m := newMachine()
	programs()["waits for each"](m, 400*us)
	for range 20 {
		m.enqueue(0, "k", 400*us)
	}
	for _, c := range m.inFlight[:10] {
		m.End(c.event, c.timestamps, c.timestamps[3])
	}
	s := simulatorOf(m.Trace(t))
	if p := s.Predict(faster("k", 2)); p == nil || p.Saving != 50*200*us || onPath(s, whatif.PathCommand, "k") != 50*400*us {
		t.Errorf("got %+v, and %v on the path. %s", p, onPath(s, whatif.PathCommand, "k"), s.Problem)
	}
}

func TestAThreadWithItsOwnTimerIsNotMadeFaster(t *testing.T) {
	const period, main, timer = 5 * ms, 1, 2
	m := newMachine()
	for i := range 10 {
		m.Switch(1, main)
		gate, setAt := m.UserEvent(m.now), began.Add(time.Duration(i+1)*period)
		m.work(10 * us)
		m.ends[gate] = setAt
		m.enqueue(0, "k", 2*ms, gate)
		m.Switch(1, timer)
		m.Pause(setAt.Add(us-period), setAt, 0)
		m.Did(trace.FuncSetUserEventStatus, setAt, setAt.Add(us), gate)
		m.Switch(1, main)
		m.finish()
	}
	p := simulatorOf(m.Trace(t)).Predict(faster("k", 2))
	if p == nil || p.Saving != ms || !strings.Contains(strings.Join(p.Caveats, " "), "Several threads") {
		t.Errorf("only the last kernel counts, but got %+v", p)
	}
}

func TestACopyAtCreationIsAnUploadToo(t *testing.T) {
	m := newMachine()
	for i := range uint64(20) {
		m.Did(trace.FuncCreateBuffer, m.now, m.now.Add(ms), 100+i, 1<<20, trace.MemCopyHostPtr, 0x7000)
		m.work(ms)
		m.enqueue(0, "write", 200*us)
		m.finish()
	}
	tr := m.Trace(t)
	sample := whatif.NewSample(tr)
	for step := range trace.NewCursor(tr).Steps() {
		sample.Add(&whatif.Call{Step: step, Copied: tr.Buffer(tr.CallBuffer(step.Call))})
	}
	s := whatif.NewSimulator(sample, whatif.Run{Wall: tr.Ended.Sub(tr.Began)})
	if p := s.Predict(whatif.FasterWithCopies("upload", func(*trace.Shape) bool { return true }, 2)); p.Saving != 20*600*us {
		t.Errorf("the saving is %v", p.Saving)
	}
}
