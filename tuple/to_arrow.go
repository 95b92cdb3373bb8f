package tuple

import (
	"cmp"
	"math"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Record returns a copy of the batch as an Arrow record, whose schema is from [Schema.Arrow].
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
		data, from := column.Origin()
		if typ := schema.Field(i).Type; data != nil && arrow.TypeEqual(data.DataType(), typ) {
			data, shared = array.NewSliceData(data, int64(from), int64(from+b.Len)), true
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

// RecordBuilder copies batches into one Arrow record.
type RecordBuilder struct {
	schema  *arrow.Schema
	columns []*arrayBuilder
	rows    int
}

// NewRecordBuilder returns one for a schema from [Schema.Arrow].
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
		b.rows, b.nulls, b.valid, b.values, b.text = 0, 0, b.valid[:0], b.values[:0], b.text[:0]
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
	typ                 Type
	rows, nulls         int
	valid, values, text []byte
	children            []*arrayBuilder
	texts               []string // working memory
}

func newArrayBuilder(dt arrow.DataType) *arrayBuilder {
	b := &arrayBuilder{arrow: dt, typ: TypeOf(dt)}
	if nested, ok := dt.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			b.children = append(b.children, newArrayBuilder(field.Type))
		}
	}
	return b
}

func (b *arrayBuilder) data() arrow.ArrayData {
	if b.typ.Kind == KindNull {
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
	*buffer = vector.Resized(*buffer, start+n*int(reflect.TypeFor[T]().Size()))
	return arrow.GetData[T]((*buffer)[start:])
}

func (b *arrayBuilder) append(v *vector.Vector) error {
	start, n := b.rows, v.Len()
	b.rows, b.nulls = start+n, b.nulls+v.NullCount()
	b.valid = append(b.valid, make([]byte, (b.rows+7)/8-len(b.valid))...)
	if v.HasNulls() {
		bitutil.CopyBitmap(v.Validity(), 0, n, b.valid, start)
	} else {
		bitutil.SetBitsTo(b.valid, int64(start), int64(n), true)
	}
	switch b.typ.Kind {
	case KindNull:
	case KindBool:
		b.values = append(b.values, make([]byte, len(b.valid)-len(b.values))...)
		for i, value := range v.Ints {
			b.values[(start+i)/8] |= byte(value&1) << ((start + i) % 8)
		}
	case KindInt, KindDate:
		narrow(grown[int32](&b.values, n), v.Ints)
	case KindLong, KindTimestamp, KindTimestampTZ, KindTimestampNS, KindTimestampTZNS, KindTime:
		copy(grown[int64](&b.values, n), v.Ints)
	case KindFloat:
		narrow(grown[float32](&b.values, n), v.Floats)
	case KindDouble:
		copy(grown[float64](&b.values, n), v.Floats)
	case KindDecimal:
		for i, out := 0, grown[vector.Int128](&b.values, n); i < n; i++ {
			out[i] = v.Decimal(i)
		}
	case KindInterval:
		for i, out := 0, grown[arrow.MonthDayNanoInterval](&b.values, n); i < n; i++ {
			out[i] = vector.ArrowInterval(v.Wides[i])
		}
	case KindString, KindBytes:
		return b.appendTexts(v)
	default:
		return b.appendOther(v)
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

func (b *arrayBuilder) appendTexts(v *vector.Vector) error {
	texts := v.Strings
	if v.HasNulls() {
		texts = append(b.texts[:0], texts...)
		v.EachNull(func(row int) { texts[row] = "" })
		b.texts = texts
	}
	at, size := b.offsets(len(texts)), len(b.text)
	for i, text := range texts {
		at[i] = uint32(size)
		size += len(text)
	}
	if size > math.MaxInt32 {
		return b.tooLarge()
	}
	// Each value's end mark is overwritten by the next, and each place moves from its value's start to its end.
	b.text = vector.Resized(b.text, size+1)
	simd.Spread(b.text, at, texts, 0, 0)
	b.text = b.text[:size]
	return nil
}

func (b *arrayBuilder) appendOther(v *vector.Vector) (err error) {
	if element, ok := b.typ.Element(); ok {
		elements, starts := UnpackList(element, v)
		before := b.children[0].rows
		if before+elements.Len() > math.MaxInt32 {
			return b.tooLarge()
		}
		ends := b.offsets(v.Len())
		for i := range ends {
			ends[i] = uint32(before) + uint32(starts[i+1])
		}
		return b.children[0].append(elements)
	}
	if members, ok := b.typ.Members(); ok {
		for j, column := range UnpackStruct(members, v) {
			err = cmp.Or(err, b.children[j].append(column))
		}
		return err
	}
	width := b.typ.Other.(arrow.FixedWidthDataType).Bytes()
	data := grown[byte](&b.values, width*v.Len())
	clear(data)
	for i, raw := range v.Strings {
		copy(data[i*width:(i+1)*width], raw)
	}
	return nil
}
