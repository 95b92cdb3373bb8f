package shuffle

import (
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// topRows drops rows that cannot be among the first few of the sort. It is one worker's.
type topRows struct {
	bound  string // if not empty, enough rows sort before it or are it
	kept   Rows
	sorter sortkey.Sorter

	lead  vector.Vector // the bound's first field
	picks []int32
	left  tuple.Batch
}

// screen drops the rows whose first field alone puts them after the bound, which saves packing them.
func (t *topRows) screen(batch *tuple.Batch, layout *Layout) *tuple.Batch {
	if t.lead.Len() == 0 || t.lead.IsNull(0) {
		return batch
	}
	field, column := layout.Keys[0], batch.Columns[0]
	after, flip := 1, int64(0)
	if field.Descending {
		after, flip = -1, -1
	}
	t.picks = t.picks[:0]
	if field.Class == vector.Int && !column.HasNulls() {
		bound := t.lead.Ints[0] ^ flip
		for i, value := range column.Ints {
			if value^flip <= bound {
				t.picks = append(t.picks, int32(i))
			}
		}
	} else {
		for i := range batch.Len {
			if column.IsNull(i) || column.Compare(i, &t.lead, 0) != after {
				t.picks = append(t.picks, int32(i))
			}
		}
	}
	t.left.Take(batch, t.picks)
	return &t.left
}

// add puts into held the rows that may be among the first n, and now and then drops those that no longer may.
func (t *topRows) add(held, rows *Rows, layout *Layout, n, roomBytes int) {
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
	if t.bound = string([]byte(last)); len(layout.Keys) > 0 {
		var lead vector.Vector
		layout.Keys[0].Read(held.padded(), []uint32{held.keys[n-1]}, &lead)
		t.lead.Save(&lead, 0)
	}
}
