package window

import (
	"context"
	"math"
	"slices"

	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// CanTrim reports whether [Trim] can drop rows of a window's input.
func CanTrim(plan *planner.Window) bool {
	return plan.Top > 0 && sortkey.FitsInteger(plan.Order[0].Expr.Type)
}

// Trim drops the rows that enough others of their partition come before, by their first order value alone.
// A worker knows only the rows that it has seen, and stops if their partitions are many.
func Trim(plan *planner.Window, config shuffle.Config, next table.Sink) table.Sink {
	return flow.Step(next, func(next table.Writer) flow.Each[*tuple.Batch] {
		t := &trimmer{
			top: plan.Top, order: plan.Order[0].Order, inputs: expr.NewList(append(slices.Clip(plan.Partition), plan.Order[0].Expr)),
			partitions: hashing.New(expr.Classes(plan.Partition)), limit: config.MaxRangeBytes / 2,
		}
		return func(ctx context.Context, batch *tuple.Batch) error {
			if t == nil {
				return next.Write(ctx, batch)
			}
			kept, err := t.trim(batch)
			if !t.fits(config.Account) {
				t = nil
			}
			if err != nil || kept.Len == 0 {
				return err
			}
			return next.Write(ctx, kept)
		}
	})
}

type trimmer struct {
	top        int
	order      tuple.Order
	inputs     expr.List
	partitions *hashing.Table
	best       []int64 // for each partition, its first values so far, in order
	limit      int     // bytes

	probe        hashing.Probe
	memo         hashing.Memo
	values, kept tuple.Batch
	integers     vector.Vector
	picks        []int32
}

func (t *trimmer) trim(batch *tuple.Batch) (*tuple.Batch, error) {
	if err := t.inputs.Project(&t.values, batch); err != nil {
		return nil, err
	}
	slots, column := t.memo.Add(t.partitions, &t.probe, &t.values), t.values.Columns[t.partitions.Width()]
	for len(t.best) < t.top*t.partitions.Len() {
		t.best = append(t.best, math.MaxInt64)
	}
	flip, null := int64(0), int64(math.MinInt64)
	if t.order.Descending {
		flip = -1
	}
	if t.order.NullsLast {
		null = math.MaxInt64
	}
	t.picks = t.picks[:0]
	for i, value := range sortkey.ToIntegers(column, &t.integers)[:len(slots)] {
		if value ^= flip; column.IsNull(i) {
			value = null
		}
		best := t.best[int(slots[i])*t.top:][:t.top]
		if at := len(best) - 1; value <= best[at] {
			for ; at > 0 && value < best[at-1]; at-- {
				best[at] = best[at-1]
			}
			best[at], t.picks = value, append(t.picks, int32(i))
		}
	}
	t.kept.Take(batch, t.picks)
	return &t.kept, nil
}

func (t *trimmer) fits(account *mem.Account) bool {
	const mostBytes = 12 * mem.MiB // beyond which it misses the cache, and costs about what it saves
	bytes := t.partitions.Bytes() + 8*cap(t.best)
	return bytes <= mostBytes && account.TryDouble(&t.limit, bytes)
}
