package exec

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// measured counts the rows that leave an operator, and times it, for EXPLAIN ANALYZE.
type measured struct {
	operator
	rows, largestBatch atomic.Int64
	// Nanoseconds, over all workers: within morsels, and of that within the operators that follow.
	inMorsels, downstream atomic.Int64
}

// measurer is an operator that has more to tell.
type measurer interface {
	measure(*explain.Actual, *explain.Tree)
}

// Explain returns the physical plan as a tree, with what was measured if the query has run.
func (q *Query) Explain() *explain.Tree {
	tree := q.plan.Explain(func(node physical.Node, tree *explain.Tree) {
		physical.Estimate(node, tree)
		if q.measured[node] != nil {
			q.addActual(node, tree)
		}
	})
	var total float64
	var actuals []*explain.Actual
	tree.Walk(func(part *explain.Tree) {
		if part.Actual != nil && part.Actual.Seconds > 0 {
			total += part.Actual.Seconds
			actuals = append(actuals, part.Actual)
		}
	})
	for _, actual := range actuals {
		actual.TimeShare = actual.Seconds / total
	}
	tree.Details = append(tree.Details, fmt.Sprintf("threads: %d, memory budget: %s", cmp.Or(q.shuffle.Workers, q.config.Threads), mem.FormatSize(q.config.Budget.Limit())))
	return tree
}

// addActual finds an operator's own time: what its inputs spent writing to it and any morsels that it starts, less its own writing.
func (q *Query) addActual(node physical.Node, tree *explain.Tree) {
	m := q.measured[node]
	own := -m.downstream.Load()
	for _, input := range node.Head().Inputs {
		own += q.measured[input].downstream.Load()
	}
	switch operator := m.operator.(type) {
	case *coGroup, *hashAggregate, *scan, *sharedScan, *repartition:
		own += m.inMorsels.Load()
	case *hashJoin:
		own += int64(operator.building)
		if operator.merges {
			own += m.inMorsels.Load()
		}
	}
	tree.Actual = &explain.Actual{Rows: m.rows.Load(), Seconds: time.Duration(max(own, 0)).Seconds(), PeakBytes: m.largestBatch.Load()}
	if more, ok := m.operator.(measurer); ok {
		more.measure(tree.Actual, tree)
	}
}

func (m *measured) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	if fraction > 0 {
		return m.operator.run(ctx, fraction, sinks...)
	}
	meters := make([]table.Sink, len(sinks))
	for i, sink := range sinks {
		meters[i] = table.TakingDeferred(flow.SinkFunc[*vector.Batch](func() table.Writer {
			return &meter{measured: m, next: sink.NewWriter(), timesMorsels: i == len(sinks)-1}
		}), table.TakesDeferred(sink))
	}
	return m.operator.run(ctx, 0, meters...)
}

type meter struct {
	*measured
	next         table.Writer
	timesMorsels bool
	begun        time.Time
}

func (m *meter) timed(call func() error) error {
	start := time.Now()
	err := call()
	m.downstream.Add(int64(time.Since(start)))
	return err
}

func (m *meter) Begin(morsel int) {
	m.begun = time.Now()
	m.next.Begin(morsel)
}

func (m *meter) Write(ctx context.Context, batch *vector.Batch) error {
	m.rows.Add(int64(batch.Len))
	if bytes := int64(batch.Bytes()); bytes > m.largestBatch.Load() {
		m.largestBatch.Store(bytes)
	}
	return m.timed(func() error { return m.next.Write(ctx, batch) })
}

func (m *meter) End(ctx context.Context) error {
	err := m.timed(func() error { return m.next.End(ctx) })
	if m.timesMorsels {
		m.inMorsels.Add(int64(time.Since(m.begun)))
	}
	return err
}

func (m *meter) Close(ctx context.Context) error {
	start := time.Now()
	err := m.timed(func() error { return m.next.Close(ctx) })
	m.inMorsels.Add(int64(time.Since(start)))
	return err
}
