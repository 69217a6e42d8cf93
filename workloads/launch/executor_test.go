//go:build linux && cgo

package launch

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"clscope/workloads/opencl"
	"clscope/workloads/opencl/opencltest"
)

func example() *Description {
	ints := Element{Signed, 4, 1}
	return &Description{
		Program: Program{Unit: Unit{Source: `kernel void k(global int *p, int plus, local int *t) {
			t[get_local_id(0)] = plus;
			p[get_global_id(0)] += t[get_local_id(0)];
		}`}},
		Queues: []Queue{{}, {}},
		Buffers: []Buffer{
			{Name: "a", Element: ints, Bytes: 16, Contents: Contents{Fill: Index}},
			{Name: "b", Element: ints, Bytes: 16, Padding: 4, Contents: Contents{Fill: Constant, Value: []byte{9, 0, 0, 0}}},
		},
		Steps: []Step{
			{Action: Copy, Buffer: 0, To: 1},
			{Action: Launch, Queue: 1, After: []int{0}, Kernel: &Kernel{
				Name: "k", Range: opencl.Range{Offset: [3]int{2}, Global: [3]int{2}, Local: [3]int{2}},
				Args: []Arg{{Kind: BufferArg, Buffer: 1, Writable: true}, {Kind: ValueArg, Value: []byte{100, 0, 0, 0}}, {Kind: LocalArg, LocalBytesPerItem: 4}},
			}},
		},
	}
}

func start(t *testing.T, d *Description) *Executor {
	t.Helper()
	c := opencltest.PoCL(t)
	program, err := d.Program.Build(c)
	if err != nil {
		t.Fatal(err)
	}
	x, err := NewExecutor(c, Alone{c}, d, program)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestADescriptionRunsAfterATripThroughJSON(t *testing.T) {
	var read Description
	text, err := json.Marshal(example())
	if err = errors.Join(err, json.Unmarshal(text, &read)); err != nil || !reflect.DeepEqual(&read, example()) {
		t.Fatalf("%s was read as %+v, %v", text, read, err)
	}
	x := start(t, &read)
	x.Enqueue()
	x.Finish()
	if got := opencl.View[int32](x.Download(1)); !slices.Equal(got, []int32{0, 1, 102, 103, 9}) {
		t.Errorf("got %v", got)
	}
}

func TestAReplayGoesOnAfterARefusedSize(t *testing.T) {
	x := start(t, example())
	r, output := x.Replay(1), Output{}
	tooLarge := r.Original
	tooLarge.Launch.Range.Local[0] = 1 << 20
	if _, err := r.Capture(tooLarge, &output); !errors.As(err, new(*RefusedError)) {
		t.Fatalf("got %v", err)
	}
	_, err := r.Capture(r.Original, &output)
	for range 3 {
		_, timeErr := r.Time(r.Original)
		err = errors.Join(err, timeErr)
	}
	if got := opencl.View[int32](x.Download(1)); err != nil || !slices.Equal(got, []int32{0, 1, 102, 103, 9}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEachTimedLaunchStartsFromTheInputs(t *testing.T) {
	d := example()
	d.Steps = []Step{{Action: Launch, Kernel: d.Steps[1].Kernel}}
	x := start(t, d)
	r := x.Replay(0)
	_, err := r.Capture(r.Original, &Output{})
	device := x.context.Device
	defer func(was string) { device.Type = was }(device.Type)
	for _, device.Type = range []string{"cpu", "gpu"} { // They are paced in different ways.
		for _, c := range []Conditions{{}, {Queued: true}, {Queued: true, Evicted: minEvicted}, {Pause: minPause}} {
			r.SetConditions(c, Timer{})
			timing, timeErr := r.TimeAsInProgram(r.Original)
			if got := opencl.View[int32](x.Download(1)); errors.Join(err, timeErr) != nil || !timing.HasEvent || !slices.Equal(got, []int32{9, 9, 109, 109, 9}) {
				t.Errorf("%s, %+v: got %v, %v, %v", device.Type, c, got, err, timeErr)
			}
		}
		if spins := r.pacer.spin != nil; spins != (device.Type == "gpu") {
			t.Errorf("on a %s, a kernel before the launch is %v", device.Type, spins)
		}
	}
}

func TestUntouchedMemoryHasItsPageFaults(t *testing.T) {
	const pages = 256 // This is too little for a huge page.
	size := pages * os.Getpagesize()
	x := start(t, &Description{
		Program: Program{Unit: Unit{Source: "kernel void k(global int *out) { out[get_global_id(0)] = 1; }"}}, Queues: []Queue{{}},
		Buffers: []Buffer{{Element: Element{Signed, 4, 1}, Bytes: size, Contents: Contents{Fill: Zero}, New: true}},
		Steps:   []Step{{Action: Launch, Kernel: &Kernel{Name: "k", Range: opencl.Items(size / 4), Args: []Arg{{Kind: BufferArg, Writable: true}}}}},
	})
	r := x.Replay(0)
	r.SetConditions(Conditions{Untouched: true}, Timer{})
	for range 4 {
		var before, after syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_SELF, &before)
		_, timeErr := r.Time(r.Original)
		if err = errors.Join(err, timeErr, syscall.Getrusage(syscall.RUSAGE_SELF, &after)); err != nil || after.Minflt-before.Minflt < pages {
			t.Errorf("%d page faults, %v", after.Minflt-before.Minflt, err)
		}
	}
	if got := opencl.View[int32](x.Download(0)); slices.Min(got) != 1 {
		t.Error("the output is incomplete")
	}
}

func TestCheckFindsContradictions(t *testing.T) {
	for want, change := range map[string]func(*Description){
		"no queue 2":         func(d *Description) { d.Steps[0].Queue = 2 },
		"does not come befo": func(d *Description) { d.Steps[1].After[0] = 1 },
		"needs a kernel":     func(d *Description) { d.Steps[1].Kernel = nil },
		"no valid kind":      func(d *Description) { d.Steps[1].Kernel.Args[0].Buffer = 2 },
		"does not exist":     func(d *Description) { d.Steps[0].To = -1 },
		"too small":          func(d *Description) { d.Buffers[1].Bytes = 8 },
		"no valid size":      func(d *Description) { d.Buffers[0].Element.LaneBytes = 0 },
		"cannot be filled":   func(d *Description) { d.Buffers[0].Contents.Fill = Picture },
	} {
		d := example()
		if change(d); d.Check() == nil || !strings.Contains(d.Check().Error(), want) {
			t.Errorf("want %q, got %v", want, d.Check())
		}
	}
}
