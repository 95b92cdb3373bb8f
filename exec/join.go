package exec

import (
	"cmp"
	"context"
	"time"

	"github.com/pql/pql/exec/internal/join"
	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

func (q *Query) newJoin(plan *physical.Join, probe, build operator) operator {
	if !plan.IsHashed {
		return q.newMergeJoin(plan, probe, build)
	}
	j := &hashJoin{query: q, plan: plan, probe: probe, build: build}
	for _, filter := range plan.Filters {
		j.filters = append(j.filters, q.dynamicFilterOf(filter))
	}
	j.merge = q.newMergeJoin(plan, probe, producer(func(ctx context.Context, _ float64, sink table.Sink) error {
		err := flow.Run(ctx, q.shuffle.Workers, j.rows.Source(rowstore.MorselRows), sink)
		j.rows.Free()
		return cmp.Or(err, j.space.Close()) // the merge needs the memory
	}))
	return j
}

func (q *Query) newMergeJoin(plan *physical.Join, probe, build operator) *coGroup {
	c := q.newCoGroup(plan.Merge, []operator{build, probe})
	c.nodes = []physical.Node{plan.Inputs[1], plan.Inputs[0]}
	c.consumer = func(output table.Sink) flow.Sink[*shuffle.Sorted] {
		return &join.Merge{Plan: plan, Program: c.program, Space: c.space, Output: output}
	}
	return c
}

// hashJoin holds its build side in a hash table. If that turns out not to fit, it merges instead.
type hashJoin struct {
	spaceOwner
	plan         *physical.Join
	probe, build operator
	filters      []*dynamicFilter
	merge        *coGroup

	rows     *rowstore.Store
	table    *join.HashTable
	merges   bool
	building time.Duration
	failure  error // of the build side, which a sample may have met first
}

func (j *hashJoin) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	if j.space == nil {
		j.failure = j.buildTable(ctx)
	}
	switch {
	case j.failure != nil || j.merges && fraction > 0:
		return j.failure
	case j.merges:
		return j.merge.run(ctx, 0, sinks...)
	case fraction > 0:
		return j.probe.run(ctx, fraction, j.table.Probe(sinks[0]))
	}
	parts := []operator{streaming(j.probe, j.table.Probe)}
	if j.plan.BuildYields != physical.NoRows {
		parts = append(parts, producer(func(ctx context.Context, _ float64, sink table.Sink) error {
			return j.table.YieldBuildRows(ctx, j.query.shuffle.Workers, sink)
		}))
	}
	return cmp.Or(runInTurn(ctx, sinks[0], parts...), j.free())
}

func (j *hashJoin) buildTable(ctx context.Context) (err error) {
	if j.rows, err = j.materialize(ctx, j.build); err == nil && j.rows.Bytes() <= j.plan.MostBytes {
		start := time.Now()
		j.table, err = join.NewHashTable(ctx, j.plan, j.space, j.rows)
		j.building = time.Since(start)
	}
	j.merges = j.table == nil
	if err != nil || j.merges {
		return err
	}
	for i, filter := range j.filters {
		if keys := j.table.ValuesOf(j.plan.Filters[i].Key); keys != nil {
			filter.keys.Store(&keys)
		}
	}
	return nil
}

func (j *hashJoin) free() error {
	for _, filter := range j.filters {
		filter.keys.Store(nil)
	}
	j.rows, j.table = nil, nil
	return j.space.Close()
}

func (j *hashJoin) measure(actual *explain.Actual, tree *explain.Tree) {
	j.spaceOwner.measure(actual, tree)
	j.merge.measure(actual, tree)
	if j.merges {
		tree.Details = append(tree.Details, "the build side was too large for a hash table, so both were sorted and merged")
	}
}
