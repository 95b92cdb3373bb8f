package rowstore

import (
	"context"
	"slices"
	"sort"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// Cursor reads a store. It is fast while the rows asked for lie near each other.
//
// After a failed read it yields arbitrary rows and keeps the error, so that loops need check only once.
type Cursor struct {
	// Rows is the chunk of the row that was sought last. It holds the rows from Start to End.
	Rows       *vector.Batch
	Start, End int

	store  *Store
	err    *error
	loaded vector.Batch
	buffer []byte

	wanted, places []int32
	taken          vector.Vector
}

// NewCursor returns a cursor that leaves its first error in err.
func (s *Store) NewCursor(err *error) *Cursor { return &Cursor{store: s, err: err} }

// Seek returns a row's place in c.Rows. Strings of the chunk before may become invalid.
func (c *Cursor) Seek(row int) int {
	if row < c.Start || row >= c.End {
		c.load(row)
	}
	return row - c.Start
}

// Int returns a row's value in a column of whole numbers.
func (c *Cursor) Int(column, row int) int {
	at := c.Seek(row)
	return int(c.Rows.Columns[column].Ints[at])
}

func (c *Cursor) load(row int) {
	s := c.store
	found := &s.chunks[sort.Search(len(s.chunks), func(i int) bool { return s.chunks[i].end > row })]
	c.Rows, c.Start, c.End = found.rows, found.start, found.end
	if c.Rows != nil {
		return
	}
	var err error
	c.buffer, err = found.onDisk.Read(c.buffer)
	if *c.err == nil {
		*c.err = err
	}
	for _, class := range s.classes[len(c.loaded.Columns):] {
		c.loaded.Columns = append(c.loaded.Columns, vector.New(class, 0))
	}
	c.Rows = &c.loaded
	c.loaded.Len = c.End - c.Start
	if err == nil {
		c.loaded.Unpack(vector.Borrow(c.buffer), c.loaded.Len)
		return
	}
	for _, column := range c.loaded.Columns {
		column.Resize(c.loaded.Len)
		column.Clear(0)
	}
}

// Gather makes out the listed rows of a column. The row -1 gives NULL.
func (c *Cursor) Gather(out *vector.Vector, column int, rows []int) {
	out.Reset(c.store.classes[column], len(rows))
	if slices.Contains(rows, -1) {
		out.Clear(0)
	}
	for i := 0; i < len(rows); {
		if rows[i] < 0 {
			i++
			continue
		}
		c.Seek(rows[i])
		first := i
		c.wanted, c.places = c.wanted[:0], c.places[:0]
		for ; i < len(rows) && (rows[i] < 0 || rows[i] >= c.Start && rows[i] < c.End); i++ {
			if rows[i] >= 0 {
				c.wanted, c.places = append(c.wanted, int32(rows[i]-c.Start)), append(c.places, int32(i))
			}
		}
		c.taken.Take(c.Rows.Columns[column], c.wanted)
		out.Put(&c.taken, c.places)
		for at := first; at < i && c.Rows == &c.loaded && out.Class() == vector.String; at++ {
			if at > 0 && rows[at] == rows[at-1] {
				out.Strings[at] = out.Strings[at-1]
			} else {
				out.Strings[at] = out.Copy(out.Strings[at])
			}
		}
	}
}

// EachInParallel is [Store.Each] on all workers, in any order. newVisit makes one worker's function. The store must be in memory.
func (s *Store) EachInParallel(ctx context.Context, newVisit func() func(rows *vector.Batch, start int) error) error {
	tasks := s.rows/fastpath.Threshold(2*MorselRows, 16) + 1
	return flow.Tasks(ctx, s.space.config.Workers, tasks, func() func(int) error {
		visit := newVisit()
		return func(task int) error {
			for _, c := range s.chunks[task*len(s.chunks)/tasks : (task+1)*len(s.chunks)/tasks] {
				if err := visit(c.rows, c.start); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Each calls visit with every chunk in turn, and the number of its first row.
func (s *Store) Each(ctx context.Context, visit func(rows *vector.Batch, start int) error) (err error) {
	for c := s.NewCursor(&err); c.End < s.rows && err == nil; {
		c.Seek(c.End)
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = visit(c.Rows, c.Start)
		}
	}
	return err
}
