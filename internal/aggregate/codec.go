package aggregate

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// item is a row of a holistic aggregate, in a form that sorts as the row should.
type item interface{ int64 | string }

// codec turns rows into items and back.
type codec[T item] interface {
	// encode returns an item for each row, which stays valid for good. Rows that tie sort by their numbers.
	encode(args []*vector.Vector, number func(row int) int) []T
	// decode returns the primitive's own arguments.
	decode(items []T) []*vector.Vector
	// key returns what is equal in duplicates.
	key(item T) T
	size(item T) int
	// pack appends an item, and unpack appends all those of some bytes. They stay valid for good.
	pack(dst []byte, item T) []byte
	unpack(dst []T, data []byte) []T
}

// numberCodec is for a single 64-bit number.
type numberCodec struct {
	class   vector.Class
	own     int
	scratch vector.Vector
}

func newNumberCodec(a *Aggregate) codec[int64] {
	return &numberCodec{class: a.Args[0].Type.Class(), own: a.own}
}

func (c *numberCodec) encode(args []*vector.Vector, _ func(int) int) []int64 {
	return sortkey.ToIntegers(args[0], &c.scratch)
}

func (c *numberCodec) decode(items []int64) []*vector.Vector {
	return slices.Repeat([]*vector.Vector{sortkey.FromIntegers(items, c.class)}, c.own)
}

func (*numberCodec) key(item int64) int64 { return item }
func (*numberCodec) size(int64) int       { return 8 }

func (*numberCodec) pack(dst []byte, item int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(item))
}

func (*numberCodec) unpack(dst []int64, data []byte) []int64 {
	dst = slices.Grow(dst, len(data)/8)
	for ; len(data) > 0; data = data[8:] {
		dst = append(dst, int64(binary.LittleEndian.Uint64(data)))
	}
	return dst
}

// rowCodec is for any rows. An item is a sort key, the row's number (8 bytes), its own arguments, and the size of the key (4).
type rowCodec struct {
	keys    *sortkey.Packer
	places  []int // of its fields among the arguments
	columns []*vector.Vector
	own     vector.Batch
	items   []string
}

func newRowCodec(a *Aggregate) codec[string] {
	c := new(rowCodec)
	unordered := len(a.Args) - len(a.Order)
	var fields []sortkey.Field
	add := func(place int, order types.Order) {
		fields = append(fields, sortkey.Field{Class: a.Args[place].Type.Class(), Order: order})
		c.places = append(c.places, place)
	}
	for i, order := range a.Order {
		add(unordered+i, order)
	}
	for i := 0; i < unordered && a.Distinct; i++ {
		add(i, types.Order{})
	}
	for _, arg := range a.Args[:a.own] {
		c.own.Columns = append(c.own.Columns, vector.New(arg.Type.Class(), 0))
	}
	c.keys = sortkey.NewPacker(fields)
	return c
}

func (c *rowCodec) encode(args []*vector.Vector, number func(int) int) []string {
	c.columns, c.items = c.columns[:0], c.items[:0]
	for _, place := range c.places {
		c.columns = append(c.columns, args[place])
	}
	var packed []byte
	for row, key := range c.keys.Pack(c.columns, args[0].Len()).Strings {
		packed = binary.BigEndian.AppendUint64(append(packed[:0], key...), uint64(number(row)))
		for _, arg := range args[:len(c.own.Columns)] {
			packed = vector.Pack(packed, arg, row)
		}
		packed = binary.LittleEndian.AppendUint32(packed, uint32(len(key)))
		c.items = append(c.items, string(packed))
	}
	return c.items
}

func (c *rowCodec) decode(items []string) []*vector.Vector {
	for _, column := range c.own.Columns {
		column.Reset(column.Class(), len(items))
	}
	for row, item := range items {
		item = item[len(c.key(item))+8:]
		for _, column := range c.own.Columns {
			item = vector.Unpack(column, row, item)
		}
	}
	return c.own.Columns
}

func (*rowCodec) key(item string) string {
	return item[:binary.LittleEndian.Uint32(vector.BorrowBytes(item[len(item)-4:]))]
}

func (*rowCodec) size(item string) int { return 24 + len(item) }

func (*rowCodec) pack(dst []byte, item string) []byte { return vector.PackString(dst, item) }

func (*rowCodec) unpack(dst []string, data []byte) []string {
	for item, rest := "", string(data); rest != ""; dst = append(dst, item) {
		item, _, rest = vector.CutItem(rest)
	}
	return dst
}

// feeder gives a primitive the sorted items of some groups, a batch at a time.
type feeder[T item] struct {
	codec[T]
	state   State
	items   []T
	slots   []int32
	weights []float64 // if the primitive has ranks
	err     error
}

func newFeeder[T item](ctx context.Context, a *Aggregate, memory Memory, c codec[T]) feeder[T] {
	return feeder[T]{codec: c, state: a.plain().NewState(ctx, memory)}
}

func (f *feeder[T]) add(slot int, item T) {
	f.items, f.slots = append(f.items, item), append(f.slots, int32(slot))
	if len(f.items) >= vector.BatchRows {
		f.flush()
	}
}

func (f *feeder[T]) addRanked(slot int, low, high T, weight float64) {
	for _, item := range [...]T{low, high} {
		f.weights = append(f.weights, weight)
		f.add(slot, item)
	}
}

func (f *feeder[T]) flush() {
	if len(f.items) > 0 && f.err == nil {
		args := f.decode(f.items)
		if len(f.weights) > 0 {
			args = append(args[:1:1], vector.Of(f.weights...))
		}
		f.err = f.state.Update(f.slots, args, nil)
		f.state.Keep(f.slots, args)
	}
	f.items = f.items[:0]
	f.slots = f.slots[:0]
	f.weights = f.weights[:0]
}

// read makes out the results of the first n slots.
func (f *feeder[T]) read(n int, out *vector.Vector) error {
	f.flush()
	if f.err != nil {
		return f.err
	}
	return f.state.Read(vector.Ascending(n), out)
}
