package rowio

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Stream cuts chunks of sorted rows into the groups that a reducer reads. It pulls a chunk only when the reducer needs
// its rows, so a group may be larger than memory.
type Stream struct {
	inputs []*Cursor
	keys   Cursor
	next   func() (*vector.Chunk, bool)
	out    *Writers

	chunk        *vector.Chunk
	group, place int  // in chunk: the current group, and its first row that has not been taken
	ended        bool // the current group has no more rows, and chunk is at the one after it
	passed       bool // its one pass has begun
	groups       []Group
	wider        []Row // the keys of the open wider groups, widest first
}

// NewStream returns a stream of groups with the given keys and inputs.
func NewStream(keys types.Schema, inputs []types.NamedSchema) *Stream {
	s := apart(Stream{keys: Cursor{Input: keyInput(keys)}, chunk: noChunk(), ended: true})
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	for _, input := range inputs {
		s.inputs = append(s.inputs, apart(Cursor{Input: &Input{input, names}}))
	}
	return s
}

func keyInput(keys types.Schema) *Input { return &Input{Name: "the key", Schema: keys} }

func noChunk() *vector.Chunk { return &vector.Chunk{Ends: []int32{0}} }

// apart returns a copy of a value that shares no cache line with another. One goroutine may make the
// streams of several, and each writes to its own at every row.
func apart[T any](value T) *T {
	padded := &struct {
		_     cpu.CacheLinePad
		value T
		_     cpu.CacheLinePad
	}{value: value}
	return &padded.value
}

// Start makes the stream read the chunks that next returns, the last of which is not open. It stops with out's context.
func (s *Stream) Start(out *Writers, next func() (*vector.Chunk, bool)) {
	s.out = out
	s.next = next
}

// Stop ends the life of the current group.
func (s *Stream) Stop() { s.keys.Expire() }

// NextGroup passes over the rest of the current group, and returns the next, or nil if there is none.
func (s *Stream) NextGroup() *Group {
	for !s.ended {
		s.continues()
	}
	for s.group == len(s.chunk.Ends)-1 {
		if !s.load() {
			return nil
		}
	}
	s.CheckStopped()
	s.place = int(s.chunk.Ends[s.group])
	s.group++
	s.ended = false
	s.passed = false
	s.keys.Columns = s.chunk.Keys
	// Each group is a value of its own, so that one that is kept is seen to be stale.
	if len(s.groups) == cap(s.groups) {
		s.groups = make([]Group, 0, 32)
	}
	s.groups = append(s.groups, Group{s, s.keys.MoveTo(s.group).stamp})
	return &s.groups[len(s.groups)-1]
}

// load moves to the next chunk that has rows or ends a group.
func (s *Stream) load() bool {
	chunk, ok := s.next()
	for ok && len(chunk.Rows) == 0 && chunk.Open {
		chunk, ok = s.next()
	}
	if !ok {
		chunk = noChunk()
	}
	s.chunk = chunk
	s.group, s.place = 0, 0
	for i, columns := range chunk.Columns {
		s.inputs[i].Columns = columns
	}
	return ok
}

// HasRow reports whether the current group has another row, loading chunks as need be.
func (s *Stream) HasRow() bool {
	return !s.ended && (s.place < int(s.chunk.Ends[s.group]) || s.continues())
}

// continues reports whether the current group goes on in the next chunk, and if it may, loads that.
func (s *Stream) continues() bool {
	s.ended = true
	if s.group < len(s.chunk.Ends)-1 || !s.chunk.Open {
		return false
	}
	if s.keys.Row != 0 { // the key is in the chunk that is about to go
		s.keys.Columns = s.keys.Clone().cursor.Columns
		s.keys.Row = 0
	}
	if !s.load() {
		panic(errStopped)
	}
	if s.chunk.Continues {
		s.group = 1
		s.ended = false
	}
	return !s.ended
}

// TakeRows takes all of the group's rows in this chunk. Row i is rows[i] of cursors[inputs[i]].
func (s *Stream) TakeRows() (cursors []*Cursor, inputs []uint16, rows []int32) {
	start, end := s.place, int(s.chunk.Ends[s.group])
	s.place = end
	return s.inputs, s.chunk.Inputs[start:end], s.chunk.Rows[start:end]
}

// TakeRun takes the group's next rows in this chunk for as long as they are from one input.
func (s *Stream) TakeRun() (cursor *Cursor, first, count int) {
	start := s.place
	input := s.chunk.Inputs[start]
	for end := int(s.chunk.Ends[s.group]); s.place < end && s.chunk.Inputs[s.place] == input; {
		s.place++
	}
	return s.inputs[input], int(s.chunk.Rows[start]), s.place - start
}

// errStopped unwinds a reducer whose query has failed elsewhere, so that it never sees a group cut short.
var errStopped = diag.User("the query was stopped")

// CheckStopped unwinds the reducer if its query has ended.
func (s *Stream) CheckStopped() {
	if s.out.Context.Err() != nil {
		panic(errStopped)
	}
}

// MoveWiderGroups closes the wider groups that the current one is not in, and opens those that it is. From the key
// (2030, 5, 31) to (2030, 6, 1) it closes (2030, 5) and opens (2030, 6), while (2030) stays open.
func (s *Stream) MoveWiderGroups(onOpen, onClose func(keys Row) error) error {
	shared := 0
	for shared < len(s.wider) && s.wider[shared].cursor.Columns[shared].Compare(0, s.keys.Columns[shared], s.keys.Row) == 0 {
		shared++
	}
	err := s.CloseWiderGroups(onClose, shared)
	for width := shared + 1; width < len(s.keys.Schema) && err == nil; width++ {
		leading := Cursor{Input: keyInput(slices.Clip(s.keys.Schema[:width])), Columns: s.keys.Columns[:width], Row: s.keys.Row}
		s.wider = append(s.wider, leading.Clone())
		err = onOpen(s.wider[width-1])
	}
	return err
}

// CloseWiderGroups closes all but the given number of the widest.
func (s *Stream) CloseWiderGroups(onClose func(keys Row) error, kept int) (err error) {
	for ; len(s.wider) > kept && err == nil; s.wider = s.wider[:len(s.wider)-1] {
		err = onClose(s.wider[len(s.wider)-1])
	}
	return err
}

// Group is a stream at one group.
type Group struct {
	stream *Stream
	stamp  uint64 // of its key
}

// Key returns the group's keys. It panics if the stream has moved on.
func (g *Group) Key() Row {
	if g.stream == nil || g.stream.keys.stamp != g.stamp {
		panic(staleRow())
	}
	return Row{&g.stream.keys, g.stamp}
}

// BeginPass returns the stream for the one pass over the group's rows.
func (g *Group) BeginPass() *Stream {
	g.Key()
	if g.stream.passed {
		panic(diag.User("a group was read twice, but its rows stream past only once").WithHint("keep what you need from the first pass"))
	}
	g.stream.passed = true
	return g.stream
}
