package aggregate

import (
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
)

// The examples are over the rows (x, s) = (1, 'a'), (4, 'b'), (4, NULL) and (NULL, 'c').
func init() {
	register(
		&Function{Name: "count", Most: 1, RunsDistinct: true, Traits: expr.TakesText, bind: func(b *binder) *expr.Expr { return b.count(b.args...) },
			Signature: "(*) → long | (x) → long", Help: "the number of rows, or of values that are not NULL", Example: "count(x) → 3"},
		&Function{Name: "count_if", Least: 1, Most: 1, bind: bindCountIf,
			Signature: "(bool) → long", Help: "the number of rows where it is true", Example: "count_if(x > 1) → 2"},
		&Function{Name: "sum", Least: 1, Most: 1, bind: bindSum,
			Signature: "(number) → number | (interval) → interval", Help: "the sum, which for doubles is exact before it is rounded", Example: "sum(x) → 9"},
		&Function{Name: "avg", Aliases: []string{"mean"}, Least: 1, Most: 1, bind: bindAverage,
			Signature: "(number) → double | (interval) → interval", Help: "the mean", Example: "avg(x) → 3.0"},
		&Function{Name: "min", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(-1, b.ordered(b.args[0])) },
			Signature: "(x) → x", Help: "the smallest value", Example: "min(x) → 1"},
		&Function{Name: "max", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(1, b.ordered(b.args[0])) },
			Signature: "(x) → x", Help: "the largest value", Example: "max(s) → c"},
		&Function{Name: "bool_and", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(-1, b.want(0, tuple.Bool)) },
			Signature: "(bool) → bool", Help: "whether all are true", Example: "bool_and(x > 1) → false"},
		&Function{Name: "bool_or", Least: 1, Most: 1, bind: func(b *binder) *expr.Expr { return b.extreme(1, b.want(0, tuple.Bool)) },
			Signature: "(bool) → bool", Help: "whether any is true", Example: "bool_or(x > 1) → true"},
		&Function{Name: "first", Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindPick(first),
			Signature: "(x) → x", Help: "the value at the first row, NULL or not", Example: "first(s ORDER BY x) → c"},
		&Function{Name: "last", IsLatest: true, Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindPick(last),
			Signature: "(x) → x", Help: "the value at the last row, NULL or not", Example: "last(x) → NULL"},
		&Function{Name: "prev", Least: 1, Most: 1, Traits: expr.PassesValues, RowByRow: true, bind: bindPick(previous),
			Signature: "(x) → x", Help: "in a co-group, the value at the row before the latest"},
		&Function{Name: "any_value", Least: 1, Most: 1, Traits: expr.PassesValues, bind: bindAnyValue,
			Signature: "(x) → x", Help: "the first value that is not NULL", Example: "any_value(s) → a"},
		&Function{Name: "arg_min", Aliases: []string{"min_by"}, Least: 2, Most: 2, Traits: expr.PassesValues, bind: bindArgExtreme(-1),
			Signature: "(x, key) → x", Help: "the value at the first row with the smallest key", Example: "arg_min(s, x) → a"},
		&Function{Name: "arg_max", Aliases: []string{"max_by"}, Least: 2, Most: 2, Traits: expr.PassesValues, bind: bindArgExtreme(1),
			Signature: "(x, key) → x", Help: "the value at the first row with the largest key", Example: "arg_max(s, x) → b"},
		&Function{Name: "string_agg", Aliases: []string{"group_concat"}, Least: 1, Most: 2, Traits: expr.TakesText, bind: bindStringAgg,
			Signature: "(x [, separator]) → string", Help: "joins the values as text, by default with commas", Example: "string_agg(s, '+' ORDER BY s DESC) → c+b+a"},
		&Function{Name: "median", Least: 1, Most: 1, Holistic: true, bind: func(b *binder) *expr.Expr { return b.continuousQuantile(0.5) },
			Signature: "(number) → double | (x) → x", Help: "the middle value, or for numbers, the mean of the two", Example: "median(x) → 4.0"},
		&Function{Name: "quantile_cont", Least: 2, Most: 2, Holistic: true, bind: func(b *binder) *expr.Expr { return b.continuousQuantile(b.fraction()) },
			Signature: "(number, share) → double", Help: "the value that this share lies below, interpolated", Example: "quantile_cont(x, 0.25) → 2.5"},
		&Function{Name: "quantile_disc", Aliases: []string{"quantile"}, Least: 2, Most: 2, Holistic: true, bind: bindDiscreteQuantile,
			Signature: "(x, share) → x", Help: "the first value that this share is at or below", Example: "quantile_disc(x, 0.25) → 1"},
	)
}

func bindCountIf(b *binder) *expr.Expr {
	b.args[0] = b.want(0, tuple.Bool)
	return bindSum(b)
}

func bindStringAgg(b *binder) *expr.Expr {
	separator := expr.Text(",")
	if len(b.args) == 2 {
		separator = b.want(1, tuple.String)
	}
	return b.use("string_agg", tuple.String, joining, b.Keep(expr.Cast(b.args[0], tuple.String, false)), separator)
}
