package tune

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/workloads/launch"
	"clscope/workloads/opencl"
)

// model is a Bench whose times are the product of a factor for each edit.
type model struct {
	factors map[string]float64
	outputs map[string]launch.Comparison
	// failing edits fail once they have been launched so many times.
	failing map[string]int
	noise   float64
	// wakeUp is the time that each launch takes longer in the program.
	wakeUp   float64
	random   *rand.Rand
	launches map[string]int
}

func (m *model) launch(c Change) error {
	for _, e := range c {
		if limit, fails := m.failing[e.String()]; fails && m.launches[e.String()] >= limit {
			return &FailedError{"it crashed"}
		}
		m.launches[e.String()]++
	}
	return nil
}

func (m *model) Check(c Change) (launch.Comparison, error) {
	output := launch.Comparison{Match: launch.Same}
	for _, e := range c {
		output = output.Worse(m.outputs[e.String()])
	}
	return output, m.launch(c)
}

func (m *model) Time(c Change) (float64, error) {
	ns := 1e6 * (1 + m.noise*m.random.Float64())
	for _, e := range c {
		if factor, ok := m.factors[e.String()]; ok {
			ns *= factor
		}
	}
	return ns, m.launch(c)
}

func (m *model) TimeAsInProgram(c Change) (float64, error) {
	ns, err := m.Time(c)
	return ns + m.wakeUp, err
}

const stridingSource = `#define TILE 4 // rows
kernel void k(global float *x, int rows) {
	for (int i = get_global_id(0); i < rows; i += get_global_size(0))
		for (int j = get_global_id(1); j < 64; j += get_global_size(1)) x[i * 64 + j] *= 0.5;
}`

// subject strides over 4,096 rows with 256x64 work-items.
func subject() Subject {
	return Subject{
		Program: launch.Program{Unit: launch.Unit{Source: stridingSource, Options: "-DA=1 -cl-opt-disable"}},
		Kernel: launch.Kernel{
			Name:   "k",
			Range:  opencl.Items(256, 64).Groups(16, 2),
			Args:   []launch.Arg{{Kind: launch.BufferArg}, {Name: "rows", Kind: launch.ValueArg, Type: "int", Value: opencl.Bytes([]int32{4096})}},
			Groups: launch.GroupLimits{MaxItems: 256, MaxSides: [3]int{256, 256, 64}},
		},
		Buffers: []launch.Buffer{{Bytes: 1 << 20, Element: launch.Element{Kind: launch.Floating, LaneBytes: 4, Lanes: 1}}},
	}
}

func run(t *testing.T, m *model, prepare func(*Tuning)) Result {
	t.Helper()
	if m.launches = map[string]int{}; m.random == nil {
		m.random = rand.New(rand.NewPCG(1, 1))
	}
	tuning := &Tuning{Subject: subject(), Bench: m, Deadline: time.Now().Add(time.Hour), Vary: []Vary{{"TILE", []string{"4", "8"}}}}
	if prepare != nil {
		prepare(tuning)
	}
	result, err := tuning.Run()
	if _, jsonErr := json.Marshal(result); err != nil || jsonErr != nil {
		t.Fatal(err, jsonErr)
	}
	return result
}

func find(t *testing.T, r Result, change string) Experiment {
	t.Helper()
	i := slices.IndexFunc(r.Experiments, func(e Experiment) bool { return e.Change == change })
	if i < 0 {
		t.Fatalf("%q was not tried: %+v", change, r.Experiments)
	}
	return r.Experiments[i]
}

func TestWinnersOfAllExperimentsAreCombined(t *testing.T) {
	r := run(t, &model{
		noise: 0.01,
		factors: map[string]float64{
			"without -cl-opt-disable": 0.25, "TILE=8": 0.8, "global size 4096x64": 0.5, "dimensions 0 and 1 exchanged": 0.5, "work-group size 32x8": 0.5,
			"with " + SinglePrecision: 0.5, "with -cl-fast-relaxed-math": 0.01,
		},
		outputs: map[string]launch.Comparison{
			"with " + SinglePrecision: {Match: launch.Close, MaxError: 1e-7}, "with -cl-fast-relaxed-math": {Match: launch.Differs, MaxError: 1e-3},
		},
	}, nil)
	b := r.Best
	if b == nil || !slices.Equal(b.IDs, []ID{Options, Define, Global, Swap, Local}) || b.Speedup < 78 || b.Speedup > 82 || b.Output != launch.Close || *b.MaxError != 1e-7 {
		t.Fatalf("the best is %+v", b)
	}
	if strings.Contains(b.Change, "relaxed") || strings.Contains(b.Change, "mad") || *find(t, r, "with -cl-fast-relaxed-math").MaxError != 1e-3 {
		t.Errorf("the best is %s", b.Change)
	}
	s := subject()
	if got := b.Edits.Launch(s.Kernel).Range; got != opencl.Items(64, 4096).Groups(32, 8) {
		t.Errorf("the launch is %+v", got)
	}
	if p := b.Edits.Program(s.Program); p.Options != "-DA=1 "+SinglePrecision || !strings.Contains(p.Source, "#define TILE 8 // rows") {
		t.Errorf("the program is %+v", p)
	}
}

func TestTheTimesAreThoseInTheProgram(t *testing.T) {
	factors := map[string]float64{"without -cl-opt-disable": 0.25}
	for _, deadline := range []time.Time{time.Now().Add(time.Hour), time.Now()} {
		until := func(t *Tuning) { t.Deadline = deadline }
		if r := run(t, &model{factors: factors, wakeUp: 5e5}, until); r.Best == nil || r.Best.TimeNS != 7.5e5 || r.Best.Speedup != 2 || *r.BaselineNS != 15e5 {
			t.Errorf("from %d ns to %+v", *r.BaselineNS, r.Best)
		}
		if r := run(t, &model{factors: factors, wakeUp: 5e7}, until); r.Best != nil || r.Noise == nil {
			t.Errorf("a gain that the program would not notice gave %+v", r.Best)
		}
		if r := run(t, &model{wakeUp: 5e5}, until); *r.BaselineNS != 15e5 {
			t.Errorf("without a winner, the original takes %d ns", *r.BaselineNS)
		}
	}
}

func TestNoiseAloneGivesNoWinner(t *testing.T) {
	var winners int
	for seed := range uint64(40) {
		if run(t, &model{noise: 3, random: rand.New(rand.NewPCG(seed, 7))}, nil).Best != nil {
			winners++
		}
	}
	if winners > 0 {
		t.Errorf("%d of 40 searches named a winner", winners)
	}
}

func TestTheSearchGoesOnAfterAFailure(t *testing.T) {
	for _, launches := range []int{0, 1, 5, 34, 40} {
		const fastest = "dimensions 0 and 1 exchanged"
		r := run(t, &model{factors: map[string]float64{fastest: 0.1, "TILE=8": 0.5}, failing: map[string]int{fastest: launches}}, nil)
		if e := find(t, r, fastest); e.Output != Failed || e.Problem == "" || e.TimeNS != nil || r.Best == nil || r.Best.Change != "TILE=8" {
			t.Errorf("a failure after %d launches gave %+v, and the best is %+v", launches, e, r.Best)
		}
	}
}

func TestMoreWorkItemsAreTriedOnlyIfFewerGiveTheSameOutput(t *testing.T) {
	m := &model{outputs: map[string]launch.Comparison{"global size 128x64": {Match: launch.Differs}}}
	r := run(t, m, nil)
	if find(t, r, "global size 256x4096"); m.launches["global size 4096x64"] > 0 || r.NotTried > 0 {
		t.Errorf("the launches were %v", m.launches)
	}
}

func TestASpentBudgetLeavesTheFirstOfEachExperiment(t *testing.T) {
	r := run(t, &model{factors: map[string]float64{"global size 4096x64": 0.1}}, func(t *Tuning) { t.Deadline = time.Now() })
	if r.Best == nil || r.Best.Change != "global size 4096x64" || r.NotTried == 0 || len(r.Experiments) > 8 {
		t.Errorf("got %+v", r)
	}
}

func TestALaunchWithoutOutputGetsNoAdvice(t *testing.T) {
	r := run(t, &model{factors: map[string]float64{"TILE=8": 0.1}}, func(t *Tuning) { t.Checked.NoOutput = true })
	if r.Best != nil || find(t, r, "TILE=8").Output != launch.Unknown {
		t.Errorf("got %+v", r)
	}
}

func TestAMacroIsSetWhereItIsDefined(t *testing.T) {
	for before, after := range map[[2]string][2]string{
		{"", "-D N=1 -DNN=2"}:                       {"", "-D N=8 -DNN=2"},
		{"", "-DN -w"}:                              {"", "-DN=8 -w"},
		{"#define NN 1\n#define N(x) x", "-w"}:      {"#define NN 1\n#define N(x) x", "-w -DN=8"},
		{" # define N (4 / 2) /* c */\nN", ""}:      {" # define N 8 /* c */\nN", ""},
		{"#ifndef N\n#define N 1\n#endif", "-DN=2"}: {"#ifndef N\n#define N 1\n#endif", "-DN=8"},
	} {
		u := launch.Unit{Source: before[0], Options: before[1]}
		if define(&u, "N", "8"); [2]string{u.Source, u.Options} != after {
			t.Errorf("%q gave %q and %q", before, u.Source, u.Options)
		}
	}
}

func TestWorkGroupSizesAreNotOnlyPowersOfTwo(t *testing.T) {
	s := Subject{Kernel: launch.Kernel{
		Range: opencl.Items(3 << 20).Groups(64), Args: []launch.Arg{{Kind: launch.LocalArg, LocalBytes: 256}},
		Groups: launch.GroupLimits{MaxItems: 256, MaxSides: [3]int{256}, LocalArgsGrow: true},
	}}
	has := func(side int) bool {
		return slices.ContainsFunc(s.locals(nil), func(p proposal) bool { return p.Size[0] == side })
	}
	if grown := (Change{{ID: Local, Size: [3]int{192}}}).Launch(s.Kernel); !has(192) || has(64) || grown.Args[0].LocalBytes != 768 {
		t.Errorf("the sizes are %v, and the launch is %+v", s.locals(nil), grown)
	}
	// A prime has no divisors, so only a kernel that checks its ids can have other sizes.
	s.Kernel.Range = opencl.Items(1_000_003).Groups(1)
	before := has(128)
	s.Kernel.Groups.MayRoundUp = true
	if rounded := (Change{{ID: Local, Size: [3]int{128}}}).Launch(s.Kernel); before || !has(128) || rounded.Range.Global[0] != 1_000_064 {
		t.Errorf("the sizes are %v, and the launch is %+v", s.locals(nil), rounded)
	}
}

func TestAKernelThatDoesNotStrideKeepsItsGlobalSize(t *testing.T) {
	// The model gives the same output for every size, as data at rest would.
	for name, unit := range map[string]launch.Unit{
		"in place": {Source: "kernel void k(global float *x, int rows) { x[get_global_id(1) * get_global_size(0) + get_global_id(0)] *= 2; }"},
		"binary":   {Binary: []byte{1}},
	} {
		r := run(t, &model{}, func(t *Tuning) { t.Subject.Program.Unit = unit })
		if len(r.Experiments) == 0 || slices.ContainsFunc(r.Experiments, func(e Experiment) bool { return e.ID == Global }) {
			t.Errorf("%s: got %+v", name, r.Experiments)
		}
	}
}

func TestEachValueIsTriedIfBranchesDefineAMacro(t *testing.T) {
	s := Subject{Program: launch.Program{Unit: launch.Unit{Source: "#ifdef SMALL\n#define N 2\n#else\n#define N 40\n#endif"}}}
	if got := s.defines([]Vary{{"N", []string{"2", "10"}}}); len(got) != 2 {
		t.Errorf("got %+v", got)
	}
}
