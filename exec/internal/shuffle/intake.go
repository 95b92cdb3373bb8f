package shuffle

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Input returns the sink for the input with the given rank. Inputs are written one after another.
func (s *Shuffle) Input(rank int) table.Sink {
	return flow.SinkFunc[*vector.Batch](func() table.Writer {
		in := s.takeIntake()
		in.encoder = newEncoder(s.layout, rank, s.config.MaxRow)
		return in
	})
}

func (s *Shuffle) takeIntake() *intake {
	in, ok := s.idle.Get()
	if !ok {
		in = &intake{shuffle: s}
		s.mu.Lock()
		s.intakes = append(s.intakes, in)
		s.mu.Unlock()
	}
	return in
}

// intake is one worker's way into a shuffle. It is kept from input to input.
type intake struct {
	shuffle  *Shuffle
	encoder  *encoder
	early    Rows // the rows that came before there were ranges
	received Rows
	writer   *writer
}

func (*intake) Begin(int)                 {}
func (*intake) End(context.Context) error { return nil }

func (in *intake) Close(context.Context) error {
	in.encoder = nil
	in.shuffle.idle.Put(in)
	return nil
}

func (in *intake) Write(ctx context.Context, batch *vector.Batch) error {
	return in.encoder.encode(batch, func(rows *Rows) error { return in.add(ctx, rows) })
}

func (in *intake) add(ctx context.Context, rows *Rows) error {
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
func (in *intake) splitEarly() {
	if s := in.shuffle; s.split.Load() == nil {
		s.split.CompareAndSwap(nil, chooseSplitters(&in.early, min(s.fanOut(mem.GiB/2), in.early.Len()/8+2)))
	}
}

// start deals the early rows, once there are ranges.
func (in *intake) start(ctx context.Context) error {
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
