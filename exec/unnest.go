package exec

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func unnest(plan *planner.Unnest, next table.Sink) table.Sink {
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		u := &unnester{Numbering: table.NewNumbering(next), exprs: expr.NewList(plan.Exprs), splits: plan.List.Op == expr.OpCall && plan.List.Name == "split" && fuseSplit.On()}
		sources := []*expr.Expr{plan.List}
		if u.splits {
			sources = plan.List.Args
		}
		u.sources, u.out.Columns = expr.NewList(sources), u.exprs.Values
		element, _ := plan.List.Type.Element()
		u.elements = vector.New(element.Class(), tuple.BatchRows)
		width := len(plan.Input.Columns())
		u.in.Columns = make([]*vector.Vector, width+1)
		u.in.Columns[width] = new(vector.Vector)
		for _, e := range plan.Exprs {
			e.Columns(func(index int) { u.in.Columns[index] = new(vector.Vector) })
		}
		return u
	})
}

type unnester struct {
	*table.Numbering
	// splits is set if the list is a text's parts. They are then taken from the text, with no list between.
	splits         bool
	sources, exprs expr.List

	batch    *tuple.Batch
	rows     [tuple.BatchRows]int32 // of the batch, by element
	elements *vector.Vector
	count    int
	in, out  tuple.Batch // in has the columns that are read, and last the elements
	sought   simd.Set
	marks    [tuple.BatchRows / 2]uint32
}

func (u *unnester) Write(ctx context.Context, batch *tuple.Batch) error {
	if err := u.sources.EvalBatch(batch); err != nil {
		return err
	}
	u.batch = batch
	lists, separators, elements := u.sources.Values[0], u.sources.Values[len(u.sources.Values)-1], u.elements
	for row, rest := range lists.Strings[:batch.Len] {
		more := !lists.IsNull(row) && !separators.IsNull(row) && (u.splits || rest != "")
		if separator := separators.Strings[row]; more && u.splits && len(separator) == 1 {
			var err error
			if rest, err = u.cutParts(ctx, int32(row), rest, separator[0]); err != nil {
				return err
			}
		}
		for more {
			at := u.count
			if u.splits {
				elements.Strings[at], rest, more = expr.CutPart(rest, separators.Strings[row])
			} else {
				rest = vector.Unpack(elements, at, rest)
				more = rest != ""
			}
			if u.rows[at], u.count = int32(row), at+1; u.count == tuple.BatchRows {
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
	if u.sought[0] != separator { // making the set for each text would stall the search that loads it
		u.sought = simd.Set{separator, separator, separator, separator, separator}
	}
	var census simd.Census
	simd.Find(vector.BorrowBytes(text), u.sought, 0, u.marks[:], &census)
	if u.count+census.Found >= tuple.BatchRows {
		if err := u.flush(ctx); err != nil {
			return "", err
		}
	}
	marks, start := u.marks[:census.Found], uint32(0)
	parts, rows := u.elements.Strings[u.count:][:len(marks)], u.rows[u.count:][:len(marks)]
	for i, end := range marks {
		parts[i], rows[i], start = text[start:end], row, end+1
	}
	u.count += len(marks)
	return text[start:], nil
}

func (u *unnester) flush(ctx context.Context) error {
	if u.count == 0 {
		return nil
	}
	u.in.Len, u.out.Len, u.count = u.count, u.count, 0
	last := len(u.in.Columns) - 1
	for i, column := range u.in.Columns[:last] {
		if column != nil {
			column.Take(u.batch.Columns[i], u.rows[:u.in.Len])
		}
	}
	u.in.Columns[last].View(u.elements, 0, u.in.Len)
	u.elements.DropNulls()
	if err := u.exprs.EvalBatch(&u.in); err != nil {
		return err
	}
	return u.Emit(ctx, &u.out)
}

var fuseSplit = fastpath.New("unnest a split with no list")
