package aggregate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// shares returns the second argument, which must be a constant from 0 to 1, or a list of them.
func (b *binder) shares() (shares []float64, isList bool) {
	b.given = b.given[:1]
	t := types.Double
	_, isList = b.call.Args[1].Type.Element()
	if isList {
		t = types.ListOf(t)
	}
	given := expr.Fold(b.Keep(expr.Want(b.name, b.call.Args[1], t)))
	switch {
	case !given.IsConstant() || given.IsNull():
	case isList:
		share := new(vector.Vector)
		for rest := given.Value.Strings[0]; rest != ""; {
			share.Reset(vector.Float, 1)
			share.Floats[0] = math.NaN() // which a NULL leaves
			rest = vector.Unpack(share, 0, rest)
			shares = append(shares, share.Floats[0])
		}
	default:
		shares = given.Value.Floats[:1]
	}
	if len(shares) == 0 || len(shares) > mostShares || slices.ContainsFunc(shares, func(share float64) bool { return !(share >= 0 && share <= 1) }) {
		b.Keep(nil, diag.New(diag.ErrQuery, "the share of %s must be a constant from 0 to 1, or a list of 1 to %d of them", b.name, mostShares))
		return []float64{0}, false
	}
	return shares, isList
}

const mostShares = 1001

// ranker chooses the only two of so many sorted rows that count for a share, and a weight for the second.
type ranker func(share float64, count int) (low, high int, weight float64)

func continuousRanks(share float64, count int) (low, high int, weight float64) {
	at := float64(share * float64(count-1))
	return int(at), int(math.Ceil(at)), at - math.Floor(at)
}

func discreteRanks(share float64, count int) (low, high int, weight float64) {
	at := max(1, count-int(float64(count)-float64(float64(count)*share))) - 1
	return at, at, 0
}

// quantiles returns what result makes of the two values that ranks chooses for each share. All come from one bag.
func (b *binder) quantiles(name string, shares []float64, isList bool, ranks ranker, result func(low, high, weight *expr.Expr) *expr.Expr) *expr.Expr {
	value := expr.Sortable(expr.Normalized(expr.Settled(b.ordered(b.args[0]))))
	if value.Type.IsFloating() {
		value = b.args[0] // a sort has only one zero anyway
	}
	var members types.Schema
	var classes []vector.Class
	for i, share := range shares {
		name += fmt.Sprint(" ", share)
		for _, member := range []types.Field{{Name: "low", Type: value.Type}, {Name: "high", Type: value.Type}, {Name: "weight", Type: types.Double}} {
			if i > 0 {
				member.Name += strconv.Itoa(i + 1)
			}
			members = append(members, member)
			classes = append(classes, member.Type.Class())
		}
	}
	all := b.use(name, types.StructOf(members), &primitive{ranks: ranks, shares: shares, newState: func(*Aggregate) State {
		s := newColumns(keepRanked(), classes...)
		s.packs = true
		return s
	}}, value)
	var results []*expr.Expr
	for three := range slices.Chunk(members, 3) {
		member := func(i int) *expr.Expr { return b.Keep(expr.Member(all, three[i].Name)) }
		results = append(results, result(expr.Unsorted(member(0), b.args[0].Type), expr.Unsorted(member(1), b.args[0].Type), member(2)))
	}
	if !isList {
		return results[0]
	}
	return expr.When(expr.IsNotNull(all), expr.MakeList(results))
}

// keepRanked takes two rows for each share of a slot: the low value and then the high, each with the weight.
func keepRanked() update {
	turn := 0
	return func(s *columns, slots []int32, args []*vector.Vector, _ *vector.Vector) error {
		for i, slot := range slots {
			three := s.vectors[turn/2*3:]
			kept := &three[turn%2]
			kept.Set(int(slot), args[0], i)
			if kept.Class() == vector.String {
				kept.Strings[slot] = kept.Copy(kept.Strings[slot])
			}
			three[2].Set(int(slot), args[1], i)
			turn++
			if turn/2*3 == len(s.vectors) {
				turn = 0
			}
		}
		return nil
	}
}

func bindMedian(b *binder) *expr.Expr { return b.continuousQuantiles([]float64{0.5}, false) }

func bindContinuousQuantile(b *binder) *expr.Expr { return b.continuousQuantiles(b.shares()) }

func (b *binder) continuousQuantiles(shares []float64, isList bool) *expr.Expr {
	return b.quantiles("quantile", shares, isList, continuousRanks, func(low, high, weight *expr.Expr) *expr.Expr {
		t := low.Type
		switch {
		case t.IsNumber():
			t = types.Double
		case t.Kind == types.KindDate:
			t = types.Timestamp
		case !t.IsTime() && t.Kind != types.KindTime:
			return low
		}
		return interpolated(b.Keep(expr.Cast(low, t, false)), b.Keep(expr.Cast(high, t, false)), weight)
	})
}

func bindDiscreteQuantile(b *binder) *expr.Expr {
	shares, isList := b.shares()
	return b.quantiles("discrete quantile", shares, isList, discreteRanks, func(low, _, _ *expr.Expr) *expr.Expr { return expr.Normalized(low) })
}

var interpolateFunc = &expr.Function{Name: "interpolate"}

// interpolated returns the nearest value of their type to a point between two numbers or times of 64 bits.
func interpolated(low, high, weight *expr.Expr) *expr.Expr {
	t := low.Type
	return interpolateFunc.Apply(t, func(out *vector.Vector, args []*vector.Vector) error {
		for i, weight := range args[2].Floats[:out.Len()] {
			if t.IsFloating() {
				out.Floats[i] = betweenFloats(args[0].Floats[i], args[1].Floats[i], weight, t)
			} else {
				out.Ints[i] = betweenIntegers(args[0].Ints[i], args[1].Ints[i], weight)
			}
		}
		return nil
	}, low, high, weight)
}

// betweenFloats never gives -0.0.
func betweenFloats(low, high, weight float64, t types.Type) float64 {
	between := low
	if low != high {
		between = float64(low*(1-weight)) + float64(high*weight)
	}
	if t.Kind == types.KindFloat {
		between = float64(float32(between))
	}
	return between + 0
}

func betweenIntegers(low, high int64, weight float64) int64 {
	distance := uint64(high - low)
	part := math.Round(float64(distance) * weight)
	if part >= float64(distance) {
		return high
	}
	return low + int64(uint64(part))
}
