package parquet

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
)

// pageBudget lets fewer workers read at once if their pages are large for the budget. A page is read whole, and
// some writers put all of a row group's column in one.
type pageBudget struct {
	free  *semaphore.Weighted
	limit int64
	seen  atomic.Int64 // the bytes of the first pages of the latest row group
	// cursors keeps the buffers of pages, so that a worker who waits for room holds none.
	cursors flow.Pool[[]cursor]
}

func newPageBudget(env *format.Env) *pageBudget {
	const perWorker = 2 * mem.MiB // of its working memory
	limit := env.Memory/16 + int64(env.Workers)*perWorker
	return &pageBudget{free: semaphore.NewWeighted(limit), limit: limit}
}

// take waits for room for a row group's pages, and returns how much to release. One group always has room.
func (p *pageBudget) take(ctx context.Context, f *file, group int) (int64, error) {
	const copies = 3 // as stored, unpacked and decoded
	bytes := p.seen.Load()
	if bytes == 0 {
		bytes = f.wantedBytes(group, p.limit)
	}
	bytes = min(copies*bytes, p.limit)
	return bytes, p.free.Acquire(ctx, bytes)
}

// note learns the size of pages from cursors that have begun a row group.
func (p *pageBudget) note(cursors []cursor) {
	var bytes int64
	for i := range cursors {
		c := &cursors[i]
		bytes += max(int64(c.header.UncompressedPageSize), 4*int64(c.levels)) + int64(c.dictionaryHeader.UncompressedPageSize)
	}
	p.seen.Store(bytes)
}

// recycleBuffers follows the last read.
func (p *pageBudget) recycleBuffers() {
	for cursors, ok := p.cursors.Get(); ok; cursors, ok = p.cursors.Get() {
		for i := range cursors {
			recycle(cursors[i].pages.window)
			recycle(cursors[i].pages.unpacked)
		}
	}
}
