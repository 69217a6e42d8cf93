package whatif

import (
	"container/heap"
	"math"
	"slices"
	"time"
)

// unresolved is the time of a node that the replay has not reached.
const unresolved time.Duration = math.MinInt64

// replay is one run of a stretch. Times count from its origin.
//
// Each node follows the latest of its edges. A command also needs room on its engine,
// which commands get in the order in which they became ready.
type replay struct {
	*Plan
	nodes []replayedNode
	// starts are by step.
	starts []time.Duration
	// end is the latest node, and complete is false if the edges form a cycle.
	end      node
	complete bool

	todo    []node
	ready   readyCommands
	engines [][]int32 // the commands that may still run on each
}

type replayedNode struct {
	at time.Duration
	// cause is the node at the other end of the edge that came last.
	cause node
	// waiting is the first node that waits for this one, and next the one after this
	// node in the list in which it waits.
	waiting, next node
}

// run replays the plan. It reuses the memory of the last replay.
func (r *replay) run(p *Plan) {
	count := len(p.steps) * nodesPerStep
	r.Plan, r.nodes, r.starts = p, slices.Grow(r.nodes[:0], count)[:count], slices.Grow(r.starts[:0], len(p.steps))[:len(p.steps)]
	r.engines, r.end = make([][]int32, len(p.devices)*enginesPerDevice), none
	for n := range r.nodes {
		r.nodes[n] = replayedNode{unresolved, none, none, none}
	}
	for n := range node(count) {
		r.try(n)
		r.drain()
	}
	for len(r.ready) > 0 {
		next := r.ready[0]
		r.ready.dropFirst()
		r.start(next)
		r.drain()
	}
	r.complete = !slices.ContainsFunc(r.nodes, func(n replayedNode) bool { return n.at == unresolved })
}

func (r *replay) length() time.Duration {
	if r.end == none {
		return 0
	}
	return r.nodes[r.end].at
}

func (r *replay) drain() {
	for len(r.todo) > 0 {
		n := r.todo[len(r.todo)-1]
		r.todo = r.todo[:len(r.todo)-1]
		r.try(n)
	}
}

// arrival is the latest edge so far.
type arrival struct {
	at    time.Duration
	cause node
}

// follow adds an edge. If its start is not known yet, n waits for it and the result is false.
func (r *replay) follow(n node, latest *arrival, from node, delay time.Duration) bool {
	other := &r.nodes[from]
	if other.at == unresolved {
		r.nodes[n].next, other.waiting = other.waiting, n
		return false
	}
	if at := other.at + delay; at > latest.at {
		*latest = arrival{at, from}
	}
	return true
}

func (r *replay) try(n node) {
	i, latest := n.step(), arrival{unresolved, none}
	switch t := &r.timings[i]; {
	case n.instant() == callBegins:
		if r.beforeCall(n, &latest) {
			r.resolve(n, latest)
		}
	case n.instant() == callReturns:
		if r.beforeReturn(n, &latest) {
			r.resolve(n, latest)
		}
	case r.steps[i].Shape == nil:
		r.nodes[n].at = 0
	case !r.beforeCommand(n, &latest):
	case t.removed:
		r.starts[i] = latest.at
		r.resolve(n, latest)
	default:
		r.ready.add(readyCommand{latest, i})
	}
}

func (r *replay) beforeCall(n node, latest *arrival) bool {
	l, lead := &r.links[n.step()], r.timings[n.step()].lead
	switch {
	case l.trigger != none:
		return r.follow(n, latest, l.trigger, lead) && (l.before == none || r.follow(n, latest, nodeOf(l.before, callReturns), 0))
	case l.before != none:
		return r.follow(n, latest, nodeOf(l.before, callReturns), lead)
	}
	latest.at = lead
	return true
}

func (r *replay) beforeReturn(n node, latest *arrival) bool {
	t := &r.timings[n.step()]
	if !r.follow(n, latest, nodeOf(n.step(), callBegins), t.own) {
		return false
	}
	for _, j := range t.waits {
		wake := t.wake
		if ended := r.nodes[nodeOf(j, commandEnds)].at; t.period > 0 && ended != unresolved {
			wake = t.untilNextQuery(ended - r.nodes[nodeOf(n.step(), callBegins)].at)
		}
		if !r.follow(n, latest, nodeOf(j, commandEnds), wake) {
			return false
		}
	}
	return true
}

// untilNextQuery takes a time since the first of a series of queries.
func (t *timing) untilNextQuery(since time.Duration) time.Duration {
	if since <= 0 {
		return 0
	}
	return ((t.polled-since)%t.period + t.period) % t.period
}

func (r *replay) beforeCommand(n node, latest *arrival) bool {
	i := n.step()
	t := &r.timings[i]
	if t.previous != none && !r.follow(n, latest, nodeOf(t.previous, commandEnds), t.gap) ||
		!r.follow(n, latest, nodeOf(i, callBegins), t.toQueued+t.launch) ||
		t.flush != none && !r.follow(n, latest, nodeOf(t.flush, callBegins), t.launch) {
		return false
	}
	for _, from := range r.links[i].after {
		delay := t.gap
		if from.instant() == callBegins {
			delay = t.launch
		}
		if !r.follow(n, latest, from, delay) {
			return false
		}
	}
	return true
}

// start runs a command as soon as its engine has room.
func (r *replay) start(c readyCommand) {
	const wholeEngine = 1.001 // widths are rounded
	t, engine := &r.timings[c.step], &r.engines[r.steps[c.step].engine()]
	endOf := func(j int32) time.Duration { return r.nodes[nodeOf(j, commandEnds)].at }
	for {
		*engine = slices.DeleteFunc(*engine, func(j int32) bool { return endOf(j) <= c.at })
		used, first := t.width, int32(none)
		for _, j := range *engine {
			if used += r.timings[j].width; first == none || endOf(j) < endOf(first) {
				first = j
			}
		}
		if first == none || used <= wholeEngine {
			break
		}
		c.arrival = arrival{endOf(first) + max(t.gap, 0), nodeOf(first, commandEnds)}
	}
	*engine, r.starts[c.step] = append(*engine, c.step), c.at
	r.resolve(nodeOf(c.step, commandEnds), arrival{c.at + t.run, c.cause})
}

func (r *replay) resolve(n node, by arrival) {
	own := &r.nodes[n]
	own.at, own.cause = by.at, by.cause
	if r.mayEndRun(n) && (r.end == none || by.at >= r.length()) {
		r.end = n
	}
	for other := own.waiting; other != none; other = r.nodes[other].next {
		r.todo = append(r.todo, other)
	}
}

// mayEndRun is false for a command without timestamps, and for one that ended after the program.
func (r *replay) mayEndRun(n node) bool {
	step := &r.steps[n.step()]
	return n.instant() != commandEnds || step.Works() && step.Stop <= r.until
}

type readyCommand struct {
	arrival
	step int32
}

// readyCommands is a heap. Its own two methods avoid the allocations of heap.Push and heap.Pop.
type readyCommands []readyCommand

func (h *readyCommands) add(c readyCommand) {
	*h = append(*h, c)
	heap.Fix(h, len(*h)-1)
}

func (h *readyCommands) dropFirst() {
	last := len(*h) - 1
	if (*h)[0], *h = (*h)[last], (*h)[:last]; last > 1 {
		heap.Fix(h, 0)
	}
}

func (h *readyCommands) Len() int      { return len(*h) }
func (h *readyCommands) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *readyCommands) Push(x any)    { *h = append(*h, x.(readyCommand)) }

func (h *readyCommands) Less(i, j int) bool {
	a, b := &(*h)[i], &(*h)[j]
	return a.at < b.at || a.at == b.at && a.step < b.step
}

func (h *readyCommands) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
