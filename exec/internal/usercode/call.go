package usercode

import (
	"errors"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// mapRows calls a mapper with each row of a batch. The mapper's failure is given the place of its row.
func mapRows(mapper *tuple.Mapper, rows *rowio.Cursor, batch *vector.Batch, out *rowio.Writers) error {
	defer rows.Expire()
	err := out.Call("the mapper", func() error {
		rows.Columns = batch.Columns
		for row := range batch.Len {
			if err := out.Context.Err(); err != nil {
				return out.Fail(err)
			}
			if err := mapper.Map(tuple.Row(rows.MoveTo(row)), (*tuple.Writer)(out.Main())); err != nil {
				return err
			}
		}
		return nil
	})
	// A failed write may be the fault of any row that was written before.
	if failure, ok := errors.AsType[*diag.Error](err); ok && out.Err == nil {
		placed := *failure
		placed.Place = batch.Place(rows.Row)
		return &placed
	}
	return err
}

// reduceGroups calls a reducer with each group of the chunks that next returns. It leaves the wider groups open.
func reduceGroups(reducer *tuple.Reducer, stream *rowio.Stream, out *rowio.Writers, next func() (*vector.Chunk, bool)) error {
	stream.Start(out, next)
	defer stream.Stop()
	return out.Call("the reducer", func() error {
		onOpen, onClose := bindHook(reducer.Open, out), bindHook(reducer.Close, out)
		for group := stream.NextGroup(); group != nil; group = stream.NextGroup() {
			if reducer.HasHooks() {
				if err := stream.MoveWiderGroups(onOpen, onClose); err != nil {
					return err
				}
			}
			if err := reducer.Reduce((*tuple.Group)(group), (*tuple.Writer)(out.Main())); err != nil || out.Err != nil {
				return err
			}
		}
		return nil
	})
}

// bindHook gives a reducer's Open or Close, which may be nil, its writer.
func bindHook(hook func(tuple.Row, *tuple.Writer) error, out *rowio.Writers) func(rowio.Row) error {
	return func(keys rowio.Row) error {
		if hook == nil {
			return nil
		}
		return hook(tuple.Row(keys), (*tuple.Writer)(out.Main()))
	}
}
