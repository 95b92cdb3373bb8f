package join

import (
	"context"
	"math"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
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
func NewLookup(ctx context.Context, plan *planner.Join, space *hold.Space, rows *hold.Store) (_ *Lookup, err error) {
	const indexBytesPerRow = 64
	l := &Lookup{plan: plan, right: side{rows: tuple.NewBatch(table.Schema(plan.Right.Columns()))}}
	if !rows.InMemory() || rows.Bytes() > math.MaxInt32 || !space.TryHold(rows.Bytes()+int64(rows.Len())*indexBytesPerRow) {
		return nil, nil
	}
	keys, probe, groups := expr.NewList(plan.RightKeys), new(hashing.Probe), make([]int32, 0, rows.Len())
	l.keys = hashing.New(expr.Classes(plan.RightKeys))
	l.keys.Expect(rows.Len())
	err = rows.Each(ctx, func(batch *tuple.Batch, _ int) error {
		err := keys.EvalBatch(batch)
		if err == nil {
			groups = append(groups, l.keys.Add(probe, keys.Values, batch.Len)...)
		}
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
	l.right.unique = l.keys.Len() == rows.Len()
	for _, column := range l.right.rows.Columns {
		column.Ints, column.Floats = scattered[int64](column, rows.Len()), scattered[float64](column, rows.Len())
		column.Wides, column.Strings = scattered[vector.Int128](column, rows.Len()), scattered[string](column, rows.Len())
	}
	shared := make([]sharedStrings, len(l.right.rows.Columns))
	return l, rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		for i, column := range l.right.rows.Columns {
			shared[i].share(batch.Columns[i].Strings)
			column.Put(batch.Columns[i], groups[start:start+batch.Len])
		}
		return nil
	})
}

func scattered[T vector.Element](column *vector.Vector, rows int) []T {
	if column.Class() != vector.ClassOf[T]() {
		return nil
	}
	return mem.MakeScattered[T](rows)
}

// sharedStrings makes a column's equal strings one in memory, while they are few enough to then stay in cache.
type sharedStrings struct{ first map[string]string }

func (s *sharedStrings) share(texts []string) {
	const few = 4096
	if s.first == nil {
		s.first = map[string]string{}
	}
	for i := 0; i < len(texts) && len(s.first) < few; i++ {
		if first, ok := s.first[texts[i]]; ok {
			texts[i] = first
		} else {
			s.first[texts[i]] = texts[i]
		}
	}
}

// Sink returns the sink for the left side's rows.
func (l *Lookup) Sink(output table.Sink) table.Sink {
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		w := &looker{Lookup: l, Numbering: table.NewNumbering(output), leftKeys: expr.NewList(l.plan.LeftKeys)}
		w.prober = newProber(l.plan, &l.right, func(ctx context.Context, rows *tuple.Batch, _ []int32) error { return w.Emit(ctx, rows) })
		return w
	})
}

type looker struct {
	*Lookup
	*table.Numbering
	leftKeys expr.List
	probe    hashing.Probe
	prober   *prober
}

func (w *looker) Write(ctx context.Context, batch *tuple.Batch) error {
	if err := w.leftKeys.EvalBatch(batch); err != nil {
		return err
	}
	groups := w.keys.Find(&w.probe, w.leftKeys.Values, batch.Len)
	for _, key := range w.leftKeys.Values {
		for i := 0; key.HasNulls() && i < batch.Len; i++ {
			if key.IsNull(i) {
				groups[i] = -1
			}
		}
	}
	return w.prober.probe(ctx, batch, groups)
}
