// Package rowio is the engine's side of the rows that mappers and reducers read and write.
//
// A tuple.Row, Group or Writer is the type of that name here under other methods. The engine converts between the two at
// no cost, and users see nothing of vectors.
package rowio

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Input is what is known of one input's rows. Handles tell inputs apart by its address.
type Input struct {
	types.NamedSchema
	// AllNames has those of all the inputs that the user's code is given.
	AllNames []string
}

// Index returns the place of the named field. It panics if there is none.
func (in *Input) Index(name string) int {
	for i := range in.Schema {
		if in.Schema[i].Name == name {
			return i
		}
	}
	i := in.Schema.Find(name, nil)
	if i < 0 {
		panic(diag.User("%s has no field %s", in.Name, name).Suggest(name, in.Schema.Names()))
	}
	return i
}

// Cursor is the columns of one input, and a place in them.
type Cursor struct {
	*Input
	Columns []*vector.Vector
	Row     int
	// Decoder is the *govalue.RowDecoder that was last used.
	Decoder any

	stamp uint64 // of the Row that is valid, or 0
	clock uint64 // the last stamp that was given out
	texts govalue.TextSlab
}

// NewCursor returns one for a mapper's input.
func NewCursor(input types.NamedSchema) *Cursor {
	return &Cursor{Input: &Input{input, []string{input.Name}}}
}

// MoveTo returns a row of the columns, which is valid until the next move or [Cursor.Expire].
func (c *Cursor) MoveTo(row int) Row {
	c.Row = row
	c.clock++
	c.stamp = c.clock
	return Row{c, c.stamp}
}

// Expire ends the life of the current row.
func (c *Cursor) Expire() { c.stamp = 0 }

// Keep returns a copy of text that stays valid. Short ones share a small chunk of memory.
func (c *Cursor) Keep(text string) string { return vector.Borrow(c.texts.Copy(text)) }

// Clone returns a copy of the current row that stays valid for good.
func (c *Cursor) Clone() Row {
	clone := &Cursor{Input: c.Input, Columns: make([]*vector.Vector, len(c.Columns))}
	for i, column := range c.Columns {
		clone.Columns[i] = new(vector.Vector)
		clone.Columns[i].Save(column, c.Row)
	}
	return clone.MoveTo(0)
}

// Row is a cursor at one moment. Its stamp shows whether the cursor has moved on since.
type Row struct {
	cursor *Cursor
	stamp  uint64
}

// Cursor returns the row's cursor. It panics if that has moved on.
func (r Row) Cursor() *Cursor {
	if r.cursor == nil || r.cursor.stamp != r.stamp {
		panic(staleRow())
	}
	return r.cursor
}

// staleRow is apart so that its callers can be inlined.
//
//go:noinline
func staleRow() error {
	return diag.User("a row was used after its turn").WithHint("keep its values, or its Clone")
}
