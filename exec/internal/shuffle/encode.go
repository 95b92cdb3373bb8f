package shuffle

import (
	"slices"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
)

// Layout is the shape of a shuffle's rows. A sort key is, in order:
//
//	the keys
//	the input's rank, if a key is NULL, which so joins nothing (the group key ends here)
//	the common fields
//	the input's rank
//	the input's own order fields
//	on a cluster, the slice of the input that the row is from
//	the row's position in its input, which makes the sort stable and every key unique
//
// With one input there are no ranks. An input's batches have a column for each key, common field,
// order field and payload, in that order.
type Layout struct {
	Keys, Common []sortkey.Field
	Inputs       []InputLayout // by rank
	Sliced       bool          // whether rows have a slice
	NullsJoin    bool          // whether a NULL key is a key like any other
}

// InputLayout is the part of a layout that differs between inputs.
type InputLayout struct {
	Order   []sortkey.Field
	Payload []vector.Class
}

// rankBytes is the size of a rank.
func (l *Layout) rankBytes() int {
	switch {
	case len(l.Inputs) == 1:
		return 0
	case len(l.Inputs) <= 1<<8:
		return 1
	}
	return 2
}

// encoder packs the batches of one input.
type encoder struct {
	layout *Layout
	rank   int
	slice  uint64
	maxRow int
	fields []sortkey.Field // keys, common and order
	fixed  int             // the most that a row takes beyond its strings

	rows          Rows
	columns       []*vector.Vector
	escaped       []vector.Vector
	sizes         []int
	at, groupEnds []uint32
	part          vector.Batch
}

func newEncoder(layout *Layout, rank, maxRow int) *encoder {
	input := layout.Inputs[rank]
	e := &encoder{layout: layout, rank: rank, maxRow: maxRow, fields: slices.Concat(layout.Keys, layout.Common, input.Order)}
	e.escaped = make([]vector.Vector, len(e.fields))
	e.fixed = longHeader + 2*layout.rankBytes() + 2*sortkey.MaxFixed(vector.Int) + sortkey.Slack
	for _, field := range e.fields {
		e.fixed += sortkey.MaxFixed(field.Class)
	}
	for _, class := range input.Payload {
		e.fixed += sortkey.MaxFixed(class)
	}
	return e
}

// encode packs a batch and hands its rows to use, in several parts if they are large.
func (e *encoder) encode(batch *vector.Batch, use func(*Rows) error) error {
	const largestPart = 512 * mem.KiB
	if total := e.measure(batch); total <= largestPart {
		return use(e.pack(batch.Position, total))
	}
	sizes := slices.Clone(e.sizes)
	for start, end := 0, 0; start < batch.Len; start = end {
		for total := 0; end < batch.Len && total < largestPart; end++ {
			total += sizes[end]
			if sizes[end]-e.fixed > e.maxRow {
				return mem.RowTooLarge(batch.Place(end), e.maxRow)
			}
		}
		e.part.View(batch, start, end)
		if err := use(e.pack(e.part.Position, e.measure(&e.part))); err != nil {
			return err
		}
	}
	return nil
}

// measure readies the batch's columns and bounds the size of each row. It returns their sum.
func (e *encoder) measure(batch *vector.Batch) int {
	e.columns = append(e.columns[:0], batch.Columns...)
	for i := range e.fields {
		e.columns[i] = sortkey.Prepare(e.columns[i], &e.escaped[i])
	}
	e.sizes = vector.Resized(e.sizes, batch.Len)
	sizes, total := e.sizes, e.fixed*batch.Len
	for i := range sizes {
		sizes[i] = e.fixed
	}
	for _, column := range e.columns {
		if column.Class() == vector.String {
			for i, value := range column.Strings[:len(sizes)] {
				sizes[i] += len(value)
				total += len(value)
			}
		}
	}
	return total
}

// pack writes the rows that were measured last, with gaps between them.
func (e *encoder) pack(position uint64, total int) *Rows {
	e.rows.reset()
	data := e.rows.extend(total)
	keys := vector.Resized(e.rows.keys, len(e.sizes))
	offset := uint32(longHeader)
	for i, size := range e.sizes {
		keys[i], offset = offset, offset+uint32(size)
	}
	e.rows.keys = keys
	e.at = append(e.at[:0], keys...)

	at := e.at
	column := 0
	write := func(fields []sortkey.Field) {
		for _, field := range fields {
			field.Write(data, at, e.columns[column])
			column++
		}
	}
	write(e.layout.Keys)
	e.markNullKeys(data)
	e.groupEnds = append(e.groupEnds[:0], at...)
	write(e.layout.Common)
	e.writeRank(data, at)
	write(e.layout.Inputs[e.rank].Order)
	if e.layout.Sliced {
		sortkey.WritePositions(data, at, e.slice, 0)
	}
	sortkey.WritePositions(data, at, position, 1)
	for _, payload := range e.columns[column:] {
		sortkey.WritePayload(data, at, payload)
	}
	for i, key := range keys {
		putHeader(data, key, e.groupEnds[i], at[i])
	}
	return &e.rows
}

func (e *encoder) writeRank(data []byte, at []uint32) {
	for shift := 8 * (e.layout.rankBytes() - 1); shift >= 0; shift -= 8 {
		digit := byte(e.rank >> shift)
		for i, place := range at {
			data[place], at[i] = digit, place+1
		}
	}
}

func (e *encoder) markNullKeys(data []byte) {
	keys := e.columns[:len(e.layout.Keys)]
	if e.layout.NullsJoin || e.layout.rankBytes() == 0 || !slices.ContainsFunc(keys, (*vector.Vector).HasNulls) {
		return
	}
	for i := range e.at {
		if slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.IsNull(i) }) {
			e.writeRank(data, e.at[i:i+1])
		}
	}
}
