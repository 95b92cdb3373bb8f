// Package display writes rows for people to read: as a table that fits a terminal, or as Markdown.
// No control character of the data is ever sent as it is.
package display

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// measuredRows is how many rows decide the widths of a table that shows them all.
const measuredRows = 1000

// Table reads the options of a table.
func Table(r *option.Reader) format.Creator {
	style := style{width: r.Count("width", 0), color: r.Bool("color", false), timer: r.Bool("timer", false), vertical: r.Bool("vertical", false)}
	maxRows := r.Count("rows", 0)
	return func(ctx context.Context, env *format.Env, out *files.Output, schema types.Schema) (format.Target, error) {
		t := &table{style: style, schema: schema, env: env, out: out, maxRows: maxRows}
		if env.Describes {
			t.maxRows = 0
			t.width = 0
		}
		return records.NewTarget(env, t.excerptOf, t.add, func() error { return t.finish(ctx) }), nil
	}
}

type row struct {
	cells []cell
	group string
}

type cell struct {
	text string
	null bool
}

func (c cell) attribute() string {
	if c.null {
		return faint
	}
	return plain
}

// excerpt is the rows of a batch that may be shown, and the number of all.
type excerpt struct {
	rows  []row
	count int
}

// table holds only the rows that it may still show.
type table struct {
	drawing
	env     *format.Env
	out     *files.Output
	maxRows int // or 0 for all

	rows    []row
	count   int
	hasHead atomic.Bool
}

func (t *table) excerptOf(batch *vector.Batch) (excerpt, error) {
	e := excerpt{count: batch.Len}
	head := t.maxRows / 2
	tail := t.maxRows - t.maxRows/2
	if t.hasHead.Load() {
		head = 0
	}
	for i := range batch.Len {
		if t.maxRows == 0 || i < head || i >= batch.Len-tail {
			e.rows = append(e.rows, t.rowOf(batch, i))
		}
	}
	return e, nil
}

func (t *table) rowOf(batch *vector.Batch, i int) row {
	r := row{cells: make([]cell, len(t.schema))}
	for c, column := range batch.Columns {
		r.cells[c] = cellOf(t.schema[c].Type, column, i, t.env.Zone)
		if t.width > 0 && !t.vertical {
			r.cells[c].text = strings.Clone(diag.Clip(r.cells[c].text, 2*t.width))
		}
	}
	for _, c := range t.env.GroupColumns {
		r.group += string(vector.Pack(nil, batch.Columns[c], i))
	}
	return r
}

func cellOf(t types.Type, column *vector.Vector, i int, z *zone.Zone) cell {
	if column.IsNull(i) {
		return cell{"NULL", true}
	}
	text := string((&scalar.Spelling{Zone: z}).Append(nil, t, column, i))
	if text == "NULL" {
		text = "'NULL'"
	}
	return cell{text: text}
}

func (t *table) add(ctx context.Context, e excerpt) error {
	t.rows = append(t.rows, e.rows...)
	t.count += e.count
	head := t.maxRows / 2
	t.hasHead.Store(t.count >= head)
	if t.maxRows > 0 && len(t.rows) > t.maxRows {
		t.rows = append(t.rows[:head], t.rows[len(t.rows)-(t.maxRows-head):]...)
	}
	if t.maxRows > 0 || t.count < measuredRows {
		return nil
	}
	t.draw(-1)
	t.rows = t.rows[:0]
	return t.flush(ctx)
}

// draw draws the rows that are held.
func (t *table) draw(gap int) {
	if t.vertical {
		t.drawRecords(t.rows, gap, t.count)
		return
	}
	t.makeRoom(t.rows)
	t.drawRows(t.rows, gap)
}

func (t *table) finish(ctx context.Context) error {
	gap, shown := -1, t.count
	if t.maxRows > 0 && t.count > t.maxRows {
		gap, shown = t.maxRows/2, t.maxRows
	}
	if t.isSummary() && t.columns == nil && !t.vertical {
		t.drawBands(t.rows, gap)
	} else {
		t.draw(gap)
	}
	t.drawEnd(t.count, shown, t.env.Started)
	return t.flush(ctx)
}

func (t *table) flush(ctx context.Context) error {
	defer t.text.Reset()
	return t.out.Write(ctx, []byte(t.text.String()))
}
