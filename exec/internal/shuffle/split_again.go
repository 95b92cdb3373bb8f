package shuffle

import (
	"context"
	"sync"

	"github.com/pql/pql/internal/flow"
)

// sampleRows is how many rows are sampled for each range to be made.
const sampleRows = 16

// splitAgain divides a range that is too large to sort at once.
func (s *Shuffle) splitAgain(ctx context.Context, large keyRange) ([]keyRange, error) {
	n := s.fanOut(large.bytes) + 1
	sample, err := s.sampleRange(ctx, large, n)
	if err != nil {
		return nil, err
	}
	if sample.Len() < 2 {
		large.oneRow = true
		return []keyRange{large}, nil
	}
	split := chooseSplitters(sample, n)
	var mu sync.Mutex
	var writers []*writer
	err = flow.Run(ctx, s.config.Workers, &unsortedSource{shuffle: s, rest: large}, flow.SinkFunc[*Rows](func() flow.Writer[*Rows] {
		mu.Lock()
		defer mu.Unlock()
		writers = append(writers, s.newWriter(split))
		return flow.Each[*Rows](writers[len(writers)-1].writeMany)
	}))
	if err != nil {
		return nil, err
	}
	ranges, err := s.gather(ctx, split, writers)
	if err == nil {
		// The first splitter may be the key of the very group that began before this range.
		ranges[0].cut, ranges[1].cut = large.cut, ranges[1].cut || large.cut
	}
	return ranges, err
}

// sampleRange draws rows evenly from a range, for a split into n. It draws two or more if there are.
func (s *Shuffle) sampleRange(ctx context.Context, large keyRange, n int) (*Rows, error) {
	// Rows that lie together may be alike, so they are drawn from many places.
	stride := large.bytes / int64(2*n)
	var sample, loaded Rows
	var passed, due int64
	visit := func(bytes int, load, skip func() error) error {
		passed += int64(bytes)
		if passed <= due && sample.Len() >= 2 {
			return skip()
		}
		loaded.reset()
		if err := load(); err != nil {
			return err
		}
		share := max(stride, int64(bytes))
		wanted := max(2, int(share*int64(n*sampleRows)/large.bytes))
		if sample.Len() < 2 || int64(sample.Bytes()) <= int64(s.config.MaxRangeBytes)*passed/large.bytes {
			sample.addEvery(&loaded, max(1, loaded.Len()/wanted))
		}
		due += share
		return ctx.Err()
	}
	for _, segment := range large.segments {
		load := func() error { segment.load(&loaded); return nil }
		if err := visit(segment.bytes, load, ctx.Err); err != nil {
			return nil, err
		}
	}
	for _, next := range large.chains {
		load := func() (err error) { next, err = next.load(&loaded); return err }
		skip := func() (err error) { next, err = next.skip(); return err }
		for next.bytes > 0 {
			if err := visit(next.bytes, load, skip); err != nil {
				return nil, err
			}
		}
	}
	return &sample, nil
}

// addEvery copies one row of other in every step.
func (r *Rows) addEvery(other *Rows, step int) {
	for i := step / 2; i < other.Len(); i += step {
		r.add(other, other.keys[i])
	}
}

// unsortedSource gives the rows of a range as they were stored, and frees them.
type unsortedSource struct {
	shuffle *Shuffle
	rest    keyRange
}

func (s *unsortedSource) NewReader() flow.Reader[*Rows] { return &unsortedReader{source: s} }
func (s *unsortedSource) Close() error                  { return nil }

type unsortedReader struct {
	source  *unsortedSource
	claimed keyRange
	rows    Rows
}

func (r *unsortedReader) Claim(context.Context, int) (claimed bool, err error) {
	rest := &r.source.rest
	r.rows.reset()
	switch {
	case rest.empty():
		return false, nil
	case len(rest.segments) > 0:
		r.claimed.segments, rest.segments = rest.segments[:1], rest.segments[1:]
		return true, nil
	}
	// Only an extent tells where the next is, so it is read as it is claimed.
	return true, rest.loadNext(r.source.shuffle, &r.rows)
}

func (r *unsortedReader) Read(_ context.Context, emit func(*Rows) error) error {
	if !r.claimed.empty() {
		if err := r.claimed.loadNext(r.source.shuffle, &r.rows); err != nil {
			return err
		}
	}
	return emit(&r.rows)
}
