package shuffle

import (
	"context"
	"sort"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Merge is a k-way merge: it joins streams that are sorted already into one, with no sort and no spill.
//
// Each stream runs ahead by a few chunks of packed rows. A morsel of the result is all rows up to the
// least of the streams' last keys at hand, which no later row can precede. Morsels are cut one at a
// time, and merged side by side. With 1 4 9 at hand in one stream and 2 3 6 in another, the morsel is
// 1 2 3 4 6, and 9 waits for the second stream's next chunk.
type Merge struct {
	layout *Layout
	config Config

	ctx     context.Context
	cancel  context.CancelFunc
	group   sync.WaitGroup
	chunks  flow.Pool[*Rows]
	streams []*stream
	ended   bool
	widest  int
}

type stream struct {
	ready chan *Rows
	err   error // set before ready is closed
	chunk *Rows
	next  int
}

// NewMerge returns a merge of no streams. It is a source, and must be closed.
func NewMerge(ctx context.Context, layout *Layout, config Config) *Merge {
	m := &Merge{layout: layout, config: config}
	m.ctx, m.cancel = context.WithCancel(ctx)
	return m
}

// AddInput starts a stream from the input with the given rank, which run writes to a sink.
func (m *Merge) AddInput(rank int, run func(context.Context, table.Sink) error) {
	m.add(func(queue *flow.Queue[*Rows]) error {
		return run(m.ctx, flow.SinkFunc[*vector.Batch](func() table.Writer {
			encoder := newEncoder(m.layout, rank, m.config.MaxRow)
			return &streamWriter[*vector.Batch]{merge: m, queue: queue, pack: encoder.encode}
		}))
	})
}

// AddSorted starts a stream from a shuffle with the same layout.
func (m *Merge) AddSorted(source flow.Source[*Sorted]) {
	m.add(func(queue *flow.Queue[*Rows]) error {
		return flow.Run(m.ctx, m.config.Workers, source, flow.SinkFunc[*Sorted](func() flow.Writer[*Sorted] {
			return &streamWriter[*Sorted]{merge: m, queue: queue, pack: func(sorted *Sorted, use func(*Rows) error) error { return use(&sorted.Rows) }}
		}))
	})
}

func (m *Merge) add(run func(*flow.Queue[*Rows]) error) {
	s := &stream{ready: make(chan *Rows, 1)}
	m.streams = append(m.streams, s)
	m.group.Go(func() {
		defer close(s.ready)
		defer diag.Recover(diag.ErrInternal, &s.err)
		s.err = run(flow.NewQueue(m.config.RangeBytes, func(ctx context.Context, chunk *Rows) error {
			if chunk == nil {
				return nil
			}
			select {
			case s.ready <- chunk:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}))
	})
}

// streamWriter gathers one worker's packed rows into chunks.
type streamWriter[T any] struct {
	merge  *Merge
	queue  *flow.Queue[*Rows]
	pack   func(T, func(*Rows) error) error
	morsel int
	chunk  *Rows
}

func (w *streamWriter[T]) Begin(morsel int) { w.morsel = morsel }

func (w *streamWriter[T]) Write(ctx context.Context, item T) error {
	return w.pack(item, func(rows *Rows) error {
		for _, key := range rows.keys {
			if w.chunk == nil {
				w.chunk, _ = w.merge.chunks.Get()
			}
			if w.chunk == nil {
				w.chunk = new(Rows)
			}
			w.chunk.add(rows, key)
			if w.chunk.Bytes() >= w.merge.config.RangeBytes {
				if err := w.handOver(ctx, false); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (w *streamWriter[T]) handOver(ctx context.Context, last bool) error {
	chunk, bytes := w.chunk, 0
	w.chunk = nil
	if chunk != nil {
		bytes = cap(chunk.data)
	}
	return w.queue.Put(ctx, w.morsel, chunk, bytes, last)
}

func (w *streamWriter[T]) End(ctx context.Context) error { return w.handOver(ctx, true) }
func (w *streamWriter[T]) Close(context.Context) error   { return nil }

// NewReader returns one worker's reader.
func (m *Merge) NewReader() flow.Reader[*Sorted] { return &mergeReader{merge: m} }

// Close stops the streams.
func (m *Merge) Close() error {
	m.cancel()
	m.group.Wait()
	return nil
}

// refill gives a stream rows at hand, unless it has ended.
func (m *Merge) refill(ctx context.Context, s *stream) error {
	if s.chunk != nil && s.next < s.chunk.Len() {
		return nil
	}
	if s.chunk != nil {
		s.chunk.reset()
		m.chunks.Put(s.chunk)
	}
	select {
	case s.chunk = <-s.ready:
	case <-ctx.Done():
		s.chunk = nil
		return ctx.Err()
	}
	s.next = 0
	if s.chunk == nil {
		return s.err
	}
	m.widest = max(m.widest, s.chunk.widest)
	return nil
}

// key returns row i from its sort key on. Keys are unique, so such texts compare as their keys do.
func (r *Rows) key(i int) string {
	text, _ := r.fromKey(r.keys[i])
	return text
}

type mergeReader struct {
	merge  *Merge
	sorted Sorted
	runs   []int // where the rows from each stream end
	spare  []uint32
}

func (r *mergeReader) Claim(ctx context.Context, morsel int) (bool, error) {
	m := r.merge
	if m.ended {
		return false, nil
	}
	var least *stream
	for _, s := range m.streams {
		if err := m.refill(ctx, s); err != nil {
			return false, err
		}
		if s.chunk != nil && (least == nil || s.chunk.key(s.chunk.Len()-1) < least.chunk.key(least.chunk.Len()-1)) {
			least = s
		}
	}
	m.ended = least == nil
	r.runs = r.runs[:0]
	r.sorted.reset()
	for _, s := range m.streams {
		if s.chunk == nil {
			continue
		}
		end := s.chunk.Len()
		if s != least {
			bound := least.chunk.key(least.chunk.Len() - 1)
			end = s.next + sort.Search(end-s.next, func(i int) bool { return s.chunk.key(s.next+i) > bound })
		}
		r.sorted.addRun(s.chunk, s.next, end)
		s.next = end
		r.runs = append(r.runs, r.sorted.Len())
	}
	r.sorted.CutBefore = morsel > 0
	r.sorted.CutAfter = !m.ended
	r.sorted.Last = m.ended
	r.sorted.Widest = m.widest
	return true, nil
}

// addRun copies rows of other that lie one after another.
func (r *Rows) addRun(other *Rows, from, to int) {
	if from < to {
		start, _, _ := bounds(other.data, other.keys[from])
		_, end, _ := bounds(other.data, other.keys[to-1])
		for _, key := range other.keys[from:to] {
			r.keys = append(r.keys, key-start+uint32(len(r.data)))
		}
		copy(r.extend(int(end-start)), other.data[start:end])
	}
}

func (r *mergeReader) Read(_ context.Context, emit func(*Sorted) error) error {
	rows := &r.sorted.Rows
	for runs := r.runs; len(runs) > 1; {
		r.spare = vector.Resized(r.spare, rows.Len())
		start, merged := 0, runs[:0]
		for i := 0; i < len(runs); i += 2 {
			middle, end := runs[i], runs[min(i+1, len(runs)-1)]
			rows.mergeRuns(r.spare[:start], start, middle, end)
			start = end
			merged = append(merged, end)
		}
		runs, rows.keys, r.spare = merged, r.spare, rows.keys
	}
	return emit(&r.sorted)
}

// mergeRuns appends the keys of two neighbouring runs to dst, in order.
func (r *Rows) mergeRuns(dst []uint32, start, middle, end int) {
	a, b := start, middle
	for a < middle && b < end {
		if r.key(a) < r.key(b) {
			dst, a = append(dst, r.keys[a]), a+1
		} else {
			dst, b = append(dst, r.keys[b]), b+1
		}
	}
	copy(dst[len(dst):cap(dst)], r.keys[a:middle])
	copy(dst[len(dst)+middle-a:cap(dst)], r.keys[b:end])
}
