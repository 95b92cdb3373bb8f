package window

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/pql/pql/exec/combine"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// These fit any budget. They must not follow the budget, since they decide the order of the rows.
const mostPartitions, mostKeyText = 1 << 14, mem.MiB / 2

// ErrManyPartitions ends the pass over a window's [planner.Window.Totals], if the window has to sort after all.
var ErrManyPartitions = errors.New("too many partitions")

// Totals computes a window of few whole partitions with no sort. It is first the sink for the plan's Totals,
// and then each row of the input looks its partition up.
type Totals struct {
	plan       *planner.Window
	aggregates []*expr.Aggregate
	mu         sync.Mutex
	all        totalled
}

type totalled struct {
	keys *hashing.Table
	*combine.Groups
}

// NewTotals returns the totals of no rows.
func NewTotals(plan *planner.Window) *Totals {
	t := &Totals{plan: plan}
	var mergers []*expr.Aggregate
	for _, call := range plan.Calls {
		var partials []*expr.Expr
		for i, partial := range call.Aggregate.Partials() {
			partials = append(partials, expr.Column(i, call.Name, partial))
		}
		t.aggregates, mergers = append(t.aggregates, call.Aggregate), append(mergers, call.Aggregate.Merger(partials))
	}
	t.all = t.newTotalled(mergers)
	return t
}

func (t *Totals) newTotalled(aggregates []*expr.Aggregate) totalled {
	groups, keys := combine.NewGroups(expr.Classes(t.plan.Partition), aggregates)
	return totalled{keys, groups}
}

func (t totalled) add(rows *tuple.Batch) error {
	_, err := t.Add(rows)
	if err == nil && (t.Len() > mostPartitions || t.keys.TextBytes() > mostKeyText) {
		return ErrManyPartitions
	}
	return err
}

// NewWriter returns one worker's writer.
func (t *Totals) NewWriter() table.Writer { return &totalWriter{t, t.newTotalled(t.aggregates)} }

type totalWriter struct {
	*Totals
	own totalled
}

func (*totalWriter) Begin(int)                 {}
func (*totalWriter) End(context.Context) error { return nil }

func (w *totalWriter) Write(_ context.Context, rows *tuple.Batch) error { return w.own.add(rows) }

func (w *totalWriter) Close(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.own.Each(w.all.add)
}

// Sink returns the sink for the window's input.
func (t *Totals) Sink(output table.Sink) table.Sink {
	return flow.Step(output, func(next table.Writer) flow.Each[*tuple.Batch] {
		partition, exprs, results := expr.NewList(t.plan.Partition), expr.NewList(t.plan.Exprs), make([]vector.Vector, len(t.aggregates))
		var keys, all, out tuple.Batch
		var memo hashing.Memo
		var probe hashing.Probe
		return func(ctx context.Context, rows *tuple.Batch) error {
			if err := partition.Project(&keys, rows); err != nil {
				return err
			}
			slots := memo.Find(t.all.keys, &probe, &keys)
			if slices.Contains(slots, -1) {
				return diag.Data(rows.Place(slices.Index(slots, -1)), "the file changed while it was being read")
			}
			columns := append(all.Columns[:0], rows.Columns...)
			for i := range results {
				results[i].Take(t.all.Result(i), slots)
				columns = append(columns, &results[i])
			}
			all = *rows
			all.Columns = columns
			if err := exprs.Project(&out, &all); err != nil {
				return err
			}
			return next.Write(ctx, &out)
		}
	})
}
