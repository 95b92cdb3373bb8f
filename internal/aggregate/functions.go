package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

const onlyPlainShares = "A negative share is refused, since it may be a slip; write 1 less the share. So is an empty list."

// The examples are over the rows (x, s) = (1, 'a'), (4, 'b'), (4, NULL) and (NULL, 'c').
func init() {
	register(
		&Function{Name: "count", Most: 1, RunsDistinct: true, Traits: expr.TakesText, bind: func(b *binder) *expr.Expr { return b.count(b.args...) },
			Signature: "(*) → long | (x) → long", Help: "the number of rows, or of values that are not NULL", Example: "count(x) → 3"},
		&Function{Name: "count_if", Least: 1, Most: 1, bind: bindCountIf,
			Signature: "(bool) → long", Help: "the number of rows where it is true", Example: "count_if(x > 1) → 2"},
		&Function{Name: "sum", Least: 1, Most: 1, bind: bindSum,
			Signature: "(number) → number | (interval) → interval", Help: "the sum, which for doubles is exact before it is rounded", Example: "sum(x) → 9",
			Differs: "A sum of integers that does not fit a long is an error, since there is no wider integer. It takes intervals too."},
		&Function{Name: "avg", Aliases: []string{"mean"}, Least: 1, Most: 1, bind: bindAverage,
			Signature: "(number) → double | (interval) → interval | (timestamp) → timestamp", Help: "the mean", Example: "avg(x) → 3.0"},
		&Function{Name: "min", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(-1, b.ordered(b.args[0])) },
			Signature: "(x) → x", Help: "the smallest value", Example: "min(x) → 1"},
		&Function{Name: "max", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(1, b.ordered(b.args[0])) },
			Signature: "(x) → x", Help: "the largest value", Example: "max(s) → c"},
		&Function{Name: "bool_and", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(-1, b.want(0, types.Bool)) },
			Signature: "(bool) → bool", Help: "whether all are true", Example: "bool_and(x > 1) → false"},
		&Function{Name: "bool_or", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(1, b.want(0, types.Bool)) },
			Signature: "(bool) → bool", Help: "whether any is true", Example: "bool_or(x > 1) → true"},
		&Function{Name: "first", Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindValueAt(first),
			Signature: "(x) → x", Help: "the value at the first row, NULL or not", Example: "first(s ORDER BY x) → c"},
		&Function{Name: "last", IsLatest: true, Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindValueAt(last),
			Signature: "(x) → x", Help: "the value at the last row, NULL or not", Example: "last(x) → NULL"},
		&Function{Name: "prev", Least: 1, Most: 1, Traits: expr.PassesValues, RowByRow: true, bind: bindValueAt(previous),
			Signature: "(x) → x", Help: "in a co-group, the value at the row before the latest"},
		&Function{Name: "any_value", Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindAnyValue,
			Signature: "(x) → x", Help: "the first value that is not NULL", Example: "any_value(s) → a"},
		&Function{Name: "arg_min", Aliases: []string{"min_by"}, Least: 2, Most: 2, Traits: expr.PassesValues, bind: bindArgExtreme(-1),
			Signature: "(x, key) → x", Help: "the value at the first row with the smallest key", Example: "arg_min(s, x) → a"},
		&Function{Name: "arg_max", Aliases: []string{"max_by"}, Least: 2, Most: 2, Traits: expr.PassesValues, bind: bindArgExtreme(1),
			Signature: "(x, key) → x", Help: "the value at the first row with the largest key", Example: "arg_max(s, x) → b"},
		&Function{Name: "string_agg", Aliases: []string{"group_concat"}, Least: 1, Most: 2, Traits: expr.TakesText, bind: bindStringAgg,
			Signature: "(x [, separator]) → string", Help: "joins the values as text, by default with commas", Example: "string_agg(s, '+' ORDER BY s DESC) → c+b+a",
			Differs: "A list or a struct is spelled as JSON, as in any cast."},
		&Function{Name: "list", Aliases: []string{"array_agg"}, Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindList,
			Signature: "(x) → list<x>", Help: "all the values, NULL or not", Example: "list(x ORDER BY s DESC) → [null,4,1,4]"},
		&Function{Name: "mode", Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindMode,
			Signature: "(x) → x", Help: "the commonest value, or of several, the one that came first", Example: "mode(x) → 4",
			Differs: "NaNs count as one value, as they do in GROUP BY."},
		&Function{Name: "product", Least: 1, Most: 1, bind: bindProduct,
			Signature: "(number) → double", Help: "the product, which is the same in any order", Example: "product(x) → 16.0",
			Differs: "No partial product overflows or is rounded, so the last digits may differ."},
		&Function{Name: "approx_count_distinct", Least: 1, Most: 1, Traits: expr.TakesText, bind: bindApproxCountDistinct,
			Signature: "(x) → long", Help: "the number of distinct values: exact up to 1,000, and then with a standard error of 1.2%", Example: "approx_count_distinct(x) → 2",
			Differs: "It is closer, so the estimates differ. In a frame that slides it is exact."},
		&Function{Name: "approx_quantile", Least: 2, Most: 2, Holistic: true, bind: bindApproxQuantile,
			Signature: "(number, share) → number | (timestamp, share) → timestamp | (number, list<share>) → list<number>",
			Help:      "`quantile_cont` in fixed memory, rounded to the type of the values. It is [an estimate](summarize.md#how-close) beyond 1,000 distinct ones", Example: "approx_quantile(x, [0, 0.5]) → [1,4]",
			Differs: "It is exact on few values and the same in any order, which DuckDB's t-digest is not. In a window it is exact."},
		&Function{Name: "median", Least: 1, Most: 1, Holistic: true, bind: bindMedian,
			Signature: "(number) → double | (date) → timestamp | (x) → x", Help: "the middle value, or for numbers and times, the mean of the two", Example: "median(x) → 4.0"},
		&Function{Name: "quantile_cont", Least: 2, Most: 2, Holistic: true, bind: bindContinuousQuantile,
			Signature: "(number, share) → double | (timestamp, share) → timestamp | (number, list<share>) → list<double>", Help: "the value that this share lies below, interpolated", Example: "quantile_cont(x, 0.25) → 2.5",
			Differs: onlyPlainShares + " Of decimals and floats it is a double, so that no digit is cut off, and half a microsecond is rounded up."},
		&Function{Name: "quantile_disc", Aliases: []string{"quantile"}, Least: 2, Most: 2, Holistic: true, bind: bindDiscreteQuantile,
			Signature: "(x, share) → x | (x, list<share>) → list<x>", Help: "the first value that this share is at or below", Example: "quantile_disc(x, 0.25) → 1",
			Differs: onlyPlainShares},
	)
}

func bindCountIf(b *binder) *expr.Expr {
	b.args[0] = b.want(0, types.Bool)
	return bindSum(b)
}
