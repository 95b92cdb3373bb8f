package shuffle

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
)

// Groups is consecutive rows of the sorted stream, unpacked and cut into groups.
//
// Groups are numbered from 1. Number 0 has no rows: it is room for a group that earlier rows began.
type Groups struct {
	Rows   int
	Ends   []int32          // by group: the number of rows up to its end
	Keys   []*vector.Vector // one for each key, with a row for each group
	Inputs []Members        // by rank
	// First and Last are the packed keys of the first and last group, which are equal only for equal groups.
	First, Last string
}

// Count returns the number of groups, with number 0.
func (g *Groups) Count() int { return len(g.Ends) }

// Members is one input's rows among [Groups].
type Members struct {
	Columns []*vector.Vector // common fields, order fields and payload
	Places  []int32          // by row: its place among the rows of all inputs
	Groups  []int32          // by row: its group
	at      []uint32
}

// Decoder unpacks sorted rows. It reuses its memory from call to call.
type Decoder struct {
	layout  *Layout
	groups  Groups
	common  []vector.Vector
	keys    []string
	changed []byte
	groupOf []int32
	at      []uint32
	starts  []uint32
}

// NewDecoder returns a decoder of rows with the given layout.
func NewDecoder(layout *Layout) *Decoder {
	d := &Decoder{layout: layout, common: make([]vector.Vector, len(layout.Common))}
	d.groups.Keys = newVectors(len(layout.Keys))
	for _, input := range layout.Inputs {
		d.groups.Inputs = append(d.groups.Inputs, Members{Columns: newVectors(len(layout.Common) + len(input.Order) + len(input.Payload))})
	}
	return d
}

func newVectors(n int) []*vector.Vector {
	vectors := make([]*vector.Vector, n)
	for i := range vectors {
		vectors[i] = new(vector.Vector)
	}
	return vectors
}

const cacheLine = 64

// Decode unpacks rows from to to. The caller may change the result, which is valid until the next
// call and points into rows.
func (d *Decoder) Decode(rows *Rows, from, to int) *Groups {
	var data []byte
	if from < to {
		data = rows.padded()
		for line := 0; line < min(rows.Bytes()/rows.Len()+cacheLine, 3*cacheLine); line += cacheLine {
			vector.Touch(data[line:], rows.keys[from:to])
		}
	}
	d.cutGroups(data, rows.keys[from:to])
	for i, field := range d.layout.Keys {
		field.Read(data, d.starts, d.groups.Keys[i])
		if from == to {
			d.groups.Keys[i].Resize(1)
			d.groups.Keys[i].Clear(0)
		}
	}
	for i, field := range d.layout.Common {
		field.Read(data, d.at, &d.common[i])
	}
	d.separateInputs(data)
	for rank, input := range d.layout.Inputs {
		members := &d.groups.Inputs[rank]
		columns := members.Columns
		for i := range d.common {
			columns[i].Take(&d.common[i], members.Places)
		}
		columns = columns[len(d.common):]
		for i, field := range input.Order {
			field.Read(data, members.at, columns[i])
		}
		if columns = columns[len(input.Order):]; len(columns) > 0 {
			sortkey.SkipPositions(data, members.at)
			if d.layout.Sliced {
				sortkey.SkipPositions(data, members.at)
			}
		}
		for i, class := range input.Payload {
			sortkey.ReadPayload(data, members.at, class, columns[i])
		}
	}
	return &d.groups
}

// cutGroups finds the groups. It leaves starts at each group's key, and at after each row's group key.
func (d *Decoder) cutGroups(data []byte, keys []uint32) {
	n := len(keys)
	d.keys, d.changed = vector.Resized(d.keys, n), vector.Resized(d.changed, n)
	d.at, d.groupOf = vector.Resized(d.at, n), vector.Resized(d.groupOf, n)
	text := vector.Borrow(data)
	groupKeys := d.keys
	at := d.at
	for i, key := range keys {
		_, _, groupEnd := bounds(data, key)
		groupKeys[i], at[i] = text[key:groupEnd], groupEnd
	}
	if n > 0 {
		d.changed[0] = 1
		simd.MarkUnequal(d.changed[1:], groupKeys[1:], groupKeys)
	}

	ends := vector.Resized(d.groups.Ends, n+1)
	groupOf := d.groupOf
	group := int32(0)
	ends[0] = 0
	for i, changed := range d.changed {
		group += int32(changed)
		groupOf[i], ends[group] = group, int32(i+1)
	}
	d.groups.Rows = n
	d.groups.Ends = ends[:group+1]
	d.starts = d.starts[:0]
	if n == 0 {
		return
	}
	d.groups.First, d.groups.Last = groupKeys[0], groupKeys[n-1]
	d.starts = append(d.starts, keys[0]) // group 0 reads as group 1
	for _, end := range ends[:group] {
		d.starts = append(d.starts, keys[end])
	}
}

func (d *Decoder) separateInputs(data []byte) {
	inputs, width := d.groups.Inputs, uint32(d.layout.rankBytes())
	if len(inputs) > 4 {
		d.separateMany(data, width)
		return
	}
	// A pass for each input takes no branch, which would often be mispredicted.
	n, groupOf := len(d.at), d.groupOf
	for rank := range inputs {
		members := &inputs[rank]
		places := vector.Resized(members.Places, n)
		groups := vector.Resized(members.Groups, n)
		at := vector.Resized(members.at, n)
		count := 0
		for i, place := range d.at {
			places[count] = int32(i)
			groups[count] = groupOf[i]
			at[count] = place + width
			if width == 0 {
				count++
			} else {
				count += int((uint32(data[place]^byte(rank)) - 1) >> 31)
			}
		}
		members.Places = places[:count]
		members.Groups = groups[:count]
		members.at = at[:count]
	}
}

func (d *Decoder) separateMany(data []byte, width uint32) {
	inputs := d.groups.Inputs
	for rank := range inputs {
		members := &inputs[rank]
		members.Places = members.Places[:0]
		members.Groups = members.Groups[:0]
		members.at = members.at[:0]
	}
	for i, place := range d.at {
		rank := 0
		for _, digit := range data[place : place+width] {
			rank = rank<<8 | int(digit)
		}
		members := &inputs[rank]
		members.Places, members.Groups = append(members.Places, int32(i)), append(members.Groups, d.groupOf[i])
		members.at = append(members.at, place+width)
	}
}
