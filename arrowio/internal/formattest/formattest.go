// Package formattest reads and writes a format in memory, without the engine, for the format's own tests.
package formattest

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Null stands for NULL among the cells that [Rows] returns.
const Null = "<null>"

// Options returns a reader of names and values in turn.
func Options(pairs ...string) *option.Reader {
	var options []option.Option
	for pair := range slices.Chunk(pairs, 2) {
		options = append(options, option.Option{Name: pair[0], Values: pair[1:]})
	}
	return option.NewReader(options)
}

// Env returns an environment with three workers, which drops its notices.
func Env(morselBytes int) *format.Env {
	return &format.Env{Workers: 3, Memory: 1 << 30, MorselBytes: morselBytes, MaxRow: 1 << 20, Notice: func(string) {}}
}

// Inputs returns a table of one file, named "in". Its types are inferred from all rows.
func Inputs(t testing.TB, text string, morselBytes int) *format.Inputs {
	in := Files(t, text)
	in.MorselBytes = morselBytes
	in.InferWhole = true
	return in
}

// Files returns a table of some files, named "in", "in_", "in__" and so on.
func Files(t testing.TB, contents ...string) *format.Inputs {
	stored := fstest.MapFS{}
	in := &format.Inputs{Env: Env(4 << 10), Label: "in"}
	in.System = files.ReadOnly(stored)
	in.Scratch = func() (files.Scratch, error) { return in.System.Scratch(os.TempDir()) }
	for i, data := range contents {
		name := "in" + strings.Repeat("_", i)
		stored[name] = &fstest.MapFile{Data: []byte(data)}
		info, err := stored.Stat(name)
		require.NoError(t, err)
		in.Entries = append(in.Entries, files.Entry{Name: name, Info: info})
	}
	return in
}

// Scan gives visit each batch, from any worker, and returns their fields. A request with none asks for all.
func Scan(ctx context.Context, open format.Opener, in *format.Inputs, request table.Request, visit func(types.Schema, *vector.Batch) error) (_ types.Schema, err error) {
	opened, err := open(ctx, in)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, opened.Close()) }()
	if request.Fields == nil {
		request.Fields = table.Schema(opened.Info().Columns)
	}
	source, err := opened.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	return request.Fields, flow.Run(ctx, in.Workers, source, flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		return visit(request.Fields, batch)
	}))
}

// Rows scans all fields of a table, and returns the text of their values in the file's order.
func Rows(ctx context.Context, open format.Opener, in *format.Inputs) (types.Schema, [][]string, error) {
	return Select(ctx, open, in, table.Request{}, 1)
}

// Select is [Rows] for a request, and for only the rows whose position is a multiple of step.
func Select(ctx context.Context, open format.Opener, in *format.Inputs, request table.Request, step int) (types.Schema, [][]string, error) {
	var mu sync.Mutex
	byPosition := map[uint64][][]string{}
	schema, err := Scan(ctx, open, in, request, func(schema types.Schema, batch *vector.Batch) error {
		rows, err := Cells(schema, batch, step)
		mu.Lock()
		defer mu.Unlock()
		byPosition[batch.Position] = append(byPosition[batch.Position], rows...)
		return err
	})
	var rows [][]string
	for _, position := range slices.Sorted(maps.Keys(byPosition)) {
		rows = append(rows, byPosition[position]...)
	}
	return schema, rows, err
}

// Cells returns the text of the rows whose position is a multiple of step. It reads no others of a deferred column.
func Cells(schema types.Schema, batch *vector.Batch, step int) (rows [][]string, err error) {
	selection := []int32{}
	for row := range batch.Len {
		if (batch.Position+uint64(row))%uint64(step) == 0 {
			selection = append(selection, int32(row))
			rows = append(rows, slices.Repeat([]string{Null}, len(schema)))
		}
	}
	if step == 1 {
		selection = nil
	}
	for i, field := range schema {
		values, err := batch.Columns[i].Select(selection, new(vector.Vector))
		if err != nil {
			return nil, err
		}
		for row, cells := range rows {
			if !values.IsNull(row) {
				cells[i] = strings.Clone(scalar.Text(field.Type, values, row))
			}
		}
	}
	return rows, nil
}

// Write returns the file that a format makes of some columns.
func Write(t testing.TB, create format.Creator, schema types.Schema, columns ...*vector.Vector) string {
	var out draft
	target, err := create(t.Context(), Env(64), files.NewOutput("out", &out), schema)
	require.NoError(t, err)
	writer := target.NewWriter()
	writer.Begin(0)
	all := &vector.Batch{Len: columns[0].Len(), Columns: columns}
	for from := 0; from < all.Len; from += vector.BatchRows {
		require.NoError(t, writer.Write(t.Context(), new(vector.Batch).View(all, from, min(from+vector.BatchRows, all.Len))))
	}
	require.NoError(t, writer.End(t.Context()))
	require.NoError(t, target.Finish(t.Context()))
	require.NoError(t, target.Close())
	return out.String()
}

// draft is a regular file in memory.
type draft struct{ bytes.Buffer }

func (*draft) Seal() error        { return nil }
func (*draft) Publish(bool) error { return nil }
func (*draft) Undo() error        { return nil }
func (*draft) Release() error     { return nil }
