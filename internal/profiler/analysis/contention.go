package analysis

import (
	"cmp"
	"maps"
	"math"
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

// Presence sums up a neighbour's use of a device.
type Presence struct {
	PID   int
	Name  string
	Rival bool
	// From and To bound its activity, and Active is the time in it.
	From, To trace.Time
	Active   time.Duration
	// Share is its mean part of the device while active; negative if unknown.
	Share float64
}

// baseline returns what commands took without this company.
func (b *book) baseline(with company) (quiet moments, ok bool) {
	quiet = b.by[alone]
	if with == ourRival {
		// Our rival is measured against its own off turns, whoever else was there.
		quiet.add(b.by[unwatched])
		if quiet.n < minBaseline || quiet.n < b.by[strangers].n {
			quiet.add(b.by[strangers])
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
	if each <= minExcess*quiet.mean() || each <= errors*quiet.standardError(busy.n) {
		return 0, true
	}
	if with == strangers && of >= 0 {
		return min(each*busy.n, b.plausible), true
	}
	return each * busy.n, true
}

// estimate sums up books, in nanoseconds.
type estimate struct {
	lost               [Buckets]float64
	contended, covered float64
}

func (e *estimate) add(t *trace.Trace, books map[series]*book) {
	for _, of := range slices.Sorted(maps.Keys(books)) {
		bucket, mixed := Launch, false
		if of >= 0 {
			bucket, mixed = bucketOfKind(t.Shapes[of].Kind), t.Shapes[of].Mixed
		}
		for _, with := range [...]company{strangers, ourRival} {
			b := books[of]
			e.contended += b.by[with].sum
			if lost, known := b.excess(of, with); known && !mixed {
				e.lost[bucket] += lost
				e.covered += b.by[with].sum
			}
		}
	}
}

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
	c.Contended = min(time.Duration(e.contended), account.Total())
	c.Known = e.covered >= minCovered*e.contended
	if e.contended == 0 {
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

func (a *Analysis) presences(d *trace.Device) []Presence {
	from, to := trace.Forever, trace.Unknown
	for _, t := range append([]*tally{a.phases.rest}, a.phases.kept...) {
		from, to = min(from, t.from.Or(from)), max(to, t.to)
	}
	var all []Presence
	rivalSeen := false
	for _, n := range d.Neighbours {
		p := presenceOf(n.Usage, from, to)
		if p.Active > 0 && (n.Rival || p.Share < 0 || p.Share >= minShare) {
			p.PID, p.Name, p.Rival = n.PID, n.Name, n.Rival
			all, rivalSeen = append(all, p), rivalSeen || n.Rival
		}
	}
	if p := presenceOf(a.rivals.turns, from, to); p.Active > 0 && !rivalSeen {
		p.Name, p.Rival = "clscope rival", true
		all = append(all, p)
	}
	weight := func(p Presence) float64 { return math.Abs(p.Share) * float64(p.Active) }
	slices.SortStableFunc(all, func(a, b Presence) int { return cmp.Compare(weight(b), weight(a)) })
	return all
}

func presenceOf(usage []trace.Usage, from, to trace.Time) Presence {
	p := Presence{From: trace.Unknown, Share: -1}
	var used, measured float64
	for _, u := range usage {
		if lo, hi := max(u.From, from), min(u.To, to); lo < hi {
			p.From, p.To, p.Active = p.From.Or(lo), hi, p.Active+hi.Sub(lo)
			if u.Share >= 0 {
				used, measured = used+u.Share*float64(hi-lo), measured+float64(hi-lo)
			}
		}
	}
	if measured > 0 {
		p.Share = used / measured
	}
	return p
}

// Excess returns how much of a command's running time, and of its wait just
// before the start, is likely due to other processes. Both are 0 without a
// baseline, and unless its shape as a whole was slowed.
func (a *Analysis) Excess(id trace.CommandID) (running, waiting time.Duration) {
	t := a.trace
	c := t.Command(id)
	if c == nil || !c.Timed() || t.Shape(c).Kind.Orders() {
		return 0, 0
	}
	d := a.stateOf(t.Queues[c.Queue].Device)
	if d == nil {
		return 0, 0
	}
	epoch := a.rivals.epochAt(c.Begin)
	i := slices.IndexFunc(d.ledger.epochs, func(e epochBooks) bool { return e.epoch == epoch })
	if i < 0 {
		return 0, 0
	}
	over := func(of series, from, to trace.Time) time.Duration {
		b := d.ledger.epochs[i].books[of]
		with, _ := a.companyOf(d.Device, from, to)
		if b == nil || with < strangers {
			return 0
		}
		if lost, _ := b.excess(of, with); lost == 0 {
			return 0
		}
		quiet, _ := b.baseline(with)
		return max(0, to.Sub(from)-time.Duration(quiet.mean()))
	}
	if !t.Shape(c).Mixed {
		running = over(series(c.Shape), c.Start, c.End)
	}
	switch ready := t.Ready(id); {
	case !ready.At.Known():
	case ready.Held:
		waiting = over(queuedLatency, ready.At, c.Start)
	default:
		waiting = over(loneLatency, ready.At, c.Start)
	}
	return running, waiting
}

// windowSamples bounds the commands of a track that WindowExcess looks at.
const windowSamples = 512

// WindowExcess returns the part of a Window that is likely due to other
// processes, as in Contention.Excess. In a crowded window it is estimated from
// a sample, and the folded past is not covered.
func (a *Analysis) WindowExcess(d *trace.Device, from, to trace.Time) (excess Times) {
	if d == nil || len(d.Neighbours) == 0 && len(a.rivals.turns) == 0 {
		return excess
	}
	t := a.trace
	inside := func(end trace.Time, length time.Duration) time.Duration {
		return max(0, min(end, to).Sub(max(end.Add(-length), from)))
	}
	for _, q := range t.Queues {
		if q.Device != d {
			continue
		}
		for _, k := range q.Tracks {
			_, end := k.Range()
			first, last := k.Search(from), min(k.Search(to)+1, end)
			stride := (last-first)/windowSamples | 1
			for i := first; i < last; i += stride {
				c := t.Command(k.Command(i))
				if c == nil {
					continue
				}
				running, waiting := a.Excess(k.Command(i))
				excess[bucketOfKind(t.Shape(c).Kind)] += inside(c.End, running) * time.Duration(stride)
				excess[Launch] += inside(c.Start, waiting) * time.Duration(stride)
			}
		}
	}
	for b, whole := range a.Window(d, from, to) {
		excess[b] = min(excess[b], whole)
	}
	return excess
}
