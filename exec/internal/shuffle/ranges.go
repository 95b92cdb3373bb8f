package shuffle

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
)

// Sorted is one morsel of the sorted stream. There is always a last morsel, though it may be empty.
type Sorted struct {
	Rows
	// CutBefore and CutAfter are set if a group may span the border with the morsel before or after.
	// The two morsels at a border agree.
	CutBefore, CutAfter bool
	Last                bool
	// Widest bounds the size of any row of the groups that the morsel has rows of.
	Widest int
}

// keyRange is the rows between two splitters, in no order.
type keyRange struct {
	segments []segment
	chains   []extent
	bytes    int64
	cut      bool // as Sorted.CutBefore
	oneRow   bool // it is too large, but cannot be split
}

// gather finishes the writers of a split and returns its ranges.
func (s *Shuffle) gather(ctx context.Context, split *splitters, writers []*writer) ([]keyRange, error) {
	var held, spilled int64
	for _, w := range writers {
		held += int64(w.held) * mem.BlockBytes
		s.widest = max(s.widest, w.widest)
		for id := range w.buckets {
			spilled += w.buckets[id].bytes
		}
	}
	s.peakBytes.Store(max(s.peakBytes.Load(), held))
	// Ranges this large will be split again, which makes better use of the memory than these rows do.
	spillAll := s.Spilled() > 0 && spilled > int64(split.ranges())*int64(s.config.MaxRangeBytes)
	if err := s.finishWriters(ctx, writers, spillAll); err != nil {
		return nil, err
	}
	ranges := make([]keyRange, split.ranges())
	for id := range ranges {
		ranges[id].cut = split.cuts[id]
		for _, w := range writers {
			bucket := &w.buckets[id]
			ranges[id].join(keyRange{segments: bucket.segments, bytes: bucket.bytes})
			if bucket.spilled.bytes > 0 {
				ranges[id].chains = append(ranges[id].chains, bucket.spilled)
			}
		}
	}
	return ranges, nil
}

func (s *Shuffle) finishWriters(ctx context.Context, writers []*writer, spillAll bool) error {
	if s.staysInQuota {
		for _, w := range writers {
			w.sealAll()
			s.config.Account.Give(w.free)
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range writers {
		group.Go(func() (err error) {
			defer diag.Recover(diag.ErrInternal, &err)
			return w.finish(ctx, spillAll)
		})
	}
	return group.Wait()
}

// fitsQuota reports whether the rows are so few that no range will be split again. Nothing else then needs the
// quota, so they can stay in it with no lease, and a small query does not spill however full the budget is.
func (s *Shuffle) fitsQuota(writers []*writer) bool {
	blocks := 0
	for _, w := range writers {
		if w.leased > 0 || len(w.spiller.buffer) > 0 {
			return false
		}
		blocks += w.held - len(w.free)
	}
	return s.Spilled() == 0 && blocks <= s.config.QuotaBlocks && blocks*mem.BlockBytes <= s.config.MaxRangeBytes
}

func (r *keyRange) join(next keyRange) {
	r.segments = append(r.segments, next.segments...)
	r.chains = append(r.chains, next.chains...)
	r.bytes += next.bytes
}

func (r *keyRange) empty() bool { return len(r.segments)+len(r.chains) == 0 }

// loadNext moves one segment or extent of the range to rows.
func (r *keyRange) loadNext(s *Shuffle, rows *Rows) (err error) {
	if len(r.segments) > 0 {
		next := r.segments[0]
		r.segments = r.segments[1:]
		next.load(rows)
		s.config.Account.Give(next.blocks)
		if !s.staysInQuota {
			s.config.Account.EndLease(len(next.blocks))
		}
		return nil
	}
	next := r.chains[0]
	if r.chains[0], err = next.load(rows); r.chains[0].bytes == 0 {
		r.chains = r.chains[1:]
	}
	next.file.consumed(next.offset, next.bytes+trailerBytes)
	return err
}

func (s segment) load(rows *Rows) {
	start := len(rows.data)
	s.appendTo(rows.extend(s.bytes)[:0])
	rows.index(start)
}

// rangeSource gives each range, sorted, as a morsel.
type rangeSource struct {
	shuffle *Shuffle
	ranges  []keyRange // those still to come
}

func (s *rangeSource) NewReader() flow.Reader[*Sorted] { return &rangeReader{source: s} }
func (s *rangeSource) Close() error                    { return nil }

type rangeReader struct {
	source  *rangeSource
	claimed keyRange
	sorted  Sorted
	sorter  sortkey.Sorter
}

func (r *rangeReader) Claim(ctx context.Context, _ int) (bool, error) {
	s, config := r.source, &r.source.shuffle.config
	if len(s.ranges) == 0 {
		return false, nil
	}
	for s.ranges[0].bytes > int64(config.MaxRangeBytes) && !s.ranges[0].oneRow {
		smaller, err := s.shuffle.splitAgain(ctx, s.ranges[0])
		if err != nil {
			return false, err
		}
		s.ranges = slices.Concat(smaller, s.ranges[1:])
	}
	r.claimed, s.ranges = s.ranges[0], s.ranges[1:]
	for len(s.ranges) > 0 && r.claimed.bytes+s.ranges[0].bytes <= int64(config.RangeBytes) {
		r.claimed.join(s.ranges[0])
		s.ranges = s.ranges[1:]
	}
	r.sorted.CutBefore = r.claimed.cut
	r.sorted.Last = len(s.ranges) == 0
	r.sorted.CutAfter = !r.sorted.Last && s.ranges[0].cut
	r.sorted.Widest = s.shuffle.widest
	return true, nil
}

func (r *rangeReader) Read(_ context.Context, emit func(*Sorted) error) error {
	rows := &r.sorted.Rows
	rows.reset()
	if size := int(r.claimed.bytes); size+trailerBytes+sortkey.SortSlack > cap(rows.data) {
		// Growing by steps would leave several ranges' worth of garbage, which the budget has no room for.
		rows.data = nil
		rows.reserve(max(size, min(2*size, r.source.shuffle.config.MaxRangeBytes)) + trailerBytes)
	}
	for !r.claimed.empty() {
		if err := r.claimed.loadNext(r.source.shuffle, rows); err != nil {
			return err
		}
	}
	r.sorter.Sort(rows.padded(), rows.keys)
	if !r.sorted.CutBefore {
		r.sorted.Widest = rows.widest
	}
	return emit(&r.sorted)
}
