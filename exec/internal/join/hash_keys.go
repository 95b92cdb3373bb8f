package join

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// ValuesOf returns the values of a key that has a dynamic filter, or nil if they are too many to be worth one more table.
func (t *HashTable) ValuesOf(key int) hashing.Set { return t.sets[key] }

// scanOf returns the scan of some keys of the build side's rows, by all workers.
func scanOf(ctx context.Context, rows *rowstore.Store, keys []*expr.Expr) hashing.Scan {
	return func(visit func(*hashing.Probe, []*vector.Vector, int)) error {
		return rows.EachInParallel(ctx, func() func(*vector.Batch, int) error {
			values, probe := expr.NewList(keys), new(hashing.Probe)
			return func(batch *vector.Batch, start int) error {
				err := values.EvalBatch(batch)
				if err == nil {
					visit(probe, values.Values, start)
				}
				return err
			}
		})
	}
}

// indexKeys returns the group of each row, and sets whether they all differ. It returns nil if only the keys are wanted, and
// may if each row's group is its number.
func (t *HashTable) indexKeys(ctx context.Context, rows *rowstore.Store, keysOnly bool) (groups []int32, err error) {
	keys := t.plan.BuildKeys
	t.sets = make([]hashing.Set, len(keys))
	for i, key := range keys {
		isFiltered := slices.ContainsFunc(t.plan.Filters, func(filter *physical.DynamicFilter) bool { return filter.Key == i })
		if key.Type.Class() != vector.Int || key.IsVolatile() || len(keys) > 1 && !isFiltered {
			continue
		}
		ranked, err := hashing.NewRanked(rows.Len(), scanOf(ctx, rows, keys[i:i+1]))
		if err != nil {
			return nil, err
		}
		if ranked != nil && len(keys) == 1 {
			t.keys = ranked
			t.sets[0] = ranked
			t.build.unique = ranked.Len() == rows.Len()
			return t.findGroups(ctx, rows, keysOnly)
		}
		if ranked != nil {
			t.sets[i] = ranked
		}
	}
	table, groups, err := t.hashKeys(ctx, rows, keysOnly)
	for _, filter := range t.plan.Filters {
		if t.sets[filter.Key] == nil && err == nil {
			t.sets[filter.Key] = valuesOf(table, expr.Classes(keys), filter.Key)
		}
	}
	return groups, err
}

var (
	errManyKeys    = errors.New("the keys are many")
	buildInThreads = fastpath.New("build a hash table in all threads")
)

// hashKeys starts on one thread, which is quickest for few keys. If they turn out to be many, all workers start again.
func (t *HashTable) hashKeys(ctx context.Context, rows *rowstore.Store, keysOnly bool) (table *hashing.Table, groups []int32, err error) {
	const fewKeys = 1 << 14
	keys := t.plan.BuildKeys
	table = hashing.New(expr.Classes(keys))
	values := expr.NewList(keys)
	probe := new(hashing.Probe)
	most := fastpath.Threshold(fewKeys, 8)
	mayRestart := rows.Len() > 4*most && len(keys) > 0 && !slices.ContainsFunc(keys, (*expr.Expr).IsVolatile)
	err = rows.Each(ctx, func(batch *vector.Batch, _ int) error {
		if err := values.EvalBatch(batch); err != nil {
			return err
		}
		slots := table.Add(probe, values.Values, batch.Len)
		if !keysOnly {
			groups = append(groups, slots...)
		}
		if table.Len() > most && mayRestart && buildInThreads.On() {
			return errManyKeys
		}
		return nil
	})
	t.keys = table
	t.build.unique = table.Len() == rows.Len()
	if !errors.Is(err, errManyKeys) {
		return table, groups, err
	}
	table, distinct, err := hashing.Build(expr.Classes(keys), rows.Len(), scanOf(ctx, rows, keys))
	if err != nil {
		return nil, nil, err
	}
	t.keys = table
	t.build.unique = distinct == rows.Len()
	groups, err = t.findGroups(ctx, rows, keysOnly || t.build.unique)
	return table, groups, err
}

// findGroups returns the group of each row, or nil if that is its own number or none is wanted.
func (t *HashTable) findGroups(ctx context.Context, rows *rowstore.Store, unwanted bool) ([]int32, error) {
	if unwanted {
		return nil, nil
	}
	var groups []int32
	// A table that is sorted by its key needs none, so they are made only once a row has another group.
	makeGroups := sync.OnceFunc(func() { groups = countFrom(make([]int32, rows.Len()), 0) })
	err := scanOf(ctx, rows, t.plan.BuildKeys)(func(p *hashing.Probe, keys []*vector.Vector, first int) {
		slots := t.keys.Find(p, keys, keys[0].Len())
		for i, slot := range slots {
			if int(slot) != first+i {
				makeGroups()
				copy(groups[first:], slots)
				return
			}
		}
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
	values := hashing.New(classes[key : key+1])
	keys := make([]*vector.Vector, len(classes))
	for i := range keys {
		keys[i] = new(vector.Vector)
	}
	var probe hashing.Probe
	for from := 0; from < table.Len(); from += vector.BatchRows {
		to := min(from+vector.BatchRows, table.Len())
		table.Keys(&probe, from, to, keys)
		values.Add(&probe, keys[key:key+1], to-from)
	}
	return values
}
