package arrowv18

import (
	"bytes"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	ipc18 "github.com/apache/arrow-go/v18/arrow/ipc"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
	ipc17 "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/pql/pql/internal/diag"
)

// A schema goes over as an IPC stream with no records, which both versions agree on.

func schemaToV17(schema *arrow18.Schema) (*arrow17.Schema, error) {
	for _, field := range schema.Fields() {
		if lacksV17(field.Type) {
			return nil, diag.New(diag.ErrQuery, "the field %s is of type %s, and Arrow v17 has no decimals of 32 or 64 bits", field.Name, field.Type).
				WithHint("make them decimal128")
		}
	}
	var stream bytes.Buffer
	if err := ipc18.NewWriter(&stream, ipc18.WithSchema(schema)).Close(); err != nil {
		return nil, schemaError(err)
	}
	empty, err := ipc17.NewReader(&stream)
	if err != nil {
		return nil, schemaError(err)
	}
	defer empty.Release()
	return empty.Schema(), nil
}

func schemaToV18(schema *arrow17.Schema) (*arrow18.Schema, error) {
	var stream bytes.Buffer
	if err := ipc17.NewWriter(&stream, ipc17.WithSchema(schema)).Close(); err != nil {
		return nil, schemaError(err)
	}
	empty, err := ipc18.NewReader(&stream)
	if err != nil {
		return nil, schemaError(err)
	}
	defer empty.Release()
	return empty.Schema(), nil
}

func schemaError(err error) error { return diag.Wrap(diag.ErrQuery, err, "cannot convert the schema") }

func lacksV17(t arrow18.DataType) bool {
	switch t := storageV18(t).(type) {
	case *arrow18.Decimal32Type, *arrow18.Decimal64Type:
		return true
	case *arrow18.DictionaryType:
		return lacksV17(t.ValueType)
	case arrow18.NestedType:
		for _, field := range t.Fields() {
			if lacksV17(field.Type) {
				return true
			}
		}
	}
	return false
}

func storageV17(t arrow17.DataType) arrow17.DataType {
	if extension, ok := t.(arrow17.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

func storageV18(t arrow18.DataType) arrow18.DataType {
	if extension, ok := t.(arrow18.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}
