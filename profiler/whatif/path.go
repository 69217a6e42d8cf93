package whatif

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"clscope/profiler/trace"
)

// PathKind is what a piece of the critical path consists of.
type PathKind uint8

// The kinds.
const (
	// PathCommand is a command that runs, and PathLaunch the driver's delay before its start.
	PathCommand PathKind = iota
	PathLaunch
	// PathCall is the host inside OpenCL, and PathWakeup a wait whose work has ended.
	PathCall
	PathWakeup
	// PathHost is the program's own code before a call, and PathTracing the recorder.
	PathHost
	PathTracing
	// PathUnknown is time that the replay does not have.
	PathUnknown
)

// String returns the name that JSON uses.
func (k PathKind) String() string {
	return [...]string{"command", "launch", "call", "wakeup", "host", "tracing", "unknown"}[k]
}

// PathPart is the critical path's time in one kind of work, from one stack.
type PathPart struct {
	Kind PathKind
	// Name is that of a command for PathCommand and PathLaunch, with Command as its kind,
	// and that of a function for PathCall and PathWakeup.
	Name    string
	Command trace.Kind
	// Stack is that of the call. For PathHost it is that of the call before the time.
	Stack trace.StackID
	Total time.Duration
}

// CriticalPath returns the chain of work that decides the measured run's time, the largest
// part first. Nothing else can shorten the run. It is nil if there is a Problem.
func (s *Simulator) CriticalPath() []PathPart {
	if s.Problem != "" {
		return nil
	}
	path := slices.Clone(s.path)
	for i := range path {
		path[i].Total = scale(path[i].Total, s.growth)
	}
	return path
}

// Running returns the time of the commands of a name, and the part of it on the critical
// path. That part is not known if the replay is not typical of these commands.
func (s *Simulator) Running(name string) (total, onPath time.Duration, known bool) {
	r := s.runningOf(Named(name))
	total = scale(r.first+r.rest, s.growth)
	_, known = s.correction(r)
	for _, part := range s.CriticalPath() {
		if part.Kind == PathCommand && part.Name == name {
			onPath += part.Total
		}
	}
	return total, min(onPath, total), known && s.Problem == ""
}

// piece is a part of the critical path that belongs to one step.
type piece struct {
	kind PathKind
	step int32
	took time.Duration
}

// pieces yields the critical path of the replay, from its end to its beginning.
func (r *replay) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for n := r.end; n != none; n = r.nodes[n].cause {
			for _, p := range r.piecesBefore(n) {
				if p.took != 0 && !yield(p) {
					return
				}
			}
		}
	}
}

// piecesBefore splits the edge that decided a node, the latest piece first.
func (r *replay) piecesBefore(n node) [3]piece {
	i, cause, took := n.step(), r.nodes[n].cause, r.nodes[n].at
	if cause != none {
		took -= r.nodes[cause].at
	}
	switch t := &r.timings[i]; {
	case n.instant() == callBegins:
		tracing := min(took, t.tracing)
		return [3]piece{{PathHost, i, took - tracing}, {PathTracing, i, tracing}}
	case n.instant() == commandEnds:
		var inCall time.Duration
		if cause == nodeOf(i, callBegins) {
			inCall = t.toQueued
		}
		return [3]piece{{PathCommand, i, t.run}, {PathLaunch, i, took - t.run - inCall}, {PathCall, i, inCall}}
	case cause.instant() == callBegins:
		return [3]piece{{PathCall, i, took}}
	case took < 0: // the call returned before the end of its own command
		return [3]piece{{PathCommand, cause.step(), took}}
	}
	return [3]piece{{PathWakeup, i, took}}
}

// pathTotals has a Total of 0 in its keys.
type pathTotals map[PathPart]time.Duration

func (totals pathTotals) add(r *replay) {
	for p := range r.pieces() {
		step := &r.steps[p.step]
		part := PathPart{Kind: p.kind, Stack: step.Stack}
		switch p.kind {
		case PathCommand, PathLaunch:
			part.Name, part.Command = step.Shape.Name, step.Shape.Kind
		case PathCall, PathWakeup:
			part.Name = step.Func.String()
		case PathHost:
			part.Stack = r.stackBefore(p.step)
		case PathTracing:
			part.Stack = 0
		}
		totals[part] += r.weighted(p.took)
	}
}

// stackBefore returns the stack of the last call of the step's thread that has one.
func (s *stretch) stackBefore(i int32) trace.StackID {
	for range maxLookBack {
		if i = s.links[i].before; i == none {
			break
		}
		if s.steps[i].Stack != 0 {
			return s.steps[i].Stack
		}
	}
	return 0
}

func (totals pathTotals) sorted() []PathPart {
	parts := slices.Collect(maps.Keys(totals))
	for i := range parts {
		parts[i].Total = totals[parts[i]]
	}
	slices.SortFunc(parts, func(a, b PathPart) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Command, b.Command), cmp.Compare(a.Stack, b.Stack))
	})
	return slices.DeleteFunc(parts, func(p PathPart) bool { return p.Total <= 0 })
}
