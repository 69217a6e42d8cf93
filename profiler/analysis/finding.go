package analysis

import (
	"time"

	"clscope/profiler/trace"
	"clscope/profiler/whatif"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Info Severity = "info"
	Warn Severity = "warn"
)

// Finding is one piece of advice, with its evidence. Its texts may hold names
// from the traced program: pass them through package plain for a terminal.
type Finding struct {
	ID       string
	Severity Severity
	// Cause is the ID of the finding of which this one is a symptom, or "". A
	// symptom is Info, and its cause is no symptom.
	Cause string
	// Title says in a few words what happens. Summary says what was measured, and
	// Advice what to change.
	Title, Summary, Advice string
	// Try is a command line that measures what a change would gain, or "".
	Try string
	// Cost is the time that the finding is about; 0 if there is none.
	Cost time.Duration
	// MaxSaving is the most that the change could save, if SavingKnown.
	MaxSaving   time.Duration
	SavingKnown bool
	// Fix is the change as an edit of the graph, or nil if it is none. Predicted is the
	// run with that change alone; nil if there is no Fix or the simulator has a problem.
	Fix       *whatif.Change
	Predicted *whatif.Prediction
	// NeedsExperiment is set if the change concerns a kernel's own speed. A trace
	// cannot show how much of MaxSaving such a change gains, if any.
	NeedsExperiment bool
	// Basis is the time against which Cost is judged: the whole run if WholeRun,
	// and otherwise the loop. That is the steady state without DeviceActivity.OutsideLoop.
	Basis    time.Duration
	WholeRun bool
	// OneTime is set if the cost is paid once, and does not grow with the loop.
	OneTime bool
	// Examples are the places that show it, the best first.
	Examples []Example
	// Commands are those of the examples, and At is the instant of the first, or
	// trace.Unknown.
	Commands []trace.CommandID
	At       trace.Time
	// Sites are the lines that cause it, the costliest first.
	Sites []FindingSite
}

// Share is the part of Basis that Cost is, from 0 to 1.
func (f *Finding) Share() float64 { return min(1, float64(f.Cost)/float64(max(f.Basis, 1))) }

// SymptomsOf returns the findings of the list that have this cause.
func SymptomsOf(list []Finding, cause string) (symptoms []Finding) {
	for _, f := range list {
		if f.Cause == cause {
			symptoms = append(symptoms, f)
		}
	}
	return symptoms
}

// Example is a place in the trace that shows a finding.
type Example struct {
	// Command may be NoCommand, and may have been folded away.
	Command trace.CommandID
	// At is the instant that a report names, usually that of the enqueue call.
	// From and To span what the finding talks about.
	At, From, To trace.Time
}

// Including returns the example with its span extended over from and to.
func (e Example) Including(from, to trace.Time) Example {
	e.From, e.To = min(e.From, from), max(e.To, to)
	return e
}

// CommandExample spans a command from its enqueue call to its end.
func CommandExample(id trace.CommandID, c *trace.Command) Example {
	return Example{id, c.Begin, c.Begin, max(c.Begin, c.Return, c.Over())}
}

// RunExample spans the time in which a command ran or, without timestamps, may have run.
func RunExample(id trace.CommandID, c *trace.Command) Example {
	if c.Timed() {
		return Example{id, c.Begin, c.Start, c.End}
	}
	return CommandExample(id, c)
}

// CallExample spans the step's call.
func (s *Step) CallExample() Example {
	return Example{s.ID, s.Call.Begin, s.Call.Begin, max(s.Call.Begin, s.Call.End)}
}

// Occurrences counts how often something happened. It keeps the latest few
// examples, because those are the last to be folded away.
type Occurrences struct {
	Count  int64
	latest [4]Example
}

// Add counts one more.
func (o *Occurrences) Add(e Example) {
	o.latest[uint64(o.Count)%uint64(len(o.latest))] = e
	o.Count++
}

// Last returns the latest example. Count must not be 0.
func (o *Occurrences) Last() *Example { return &o.latest[uint64(o.Count-1)%uint64(len(o.latest))] }

// Examples returns those that were kept, oldest first.
func (o *Occurrences) Examples() (list []Example) {
	for i := max(0, o.Count-int64(len(o.latest))); i < o.Count; i++ {
		list = append(list, o.latest[i%int64(len(o.latest))])
	}
	return list
}
