package exec

import (
	"context"
	"slices"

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
				keepCodings(kept, batch, picks)
				batch = kept
			}
			return next.Write(ctx, batch)
		}
	})
}

// keepCodings gives the picked rows of a batch their codes.
func keepCodings(kept, batch *tuple.Batch, picks []int32) {
	kept.Codings = kept.Codings[:0]
	for _, coding := range batch.Codings {
		if column := slices.Index(batch.Columns, coding.Column); column >= 0 {
			kept.Codings = vector.Resized(kept.Codings, len(kept.Codings)+1)
			last := &kept.Codings[len(kept.Codings)-1]
			last.Column, last.Dictionary, last.Codes = kept.Columns[column], coding.Dictionary, vector.Picked(last.Codes, coding.Codes, picks)
		}
	}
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
