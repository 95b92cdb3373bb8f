package infer

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Partition returns the column for the values of some name=value folders. They stay text if two that differ would be equal.
func Partition(name string, texts *vector.Vector, placeOf func(row int) diag.Place) table.Column {
	column := NewColumn(Given{Decimal: "."})
	column.Observe(&vector.Batch{Len: texts.Len(), Origin: placeOf}, texts)
	reading := column.Decide(name, new(Evidence))
	asText := table.Column{Name: name, Type: types.String}
	if reading.Type.Kind == types.KindString || reading.Spelling.Layout != nil || reading.Spelling.Thousands != "" {
		asText.Placeholder = column.textError(name, new(Evidence))
		return asText
	}
	spellings := map[string]string{}
	for row, text := range texts.Strings {
		if texts.IsNull(row) {
			continue
		}
		value, ok := scalar.Spelling{}.ParseOne(reading.Type, text)
		if !ok {
			asText.Placeholder = column.textError(name, new(Evidence))
			return asText
		}
		if value.Class() == vector.Float {
			value.Floats[0] += 0 // which makes -0 the 0 that it equals
		}
		canonical := scalar.Text(reading.Type, value, 0)
		if other, seen := spellings[canonical]; seen && other != text {
			asText.Placeholder = diag.New(diag.ErrQuery, "%s is text, and would not sort, compare or compute as its values should, because its folders have both %s and %s",
				name, diag.Quote(other), diag.Quote(text)).WithHint("to use the text, cast it to string; to take those two for one value, cast it to %s", reading.Type)
			return asText
		}
		spellings[canonical] = text
	}
	return table.Column{Name: name, Type: reading.Type}
}
