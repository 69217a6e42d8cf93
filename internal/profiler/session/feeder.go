package session

import (
	"io"
	"slices"

	"clscope/internal/profiler/capture"
	"clscope/internal/profiler/profile"
	"clscope/internal/profiler/wire"
)

// maxBacklog is the memory for batches that await analysis: some millions of
// commands. Past it, draining waits for the analysis and the rings may drop.
const maxBacklog = 24 << 20

// feeder passes batches to the profile. Analysing costs several times as much as
// compressing, so while a ring is filling up, batches are set aside compressed.
type feeder struct {
	source *profile.Source
	err    error

	// These are set while there is a backlog.
	writer  *capture.Writer
	reader  *capture.Reader
	backlog chunks
	words   []uint64
}

func (f *feeder) lagging() bool { return f.writer != nil }

func (f *feeder) add(batch wire.Batch, pressed bool) {
	if f.err != nil {
		return
	}
	if !pressed && !f.lagging() {
		f.err = f.source.Feed(batch)
		return
	}
	if !f.lagging() {
		f.writer = capture.NewWriter(&f.backlog, 0)
		if f.reader, f.err = capture.NewReader(&f.backlog); f.err != nil {
			return
		}
	}
	for f.err = f.writer.Add(batch); f.backlog.size > maxBacklog && f.lagging(); {
		f.catchUp()
	}
}

// catchUp analyses one chunk of the backlog.
func (f *feeder) catchUp() {
	last := f.backlog.size == 0
	if last && f.err == nil {
		f.err = f.writer.Flush()
	}
	var batch wire.Batch
	if f.err == nil {
		batch, f.err = f.reader.NextInto(f.words)
	}
	if f.words = batch.Words; f.err == nil {
		f.err = f.source.Feed(batch)
	}
	if last || f.err != nil {
		*f = feeder{source: f.source, err: f.err}
	}
}

// chunks is a queue of bytes that, unlike a bytes.Buffer, holds no more memory
// than it has content.
type chunks struct {
	queue [][]byte
	size  int
}

func (c *chunks) Write(p []byte) (int, error) {
	c.queue, c.size = append(c.queue, slices.Clone(p)), c.size+len(p)
	return len(p), nil
}

func (c *chunks) Read(p []byte) (int, error) {
	if c.size == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.queue[0])
	if c.queue[0], c.size = c.queue[0][n:], c.size-n; len(c.queue[0]) == 0 {
		c.queue[0], c.queue = nil, c.queue[1:]
	}
	return n, nil
}
