package reduce

import "sync"

// Census describes a co-group's groups, for EXPLAIN ANALYZE.
type Census struct {
	mu         sync.Mutex
	Groups     int64
	Largest    int64 // rows
	LargestKey string
	Lacking    []int64 // by input: the groups with none of its rows
}

func (c *Census) count(f *fold) {
	if f.Plan.Census == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Lacking == nil {
		c.Lacking = make([]int64, len(f.Plan.Census))
	}
	for _, group := range f.ends.groups {
		var rows int64
		for rank, read := range f.Plan.Census {
			count := f.folds[read].state.Result().Ints[group]
			if rows += count; count == 0 {
				c.Lacking[rank]++
			}
		}
		if c.Groups++; rows > c.Largest {
			c.Largest, c.LargestKey = rows, f.showKey(int(group))
		}
	}
}
