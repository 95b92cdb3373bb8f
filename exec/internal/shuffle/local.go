package shuffle

import (
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
)

// Local sorts a few batches of a single input, in one worker's own memory.
type Local struct {
	encoder *encoder
	sorter  sortkey.Sorter
	rows    Rows
}

// NewLocal returns an empty sorter of rows with the given layout.
func NewLocal(layout *Layout, maxRow int) *Local {
	return &Local{encoder: newEncoder(layout, 0, maxRow)}
}

// Add takes a batch, and returns the size of all rows held.
func (l *Local) Add(batch *vector.Batch) (bytes int, err error) {
	err = l.encoder.encode(batch, func(rows *Rows) error {
		l.rows.addAll(rows)
		return nil
	})
	return l.rows.Bytes(), err
}

// Drain hands the rows to use in order, if there are any, and forgets them.
func (l *Local) Drain(use func(*Rows) error) error {
	if l.rows.Len() == 0 {
		return nil
	}
	defer l.rows.reset()
	l.sorter.Sort(l.rows.padded(), l.rows.keys)
	return use(&l.rows)
}
