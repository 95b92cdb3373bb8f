package exec

import (
	"context"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// orderCheck fails a scan whose rows are not sorted as declared. Each worker checks its own morsels, and
// their first and last rows are compared in order.
type orderCheck struct {
	plan  *physical.Scan
	edges *flow.Queue[edges]
	last  *vector.Batch // of the morsels whose edges were compared
}

// edges is copies of the first and last row of a morsel, or nils.
type edges struct{ first, last *vector.Batch }

func checkOrder(plan *physical.Scan, next table.Sink) table.Sink {
	c := &orderCheck{plan: plan}
	c.edges = flow.NewQueue(mem.MiB, func(_ context.Context, morsel edges) error {
		if morsel.first == nil {
			return nil
		}
		before := c.last
		c.last = morsel.last
		return c.compare(before, 0, morsel.first, 0)
	})
	return flow.SinkFunc[*vector.Batch](func() table.Writer { return &orderChecker{Writer: next.NewWriter(), check: c} })
}

func (c *orderCheck) compare(before *vector.Batch, i int, after *vector.Batch, j int) error {
	order := 0
	for k := 0; before != nil && order == 0 && k < len(c.plan.SortedBy); k++ {
		order = before.Columns[c.plan.SortedBy[k]].Compare(i, after.Columns[c.plan.SortedBy[k]], j)
	}
	if order <= 0 {
		return nil
	}
	return diag.Data(after.Place(j), "the rows are not in the order of sorted_by: %s follows %s", c.show(after, j), c.show(before, i)).
		WithHint("leave sorted_by out, and PQL sorts them; it expects ascending order, NULL first, and strings by their bytes")
}

func (c *orderCheck) show(batch *vector.Batch, row int) string {
	var parts []string
	for _, column := range c.plan.SortedBy {
		field := c.plan.Read[column]
		parts = append(parts, field.Name+" = "+scalar.Show(field.Type, batch.Columns[column], row))
	}
	return strings.Join(parts, ", ")
}

// save copies the sorted columns of one row.
func (c *orderCheck) save(batch *vector.Batch, row int) *vector.Batch {
	saved := &vector.Batch{Len: 1, Columns: make([]*vector.Vector, len(batch.Columns))}
	for _, column := range c.plan.SortedBy {
		saved.Columns[column] = new(vector.Vector)
		saved.Columns[column].Save(batch.Columns[column], row)
	}
	return saved
}

type orderChecker struct {
	table.Writer
	check  *orderCheck
	morsel int
	edges  edges
}

func (w *orderChecker) Begin(morsel int) {
	w.morsel, w.edges = morsel, edges{}
	w.Writer.Begin(morsel)
}

func (w *orderChecker) Write(ctx context.Context, batch *vector.Batch) error {
	if w.edges.first == nil {
		place := batch.Place(0)
		w.edges.first = w.check.save(batch, 0)
		w.edges.first.Origin = func(int) diag.Place { return place }
	}
	err := w.check.compare(w.edges.last, 0, batch, 0)
	for row := 1; row < batch.Len && err == nil; row++ {
		err = w.check.compare(batch, row-1, batch, row)
	}
	if err != nil {
		return err
	}
	w.edges.last = w.check.save(batch, batch.Len-1)
	return w.Writer.Write(ctx, batch)
}

func (w *orderChecker) End(ctx context.Context) error {
	if err := w.check.edges.Put(ctx, w.morsel, w.edges, 0, true); err != nil {
		return err
	}
	return w.Writer.End(ctx)
}
