package exec

import (
	"context"
	"errors"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// over is the part of an operator that only tells of its inputs.
type over struct {
	plan   planner.Node
	inputs []operator
}

func (o over) size() (int64, bool) { //nolint:unparam // it is an operator's
	var total int64
	for _, input := range o.inputs {
		bytes, _ := input.size()
		if total += bytes; bytes < 0 {
			return -1, false
		}
	}
	return total, false
}

func (o over) explain() *planner.Tree {
	tree := &planner.Tree{Title: planner.Title(o.plan)}
	for _, input := range o.inputs {
		tree.Children = append(tree.Children, input.explain())
	}
	return tree
}

type oneRow struct{ over }

func (oneRow) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	writer := sinks[0].NewWriter()
	return flow.OnePiece(ctx, writer, 0, func() error { return writer.Write(ctx, &tuple.Batch{Len: 1}) })
}

// union runs its inputs in turn. The pieces and positions of each follow those of the one before.
type union struct{ over }

type unionMark struct {
	piece    int
	position uint64
}

func (u union) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	var mu sync.Mutex
	var end unionMark
	for _, input := range u.inputs {
		start := end
		err := input.run(ctx, 0, flow.SinkFunc[*tuple.Batch](func() table.Writer {
			return &shifter{Writer: sinks[0].NewWriter(), start: start, closed: func(own unionMark) {
				mu.Lock()
				defer mu.Unlock()
				end = unionMark{max(end.piece, own.piece), max(end.position, own.position)}
			}}
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

type shifter struct {
	table.Writer
	start, end unionMark
	closed     func(end unionMark)
}

func (s *shifter) Begin(piece int) {
	s.end.piece = s.start.piece + piece + 1
	s.Writer.Begin(s.start.piece + piece)
}

func (s *shifter) Write(ctx context.Context, batch *tuple.Batch) error {
	shifted := *batch
	shifted.Position += s.start.position
	s.end.position = shifted.Position + uint64(batch.Len)
	return s.Writer.Write(ctx, &shifted)
}

func (s *shifter) Close(ctx context.Context) error {
	s.closed(s.end)
	return s.Writer.Close(ctx)
}

// limit passes rows in order, as one piece, and stops its input once it has enough.
type limit struct {
	over
	skip, count int64
}

func (l limit) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	shared := &limiter{next: sinks[0].NewWriter(), skip: l.skip, left: l.count, enough: errors.New("enough rows")}
	return flow.OnePiece(ctx, shared.next, 0, func() error {
		if l.count == 0 {
			return nil
		}
		err := l.inputs[0].run(ctx, 0, flow.SinkFunc[*tuple.Batch](func() table.Writer { return &limitWriter{limiter: shared} }))
		if errors.Is(err, shared.enough) {
			return nil
		}
		return err
	})
}

// limiter belongs to the piece whose turn it is.
type limiter struct {
	next       table.Writer
	skip, left int64
	enough     error
	turns      flow.Relay[struct{}]
	part       tuple.Batch
}

type limitWriter struct {
	*limiter
	piece   int
	hasTurn bool
}

func (w *limitWriter) Begin(piece int)           { w.piece, w.hasTurn = piece, piece == 0 }
func (*limitWriter) Close(context.Context) error { return nil }

func (w *limitWriter) awaitTurn(ctx context.Context) (err error) {
	if !w.hasTurn {
		_, err = w.turns.Take(ctx, w.piece)
		w.hasTurn = true
	}
	return err
}

func (w *limitWriter) End(ctx context.Context) error {
	if err := w.awaitTurn(ctx); err != nil {
		return err
	}
	w.turns.Pass(w.piece+1, struct{}{})
	return nil
}

func (w *limitWriter) Write(ctx context.Context, batch *tuple.Batch) error {
	if err := w.awaitTurn(ctx); err != nil {
		return err
	}
	from := min(w.skip, int64(batch.Len))
	count := int64(batch.Len) - from
	if w.skip -= from; w.left > 0 {
		count = min(count, w.left)
		w.left -= count
	}
	if count == 0 {
		return nil
	}
	if err := w.next.Write(ctx, w.part.View(batch, int(from), int(from+count))); err != nil || w.left != 0 {
		return err
	}
	return w.enough
}

// ValueOf returns the sink that sets a subquery's value from its rows.
func ValueOf(scalar *planner.Scalar) table.Sink {
	var mu sync.Mutex
	rows := 0
	return flow.Each[*tuple.Batch](func(_ context.Context, batch *tuple.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		if rows += batch.Len; rows > 1 {
			return diag.New(diag.ErrData, "the subquery %s gives more than one row, where one value is needed", diag.Clip(scalar.Text, 80)).
				WithHint("aggregate them, add LIMIT 1, or compare with IN")
		}
		scalar.Cell.Value = new(vector.Vector)
		scalar.Cell.Value.Save(batch.Columns[0], 0)
		return nil
	})
}
