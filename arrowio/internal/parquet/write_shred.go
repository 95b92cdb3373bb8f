package parquet

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// slot is one value of a leaf to come: a row of the vector at hand, or -1 if a parent is NULL or empty.
type slot struct {
	row                    int32
	definition, repetition byte
}

// shredder takes columns apart into the values and levels of their leaves. That is Dremel's record shredding,
// the reverse of the example at [nestedColumn].
type shredder struct {
	chunks    []*chunkEncoder // by leaf
	leaf      int
	slots     []slot
	present   []int32
	values    vector.Vector
	intervals vector.Vector
	frames    []*frame
	depth     int // of frames, those in use
}

// write adds a column's rows to the chunks, which are those of its leaves.
func (s *shredder) write(t types.Type, column *vector.Vector) error {
	s.leaf = 0
	s.slots = vector.Resized(s.slots, column.Len())
	if t.Kind != types.KindOther && !column.HasNulls() {
		c := s.chunks[0]
		c.definition = append(c.definition, bytes.Repeat([]byte{1}, column.Len())...)
		return s.addValues(t, column)
	}
	for row := range s.slots {
		s.slots[row] = slot{row: int32(row)}
	}
	return s.shred(t, column, s.slots, 0, true)
}

// shred changes the slots that it is given.
func (s *shredder) shred(t types.Type, v *vector.Vector, slots []slot, depth byte, optional bool) (err error) {
	for i := 0; i < len(slots) && optional; i++ {
		if at := &slots[i]; at.row < 0 || v.IsNull(int(at.row)) {
			at.row = -1
		} else {
			at.definition++
		}
	}
	if element, ok := t.Element(); ok {
		work := s.push()
		defer s.pop()
		elements, offsets, err := work.parts.Elements(v, element.Class())
		if err != nil {
			return err
		}
		inner := work.slots[:0]
		for _, at := range slots {
			if at.row < 0 || offsets[at.row] == offsets[at.row+1] {
				inner = append(inner, slot{-1, at.definition, at.repetition})
				continue
			}
			for row := offsets[at.row]; row < offsets[at.row+1]; row, at.repetition = row+1, depth+1 {
				inner = append(inner, slot{row, at.definition + 1, at.repetition})
			}
		}
		work.slots = inner
		if t.IsMap() {
			return s.shredMembers(element, elements, inner, depth+1, false)
		}
		return s.shred(element, elements, inner, depth+1, true)
	}
	if _, ok := t.Members(); ok {
		return s.shredMembers(t, v, slots, depth, true)
	}
	c := s.chunks[s.leaf]
	s.present = s.present[:0]
	for _, at := range slots {
		c.definition, c.repetition = append(c.definition, at.definition), append(c.repetition, at.repetition)
		if at.row >= 0 {
			s.present = append(s.present, at.row)
		}
	}
	s.values.Take(v, s.present)
	return s.addValues(t, &s.values)
}

func (s *shredder) shredMembers(t types.Type, v *vector.Vector, slots []slot, depth byte, firstOptional bool) (err error) {
	members, _ := t.Members()
	work := s.push()
	defer s.pop()
	columns, err := work.parts.Members(v, members.Classes())
	for i := 0; i < len(columns) && err == nil; i++ {
		work.slots = append(work.slots[:0], slots...)
		err = s.shred(members[i].Type, columns[i], work.slots, depth, i > 0 || firstOptional)
	}
	return err
}

// frame is the working memory of one depth of nesting.
type frame struct {
	parts vector.Parts
	slots []slot
}

func (s *shredder) push() *frame {
	if s.depth == len(s.frames) {
		s.frames = append(s.frames, new(frame))
	}
	s.depth++
	return s.frames[s.depth-1]
}

func (s *shredder) pop() { s.depth-- }

// addValues gives the next leaf its values.
func (s *shredder) addValues(t types.Type, v *vector.Vector) error {
	c := s.chunks[s.leaf]
	s.leaf++
	if t.Kind != types.KindInterval {
		return c.add(v)
	}
	s.intervals.Reset(vector.String, v.Len())
	le := binary.LittleEndian
	for i, packed := range v.Wides {
		interval := vector.IntervalOf(packed)
		millis := interval.Micros / scalar.Millisecond
		if min(interval.Months, interval.Days, interval.Micros) < 0 || interval.Micros%scalar.Millisecond != 0 || millis > math.MaxUint32 {
			return diag.New(diag.ErrData, "Parquet cannot hold the interval %s in %s: its parts may not be negative, and its time is in milliseconds, up to 1,193 hours",
				scalar.Show(t, v, i), c.leaf.Path[0]).WithHint("cast it to string, or write an Arrow file")
		}
		raw := le.AppendUint32(le.AppendUint32(s.intervals.Room(12), uint32(interval.Months)), uint32(interval.Days))
		s.intervals.Strings[i] = s.intervals.Keep(le.AppendUint32(raw, uint32(millis)))
	}
	c.zoneMap.unordered = true
	return c.add(&s.intervals)
}
