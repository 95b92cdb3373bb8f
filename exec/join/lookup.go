package join

import (
	"context"
	"math"

	"github.com/pql/pql/exec/hashing"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Lookup computes a join, other than a full one, from a hash table of its right side.
type Lookup struct {
	plan  *planner.Join
	keys  *hashing.Table
	right side
}

// NewLookup indexes the right side's rows. It returns nil if they and their index do not fit in memory.
func NewLookup(ctx context.Context, plan *planner.Join, space *hold.Space, rows *hold.Store) (*Lookup, error) {
	const indexBytesPerRow = 64
	l := &Lookup{plan: plan, right: side{rows: tuple.NewBatch(table.Schema(plan.Right.Columns()))}}
	if !rows.InMemory() || rows.Bytes() > math.MaxInt32 || !space.TryHold(rows.Bytes()+int64(rows.Len())*indexBytesPerRow) {
		return nil, nil
	}
	var classes []vector.Class
	for _, key := range plan.RightKeys {
		classes = append(classes, key.Type.Class())
	}
	l.keys = hashing.New(classes)
	l.keys.Expect(rows.Len())
	keys, groups := newKeyReader(plan.RightKeys), make([]int32, 0, rows.Len())
	err := rows.Each(ctx, func(batch *tuple.Batch, _ int) error {
		slots, err := keys.slots(batch, l.keys.Add)
		groups = append(groups, slots...)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.right.starts = make([]int32, l.keys.Len()+1)
	countStarts(l.right.starts, groups)
	next := append([]int32(nil), l.right.starts...)
	for i, group := range groups {
		groups[i] = next[group] // from here on it is the row's place
		next[group]++
	}
	for _, column := range l.right.rows.Columns {
		column.Resize(rows.Len())
	}
	return l, rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		for i, column := range l.right.rows.Columns {
			column.Put(batch.Columns[i], groups[start:start+batch.Len])
		}
		return nil
	})
}

type keyReader struct {
	evaluators []*expr.Evaluator
	values     []*vector.Vector
	probe      hashing.Probe
}

func newKeyReader(keys []*expr.Expr) *keyReader {
	return &keyReader{evaluators: expr.NewEvaluators(keys), values: make([]*vector.Vector, len(keys))}
}

func (k *keyReader) slots(batch *tuple.Batch, find func(*hashing.Probe, []*vector.Vector, int) []int32) ([]int32, error) {
	if err := expr.EvalAll(k.evaluators, (*expr.Batch)(batch), nil, k.values); err != nil {
		return nil, err
	}
	return find(&k.probe, k.values, batch.Len), nil
}

// Sink returns the sink for the left side's rows.
func (l *Lookup) Sink(output table.Sink) table.Sink {
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		w := &looker{Lookup: l, Numbering: table.NewNumbering(output), reader: newKeyReader(l.plan.LeftKeys)}
		w.prober = newProber(l.plan, &l.right, func(ctx context.Context, rows *tuple.Batch, _ []int32) error { return w.Emit(ctx, rows) })
		return w
	})
}

type looker struct {
	*Lookup
	*table.Numbering
	reader *keyReader
	prober *prober
}

func (w *looker) Write(ctx context.Context, batch *tuple.Batch) error {
	groups, err := w.reader.slots(batch, w.keys.Find)
	if err != nil {
		return err
	}
	for _, key := range w.reader.values {
		for i := 0; key.HasNulls() && i < batch.Len; i++ {
			if key.IsNull(i) {
				groups[i] = -1
			}
		}
	}
	return w.prober.probe(ctx, batch, groups)
}
