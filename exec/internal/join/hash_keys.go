package join

import (
	"context"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// ValuesOf returns those of a key that has a dynamic filter, or nil if they are too many to be worth one more table.
func (t *HashTable) ValuesOf(key int) hashing.Set { return t.sets[key] }

// indexKeys returns the group of each row. That is nil if only the keys are wanted, and may be if each row's is its number.
func (t *HashTable) indexKeys(ctx context.Context, rows *rowstore.Store, keysOnly bool) (groups []int32, err error) {
	keys := t.plan.BuildKeys
	t.sets = make([]hashing.Set, len(keys))
	for i, key := range keys {
		isFiltered := slices.ContainsFunc(t.plan.Filters, func(filter *physical.DynamicFilter) bool { return filter.Key == i })
		if key.Type.Class() != vector.Int || key.IsVolatile() || len(keys) > 1 && !isFiltered {
			continue
		}
		values := expr.NewEvaluator(key)
		ranked, err := hashing.NewRanked(rows.Len(), func(visit func(*vector.Vector)) error {
			return rows.Each(ctx, func(batch *tuple.Batch, _ int) error {
				key, err := values.Eval((*expr.Batch)(batch), nil)
				if err == nil {
					visit(key)
				}
				return err
			})
		})
		if err != nil {
			return nil, err
		}
		if ranked != nil && len(keys) == 1 {
			t.keys, t.sets[0] = ranked, ranked
			if keysOnly {
				return nil, nil
			}
			return t.number(ctx, rows, ranked.Find, false)
		}
		if ranked != nil {
			t.sets[i] = ranked
		}
	}
	table := hashing.New(expr.Classes(keys))
	table.Expect(rows.Len())
	t.keys = table
	groups, err = t.number(ctx, rows, table.Add, keysOnly)
	for _, filter := range t.plan.Filters {
		if t.sets[filter.Key] == nil {
			t.sets[filter.Key] = valuesOf(table, expr.Classes(keys), filter.Key)
		}
	}
	return groups, err
}

// number returns the slot that look gives each row, or nil if that is its own number or none is wanted.
func (t *HashTable) number(ctx context.Context, rows *rowstore.Store, look func(*hashing.Probe, []*vector.Vector, int) []int32, unwanted bool) (groups []int32, err error) {
	keys, probe := expr.NewList(t.plan.BuildKeys), new(hashing.Probe)
	var own []int32
	err = rows.Each(ctx, func(batch *tuple.Batch, start int) error {
		if err := keys.EvalBatch(batch); err != nil {
			return err
		}
		slots := look(probe, keys.Values, batch.Len)
		if groups == nil {
			if own = countFrom(vector.Resized(own, batch.Len), start); unwanted || slices.Equal(slots, own) {
				return nil
			}
			groups = countFrom(make([]int32, start, rows.Len()), 0)
		}
		groups = append(groups, slots...)
		return nil
	})
	return groups, err
}

func valuesOf(table *hashing.Table, classes []vector.Class, key int) hashing.Set {
	const most = 1 << 18
	if len(classes) == 1 {
		return table
	}
	if table.Len() > most || table.TextBytes() > mem.MiB {
		return nil
	}
	values, keys := hashing.New(classes[key:key+1]), make([]*vector.Vector, len(classes))
	for i := range keys {
		keys[i] = new(vector.Vector)
	}
	var probe hashing.Probe
	for from := 0; from < table.Len(); from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, table.Len())
		table.Keys(&probe, from, to, keys)
		values.Add(&probe, keys[key:key+1], to-from)
	}
	return values
}
