package shuffle

import (
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// topRows drops rows that cannot be among the first few of the sort. It is one worker's.
type topRows struct {
	bound  string // if not empty, enough rows sort before it or are it
	kept   Rows
	sorter sortkey.Sorter

	picks []int32
	left  tuple.Batch
}

// screen drops the rows whose first field alone is beyond the cutoff, which saves packing them.
func (t *topRows) screen(batch *tuple.Batch, cutoff *table.Cutoff) *tuple.Batch {
	bound := cutoff.Bound()
	if bound == nil {
		return batch
	}
	t.picks = bound.Passing(batch.Columns[0], t.picks)
	t.left.Take(batch, t.picks)
	return &t.left
}

// add puts into held the rows that may be among the first n, and now and then drops those that no longer may.
func (t *topRows) add(held, rows *Rows, layout *Layout, config *Config) {
	n, roomBytes := config.Top, config.MaxRangeBytes/4
	for _, key := range rows.keys {
		if text, _ := rows.fromKey(key); t.bound == "" || text < t.bound {
			held.add(rows, key)
		}
	}
	const slack = 256
	if held.Len()/2 < n || held.Len() < slack && held.Bytes() < roomBytes {
		return
	}
	t.sorter.Sort(held.padded(), held.keys)
	t.kept.reset()
	for _, key := range held.keys[:n] {
		t.kept.add(held, key)
	}
	*held, t.kept = t.kept, *held
	last, _ := held.fromKey(held.keys[n-1])
	if t.bound = string([]byte(last)); len(layout.Keys) == 0 {
		return
	}
	field, read, value := layout.Keys[0], new(vector.Vector), new(vector.Vector)
	field.Read(held.padded(), []uint32{held.keys[n-1]}, read)
	if value.Save(read, 0); !value.IsNull(0) {
		config.Cutoff.Tighten(table.Bound{Value: value, Below: !field.Descending, Equal: true, Above: field.Descending, Null: !field.NullsLast})
	}
}
