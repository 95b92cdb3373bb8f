package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
)

// file is an open file whose footer has been read. It has a match once a scan has come to it.
type file struct {
	footer
	input           *files.Input
	columns, leaves []*node
	fields          types.Schema // of the columns
	declared        types.Schema
	match           *records.Match
}

func openFile(ctx context.Context, in *format.Inputs, index int) (*file, error) {
	input, err := in.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	f := &file{input: input, declared: in.Declared}
	if err = input.Spool(ctx, in.Scratch); err == nil {
		err = records.Guard(input.Name, f.readFooter)
	}
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return f, nil
}

func (f *file) readFooter() (err error) {
	err = f.read(f.input.Exact(), f.input.Size)
	if errors.Is(err, errEncrypted) {
		return err
	}
	if err != nil {
		return fmt.Errorf("it is cut short, damaged or no Parquet file: %w", err)
	}
	if f.columns, f.leaves, err = readSchema(f.Schema); err != nil {
		return err
	}
	f.findDurations()
	f.fields = schemaOf(f.columns)
	rows := f.NumRows
	for _, group := range f.RowGroups {
		rows -= group.NumRows
		if group.NumRows < 0 || len(group.Columns) != len(f.leaves) {
			return errors.New("a row group is damaged")
		}
	}
	if rows != 0 && f.NumRows != 0 { // some writers leave the total out
		return errors.New("its row groups do not add up to its rows")
	}
	return nil
}

// wantedBytes returns the unpacked size of the chunks that are read of a row group, as far as a limit.
func (f *file) wantedBytes(group int, limit int64) (bytes int64) {
	for _, index := range f.match.Columns {
		for _, chunk := range f.RowGroups[group].Columns[f.columns[index].firstLeaf:f.columns[index].endLeaf] {
			bytes = min(bytes+min(max(chunk.MetaData.TotalUncompressedSize, 0), limit), limit)
		}
	}
	return bytes
}
