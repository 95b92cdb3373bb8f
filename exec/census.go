package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// census describes a co-group's groups, for EXPLAIN ANALYZE.
type census struct {
	plan *physical.CoGroup

	mu              sync.Mutex
	groups, largest int64
	largestAt       uint64 // a position, so that the first of the largest is named
	largestKey      string
	lacking         []int64 // by input: the groups with none of its rows
}

func (c *census) add(_ context.Context, batch *vector.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for group := range batch.Len {
		var rows int64
		for rank := range c.lacking {
			count := batch.Columns[rank].Ints[group]
			rows += count
			if count == 0 {
				c.lacking[rank]++
			}
		}
		at := batch.Position + uint64(group)
		c.groups++
		if rows > c.largest || rows == c.largest && at < c.largestAt {
			c.largest = rows
			c.largestAt = at
			c.largestKey = reduce.ShowKey(c.plan.Keys, batch.Columns[len(c.lacking):], group)
		}
	}
	return nil
}

func (c *census) details() []string {
	details := []string{fmt.Sprintf("groups: %d", c.groups)}
	if c.groups > 0 {
		details[0] += fmt.Sprintf(", the largest with %d rows (%s)", c.largest, c.largestKey)
	}
	for rank := 0; rank < len(c.lacking) && len(c.lacking) > 1; rank++ {
		details = append(details, fmt.Sprintf("groups that lack %s: %d", c.plan.Sources[rank].Name, c.lacking[rank]))
	}
	return details
}
