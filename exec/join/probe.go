// Package join pairs rows with equal keys.
//
// Both ways to join give each key a number, and lay out the right side's rows by it. A [Merge] has
// the numbers from the groups of a sorted stream, and a [Lookup] from a hash table. All the rest, from
// conditions and their ranges to unmatched rows, is the same code.
package join

import (
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// side is the right side's rows, group after group.
type side struct {
	rows    *tuple.Batch
	starts  []int32 // by group, and one more
	unique  bool    // each group is the row of its own number
	matched marks
	ranges  *ranges // or nil
	// held has the groups whose rows are in a store instead.
	held []*heldGroup
}

// emit takes joined rows, with the group of each.
type emit func(ctx context.Context, rows *tuple.Batch, groups []int32) error

// prober joins batches of left rows with a side. It is one worker's.
type prober struct {
	kind      dsl.JoinKind
	keysOnly  bool
	right     *side
	next      emit
	condition *expr.Evaluator
	exprs     expr.List
	outputs   []*expr.Expr
	noLeft    *tuple.Batch

	leftReacher, rightReacher, heldReacher *reacher // nil without an inequality

	left         *tuple.Batch // or nil, for right rows that matched nothing
	pairs        expr.Pairs
	groups       []int32 // of the left rows
	matched      []bool  // of the left rows
	reaches      []reach // of the left rows, or nil
	rightMatched marks
	firstRight   int // the number in rightMatched of the first of pairs.Right
	out          tuple.Batch
	outGroups    []int32
}

func newProber(plan *planner.Join, right *side, next emit) *prober {
	p := &prober{kind: plan.Kind, keysOnly: plan.NeedsOnlyKeys(), right: right, next: next, exprs: expr.NewList(plan.Exprs), outputs: plan.Exprs, noLeft: tuple.NewBatch(table.Schema(plan.Left.Columns()))}
	if p.out.Columns = p.exprs.Values; plan.Condition != nil {
		p.condition = expr.NewEvaluator(plan.Condition)
	}
	p.leftReacher, p.rightReacher, p.heldReacher = newReacher(plan, true), newReacher(plan, false), newReacher(plan, false)
	return p
}

// filters reports whether the join yields each left row once at most, whatever it matches.
func (p *prober) filters() bool { return p.kind == dsl.Semi || p.kind == dsl.Anti }

// onlyPairs reports whether a left row is yielded only with the right rows that it matches.
func (p *prober) onlyPairs() bool { return p.kind == dsl.Inner || p.kind == dsl.Right }

// probe joins left rows, given the group of each, or -1.
func (p *prober) probe(ctx context.Context, left *tuple.Batch, groups []int32) error {
	p.left, p.pairs.Left, p.groups, p.matched = left, left.Columns, groups, vector.Resized(p.matched, left.Len)
	p.pairs.Right, p.rightMatched, p.firstRight = p.right.rows.Columns, p.right.matched, 0
	if p.right.unique && p.keysOnly && p.kind == dsl.Semi {
		p.pairs.AddMatches(groups, false)
		return p.write(ctx)
	} else if p.right.unique && (p.onlyPairs() || p.condition == nil && !p.filters()) {
		p.pairs.AddMatches(groups, !p.onlyPairs())
		return p.flush(ctx)
	}
	clear(p.matched)
	p.reaches = p.leftReacher.of(left)
	if err := p.pairInMemory(ctx); err != nil {
		return err
	}
	for _, held := range p.right.held {
		if err := p.pairHeld(ctx, held); err != nil {
			return err
		}
	}
	if p.onlyPairs() {
		return nil
	}
	p.pairs.Right = p.right.rows.Columns
	for i, matched := range p.matched {
		if matched == (p.kind == dsl.Semi) {
			p.pairs.Add(int32(i), -1)
		}
	}
	return p.write(ctx)
}

func (p *prober) pairInMemory(ctx context.Context) error {
	starts, held := p.right.starts, p.right.held
	// Where nothing can undo it, a row with no match keeps its place among the others.
	padsNow := (p.kind == dsl.Left || p.kind == dsl.Full) && p.condition == nil && len(held) == 0
	plain := !p.filters()
	for i, group := range p.groups {
		var from, to int32
		if group >= 0 && p.right.unique {
			from, to = group, group+1
		} else if group >= 0 && (len(held) == 0 || group != held[0].group && group != held[len(held)-1].group) {
			from, to = starts[group], starts[group+1]
		}
		switch {
		case to-from == 1 && plain:
			p.pairs.Add(int32(i), from)
		case from < to:
			if err := p.pairInRange(ctx, int32(i), p.right.ranges, from, to); err != nil {
				return err
			}
		case padsNow:
			p.pairs.Add(int32(i), -1)
		}
	}
	return p.flush(ctx)
}

// pair lists a left row with each right row from from to to.
func (p *prober) pair(ctx context.Context, left, from, to int32) error {
	filters := p.filters()
	if p.keysOnly {
		p.matched[left] = true
	}
	for from < to && (!filters || !p.matched[left]) {
		end := min(to, from+int32(max(1, tuple.BatchRows-p.pairs.Count())))
		if p.pairs.AddRun(left, from, end); p.pairs.Count() >= tuple.BatchRows {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
		from = end
	}
	return nil
}

// pairInRange is [prober.pair] for only the rows that their ranges leave, if they have any.
func (p *prober) pairInRange(ctx context.Context, left int32, ranges *ranges, from, to int32) (err error) {
	narrows := ranges != nil && p.reaches != nil
	if narrows && ranges.edges != nil {
		from, to = ranges.narrow(p.reaches[left], from, to)
	}
	if !narrows || to-from <= 1<<fanBits {
		return p.pair(ctx, left, from, to)
	}
	for from < to && err == nil && (!p.filters() || !p.matched[left]) {
		start, end := ranges.next(p.reaches[left], from, to)
		from, err = end, p.pair(ctx, left, start, end)
	}
	return err
}

// flush settles the listed pairs.
func (p *prober) flush(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil || p.pairs.Count() == 0 {
		return err
	}
	var picks []int32
	if p.condition != nil {
		if picks, err = p.condition.Select(&p.pairs); err != nil {
			return err
		}
		p.pairs.Keep(picks)
	}
	if !p.onlyPairs() {
		for _, row := range p.pairs.LeftRows {
			p.matched[row] = true
		}
	}
	if p.kind == dsl.Right || p.kind == dsl.Full {
		p.rightMatched.setAll(p.pairs.RightRows, p.firstRight)
	}
	if p.filters() {
		p.pairs.Keep(nil)
	}
	return p.write(ctx)
}

// write computes the output of the listed pairs.
func (p *prober) write(ctx context.Context) error {
	if p.pairs.Count() == 0 {
		return nil
	}
	defer p.pairs.Keep(nil)
	if err := p.exprs.Eval(&p.pairs, nil); err != nil {
		return err
	}
	p.keepCodings()
	if p.out.Len = p.pairs.Count(); p.left != nil {
		p.outGroups = vector.Resized(p.outGroups, p.out.Len)
		for i, row := range p.pairs.LeftRows {
			p.outGroups[i] = p.groups[row]
		}
	}
	return p.next(ctx, &p.out, p.outGroups)
}

// keepCodings gives the columns that are passed on their codes, unless their side may be missing.
func (p *prober) keepCodings() {
	p.out.Codings = p.out.Codings[:0]
	for i := 0; i < len(p.outputs) && p.left != nil; i++ {
		switch e, width := p.outputs[i], len(p.pairs.Left); {
		case e.Op != expr.OpColumn:
		case e.Index < width:
			p.out.TakeCoding(p.out.Columns[i], p.left.CodingOf(p.pairs.Left[e.Index]), p.pairs.LeftRows)
		case p.onlyPairs():
			p.out.TakeCoding(p.out.Columns[i], p.right.rows.CodingOf(p.pairs.Right[e.Index-width]), p.pairs.RightRows)
		}
	}
}

// writeUnmatched yields the right rows from from to to that matched nothing. The mark of a row is
// at its number plus first.
func (p *prober) writeUnmatched(ctx context.Context, right *tuple.Batch, from, to int, matched marks, first int) error {
	p.left, p.pairs.Left, p.pairs.Right = nil, p.noLeft.Columns, right.Columns
	for row := from; row < to; row++ {
		if !matched.has(first + row) {
			p.pairs.Add(-1, int32(row))
		}
	}
	return p.write(ctx)
}
