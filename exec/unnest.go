package exec

import (
	"context"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

func unnest(plan *physical.Unnest, next table.Sink) table.Sink {
	next = table.Materializing(next)
	return table.TakingDeferred(flow.SinkFunc[*vector.Batch](func() table.Writer {
		sources := []*expr.Expr{plan.List}
		if plan.Splits {
			sources = plan.List.Args
		}
		element := plan.Fields[len(plan.Keep)].Type
		return &unnester{
			Numbering: table.NewNumbering(next), splits: plan.Splits, keep: plan.Keep, sources: expr.NewList(sources),
			elements: vector.New(element.Class(), vector.BatchRows), out: vector.NewBatch(plan.Fields),
			kept: make([]vector.Vector, len(plan.Keep)),
		}
	}), true)
}

type unnester struct {
	*table.Numbering

	splits  bool
	keep    []int
	sources expr.List

	batch    *vector.Batch
	lists    vector.Batch
	parts    vector.Parts
	kept     []vector.Vector // by column of out
	values   vector.Vector
	rows     [vector.BatchRows]int32 // of the batch, by element
	elements *vector.Vector
	count    int
	out      *vector.Batch
	sought   simd.Set
	marks    [vector.BatchRows / 2]uint32
}

func (u *unnester) Write(ctx context.Context, batch *vector.Batch) error {
	u.batch = batch
	evaluate := u.sources.ProjectDeferred
	if u.splits {
		evaluate = u.sources.Project
	}
	if err := evaluate(&u.lists, batch); err != nil {
		return err
	}
	if u.lists.Columns[0].IsDeferred() {
		return u.unnestChild(ctx)
	}
	lists := u.sources.Values[0]
	separators := u.sources.Values[len(u.sources.Values)-1]
	elements := u.elements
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
			u.rows[at], u.count = int32(row), at+1
			if u.count == vector.BatchRows {
				if err := u.flush(ctx); err != nil {
					return err
				}
			}
		}
	}
	return u.flush(ctx)
}

// unnestChild passes on the elements of lists that have them as a child column.
func (u *unnester) unnestChild(ctx context.Context) error {
	elements, offsets, err := u.parts.Elements(u.lists.Columns[0], u.elements.Class())
	if err == nil && !elements.HasChildren() {
		elements, err = elements.Select(nil, &u.values)
	}
	if err != nil {
		return err
	}
	row := 0
	for from := 0; from < elements.Len() && err == nil; from += vector.BatchRows {
		rows := u.rows[:min(vector.BatchRows, elements.Len()-from)]
		if len(u.keep) > 0 {
			row = vector.RowsOfElements(rows, offsets, row, from)
		}
		err = u.emit(ctx, rows, elements, from)
	}
	return err
}

// cutParts adds the parts at the start of a text, which one search finds, and returns the rest of it.
func (u *unnester) cutParts(ctx context.Context, row int32, text string, separator byte) (rest string, err error) {
	if u.sought[0] != separator { // making the set for each text would stall the search that loads it
		u.sought = simd.Set{separator, separator, separator, separator, separator}
	}
	var counts simd.Counts
	simd.Find(vector.BorrowBytes(text), u.sought, 0, u.marks[:], &counts)
	if u.count+counts.Found >= vector.BatchRows {
		if err := u.flush(ctx); err != nil {
			return "", err
		}
	}
	marks, start := u.marks[:counts.Found], uint32(0)
	parts, rows := u.elements.Strings[u.count:][:len(marks)], u.rows[u.count:][:len(marks)]
	for i, end := range marks {
		parts[i] = text[start:end]
		rows[i] = row
		start = end + 1
	}
	u.count += len(marks)
	return text[start:], nil
}

func (u *unnester) flush(ctx context.Context) error {
	err := u.emit(ctx, u.rows[:u.count], u.elements, 0)
	u.count = 0
	u.elements.DropNulls()
	return err
}

// emit writes elements from the given one on, each with a row of the batch.
func (u *unnester) emit(ctx context.Context, rows []int32, elements *vector.Vector, from int) (err error) {
	for rows := range slices.Chunk(rows, vector.RowsPerBatch(len(u.keep))) {
		for i, column := range u.keep {
			if u.out.Columns[i], err = gather(u.batch.Columns[column], rows, &u.kept[i]); err != nil {
				return err
			}
		}
		u.out.Columns[len(u.keep)].View(elements, from, from+len(rows))
		u.out.Len = len(rows)
		from += len(rows)
		if err := u.Emit(ctx, u.out); err != nil {
			return err
		}
	}
	return nil
}
