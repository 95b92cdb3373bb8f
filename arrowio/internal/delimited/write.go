package delimited

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Writer reads the options of a style, and returns the function that lays out rows with them.
func Writer(style Style, r *option.Reader) func(types.Schema, *zone.Zone) (ordered.Format, error) {
	o := readShared(style, r)
	if style < Fixed {
		o.delimiter = cmp.Or(o.delimiter, style.usualDelimiter())
	}
	return func(schema types.Schema, z *zone.Zone) (f ordered.Format, err error) {
		if style == Lines && len(schema) != 1 || style == Fixed && len(schema) != len(o.positions)/2 {
			return f, diag.New(diag.ErrQuery, "the format has room for %s, but the query has %d", diag.Count(max(1, len(o.positions)/2), "field"), len(schema))
		}
		f.NewEncoder = func() ordered.Encoder { return newEncoder(&o, schema, z).encode }
		if o.header {
			names := slices.Clone(schema)
			batch := &vector.Batch{Len: 1}
			for i := range names {
				names[i].Type = types.String
				batch.Columns = append(batch.Columns, vector.Of(names[i].Name))
			}
			f.Header, _, err = newEncoder(&o, names, z).encode(nil, batch, 0, 1)
		}
		return f, err
	}
}

// encoder spells each column of a batch, quotes what needs it, and then joins the cells into lines.
type encoder struct {
	*options
	schema  types.Schema
	zone    *zone.Zone
	null    string
	special simd.Set

	cells   [][]string
	spelt   []vector.Vector
	changed []vector.Vector
	lines   ordered.Lines
}

func newEncoder(o *options, schema types.Schema, z *zone.Zone) *encoder {
	e := &encoder{
		options: o, schema: schema, zone: z, special: simd.Set{'\n', '\r', o.quote, '\n', '\n'},
		cells: make([][]string, len(schema)), spelt: make([]vector.Vector, len(schema)), changed: make([]vector.Vector, len(schema)),
	}
	if len(o.nulls) > 0 && !o.strictQuotes {
		e.null = o.nulls[0]
	}
	if o.delimiter != "" {
		e.special[3] = o.delimiter[0]
	}
	return e
}

func (e *encoder) encode(dst []byte, batch *vector.Batch, from, limit int) (_ []byte, next int, err error) {
	if from == 0 {
		if err := e.prepare(batch); err != nil {
			return dst, 0, err
		}
	}
	if e.style == Fixed {
		return e.encodeFixed(dst, from, batch.Len, limit)
	}
	dst, next = e.lines.Append(dst, from, limit)
	return dst, next, nil
}

// prepare finds the final text of every cell.
func (e *encoder) prepare(batch *vector.Batch) error {
	e.lines.Reset(batch.Len, "")
	for i, field := range e.schema {
		spelling := scalar.Spelling{DecimalComma: e.given.Decimal == ",", Layout: e.given.Timestamp, Zone: e.zone}
		if field.Type.Kind == types.KindDate {
			spelling.Layout = e.given.Date
		}
		var err error
		if e.cells[i], err = e.protect(i, spelling.Format(field.Type, batch.Columns[i], &e.spelt[i])); err != nil {
			return err
		}
		if i < len(e.schema)-1 {
			e.lines.Add(e.cells[i], e.delimiter)
		} else {
			e.lines.Add(e.cells[i], "\n")
		}
	}
	return nil
}

// protect returns a column's cells, with NULLs spelt and quotes added.
func (e *encoder) protect(column int, texts *vector.Vector) (cells []string, err error) {
	cells, out := texts.Strings, &e.changed[column]
	out.Reset(vector.String, 0)
	change := func(row int, cell string) {
		if len(out.Strings) == 0 {
			out.Strings = append(out.Strings, cells...)
		}
		out.Strings[row] = cell
	}
	plain := e.null == "" && !e.strictQuotes
	isText := e.schema[column].Type.Class() == vector.String
	special := len(cells)
	if isText || !plain || !e.schema[column].Type.IsNumber() || e.given.Decimal == "," || !strings.Contains(",\t;|", e.delimiter) || e.quote != '"' && e.quote != none {
		special = simd.IndexAny(cells, e.special)
	}
	if special == len(cells) && !isText && plain {
		return cells, nil // its NULLs are empty already
	}
	for row := 0; row < len(cells); row++ {
		if plain && !texts.HasNulls() {
			row += indexBlank(cells[row:special])
			if row == len(cells) {
				break
			}
		}
		cell := cells[row]
		isSpecial := row == special
		if isSpecial {
			special += 1 + simd.IndexAny(cells[row+1:], e.special)
		}
		switch {
		case texts.IsNull(row):
			if cell != e.null {
				change(row, e.null)
			}
		case isSpecial && e.breaksLine(cell), (cell == "" || cell[0] <= ' ' || !plain) && e.readsAsNull(cell):
			if cell, err = e.quoted(cell, column, out); err != nil {
				return nil, err
			}
			change(row, cell)
		}
	}
	if len(out.Strings) > 0 {
		return out.Strings, nil
	}
	return cells, nil
}

// indexBlank returns the index of the first cell that may be empty or all spaces, or len(cells).
func indexBlank(cells []string) int {
	for i, cell := range cells {
		if cell == "" || cell[0] <= ' ' {
			return i
		}
	}
	return len(cells)
}

// breaksLine reports whether a cell that has a special byte would change its line's shape.
func (e *encoder) breaksLine(cell string) bool {
	return len(e.delimiter) <= 1 || strings.Contains(cell, e.delimiter) || strings.ContainsAny(cell, "\r\n"+string(rune(e.quote)))
}

// readsAsNull reports whether a cell without quotes might be taken for NULL or an empty row.
func (e *encoder) readsAsNull(cell string) bool {
	return e.isNull(cell) || e.quote != none && strings.Trim(cell, " \t") == ""
}

func (e *encoder) quoted(cell string, column int, room *vector.Vector) (string, error) {
	if e.quote == none || e.escape == none && strings.IndexByte(cell, e.quote) >= 0 {
		err := diag.New(diag.ErrData, "the field %s has %s, which cannot be written without a quote and an escape", e.schema[column].Name, diag.Quote(cell))
		if e.style < Fixed {
			err.Hint = "leave the quote and escape options out, or choose another delimiter or null"
		}
		return "", err
	}
	out := append(room.Room(len(cell)+8), e.quote)
	if strings.IndexByte(cell, e.quote) < 0 && (e.escape == e.quote || strings.IndexByte(cell, e.escape) < 0) {
		return room.Keep(append(append(out, cell...), e.quote)), nil
	}
	for i := range len(cell) {
		if c := cell[i]; c == e.quote || c == e.escape && c != none {
			out = append(out, e.escape)
		}
		out = append(out, cell[i])
	}
	return room.Keep(append(out, e.quote)), nil
}

func (e *encoder) encodeFixed(dst []byte, from, to, limit int) (_ []byte, next int, err error) {
	for next = from; next < to && len(dst) < limit; next++ {
		written := 0
		for i, cells := range e.cells {
			first := e.positions[2*i]
			last := e.positions[2*i+1]
			cell := cells[next]
			width := utf8.RuneCountInString(cell)
			if first < written || width > last-first+1 || scalar.Trim(cell) != cell {
				return dst, next, diag.New(diag.ErrData, "the field %s has %s, which positions %d to %d cannot hold", e.schema[i].Name, diag.Quote(cell), first, last)
			}
			dst = append(append(append(dst, strings.Repeat(" ", first-written)...), cell...), strings.Repeat(" ", last+1-first-width)...)
			written = last + 1
		}
		dst = append(dst, '\n')
	}
	return dst, next, nil
}
