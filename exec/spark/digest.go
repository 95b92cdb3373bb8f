package spark

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Go code may give other rows when its task runs again. If one reader took a range from the first run,
// and another from the second, a row could be in both or in neither. So such a task puts a digest of all
// its rows in its report and its seals. A reader fails if the seals differ from the reports that the
// submitting process took, and the query starts over.

// mostRuns is how often a query is started.
const mostRuns = 4

var errVaried = diag.New(diag.ErrUser, "Go code gave other rows when Spark ran it again, in each of %d runs of the query", mostRuns).
	WithHint("make mappers, reducers and functions give the same rows for the same input, or use executors that are not taken away")

func checkDigest(sealed, reported uint32) error {
	if sealed != reported {
		return errVaried
	}
	return nil
}

// isVaried knows errVaried even if it comes from another process.
func isVaried(err error) bool {
	failure, ok := errors.AsType[*diag.Error](err)
	return ok && failure.Message == errVaried.Message
}

// digest sums up the rows of each sink. It does not depend on where batches end, which changes with
// the order in which blocks arrive.
type digest struct{ sinks []*rowSums }

type rowSums struct {
	rows    uint32
	columns []uint32
	packed  []byte
}

func (d *digest) watch(next table.Sink) table.Sink {
	sums := new(rowSums)
	d.sinks = append(d.sinks, sums)
	return flow.Step(next, func(next table.Writer) flow.Each[*vector.Batch] {
		return func(ctx context.Context, batch *vector.Batch) error {
			sums.add(batch)
			return next.Write(ctx, batch)
		}
	})
}

func (s *rowSums) add(batch *vector.Batch) {
	if batch.Len == 0 {
		return
	}
	if s.columns == nil {
		s.columns = make([]uint32, len(batch.Columns))
	}
	s.rows += uint32(batch.Len)
	for i, column := range batch.Columns {
		s.packed = s.packed[:0]
		for row := range batch.Len {
			s.packed = vector.Pack(s.packed, column, row)
		}
		s.columns[i] = crc32.Update(s.columns[i], crc32.IEEETable, s.packed)
	}
}

// sum takes in the task's number, so that changes in two tasks do not cancel out.
func (d *digest) sum(task int) uint32 {
	le := binary.LittleEndian
	all := le.AppendUint32(nil, uint32(task))
	for _, sums := range d.sinks {
		all = le.AppendUint32(all, sums.rows)
		for _, sum := range sums.columns {
			all = le.AppendUint32(all, sum)
		}
	}
	return crc32.ChecksumIEEE(all)
}
