package aggregate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// fraction returns the second argument, which must be a constant from 0 to 1.
func (b *binder) fraction() float64 {
	share := expr.Fold(b.Keep(expr.Want(b.name, b.call.Args[1], tuple.Double)))
	b.given = b.given[:1]
	if !share.IsConstant() || share.IsNull() || !(share.Value.Floats[0] >= 0 && share.Value.Floats[0] <= 1) {
		b.Keep(nil, diag.New(diag.ErrQuery, "the share of %s must be a constant from 0 to 1", b.name))
		return 0
	}
	return share.Value.Floats[0]
}

// orderStatistics returns the two values that ranks picks, and the weight of the second.
func (b *binder) orderStatistics(name string, ranks func(count int) (low, high int, weight float64)) (low, high, weight *expr.Expr) {
	value := expr.Sortable(expr.Normalized(expr.Settled(b.ordered(b.args[0]))))
	if value.Type.IsFloating() {
		value = b.args[0] // a sort has only one zero anyway
	}
	t := tuple.StructOf(tuple.Schema{{Name: "low", Type: value.Type}, {Name: "high", Type: value.Type}, {Name: "weight", Type: tuple.Double}})
	both := b.use(name, t, &primitive{ranks: ranks, newState: func(*Aggregate) State {
		s := newColumns(keepRanked, value.Type.Class(), value.Type.Class(), vector.Float)
		s.packs = true
		return s
	}}, value)
	end := func(name string) *expr.Expr { return expr.Unsorted(b.Keep(expr.Member(both, name)), b.args[0].Type) }
	return end("low"), end("high"), b.Keep(expr.Member(both, "weight"))
}

// keepRanked takes two rows for each slot: the low value and then the high, each with the weight.
func keepRanked(s *columns, slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	for i, slot := range slots {
		kept := &s.vectors[bit(!s.vectors[0].IsNull(int(slot)))]
		if kept.Set(int(slot), args[0], i); kept.Class() == vector.String {
			kept.Strings[slot] = kept.Copy(kept.Strings[slot])
		}
		s.vectors[2].Set(int(slot), args[1], i)
	}
	return nil
}

func (b *binder) continuousQuantile(share float64) *expr.Expr {
	low, high, weight := b.orderStatistics(fmt.Sprint("quantile ", share), func(count int) (int, int, float64) {
		at := float64(share * float64(count-1))
		return int(at), int(math.Ceil(at)), at - math.Floor(at)
	})
	if !low.Type.IsNumber() {
		return low
	}
	low = b.Keep(expr.Cast(low, tuple.Double, false))
	between := b.Call("+", b.Call("*", low, b.Call("-", expr.Double(1), weight)), b.Call("*", high, weight))
	return b.Call("+", b.Call("case", b.Call("=", low, high), low, between), expr.Double(0)) // so that it is never -0.0
}

func bindDiscreteQuantile(b *binder) *expr.Expr {
	share := b.fraction()
	value, _, _ := b.orderStatistics(fmt.Sprint("discrete quantile ", share), func(count int) (int, int, float64) {
		at := max(1, count-int(float64(count)-float64(float64(count)*share))) - 1
		return at, at, 0
	})
	return expr.Normalized(value)
}

// quickselect returns the values at a rank and the one after it, or the first twice if it is the last. It reorders
// the values, in linear time on average over its own random choices.
func quickselect[T item](ctx context.Context, values []T, rank int) (at, next T, err error) {
	const few = 12
	var above []T // the least value that was dropped after those left, if any
	for len(values) > few {
		if err := ctx.Err(); err != nil {
			return at, next, err
		}
		pivot := pivotFor(values, rank)
		below := moveToFront(values, pivot, false)
		if rank < below {
			values, above = values[:below], append(above[:0], pivot)
			continue
		}
		if below < len(values)/8+1 { // the pivot may be most of the values
			equal := moveToFront(values[below:], pivot, true)
			if rank+1 < below+equal {
				return pivot, pivot, nil
			}
			if rank+1 == below+equal {
				return pivot, leastOr(values[rank+1:], above, pivot), nil
			}
			below += equal
		}
		values, rank = values[below:], rank-below
	}
	slices.Sort(values)
	return values[rank], leastOr(values[rank+1:], above, values[rank]), nil
}

func leastOr[T item](values, above []T, otherwise T) T {
	if len(values) == 0 {
		values = append(above, otherwise)[:1]
	}
	return slices.Min(values)
}

// pivotFor returns a value near the given rank, but on the side of it that leaves fewer values.
func pivotFor[T item](values []T, rank int) T {
	var room [255]T
	sample := room[:min(len(values)/64+1, len(room))]
	for i := range sample {
		sample[i] = values[rand.IntN(len(values))]
	}
	slices.Sort(sample)
	at, margin := rank*len(sample)/len(values), len(sample)/16
	if rank < len(values)/2 {
		return sample[at+margin]
	}
	return sample[at-margin]
}

// moveToFront moves the values below a pivot, or up to it, without a branch, and returns their number.
func moveToFront[T item](values []T, pivot T, orEqual bool) (moved int) {
	for i, value := range values {
		values[i], values[moved] = values[moved], value
		moved += int(bit(value < pivot) | bit(orEqual)&bit(value == pivot))
	}
	return moved
}
