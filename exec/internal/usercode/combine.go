package usercode

import (
	"context"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// combinedBytes is the most rows that a combiner sees at once. It is fixed, so that the budget
// cannot change what a combiner is given.
const combinedBytes = 1 << 20

// Combine returns a sink that sorts each morsel on its own and runs a reducer over it. It takes the
// columns of the program's only input.
func Combine(job *Job, program *reduce.Program, maxRow int) table.Sink {
	return flow.SinkFunc[*vector.Batch](func() table.Writer {
		in, _ := job.setUp(nil, nil) // with no set-up to fail
		return &combiner{
			outlet: job.newOutlet(false), instance: in, code: job.Code.NewReducer(), stream: newStream(program),
			sorter: shuffle.NewLocal(&program.Layout, maxRow), chunker: reduce.NewChunker(program),
		}
	})
}

type combiner struct {
	*outlet
	instance *instance
	code     tuple.Reducer
	stream   *rowio.Stream
	sorter   *shuffle.Local
	chunker  *reduce.Chunker
}

func (c *combiner) Write(ctx context.Context, batch *vector.Batch) error {
	if bytes, err := c.sorter.Add(batch); err != nil || bytes < combinedBytes {
		return err
	}
	return c.drain(ctx)
}

func (c *combiner) drain(ctx context.Context) error {
	return c.sorter.Drain(func(rows *shuffle.Rows) error {
		chunk := c.chunker.Unpack(rows, 0, rows.Len())
		c.chunker.Link("", false)
		return c.with(ctx, c.instance, func() error {
			return reduceGroups(&c.code, c.stream, c.instance.out, func() (next *vector.Chunk, ok bool) {
				next, chunk = chunk, nil
				return next, next != nil
			})
		})
	})
}

func (c *combiner) End(ctx context.Context) error {
	if err := c.drain(ctx); err != nil {
		return err
	}
	return c.outlet.End(ctx)
}
