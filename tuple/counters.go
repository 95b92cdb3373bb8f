package tuple

import "strings"

// mostCounters keeps a program that counts by a value of its rows from taking memory outside the budget.
const mostCounters = 10_000

// Counters are sums by name.
type Counters map[string]*int64

// Count adds n to a named counter in the statement's report, where those of all threads and tasks are added up.
// More than 10,000 names fail the query.
func (w *Writer) Count(name string, n int64) {
	if sum := w.all.Counters[name]; sum != nil {
		*sum += n
		return
	}
	w.all.startCounter(name, n)
}

func (w *Writers) startCounter(name string, n int64) {
	switch len(w.Counters) {
	case 0:
		w.Counters = Counters{}
	case mostCounters:
		_ = w.fail(misuse("Count was given more than %d names; to count by a value, group by it", mostCounters))
		return
	}
	w.Counters[strings.Clone(name)] = &n // the name may be borrowed
}
