package tuple

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/vector"
)

// Writer takes the rows of a mapper or reducer. It copies what it is given.
//
// A failed write fails the query even if its error is ignored. A Writer is for the goroutine that it
// was handed to.
type Writer struct {
	all     *Writers
	schema  Schema
	values  []dynamicEncoder // by field
	structs *structWriter    // the last that was used
	batch   *vector.Batch    // while user code runs
	room    int              // rows that its vectors are known to have
}

// Write adds a row with one value for each field, of any Go type that a struct's field may have, or nil. It must fit
// its field unchanged, but for digits below a microsecond and those that a float lacks.
func (w *Writer) Write(values ...any) error {
	batch := w.begin()
	if len(values) != len(w.schema) {
		return w.all.fail(misuse("Write was given %d values for the fields %s", len(values), w.schema))
	}
	for i := w.setCommon(values, 0); i < len(values); i = w.setCommon(values, i+1) {
		if err := w.encoder(i).encodeArgument(values[i], batch.Columns[i], batch.Len); err != nil {
			return w.all.fail(err)
		}
	}
	return w.end(batch)
}

func (w *Writer) encoder(field int) *dynamicEncoder {
	for len(w.values) <= field {
		w.values = append(w.values, dynamicEncoder{to: target{Field: w.schema[len(w.values)]}})
	}
	return &w.values[field]
}

// setCommon sets values from the given one on while they are longs, doubles or strings, and returns where it stopped.
func (w *Writer) setCommon(values []any, i int) int {
	row := w.batch.Len
	fields := w.schema[:len(values)]
	columns := w.batch.Columns[:len(values)]
	for ; uint(i) < uint(len(values)); i++ {
		if n, ok := values[i].(int64); ok && fields[i].Type.Kind == KindLong {
			columns[i].Ints[row] = n
		} else if x, ok := values[i].(float64); ok && fields[i].Type.Kind == KindDouble {
			columns[i].Floats[row] = x
		} else if text, ok := values[i].(string); !ok || fields[i].Type.Kind != KindString || !columns[i].SetASCII(row, text) && !utf8.ValidString(text) {
			break
		}
	}
	return i
}

// WriteRow adds the fields of a row that have the names of the writer's.
func (w *Writer) WriteRow(r Row) error {
	v, batch := r.current(), w.begin()
	for i := range w.schema {
		field := &w.schema[i]
		from := v.index(w.schema[i].Name)
		to := batch.Columns[i]
		if t := v.schema[from].Type; !t.Equal(field.Type) || field.NotNull {
			if err := w.encoder(i).encode(ValueAt(t, v.columns[from], v.row), to, batch.Len); err != nil {
				return w.all.fail(err)
			}
			continue
		}
		to.Set(batch.Len, v.columns[from], v.row)
		if len(to.Strings) > 0 {
			to.Strings[batch.Len] = to.Copy(to.Strings[batch.Len])
		}
	}
	return w.end(batch)
}

// structWriter writes the structs of one Go type.
type structWriter struct {
	goType   reflect.Type
	variable cells     // gives a struct an address
	encoders []encoder // by field
}

// WriteStruct adds a struct, or a pointer to one, that has all the writer's fields. See [SchemaOf].
func (w *Writer) WriteStruct(value any) error {
	batch, from := w.begin(), reflect.Indirect(reflect.ValueOf(value))
	if !from.IsValid() {
		return w.all.fail(misuse("WriteStruct was given nil"))
	}
	if t := from.Type(); w.structs == nil || w.structs.goType != t {
		encoders, err := rowEncoders(t, w.schema, false)
		if err != nil {
			return w.all.fail(err)
		}
		w.structs = &structWriter{t, newCells(t, 1), encoders}
	}
	w.structs.variable.pointer(w.structs.goType, 0).Elem().Set(from)
	for i, encode := range w.structs.encoders {
		if err := encode(w.structs.variable, batch.Columns[i], batch.Len); err != nil {
			return w.all.fail(err)
		}
	}
	return w.end(batch)
}

// To returns the writer of a named output. It fails as a getter does if there is none.
func (w *Writer) To(output string) *Writer {
	for i, named := range w.all.outputs {
		if named.Name == output || strings.EqualFold(named.Name, output) {
			return &w.all.writers[i]
		}
	}
	var names []string
	for _, named := range w.all.outputs[1:] {
		names = append(names, named.Name)
	}
	panic(misuse("there is no output %s", output).Suggest(output, names))
}

func (w *Writer) begin() *vector.Batch {
	if w.batch == nil || w.batch.Len >= w.room {
		w.makeRoom()
	}
	return w.batch
}

func (w *Writer) makeRoom() {
	if w.schema == nil {
		panic(misuse("there is no main output, since it was given no schema").WithHint("write to a named one, with To"))
	} else if w.batch == nil {
		panic(misuse("a writer was used after the call that it was given to"))
	}
	if w.room = w.batch.Columns[0].Len(); w.room == w.batch.Len {
		w.room = 2*w.room + 16
		for _, column := range w.batch.Columns {
			column.Resize(w.room)
		}
	}
}

func (w *Writer) end(batch *vector.Batch) error {
	const checkEvery = 16
	if err := w.all.Context.Err(); err != nil {
		return w.all.fail(err)
	}
	batch.Len++
	if batch.Len%checkEvery != 0 && batch.Len > checkEvery {
		return w.all.Err
	}
	return w.flushIfFull()
}

func (w *Writer) flushIfFull() error {
	kept := 0
	for _, column := range w.batch.Columns {
		kept += column.Kept() + 16*w.batch.Len
	}
	if kept < w.all.FlushBytes || w.all.Err != nil {
		return w.all.Err
	}
	return w.all.fail(w.all.Flush())
}
