// Package hashagg is the hash aggregate: thread-local partial aggregates, and then a radix-partitioned merge.
//
// Each worker aggregates its rows in a table of its own, which is all that few groups need. When that outgrows the worker's share
// of the cache, its partial results move on, and if it saved little, so do the next rows as they are. Both are
// radix-partitioned by their hash, and each partition is merged by one worker, in a table that is a small part of the whole.
//
//	worker 1   a b a c   gives a:2 b:1 c:1        partition 0   a:2 c:1 a:1   gives a:3 c:1
//	worker 2   b a b     gives a:1 b:2            partition 1   b:1 b:2       gives b:3
//
// One partition is merged as its rows come, and so tells how often keys repeat. If they do often, all are, which keeps
// memory to the number of groups. If not, rows wait until the input ends, so that no table grows and one serves for all.
//
// Values that are only gathered by group never merge here. Each worker passes its own on, a few megabytes at a time.
//
// If memory runs out, or a sort must follow and keys seldom repeat, partial results go to the co-group, which spills as it must.
package hashagg

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// Aggregation is one run of a partial aggregate.
type Aggregation struct {
	plan     *physical.PartialAggregate
	space    *rowstore.Space
	workers  int
	maxRow   int          // bytes
	args     [2]arguments // by form
	position atomic.Int64

	partitioner hashing.Partitioner
	partitions  []partition
	// mergesEarly is set while keys repeat often, and gaveUp once the partitions take no more rows.
	mergesEarly, gaveUp atomic.Bool
	scattered           atomic.Int64 // rows

	mu      sync.Mutex
	waiting []*block
}

// New returns an aggregation that has seen no rows.
func New(plan *physical.PartialAggregate, space *rowstore.Space, workers, maxRow int) *Aggregation {
	count := fastpath.Threshold(partitionCount, 4)
	a := &Aggregation{plan: plan, space: space, workers: workers, maxRow: maxRow, partitioner: hashing.NewPartitioner(bits.Len(uint(count - 1))), partitions: make([]partition, count)}
	var merging []*aggregate.Aggregate
	for i, each := range plan.Aggregates {
		if each.IsMergeable() {
			field := plan.Fields[len(plan.Keys)+i]
			each = each.Merging(expr.Column(len(plan.Keys)+i, field.Name, field.Type))
		}
		merging = append(merging, each)
	}
	a.gaveUp.Store(plan.Gathers)
	a.args = [...]arguments{argumentsOf(plan.Aggregates), argumentsOf(merging)}
	return a
}

// partitionCount keeps the places that a worker writes to within its cache.
const partitionCount = 128

// Sink returns the sink for the input. Partial results may go to output. The rows of a sample are passed on one by one, so
// that their keys stay as frequent.
func (a *Aggregation) Sink(output table.Sink, isSample bool) table.Sink {
	return flow.SinkFunc[*vector.Batch](func() table.Writer { return a.newWorker(output.NewWriter(), isSample) })
}

// IsComplete reports whether the partitions have all the rows, once the input has ended.
func (a *Aggregation) IsComplete() bool { return a.plan.IsFinal && !a.gaveUp.Load() }

// Groups returns the groups of the partitions, once the input has ended.
func (a *Aggregation) Groups() table.Source {
	const leastRows = 4 * vector.BatchRows
	morsels := 0
	if scattered := a.scattered.Load(); scattered > 0 {
		morsels = min(1<<bits.Len(uint(scattered/fastpath.Threshold[int64](leastRows, 16))), len(a.partitions))
	}
	return flow.Counted(morsels, func() flow.ReadFunc[*vector.Batch] {
		m := a.newMerger()
		reused := a.newGroups()
		each := len(a.partitions) / morsels
		return func(ctx context.Context, morsel int, emit func(*vector.Batch) error) error {
			for index := morsel * each; index < (morsel+1)*each; index++ {
				early := a.partitions[index].groups
				a.partitions[index].groups = nil
				into := reused
				if early != nil {
					into = early
				}
				for _, block := range a.waiting {
					if err := m.merge(into, block, index); err != nil || ctx.Err() != nil {
						return err
					}
				}
				if early != nil {
					if err := m.yield(early, emit); err != nil {
						return err
					}
				}
			}
			return m.yield(reused, emit)
		}
	})
}

// read completes a batch that has its keys, with the results of some slots.
func (a *Aggregation) read(states states, slots []int32, out *vector.Batch) error {
	for i, state := range states {
		if err := state.Read(slots, out.Columns[len(a.plan.Keys)+i]); err != nil {
			return err
		}
	}
	out.Len = len(slots)
	out.Position = uint64(a.position.Add(int64(len(slots))) - int64(len(slots)))
	return nil
}
