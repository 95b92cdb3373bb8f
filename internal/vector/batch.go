package vector

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// BatchRows is the number of rows that sources aim at in a batch, so that it stays in cache.
const BatchRows = 1024

// BatchBytes is about the most that a batch of several rows has in its vectors, and again in its text.
const BatchBytes = 1 << 20

// RowsPerBatch returns how many rows of so many columns a source is to put in a batch.
func RowsPerBatch(columns int) int {
	const least = 16
	return min(max(BatchBytes/8/max(columns, 1)&^7, least), BatchRows)
}

// Batch is some rows, column by column. Whoever is handed one may read it until the call returns,
// and may not change it.
type Batch struct {
	Columns []*Vector
	Len     int
	// Position is the first row's place in its input. Row i is at Position+i, and positions grow
	// along the input, perhaps with gaps.
	Position uint64
	// Origin tells where a row was read. It is nil if that is not known.
	Origin func(row int) diag.Place
}

// NewBatch returns an empty batch with a vector for each field.
func NewBatch(schema types.Schema) *Batch {
	batch := &Batch{Columns: make([]*Vector, len(schema))}
	for i, field := range schema {
		batch.Columns[i] = New(field.Type.Class(), 0)
	}
	return batch
}

// Bytes returns about the size of the rows, without the text of deferred columns.
func (b *Batch) Bytes() (total int) {
	for _, column := range b.Columns {
		total += 8 * b.Len
		if column.Class() == String {
			for _, text := range column.Strings {
				total += len(text)
			}
		}
	}
	return total
}

// HasDeferred reports whether any column is.
func (b *Batch) HasDeferred() bool {
	return slices.ContainsFunc(b.Columns, (*Vector).IsDeferred)
}

// Place returns where a row was read, or the zero place.
func (b *Batch) Place(row int) diag.Place {
	if b.Origin == nil {
		return diag.Place{}
	}
	return b.Origin(row)
}

// widen gives b a vector for each of src's.
func (b *Batch) widen(src *Batch) {
	for len(b.Columns) < len(src.Columns) {
		b.Columns = append(b.Columns, new(Vector))
	}
	b.Columns = b.Columns[:len(src.Columns)]
}

// Copy makes b a copy of src, with strings of its own.
func (b *Batch) Copy(src *Batch) {
	b.widen(src)
	for i, column := range src.Columns {
		b.Columns[i].Reset(column.Class(), 0)
		b.Columns[i].Append(column)
	}
	b.Len = src.Len
	b.Position = src.Position
}

// View makes b the rows of src from from to to, without a copy. Such a batch is only ever read.
func (b *Batch) View(src *Batch, from, to int) *Batch {
	b.widen(src)
	for i, column := range src.Columns {
		b.Columns[i].View(column, from, to)
	}
	b.Len = to - from
	b.Position = src.Position + uint64(from)
	b.Origin = nil
	if src.Origin != nil {
		b.Origin = func(row int) diag.Place { return src.Origin(from + row) }
	}
	return b
}

// Pack appends the rows, column after column, as items.
func (b *Batch) Pack(dst []byte) []byte {
	for _, column := range b.Columns {
		for row := range b.Len {
			dst = Pack(dst, column, row)
		}
	}
	return dst
}

// Unpack makes b so many packed rows, and returns what follows them. Its vectors must have their
// classes, and its strings point into packed.
func (b *Batch) Unpack(packed string, rows int) (rest string) {
	b.Len = rows
	for _, column := range b.Columns {
		column.Reset(column.Class(), rows)
		packed = unpackAll(column, packed)
	}
	return packed
}

// Take makes b the listed rows of src. The vectors of b must be its own.
func (b *Batch) Take(src *Batch, rows []int32) {
	b.widen(src)
	for i, column := range src.Columns {
		b.Columns[i].Take(column, rows)
	}
	b.follow(src, rows)
}

// follow gives b all that is known of some rows of src.
func (b *Batch) follow(src *Batch, rows []int32) {
	b.Len = len(rows)
	b.Position = src.Position
	b.Origin = nil
	if src.Origin != nil {
		b.Origin = func(row int) diag.Place { return src.Origin(int(rows[row])) }
	}
}

// SelectLazily is [Batch.Take], but deferred columns stay so, and the vectors are among some working memory.
func (b *Batch) SelectLazily(src *Batch, rows []int32, scratch *[]Vector) {
	*scratch = Resized(*scratch, len(src.Columns))
	b.Columns = Resized(b.Columns, len(src.Columns))
	for i, column := range src.Columns {
		b.Columns[i] = column.SelectLazily(rows, &(*scratch)[i])
	}
	b.follow(src, rows)
}

// Cut calls emit with b, or if it has too much text, with part as a view of some rows after another. Rows may repeat
// a large value at no cost, as in a join, until an operator copies or changes it.
func (b *Batch) Cut(part *Batch, emit func(*Batch) error) error {
	text := 0
	for _, column := range b.Columns {
		text += column.TextBound()
	}
	if text <= BatchBytes {
		return emit(b)
	}
	for from, to := 0, 0; from < b.Len; from = to {
		for text = 0; to < b.Len && text < BatchBytes; to++ {
			for _, column := range b.Columns {
				if column.Class() == String && !column.IsDeferred() {
					text += len(column.Strings[to])
				}
			}
		}
		if err := emit(part.View(b, from, to)); err != nil {
			return err
		}
	}
	return nil
}
