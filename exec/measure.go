package exec

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// measured counts the rows that leave an operator, and times it, for EXPLAIN ANALYZE.
type measured struct {
	operator
	inputs []operator

	rows, largestBatch atomic.Int64
	// Nanoseconds, over all workers: within pieces, and of that within the operators that follow.
	inPieces, downstream atomic.Int64
}

// holder is an operator that holds rows beyond a batch.
type holder interface {
	usage() (peak, spilled int64)
}

func (m *measured) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	if fraction > 0 {
		return m.operator.run(ctx, fraction, sinks...)
	}
	meters := make([]table.Sink, len(sinks))
	for i, sink := range sinks {
		meters[i] = flow.SinkFunc[*tuple.Batch](func() table.Writer {
			return &meter{measured: m, next: sink.NewWriter(), timesPieces: i == len(sinks)-1}
		})
	}
	return m.operator.run(ctx, 0, meters...)
}

func (m *measured) explain() *planner.Tree {
	own := -m.downstream.Load()
	for _, input := range m.inputs {
		own += input.(*measured).downstream.Load()
	}
	if _, starts := m.operator.(*coGroup); starts || len(m.inputs) == 0 {
		own += m.inPieces.Load()
	}
	var peak, spilled int64
	if h, ok := m.operator.(holder); ok {
		peak, spilled = h.usage()
	}
	tree := m.operator.explain()
	tree.Details = append(tree.Details, fmt.Sprintf("rows: %d, time: %s, peak memory: %s, spilled: %s",
		m.rows.Load(), time.Duration(max(own, 0)).Round(10*time.Microsecond), mem.FormatSize(peak+m.largestBatch.Load()), mem.FormatSize(spilled)))
	return tree
}

type meter struct {
	*measured
	next        table.Writer
	timesPieces bool
	begun       time.Time
}

func (m *meter) timed(call func() error) error {
	start := time.Now()
	err := call()
	m.downstream.Add(int64(time.Since(start)))
	return err
}

func (m *meter) Begin(piece int) {
	m.begun = time.Now()
	m.next.Begin(piece)
}

func (m *meter) Write(ctx context.Context, batch *tuple.Batch) error {
	m.rows.Add(int64(batch.Len))
	if bytes := int64(batch.Bytes()); bytes > m.largestBatch.Load() {
		m.largestBatch.Store(bytes)
	}
	return m.timed(func() error { return m.next.Write(ctx, batch) })
}

func (m *meter) End(ctx context.Context) error {
	err := m.timed(func() error { return m.next.End(ctx) })
	if m.timesPieces {
		m.inPieces.Add(int64(time.Since(m.begun)))
	}
	return err
}

func (m *meter) Close(ctx context.Context) error {
	start := time.Now()
	err := m.timed(func() error { return m.next.Close(ctx) })
	m.inPieces.Add(int64(time.Since(start)))
	return err
}
