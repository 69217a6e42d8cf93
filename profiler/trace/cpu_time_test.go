package trace

import (
	"testing"
	"time"
)

func TestALongCPUHistoryKeepsItsRate(t *testing.T) {
	const samples, second = 10_000, Time(time.Second)
	var h CPUHistory
	for i := range Time(samples) {
		h.Add(i*second, (i+1)*second, CPUTime{User: 3 * time.Second, System: time.Second})
	}
	if used, covered := h.Within(0, samples*second); covered != samples*time.Second || used != (CPUTime{3 * covered, covered}) || len(h.samples) > maxCPUSamples {
		t.Errorf("%d samples have %+v in %v", len(h.samples), used, covered)
	}
	if used, covered := h.Within(100*second, samples*second); used.System != covered || covered < samples*time.Second*9/10 || covered > (samples-100)*time.Second {
		t.Errorf("after the start-up, %+v was used in %v", used, covered)
	}
}
