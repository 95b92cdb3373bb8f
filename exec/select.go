package exec

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

func project(exprs []*expr.Expr, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		list, out := expr.NewList(exprs), new(tuple.Batch)
		return func(ctx context.Context, batch *tuple.Batch) error {
			if err := list.Project(out, batch); err != nil {
				return err
			}
			return next.Write(ctx, out)
		}
	})
}

// keyFilter is a dynamic filter. It passes all rows until its join has set its keys.
type keyFilter struct{ keys atomic.Pointer[hashing.Table] }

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

// keyTest is one worker's use of a dynamic filter.
type keyTest struct {
	keys         *hashing.Table
	column       int
	seen, passed int
	resting      int // batches
}

// selector is one worker's part of a selection.
type selector struct {
	condition *expr.Evaluator // or nil
	tests     []keyTest
	keep      []int

	probe  hashing.Probe
	keys   vector.Vector
	picks  []int32
	out    tuple.Batch
	picked []vector.Vector
}

func selecting(plan *physical.Selection, filters []*keyFilter, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		s := &selector{keep: plan.Keep, picked: make([]vector.Vector, len(plan.Keep))}
		if s.out.Columns = make([]*vector.Vector, len(plan.Keep)); plan.Condition != nil {
			s.condition = expr.NewEvaluator(plan.Condition)
		}
		for i, filter := range filters {
			if keys := filter.keys.Load(); keys != nil {
				s.tests = append(s.tests, keyTest{keys: keys, column: plan.Dynamic[i].Column})
			}
		}
		var whole tuple.Batch
		return func(ctx context.Context, batch *tuple.Batch) error {
			picks, err := s.pick(batch)
			if err != nil || len(picks) == 0 {
				return err
			}
			if len(picks) < batch.Len {
				return next.Write(ctx, s.gather(batch, picks))
			}
			columns := whole.Columns[:0]
			for _, column := range s.keep {
				columns = append(columns, batch.Columns[column])
			}
			whole = *batch
			whole.Columns = columns
			return next.Write(ctx, &whole)
		}
	})
}

// pick returns the selection vector of a batch.
func (s *selector) pick(batch *tuple.Batch) (picks []int32, err error) {
	picks = vector.Ascending(batch.Len)
	if s.condition != nil {
		if picks, err = s.condition.Select((*expr.Batch)(batch)); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(s.tests) && len(picks) > 0; i++ {
		picks = s.test(&s.tests[i], batch, picks)
	}
	return picks, nil
}

// test applies a dynamic filter. One that passes most rows costs more than it saves, so it rests for a while.
func (s *selector) test(t *keyTest, batch *tuple.Batch, picks []int32) []int32 {
	if t.resting--; t.resting >= 0 {
		return picks
	}
	keys := batch.Columns[t.column]
	if len(picks) < batch.Len {
		s.keys.Take(keys, picks)
		keys = &s.keys
	}
	s.picks = vector.Resized(s.picks, len(picks))
	kept, count := s.picks, 0
	for i, slot := range t.keys.Find(&s.probe, []*vector.Vector{keys}, len(picks)) {
		kept[count] = picks[i]
		count += int(uint32(^slot) >> 31)
	}
	const trialRows, restBatches = 4 * tuple.BatchRows, 200
	if t.seen, t.passed = t.seen+len(picks), t.passed+count; t.seen >= trialRows {
		if 2*t.passed > t.seen {
			t.resting = restBatches
		}
		t.seen, t.passed = 0, 0
	}
	return kept[:count]
}

func (s *selector) gather(batch *tuple.Batch, picks []int32) *tuple.Batch {
	out := &s.out
	out.Len, out.Position, out.Origin, out.Codings = len(picks), batch.Position, nil, out.Codings[:0]
	if batch.Origin != nil {
		out.Origin = func(row int) diag.Place { return batch.Origin(int(picks[row])) }
	}
	for i, column := range s.keep {
		out.Columns[i] = &s.picked[i]
		out.Columns[i].Take(batch.Columns[column], picks)
		out.TakeCoding(out.Columns[i], batch.CodingOf(batch.Columns[column]), picks)
	}
	return out
}
