package spark

import (
	"context"
	"encoding/binary"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Rows for the submitting process travel as batches, several to a block: the output (4 bytes), the
// number of rows (4), and the packed rows. A subquery's value is the output after the last.

// rowSender gathers a task's batches into blocks.
type rowSender struct {
	block []byte
	send  func(block []byte) error
	sent  bool
}

func (s *rowSender) sink(output int) table.Sink {
	const blockBytes = 128 << 10
	return flow.Each[*tuple.Batch](func(_ context.Context, batch *tuple.Batch) error {
		le := binary.LittleEndian
		if s.block = batch.Pack(le.AppendUint32(le.AppendUint32(s.block, uint32(output)), uint32(batch.Len))); len(s.block) < blockBytes {
			return nil
		}
		return s.flush()
	})
}

func (s *rowSender) flush() error {
	block := s.block
	if s.block = s.block[:0]; len(block) == 0 {
		return nil
	}
	s.sent = true
	return s.send(block)
}

// inbox writes the batches of all tasks, in turn, as the one piece of each output.
type inbox struct {
	flow.Fan[*table.Numbering] // by output
	batches                    []*tuple.Batch
}

func newInbox(outputs []Output) *inbox {
	in := new(inbox)
	for _, output := range append(outputs[:len(outputs):len(outputs)], Output{}) {
		if output.Sink == nil {
			output.Sink = flow.Discard[*tuple.Batch]()
		}
		in.Writers, in.batches = append(in.Writers, table.NewNumbering(output.Sink)), append(in.batches, tuple.NewBatch(output.Schema))
	}
	in.Begin(0)
	return in
}

// expectValue readies the last output for a subquery, if there is one.
func (in *inbox) expectValue(scalar *physical.Scalar) {
	if last := len(in.batches) - 1; scalar != nil {
		in.Writers[last], in.batches[last] = table.NewNumbering(exec.ValueOf(scalar)), tuple.NewBatch(scalar.Root.Head().Fields)
	}
}

func (in *inbox) take(ctx context.Context, block []byte) (err error) {
	for len(block) > 0 && err == nil {
		output, rows := binary.LittleEndian.Uint32(block), binary.LittleEndian.Uint32(block[4:])
		block = vector.BorrowBytes(in.batches[output].Unpack(vector.Borrow(block[8:]), int(rows)))
		err = in.Writers[output].Emit(ctx, in.batches[output])
	}
	return err
}

func (in *inbox) close(ctx context.Context) error {
	if err := in.End(ctx); err != nil {
		return err
	}
	return in.Close(ctx)
}
