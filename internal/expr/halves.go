package expr

import (
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// halves returns the two longs of which a decimal is high×2^64+low. Their sums cannot overflow, so
// whether the decimals' sum does is found at the end, and does not depend on the order of the rows.
func halves(decimal *Expr) (low, high *Expr) {
	low, high = &Expr{Op: OpCall, Args: []*Expr{decimal}}, &Expr{Op: OpCall, Name: "high_half", Args: []*Expr{decimal}}
	low.returns(tuple.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, n := range args[0].Wides[:len(out.Ints)] {
			out.Ints[i] = int64(n.LowBits())
		}
		return nil
	})
	high.returns(tuple.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, n := range args[0].Wides[:len(out.Ints)] {
			out.Ints[i] = n.HighBits() + int64(n.LowBits()>>63)
		}
		return nil
	})
	return low.measured(), high.measured()
}

// joinHalves returns the sum of decimals from those of their halves.
func joinHalves(lows, highs *Expr) *Expr {
	e := &Expr{Op: OpCall, Args: []*Expr{lows, highs}}
	e.returns(lows.Type, func(out *vector.Vector, args []*vector.Vector) error {
		for i, low := range args[0].Wides[:len(out.Wides)] {
			high, fits := scalar.Narrow(plus(args[1].Wides[i], low.HighBits()))
			if out.Wides[i] = decimal128.New(high, low.LowBits()); !fits && !out.IsNull(i) {
				return dataError("overflow: %s does not fit %s", e, article(e.Type))
			}
		}
		return nil
	})
	return e.measured()
}
