package shuffle

import (
	"cmp"
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Input returns the sink for the input with the given rank. Inputs are written one after another.
func (s *Shuffle) Input(rank int) table.Sink {
	return flow.SinkFunc[*vector.Batch](func() table.Writer {
		in := s.takeInputWriter()
		in.encoder = newEncoder(s.layout, rank, s.config.MaxRow)
		return in
	})
}

func (s *Shuffle) takeInputWriter() *inputWriter {
	in, ok := s.idle.Get()
	if !ok {
		in = &inputWriter{shuffle: s}
		s.mu.Lock()
		s.inputWriters = append(s.inputWriters, in)
		s.mu.Unlock()
	}
	return in
}

// inputWriter is one worker's way into a shuffle. It is kept from input to input.
type inputWriter struct {
	shuffle  *Shuffle
	encoder  *encoder
	early    Rows // the rows that came before there were ranges
	received Rows
	writer   *writer
}

func (*inputWriter) Begin(int)                 {}
func (*inputWriter) End(context.Context) error { return nil }

func (in *inputWriter) Close(context.Context) error {
	in.encoder = nil
	in.shuffle.idle.Put(in)
	return nil
}

func (in *inputWriter) Write(ctx context.Context, batch *vector.Batch) error {
	return in.encoder.encode(batch, func(rows *Rows) error { return in.add(ctx, rows) })
}

func (in *inputWriter) add(ctx context.Context, rows *Rows) error {
	if in.writer != nil {
		return in.writer.write(ctx, rows)
	}
	in.early.addAll(rows)
	if in.early.Bytes() >= in.shuffle.config.MaxRangeBytes/2 {
		in.splitEarly()
	}
	return in.start(ctx)
}

// splitEarly chooses the ranges from the early rows, unless there are some. Nothing says how much is to come, so it
// plans for a lot. Small ranges are joined later.
func (in *inputWriter) splitEarly() {
	if s := in.shuffle; s.split.Load() == nil {
		s.split.CompareAndSwap(nil, chooseSplitters(&in.early, min(s.fanOut(mem.GiB/2), in.early.Len()/8+2)))
	}
}

// start deals the early rows, once there are ranges.
func (in *inputWriter) start(ctx context.Context) error {
	split := in.shuffle.split.Load()
	if split == nil || in.writer != nil {
		return nil
	}
	in.writer = in.shuffle.newWriter(split)
	in.writer.allLeased = &in.shuffle.leased
	early := in.early
	in.early = Rows{}
	return in.writer.writeMany(ctx, &early)
}

// Park gives up the shuffle's working memory until its next input starts, so that other stages can use it.
// The rows that it has stay in memory if that can be reserved for them, and else are spilled.
func (s *Shuffle) Park(ctx context.Context) error {
	for _, in := range s.inputWriters {
		if bytes := 2 * int64(cap(in.early.data)); bytes > 0 && s.config.Account.TryReserve(bytes) {
			s.reserved += bytes
		} else if bytes > 0 {
			in.splitEarly()
		}
		if err := in.start(ctx); err != nil {
			return err
		}
		if in.writer != nil {
			if err := in.writer.park(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// park leaves the writer only blocks that it has leased.
func (w *writer) park(ctx context.Context) error {
	account := w.shuffle.config.Account
	if unleased := w.held - len(w.free) - w.leased; unleased > 0 && account.TryLease(unleased) {
		w.noteLease(unleased)
	}
	if err := cmp.Or(w.spill(ctx, w.held-w.leased), w.spiller.flush()); err != nil {
		return err
	}
	account.Give(w.free)
	w.held -= len(w.free)
	w.free = nil
	w.spiller.buffer = nil
	return nil
}
