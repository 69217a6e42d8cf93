package ingest

import (
	"slices"
	"strconv"
	"time"

	"clscope/profiler/trace"
	"clscope/profiler/wire"
)

// maxNeighbours bounds the processes told apart on one device; later ones share
// one unnamed entry.
const maxNeighbours = 256

func (s *Source) note(r wire.Record) {
	b := s.builder
	n, err := r.Note()
	switch {
	case err != nil:
		b.Notice("The recording holds a note that cannot be read.")
	case n.Session != nil && s.session == nil:
		s.open(n.Session, r.Time())
	case s.session == nil:
	case n.Process != nil:
		s.addStream(n.Process, s.time(r.Time()))
	case n.Gone != 0:
		s.endStream(n.Gone, s.time(r.Time()))
	case n.Mark != nil:
		b.addMark(trace.Mark{At: s.time(r.Time()), Kind: n.Mark.Kind, Text: n.Mark.Text})
	case n.Neighbours != nil:
		s.neighbours(n.Neighbours)
	case n.DriverCost != nil:
		s.driverCost(n.DriverCost)
	case n.Installed != nil:
		s.installed(n.Installed)
	case n.Unrecorded != nil:
		s.unrecorded(n.Unrecorded, s.time(r.Time()))
	case n.StoppedSince != 0:
		s.stopped(s.time(min(n.StoppedSince, r.Time())), s.time(r.Time()))
	case n.OwnCPU > 0:
		s.model.OwnCPU = n.OwnCPU
	case n.Workload != nil:
		b.trace.Workload = n.Workload
	case n.Notice != "":
		b.Notice(n.Notice)
	case n.Exit != nil:
		s.model.Exit = n.Exit
	case n.Saved:
		s.model.Snapshot = s.model.Exit == nil
	case n.End:
		s.model.Complete = true
	}
}

func (s *Source) open(session *wire.Session, at int64) {
	s.align(session, at)
	if t := s.builder.trace; len(s.builder.options.Mine) == 0 {
		t.Mine = append(t.Mine, session.Mine...)
	}
	m := s.model
	m.Data = session.Data
	m.Command, m.Host, m.Version, m.Started = session.Command, session.Host, session.Version, session.Started
	m.HostOnly, m.Sample, m.Imported = session.HostOnly, session.Sample, session.Imported
}

func (s *Source) addStream(p *wire.Process, at trace.Time) {
	b, t := s.builder, s.builder.trace
	if s.streams[p.Stream] != nil || !b.within(len(t.Processes), MaxProcesses, "processes") {
		return
	}
	process := &trace.Process{
		Source: s.model, PID: p.PID, Name: b.text(p.Name), Via: b.text(p.Via),
		Gone: trace.Unknown, Programs: map[uint64]*trace.Program{},
	}
	t.Processes = append(t.Processes, process)
	s.streams[p.Stream] = newStream(s, p.Stream, process)
	if s.session.Measured {
		t.AddGap(trace.Gap{From: min(at, s.heard), To: trace.Forever, Reason: trace.GapUnmeasured, Process: process})
	}
}

func (s *Source) endStream(number uint32, at trace.Time) {
	if st := s.streams[number]; st != nil {
		st.end(at)
		delete(s.streams, number)
	}
}

// maxMarkText and maxMarks bound what a program can say through marks.
const (
	maxMarkText = 256
	maxMarks    = 1 << 20
)

func (b *Builder) addProgress(m trace.Mark) {
	t := b.trace
	iterations, err := strconv.ParseUint(m.Text, 10, 40)
	if n := len(t.Progress); err == nil && b.within(n, maxMarks, "marks") && (n == 0 || t.Progress[n-1].At <= m.At) {
		t.Progress = append(t.Progress, trace.Progress{At: m.At, Iterations: int64(iterations)})
	}
}

func (b *Builder) addMark(m trace.Mark) {
	if m.Kind == trace.MarkTimer {
		b.trace.HostTimers = true
	}
	if m.Kind == trace.MarkProgress {
		b.addProgress(m)
	}
	if m.Kind > trace.MarkCompetitorOff || m.Kind == trace.MarkMeasureBegin || m.Kind == trace.MarkMeasureEnd {
		return
	}
	marks := b.trace.Marks
	if !b.within(len(marks), maxMarks, "marks") {
		return
	}
	if n := len(marks) - maxReorder; n >= 0 {
		m.At = max(m.At, marks[n].At)
	}
	m.Text = string([]byte(m.Text[:min(len(m.Text), maxMarkText)]))
	b.trace.AddMark(m)
}

// maxReorder bounds how far back a mark or gap is inserted, so that records in
// a hostile order cost no more than others.
const maxReorder = 1024

func (b *Builder) addGap(g trace.Gap) {
	gaps := b.trace.Gaps
	if !b.within(len(gaps), maxMarks, "gaps") {
		return
	}
	if n := len(gaps) - maxReorder; n >= 0 {
		g.From = max(g.From, gaps[n].From)
	}
	g.To = max(g.To, g.From)
	b.trace.AddGap(g)
}

// driverCost keeps the first measurement, if several notes or files have one.
func (s *Source) driverCost(n *wire.DriverCost) {
	for _, d := range s.builder.trace.Devices {
		if d.Host == s.model.Host && d.Model() == n.Model && !d.DriverCost.Measured && n.Plausible() {
			d.DriverCost = n.DriverCost
		}
	}
}

// maxInstalled bounds the GPUs that are listed for one recording.
const maxInstalled = 64

func (s *Source) installed(gpu *wire.InstalledGPU) {
	if b := s.builder; len(s.model.Installed) < maxInstalled {
		s.model.Installed = append(s.model.Installed, trace.DeviceInfo{
			Name: b.text(gpu.Name), Platform: b.text(gpu.Platform), Type: trace.DeviceGPU, SharesHostMemory: gpu.SharesHostMemory,
		})
	}
}

// maxCPUTime is more than any machine's cores can use between two looks.
const maxCPUTime = 24 * time.Hour

func (s *Source) neighbours(n *wire.Neighbours) {
	st := s.streams[n.Stream]
	if st == nil || st.devices[n.Device] == nil {
		return
	}
	d := st.devices[n.Device].device
	from, to := max(s.time(n.From), d.Watched.Until), s.time(n.To)
	d.Watched.Problem = n.Problem
	if n.Source == "" || to <= from {
		return
	}
	if d.Watched.Source == "" {
		d.Watched.From = from
	}
	d.Watched.Source, d.Watched.Until = n.Source, to
	// A look that overlaps one of another file has only a part of the processes.
	if n.Own != nil && from == s.time(n.From) && min(n.Own.User, n.Own.System) >= 0 && max(n.Own.User, n.Own.System) < maxCPUTime {
		d.OwnCPU.Add(from, to, *n.Own)
	}
	for _, user := range n.Users {
		// A process of another file of this trace is one of ours.
		if slices.ContainsFunc(s.builder.trace.Processes, func(p *trace.Process) bool {
			return p.PID == user.PID && p.Source.Host == d.Host
		}) {
			continue
		}
		if neighbour := s.builder.neighbour(d, user); len(neighbour.Usage) == 0 || neighbour.Usage[len(neighbour.Usage)-1].To <= from {
			neighbour.Usage = append(neighbour.Usage, trace.Usage{From: from, To: to, Share: min(user.Share, 1)})
		}
	}
}

func (b *Builder) neighbour(d *trace.Device, user wire.User) *trace.Neighbour {
	find := func() int {
		return slices.IndexFunc(d.Neighbours, func(n *trace.Neighbour) bool { return n.PID == user.PID && n.Name == user.Name })
	}
	i := find()
	if i < 0 && len(d.Neighbours) >= maxNeighbours {
		user = wire.User{Name: "other processes"}
		i = find()
	}
	if i < 0 {
		i = len(d.Neighbours)
		d.Neighbours = append(d.Neighbours, &trace.Neighbour{PID: user.PID, Name: b.text(user.Name), Competitor: user.Competitor})
	}
	return d.Neighbours[i]
}
