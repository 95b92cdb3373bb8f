package shuffle

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

const (
	// segmentBlocks is the size at which a segment ends, at its next row.
	segmentBlocks = 32
	// refillBlocks is the most blocks that a writer takes from the account at once.
	refillBlocks = 64
)

// segment is whole rows, written through a list of blocks.
type segment struct {
	blocks []*mem.Block
	bytes  int
}

// bucket is the rows that one writer dealt to one range.
type bucket struct {
	open     []*mem.Block // the segment being filled; the writer has its last block as a tail
	segments []segment
	spilled  extent // the last of a chain
	bytes    int64  // in segments and spilled
}

// writer deals rows to the ranges of one split. It is one worker's.
//
// It may hold its quota of blocks, which comes out of the query's working memory, and as many more as
// it can lease. When it can have no more it spills some ranges, taking them in turn.
type writer struct {
	shuffle *Shuffle
	router  router
	spiller spiller
	tails   [][]byte
	buckets []bucket
	rows    []string
	widest  int // row

	free         []*mem.Block
	held, leased int           // blocks, with the free ones
	allLeased    *atomic.Int64 // by it and the writers beside it, or nil if there are none
	nextSpill    int
}

func (s *Shuffle) newWriter(split *splitters) *writer {
	return &writer{
		shuffle: s, router: router{splitters: split}, spiller: spiller{disk: s.disk},
		tails: make([][]byte, split.ranges()), buckets: make([]bucket, split.ranges()),
	}
}

func (w *writer) write(ctx context.Context, rows *Rows) error {
	ranges := w.router.route(rows)
	whole, widest := rows.whole(w.rows)
	w.rows = whole
	w.widest = max(w.widest, widest)
	for i := 0; ; i++ {
		i += simd.Partition(w.tails, ranges[i:], whole[i:])
		if i == len(whole) {
			return nil
		}
		if err := w.overflow(ctx, int(ranges[i]), whole[i]); err != nil {
			return err
		}
	}
}

// overflow appends a row that its range's last block has no room for.
func (w *writer) overflow(ctx context.Context, id int, row string) error {
	if needed := len(row)/mem.BlockBytes + 1; len(w.free) < needed {
		if err := w.refill(ctx, needed); err != nil {
			return err
		}
	}
	bucket, tail := &w.buckets[id], &w.tails[id]
	if len(bucket.open) >= segmentBlocks {
		w.seal(id)
	}
	for {
		n := min(len(row), cap(*tail)-len(*tail))
		*tail, row = append(*tail, row[:n]...), row[n:]
		if row == "" {
			return nil
		}
		block := w.free[len(w.free)-1]
		w.free = w.free[:len(w.free)-1]
		bucket.open = append(bucket.open, block)
		*tail = block[:0]
	}
}

// seal ends a range's open segment.
func (w *writer) seal(id int) {
	if bucket := &w.buckets[id]; len(bucket.open) > 0 {
		bytes := (len(bucket.open)-1)*mem.BlockBytes + len(w.tails[id])
		bucket.segments = append(bucket.segments, segment{bucket.open, bytes})
		bucket.bytes += int64(bytes)
		bucket.open, w.tails[id] = nil, nil
	}
}

func (w *writer) sealAll() {
	for id := range w.buckets {
		w.seal(id)
	}
}

// refill leaves at least the needed number of blocks free.
func (w *writer) refill(ctx context.Context, needed int) (err error) {
	config := &w.shuffle.config
	n := max(needed, min(w.held, refillBlocks))
	if beyond := w.held + n - config.QuotaBlocks - w.leased; beyond > 0 {
		if surplus := w.surplus(); surplus+beyond <= 0 && config.Account.TryLease(beyond) {
			w.noteLease(beyond)
		} else {
			if err := w.spill(ctx, max(needed, w.held/8)+max(0, surplus)); err != nil {
				return err
			}
			if given := min(surplus, len(w.free)-needed); given > 0 {
				kept := len(w.free) - given
				config.Account.Give(w.free[kept:])
				config.Account.EndLease(given)
				w.free = w.free[:kept]
				w.held -= given
				w.noteLease(-given)
			}
			// A row larger than all that was held is let through: the limit on rows leaves room for it.
			n = max(0, needed-len(w.free))
		}
	}
	w.free, err = config.Account.Take(w.free, n)
	w.held += n
	return err
}

// surplus returns how many blocks the writer has leased beyond its share. Shares count once the shuffle spills: a
// writer that began late, and found all taken, would have fewer blocks than ranges and spill a few rows at a time.
func (w *writer) surplus() int {
	s := w.shuffle
	if w.allLeased == nil || s.Spilled() == 0 {
		return math.MinInt32
	}
	return w.leased - int(w.allLeased.Load()+s.config.Account.Spare()/mem.BlockBytes)/s.config.Workers
}

func (w *writer) noteLease(blocks int) {
	w.leased += blocks
	if w.allLeased != nil {
		w.allLeased.Add(int64(blocks))
	}
}

// spill writes ranges to disk until the wanted number of blocks is free, or all are.
func (w *writer) spill(ctx context.Context, wanted int) error {
	for range w.buckets {
		if len(w.free) >= wanted {
			break
		}
		w.seal(w.nextSpill)
		bucket := &w.buckets[w.nextSpill]
		for _, segment := range bucket.segments {
			if err := w.spiller.add(ctx, segment, &bucket.spilled); err != nil {
				return err
			}
			w.free = append(w.free, segment.blocks...)
		}
		if len(bucket.segments) > 0 {
			bucket.open, bucket.segments = bucket.segments[0].blocks[:0], bucket.segments[:0]
		}
		w.nextSpill = (w.nextSpill + 1) % len(w.buckets)
	}
	return nil
}

// finish ends the writing. It leaves a lease on each block that still holds rows, so that the quota is
// free for the next writer, and spills everything if it is told to or can have no such lease.
func (w *writer) finish(ctx context.Context, spillAll bool) error {
	account := w.shuffle.config.Account
	w.sealAll()
	if unleased := w.held - len(w.free) - w.leased; !spillAll && unleased > 0 && account.TryLease(unleased) {
		w.leased += unleased
	}
	wanted := w.held - w.leased
	if spillAll {
		wanted = w.held
	}
	if err := w.spill(ctx, wanted); err != nil {
		return err
	}
	account.Give(w.free)
	account.EndLease(w.leased - (w.held - len(w.free)))
	return w.spiller.flush()
}

// writeMany deals any number of rows, a batch at a time.
func (w *writer) writeMany(ctx context.Context, rows *Rows) error {
	for start := 0; start < rows.Len(); start += vector.BatchRows {
		if err := w.write(ctx, &Rows{data: rows.data, keys: rows.keys[start:min(start+vector.BatchRows, rows.Len())]}); err != nil {
			return err
		}
	}
	return nil
}
