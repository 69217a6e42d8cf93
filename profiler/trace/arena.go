package trace

import "slices"

const arenaChunk = 1 << 16

// maxSpareArenaChunks is about as many chunks as one fold drops.
const maxSpareArenaChunks = 4

// arena holds the variable-length parts of commands and calls. A reference has the
// number of a chunk, modulo 65,536, in its high half.
type arena struct {
	chunks  []arenaWords
	dropped uint16
	spare   [][]uint64 // of dropped chunks
}

type arenaWords struct {
	words  []uint64
	latest Time // of the last record that refers to this chunk
}

// add stores fewer than arenaChunk words and returns a reference, never 0.
func (a *arena) add(words []uint64, at Time) uint32 {
	if n := len(a.chunks); n == 0 || len(a.chunks[n-1].words)+len(words) >= arenaChunk {
		a.addChunk()
	}
	chunk := &a.chunks[len(a.chunks)-1]
	ref := uint32(a.lastChunk())*arenaChunk + uint32(len(chunk.words))
	chunk.words = append(append(chunk.words, uint64(len(words))), words...)
	chunk.latest = max(chunk.latest, at)
	return ref
}

func (a *arena) lastChunk() uint16 { return a.dropped + uint16(len(a.chunks)-1) }

func (a *arena) addChunk() {
	var words []uint64
	if n := len(a.spare); n > 0 {
		words, a.spare = a.spare[n-1][:1], a.spare[:n-1]
	} else {
		words = make([]uint64, 1, arenaChunk)
	}
	a.chunks = append(a.chunks, arenaWords{words: words})
}

// get returns nil for 0 and for words that were folded away.
func (a *arena) get(ref uint32) []uint64 {
	n := int(uint16(ref/arenaChunk) - a.dropped)
	if ref == 0 || n >= len(a.chunks) {
		return nil
	}
	words := a.chunks[n].words[ref%arenaChunk:]
	return words[1 : 1+words[0]]
}

// share reports whether ref holds these words and can serve another record.
func (a *arena) share(ref uint32, words []uint64, at Time) bool {
	if ref == 0 || uint16(ref/arenaChunk) != a.lastChunk() {
		return false
	}
	held, from := a.chunks[len(a.chunks)-1].words, int(ref%arenaChunk)+1
	return from+len(words) <= len(held) && held[from-1] == uint64(len(words)) && slices.Equal(held[from:][:len(words)], words) && a.use(ref, at)
}

// use reports whether a reference that is in use can serve another record. Only the last
// chunk is shared, so that the others can be dropped in order.
func (a *arena) use(ref uint32, at Time) bool {
	if uint16(ref/arenaChunk) != a.lastChunk() {
		return false
	}
	chunk := &a.chunks[len(a.chunks)-1]
	chunk.latest = max(chunk.latest, at)
	return true
}

func (a *arena) dropBefore(cut Time) {
	for len(a.chunks) > 1 && a.chunks[0].latest < cut {
		if len(a.spare) < maxSpareArenaChunks {
			a.spare = append(a.spare, a.chunks[0].words)
		}
		a.chunks[0] = arenaWords{}
		a.chunks = a.chunks[1:]
		a.dropped++
	}
}
