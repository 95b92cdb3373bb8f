package join

import (
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
)

// heldGroup is the build rows of a merge's group that is too large for one chunk of the stream.
type heldGroup struct {
	group      int32
	rows       *rowstore.Store
	matched    marks
	allMatched bool
	// chunks has those of the store that were read before, so that probe rows can pass by the ones out of their range.
	chunks []heldChunk
}

type heldChunk struct {
	end int
	top reach
}

// pairHeld joins the probe rows of a held group.
func (p *prober) pairHeld(ctx context.Context, held *heldGroup) (err error) {
	rows, least := p.probeRowsOf(held)
	cursor := held.rows.NewCursor(&err)
	for i, start := 0, 0; rows != nil && start < held.rows.Len() && err == nil; i, start = i+1, held.chunks[i].end {
		if i < len(held.chunks) && p.reaches != nil && !held.chunks[i].top.covers(least) {
			continue
		}
		cursor.Seek(start)
		ranges := p.heldReacher.index(cursor.Rows)
		if i == len(held.chunks) {
			held.chunks = append(held.chunks, heldChunk{cursor.End, ranges.top()})
		}
		p.pairs.Right = cursor.Rows.Columns
		p.buildMatched = held.matched
		p.firstBuild = start
		for j := 0; j < len(rows) && err == nil; j++ {
			err = p.pairInRange(ctx, rows[j], ranges, 0, int32(cursor.Rows.Len))
		}
		if err == nil {
			err = p.flush(ctx)
		}
	}
	return err
}

// probeRowsOf returns the rows that are to be paired with a held group, and a reach that each of theirs covers.
func (p *prober) probeRowsOf(held *heldGroup) (rows []int32, least reach) {
	least = greatest
	for i, group := range p.groups {
		if group == held.group {
			rows = append(rows, int32(i))
			if p.reaches != nil {
				least = reach{min(least[0], p.reaches[i][0]), min(least[1], p.reaches[i][1])}
			}
		}
	}
	return rows, least
}
