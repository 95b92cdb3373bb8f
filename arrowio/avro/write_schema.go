package avro

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/twmb/avro"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// schemaOf returns the schema of rows, in which any value may be NULL.
func schemaOf(fields types.Schema) (string, error) {
	root, err := new(schemaWriter).record("Row", fields)
	if err != nil {
		return "", err
	}
	schema, err := root.Schema()
	if err != nil {
		return "", diag.Wrap(diag.ErrQuery, err, "Avro cannot describe these columns")
	}
	return schema.String(), nil
}

// schemaWriter numbers records and fixeds, each of which needs a name of its own.
type schemaWriter struct{ named int }

func (w *schemaWriter) newName(stem string) string {
	w.named++
	return stem + strconv.Itoa(w.named)
}

func (w *schemaWriter) record(name string, fields types.Schema) (avro.SchemaNode, error) {
	record := avro.SchemaNode{Type: "record", Name: name}
	for _, field := range fields {
		if spelt := spellable(field.Name); spelt != field.Name {
			return record, diag.New(diag.ErrQuery, "Avro cannot spell the name %s: it allows only A to Z, a to z, _ and, after the first, digits", diag.Quote(field.Name)).
				WithHint("rename it, as with AS %s", diag.Name(cmp.Or(strings.TrimRight(spelt, "_"), "value")))
		}
		typ, err := w.nullable(field.Type)
		if err != nil {
			return record, err
		}
		record.Fields = append(record.Fields, avro.SchemaField{Name: field.Name, Type: typ, HasDefault: true})
	}
	return record, nil
}

// spellable returns name, or one like it if Avro does not allow that.
func spellable(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

func (w *schemaWriter) nullable(t types.Type) (avro.SchemaNode, error) {
	null := avro.SchemaNode{Type: "null"}
	if t.Kind == types.KindNull {
		return null, nil
	}
	value, err := w.node(t)
	return avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{null, value}}, err
}

func (w *schemaWriter) node(t types.Type) (avro.SchemaNode, error) {
	switch t.Kind {
	case types.KindBool:
		return avro.SchemaNode{Type: "boolean"}, nil
	case types.KindInt, types.KindLong, types.KindFloat, types.KindDouble, types.KindString, types.KindBytes:
		return avro.SchemaNode{Type: t.String()}, nil
	case types.KindJSON:
		return avro.SchemaNode{Type: "string"}, nil
	case types.KindDecimal:
		return avro.SchemaNode{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: t.Scale}, nil
	case types.KindInterval:
		return avro.SchemaNode{Type: "fixed", Name: w.newName("Duration"), LogicalType: "duration", Size: durationBytes}, nil
	case types.KindOther:
		return w.other(t)
	}
	time := timeTypes[slices.IndexFunc(timeTypes, func(time timeType) bool { return time.kind == t.Kind })]
	return avro.SchemaNode{Type: time.base, LogicalType: time.name}, nil
}

func (w *schemaWriter) other(t types.Type) (avro.SchemaNode, error) {
	if members, isStruct := t.Members(); isStruct {
		return w.record(w.newName("Record"), members)
	}
	if value, isMap := mapValue(t); isMap {
		values, err := w.nullable(value)
		return avro.SchemaNode{Type: "map", Values: &values}, err
	}
	if element, isList := t.Element(); isList {
		items, err := w.nullable(element)
		return avro.SchemaNode{Type: "array", Items: &items}, err
	}
	if t.Other.ID() == arrow.FIXED_SIZE_BINARY {
		return avro.SchemaNode{Type: "bytes"}, nil
	}
	return avro.SchemaNode{}, diag.New(diag.ErrQuery, "Avro has no type for %s", t).WithHint("cast it to string, or write an Arrow file")
}

// mapValue returns the type of a map's values if its keys are strings, as Avro's are. Any other is written as an array.
func mapValue(t types.Type) (_ types.Type, ok bool) {
	if !t.IsMap() {
		return t, false
	}
	entry, _ := t.Element()
	pair, _ := entry.Members()
	return pair[1].Type, pair[0].Type.Kind == types.KindString
}
