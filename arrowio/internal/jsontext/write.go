package jsontext

import (
	"slices"

	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Format lays out rows as objects, one to a line, and in an array if asked.
func Format(schema types.Schema, inArray bool) ordered.Format {
	f, end := ordered.Format{}, "}\n"
	if inArray {
		f = ordered.Format{Header: []byte("[\n"), Separator: []byte(",\n"), Footer: []byte("\n]\n")}
		end = "}"
	}
	keys := make([]string, len(schema))
	for i, field := range schema.Distinct() {
		keys[i] = string(append(scalar.AppendJSONString([]byte{','}, field.Name), ':'))
	}
	keys[0] = string(f.Separator) + "{" + keys[0][1:]
	f.NewEncoder = func() ordered.Encoder {
		return (&encoder{schema: schema, keys: keys, end: end, separator: len(f.Separator), spelt: make([]vector.Vector, len(schema))}).encode
	}
	return f
}

// encoder spells each column of a batch, and then joins the cells and the text between them into lines.
type encoder struct {
	schema    types.Schema
	keys      []string
	end       string
	separator int // the size of what starts every row but the first of a chunk

	spelt []vector.Vector
	lines ordered.Lines
}

func (e *encoder) encode(dst []byte, batch *vector.Batch, from, limit int) (_ []byte, next int, _ error) {
	if from == 0 {
		cells, quote := e.spell(0, batch)
		e.lines.Reset(batch.Len, e.keys[0]+quote)
		for i := 1; i < len(e.schema); i++ {
			following, opening := e.spell(i, batch)
			e.lines.Add(cells, quote+e.keys[i]+opening)
			cells, quote = following, opening
		}
		e.lines.Add(cells, quote+e.end)
	}
	isFirst := len(dst) == 0
	dst, next = e.lines.Append(dst, from, limit)
	if isFirst && e.separator > 0 {
		dst = append(dst[:0], dst[e.separator:]...)
	}
	return dst, next, nil
}

var escaped = simd.Set{'"', '\\'}

// spell returns a column's cells, and the quote that they all still need, if any.
func (e *encoder) spell(index int, batch *vector.Batch) (cells []string, quote string) {
	t := e.schema[index].Type
	column := batch.Columns[index]
	scratch := &e.spelt[index]
	switch {
	case t.IsNumber() && (!t.IsFloating() || allFinite(column.Floats)):
		cells = scalar.Spelling{}.Format(t, column, scratch).Strings
		column.EachNull(func(row int) { cells[row] = "null" })
		return cells, ""
	case column.HasNulls():
	case t.Kind == types.KindString && simd.IndexAnyOrBelow(column.Strings, escaped, ' ') == column.Len(), t.IsTime():
		return scalar.Spelling{}.Format(t, column, scratch).Strings, `"`
	}
	scratch.Reset(vector.String, column.Len())
	scalar.NewJSONFormatter(t).Format(scratch, column)
	return scratch.Strings, ""
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x-x != 0 })
}
