package exec

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// step is an operator that changes each batch of its input on its own.
type step struct {
	input operator
	plan  planner.Node
	wrap  func(next table.Sink) table.Sink
}

func (s *step) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	return s.input.run(ctx, fraction, s.wrap(sinks[0]))
}

func (s *step) size() (int64, bool) {
	bytes, canSample := s.input.size()
	_, isUserCode := s.plan.(*planner.CoGroup)
	return bytes, canSample && !isUserCode
}

func (s *step) explain() *planner.Tree {
	return &planner.Tree{Title: planner.Title(s.plan), Children: []*planner.Tree{s.input.explain()}}
}

func filter(plan *planner.Filter, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		evaluator, kept := expr.NewEvaluator(plan.Condition), tuple.NewBatch(table.Schema(plan.Columns()))
		return func(ctx context.Context, batch *tuple.Batch) error {
			picks, err := evaluator.Select((*expr.Batch)(batch))
			if err != nil || len(picks) == 0 {
				return err
			}
			if len(picks) == batch.Len {
				return next.Write(ctx, batch)
			}
			kept.Len, kept.Position, kept.Origin, kept.Codings = len(picks), batch.Position, nil, kept.Codings[:0]
			if batch.Origin != nil {
				kept.Origin = func(row int) diag.Place { return batch.Origin(int(picks[row])) }
			}
			for i, column := range batch.Columns {
				if plan.Wanted != nil && !plan.Wanted[i] {
					kept.Columns[i].View(column, 0, len(picks))
					continue
				}
				kept.Columns[i].Take(column, picks)
				kept.TakeCoding(kept.Columns[i], batch.CodingOf(column), picks)
			}
			return next.Write(ctx, kept)
		}
	})
}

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

// expand yields each batch once for every variant.
func expand(plan *planner.Expand, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		var variants []expr.List
		for _, exprs := range plan.Variants {
			variants = append(variants, expr.NewList(exprs))
		}
		out := new(tuple.Batch)
		return func(ctx context.Context, batch *tuple.Batch) error {
			for i, variant := range variants {
				if err := variant.Project(out, batch); err != nil {
					return err
				}
				out.Position = batch.Position*uint64(len(variants)) + uint64(i*batch.Len)
				if err := next.Write(ctx, out); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
