// Package formattest reads and writes a format in memory, without the engine, for the format's own tests.
package formattest

import (
	"context"
	"maps"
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
	env := Env(morselBytes)
	env.System = files.ReadOnly(fstest.MapFS{"in": {Data: []byte(text)}})
	env.InferWhole = true
	info, err := env.System.Stat("in")
	require.NoError(t, err)
	return &format.Inputs{Env: env, Label: "in", Entries: []files.Entry{{Name: "in", Info: info}}}
}

// Rows scans all fields of a table, and returns the text of their values in the file's order.
func Rows(ctx context.Context, open format.Opener, in *format.Inputs) (types.Schema, [][]string, error) {
	opened, err := open(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	schema := table.Schema(opened.Info().Columns)
	source, err := opened.Scan(ctx, table.Request{Fields: schema})
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	byPosition := map[uint64][]string{}
	err = flow.Run(ctx, in.Workers, source, flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for row := range batch.Len {
			cells := slices.Repeat([]string{Null}, len(schema))
			for i, column := range batch.Columns {
				if !column.IsNull(row) {
					cells[i] = strings.Clone(scalar.Text(schema[i].Type, column, row))
				}
			}
			byPosition[batch.Position+uint64(row)] = cells
		}
		return nil
	}))
	var rows [][]string
	for _, position := range slices.Sorted(maps.Keys(byPosition)) {
		rows = append(rows, byPosition[position])
	}
	return schema, rows, err
}

// Write returns the file that a format makes of some columns.
func Write(t testing.TB, create format.Creator, schema types.Schema, columns ...*vector.Vector) string {
	var out strings.Builder
	target, err := create(t.Context(), Env(64), files.Stream("out", &out), schema)
	require.NoError(t, err)
	writer := target.NewWriter()
	writer.Begin(0)
	require.NoError(t, writer.Write(t.Context(), &vector.Batch{Len: columns[0].Len(), Columns: columns}))
	require.NoError(t, writer.End(t.Context()))
	require.NoError(t, target.Finish(t.Context()))
	require.NoError(t, target.Close())
	return out.String()
}
