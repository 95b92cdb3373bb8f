package tuple

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/pql/pql/internal/vector"
)

// Chunk is for the engine: consecutive rows of a sorted stream, cut into groups numbered from 1.
type Chunk struct {
	Keys    []*vector.Vector   // with a row for each group
	Columns [][]*vector.Vector // by input
	Ends    []int32            // by group: the rows up to its end
	Inputs  []uint16           // by row: its input
	Rows    []int32            // by row: its place in that input's columns
	// Continues is set if group 1 began in the chunk before, and Open if the last may go on in the next.
	Continues, Open bool
}

// Stream is for the engine. It hands the groups of chunks to a reducer.
type Stream struct {
	views []*view
	keys  view
	next  func() (*Chunk, bool)
	clock uint64
	out   *Writers

	chunk        *Chunk
	group, place int
	ended        bool // the current group has no more rows, and chunk is at the one after it
	passed       bool // its one pass has begun
	wider        []Row
}

// NewStream returns a stream of groups with the given keys and inputs.
func NewStream(keys Schema, inputs []Output) *Stream {
	s := apart(Stream{keys: view{shape: &shape{name: "the key", schema: keys}}, chunk: &Chunk{Ends: []int32{0}}})
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	for _, input := range inputs {
		s.views = append(s.views, apart(view{shape: &shape{input.Name, input.Schema, names}}))
	}
	return s
}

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

// load moves to the next chunk that has rows or ends a group.
func (s *Stream) load() bool {
	chunk, ok := s.next()
	for ok && len(chunk.Rows) == 0 && chunk.Open {
		chunk, ok = s.next()
	}
	if !ok {
		chunk = &Chunk{Ends: []int32{0}}
	}
	s.chunk, s.group, s.place = chunk, 0, 0
	for i, columns := range chunk.Columns {
		s.views[i].columns = columns
	}
	return ok
}

// hasRow reports whether the current group has another row, loading chunks as need be.
func (s *Stream) hasRow() bool {
	return !s.ended && (s.place < int(s.chunk.Ends[s.group]) || s.continues())
}

func (s *Stream) continues() bool {
	s.ended = true
	if s.group < len(s.chunk.Ends)-1 || !s.chunk.Open {
		return false
	}
	if s.keys.row != 0 { // the key is in the chunk that is about to go
		kept := Row{&s.keys, s.keys.stamp}.Clone().view
		s.keys.columns, s.keys.row = kept.columns, 0
	}
	if !s.load() {
		panic(errStopped)
	}
	if s.chunk.Continues {
		s.group, s.ended = 1, false
	}
	return !s.ended
}

// errStopped unwinds a reducer whose query has failed elsewhere, so that it never sees a group cut short.
var errStopped = misuse("the query was stopped")

// checkStopped unwinds the reducer if its query has ended.
func (s *Stream) checkStopped() {
	if s.out.Context.Err() != nil {
		panic(errStopped)
	}
}

// Reduce calls a reducer with each group of the chunks that next returns. The last chunk is not open.
// It leaves the wider groups open.
func (s *Stream) Reduce(reducer *Reducer, out *Writers, next func() (*Chunk, bool)) error {
	s.next = next
	s.out = out
	defer func() { s.keys.stamp = 0 }()
	return out.Call("the reducer", func() error {
		groups := make([]Group, 0, 32)
		for {
			for s.group == len(s.chunk.Ends)-1 {
				if !s.load() {
					return nil
				}
			}
			s.checkStopped()
			s.place = int(s.chunk.Ends[s.group])
			s.group = s.group + 1
			s.ended = false
			s.passed = false
			s.clock = s.clock + 1
			s.keys.columns = s.chunk.Keys
			s.keys.row = s.group
			s.keys.stamp = s.clock
			if err := s.moveWiderGroups(reducer, out); err != nil {
				return err
			}
			// Each group is a value of its own, so that one that is kept is seen to be stale.
			if len(groups) == cap(groups) {
				groups = make([]Group, 0, cap(groups))
			}
			groups = append(groups, Group{s, s.keys.stamp})
			if err := reducer.Reduce(&groups[len(groups)-1], out.Main()); err != nil || out.Err != nil {
				return err
			}
			for !s.ended {
				s.place = int(s.chunk.Ends[s.group])
				s.continues()
			}
		}
	})
}

// moveWiderGroups closes the wider groups that the current one is not in, and opens those that it is.
func (s *Stream) moveWiderGroups(reducer *Reducer, out *Writers) error {
	if !reducer.HasHooks() {
		return nil
	}
	shared := 0
	for shared < len(s.wider) && s.wider[shared].view.columns[shared].Compare(0, s.keys.columns[shared], s.keys.row) == 0 {
		shared++
	}
	err := s.CloseWiderGroups(reducer, out, shared)
	for width := shared + 1; width < len(s.keys.schema) && err == nil; width++ {
		leading := &view{shape: &shape{name: s.keys.name, schema: slices.Clip(s.keys.schema[:width])}, columns: s.keys.columns[:width], row: s.keys.row}
		s.wider = append(s.wider, Row{view: leading}.Clone())
		if reducer.Open != nil {
			err = reducer.Open(s.wider[width-1], out.Main())
		}
	}
	return err
}

// CloseWiderGroups closes all but the given number of the widest.
func (s *Stream) CloseWiderGroups(reducer *Reducer, out *Writers, kept int) (err error) {
	for ; len(s.wider) > kept && err == nil; s.wider = s.wider[:len(s.wider)-1] {
		if reducer.Close != nil {
			err = reducer.Close(s.wider[len(s.wider)-1], out.Main())
		}
	}
	return err
}
