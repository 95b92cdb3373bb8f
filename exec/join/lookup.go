package join

import (
	"context"
	"math"

	"github.com/pql/pql/dsl"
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
	if plan.Condition == nil && (plan.Kind == dsl.Semi || plan.Kind == dsl.Anti) { // all that counts is whether a key is there
		l.right.unique = true
		return l, nil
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
	coders := make([]coder, len(l.right.rows.Columns))
	err = rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		for i, column := range l.right.rows.Columns {
			places := groups[start : start+batch.Len]
			coders[i].add(batch.Columns[i], places, rows.Len())
			column.Put(batch.Columns[i], places)
		}
		return nil
	})
	for i, c := range coders {
		if c.codes != nil {
			l.right.rows.Codings = append(l.right.rows.Codings, tuple.Coding{Column: l.right.rows.Columns[i], Dictionary: &tuple.Dictionary{Size: len(c.first)}, Codes: c.codes})
		}
	}
	return l, err
}

func scattered[T vector.Element](column *vector.Vector, rows int) []T {
	if column.Class() != vector.ClassOf[T]() {
		return nil
	}
	return mem.MakeScattered[T](rows)
}

// coder gives a column's strings dictionary codes, while they are few. It also makes equal ones the same in
// memory, so that they stay in cache.
type coder struct {
	values *hashing.Table
	probe  hashing.Probe
	first  []string // by code
	codes  []int32  // by row, or nil if the strings are many
}

func (c *coder) add(column *vector.Vector, places []int32, rows int) {
	const few, fewBytes = 4096, 256 * mem.KiB
	if c.values == nil && column.Class() == vector.String {
		c.values, c.codes = hashing.New([]vector.Class{vector.String}), make([]int32, rows)
	}
	if c.codes == nil {
		return
	}
	for i, code := range c.values.Add(&c.probe, []*vector.Vector{column}, len(places)) {
		if int(code) == len(c.first) {
			c.first = append(c.first, column.Strings[i])
		}
		column.Strings[i], c.codes[places[i]] = c.first[code], code
	}
	if len(c.first) > few || c.values.TextBytes() > fewBytes {
		c.codes = nil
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
