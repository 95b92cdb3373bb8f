package shuffle

import "github.com/pql/pql/internal/sortkey"

// topRows drops rows that cannot be among the first few of the sort. It is one worker's.
type topRows struct {
	bound  string // if not empty, enough rows sort before it or are it
	kept   Rows
	sorter sortkey.Sorter
}

// add puts into held the rows that may be among the first n, and now and then drops those that no longer may.
func (t *topRows) add(held, rows *Rows, n, roomBytes int) {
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
	t.bound = string([]byte(last))
}
