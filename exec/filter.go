package exec

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/scanfilter"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// dynamicFilter drops the rows of a scan that a hash join's build side has no key for. It passes all until the keys are set.
type dynamicFilter struct{ keys atomic.Pointer[hashing.Set] }

func (q *Query) dynamicFilterOf(plan *physical.DynamicFilter) *dynamicFilter {
	if q.dynamicFilters[plan] == nil {
		q.dynamicFilters[plan] = new(dynamicFilter)
	}
	return q.dynamicFilters[plan]
}

func (q *Query) filtersOf(plan *physical.Selection) (filters []*dynamicFilter) {
	for _, test := range plan.Dynamic {
		filters = append(filters, q.dynamicFilterOf(test.DynamicFilter))
	}
	return filters
}

// filtering returns the sink that filters rows, and gathers the kept columns of those that pass. It takes deferred columns.
func filtering(plan *physical.Selection, filters []*dynamicFilter, topN *table.TopNFilter, next table.Sink) table.Sink {
	var conditions []*expr.Expr
	if plan.Condition != nil {
		conditions = append(conditions, plan.Condition)
	}
	return computing(conditions, flow.Step(table.Materializing(next), func(next table.Writer) flow.Each[*vector.Batch] {
		filter := scanfilter.New(plan.Condition, topN)
		for i, dynamic := range filters {
			if keys := dynamic.keys.Load(); keys != nil {
				filter.AddKeys(plan.Dynamic[i].Column, *keys)
			}
		}
		out := &vector.Batch{Columns: make([]*vector.Vector, len(plan.Keep))}
		gathered := make([]vector.Vector, len(plan.Keep))
		var in *vector.Batch
		var part vector.Batch
		var selection []int32
		origin := func(row int) diag.Place { return in.Origin(int(selection[row])) }
		return func(ctx context.Context, batch *vector.Batch) (err error) {
			if selection, err = filter.Select(batch); err != nil || len(selection) == 0 {
				return err
			}
			in = batch
			out.Len = len(selection)
			out.Position = batch.Position
			out.Origin = batch.Origin
			if len(selection) == batch.Len {
				selection = nil
			} else if batch.Origin != nil {
				out.Origin = origin
			}
			for i, column := range plan.Keep {
				if out.Columns[i], err = gather(batch.Columns[column], selection, &gathered[i]); err != nil {
					return err
				}
			}
			return table.WriteCut(ctx, next, out, &part)
		}
	}))
}

// gather returns the selected rows of a column. One that is nested stays deferred, and so do short strings that have codes, and a
// whole Arrow array of numbers. Other text is read now, since its size decides where the batch is cut.
func gather(column *vector.Vector, selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	stays := column.HasChildren()
	if column.Class() != vector.String {
		stays = selection == nil && column.Origin().Data != nil
	} else if dictionary := column.Dictionary(); dictionary != nil {
		stays = dictionary.IsShort()
	}
	if stays {
		return column.SelectLazily(selection, scratch), nil
	}
	return column.Select(selection, scratch)
}
