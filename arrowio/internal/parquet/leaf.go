package parquet

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// leafColumn is a batch's values of one leaf, of which only those that are asked for are decoded. That is late
// materialization. Outside lists it has the batch's rows, all in one page. In a list its rows are the elements.
type leafColumn struct {
	reader    *reader
	index     int // of its column in the batch
	node      *node
	list      *branch // the nearest that it is in, or nil
	cursor    *cursor
	batchRows int

	// behind counts the batches' rows that a leaf in a list has still to pass, since nothing read them.
	behind           int
	located, opened  bool
	defined, repeats []byte
	// first and present are the place and the number of the rows' values in the page.
	first, present int
	// spanning has the levels and values instead, if they do not lie in one page.
	spanning spanning

	rows int
	// valid is empty if no row is NULL.
	valid []byte
	// places has each row's code, or if some rows of a page with no codes are NULL, its place among those values.
	places           []int32
	expanded, picked []int32
	bytes            []byte
}

type spanning struct {
	used             bool
	defined, repeats []byte
	values, part     vector.Spare
}

// begin starts on the next rows.
func (f *leafColumn) begin(rows int) {
	f.batchRows = rows
	f.located = false
	f.opened = false
	f.spanning.used = false
}

// end passes the rows, whether or not they were read.
func (f *leafColumn) end() {
	if f.list == nil {
		f.cursor.level += f.batchRows
	} else if !f.located {
		f.behind += f.batchRows
	}
}

// locate finds the levels and the values of the batch.
func (f *leafColumn) locate() (err error) {
	c := f.cursor
	switch {
	case f.located:
		return nil
	case f.list != nil:
		err = f.locateElements()
	default:
		if err = c.ready(); err == nil {
			f.first, f.present, f.places, err = c.values(c.level, c.level+f.batchRows)
		}
	}
	f.located = err == nil
	return err
}

func (f *leafColumn) locateElements() error {
	c, s := f.cursor, &f.spanning
	if f.behind > 0 {
		if err := c.eachPart(f.behind, func(int, int, bool) error { return nil }); err != nil {
			return err
		}
		f.behind = 0
	}
	return c.eachPart(f.batchRows, func(from, to int, isLast bool) (err error) {
		f.defined, f.repeats = c.defined[from:to], c.repeats[from:to]
		if f.first, f.present, f.places, err = c.values(from, to); err != nil || isLast && !s.used {
			return err
		}
		if !s.used {
			s.used = true
			s.defined = s.defined[:0]
			s.repeats = s.repeats[:0]
			s.values.Get().Reset(f.Class(), 0)
		}
		if c.coded {
			s.part.Get().Take(&c.dictionary.Entries, f.places)
		} else if err := f.node.leaf.decode(s.part.Get(), &c.stored, f.first, f.present, nil); err != nil {
			return err
		}
		s.values.Get().Append(s.part.Get())
		s.defined, s.repeats = append(s.defined, f.defined...), append(s.repeats, f.repeats...)
		f.defined, f.repeats, f.present, f.places = s.defined, s.repeats, s.values.Get().Len(), nil
		return nil
	})
}

// levels returns those of the batch. Either is empty if it is all zeros, and the first if no value is NULL, too.
func (f *leafColumn) levels() (defined, repeats []byte, err error) {
	c := f.cursor
	err = f.locate()
	switch {
	case err != nil || f.list != nil:
		return f.defined, f.repeats, err
	case len(c.defined) > 0:
		return c.defined[c.level:][:f.batchRows], nil, nil
	case len(c.valid) == 0:
		return nil, nil, nil
	}
	f.bytes = vector.Resized(f.bytes, f.batchRows)
	for i := range f.bytes {
		f.bytes[i] = c.valid[(c.level+i)/8] >> ((c.level + i) % 8) & 1
	}
	return f.bytes, nil, nil
}

func (f *leafColumn) isCoded() bool { return f.cursor.coded && !f.spanning.used }

func (f *leafColumn) open() (err error) {
	if err := f.locate(); err != nil {
		return err
	}
	if f.rows, err = f.list.elements(f.batchRows); err != nil {
		return err
	}
	f.valid = f.valid[:0]
	if f.present != f.rows {
		err = f.findNulls()
	}
	f.opened = err == nil
	return err
}

// findNulls spreads the places of the values over the rows.
func (f *leafColumn) findNulls() error {
	c := f.cursor
	if f.list == nil {
		f.valid = vector.Resized(f.valid, (f.rows+7)/8)
		bitutil.CopyBitmap(c.valid, c.level, f.rows, f.valid, 0)
	} else {
		least, _ := f.list.slotLevels()
		f.bytes = vector.Resized(f.bytes, len(f.defined)+1)
		rows := 0
		for _, level := range f.defined {
			f.bytes[rows] = level
			rows += int(isSlot(level, 0, least, 0))
		}
		if rows != f.rows {
			return errLevels
		}
		f.valid = markDefined(f.valid, f.bytes[:rows], f.node.defined)
	}
	filler := int32(c.size)
	if !f.isCoded() {
		f.places, filler = vector.Ascending(f.present), 0
	}
	f.expanded = vector.Resized(f.expanded, f.rows)
	simd.Expand(f.expanded, f.places, f.valid, filler)
	f.places = f.expanded
	return nil
}

// markDefined returns the bitmap of the levels that reach one, reusing dst. It is empty if all do.
func markDefined(dst, levels []byte, least byte) []byte {
	dst = vector.Resized(dst, (len(levels)+7)/8)
	simd.AtLeast(dst, levels, least)
	if whole := len(levels) / 8; bytes.Count(dst[:whole], []byte{0xFF}) == whole && (whole == len(dst) || dst[whole] == 1<<(len(levels)%8)-1) {
		return dst[:0]
	}
	return dst
}

func (f *leafColumn) ready() bool {
	if !f.opened {
		f.reader.inColumn(f.index, func(*node) error { return f.open() })
	}
	return f.reader.failure == nil
}

func (f *leafColumn) Class() vector.Class { return f.node.typ.Class() }

// Codes leaves a failure to Select.
func (f *leafColumn) Codes() (*vector.Dictionary, []int32) {
	if !f.ready() || !f.isCoded() || !passCodes.On() {
		return nil, nil
	}
	return f.cursor.dictionary, f.places
}

// Narrow takes a plain page, whose values lie as Arrow's do if none is NULL.
func (f *leafColumn) Narrow() (narrow vector.Narrow, ok bool) {
	kind, c := f.node.typ.Kind, f.cursor
	if kind != types.KindBool && kind != types.KindInt && kind != types.KindDate || f.node.leaf.unsigned || f.node.leaf.unknown != "" {
		return narrow, false
	}
	if !f.ready() || c.coded || f.spanning.used || f.present != f.rows || f.rows == 0 {
		return narrow, false
	}
	switch stored := c.stored.Kind(); {
	case stored == encoding.Boolean && kind == types.KindBool:
		f.bytes = vector.Resized(f.bytes, (f.rows+7)/8)
		bitutil.CopyBitmap(c.stored.Boolean(), f.first, f.rows, f.bytes, 0)
		return vector.Narrow{Bits: f.bytes}, true
	case stored == encoding.Int32 && kind != types.KindBool:
		shorts := c.stored.Int32()[f.first:][:f.rows]
		return vector.Narrow{Shorts: shorts}, kind == types.KindInt || records.AreDates(shorts, &f.bytes)
	}
	return narrow, false
}

func (f *leafColumn) Select(picks []int32, out *vector.Vector) (*vector.Vector, error) {
	if f.ready() {
		f.reader.inColumn(f.index, func(*node) error { return f.read(out, picks) })
	}
	return out, f.reader.failure
}

func (f *leafColumn) read(out *vector.Vector, picks []int32) error {
	c, places := f.cursor, f.places
	switch {
	case places == nil && picks == nil && f.spanning.used:
		places = vector.Ascending(f.rows)
	case places == nil:
		places = picks
	case picks != nil:
		f.picked = vector.Gather(f.picked, places, picks)
		places = f.picked
	}
	switch {
	case f.isCoded():
		out.Take(&c.dictionary.Entries, places)
		return nil
	case f.present == 0:
		out.Reset(f.Class(), len(places))
		out.Clear(0)
		return nil
	case f.spanning.used:
		out.Take(f.spanning.values.Get(), places)
	default:
		if err := f.node.leaf.decode(out, &c.stored, f.first, f.present, places); err != nil {
			return err
		}
	}
	if len(f.valid) > 0 {
		out.SetValidity(f.valid, picks)
	}
	return nil
}

var passCodes = fastpath.New("parquet: pass dictionary codes")
