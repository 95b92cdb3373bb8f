package spark

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// Rows for the submitting process travel as a frame for each batch. Its tag is the output, and its data
// the number of rows (4 bytes) and the packed rows. A subquery's value is the output after the last.

func rowSink(w io.Writer, output int) table.Sink {
	var data []byte
	return flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		data = batch.Pack(binary.LittleEndian.AppendUint32(data[:0], uint32(batch.Len)))
		return WriteFrame(w, output, data)
	})
}

// spool is a file where frames wait, since rows that have gone to an output cannot be taken back.
type spool struct {
	open func() (files.Scratch, error)
	file files.Scratch
	// size is lowered to drop what was added.
	size int64
}

func (s *spool) add(data []byte) error {
	if s.file == nil {
		file, err := s.open()
		if err != nil {
			return diag.IO(err, "cannot make a temporary file for the rows from Spark")
		}
		s.file = file
	}
	_, err := s.file.WriteAt(data, s.size)
	s.size += int64(len(data))
	return diag.IO(err, "cannot keep the rows from Spark in a temporary file")
}

// read gives take each frame from an offset on.
func (s *spool) read(from int64, take func(tag int, data []byte) error) error {
	frames := bufio.NewReader(io.NewSectionReader(s.file, from, s.size-from))
	for buffer := []byte(nil); ; {
		tag, data, err := ReadFrame(frames, buffer)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return diag.IO(err, "cannot read the rows from Spark from a temporary file")
		}
		buffer = data
		if err := take(tag, data); err != nil {
			return err
		}
	}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return diag.IO(s.file.Close(), "cannot close a temporary file")
}

// inbox writes the batches of all tasks, in turn, as the one morsel of each output.
type inbox struct {
	flow.Fan[*table.Numbering] // by output
	batches                    []*vector.Batch
	spool                      spool
	expectsValue               bool
}

func newInbox(outputs []Output, scratch func() (files.Scratch, error)) *inbox {
	in := &inbox{spool: spool{open: scratch}}
	for _, output := range append(slices.Clip(outputs), Output{}) {
		if output.Sink == nil {
			output.Sink = flow.Discard[*vector.Batch]()
		}
		in.Writers = append(in.Writers, table.NewNumbering(output.Sink))
		in.batches = append(in.batches, vector.NewBatch(output.Schema))
	}
	in.Begin(0)
	return in
}

// expectValue readies the last output for a subquery, if there is one.
func (in *inbox) expectValue(scalar *physical.Scalar) {
	in.expectsValue = scalar != nil
	if !in.expectsValue {
		return
	}
	last := len(in.batches) - 1
	in.Writers[last] = table.NewNumbering(exec.ValueOf(scalar))
	in.batches[last] = vector.NewBatch(scalar.Root.Head().Fields)
	scalar.Cell.Value = vector.NullOf(scalar.Cell.Expr().Type) // the query may be starting over
}

// takeValue passes on a subquery's rows, from an offset in the spool. The next stage needs them.
func (in *inbox) takeValue(ctx context.Context, from int64) error {
	if !in.expectsValue {
		return nil
	}
	return in.write(ctx, from, true)
}

// flush passes on all other rows, and empties the spool.
func (in *inbox) flush(ctx context.Context) error {
	err := in.write(ctx, 0, false)
	in.spool.size = 0
	return err
}

func (in *inbox) write(ctx context.Context, from int64, ofValue bool) error {
	return in.spool.read(from, func(output int, data []byte) error {
		if isValue := output == len(in.batches)-1; isValue != ofValue {
			return nil
		}
		in.batches[output].Unpack(vector.Borrow(data[4:]), int(binary.LittleEndian.Uint32(data)))
		return cmp.Or(context.Cause(ctx), in.Writers[output].Emit(ctx, in.batches[output]))
	})
}

func (in *inbox) close(ctx context.Context) error {
	if err := in.flush(ctx); err != nil {
		return err
	}
	if err := in.End(ctx); err != nil {
		return err
	}
	return in.Close(ctx)
}
