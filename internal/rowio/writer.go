package rowio

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Writer appends rows to the batch of one output. tuple.Writer documents its methods.
type Writer struct {
	all     *Writers
	schema  types.Schema
	values  []*govalue.ValueEncoder // by field
	structs govalue.RowEncoder
	batch   *vector.Batch // while user code runs
	room    int           // rows that its vectors are known to have
}

// Write adds a row with one value for each field.
func (w *Writer) Write(values ...any) error {
	batch := w.begin()
	if len(values) != len(w.schema) {
		return w.all.Fail(diag.User("Write was given %d values for the fields %s", len(values), w.schema))
	}
	for i := w.setCommon(values, 0); i < len(values); i = w.setCommon(values, i+1) {
		if err := w.encoder(i).EncodeArgument(values[i], batch.Columns[i], batch.Len); err != nil {
			return w.all.Fail(err)
		}
	}
	return w.end(batch)
}

func (w *Writer) encoder(field int) *govalue.ValueEncoder {
	for len(w.values) <= field {
		w.values = append(w.values, govalue.NewValueEncoder(w.schema[len(w.values)]))
	}
	return w.values[field]
}

// setCommon sets values from the given one on while they are longs, doubles or strings, and returns where it stopped.
func (w *Writer) setCommon(values []any, i int) int {
	row := w.batch.Len
	fields := w.schema[:len(values)]
	columns := w.batch.Columns[:len(values)]
	for ; uint(i) < uint(len(values)); i++ {
		if n, ok := values[i].(int64); ok && fields[i].Type.Kind == types.KindLong {
			columns[i].Ints[row] = n
		} else if x, ok := values[i].(float64); ok && fields[i].Type.Kind == types.KindDouble {
			columns[i].Floats[row] = x
		} else if text, ok := values[i].(string); !ok || fields[i].Type.Kind != types.KindString || !columns[i].SetASCII(row, text) && !utf8.ValidString(text) {
			break
		}
	}
	return i
}

// WriteRow adds the fields of a row that have the names of the writer's.
func (w *Writer) WriteRow(r Row) error {
	c := r.Cursor()
	batch := w.begin()
	for i := range w.schema {
		field := &w.schema[i]
		from := c.Index(field.Name)
		to := batch.Columns[i]
		if t := c.Schema[from].Type; !t.Equal(field.Type) || field.NotNull {
			if err := w.encoder(i).Encode(govalue.ValueAt(t, c.Columns[from], c.Row), to, batch.Len); err != nil {
				return w.all.Fail(err)
			}
			continue
		}
		to.Set(batch.Len, c.Columns[from], c.Row)
		if len(to.Strings) > 0 {
			to.Strings[batch.Len] = to.Copy(to.Strings[batch.Len])
		}
	}
	return w.end(batch)
}

// WriteStruct adds a struct, or a pointer to one, that has all the writer's fields.
func (w *Writer) WriteStruct(value any) error {
	batch := w.begin()
	from := reflect.Indirect(reflect.ValueOf(value))
	if !from.IsValid() {
		return w.all.Fail(diag.User("WriteStruct was given nil"))
	}
	if err := w.structs.Encode(from, batch.Columns, batch.Len); err != nil {
		return w.all.Fail(err)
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
	panic(diag.User("there is no output %s", output).Suggest(output, names))
}

// Count adds n to a named counter.
func (w *Writer) Count(name string, n int64) {
	if sum := w.all.Counters[name]; sum != nil {
		*sum += n
		return
	}
	w.all.startCounter(name, n)
}

func (w *Writer) begin() *vector.Batch {
	if w.batch == nil || w.batch.Len >= w.room {
		w.makeRoom()
	}
	return w.batch
}

func (w *Writer) makeRoom() {
	if w.schema == nil {
		panic(diag.User("there is no main output, since it was given no schema").WithHint("write to a named one, with To"))
	}
	if w.batch == nil {
		panic(diag.User("a writer was used after the call that it was given to"))
	}
	w.room = w.batch.Columns[0].Len()
	if w.room == w.batch.Len {
		w.room = 2*w.room + 16
		for _, column := range w.batch.Columns {
			column.Resize(w.room)
		}
	}
}

func (w *Writer) end(batch *vector.Batch) error {
	const checkEvery = 16
	if err := w.all.Context.Err(); err != nil {
		return w.all.Fail(err)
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
	return w.all.Fail(w.all.Flush())
}
