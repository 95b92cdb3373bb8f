package reduce

import (
	"cmp"
	"context"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// output computes the rows of the emits that share one output.
type output struct {
	writer  *table.Numbering
	emits   []*emitter // in the order in which they fire at one place of the stream
	merged  *vector.Batch
	next    []int32
	targets []int32
}

type emitter struct {
	physical.Emit
	index    int
	having   *expr.Evaluator
	exprs    expr.List
	batch    vector.Batch
	places   []int32 // of the rows in batch
	selected []int32
}

func newOutput(p *Program, index int, writer *table.Numbering) *output {
	out := &output{writer: writer, merged: new(vector.Batch)}
	for i, emit := range p.Plan.Emits {
		if emit.Output != index {
			continue
		}
		e := &emitter{Emit: emit, index: i, exprs: expr.NewList(emit.Exprs)}
		e.batch.Columns = e.exprs.Values
		if len(emit.Having) > 0 {
			e.having = expr.NewEvaluator(expr.All(emit.Having))
		}
		out.emits = append(out.emits, e)
	}
	for _, class := range expr.Classes(out.emits[0].Exprs) {
		out.merged.Columns = append(out.merged.Columns, vector.New(class, 0))
	}
	// A row comes before the end of its group, and that before the end of a wider one.
	width := func(e *emitter) int {
		switch {
		case e.Input != physical.AtEnd:
			return 0
		case e.Level == physical.Part:
			return 1
		case e.Level == physical.OwnGroup:
			return 2
		}
		return 3 + len(p.Plan.Keys) - int(e.Level)
	}
	slices.SortStableFunc(out.emits, func(a, b *emitter) int { return cmp.Compare(width(a), width(b)) })
	return out
}

func (e *emitter) evaluate(b *groupBatch) (err error) {
	var at *evalPoints
	switch {
	case e.Input != physical.AtEnd:
		at = &b.rows[e.Input]
	case e.Level == physical.Part:
		at = &b.parts.ends
	case e.Level == physical.OwnGroup:
		at = &b.ends
	default:
		at = &b.rollupAt(e.Level).ends
	}
	var selection []int32
	e.places = at.places
	if e.having != nil {
		if selection, err = e.having.Select(at); err != nil {
			return err
		}
		e.selected = vector.Gather(e.selected, at.places, selection)
		e.places = e.selected
	}
	if e.Limit != nil {
		if selection == nil {
			selection = vector.Ascending(len(e.places))
		}
		kept := min(int64(len(selection)), *e.Limit-b.emitted[e.index])
		selection, e.places = selection[:kept], e.places[:kept]
		b.emitted[e.index] += kept
	}
	e.batch.Len = len(e.places)
	return e.exprs.Eval(at, selection)
}

func (o *output) write(ctx context.Context, b *groupBatch) error {
	var batch *vector.Batch
	total := 0
	for _, e := range o.emits {
		if err := e.evaluate(b); err != nil {
			return err
		}
		if e.batch.Len > 0 {
			batch = &e.batch
			total += e.batch.Len
		}
	}
	if total == 0 {
		return nil
	}
	if total > batch.Len {
		batch = o.interleave(b.groups.Rows, total)
	}
	return o.writer.Emit(ctx, batch)
}

// interleave puts the rows of all emits in stream order, with a counting sort by place.
func (o *output) interleave(places, total int) *vector.Batch {
	o.next = vector.Resized(o.next, places+2) // a group may end at place -1
	clear(o.next)
	for _, e := range o.emits {
		for _, place := range e.places {
			o.next[place+2]++
		}
	}
	for i := 1; i < len(o.next); i++ {
		o.next[i] += o.next[i-1]
	}
	o.merged.Len = total
	for _, column := range o.merged.Columns {
		column.Reset(column.Class(), total)
	}
	for _, e := range o.emits {
		o.targets = vector.Resized(o.targets, len(e.places))
		for i, place := range e.places {
			o.targets[i] = o.next[place+1]
			o.next[place+1]++
		}
		for i, column := range o.merged.Columns {
			column.Put(e.batch.Columns[i], o.targets)
		}
	}
	return o.merged
}
