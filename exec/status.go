package exec

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
)

// Status is how far a query has come.
type Status struct {
	Rows, Spilled int64
	// Sorted and ToSort are bytes of the shuffle whose rows are being sorted. ToSort is 0 if there is none.
	Sorted, ToSort int64
	// Peak is the most bytes of the budget that the query has held.
	Peak int64
}

type status struct {
	spilled, sorted, toSort atomic.Int64
	account                 atomic.Pointer[mem.Account] // nil until the query is admitted
}

// Status may be called by any goroutine while the query runs, and after.
func (q *Query) Status() Status {
	s := &q.status
	now := Status{Spilled: s.spilled.Load(), Sorted: s.sorted.Load(), ToSort: s.toSort.Load()}
	for _, each := range q.counting.scans {
		now.Rows += each.rows.Load()
	}
	if account := s.account.Load(); account != nil {
		now.Peak = account.Peak()
	}
	return now
}

// countSorted follows a sorted stream of the given size.
func (s *status) countSorted(bytes int64, next flow.Sink[*shuffle.Sorted]) flow.Sink[*shuffle.Sorted] {
	s.sorted.Store(0)
	s.toSort.Store(bytes)
	return flow.Step(next, func(next flow.Writer[*shuffle.Sorted]) flow.Each[*shuffle.Sorted] {
		return func(ctx context.Context, sorted *shuffle.Sorted) error {
			s.sorted.Add(int64(sorted.Bytes()))
			return next.Write(ctx, sorted)
		}
	})
}
