package join

import (
	"context"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// Merge computes a sort-merge join from a sorted stream. In each group, the build rows come before the probe rows.
type Merge struct {
	Plan    *physical.Join
	Program *reduce.Program
	Space   *rowstore.Space
	Output  table.Sink

	relay flow.Relay[openGroup]
}

// openGroup is the build rows of a group that has not ended.
type openGroup struct {
	key   string
	large *largeGroup
}

// NewWriter returns one worker's joiner.
func (m *Merge) NewWriter() flow.Writer[*shuffle.Sorted] {
	output := table.NewNumbering(m.Output)
	return &merger{Merge: m, Numbering: output, chunker: reduce.NewChunker(m.Program), prober: newProber(m.Plan, &buildSide{rows: new(vector.Batch)}, output)}
}

type merger struct {
	*Merge
	*table.Numbering
	chunker *reduce.Chunker
	prober  *prober
	open    openGroup
}

func (w *merger) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	w.open = openGroup{}
	if sorted.CutBefore {
		if w.open, err = w.relay.Take(ctx, w.Morsel); err != nil {
			return err
		}
	}
	const size = 2 * vector.BatchRows
	for from, more := 0, true; more; from += size {
		more = from+size < sorted.Len()
		chunk := w.chunker.Unpack(&sorted.Rows, from, min(from+size, sorted.Len()))
		if len(chunk.Inputs) == 0 && sorted.CutAfter {
			break
		}
		w.open.key = w.chunker.Link(w.open.key, more || sorted.CutAfter)
		if err := w.join(ctx, chunk); err != nil {
			return err
		}
	}
	if sorted.CutAfter {
		w.relay.Pass(w.Morsel+1, w.open)
	}
	return nil
}

func (w *merger) join(ctx context.Context, chunk *vector.Chunk) error {
	last := int32(len(chunk.Ends) - 1)
	before := w.open.large
	build := w.prober.build
	stillOpen := chunk.Open && chunk.Continues && last == 1
	w.open.large = nil
	if stillOpen {
		w.open.large = before
	}
	build.layOut(chunk.Columns[0], w.chunker.Groups(0), int(last))
	build.rangeIndex = w.prober.buildCoder.index(build.rows)
	if before != nil {
		before.group = int32(simd.Bit(chunk.Continues))
		build.large = append(build.large, before)
	}
	if chunk.Open && !stillOpen {
		w.open.large = &largeGroup{group: last, rows: w.Space.NewStore()}
		build.large = append(build.large, w.open.large)
	}
	if err := build.storeLarge(ctx); err != nil {
		return err
	}
	groups := w.chunker.Groups(1)
	if err := w.prober.probe(ctx, &vector.Batch{Columns: chunk.Columns[1], Len: len(groups)}, groups); err != nil || stillOpen {
		return err
	}
	return w.endGroups(ctx, before)
}

// endGroups yields the build rows of the groups that ended, and frees one that was large.
func (w *merger) endGroups(ctx context.Context, large *largeGroup) error {
	if large != nil {
		defer large.rows.Free()
	}
	if w.Plan.BuildYields == physical.NoRows {
		return nil
	}
	build, groups := w.prober.build, w.chunker.Groups(0)
	isLarge := func(row int) bool { return build.isLarge(groups[row]) } // it is the stored copy that counts
	if err := w.prober.yieldBuildRows(ctx, build.rows, 0, build.rows.Len, build.matched.has, isLarge); err != nil || large == nil {
		return err
	}
	return large.rows.Each(ctx, func(rows *vector.Batch, start int) error {
		return w.prober.yieldBuildRows(ctx, rows, 0, rows.Len, func(row int) bool { return large.allMatched || large.matched.has(start+row) }, nil)
	})
}

// layOut makes s the given rows, whose groups rise from 1 to last.
func (s *buildSide) layOut(columns []*vector.Vector, groups []int32, last int) {
	s.rows.Columns = columns
	s.rows.Len = len(groups)
	s.large = s.large[:0]
	s.starts = vector.Resized(s.starts, last+2)
	countStarts(s.starts, groups)
	s.matched.reset(len(groups))
}

// countStarts sets where each group's rows start, if rows are in the order of their groups.
func countStarts(starts, groups []int32) {
	clear(starts)
	for _, group := range groups {
		starts[group+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
}

// storeLarge moves the rows of the large groups to their stores.
func (s *buildSide) storeLarge(ctx context.Context) error {
	for _, large := range s.large {
		if err := large.rows.Append(ctx, s.rows, int(s.starts[large.group]), int(s.starts[large.group+1])); err != nil {
			return err
		}
		large.matched.grow(large.rows.Len())
	}
	return nil
}
