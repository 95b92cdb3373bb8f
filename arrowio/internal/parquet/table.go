// Package parquet reads and writes Parquet files. parquet-go supplies the metadata's types and most encodings. Pages are
// walked and written here, so that a scan decodes only the values that a query reads, and a writer takes whole vectors.
//
// A scan cuts files into morsels (morsels.go), and skips row groups by their zone maps (skip.go). A worker's reader has a
// cursor over the pages of each leaf, and hands out a batch's columns undecoded (leaf.go, nested.go).
// A writer shreds columns into leaves (write_shred.go), and encodes each leaf of a row group as a chunk (write_chunk.go).
package parquet

import (
	"context"
	"errors"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

type parquetTable struct {
	*format.Inputs
	fields records.Union
	first  *file // until a scan takes it
}

// Open describes some Parquet files.
func Open(ctx context.Context, in *format.Inputs) (_ format.Table, err error) {
	t := &parquetTable{Inputs: in}
	if t.first, err = openFile(ctx, in, 0); err != nil {
		return nil, err
	}
	t.fields, err = records.NewUnion(ctx, in, t.first.fields, func(ctx context.Context, index int) (types.Schema, error) {
		other, err := openFile(ctx, in, index)
		if err != nil {
			return nil, err
		}
		return other.fields, other.input.Close()
	})
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *parquetTable) Info() table.Info {
	info := t.fields.Describe(t.Inputs)
	info.CanSkip = true
	return info
}

func (t *parquetTable) FreezeTypes() ([]byte, error) { return t.fields.FreezeTypes() }

func (t *parquetTable) Close() error {
	if t.first == nil {
		return nil
	}
	return t.first.input.Close()
}

func (t *parquetTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &source{Inputs: t.Inputs, matcher: t.fields.Matcher(t.Inputs, request), request: request, budget: newPageBudget(t.Env)}
	s.parts = t.Parts(request)
	if t.first != nil && len(s.parts) > 0 && s.parts[0].File == 0 {
		s.opened, t.first = t.first, nil
		s.users.Add(s.opened.input)
	}
	return s, nil
}
