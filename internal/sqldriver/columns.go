package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

func (r *rows) Columns() []string { return r.current.fields.Names() }

// Next is for callers of the driver itself. database/sql calls NextRow and ScanColumn.
func (r *rows) Next(row []driver.Value) error {
	if err := r.NextRow(); err != nil {
		return err
	}
	for i, field := range r.current.fields {
		row[i] = driverValue(field.Type, r.current.batch.Columns[i], r.row)
	}
	return nil
}

// comesAsText reports whether no driver.Value holds a type's values.
func comesAsText(t tuple.Type) bool {
	return t.Kind == tuple.KindDecimal || t.Kind == tuple.KindInterval || t.Kind == tuple.KindTime || t.Kind == tuple.KindOther
}

func driverValue(t tuple.Type, column *vector.Vector, row int) driver.Value {
	if comesAsText(t) && !column.IsNull(row) {
		return scalar.Text(t, column, row)
	}
	return govalue.ValueAt(t, column, row)
}

// columnScanner remembers how a column goes to the type that it was last scanned into.
type columnScanner struct {
	into reflect.Type
	// decode is nil if database/sql converts the values.
	decode func(dest any, column *vector.Vector, row int) error
}

func (r *rows) ScanColumn(ctx driver.ScanContext, index int, dest any) error {
	field := r.current.fields[index]
	column := r.current.batch.Columns[index]
	scanner := &r.current.scanners[index]
	if into := reflect.TypeOf(dest); into != scanner.into {
		*scanner = columnScanner{into: into}
		if into != nil && into.Kind() == reflect.Pointer && needsMapping(into.Elem(), field.Type) {
			scanner.decode = govalue.Decoder(field, into)
		}
	}
	if scanner.decode != nil {
		return scanner.decode(dest, column, r.row)
	}
	return sql.ConvertAssign(ctx, dest, driverValue(field.Type, column, r.row))
}

// needsMapping reports whether a Go type is beyond the conversions of database/sql, and so is filled as a field of a struct would be.
func needsMapping(into reflect.Type, column tuple.Type) bool {
	if into.Kind() == reflect.Pointer && into.Name() == "" {
		return needsMapping(into.Elem(), column)
	}
	if into.PkgPath() == "database/sql" && strings.HasPrefix(into.Name(), "Null[") {
		return needsMapping(into.Field(0).Type, column)
	}
	switch into {
	case reflect.TypeFor[time.Time](), reflect.TypeFor[[]byte](), reflect.TypeFor[sql.RawBytes]():
		return false
	case reflect.TypeFor[time.Duration]():
		return comesAsText(column)
	}
	pointer := reflect.PointerTo(into)
	if pointer.Implements(reflect.TypeFor[sql.Scanner]()) {
		return false
	}
	isComposite := slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map, reflect.Struct}, into.Kind())
	return isComposite || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// ColumnTypeDatabaseTypeName leaves out sizes and parts: DECIMAL, LIST, STRUCT, MAP.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name := r.current.fields[i].Type.String()
	if end := strings.IndexAny(name, "(<["); end >= 0 {
		name = name[:end]
	}
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.current.fields[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == tuple.KindDecimal
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if t := r.current.fields[i].Type; t.Kind == tuple.KindString || t.Kind == tuple.KindBytes || t.Kind == tuple.KindJSON {
		return math.MaxInt64, true
	}
	return 0, false
}

// ColumnTypeNullable is true of all, since no type of a result rules NULL out.
func (*rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

// ColumnTypeScanType is that of the values that Scan gives an any.
func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	t := r.current.fields[i].Type
	if t.Kind == tuple.KindNull {
		return reflect.TypeFor[any]()
	}
	if comesAsText(t) {
		return reflect.TypeFor[string]()
	}
	return reflect.TypeOf(govalue.ValueAt(t, vector.New(t.Class(), 1), 0))
}
