package analysis

// What is known about the contents of each memory object is a short list of ranges
// that a transfer has put there or fetched. A write by a kernel or a later transfer
// ends that knowledge, and so does any time in which calls are missing. Commands are
// taken in the order of their enqueue calls.

import (
	"slices"
	"time"

	"clscope/profiler/trace"
)

const (
	// maxSegments bounds the ranges that are remembered for one object.
	maxSegments = 16
	// minConstantBytes is the smallest upload that a fill could replace with any gain.
	minConstantBytes = 64 << 10
	// maxNeedlessCommands bounds the commands that NeedlessAs remembers.
	maxNeedlessCommands = 1 << 17
)

// NeedlessKind is a reason why a transfer was not needed.
type NeedlessKind uint8

// The reasons. A transfer has at most one beside RepeatedUnlessChanged.
const (
	Needed NeedlessKind = iota
	// RepeatedUpload sent bytes to a range that held them already.
	RepeatedUpload
	// RepeatedToNewBuffer sent to a new buffer what its stack had sent to an earlier
	// one, which no kernel has changed.
	RepeatedToNewBuffer
	// RepeatedUnlessChanged would be one of those two, but a kernel between the uploads
	// may have written the buffer. It does not count for a buffer or a command.
	RepeatedUnlessChanged
	// ConstantUpload sent one repeated value.
	ConstantUpload
	// UnreadUpload was overwritten by a transfer, or freed, before anything read it.
	UnreadUpload
	// UploadToOutput went to a buffer that a kernel then wrote without reading it. It
	// is needless only if the kernel writes all of the buffer, which is likely.
	UploadToOutput
	// RepeatedDownload fetched a range again that nothing had written meanwhile.
	RepeatedDownload
	// FetchForWriting is a map for writing only, which fetches the old contents. It is
	// needless only if the host writes all of the range, which is likely.
	FetchForWriting

	needlessKinds
)

func (k NeedlessKind) String() string {
	return [...]string{"needed", "repeated upload", "repeated upload to a new buffer", "repeated upload unless a kernel writes",
		"upload of one value", "upload that is never read", "upload to an output", "repeated download", "map that fetches old contents"}[k]
}

// Needless sums up the transfers of one NeedlessKind.
type Needless struct {
	Occurrences
	Bytes uint64
	Time  time.Duration
	Sites Charges
	// Sampled counts those that were judged from samples of their data.
	Sampled int64
}

// NeedlessTransfer is one transfer that was not needed. Its Command is NoCommand for
// the data of CL_MEM_COPY_HOST_PTR.
type NeedlessTransfer struct {
	Kind NeedlessKind
	Example
}

// moved is one transfer.
type moved struct {
	example Example
	stack   trace.StackID
	bytes   uint64
	took    time.Duration
	counted bool
}

// segment is a range whose last use was a transfer, or a read after one.
type segment struct {
	offset, size uint64
	// hash is 0 if the contents are not known.
	hash uint64
	// unread is set while nothing has read the upload, and fetched if the host has
	// downloaded what the range holds.
	unread, fetched bool
	// mayDiffer is set if a kernel may have written the range since hash was taken.
	mayDiffer bool
	upload    moved
}

func (s *segment) overlaps(a trace.Access) bool {
	return a.Size == 0 || s.offset < a.Offset+a.Size && a.Offset < s.offset+s.size
}

func (s *segment) within(a trace.Access) bool {
	return a.Use&trace.Partial == 0 && a.Offset <= s.offset && s.offset+s.size <= a.Offset+a.Size
}

// contents is the state of one memory object that owns its bytes.
type contents struct {
	row  *BufferRow
	size uint64
	// hidden is set if the host or a kernel can use it without a command that names it.
	hidden bool
	// staging is set if the host may go on using it as its own pinned memory.
	staging bool
	// hasParts is set if a sub-buffer or an image has been made from it.
	hasParts bool
	segments []segment
	epoch    int64

	// uploaded and kernelWrote say what has ever happened to it. A copy or a fill
	// counts as a kernel. surelyWritten leaves out the kernels that only may have written it.
	uploaded, kernelWrote, surelyWritten bool
	// launched is set once it has been a kernel's argument.
	launched bool
	// deferred is why the data of CL_MEM_COPY_HOST_PTR were needless, until a command
	// has used them: the driver may send them only then.
	deferred NeedlessKind

	// readEmpty is set once a kernel has read it before anything wrote it.
	readEmpty bool
	// result is nil unless it uses the host's memory.
	result *hostResult

	bornRound int64
	reused    bool
}

// firstUpload is an upload into a new buffer.
type firstUpload struct {
	hash, bytes uint64
	into        *contents
}

// firstUploads are the latest ones of a stack that differ, the newest first. One line
// may create a buffer for each of a kernel's inputs.
type firstUploads [4]firstUpload

// add returns the buffer that last got the same bytes, or nil.
func (all *firstUploads) add(u firstUpload) (earlier *contents) {
	i := slices.IndexFunc(all[:], func(other firstUpload) bool { return other.hash == u.hash && other.bytes == u.bytes })
	if i >= 0 {
		earlier = all[i].into
	} else {
		i = len(all) - 1
	}
	copy(all[1:], all[:i])
	all[0] = u
	return earlier
}

// sentBefore notes an upload, and returns the earlier buffer if it is the first one into c
// and its stack has sent the same bytes to another new buffer, which a kernel has used since.
// Otherwise it returns nil: a program may need several buffers with the same start values.
func (d *dataFlow) sentBefore(c *contents, stack trace.StackID, hash, bytes uint64) *contents {
	if c.uploaded || c.kernelWrote || stack == 0 || hash == 0 {
		return nil
	}
	all := d.firstUploads[stack]
	if all == nil {
		all = &firstUploads{}
		d.firstUploads[stack] = all
	}
	if earlier := all.add(firstUpload{hash, bytes, c}); earlier != nil && earlier.launched {
		return earlier
	}
	return nil
}

func (d *dataFlow) upload(c *contents, a trace.Access, f trace.Fingerprint, m moved) NeedlessKind {
	kind := Needed
	exact := a.Use&trace.Partial == 0 && !c.hidden
	held, earlier := c.withHash(f.Hash, a), d.sentBefore(c, m.stack, f.Hash, a.Size)
	switch {
	case !exact || f.Hash == 0:
	case held != nil && !held.mayDiffer:
		kind = RepeatedUpload
	case f.Pattern != 0 && a.Size >= minConstantBytes:
		kind = ConstantUpload
	case earlier != nil && !earlier.kernelWrote:
		kind = RepeatedToNewBuffer
	case held != nil || earlier != nil && !earlier.surelyWritten:
		kind = RepeatedUnlessChanged
	}
	c.uploaded = true
	if m.counted {
		c.row.Uploaded += m.bytes
	}
	if d.charge(kind, c, m, !f.Whole); kind == RepeatedUpload {
		return kind
	}
	if d.overwrite(c, a); exact {
		c.add(segment{offset: a.Offset, size: a.Size, hash: f.Hash, unread: kind == Needed || kind == RepeatedUnlessChanged, upload: m})
	}
	return kind
}

func (d *dataFlow) download(c *contents, a trace.Access, f trace.Fingerprint, m moved, mapFlags uint8) {
	if m.counted {
		c.row.Downloaded += m.bytes
	}
	if mapFlags == trace.MapWrite {
		d.charge(FetchForWriting, c, m, false)
	}
	if c.read(a); a.Use&trace.Partial != 0 || c.hidden {
		return
	}
	i := slices.IndexFunc(c.segments, func(s segment) bool { return s.offset == a.Offset && s.size == a.Size })
	if i < 0 {
		c.add(segment{offset: a.Offset, size: a.Size})
		i = len(c.segments) - 1
	}
	s := &c.segments[i]
	if s.fetched && mapFlags == 0 {
		d.charge(RepeatedDownload, c, m, false)
	}
	if s.fetched = mapFlags == 0; f.Hash != 0 {
		s.hash, s.mayDiffer = f.Hash, false
	}
}

// withHash returns the segment of exactly this range with these contents, or nil.
func (c *contents) withHash(hash uint64, a trace.Access) *segment {
	for i := range c.segments {
		if s := &c.segments[i]; s.hash == hash && s.offset == a.Offset && s.size == a.Size {
			return s
		}
	}
	return nil
}

func (c *contents) add(s segment) {
	if len(c.segments) == maxSegments {
		c.segments = slices.Delete(c.segments, 0, 1)
	}
	c.segments = append(c.segments, s)
}

func (c *contents) read(a trace.Access) {
	for i := range c.segments {
		if s := &c.segments[i]; s.overlaps(a) {
			s.unread = false
		}
	}
}

// overwrite is for a transfer or a fill.
func (d *dataFlow) overwrite(c *contents, a trace.Access) {
	c.segments = slices.DeleteFunc(c.segments, func(s segment) bool {
		if s.unread && s.within(a) {
			d.charge(UnreadUpload, c, s.upload, false)
		}
		return s.overlaps(a)
	})
}

// kernelUses is for an argument of a launch with so many work-items.
func (d *dataFlow) kernelUses(c *contents, a trace.Access, items uint64) {
	if c.launched = true; a.Use&trace.Reads != 0 {
		c.read(a)
	}
	if a.Use&trace.Writes == 0 {
		return
	}
	if a.Use&trace.SurelyWrites == 0 {
		c.mayBeWritten(a)
		return
	}
	c.written()
	writesAll := items >= a.Size/4
	c.segments = slices.DeleteFunc(c.segments, func(s segment) bool {
		if s.unread && writesAll && s.overlaps(a) && s.size >= a.Size {
			d.charge(UploadToOutput, c, s.upload, false)
		}
		return s.overlaps(a)
	})
}

func (c *contents) written() { c.kernelWrote, c.surelyWritten = true, true }

func (c *contents) mayBeWritten(a trace.Access) {
	c.kernelWrote = true
	for i := range c.segments {
		if s := &c.segments[i]; s.overlaps(a) {
			s.unread, s.fetched, s.mayDiffer = false, false, true
		}
	}
}

func (d *dataFlow) freed(c *contents) {
	for _, s := range c.segments {
		if s.unread && !c.staging && c.epoch == d.epoch {
			d.charge(UnreadUpload, c, s.upload, false)
		}
	}
	c.segments = nil
}

func (d *dataFlow) charge(kind NeedlessKind, c *contents, m moved, sampled bool) {
	if kind == Needed || !m.counted {
		return
	}
	n := &d.needless[kind]
	n.Add(m.example)
	d.found = append(d.found, NeedlessTransfer{kind, m.example})
	n.Bytes, n.Time = n.Bytes+m.bytes, n.Time+m.took
	if n.Sites.Add(m.stack, m.took); sampled {
		n.Sampled++
	}
	if kind == RepeatedUnlessChanged {
		return
	}
	if c.row.Needless += m.bytes; m.example.Command == trace.NoCommand {
		return
	}
	if len(d.commands[0]) == maxNeedlessCommands/2 {
		d.commands[0], d.commands[1] = map[trace.CommandID]NeedlessKind{}, d.commands[0]
	}
	d.commands[0][m.example.Command] = kind
}

// Needless returns the needless transfers of one kind since the last change of a setting.
func (a *Analysis) Needless(kind NeedlessKind) *Needless { return &a.data.needless[kind] }

// NeedlessAs says why a command was needless. It remembers at least the latest 65,536.
func (a *Analysis) NeedlessAs(id trace.CommandID) NeedlessKind {
	return max(a.data.commands[0][id], a.data.commands[1][id])
}
