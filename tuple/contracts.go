package tuple

// Mapper turns each row of a table into any number of rows. Only Map is required.
type Mapper struct {
	// Setup is called before the first row.
	Setup func() error
	Map   func(row Row, out *Writer) error
	// Cleanup is called after the last row, and if Setup succeeded, after a failure too.
	Cleanup func(out *Writer) error
}

// Reducer turns each group of a co-group into any number of rows. Only Reduce is required.
type Reducer struct {
	// Setup is called before the first group.
	Setup  func() error
	Reduce func(group *Group, out *Writer) error
	// Open and Close are called as each wider group begins and ends: one for each leading part of the
	// sorted keys, short of all. The row has those keys, and stays valid. A wider group opens before
	// the narrower ones in it, and closes after them. A reducer with either runs on one thread.
	Open, Close func(keys Row, out *Writer) error
	// Cleanup is called after the last group, and if Setup succeeded, after a failure too.
	Cleanup func(out *Writer) error
}

// HasHooks reports whether the reducer is told of wider groups.
func (r Reducer) HasHooks() bool { return r.Open != nil || r.Close != nil }
