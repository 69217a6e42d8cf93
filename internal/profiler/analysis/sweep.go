package analysis

// Calls arrive in order of their beginning, and all that a call or its command
// causes lies after that. So time before the latest call is settled, and a sweep
// can walk it once. Each cause is a span with a level. Spans that have not begun
// wait in an agenda; of those that have, only the one that ends last matters at
// each level. An instant goes to the first level that covers it.

import (
	"math/bits"

	"clscope/internal/profiler/trace"
)

// level is a reason for a bucket, in order of precedence.
type level uint8

const (
	levelLeftOut level = iota
	levelKernel
	levelTransfer
	levelUntimed // a command may be running
	levelBlind   // a process is not being recorded
	levelDirty   // unrecorded commands may be in flight
	levelFirstUse
	levelUnflushed
	levelLaunch
	levelDependency
	levelBlurred // idle, but the stamps or the clock are too vague to say why
	levelUpload
	levelSetup
	levelBuild
	levelAlloc
	levelWakeup
	levelAPI
	levelHost

	levels
)

// bucketOfLevel is indexed by level; a string, so as to be constant.
const bucketOfLevel = string(rune(leftOut)) + string(rune(Kernel)) + string(rune(Transfer)) +
	string(rune(Unknown)) + string(rune(Unknown)) + string(rune(Unknown)) +
	string(rune(FirstUse)) + string(rune(Unflushed)) + string(rune(Launch)) + string(rune(Dependency)) +
	string(rune(Unknown)) + string(rune(Upload)) + string(rune(Setup)) + string(rune(Build)) +
	string(rune(Alloc)) + string(rune(Wakeup)) + string(rune(API)) + string(rune(Host))

// cause is what a span is blamed on.
type cause struct {
	command trace.CommandID
	shape   trace.ShapeID
	level   level
	fn      trace.Func
	once    bool // a cost of starting up or shutting down
}

type span struct {
	from, to trace.Time
	cause
}

// sweep accounts for one device's time.
type sweep struct {
	now    trace.Time
	agenda agenda
	held   [levels]span
	active uint32 // a bit for each level that may still be held
	// unused is set until the device's first command: all time is start-up.
	unused bool

	tally  *deviceTally
	ribbon ribbon

	observer Observer
	stretch  Stretch // still growing
	cause    cause   // of stretch
}

func newSweep(observer Observer) *sweep {
	s := &sweep{unused: true, observer: observer, agenda: agenda{next: trace.Forever}}
	s.hold(levelHost, trace.Forever)
	return s
}

func (s *sweep) begin(at trace.Time) {
	s.now, s.stretch.From, s.stretch.To = at, at, at
	s.ribbon.begin(at)
}

// fork returns the sweep of a device that gets its first command now.
func (s *sweep) fork(d *trace.Device, observer Observer) *sweep {
	s.flush()
	s.observer = nil
	forked := &sweep{
		now: s.now, held: s.held, active: s.active, agenda: agenda{next: trace.Forever},
		ribbon: s.ribbon.clone(), observer: observer,
	}
	forked.stretch = Stretch{Device: d, From: s.now, To: s.now}
	return forked
}

// add takes a span. Any part of it that lies in the past is ignored.
func (s *sweep) add(from, to trace.Time, why cause) {
	switch {
	case to <= from:
	case from <= s.now:
		s.admit(span{from, to, why})
	default:
		s.agenda.push(span{from, to, why})
	}
}

func (s *sweep) admit(sp span) {
	if held := &s.held[sp.level]; sp.to > held.to {
		*held = sp
		s.active |= 1 << sp.level
	}
}

// hold sets how long a level that no command or call causes will last.
func (s *sweep) hold(l level, until trace.Time) {
	s.held[l] = span{s.now, until, cause{command: trace.NoCommand, level: l}}
	s.active |= 1 << l
}

func (s *sweep) advance(to trace.Time) {
	for s.now < to {
		for s.agenda.next <= s.now {
			s.admit(s.agenda.pop())
		}
		top := &s.held[bits.TrailingZeros32(s.active)]
		for top.to <= s.now {
			s.active &= s.active - 1
			top = &s.held[bits.TrailingZeros32(s.active)]
		}
		s.account(&top.cause, min(to, top.to, s.agenda.next))
	}
}

func (s *sweep) account(why *cause, until trace.Time) {
	bucket := Bucket(bucketOfLevel[why.level])
	startup := s.unused || why.once
	s.ribbon.add(bucket, until)
	switch {
	case bucket == leftOut:
	case startup:
		s.tally.startup[bucket] += until.Sub(s.now)
	default:
		s.tally.steady[bucket] += until.Sub(s.now)
		if why.fn == trace.FuncRecorder {
			s.tally.recorder += until.Sub(s.now)
		}
	}
	if s.observer != nil {
		if st := &s.stretch; *why != s.cause || st.From == st.To {
			s.flush()
			s.cause = *why
			st.Bucket, st.Startup, st.Command, st.Shape, st.Func = bucket, startup, why.command, why.shape, why.fn
		}
		s.stretch.To = until
	}
	s.now = until
}

// flush hands the growing stretch to the observer.
func (s *sweep) flush() {
	st := &s.stretch
	if s.observer != nil && st.From < st.To && st.Bucket != leftOut {
		s.observer.Stretch(st)
	}
	st.From = st.To
}
