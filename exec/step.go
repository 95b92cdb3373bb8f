package exec

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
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

func filter(condition *expr.Expr, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		evaluator, kept := expr.NewEvaluator(condition), new(tuple.Batch)
		return func(ctx context.Context, batch *tuple.Batch) error {
			picks, err := evaluator.Select((*expr.Batch)(batch))
			if err != nil || len(picks) == 0 {
				return err
			}
			if len(picks) < batch.Len {
				kept.Take(batch, picks)
				batch = kept
			}
			return next.Write(ctx, batch)
		}
	})
}

func project(exprs []*expr.Expr, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		evaluators, out := expr.NewEvaluators(exprs), &tuple.Batch{Columns: make([]*vector.Vector, len(exprs))}
		return func(ctx context.Context, batch *tuple.Batch) error {
			if err := expr.EvalAll(evaluators, (*expr.Batch)(batch), nil, out.Columns); err != nil {
				return err
			}
			out.Len, out.Position, out.Origin, out.Codings = batch.Len, batch.Position, batch.Origin, batch.Codings
			return next.Write(ctx, out)
		}
	})
}
