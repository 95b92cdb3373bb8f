package exec

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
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
