package exec

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// KeptTable is a query's rows, kept for later queries. They are in spill files, so they take none of the budget.
type KeptTable struct {
	label  string
	fields types.Schema
	space  *rowstore.Space
	rows   *rowstore.Store
}

// NewKeptTable returns an empty table, which must be closed.
func NewKeptTable(label string, fields types.Schema, scratch func() (files.Scratch, error)) *KeptTable {
	space := rowstore.NewSpace(shuffle.Config{Scratch: scratch, Spilled: new(atomic.Int64), MaxRangeBytes: 4 * mem.MiB}, 0)
	return &KeptTable{label, fields, space, space.NewStore()}
}

// Sink returns the sink that fills the table.
func (t *KeptTable) Sink() table.Sink { return t.rows.Sink() }

// Close removes the rows.
func (t *KeptTable) Close() error { return t.space.Close() }

// Info describes the table.
func (t *KeptTable) Info() table.Info {
	_, bytes := t.space.Usage()
	return table.Info{Label: t.label, Columns: table.Columns(t.fields), Bytes: bytes, CanRepeat: true}
}

// Statistics has only the number of rows.
func (t *KeptTable) Statistics(context.Context, types.Schema) (table.Statistics, bool) {
	return table.Statistics{Rows: float64(t.rows.Len())}, true
}

// Scan reads some fields.
func (t *KeptTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	return flow.Mapped(t.rows.Source(rowstore.MorselRows), func() func(*vector.Batch) *vector.Batch {
		out := vector.NewBatch(request.Fields)
		return func(rows *vector.Batch) *vector.Batch {
			for i, field := range request.Fields {
				out.Columns[i] = rows.Columns[t.fields.Index(field.Name)]
			}
			out.Len, out.Position = rows.Len, rows.Position
			return out
		}
	}), nil
}
