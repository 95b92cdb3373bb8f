package jsontext

import (
	"github.com/pql/pql/arrowio/ordered"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
)

// Format lays out rows as objects, one to a line, and in an array if asked.
func Format(schema tuple.Schema, inArray bool) ordered.Format {
	f, end := ordered.Format{}, "}\n"
	if inArray {
		f, end = ordered.Format{Header: []byte("[\n"), Separator: []byte(",\n"), Footer: []byte("\n]\n")}, "}"
	}
	keys := make([][]byte, len(schema))
	for i, field := range schema.Distinct() {
		keys[i] = append(scalar.AppendJSONString([]byte{','}, field.Name), ':')
	}
	keys[0][0] = '{'
	f.NewEncoder = func() ordered.Encoder {
		return func(dst []byte, batch *tuple.Batch, row, limit int) ([]byte, int, error) {
			for ; row < batch.Len && len(dst) < limit; row++ {
				if len(dst) > 0 {
					dst = append(dst, f.Separator...)
				}
				for i, column := range batch.Columns {
					dst = scalar.AppendJSON(append(dst, keys[i]...), schema[i].Type, column, row)
				}
				dst = append(dst, end...)
			}
			return dst, row, nil
		}
	}
	return f
}
