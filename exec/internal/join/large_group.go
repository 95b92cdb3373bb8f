package join

import (
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
)

// largeGroup is the build rows of a merge's group that is too large for one chunk of the stream.
type largeGroup struct {
	group      int32
	rows       *rowstore.Store
	matched    matchBitmap
	allMatched bool
	// chunks has those of the store that were read before, so that probe rows can pass by the ones out of their range.
	chunks []largeChunk
}

type largeChunk struct {
	end int
	top rangeKey
}

// pairLarge joins the probe rows of a large group.
func (p *prober) pairLarge(ctx context.Context, large *largeGroup) (err error) {
	rows, least := p.probeRowsOf(large)
	cursor := large.rows.NewCursor(&err)
	for i, start := 0, 0; rows != nil && start < large.rows.Len() && err == nil; i, start = i+1, large.chunks[i].end {
		if i < len(large.chunks) && p.rangeKeys != nil && !large.chunks[i].top.covers(least) {
			continue
		}
		cursor.Seek(start)
		rangeIndex := p.largeCoder.index(cursor.Rows)
		if i == len(large.chunks) {
			large.chunks = append(large.chunks, largeChunk{cursor.End, rangeIndex.top()})
		}
		p.pairs.Right = cursor.Rows.Columns
		p.buildMatched = large.matched
		p.firstBuild = start
		for j := 0; j < len(rows) && err == nil; j++ {
			err = p.pairInRange(ctx, rows[j], rangeIndex, 0, int32(cursor.Rows.Len))
		}
		if err == nil {
			err = p.flush(ctx)
		}
	}
	return err
}

// probeRowsOf returns the rows that are to be paired with a large group, and a range key that each of theirs covers.
func (p *prober) probeRowsOf(large *largeGroup) (rows []int32, least rangeKey) {
	least = greatest
	for i, group := range p.groups {
		if group == large.group {
			rows = append(rows, int32(i))
			if p.rangeKeys != nil {
				least = rangeKey{min(least[0], p.rangeKeys[i][0]), min(least[1], p.rangeKeys[i][1])}
			}
		}
	}
	return rows, least
}
