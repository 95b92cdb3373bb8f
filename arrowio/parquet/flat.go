package parquet

import (
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/tuple/vector"
)

// flatColumn is the rows of a batch in a leaf that is not nested. They are all in one page, of which only those
// that are asked for are decoded. That is late materialization.
type flatColumn struct {
	reader *reader
	index  int // in the batch
	cursor *cursor
	rows   int
	opened bool

	// valid is empty if no row is NULL.
	valid []byte
	// first and present are the place and the number of the rows' values in the page.
	first, present int
	// places has each row's code, or if some rows of a page with no codes are NULL, its place among those values.
	places           []int32
	expanded, picked []int32
}

// begin starts on the next rows.
func (f *flatColumn) begin(rows int) { f.rows, f.opened = rows, false }

// end passes the rows, whether or not they were read.
func (f *flatColumn) end() { f.cursor.level += f.rows }

func (f *flatColumn) open() (err error) {
	c := f.cursor
	if err := c.ready(); err != nil {
		return err
	}
	skipped := c.present(c.node, c.counted, c.level)
	f.first, f.present = c.value+skipped, c.present(c.node, c.level, c.level+f.rows)
	c.counted, c.value = c.level+f.rows, f.first+f.present
	f.opened, f.valid, f.places = true, f.valid[:0], nil

	filler := int32(0)
	if c.coded {
		if err := c.codes.skip(skipped); err != nil {
			return err
		}
		if f.places, err = c.readCodes(f.present); err != nil {
			return err
		}
		filler = int32(c.size)
	}
	if f.present == f.rows {
		return nil
	}
	f.valid, f.expanded = vector.Resized(f.valid, (f.rows+7)/8), vector.Resized(f.expanded, f.rows)
	bitutil.CopyBitmap(c.valid, c.level, f.rows, f.valid, 0)
	if !c.coded {
		f.places = vector.Ascending(f.present)
	}
	simd.Expand(f.expanded, f.places, f.valid, filler)
	f.places = f.expanded
	return nil
}

func (f *flatColumn) ready() bool {
	if !f.opened {
		f.reader.inColumn(f.index, func(*node) error { return f.open() })
	}
	return f.reader.failure == nil
}

// Codes is that of a [vector.Deferred]. A failure is left to Read.
func (f *flatColumn) Codes() (*vector.Dictionary, []int32) {
	if !f.ready() || !f.cursor.coded || !passCodes.On() {
		return nil, nil
	}
	return f.cursor.dictionary, f.places
}

// Read is that of a [vector.Deferred].
func (f *flatColumn) Read(out *vector.Vector, picks []int32) error {
	if f.ready() {
		f.reader.inColumn(f.index, func(*node) error { return f.read(out, picks) })
	}
	return f.reader.failure
}

func (f *flatColumn) read(out *vector.Vector, picks []int32) error {
	c, places := f.cursor, f.places
	if places == nil {
		return c.node.leaf.decode(out, &c.stored, f.first, f.rows, picks)
	}
	if picks != nil {
		f.picked = vector.Picked(f.picked, places, picks)
		places = f.picked
	}
	switch {
	case c.coded:
		out.Take(&c.dictionary.Entries, places)
	case f.present == 0:
		out.Reset(c.node.typ.Class(), len(places))
		out.Clear(0)
	default:
		if err := c.node.leaf.decode(out, &c.stored, f.first, f.present, places); err != nil {
			return err
		}
		out.SetValidity(f.valid, picks)
	}
	return nil
}

var passCodes = fastpath.New("parquet: pass dictionary codes")
