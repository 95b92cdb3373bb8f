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
	picked              []int32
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
	p.LeftRows = lefts[:count]
	p.RightRows = matches[:count]
	p.wholeLeft = count == len(rights)
}

// Keep drops all but the picked pairs, which are in rising order.
func (p *Pairs) Keep(picks []int32) {
	for i, pick := range picks {
		p.LeftRows[i], p.RightRows[i] = p.LeftRows[pick], p.RightRows[pick]
	}
	p.wholeLeft = p.wholeLeft && len(picks) == p.Count() && len(picks) > 0
	p.LeftRows, p.RightRows = p.LeftRows[:len(picks)], p.RightRows[:len(picks)]
}

// Count returns the number of pairs.
func (p *Pairs) Count() int { return len(p.LeftRows) }

// CanFail is false.
func (*Pairs) CanFail() bool { return false }

// Column returns a column of Left, or past those one of Right.
func (p *Pairs) Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	column, rows := p.locate(index, picks)
	return column.Select(rows, scratch)
}

func (p *Pairs) codes(index int, picks []int32, scratch *[]int32) (*vector.Dictionary, []int32) {
	column, rows := p.locate(index, picks)
	return column.Codes(rows, scratch)
}

// locate returns a column, and its rows in the picked pairs. Those are nil if they are all of its rows.
func (p *Pairs) locate(index int, picks []int32) (*vector.Vector, []int32) {
	columns, rows := p.Left, p.LeftRows
	if index >= len(columns) {
		columns, rows, index = p.Right, p.RightRows, index-len(columns)
	} else if p.wholeLeft {
		return columns[index], picks
	}
	if picks != nil {
		p.picked = vector.Gather(p.picked, rows, picks)
		rows = p.picked
	}
	return columns[index], rows
}
