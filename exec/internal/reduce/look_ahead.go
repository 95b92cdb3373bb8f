package reduce

import (
	"context"
	"slices"
	"strings"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/vector"
)

// next(x) at a row near the end of a morsel may be in a later morsel. So a morsel whose last key goes on is held back until
// each input that is looked at has delivered its next row, or the key has ended. That is mostly the very next morsel. If
// it is not, the morsels wait on disk.

// heldMorsel is some sorted rows, with what follows them.
type heldMorsel struct {
	rows   *shuffle.Rows
	stored func([]byte) ([]byte, error) // in place of rows
	widest int
	// ahead has each read's value at its input's first later row with the last key. known is by input.
	ahead []vector.Vector
	known []bool
	open  bool // the last key may go on
}

// backlog is the morsels that are held back. They all end in one key.
type backlog struct {
	morsels []*heldMorsel
	key     string
}

// lookAhead finds the next row of an input. It is one worker's.
type lookAhead struct {
	*Program
	decoder *shuffle.Decoder
	// The first row of each input from some place on is known to be no earlier than its cursor.
	cursors []int
	values  []vector.Vector // by read
}

// outcome is what a search for an input's next row found.
type outcome uint8

const (
	found outcome = iota
	keyEnded
	rowsEnded
)

// seek makes l.values those of the first row that an input has from a place on, if all rows up to it have the key. It
// decodes twice as many rows each time, and returns where to start again.
func (l *lookAhead) seek(rows *shuffle.Rows, from, input int, key string) (_ outcome, at int) {
	for size := 1; from < rows.Len(); from, size = from+size, min(2*size, vector.BatchRows) {
		size = min(size, rows.Len()-from)
		groups := l.decoder.Decode(rows, from, from+size)
		members := &groups.Inputs[input]
		switch {
		case groups.First != key:
			return keyEnded, from
		case len(members.Groups) > 0 && members.Groups[0] == 1:
			for i, read := range l.Plan.Reads {
				if read.IsNext && read.Input == input {
					l.values[i].Save(l.decoded(groups, i))
				}
			}
			return found, from + int(members.Places[0])
		case groups.Count() > 2:
			return keyEnded, from + int(groups.Ends[1])
		}
	}
	return rowsEnded, from
}

// decoded returns where a read's value is for the first row of its input.
func (l *lookAhead) decoded(groups *shuffle.Groups, index int) (*vector.Vector, int) {
	input := l.Plan.Reads[index].Input
	columns := groups.Inputs[input].Columns
	if place := l.places[index]; place >= len(columns) {
		return groups.Keys[l.keyCopy[input][place-len(columns)]], 1
	}
	return columns[l.places[index]], 0
}

// settle sets the values of an input's reads in ahead to what was found, or to NULL.
func (l *lookAhead) settle(ahead, from []vector.Vector, input int, isFound bool) {
	for i, read := range l.Plan.Reads {
		switch {
		case !read.IsNext || read.Input != input:
		case isFound:
			ahead[i].Take(&from[i], vector.Ascending(1))
		default:
			ahead[i].Reset(read.Value.Type.Class(), 1)
			ahead[i].Clear(0)
		}
	}
}

// after sets ahead to what follows a batch, which ends at a place of a morsel and in a key.
func (l *lookAhead) after(p *heldMorsel, to int, key string, ahead []vector.Vector) {
	for _, input := range l.lookedAt {
		result, at := l.seek(p.rows, max(to, l.cursors[input]), input, key)
		l.cursors[input] = at
		if result == rowsEnded && p.open {
			l.settle(ahead, p.ahead, input, true)
		} else {
			l.settle(ahead, l.values, input, result == found)
		}
	}
}

// holdBack takes the next morsel, and returns those that can now be reduced.
func (l *lookAhead) holdBack(ctx context.Context, held *backlog, sorted *shuffle.Sorted, memory aggregate.Memory) (ready []*heldMorsel, err error) {
	for i := 0; i < len(l.lookedAt) && len(held.morsels) > 0; i++ {
		input := l.lookedAt[i]
		result, _ := l.seek(&sorted.Rows, 0, input, held.key)
		for j := len(held.morsels) - 1; j >= 0 && !held.morsels[j].known[input] && (result != rowsEnded || !sorted.CutAfter); j-- {
			l.settle(held.morsels[j].ahead, l.values, input, result == found)
			held.morsels[j].known[input] = true
		}
	}
	waits := func(p *heldMorsel) bool {
		return slices.ContainsFunc(l.lookedAt, func(input int) bool { return !p.known[input] })
	}
	for len(held.morsels) > 0 && !waits(held.morsels[0]) {
		ready, held.morsels = append(ready, held.morsels[0]), held.morsels[1:]
	}
	next := &heldMorsel{rows: &sorted.Rows, widest: sorted.Widest, open: sorted.CutAfter}
	switch {
	case !next.open:
		return append(ready, next), nil
	case sorted.Len() == 0:
		return ready, nil
	}
	next.ahead = make([]vector.Vector, len(l.Plan.Reads))
	next.known = make([]bool, len(l.Plan.Sources))
	held.key = strings.Clone(l.decoder.Decode(&sorted.Rows, sorted.Len()-1, sorted.Len()).Last)
	next.rows = sorted.Clone()
	held.morsels = append(held.morsels, next)
	if len(held.morsels) > 1 {
		next.stored, err = memory.Spill(ctx, next.rows.Packed())
		next.rows = nil
	}
	return ready, err
}

// load reads a morsel back, if it is on disk.
func (p *heldMorsel) load() error {
	if p.rows != nil {
		return nil
	}
	packed, err := p.stored(nil)
	if err == nil {
		p.rows = shuffle.RowsOf(packed)
	}
	return err
}
