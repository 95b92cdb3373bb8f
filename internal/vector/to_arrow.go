package vector

import (
	"cmp"
	"math"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
)

// Record returns a copy of the batch as an Arrow record, whose schema is from [types.Schema.Arrow].
// Its memory is Go's, so it need not be released.
func (b *Batch) Record(schema *arrow.Schema) (arrow.Record, error) {
	builder := NewRecordBuilder(schema)
	if err := builder.Append(b); err != nil {
		return nil, err
	}
	return builder.Record(), nil
}

// SharedRecord is [Batch.Record], but for columns that are still as they came from an Arrow array. Those share its buffers, and
// retain them. If shared is set, the record must be released.
func (b *Batch) SharedRecord(schema *arrow.Schema) (_ arrow.Record, shared bool, err error) {
	arrays := make([]arrow.Array, len(b.Columns))
	for i, column := range b.Columns {
		var data arrow.ArrayData
		typ := schema.Field(i).Type
		if origin := column.Origin(); origin.MayRetain && isOfType(origin, typ) {
			err = cmp.Or(err, column.Check(new(Vector)))
			data = array.NewSliceData(origin.Data, int64(origin.Row), int64(origin.Row+b.Len))
			shared = true
		} else {
			builder := newArrayBuilder(typ)
			err = cmp.Or(err, builder.append(column))
			data = builder.data()
		}
		arrays[i] = array.MakeFromData(data)
		data.Release()
		defer arrays[i].Release() //nolint:gocritic // once the record has retained it
	}
	if err != nil {
		return nil, false, err
	}
	return array.NewRecord(schema, arrays, int64(b.Len)), shared, nil
}

func isOfType(origin Origin, t arrow.DataType) bool {
	return origin.Data != nil && arrow.TypeEqual(origin.Data.DataType(), t)
}

// LentRecord returns some rows of columns as a record that is valid for good. It takes over the memory of 64-bit values
// where it can, and copies the others.
func LentRecord(schema *arrow.Schema, columns []*Vector, from, to int) (arrow.Record, error) {
	arrays := make([]arrow.Array, len(columns))
	for i, column := range columns {
		builder := newArrayBuilder(schema.Field(i).Type)
		rows := new(Vector)
		rows.View(column, from, to)
		if builder.isAsInVector() && column.Lend() {
			builder.appendValidity(rows)
			builder.values = bytesOf(rows)
		} else if err := builder.append(rows); err != nil {
			return nil, err
		}
		arrays[i] = array.MakeFromData(builder.data())
	}
	return array.NewRecord(schema, arrays, int64(to-from)), nil
}

// RecordBuilder copies batches into one Arrow record.
type RecordBuilder struct {
	schema  *arrow.Schema
	columns []*arrayBuilder
	rows    int
}

// NewRecordBuilder returns one for a schema from [types.Schema.Arrow].
func NewRecordBuilder(schema *arrow.Schema) *RecordBuilder {
	r := &RecordBuilder{schema: schema}
	for i := range schema.NumFields() {
		r.columns = append(r.columns, newArrayBuilder(schema.Field(i).Type))
	}
	return r
}

// Append adds a batch's rows.
func (r *RecordBuilder) Append(batch *Batch) (err error) {
	r.rows += batch.Len
	for i := 0; i < len(r.columns) && err == nil; i++ {
		err = r.columns[i].append(batch.Columns[i])
	}
	return err
}

// Bytes returns the size of the rows.
func (r *RecordBuilder) Bytes() (total int) {
	walk(r.columns, func(b *arrayBuilder) { total += len(b.values) + len(b.text) })
	return total
}

// Record returns the rows, which are valid until [RecordBuilder.Reset].
func (r *RecordBuilder) Record() arrow.Record {
	arrays := make([]arrow.Array, len(r.columns))
	for i, column := range r.columns {
		arrays[i] = array.MakeFromData(column.data())
	}
	return array.NewRecord(r.schema, arrays, int64(r.rows))
}

// Reset drops the rows, and keeps their memory.
func (r *RecordBuilder) Reset() {
	r.rows = 0
	walk(r.columns, func(b *arrayBuilder) {
		b.rows, b.nulls = 0, 0
		b.valid = b.valid[:0]
		b.values = b.values[:0]
		b.text = b.text[:0]
	})
}

func walk(builders []*arrayBuilder, visit func(*arrayBuilder)) {
	for _, b := range builders {
		visit(b)
		walk(b.children, visit)
	}
}

// arrayBuilder has the buffers of one array.
type arrayBuilder struct {
	arrow               arrow.DataType
	typ                 types.Type
	rows, nulls         int
	valid, values, text []byte
	children            []*arrayBuilder

	// Working memory.
	texts []string
	parts *Parts // of a nested type
	read  Spare
}

func newArrayBuilder(dt arrow.DataType) *arrayBuilder {
	b := &arrayBuilder{arrow: dt, typ: types.TypeOf(dt)}
	if nested, ok := dt.(arrow.NestedType); ok {
		b.parts = new(Parts)
		for _, field := range nested.Fields() {
			b.children = append(b.children, newArrayBuilder(field.Type))
		}
	}
	return b
}

func (b *arrayBuilder) data() arrow.ArrayData {
	if b.typ.Kind == types.KindNull {
		return array.NewNull(b.rows).Data()
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(b.values), memory.NewBufferBytes(b.text)}
	if b.nulls > 0 {
		buffers[0] = memory.NewBufferBytes(b.valid)
	}
	var children []arrow.ArrayData
	for _, child := range b.children {
		children = append(children, child.data())
	}
	return array.NewData(b.arrow, b.rows, buffers[:len(b.arrow.Layout().Buffers)], children, b.nulls, 0)
}

// grown returns the next n values of a buffer, after any that it has.
func grown[T arrow.FixedWidthType](buffer *[]byte, n int) []T {
	start := len(*buffer)
	*buffer = Resized(*buffer, start+n*int(reflect.TypeFor[T]().Size()))
	return arrow.GetData[T]((*buffer)[start:])
}

// isAsInVector reports whether a vector's values are just the array's.
func (b *arrayBuilder) isAsInVector() bool {
	kind := b.typ.Kind
	return kind == types.KindLong || kind == types.KindDouble || kind >= types.KindTimestamp && kind <= types.KindTime
}

func bytesOf(v *Vector) []byte {
	if v.Class() == Float {
		return arrow.GetBytes(v.Floats)
	}
	return arrow.GetBytes(v.Ints)
}

func (b *arrayBuilder) appendValidity(v *Vector) { b.appendBits(v.Validity(), v.Len()) }

// appendBits adds n rows with a validity bitmap, which may be empty.
func (b *arrayBuilder) appendBits(valid []byte, n int) {
	start := b.rows
	b.rows += n
	b.valid = append(b.valid, make([]byte, (b.rows+7)/8-len(b.valid))...)
	if len(valid) == 0 {
		bitutil.SetBitsTo(b.valid, int64(start), int64(n), true)
		return
	}
	bitutil.CopyBitmap(valid, 0, n, b.valid, start)
	b.nulls += n - bitutil.CountSetBits(valid, 0, n)
}

func (b *arrayBuilder) appendNarrow(values Narrow, n int) {
	start := b.rows
	b.appendBits(values.Valid, n)
	if values.Bits == nil {
		copy(grown[int32](&b.values, n), values.Shorts)
		return
	}
	b.values = append(b.values, make([]byte, len(b.valid)-len(b.values))...)
	bitutil.CopyBitmap(values.Bits, 0, n, b.values, start)
}

func (b *arrayBuilder) append(v *Vector) (err error) {
	if b.typ.IsNested() {
		return b.appendNested(v)
	}
	start, n := b.rows, v.Len()
	if kind := b.typ.Kind; kind == types.KindBool || kind == types.KindInt || kind == types.KindDate {
		if values, ok := v.Narrow(); ok {
			b.appendNarrow(values, n)
			return nil
		}
	}
	if v, err = v.Select(nil, b.read.Get()); err != nil {
		return err
	}
	b.appendValidity(v)
	if b.isAsInVector() {
		b.values = append(b.values, bytesOf(v)...)
		return nil
	}
	switch b.typ.Kind {
	case types.KindNull:
	case types.KindBool:
		b.values = append(b.values, make([]byte, len(b.valid)-len(b.values))...)
		for i, value := range v.Ints {
			b.values[(start+i)/8] |= byte(value&1) << ((start + i) % 8)
		}
	case types.KindInt, types.KindDate:
		narrow(grown[int32](&b.values, n), v.Ints)
	case types.KindFloat:
		narrow(grown[float32](&b.values, n), v.Floats)
	case types.KindDecimal:
		out := grown[Int128](&b.values, n)
		for i := range out {
			out[i] = v.Decimal(i)
		}
	case types.KindInterval:
		out := grown[arrow.MonthDayNanoInterval](&b.values, n)
		for i := range out {
			out[i] = ArrowInterval(v.Wides[i])
		}
	case types.KindString, types.KindBytes:
		return b.appendTexts(v)
	default:
		b.appendFixed(v)
	}
	return nil
}

func narrow[To, From int32 | int64 | float32 | float64](out []To, values []From) {
	for i, value := range values[:len(out)] {
		out[i] = To(value)
	}
}

// offsets returns room for the ends of n more rows.
func (b *arrayBuilder) offsets(n int) []uint32 {
	if len(b.values) == 0 {
		grown[uint32](&b.values, 1)[0] = 0
	}
	return grown[uint32](&b.values, n)
}

func (b *arrayBuilder) tooLarge() error {
	return diag.New(diag.ErrData, "%d rows hold more than an Arrow record can", b.rows)
}

func (b *arrayBuilder) appendTexts(v *Vector) error {
	texts := v.Strings
	if v.HasNulls() {
		texts = append(b.texts[:0], texts...)
		v.EachNull(func(row int) { texts[row] = "" })
		b.texts = texts
	}
	at := b.offsets(len(texts))
	size := len(b.text)
	for i, text := range texts {
		at[i] = uint32(size)
		size += len(text)
	}
	if size > math.MaxInt32 {
		return b.tooLarge()
	}
	// Each value's end mark is overwritten by the next, and each place moves from its value's start to its end.
	b.text = Resized(b.text, size+1)
	simd.Scatter(b.text, at, texts, 0, 0)
	b.text = b.text[:size]
	return nil
}

func (b *arrayBuilder) appendNested(v *Vector) error {
	nulls, err := b.parts.Nulls(v)
	if err != nil {
		return err
	}
	b.appendValidity(nulls)
	if b.arrow.ID() == arrow.STRUCT {
		classes := make([]Class, len(b.children))
		for i, child := range b.children {
			classes[i] = child.typ.Class()
		}
		members, err := b.parts.Members(v, classes)
		for i := 0; i < len(members) && err == nil; i++ {
			err = b.children[i].append(members[i])
		}
		return err
	}
	child := b.children[0]
	elements, starts, err := b.parts.Elements(v, child.typ.Class())
	if err != nil {
		return err
	}
	if child.rows+elements.Len() > math.MaxInt32 {
		return b.tooLarge()
	}
	ends := b.offsets(v.Len())
	for i := range ends {
		ends[i] = uint32(child.rows) + uint32(starts[i+1])
	}
	return child.append(elements)
}

// appendFixed takes values that are their Arrow bytes.
func (b *arrayBuilder) appendFixed(v *Vector) {
	width := b.typ.Other.(arrow.FixedWidthDataType).Bytes()
	data := grown[byte](&b.values, width*v.Len())
	clear(data)
	for i, raw := range v.Strings {
		copy(data[i*width:(i+1)*width], raw)
	}
}
