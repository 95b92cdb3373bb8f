package aggregate

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	partFunc     = &expr.Function{Name: "part of interval"}
	intervalFunc = expr.Implicit("interval of sums", expr.Overflows)
)

// intervalTotal sums each part of an interval on its own, and divides by a count. As in DuckDB, what is left of
// months goes to the days, and what is left of those to the time.
func (b *binder) intervalTotal(count *expr.Expr) *expr.Expr {
	var sums []*expr.Expr
	for part := range int64(3) {
		number := partFunc.Apply(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
			for i, packed := range args[0].Wides[:len(out.Ints)] {
				interval := vector.IntervalOf(packed)
				out.Ints[i] = [...]int64{interval.Months, interval.Days, interval.Micros}[part]
			}
			return nil
		}, b.args[0], expr.Long(part))
		sums = append(sums, b.use("sum", types.Decimal(types.MaxPrecision, 0), intSum, number))
	}
	return intervalFunc.Apply(types.Interval, expr.Each(func(_ *vector.Vector, args []*vector.Vector, row int) (vector.Int128, error) {
		var parts [3]int64
		var left vector.Int128
		fits := true
		for i, perUnit := range [...]int64{0, 30, scalar.Day} {
			var whole vector.Int128
			whole, left = scalar.Divide(args[i].Wides[row].Add(left.Mul(scalar.Widen(perUnit))), scalar.Widen(args[3].Ints[row]))
			short, ok := scalar.Narrow(whole)
			parts[i] = short
			fits = fits && ok
		}
		packed, ok := vector.Interval{Months: parts[0], Days: parts[1], Micros: parts[2]}.Pack()
		if !ok || !fits {
			return packed, diag.New(diag.ErrData, "overflow: the %s does not fit an interval", b.name)
		}
		return packed, nil
	}), append(sums, count)...)
}
