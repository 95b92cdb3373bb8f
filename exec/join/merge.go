package join

import (
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/reduce"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Merge computes joins on one key from a sorted stream. Its inputs are the right side of each join, and
// last the left side of the first. So in each group the rows to hold come before those that stream past them.
type Merge struct {
	Joins   []*planner.Join // each the left side of the next
	Program *reduce.Program
	Space   *hold.Space
	Output  table.Sink

	relay flow.Relay[openGroup]
}

// openGroup is the right rows of a group that has not ended, for each join.
type openGroup struct {
	key  string
	held []*heldGroup
}

// NewWriter returns one worker's joiner.
func (m *Merge) NewWriter() flow.Writer[*shuffle.Sorted] {
	w := &merger{Merge: m, Numbering: table.NewNumbering(m.Output), chunker: reduce.NewChunker(m.Program), probers: make([]*prober, len(m.Joins))}
	next := func(ctx context.Context, rows *tuple.Batch, _ []int32) error { return w.Emit(ctx, rows) }
	for i := len(m.Joins) - 1; i >= 0; i-- {
		w.probers[i] = newProber(m.Joins[i], &side{rows: new(tuple.Batch)}, next)
		next = w.probers[i].probe
	}
	return w
}

type merger struct {
	*Merge
	*table.Numbering
	chunker *reduce.Chunker
	probers []*prober
	open    openGroup
}

func (w *merger) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	if w.open = (openGroup{}); sorted.CutBefore {
		if w.open, err = w.relay.Take(ctx, w.Piece); err != nil {
			return err
		}
	}
	const size = 2 * tuple.BatchRows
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
		w.relay.Pass(w.Piece+1, w.open)
	}
	return nil
}

func (w *merger) join(ctx context.Context, chunk *tuple.Chunk) error {
	last, before := int32(len(chunk.Ends)-1), w.open.held
	stillOpen := chunk.Open && chunk.Continues && last == 1
	if w.open.held = nil; stillOpen {
		w.open.held = before
	}
	for rank, p := range w.probers {
		right := p.right
		right.layOut(chunk.Columns[rank], w.chunker.Groups(rank), int(last))
		if right.ranges = p.rightReacher.index(right.rows); before != nil {
			if before[rank].group = 0; chunk.Continues {
				before[rank].group = 1
			}
			right.held = append(right.held, before[rank])
		}
		if chunk.Open && !stillOpen {
			opened := &heldGroup{group: last, rows: w.Space.NewStore()}
			right.held, w.open.held = append(right.held, opened), append(w.open.held, opened)
		}
		if err := right.hold(ctx, p.kind == dsl.Full); err != nil {
			return err
		}
	}
	groups := w.chunker.Groups(len(w.probers))
	if err := w.probers[0].probe(ctx, &tuple.Batch{Columns: chunk.Columns[len(w.probers)], Len: len(groups)}, groups); err != nil {
		return err
	}
	if stillOpen {
		return nil
	}
	return w.endGroups(ctx, before)
}

// endGroups yields what a full join has left of the groups that ended, and frees those that were held.
func (w *merger) endGroups(ctx context.Context, held []*heldGroup) error {
	for _, group := range held {
		defer group.rows.Free()
	}
	p := w.probers[0]
	if p.kind != dsl.Full {
		return nil
	}
	if err := p.writeUnmatched(ctx, p.right.rows, 0, p.right.rows.Len, p.right.matched, 0); err != nil || held == nil {
		return err
	}
	return held[0].rows.Each(ctx, func(rows *tuple.Batch, start int) error {
		return p.writeUnmatched(ctx, rows, 0, rows.Len, held[0].matched, start)
	})
}

// layOut makes s the given rows, whose groups rise from 1 to last.
func (s *side) layOut(columns []*vector.Vector, groups []int32, last int) {
	s.rows.Columns, s.rows.Len, s.held, s.starts = columns, len(groups), s.held[:0], vector.Resized(s.starts, last+2)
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

// hold moves the rows of the held groups to their stores.
func (s *side) hold(ctx context.Context, full bool) error {
	for _, held := range s.held {
		from, to := int(s.starts[held.group]), int(s.starts[held.group+1])
		if err := held.rows.Append(ctx, s.rows, from, to); err != nil {
			return err
		}
		if full {
			held.matched.grow(held.rows.Len())
			for row := from; row < to; row++ {
				s.matched.set(row) // it is the held copy that counts
			}
		}
	}
	return nil
}
