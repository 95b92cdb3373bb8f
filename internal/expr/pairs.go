package expr

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Pairs is rows that are each made of a row of Left and one of Right. A negative row is all NULL.
// A column is gathered only if an expression reads it.
type Pairs struct {
	Left, Right         []*vector.Vector
	LeftRows, RightRows []int32
	selected            []int32
	wholeLeft           bool // the pairs have each row of Left once, in order
}

// Add lists one more pair.
func (p *Pairs) Add(left, right int32) {
	p.LeftRows, p.RightRows = append(p.LeftRows, left), append(p.RightRows, right)
}

// AddRun lists a row of Left with each row of Right from from to to.
func (p *Pairs) AddRun(left, from, to int32) {
	start, end := p.Count(), p.Count()+int(to-from)
	p.LeftRows, p.RightRows = vector.Resized(p.LeftRows, end), vector.Resized(p.RightRows, end)
	lefts, rights := p.LeftRows[start:end], p.RightRows[start:end]
	for i := range lefts {
		lefts[i], rights[i] = left, from+int32(i)
	}
}

// AddMatches starts the list with each row of Left and its row of Right, unless that is negative and pads is not set.
func (p *Pairs) AddMatches(rights []int32, pads bool) {
	lefts := vector.Resized(p.LeftRows, len(rights))
	matches := vector.Resized(p.RightRows, len(rights))
	count := 0
	always := int(simd.Bit(pads))
	for i, right := range rights {
		lefts[count], matches[count] = int32(i), right
		count += int(uint32(^right)>>31) | always
	}
	p.LeftRows, p.RightRows = lefts[:count], matches[:count]
	p.wholeLeft = count == len(rights)
}

// Keep drops all but the pairs of a selection vector.
func (p *Pairs) Keep(selection []int32) {
	for i, pair := range selection {
		p.LeftRows[i], p.RightRows[i] = p.LeftRows[pair], p.RightRows[pair]
	}
	p.wholeLeft = p.wholeLeft && len(selection) == p.Count() && len(selection) > 0
	p.LeftRows, p.RightRows = p.LeftRows[:len(selection)], p.RightRows[:len(selection)]
}

// Count returns the number of pairs.
func (p *Pairs) Count() int { return len(p.LeftRows) }

// CanFail is false.
func (*Pairs) CanFail() bool { return false }

// Column returns a column of Left, or past those one of Right.
func (p *Pairs) Column(index int, selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	column, rows := p.locate(index, selection)
	return column.Select(rows, scratch)
}

func (p *Pairs) codes(index int, selection []int32, scratch *[]int32) (*vector.Dictionary, []int32) {
	column, rows := p.locate(index, selection)
	return column.Codes(rows, scratch)
}

// locate returns a column, and its rows in the selected pairs. Those are nil if they are all of its rows.
func (p *Pairs) locate(index int, selection []int32) (*vector.Vector, []int32) {
	columns, rows := p.Left, p.LeftRows
	if index >= len(columns) {
		index -= len(columns)
		columns, rows = p.Right, p.RightRows
	} else if p.wholeLeft {
		return columns[index], selection
	}
	if selection != nil {
		p.selected = vector.Gather(p.selected, rows, selection)
		rows = p.selected
	}
	return columns[index], rows
}
