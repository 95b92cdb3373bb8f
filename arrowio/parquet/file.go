package parquet

import (
	"context"
	"errors"
	"fmt"

	pq "github.com/parquet-go/parquet-go"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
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
	f.findDurations()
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
