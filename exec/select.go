package exec

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pql/pql/exec/internal/scanfilter"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

func project(exprs []*expr.Expr, next table.Sink) table.Sink {
	return computing(exprs, flow.Step(table.Materializing(next), func(next table.Writer) flow.Each[*vector.Batch] {
		list := expr.NewList(exprs)
		out := new(vector.Batch)
		return func(ctx context.Context, batch *vector.Batch) error {
			if err := list.ProjectDeferred(out, batch); err != nil {
				return err
			}
			return next.Write(ctx, out)
		}
	}))
}

// computing returns the way into a sink that reads its rows only through some expressions.
func computing(exprs []*expr.Expr, next table.Sink) table.Sink {
	if slices.ContainsFunc(exprs, grows) {
		next = paced(next)
	}
	return table.TakingDeferred(fewerRows(vector.RowsPerBatch(expr.CountParts(exprs)/2), next), true)
}

// grows reports whether e may make far more text than its columns have. A long text that is no column is repeated on every row.
func grows(e *expr.Expr) (found bool) {
	const long = 4 << 10
	e.Walk(func(part *expr.Expr) {
		found = found || part.Func != nil && part.Func.Has(expr.Grows)
		for _, arg := range part.Args {
			if arg.Type.Class() == vector.String && part.Choices() == nil {
				found = found || arg.Op == expr.OpCell || arg.IsConstant() && len(arg.Value.Strings[0]) > long
			}
		}
	})
	return found
}

// paced cuts batches for a sink whose work cannot be told from the size of its rows. A kernel cannot be stopped, and
// holds all that it makes, so it is given more rows at a time only while it is quick.
func paced(next table.Sink) table.Sink {
	const quick = 5 * time.Millisecond
	return flow.Step(next, func(next table.Writer) flow.Each[*vector.Batch] {
		var part vector.Batch
		rows := 1
		return func(ctx context.Context, batch *vector.Batch) (err error) {
			for from := 0; from < batch.Len && err == nil; from += part.Len {
				start := time.Now()
				err = cmp.Or(next.Write(ctx, part.View(batch, from, min(from+rows, batch.Len))), ctx.Err())
				if time.Since(start) < quick {
					rows = min(2*rows, vector.BatchRows)
				} else {
					rows = max(rows/2, 1)
				}
			}
			return err
		}
	})
}

// fewerRows cuts batches, for a sink that computes so many expressions that their vectors would be too large.
func fewerRows(rows int, next table.Sink) table.Sink {
	if rows == vector.BatchRows {
		return next
	}
	return flow.Step(next, func(next table.Writer) flow.Each[*vector.Batch] {
		var part vector.Batch
		return func(ctx context.Context, batch *vector.Batch) (err error) {
			for from := 0; from < batch.Len && err == nil; from += rows {
				err = cmp.Or(next.Write(ctx, part.View(batch, from, min(from+rows, batch.Len))), ctx.Err())
			}
			return err
		}
	})
}

// keyFilter is a dynamic filter. It passes all rows until its join has set its keys.
type keyFilter struct{ keys atomic.Pointer[hashing.Set] }

func (q *Query) keyFilterOf(plan *physical.DynamicFilter) *keyFilter {
	if q.keyFilters[plan] == nil {
		q.keyFilters[plan] = new(keyFilter)
	}
	return q.keyFilters[plan]
}

func (q *Query) filtersOf(plan *physical.Selection) (filters []*keyFilter) {
	for _, test := range plan.Dynamic {
		filters = append(filters, q.keyFilterOf(test.DynamicFilter))
	}
	return filters
}

// selecting returns the sink that filters rows, and gathers the kept columns of those that pass. It takes deferred columns.
func selecting(plan *physical.Selection, filters []*keyFilter, cutoff *table.TopNFilter, next table.Sink) table.Sink {
	var conditions []*expr.Expr
	if plan.Condition != nil {
		conditions = append(conditions, plan.Condition)
	}
	return computing(conditions, flow.Step(table.Materializing(next), func(next table.Writer) flow.Each[*vector.Batch] {
		filter := scanfilter.New(plan.Condition, cutoff)
		for i, dynamic := range filters {
			if keys := dynamic.keys.Load(); keys != nil {
				filter.AddKeys(plan.Dynamic[i].Column, *keys)
			}
		}
		out := &vector.Batch{Columns: make([]*vector.Vector, len(plan.Keep))}
		gathered := make([]vector.Vector, len(plan.Keep))
		var in *vector.Batch
		var part vector.Batch
		var picks []int32
		origin := func(row int) diag.Place { return in.Origin(int(picks[row])) }
		return func(ctx context.Context, batch *vector.Batch) (err error) {
			if picks, err = filter.Select(batch); err != nil || len(picks) == 0 {
				return err
			}
			in = batch
			out.Len = len(picks)
			out.Position = batch.Position
			out.Origin = batch.Origin
			if len(picks) == batch.Len {
				picks = nil
			} else if batch.Origin != nil {
				out.Origin = origin
			}
			for i, column := range plan.Keep {
				if out.Columns[i], err = keep(batch.Columns[column], picks, &gathered[i]); err != nil {
					return err
				}
			}
			return table.WriteCut(ctx, next, out, &part)
		}
	}))
}

// keep returns the picked rows of a column. One that is nested stays deferred, and so do short strings that have codes, and a
// whole Arrow array of numbers. Other text is read now, since its size decides where the batch is cut.
func keep(column *vector.Vector, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	stays := column.HasChildren()
	if column.Class() != vector.String {
		stays = picks == nil && column.Origin().Data != nil
	} else if dictionary := column.Dictionary(); dictionary != nil {
		stays = dictionary.IsShort()
	}
	if stays {
		return column.SelectLazily(picks, scratch), nil
	}
	return column.Select(picks, scratch)
}
