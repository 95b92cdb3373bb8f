package exec

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// expand yields each batch once for every variant.
func expand(plan *planner.Expand, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		var variants [][]*expr.Evaluator
		for _, exprs := range plan.Variants {
			variants = append(variants, expr.NewEvaluators(exprs))
		}
		out := &tuple.Batch{Columns: make([]*vector.Vector, len(plan.Variants[0]))}
		return func(ctx context.Context, batch *tuple.Batch) error {
			for i, variant := range variants {
				if err := expr.EvalAll(variant, (*expr.Batch)(batch), nil, out.Columns); err != nil {
					return err
				}
				out.Len, out.Origin, out.Position = batch.Len, batch.Origin, batch.Position*uint64(len(variants))+uint64(i*batch.Len)
				if err := next.Write(ctx, out); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

func unnest(plan *planner.Unnest, next table.Sink) table.Sink {
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		u := &unnester{Numbering: table.NewNumbering(next), exprs: expr.NewEvaluators(plan.Exprs), splits: plan.List.Op == expr.OpCall && plan.List.Name == "split"}
		sources := []*expr.Expr{plan.List}
		if u.splits {
			sources = plan.List.Args
		}
		u.sources, u.values, u.out.Columns = expr.NewEvaluators(sources), make([]*vector.Vector, len(sources)), make([]*vector.Vector, len(plan.Exprs))
		element, _ := plan.List.Type.Element()
		u.pairs.Right = []*vector.Vector{vector.New(element.Class(), tuple.BatchRows)}
		return u
	})
}

type unnester struct {
	*table.Numbering
	// splits is set if the list is a text's parts. They are then taken from the text, with no list between.
	splits         bool
	sources, exprs []*expr.Evaluator
	values         []*vector.Vector
	pairs          expr.Pairs
	out            tuple.Batch
	marks          [tuple.BatchRows / 2]uint32
}

func (u *unnester) Write(ctx context.Context, batch *tuple.Batch) error {
	if err := expr.EvalAll(u.sources, (*expr.Batch)(batch), nil, u.values); err != nil {
		return err
	}
	u.pairs.Left = batch.Columns
	lists, separators, elements := u.values[0], u.values[len(u.values)-1], u.pairs.Right[0]
	for row, rest := range lists.Strings[:batch.Len] {
		more := !lists.IsNull(row) && !separators.IsNull(row) && (u.splits || rest != "")
		if separator := separators.Strings[row]; more && u.splits && len(separator) == 1 {
			var err error
			if rest, err = u.cutParts(ctx, int32(row), rest, separator[0]); err != nil {
				return err
			}
		}
		for more {
			at := u.pairs.Count()
			if u.splits {
				elements.Strings[at], rest, more = expr.CutPart(rest, separators.Strings[row])
			} else {
				rest = vector.Unpack(elements, at, rest)
				more = rest != ""
			}
			if u.pairs.Add(int32(row), int32(at)); at+1 == tuple.BatchRows {
				if err := u.flush(ctx); err != nil {
					return err
				}
			}
		}
	}
	return u.flush(ctx)
}

// cutParts adds the parts at the start of a text, which one search finds, and returns the rest of it.
func (u *unnester) cutParts(ctx context.Context, row int32, text string, separator byte) (rest string, err error) {
	var census simd.Census
	simd.Find(vector.BorrowBytes(text), simd.Set{separator, separator, separator, separator, separator}, 0, u.marks[:], &census)
	if u.pairs.Count()+census.Found >= tuple.BatchRows {
		if err := u.flush(ctx); err != nil {
			return "", err
		}
	}
	at, start := u.pairs.Count(), uint32(0)
	left, right := vector.Resized(u.pairs.LeftRows, at+census.Found), vector.Resized(u.pairs.RightRows, at+census.Found)
	parts := u.pairs.Right[0].Strings
	for _, end := range u.marks[:census.Found] {
		parts[at], left[at], right[at] = text[start:end], row, int32(at)
		at, start = at+1, end+1
	}
	u.pairs.LeftRows, u.pairs.RightRows = left, right
	return text[start:], nil
}

func (u *unnester) flush(ctx context.Context) error {
	if u.out.Len = u.pairs.Count(); u.out.Len == 0 {
		return nil
	}
	if err := expr.EvalAll(u.exprs, &u.pairs, nil, u.out.Columns); err != nil {
		return err
	}
	u.pairs.Keep(nil)
	u.pairs.Right[0].DropNulls()
	return u.Emit(ctx, &u.out)
}
