package parquet

import (
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go/encoding"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// columnOf returns the column that a bound is on, or nil if its values cannot be compared as they are stored.
func (f *file) columnOf(bound table.Bound) *node {
	i := schemaOf(f.columns).Index(bound.Field.Name)
	if i < 0 || f.columns[i].children != nil || !f.columns[i].typ.Equal(bound.Field.Type) {
		return nil
	}
	return f.columns[i]
}

// excludes reports whether a row group's statistics show that none of its rows is within a bound.
func (f *file) excludes(group int, bound table.Bound) bool {
	column := f.columnOf(bound)
	if column == nil || bound.Field.Type.IsFloating() { // statistics say nothing of NaN
		return false
	}
	leaf, chunk := &column.leaf, &f.Metadata().RowGroups[group].Columns[column.firstLeaf].MetaData
	var ends [2]vector.Vector
	for j, raw := range [][]byte{chunk.Statistics.MinValue, chunk.Statistics.MaxValue} {
		var stored encoding.Values
		switch raw = slices.Clone(raw); {
		case chunk.Type == meta.Int32 && len(raw) == 4:
			stored = encoding.Int32ValuesFromBytes(raw)
		case chunk.Type == meta.Int64 && len(raw) == 8:
			stored = encoding.Int64ValuesFromBytes(raw)
		case chunk.Type == meta.ByteArray && raw != nil && leaf.typ.Class() == vector.String:
			stored = encoding.ByteArrayValues(raw, []uint32{0, uint32(len(raw))})
		default:
			return false
		}
		if leaf.decode(&ends[j], &stored, 0, 1) != nil {
			return false
		}
	}
	return bound.Excludes(&ends[0], &ends[1])
}

// rowsToRead returns how many of the claimed group's rows are left without those after the last one whose value
// in some column is within its bounds. That costs a page if matches are common, and saves all other columns if they are rare.
func (r *reader) rowsToRead() int64 {
	byColumn := map[*node][]table.Bound{}
	for _, bound := range r.source.bounds {
		if column := r.file.columnOf(bound); column != nil && len(r.file.match.Columns) > 1 {
			byColumn[column] = append(byColumn[column], bound)
		}
	}
	rows := r.group.NumRows()
	for _, column := range r.file.columns {
		if bounds := byColumn[column]; bounds != nil {
			if records.Guard("", func() (err error) { rows, err = r.endOfMatches(column, bounds, rows); return err }) != nil {
				return r.group.NumRows() // reading the group reports it
			}
		}
	}
	return rows
}

// endOfMatches returns a row, up to limit, from which on no value of a column is within the bounds.
func (r *reader) endOfMatches(column *node, bounds []table.Bound, limit int64) (end int64, err error) {
	const common = 4 // matches
	matches := 0
	c := &cursor{node: column, pages: r.group.ColumnChunks()[column.firstLeaf].Pages()}
	defer func() { err = cmp.Or(err, c.close()) }()
	batch := tuple.Batch{Columns: []*vector.Vector{new(vector.Vector)}}
	var rows []int32
	for done := int64(0); done < limit; done += int64(batch.Len) {
		left, err := c.left()
		if left == 0 {
			return 0, cmp.Or(err, errTooFew)
		}
		batch.Len, batch.Codings = min(left, tuple.BatchRows), batch.Codings[:0]
		if err := c.readFlat(&batch, 0); err != nil {
			return 0, err
		}
		rows = vector.Resized(rows, batch.Len)
		for i := range rows {
			rows[i] = int32(i)
		}
		for _, bound := range bounds {
			rows = bound.Keep(batch.Columns[0], rows)
		}
		if matches += len(rows); matches >= common {
			return limit, nil
		} else if len(rows) > 0 {
			end = min(limit, done+int64(batch.Len))
		}
	}
	return end, nil
}
