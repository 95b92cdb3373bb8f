package tuple

import (
	"errors"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// Rows is for the engine. It hands the rows of batches to a mapper.
type Rows struct {
	view  view
	clock uint64
}

// NewRows returns the rows of the named input.
func NewRows(input Output) *Rows {
	return &Rows{view: view{shape: &shape{input.Name, input.Schema, []string{input.Name}}}}
}

// Map calls a mapper with each row of a batch. The mapper's failure is given the place of its row.
func (r *Rows) Map(batch *vector.Batch, mapper *Mapper, out *Writers) error {
	v := &r.view
	defer func() { v.stamp = 0 }()
	err := out.Call("the mapper", func() error {
		v.columns = batch.Columns
		for v.row = 0; v.row < batch.Len; v.row++ {
			if err := out.Context.Err(); err != nil {
				return out.fail(err)
			}
			r.clock++
			v.stamp = r.clock
			if err := mapper.Map(Row{v, v.stamp}, out.Main()); err != nil {
				return err
			}
		}
		return nil
	})
	// A failed write may be the fault of any row that was written before.
	if failure, ok := errors.AsType[*diag.Error](err); ok && out.Err == nil {
		placed := *failure
		placed.Place = batch.Place(v.row)
		return &placed
	}
	return err
}
