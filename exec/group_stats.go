package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// groupStats describes a co-group's groups, for EXPLAIN ANALYZE.
type groupStats struct {
	plan *physical.CoGroup

	mu              sync.Mutex
	groups, largest int64
	largestAt       uint64 // a position, so that the first of the largest is named
	largestKey      string
	lacking         []int64 // by input: the groups with none of its rows
}

func (s *groupStats) add(_ context.Context, batch *vector.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for group := range batch.Len {
		var rows int64
		for rank := range s.lacking {
			count := batch.Columns[rank].Ints[group]
			rows += count
			if count == 0 {
				s.lacking[rank]++
			}
		}
		at := batch.Position + uint64(group)
		s.groups++
		if rows > s.largest || rows == s.largest && at < s.largestAt {
			s.largest = rows
			s.largestAt = at
			s.largestKey = reduce.ShowKey(s.plan.Keys, batch.Columns[len(s.lacking):], group)
		}
	}
	return nil
}

func (s *groupStats) details() []string {
	details := []string{fmt.Sprintf("groups: %d", s.groups)}
	if s.groups > 0 {
		details[0] += fmt.Sprintf(", the largest with %d rows (%s)", s.largest, s.largestKey)
	}
	for rank := 0; rank < len(s.lacking) && len(s.lacking) > 1; rank++ {
		details = append(details, fmt.Sprintf("groups that lack %s: %d", s.plan.Sources[rank].Name, s.lacking[rank]))
	}
	return details
}
