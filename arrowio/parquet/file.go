package parquet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple/vector"
)

// file is an open file whose footer has been read.
type file struct {
	*pq.File
	input           *files.Input
	columns, leaves []*node
	match           *records.Match
}

func openFile(ctx context.Context, in *format.Inputs, index int) (*file, error) {
	input, err := in.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	f := &file{input: input}
	if err = input.Spool(ctx, in.Scratch); err == nil {
		err = records.Guard(input.Name, f.readFooter)
	}
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return f, nil
}

func (f *file) readFooter() (err error) {
	if f.File, err = pq.OpenFile(f.input.Exact(), f.input.Size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true), pq.ReadBufferSize(16<<10)); err != nil {
		return fmt.Errorf("it is cut short, damaged or no Parquet file: %w", err)
	}
	if f.columns, f.leaves, err = readSchema(f.Metadata().Schema); err != nil {
		return err
	}
	rows := f.NumRows()
	for _, group := range f.RowGroups() {
		if rows -= group.NumRows(); group.NumRows() < 0 || len(group.ColumnChunks()) != len(f.leaves) {
			return errors.New("a row group is damaged")
		}
	}
	if rows != 0 && f.NumRows() != 0 { // some writers leave the total out
		return errors.New("its row groups do not add up to its rows")
	}
	return nil
}

// excludes reports whether a row group's statistics show that none of its rows is within a bound.
func (f *file) excludes(group int, bound table.Bound) bool {
	i := schemaOf(f.columns).Index(bound.Field.Name)
	// Statistics say nothing of NaN.
	if i < 0 || f.columns[i].children != nil || !f.columns[i].typ.Equal(bound.Field.Type) || bound.Field.Type.IsFloating() {
		return false
	}
	leaf, chunk := &f.columns[i].leaf, &f.Metadata().RowGroups[group].Columns[f.columns[i].firstLeaf].MetaData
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
