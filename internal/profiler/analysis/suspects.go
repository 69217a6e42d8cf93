package analysis

import "clscope/internal/profiler/trace"

// maxSuspects bounds the commands in flight that are named.
const maxSuspects = 16

// Suspects are the commands that were never seen to end.
type Suspects struct {
	Count int64
	// Oldest are the first few of each queue. The very first of a queue is the
	// likeliest to have crashed or hung.
	Oldest []Suspect
}

// Suspect is a command that was never seen to end.
type Suspect struct {
	ID       trace.CommandID
	Shape    trace.ShapeID
	Queue    *trace.Queue
	Enqueued trace.Time
	// Held is set if it was waiting for a user event that was never set.
	Held bool
}

// Suspects returns the commands in flight when their process or the trace ended.
func (a *Analysis) Suspects() Suspects { return a.suspects }

func (a *Analysis) suspect(s *Step) {
	const perQueue = 3
	if !a.trace.Closed && !s.Thread.Process.Gone.Known() {
		return
	}
	a.suspects.Count++
	queue := &a.queues[s.Queue.Index]
	if queue.suspects++; queue.suspects <= perQueue && len(a.suspects.Oldest) < maxSuspects {
		held := !s.Ready.At.Known() && s.Ready.By.User()
		a.suspects.Oldest = append(a.suspects.Oldest, Suspect{s.ID, s.Command.Shape, s.Queue, s.Command.Begin, held})
	}
}
