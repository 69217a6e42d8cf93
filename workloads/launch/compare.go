package launch

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
)

// Output is what a launch left in the buffers that it may write.
type Output struct{ buffers []outputBuffer }

type outputBuffer struct {
	element Element
	data    []byte
}

// Match says how an output compares with the reference.
type Match string

// The matches, best first.
const (
	// Same is equal in every bit.
	Same Match = "same"
	// Close has floating-point values that are within the tolerance.
	Close Match = "close"
	// Reordered has the same elements in another order, as the reference's own
	// launches have. Kernels that append through an atomic counter do that.
	Reordered Match = "reordered"
	// Unknown cannot be judged, because the reference's own launches differ too much.
	Unknown Match = "unknown"
	// Differs is other output.
	Differs Match = "differs"
)

// Agrees reports whether the output can stand in for the reference's.
func (m Match) Agrees() bool { return m == Same || m == Close || m == Reordered }

func worse(a, b Match) Match {
	order := []Match{Same, Close, Reordered, Unknown, Differs}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// Comparison is the result of comparing an output with the reference.
type Comparison struct {
	Match Match `json:"match"`
	// MaxError is the largest relative error of the values that were Close. If
	// the output Differs, it is LargeError unless all errors are smaller.
	MaxError float64 `json:"max_error"`
}

// Worse combines two comparisons. The zero Comparison changes nothing.
func (c Comparison) Worse(other Comparison) Comparison {
	return Comparison{worse(c.Match, other.Match), max(c.MaxError, other.MaxError)}
}

// HowClose is a clause on an output that is Close, with this largest relative error.
func HowClose(maxError float64) string {
	if maxError == 0 {
		return "only the sign of a zero or the bits of a NaN differ"
	}
	return fmt.Sprintf("its largest relative error is %.1e", maxError)
}

// LargeError is a relative error that rounding does not explain.
const LargeError = 0.01

// DefaultTolerance is the relative error that another order of float additions
// usually stays within.
const DefaultTolerance = 1e-5

const (
	// Launches of the reference that differ by up to maxRounding differ by rounding.
	maxRounding = 1e-3
	// A few launches do not show the largest such error, so a multiple is allowed.
	roundingMargin = 4
)

// Reference is the output that others are compared with, and how much it varies
// from one launch to the next.
type Reference struct {
	output    Output
	tolerance float64
	// variation has, for each buffer, the worst comparison of a repeat with output.
	variation []Comparison
	seed      maphash.Seed
}

// NewReference keeps the output. tolerance is the relative error allowed in each
// floating-point value.
func NewReference(output Output, tolerance float64) *Reference {
	return &Reference{output: output, tolerance: tolerance, variation: make([]Comparison, len(output.buffers)), seed: maphash.MakeSeed()}
}

// AddRepeat learns from another launch of exactly the same kind.
func (r *Reference) AddRepeat(repeat Output) {
	for i, want := range r.output.buffers {
		c := want.compare(repeat.buffers[i].data, maxRounding)
		if c.Match == Differs {
			if c = (Comparison{Match: Unknown}); r.sameElements(want, repeat.buffers[i].data) {
				c.Match = Reordered
			}
		}
		r.variation[i] = r.variation[i].Worse(c)
	}
}

// Variation is how the reference's launches compare with each other: Same if the
// kernel is deterministic, and never Differs.
func (r *Reference) Variation() Comparison {
	all := Comparison{Match: Same}
	for _, c := range r.variation {
		all = all.Worse(c)
	}
	return all
}

// Compare judges each buffer by how much that buffer varies in the reference, and
// returns the worst result.
func (r *Reference) Compare(output Output) Comparison {
	all := Comparison{Match: Same}
	for i, want := range r.output.buffers {
		got, own := output.buffers[i].data, r.variation[i]
		c := want.compare(got, max(r.tolerance, roundingMargin*own.MaxError))
		switch {
		case c.Match != Differs:
		case own.Match == Unknown:
			c = Comparison{Match: Unknown}
		case own.Match == Reordered && r.sameElements(want, got):
			c = Comparison{Match: Reordered}
		}
		all = all.Worse(c)
	}
	return all
}

// compare returns Same, Close or Differs.
func (want outputBuffer) compare(got []byte, tolerance float64) Comparison {
	e := want.element
	switch {
	case bytes.Equal(got, want.data):
		return Comparison{Match: Same}
	case e.Kind != Floating:
		return Comparison{Differs, LargeError}
	}
	whole := len(got) / e.LaneBytes * e.LaneBytes
	if !bytes.Equal(got[whole:], want.data[whole:]) {
		return Comparison{Differs, LargeError}
	}
	c := Comparison{Match: Close}
	for at := 0; at < whole; at += e.LaneBytes {
		a, b := e.Float(got[at:]), e.Float(want.data[at:])
		if a == b || math.IsNaN(a) && math.IsNaN(b) {
			continue
		}
		// It is NaN if one value is NaN or infinite, and that is within no tolerance.
		relative := math.Abs(a-b) / max(math.Abs(a), math.Abs(b))
		if !(relative <= max(tolerance, LargeError)) {
			return Comparison{Differs, LargeError}
		}
		if c.MaxError = max(c.MaxError, relative); relative > tolerance {
			c.Match = Differs
		}
	}
	return c
}

// sameElements compares sums of hashes, which do not depend on the order.
func (r *Reference) sameElements(want outputBuffer, got []byte) bool {
	var difference uint64
	for at, size := 0, want.element.Size(); at < len(got); at += size {
		end := min(at+size, len(got))
		if a, b := got[at:end], want.data[at:end]; !bytes.Equal(a, b) {
			difference += maphash.Bytes(r.seed, a) - maphash.Bytes(r.seed, b)
		}
	}
	return difference == 0
}
