// Package join is the hash join and the sort-merge join, with semi, anti, mark, outer and range joins as cases of both.
//
// Both give each key a number, lay out the build side's rows by it, and stream the probe side past them. A [Merge] has the
// numbers from the groups of a sorted stream, and a [HashTable] from hashing. All the rest, from conditions and their ranges to
// unmatched rows, is the same code. The build keys x y x y z are laid out so:
//
//	rows     x x y y z
//	starts   0 2 4 5     a probe row with y, which is group 1, is paired with the rows from 2 to 4
package join

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// buildSide is the build side's rows, group after group.
type buildSide struct {
	rows       *vector.Batch
	starts     []int32 // by group, and one more
	unique     bool    // each group is the row of its own number
	matched    matchBitmap
	rangeIndex *rangeIndex // or nil
	// large has the groups whose rows are in a store instead.
	large []*largeGroup
}

// rowsOf returns the rows of a group, or of -1, that are in memory.
func (s *buildSide) rowsOf(group int32) (from, to int32) {
	switch {
	case group < 0 || s.isLarge(group):
		return 0, 0
	case s.unique:
		return group, group + 1
	}
	return s.starts[group], s.starts[group+1]
}

func (s *buildSide) isLarge(group int32) bool {
	return len(s.large) > 0 && (group == s.large[0].group || group == s.large[len(s.large)-1].group)
}

// prober joins batches of probe rows with a build side. It is one worker's. In its pairs, the probe side is the left.
type prober struct {
	plan      *physical.Join
	build     *buildSide
	output    *table.Numbering
	condition *expr.Evaluator
	outputs   expr.List
	noProbe   *vector.Batch
	batchRows int

	probeCoder, buildCoder, largeCoder *rangeCoder // nil without an inequality

	probing   *vector.Batch // or nil, for build rows alone
	groups    []int32       // by probe row
	matched   []bool        // by probe row
	rangeKeys []rangeKey    // by probe row, or nil
	pairs     expr.Pairs

	buildMatched matchBitmap
	firstBuild   int // the number in buildMatched of the first of pairs.Right
	mark         vector.Vector
	out          vector.Batch
}

func newProber(plan *physical.Join, build *buildSide, output *table.Numbering) *prober {
	p := &prober{plan: plan, build: build, output: output, batchRows: vector.RowsPerBatch(len(plan.Outputs)), outputs: expr.NewList(plan.Outputs), noProbe: vector.NewBatch(plan.Inputs[0].Head().Fields)}
	if plan.Condition != nil {
		p.condition = expr.NewEvaluator(plan.Condition)
	}
	p.probeCoder = newRangeCoder(plan, true)
	p.buildCoder = newRangeCoder(plan, false)
	p.largeCoder = newRangeCoder(plan, false)
	return p
}

// isSettled reports whether more matches of a probe row would change nothing.
func (p *prober) isSettled(row int32) bool {
	return !p.plan.Pairs && p.plan.BuildYields == physical.NoRows && p.matched[row]
}

// probe joins some rows, given the group of each, or -1. It may change groups.
func (p *prober) probe(ctx context.Context, rows *vector.Batch, groups []int32) error {
	p.probing = rows
	p.pairs.Left = rows.Columns
	p.groups = groups
	p.matched = vector.Resized(p.matched, rows.Len)
	p.pairs.Right = p.build.rows.Columns
	p.buildMatched = p.build.matched
	p.firstBuild = 0
	yields := p.plan.ProbeYields
	if p.build.unique && (yields == physical.NoRows || p.plan.Pairs && p.condition == nil) {
		p.pairs.AddMatches(groups, yields == physical.Unmatched)
		return p.flush(ctx)
	}
	clear(p.matched)
	if !p.plan.Pairs && p.condition == nil {
		p.matchKeys()
	} else if err := p.pairAll(ctx); err != nil {
		return err
	}
	p.pairs.Right = p.build.rows.Columns
	return p.yieldProbeRows(ctx)
}

// matchKeys notes the rows of both sides that have a match, where equal keys are enough.
func (p *prober) matchKeys() {
	marksBuild := p.plan.BuildYields != physical.NoRows
	for i, group := range p.groups {
		from, to := p.build.rowsOf(group)
		p.matched[i] = from < to
		if marksBuild && from < to && !p.buildMatched.has(int(from)) {
			for row := from; row < to; row++ {
				p.buildMatched.set(int(row))
			}
		}
	}
	for _, large := range p.build.large {
		for i, group := range p.groups {
			if group == large.group && large.rows.Len() > 0 {
				p.matched[i], large.allMatched = true, true
			}
		}
	}
}

func (p *prober) pairAll(ctx context.Context) error {
	p.rangeKeys = p.probeCoder.of(p.probing)
	// Where nothing can undo it, a row with no match keeps its place among the others.
	padsNow := p.plan.ProbeYields == physical.Unmatched && p.condition == nil && len(p.build.large) == 0
	for i, group := range p.groups {
		switch from, to := p.build.rowsOf(group); {
		case to-from == 1:
			p.pairs.Add(int32(i), from)
		case from < to:
			if err := p.pairInRange(ctx, int32(i), p.build.rangeIndex, from, to); err != nil {
				return err
			}
		case padsNow:
			p.pairs.Add(int32(i), -1)
		}
	}
	err := p.flush(ctx)
	for i := 0; i < len(p.build.large) && err == nil; i++ {
		err = p.pairLarge(ctx, p.build.large[i])
	}
	return err
}

// pair lists a probe row with each build row from from to to.
func (p *prober) pair(ctx context.Context, row, from, to int32) error {
	for from < to && !p.isSettled(row) {
		end := min(to, from+int32(max(1, p.batchRows-p.pairs.Count())))
		p.pairs.AddRun(row, from, end)
		if p.pairs.Count() >= p.batchRows {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
		from = end
	}
	return nil
}

// pairInRange is [prober.pair] for only the rows that a range index leaves, if there is one.
func (p *prober) pairInRange(ctx context.Context, row int32, rangeIndex *rangeIndex, from, to int32) (err error) {
	narrows := rangeIndex != nil && p.rangeKeys != nil
	if narrows && rangeIndex.edges != nil {
		from, to = rangeIndex.narrow(p.rangeKeys[row], from, to)
	}
	if !narrows || to-from <= 1<<fanBits {
		return p.pair(ctx, row, from, to)
	}
	for from < to && err == nil && !p.isSettled(row) {
		start, end := rangeIndex.next(p.rangeKeys[row], from, to)
		from = end
		err = p.pair(ctx, row, start, end)
	}
	return err
}

// flush settles the listed pairs.
func (p *prober) flush(ctx context.Context) error {
	if err := ctx.Err(); err != nil || p.pairs.Count() == 0 {
		return err
	}
	if p.condition != nil {
		selection, err := p.condition.Select(&p.pairs)
		if err != nil {
			return err
		}
		p.pairs.Keep(selection)
	}
	if p.plan.ProbeYields != physical.NoRows {
		for _, row := range p.pairs.LeftRows {
			p.matched[row] = true
		}
	}
	if p.plan.BuildYields != physical.NoRows {
		p.buildMatched.setAll(p.pairs.RightRows, p.firstBuild)
	}
	if !p.plan.Pairs {
		p.pairs.Keep(nil)
	}
	return p.write(ctx, false)
}

func (p *prober) yieldProbeRows(ctx context.Context) error {
	switch yields := p.plan.ProbeYields; {
	case yields == physical.NoRows:
	case p.plan.Pairs:
		for i, matched := range p.matched {
			if !matched {
				p.pairs.Add(int32(i), -1)
			}
		}
	case yields == physical.Marked:
		p.mark.Reset(vector.Int, len(p.matched))
		for i, matched := range p.matched {
			p.mark.Ints[i] = simd.Bit(matched)
		}
		p.pairs.AddMatches(p.groups, true)
	default:
		for i, matched := range p.matched {
			p.groups[i] = -int32(simd.Bit(matched != (yields == physical.Matched)))
		}
		p.pairs.AddMatches(p.groups, false)
	}
	return p.write(ctx, p.plan.ProbeYields == physical.Marked)
}

// yieldBuildRows writes the build rows from from to to that the join yields alone, but for any that are to be skipped.
func (p *prober) yieldBuildRows(ctx context.Context, rows *vector.Batch, from, to int, matched, skips func(row int) bool) error {
	p.probing = nil
	p.pairs.Left = p.noProbe.Columns
	p.pairs.Right = rows.Columns
	yields := p.plan.BuildYields
	p.mark.Reset(vector.Int, 0)
	for row := from; row < to; row++ {
		if has := matched(row); (yields == physical.Marked || has == (yields == physical.Matched)) && (skips == nil || !skips(row)) {
			p.pairs.Add(-1, int32(row))
			p.mark.Ints = append(p.mark.Ints, simd.Bit(has))
		}
	}
	return p.write(ctx, yields == physical.Marked)
}

// write gathers the output of the listed pairs.
func (p *prober) write(ctx context.Context, withMark bool) error {
	defer p.pairs.Keep(nil)
	if p.pairs.Count() == 0 {
		return nil
	}
	if err := p.outputs.Eval(&p.pairs, nil); err != nil {
		return err
	}
	p.out.Len = p.pairs.Count()
	p.out.Columns = append(p.out.Columns[:0], p.outputs.Values...)
	if withMark {
		p.out.Columns = append(p.out.Columns, &p.mark)
	}

	return p.output.Emit(ctx, &p.out)
}
