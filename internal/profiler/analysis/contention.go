package analysis

import (
	"maps"
	"slices"
	"time"

	"clscope/internal/profiler/trace"
)

const (
	// minBaseline is the fewest quiet commands that make a baseline.
	minBaseline = 3
	// An excess is real if it is this many standard errors, and this part of
	// the baseline. A kernel whose time depends on its data has a large error.
	// Our own rival needs less proof, as its turns do not follow the data.
	strangerErrors, rivalErrors, minExcess = 3, 1.5, 0.02
	// An excess that may be chance is taken as none up to maxDoubt of the
	// contended time, and as unknown beyond.
	maxDoubt = 0.05
	// minCovered is the part of the contended time that needs a baseline before
	// the loss counts as known.
	minCovered = 0.5
)

// Contention is what other processes cost a device.
type Contention struct {
	// Neighbours were active in the counted time, most active first.
	Neighbours []Presence
	// Contended is how long our commands ran or were ready while one was.
	Contended time.Duration
	// Known is false without a quiet baseline, and if nobody was watching.
	Known bool
	// Excess is the time lost, if Known. It lies inside Kernel, Transfer and
	// Launch; the other buckets are 0.
	Excess Times
}

// Lost returns the sum of Excess, and whether it is known.
func (c *Contention) Lost() (time.Duration, bool) { return c.Excess.Total(), c.Known }

// baseline returns what commands took without this company. Faint neighbours
// are common on a CPU, and where they outnumber the quiet they must serve: the
// loss is then understated by theirs.
func (b *book) baseline(with company) (quiet moments, ok bool) {
	quiet = b.by[alone]
	if with == ourRival {
		quiet.add(b.by[unwatched])
	}
	// Our rival is measured against its own off turns, whoever else was there.
	for lesser := faint; lesser < with; lesser++ {
		if quiet.n < minBaseline || 4*quiet.n < b.by[lesser].n {
			quiet.add(b.by[lesser])
		}
	}
	return quiet, quiet.n >= minBaseline
}

// excess returns the time lost in this company, in all. Means are compared, as
// a rival's time slices may move only the tail.
func (b *book) excess(of series, with company) (lost float64, known bool) {
	quiet, ok := b.baseline(with)
	busy := b.by[with]
	if !ok || busy.n == 0 {
		return 0, ok
	}
	each, errors := busy.mean()-quiet.mean(), float64(strangerErrors)
	if with == ourRival {
		errors = rivalErrors
	}
	switch {
	case each <= minExcess*quiet.mean():
		return 0, true
	case each <= errors*quiet.standardError(busy.n):
		return 0, each <= maxDoubt*busy.mean()
	case with != ourRival && of >= 0:
		return min(each*busy.n, b.plausible[with]), true
	}
	return each * busy.n, true
}

// estimate sums up books, in nanoseconds.
type estimate struct {
	lost [Buckets]float64
	// contended is our commands' time in each company, and covered the part of
	// it whose loss is known.
	contended, covered [companies]float64
}

func (e *estimate) add(t *trace.Trace, books map[series]*book) {
	for _, of := range slices.Sorted(maps.Keys(books)) {
		b, bucket, mixed := books[of], Launch, false
		if of >= 0 {
			bucket, mixed = bucketOfKind(t.Shapes[of].Kind), t.Shapes[of].Mixed
		}
		for with := faint; with < companies; with++ {
			e.contended[with] += b.by[with].sum
			if lost, known := b.excess(of, with); known && !mixed {
				e.lost[bucket] += lost
				e.covered[with] += b.by[with].sum
			}
		}
	}
}

// weighed sums over the companies, with faint ones counting for little.
func weighed(by [companies]float64) float64 { return minShare*by[faint] + by[strangers] + by[ourRival] }

// Contention estimates what other processes have cost a device so far.
func (a *Analysis) Contention(d *trace.Device) Contention {
	c := Contention{Neighbours: a.presences(d)}
	state := a.stateOf(d)
	if state == nil {
		return c
	}
	l := &state.ledger
	e := l.closed
	for _, epoch := range l.epochs {
		e.add(a.trace, epoch.books)
	}
	account := a.Account(d).Time
	c.Contended = min(time.Duration(e.contended[faint]+e.contended[strangers]+e.contended[ourRival]), account.Total())
	c.Known = weighed(e.covered) >= minCovered*weighed(e.contended)
	if c.Contended == 0 {
		c.Known = d.Watched.Source != "" && len(c.Neighbours) == 0
	}
	if !c.Known {
		return c
	}
	for _, b := range [...]Bucket{Kernel, Transfer} {
		// Commands that overlap lose the same time together.
		c.Excess[b] = time.Duration(e.lost[b] * min(1, float64(account[b])/max(l.running[b], 1)))
	}
	c.Excess[Launch] = min(time.Duration(e.lost[Launch]), account[Launch])
	return c
}
