package tuple

// Rows is for the engine. It hands the rows of batches to a mapper.
type Rows struct {
	view  view
	clock uint64
}

// NewRows returns the rows of the named input.
func NewRows(input Output) *Rows {
	return &Rows{view: view{shape: &shape{input.Name, input.Schema, []string{input.Name}}}}
}

// Map calls a mapper with each row of a batch.
func (r *Rows) Map(batch *Batch, mapper *Mapper, out *Writers) error {
	v := &r.view
	defer func() { v.stamp = 0 }()
	return out.Call("the mapper", func() (err error) {
		for v.columns, v.row = batch.Columns, 0; v.row < batch.Len && err == nil; v.row++ {
			r.clock++
			v.stamp = r.clock
			err = mapper.Map(Row{v, v.stamp}, out.Main())
		}
		return err
	})
}
