package analysis

import (
	"clscope/profiler/race"
	"clscope/profiler/trace"
)

// dataFlow follows memory objects and their contents through the steps of a run.
type dataFlow struct {
	trace   *trace.Trace
	memory  memoryUse
	host    hostWork
	hazards hazardState

	objects map[trace.BufferID]*contents
	recent  [64]recentContents
	// epoch rises whenever any object may have been used unseen.
	epoch        int64
	gaps         trace.GapReader
	fingerprints trace.FingerprintReader
	// accesses only keeps its storage.
	accesses []trace.Access

	firstUploads map[trace.StackID]*firstUploads
	needless     [needlessKinds]Needless
	// found are those of the current step.
	found []NeedlessTransfer
	// commands has the newer ones first.
	commands [2]map[trace.CommandID]NeedlessKind
}

type recentContents struct {
	id trace.BufferID
	*contents
}

func newDataFlow(t *trace.Trace) *dataFlow {
	return &dataFlow{
		trace: t, objects: map[trace.BufferID]*contents{},
		firstUploads: map[trace.StackID]*firstUploads{}, commands: [2]map[trace.CommandID]NeedlessKind{{}},
	}
}

// restart forgets what has been found, and keeps what is known about the objects.
func (d *dataFlow) restart() {
	d.hazards = hazardState{}
	d.needless, d.host = [needlessKinds]Needless{}, hostWork{}
}

// Races returns the races since the last change of a setting, in the whole run also if
// only a range of it is analysed.
func (a *Analysis) Races() []race.Race { return a.races.Races() }

func (d *dataFlow) take(s *Step, counted bool) {
	if s.Pause != nil && counted {
		d.host.takePause(s)
	}
	switch {
	case s.Queue != nil:
		d.takeCommand(s, counted)
	case s.Call.Func == trace.FuncExtension:
		d.forget()
	case s.Call.Func.Role() == trace.RoleAlloc && s.Call.Status == 0:
		d.takeAllocation(s, counted)
	}
	d.hazards.takeCall(s.Call)
	if len(d.found) > 0 {
		s.Needless, d.found = d.found, d.found[:0]
	}
}

// object returns nil for one whose creation was not seen.
func (d *dataFlow) object(id trace.BufferID) *contents {
	slot := &d.recent[uint64(id)%uint64(len(d.recent))]
	if slot.id != id {
		slot.id, slot.contents = id, d.objects[id]
	}
	c := slot.contents
	if c != nil && c.epoch != d.epoch {
		c.segments, c.epoch = c.segments[:0], d.epoch
		c.written()
	}
	return c
}

func (d *dataFlow) takeAllocation(s *Step, counted bool) {
	id := d.trace.CallBuffer(s.Call)
	b := d.trace.Buffer(id)
	if d.skipGaps(s); b == nil || b.Failed {
		return
	}
	if b.Parent != 0 {
		if parent := d.object(b.Parent); parent != nil {
			parent.hasParts = true
		}
		return
	}
	if s.Call.Frees() {
		d.release(s, id)
		return
	}
	c := &contents{
		row: d.memory.create(s, id, b.Size), size: b.Size, epoch: d.epoch,
		hidden: b.Kind == trace.BufferSVM || b.Flags&trace.MemUseHostPtr != 0, staging: b.Flags&trace.MemAllocHostPtr != 0,
	}
	c.bornRound, d.objects[id] = c.row.creator.rounds, c
	d.recent[uint64(id)%uint64(len(d.recent))] = recentContents{id, c}
	if b.Flags&trace.MemUseHostPtr != 0 {
		d.hazards.follow(c)
	}
	if b.Flags&trace.MemCopyHostPtr != 0 {
		whole := trace.Access{Size: b.Size, Use: trace.Writes}
		d.host.takeUpload(s, id, HostRange{b.Host, b.Size})
		c.deferred = d.upload(c, whole, b.Initial, moved{s.CallExample(), s.Stack, b.Size, s.InCall(), counted})
	}
}

func (d *dataFlow) release(s *Step, id trace.BufferID) {
	if c := d.objects[id]; c != nil {
		// A sub-buffer may outlive the last reference to its parent.
		if !c.hasParts {
			d.freed(c)
		}
		d.memory.release(s, c.row, c.size)
		delete(d.objects, id)
		d.recent[uint64(id)%uint64(len(d.recent))].id = 0
	}
}

func (d *dataFlow) forget() {
	d.epoch++
	d.hazards.forget()
}

// skipGaps ends all knowledge if calls may be missing since the last step.
func (d *dataFlow) skipGaps(s *Step) {
	if d.gaps.Missed(d.trace, s.Call.Begin) {
		d.forget()
	}
}

func (d *dataFlow) takeCommand(s *Step, counted bool) {
	t, kind := d.trace, s.Shape.Kind
	if d.skipGaps(s); kind == trace.KindKernel {
		d.memory.launches++
		d.host.takeLaunch()
		if s.Command.Flags&trace.Replaced != 0 {
			d.hazards.ReplacedArguments.add(s, trace.Access{})
		}
	}
	if kind == trace.KindUntraced || kind == trace.KindKernel && s.Shape.Kernel == nil {
		d.forget()
	}
	if kind == trace.KindRead {
		o := t.Operands(s.Command)
		d.hazards.takeRead(HostRange{o.Host, o.Bytes})
	}
	d.accesses = t.AppendStorage(d.accesses[:0], s.Command)
	for _, a := range d.accesses {
		c := d.object(a.Buffer)
		if c == nil {
			continue
		}
		d.noteUse(s, c, counted)
		if c.readEmpty && a.Use&trace.Writes != 0 {
			d.hazards.WrittenLater = true
		}
		switch kind {
		case trace.KindKernel:
			d.hazards.takeArgument(s, c, a)
			d.kernelUses(c, a, s.Shape.Global.Items())
		case trace.KindFree:
			d.release(s, a.Buffer)
		case trace.KindAcquire, trace.KindRelease:
			c.hidden, c.segments = true, nil
		default:
			d.takeTransfer(s, c, a, counted)
		}
	}
}

func (d *dataFlow) noteUse(s *Step, c *contents, counted bool) {
	c.row.LastUse = Example{s.ID, s.Command.Begin, s.Command.Begin, max(s.Command.Begin, s.Command.Over())}
	if creator := c.row.creator; !c.reused && creator.rounds >= c.bornRound+2 {
		c.reused = true
		creator.reused++
	}
	if c.deferred != Needed && s.Upload > 0 && counted {
		n := &d.needless[c.deferred]
		n.Time += s.Upload
		n.Sites.AddMany(c.row.Stack, 0, s.Upload)
	}
	c.deferred = Needed
}

func (d *dataFlow) takeTransfer(s *Step, c *contents, a trace.Access, counted bool) {
	t := d.trace
	o := t.Operands(s.Command)
	m := moved{CommandExample(s.ID, s.Command), s.Stack, o.Bytes, s.Running() + s.Latency, counted}
	if c.result != nil && a.Use&trace.Reads != 0 && c.result.writer != nil {
		c.result.used = true
	}
	switch class := s.Shape.Kind.Class(); {
	case class == trace.ClassUpload && a.Use&trace.Writes != 0:
		d.host.takeUpload(s, a.Buffer, HostRange{o.Host, o.Bytes})
		f := d.fingerprints.Fingerprint(t, s.ID)
		d.hazards.takeWrite(s, a, o.Host, f)
		d.upload(c, a, f, m)
	case class == trace.ClassDownload && a.Use&trace.Reads != 0:
		if c.kernelWrote && o.MapFlags != trace.MapWrite {
			d.host.takeDownload(s, a.Buffer, HostRange{o.Host, o.Bytes})
		}
		d.download(c, a, d.fingerprints.Fingerprint(t, s.ID), m, o.MapFlags)
	case a.Use&trace.Writes != 0:
		d.overwrite(c, a)
		c.written()
	case a.Use&trace.Reads != 0:
		c.read(a)
	}
}
