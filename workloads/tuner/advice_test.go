package tuner

import (
	"slices"
	"strings"
	"testing"

	"clscope/workloads/custom"
	"clscope/workloads/launch"
	"clscope/workloads/opencl"
	"clscope/workloads/tune"
)

func TestAdviceToExchangeDimensionsNamesEveryEdit(t *testing.T) {
	const source = `int place(int w) { return get_global_id(0) * w + get_global_id(1); }
kernel __attribute__((reqd_work_group_size(32, 4, 1)))
void one(global float *a, int w) {
	a[place(w)] = get_local_id(0);
}
kernel void two(global float *a, int w) {
	a[place(w)] += get_local_id(1);
}`
	var lines []custom.SourceLine
	for i, text := range strings.Split(source, "\n") {
		lines = append(lines, custom.SourceLine{Path: "k.cl", Number: i + 1, Text: text})
	}
	advice := adviser{opened: &opened{Lines: [][]custom.SourceLine{lines}, Subject: tune.Subject{
		Program: launch.Program{Unit: launch.Unit{Source: source}},
		Kernel:  launch.Kernel{Name: "one", Range: opencl.Items(64, 64).Groups(32, 4), Groups: launch.GroupLimits{Fixed: true}},
	}}}.aboutSwap()
	var numbers []int
	for _, p := range advice.Places {
		numbers = append(numbers, p.Line)
	}
	if !slices.Equal(numbers, []int{4, 2, 1}) || !strings.Contains(advice.Text, "reqd_work_group_size") || !strings.Contains(advice.Text, "its own copy") {
		t.Errorf("got the lines %v and %q", numbers, advice.Text)
	}
}

func TestAdviceOnAWorkGroupSizeWarnsOfTheOtherLaunchSizes(t *testing.T) {
	for _, others := range []int{0, 2} {
		a := adviser{opened: &opened{Subject: tune.Subject{Kernel: launch.Kernel{Name: "one", Range: opencl.Items(4096).Groups(32)}}}}
		a.origin = &launch.Origin{OtherSizes: others}
		advice := a.aboutSizes(tune.Change{{ID: tune.Local, Size: [3]int{256}}})
		if !strings.Contains(advice.Text, "from 32 to 256") || strings.Contains(advice.Text, "other sizes too") != (others > 0) {
			t.Errorf("with %d other sizes, the advice is %q", others, advice.Text)
		}
	}
}
