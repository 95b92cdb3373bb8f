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
	list      *nestedColumn // the innermost that it is in, or nil
	cursor    *cursor
	batchRows int

	// behind counts the batches' rows that a leaf in a list has still to pass, since nothing read them.
	behind                 int
	located, opened        bool
	definition, repetition []byte
	// first and present are the place and the number of the rows' values in the page.
	first, present int
	// spanning has the levels and values instead, if they do not lie in one page.
	spanning spanning

	rows int
	// valid is empty if no row is NULL.
	valid []byte
	// places has each row's code, or if some rows of a page with no codes are NULL, its place among those values.
	places             []int32
	expanded, selected []int32
	bytes              []byte
}

// spanning gathers the levels and values of rows that go on from one page to the next.
type spanning struct {
	used                   bool
	definition, repetition []byte
	values, part           vector.Spare
}

// begin starts on the next rows.
func (l *leafColumn) begin(rows int) {
	l.batchRows = rows
	l.located = false
	l.opened = false
	l.spanning.used = false
}

// end passes the rows, whether or not they were read.
func (l *leafColumn) end() {
	if l.list == nil {
		l.cursor.level += l.batchRows
	} else if !l.located {
		l.behind += l.batchRows
	}
}

// locate finds the levels and the values of the batch.
func (l *leafColumn) locate() (err error) {
	c := l.cursor
	switch {
	case l.located:
		return nil
	case l.list != nil:
		err = l.locateElements()
	default:
		if err = c.loadPage(); err == nil {
			l.first, l.present, l.places, err = c.values(c.level, c.level+l.batchRows)
		}
	}
	l.located = err == nil
	return err
}

func (l *leafColumn) locateElements() error {
	c, s := l.cursor, &l.spanning
	if l.behind > 0 {
		if err := c.eachPart(l.behind, func(int, int, bool) error { return nil }); err != nil {
			return err
		}
		l.behind = 0
	}
	return c.eachPart(l.batchRows, func(from, to int, isLast bool) (err error) {
		l.definition, l.repetition = c.definition[from:to], c.repetition[from:to]
		if l.first, l.present, l.places, err = c.values(from, to); err != nil || isLast && !s.used {
			return err
		}
		if !s.used {
			s.used = true
			s.definition = s.definition[:0]
			s.repetition = s.repetition[:0]
			s.values.Get().Reset(l.Class(), 0)
		}
		if c.coded {
			s.part.Get().Take(&c.dictionary.Entries, l.places)
		} else if err := l.node.leaf.decode(s.part.Get(), &c.stored, l.first, l.present, nil); err != nil {
			return err
		}
		s.values.Get().Append(s.part.Get())
		s.definition = append(s.definition, l.definition...)
		s.repetition = append(s.repetition, l.repetition...)
		l.definition, l.repetition = s.definition, s.repetition
		l.present = s.values.Get().Len()
		l.places = nil
		return nil
	})
}

// levels returns those of the batch. Either is empty if it is all zeros, and the first if no value is NULL, too.
func (l *leafColumn) levels() (definition, repetition []byte, err error) {
	c := l.cursor
	err = l.locate()
	switch {
	case err != nil || l.list != nil:
		return l.definition, l.repetition, err
	case len(c.definition) > 0:
		return c.definition[c.level:][:l.batchRows], nil, nil
	case len(c.valid) == 0:
		return nil, nil, nil
	}
	l.bytes = vector.Resized(l.bytes, l.batchRows)
	for i := range l.bytes {
		l.bytes[i] = c.valid[(c.level+i)/8] >> ((c.level + i) % 8) & 1
	}
	return l.bytes, nil, nil
}

func (l *leafColumn) isCoded() bool { return l.cursor.coded && !l.spanning.used }

func (l *leafColumn) open() (err error) {
	if err := l.locate(); err != nil {
		return err
	}
	if l.rows, err = l.list.elements(l.batchRows); err != nil {
		return err
	}
	l.valid = l.valid[:0]
	if l.present != l.rows {
		err = l.findNulls()
	}
	l.opened = err == nil
	return err
}

// findNulls spreads the places of the values over the rows.
func (l *leafColumn) findNulls() error {
	c := l.cursor
	if l.list == nil {
		l.valid = vector.Resized(l.valid, (l.rows+7)/8)
		bitutil.CopyBitmap(c.valid, c.level, l.rows, l.valid, 0)
	} else {
		least, _ := l.list.slotLevels()
		l.bytes = vector.Resized(l.bytes, len(l.definition)+1)
		rows := 0
		for _, level := range l.definition {
			l.bytes[rows] = level
			rows += int(isSlot(level, 0, least, 0))
		}
		if rows != l.rows {
			return errLevels
		}
		l.valid = markDefined(l.valid, l.bytes[:rows], l.node.definition)
	}
	filler := int32(c.dictionarySize) // the code of NULL
	if !l.isCoded() {
		l.places = vector.Ascending(l.present)
		filler = 0
	}
	l.expanded = vector.Resized(l.expanded, l.rows)
	simd.Expand(l.expanded, l.places, l.valid, filler)
	l.places = l.expanded
	return nil
}

// markDefined returns the bitmap of the levels that reach one, reusing dst. It is empty if all do.
func markDefined(dst, levels []byte, least byte) []byte {
	dst = vector.Resized(dst, (len(levels)+7)/8)
	simd.AtLeast(dst, levels, least)
	whole := len(levels) / 8
	if bytes.Count(dst[:whole], []byte{0xFF}) == whole && (whole == len(dst) || dst[whole] == 1<<(len(levels)%8)-1) {
		return dst[:0]
	}
	return dst
}

// ready opens the batch's rows, and reports whether all has gone well.
func (l *leafColumn) ready() bool {
	if !l.opened {
		l.reader.inColumn(l.index, func(*node) error { return l.open() })
	}
	return l.reader.failure == nil
}

func (l *leafColumn) Class() vector.Class { return l.node.typ.Class() }

// Codes leaves a failure to Select.
func (l *leafColumn) Codes() (*vector.Dictionary, []int32) {
	if !l.ready() || !l.isCoded() || !passCodes.On() {
		return nil, nil
	}
	return l.cursor.dictionary, l.places
}

// Narrow takes a plain page, whose values lie as Arrow's do if none is NULL.
func (l *leafColumn) Narrow() (narrow vector.Narrow, ok bool) {
	kind, c := l.node.typ.Kind, l.cursor
	if kind != types.KindBool && kind != types.KindInt && kind != types.KindDate || l.node.leaf.unsigned || l.node.leaf.refusal != "" {
		return narrow, false
	}
	if !l.ready() || c.coded || l.spanning.used || l.present != l.rows || l.rows == 0 {
		return narrow, false
	}
	switch physical := c.stored.Kind(); {
	case physical == encoding.Boolean && kind == types.KindBool:
		l.bytes = vector.Resized(l.bytes, (l.rows+7)/8)
		bitutil.CopyBitmap(c.stored.Boolean(), l.first, l.rows, l.bytes, 0)
		return vector.Narrow{Bits: l.bytes}, true
	case physical == encoding.Int32 && kind != types.KindBool:
		shorts := c.stored.Int32()[l.first:][:l.rows]
		return vector.Narrow{Shorts: shorts}, kind == types.KindInt || records.AreDates(shorts, &l.bytes)
	}
	return narrow, false
}

func (l *leafColumn) Select(selection []int32, out *vector.Vector) (*vector.Vector, error) {
	if l.ready() {
		l.reader.inColumn(l.index, func(*node) error { return l.read(out, selection) })
	}
	return out, l.reader.failure
}

func (l *leafColumn) read(out *vector.Vector, selection []int32) error {
	c, places := l.cursor, l.places
	switch {
	case places == nil && selection == nil && l.spanning.used:
		places = vector.Ascending(l.rows)
	case places == nil:
		places = selection
	case selection != nil:
		l.selected = vector.Gather(l.selected, places, selection)
		places = l.selected
	}
	switch {
	case l.isCoded():
		out.Take(&c.dictionary.Entries, places)
		return nil
	case l.present == 0:
		out.Reset(l.Class(), len(places))
		out.Clear(0)
		return nil
	case l.spanning.used:
		out.Take(l.spanning.values.Get(), places)
	default:
		if err := l.node.leaf.decode(out, &c.stored, l.first, l.present, places); err != nil {
			return err
		}
	}
	if len(l.valid) > 0 {
		out.SetValidity(l.valid, selection)
	}
	return nil
}

var passCodes = fastpath.New("parquet: pass dictionary codes")
