package launch

import (
	"math"
	"strings"
	"testing"

	"clscope/workloads/opencl"
)

func floats(buffers ...[]float32) (o Output) {
	for _, values := range buffers {
		o.buffers = append(o.buffers, outputBuffer{Element{Floating, 4, 1}, opencl.Bytes(values)})
	}
	return o
}

func TestCompare(t *testing.T) {
	type f = []float32
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for name, c := range map[string]struct {
		repeat, got f
		want        Match
	}{
		"equal":                           {f{1, 2, 1e9}, f{1, 2, 1e9}, Same},
		"rounding":                        {f{1, 2, 1e9}, f{1.000001, 2, 1e9}, Close},
		"a small value beside a large":    {f{1, 2, 1e9}, f{1.001, 2, 1e9}, Differs},
		"NaN":                             {f{1, 2, 1e9}, f{1, nan, 1e9}, Differs},
		"infinity":                        {f{1, 2, 1e9}, f{1, 2, inf}, Differs},
		"another order":                   {f{1, 2, 1e9}, f{2, 1, 1e9}, Differs},
		"within its own rounding":         {f{1.0001, 2, 1e9}, f{1, 2.0004, 1e9}, Close},
		"beyond its own rounding":         {f{1.0001, 2, 1e9}, f{1, 2.01, 1e9}, Differs},
		"another order, as in the repeat": {f{1e9, 2, 1}, f{2, 1, 1e9}, Reordered},
		"an element is lost":              {f{1e9, 2, 1}, f{2, 2, 1e9}, Differs},
		"the repeat is unlike it":         {f{7, 8, 9}, f{4, 5, 6}, Unknown},
	} {
		r := NewReference(floats(f{1, 2, 1e9}), DefaultTolerance)
		r.AddRepeat(floats(c.repeat))
		if got := r.Compare(floats(c.got)); got.Match != c.want || (got.MaxError > 0) != (c.want == Close || c.want == Differs) {
			t.Errorf("%s: %+v, want %s", name, got, c.want)
		}
	}
}

func TestAStableBufferIsJudgedBesideOneThatVaries(t *testing.T) {
	r := NewReference(floats([]float32{1}, []float32{2}), DefaultTolerance)
	r.AddRepeat(floats([]float32{5}, []float32{2}))
	if got := r.Compare(floats([]float32{9}, []float32{3})); got.Match != Differs || r.Variation().Match != Unknown {
		t.Errorf("%+v, with variation %+v", got, r.Variation())
	}
}

func TestFloatsAreReadAsTheyWereStored(t *testing.T) {
	for _, size := range []int{2, 4, 8} {
		for _, v := range []float64{0, 1, -0.375, 2048, math.Inf(-1)} {
			e, lane := Element{Floating, size, 1}, make([]byte, size)
			if e.Put(lane, v); e.Float(lane) != v {
				t.Errorf("%v in %d bytes is read as %v", v, size, e.Float(lane))
			}
		}
	}
}

func TestTheSignOfAZeroIsNoError(t *testing.T) {
	r := NewReference(floats([]float32{0, 1}), DefaultTolerance)
	got := r.Compare(floats([]float32{float32(math.Copysign(0, -1)), 1}))
	if got != (Comparison{Close, 0}) || !strings.Contains(HowClose(got.MaxError), "the sign of a zero") {
		t.Errorf("got %+v, which is described as %q", got, HowClose(got.MaxError))
	}
}
