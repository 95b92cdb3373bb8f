package aggregate

import (
	"math"
	"math/big"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Variances and their kin come from the textbook formula, n Σxy − Σx Σy. It is notorious for cancellation, but
// here its sums are exact, so there is none, and the result does not depend on the order of the rows.

func init() {
	spread := func(lost int64, root bool) func(*binder) *expr.Expr {
		return func(b *binder) *expr.Expr {
			m := b.moments()
			variance := m.covariance(0, len(m.values)-1, lost)
			if root {
				return b.root(variance)
			}
			return variance
		}
	}
	const exactMoments = "Its sums are exact, so it loses no digits. With NaN or an infinity it is NaN, as `avg` is, and no error."
	const one, two = "(number) → double", "(number, number) → double"
	register(
		&Function{Name: "stddev", Aliases: []string{"stddev_samp"}, Least: 1, Most: 1, bind: spread(1, true),
			Signature: one, Help: "the standard deviation of a sample", Example: "stddev(x) → 1.7320508075688772",
			Differs: exactMoments},
		&Function{Name: "stddev_pop", Least: 1, Most: 1, bind: spread(0, true),
			Signature: one, Help: "the standard deviation of a population", Example: "stddev_pop(x) → 1.4142135623730951",
			Differs: exactMoments},
		&Function{Name: "variance", Aliases: []string{"var_samp"}, Least: 1, Most: 1, bind: spread(1, false),
			Signature: one, Help: "the variance of a sample", Example: "variance(x) → 3.0",
			Differs: exactMoments},
		&Function{Name: "var_pop", Least: 1, Most: 1, bind: spread(0, false),
			Signature: one, Help: "the variance of a population", Example: "var_pop(x) → 2.0",
			Differs: exactMoments},
		&Function{Name: "covar_samp", Least: 2, Most: 2, bind: spread(1, false),
			Signature: two, Help: "the covariance of a sample", Example: "covar_samp(-x, x) → -3.0",
			Differs: exactMoments},
		&Function{Name: "covar_pop", Least: 2, Most: 2, bind: spread(0, false),
			Signature: two, Help: "the covariance of a population", Example: "covar_pop(-x, x) → -2.0",
			Differs: exactMoments},
		&Function{Name: "corr", Least: 2, Most: 2, bind: bindCorrelation,
			Signature: two, Help: "Pearson's correlation", Example: "corr(-x, x) → -1.0",
			Differs: exactMoments},
		&Function{Name: "regr_slope", Least: 2, Most: 2, bind: func(b *binder) *expr.Expr { return b.moments().slope() },
			Signature: two, Help: "the slope of the line of least squares, which predicts the first argument from the second", Example: "regr_slope(2 * x + 1, x) → 2.0",
			Differs: exactMoments},
		&Function{Name: "regr_intercept", Least: 2, Most: 2, bind: bindIntercept,
			Signature: two, Help: "what that line predicts for 0", Example: "regr_intercept(2 * x + 1, x) → 1.0",
			Differs: exactMoments},
	)
}

// moments is the arguments as doubles, on the rows where none is NULL.
type moments struct {
	*binder
	values []*expr.Expr
	count  *expr.Expr
	// areInts is set if the values are 32-bit numbers instead, whose products are exact as longs.
	areInts bool
}

func (b *binder) moments() moments {
	isInt := func(arg *expr.Expr) bool { return arg.Type.Kind == types.KindInt }
	m := moments{binder: b}
	t := types.Double
	if isInt(b.args[0]) && isInt(b.args[len(b.args)-1]) && sumIntMoments.On() {
		m.areInts = true
		t = types.Long
	}
	for i := range b.args {
		m.values = append(m.values, b.want(i, t))
	}
	if len(m.values) == 2 {
		y, x := m.values[0], m.values[1]
		m.values = []*expr.Expr{pairedFunc.Apply(t, copyFirst, y, x), pairedFunc.Apply(t, copyFirst, x, y)}
	}
	m.count = b.count(m.values[0])
	return m
}

var (
	pairedFunc       = expr.Implicit("paired", expr.Safe)
	covarianceFunc   = &expr.Function{Name: "covariance"}
	rootFunc         = &expr.Function{Name: "root"}
	productErrorFunc = &expr.Function{Name: "product error"}
	asExactFunc      = expr.Implicit("as exact sum", expr.Safe)
	sumIntMoments    = fastpath.New("sum the moments of ints as ints")
)

// sum returns that of a value or a product, as an exact sum.
func (m moments) sum(value *expr.Expr) *expr.Expr {
	if !m.areInts {
		return m.exactSum(value)
	}
	return asExactFunc.Apply(types.Bytes, expr.Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		sum := args[0].Wides[i]
		return out.Keep(fixed{low: sum.LowBits(), high: sum.HighBits()}.pack(out.Room(packedFixed))), nil
	}), m.use("sum", types.Decimal(types.MaxPrecision, 0), intSum, value))
}

func copyFirst(out *vector.Vector, args []*vector.Vector) error {
	if out.Class() == vector.Int {
		copy(out.Ints, args[0].Ints)
	} else {
		copy(out.Floats, args[0].Floats)
	}
	return nil
}

func productErrors(out *vector.Vector, args []*vector.Vector) error {
	errors := out.Floats
	ys := args[1].Floats[:len(errors)]
	for i, x := range args[0].Floats[:len(errors)] {
		errors[i] = math.FMA(x, ys[i], -float64(x*ys[i]))
	}
	return nil
}

// covariance returns that of two of the values, with so many degrees of freedom lost. It is NULL if none is left.
func (m moments) covariance(i, j int, lost int64) *expr.Expr {
	x, y := m.values[i], m.values[j]
	products := m.sum(m.Call("*", x, y))
	errors := expr.Constant(types.Bytes, vector.Of(string(fixed{}.pack(nil))))
	if !m.areInts {
		errors = m.exactSum(productErrorFunc.Apply(types.Double, productErrors, x, y))
	}
	freedom := m.Call("nullif", m.Call("-", m.count, expr.Long(lost)), expr.Long(0))
	return covarianceFunc.Apply(types.Double, expr.Each(func(_ *vector.Vector, args []*vector.Vector, row int) (float64, error) {
		var sums [4]exact
		for k := range sums {
			sums[k] = unpackExact(args[k].Strings[row])
		}
		n := float64(args[4].Ints[row])
		return comoment(sums, n) / n / float64(args[5].Ints[row]), nil
	}), m.sum(x), m.sum(y), products, errors, m.count, freedom)
}

// root is a square root that takes what underflow has made negative for zero.
func (b *binder) root(e *expr.Expr) *expr.Expr {
	return rootFunc.Apply(types.Double, expr.Each(func(_ *vector.Vector, args []*vector.Vector, i int) (float64, error) {
		return math.Sqrt(max(args[0].Floats[i], 0)), nil
	}), e)
}

var ratioFunc = &expr.Function{Name: "ratio"}

// ratio divides as IEEE 754 does, so that 0 over 0 is NaN.
func ratio(a, b *expr.Expr) *expr.Expr {
	return ratioFunc.Apply(types.Double, expr.Each(func(_ *vector.Vector, args []*vector.Vector, i int) (float64, error) {
		return args[0].Floats[i] / args[1].Floats[i], nil
	}), a, b)
}

func bindCorrelation(b *binder) *expr.Expr {
	m := b.moments()
	r := ratio(m.covariance(0, 1, 0), b.root(b.Call("*", m.covariance(0, 0, 0), m.covariance(1, 1, 0))))
	return expr.If(b.Call("between", b.Call("abs", r), expr.Double(1), expr.Double(2)), b.Call("round", r), r)
}

func (m moments) slope() *expr.Expr { return ratio(m.covariance(0, 1, 0), m.covariance(1, 1, 0)) }

func bindIntercept(b *binder) *expr.Expr {
	m := b.moments()
	mean := func(i int) *expr.Expr { return b.Call("/", rounded(m.sum(m.values[i])), m.count) }
	return expr.When(b.Call(">", m.covariance(1, 1, 0), expr.Double(0)), b.Call("-", mean(0), b.Call("*", m.slope(), mean(1))))
}

// comoment returns n Σxy − Σx Σy from the sums of x, y, their rounded products, and the errors of those.
// It tries 106 bits first, and all of them only if most of those cancel.
func comoment(sums [4]exact, n float64) float64 {
	for _, sum := range sums {
		if !sum.isFinite() {
			return math.NaN()
		}
	}
	products := sums[2].doubleDouble().Add(sums[3].doubleDouble()).Mul(scalar.DoubleDouble{Head: n})
	means := sums[0].doubleDouble().Mul(sums[1].doubleDouble())
	if result := products.Add(means.Neg()).Head; math.Abs(result) > 0x1p-45*math.Abs(means.Head) {
		return result
	}
	all := sums[2].big()
	all.Add(all, sums[3].big()).Mul(all, big.NewFloat(n))
	result, _ := all.Sub(all, new(big.Float).Mul(sums[0].big(), sums[1].big())).Float64()
	return result + 0
}
