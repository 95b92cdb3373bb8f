package bind

import (
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// windowFunction describes a function that needs OVER.
type windowFunction struct {
	expr.Doc
	Least, Most int // arguments
	bind        func(w *windowBinder) *expr.Expr
}

var windowFunctions = map[string]*windowFunction{}

// The examples give the values for x = 1, 4, 4 and 7, in that order.
func init() {
	for _, f := range []*windowFunction{
		{Name: "row_number", bind: ranking(logical.RowNumber),
			Signature: "() → long", Help: "the row's number in its partition", Example: "row_number() → 1 2 3 4"},
		{Name: "rank", bind: ranking(logical.Rank),
			Signature: "() → long", Help: "the number of the first of the row's peers", Example: "rank() → 1 2 2 4"},
		{Name: "dense_rank", bind: ranking(logical.DenseRank),
			Signature: "() → long", Help: "the rank, with no gaps", Example: "dense_rank() → 1 2 2 3"},
		{Name: "percent_rank", bind: bindPercentRank,
			Signature: "() → double", Help: "the rank, scaled from 0 to 1", Example: "percent_rank() → 0.0 0.3333333333333333 0.3333333333333333 1.0"},
		{Name: "cume_dist", bind: bindCumeDist,
			Signature: "() → double", Help: "the share of rows up to the last of the row's peers", Example: "cume_dist() → 0.25 0.75 0.75 1.0"},
		{Name: "ntile", Least: 1, Most: 1, bind: bindNtile,
			Signature: "(n) → long", Help: "which of n nearly equal parts the row is in", Example: "ntile(3) → 1 1 2 3",
			Differs: "An n of NULL is refused, since every result would be NULL."},
		{Name: "lag", Least: 1, Most: 3, bind: shift(-1),
			Signature: "(x [, n [, default]]) → x", Help: "the value n rows before, by default one", Example: "lag(x) → NULL 1 4 4",
			Differs: "An n of NULL is refused, since every result would be NULL."},
		{Name: "lead", Least: 1, Most: 3, bind: shift(1),
			Signature: "(x [, n [, default]]) → x", Help: "the value n rows after", Example: "lead(x, 2, 0) → 4 7 0 0",
			Differs: "An n of NULL is refused, since every result would be NULL. No n is too large."},
		{Name: "first_value", Aliases: []string{"first"}, Least: 1, Most: 1, bind: nth(logical.NthFromStart),
			Signature: "(x) → x", Help: "the value at the frame's first row", Example: "first_value(x) → 1 1 1 1"},
		{Name: "last_value", Aliases: []string{"last"}, Least: 1, Most: 1, bind: nth(logical.NthFromEnd),
			Signature: "(x) → x", Help: "the value at the frame's last row", Example: "last_value(x) → 1 4 4 7"},
		{Name: "nth_value", Least: 2, Most: 2, bind: nth(logical.NthFromStart),
			Signature: "(x, n) → x", Help: "the value at the frame's nth row", Example: "nth_value(x, 2) → NULL 4 4 4",
			Differs: "An n of NULL or below 1 is refused, since every result would be NULL."},
	} {
		f.Topic = "Windows"
		for _, name := range f.Names() {
			windowFunctions[name] = f
		}
	}
}

func ranking(kind logical.WindowKind) func(*windowBinder) *expr.Expr {
	name := map[logical.WindowKind]string{logical.RowNumber: "row_number()", logical.Rank: "rank()", logical.DenseRank: "dense_rank()"}[kind]
	return func(w *windowBinder) *expr.Expr {
		return w.add(w.partition, logical.WindowCall{Kind: kind}, name, types.Long)
	}
}

func (w *windowBinder) partitionRows() *expr.Expr {
	return aggregate.Count(w.over(logical.WholePartition))
}

func (w *windowBinder) lessOne(e *expr.Expr) *expr.Expr { return w.Call("-", e, expr.Long(1)) }

func bindPercentRank(w *windowBinder) *expr.Expr {
	return w.Call("/", w.lessOne(ranking(logical.Rank)(w)), w.Call("greatest", w.lessOne(w.partitionRows()), expr.Long(1)))
}

func bindCumeDist(w *windowBinder) *expr.Expr {
	return w.Call("/", aggregate.Count(w.over(w.bindFrame(nil))), w.partitionRows())
}

// bindNtile gives the first parts one row more than the others: 10 rows in 3 parts are 4, 3 and 3.
func bindNtile(w *windowBinder) *expr.Expr {
	tiles := expr.Long(w.counted(0))
	before := w.lessOne(ranking(logical.RowNumber)(w))
	rows := w.partitionRows()
	small, larger := w.Call("//", rows, tiles), w.Call("%", rows, tiles)
	amongLarger := w.Call("//", before, w.Call("+", small, expr.Long(1)))
	amongSmall := w.Call("//", w.Call("-", before, larger), w.Call("greatest", small, expr.Long(1)))
	return w.Call("+", w.Call("case", w.Call("<", amongLarger, larger), amongLarger, amongSmall), expr.Long(1))
}

// argument returns the syntax of one, or nil if the call has too few.
func (w *windowBinder) argument(i int) *dsl.Expr {
	if i >= len(w.syntax.Args) {
		return nil
	}
	return w.syntax.Args[i]
}

// counted returns an argument that counts from 1, which is its default.
func (w *windowBinder) counted(i int) int64 {
	n := w.offset(w.argument(i), w.syntax.Text)
	if n == 0 {
		w.fail("%s counts from 1", w.syntax.Text)
	}
	return max(n, 1)
}

func (w *windowBinder) nthValue(kind logical.WindowKind, frame logical.Frame, n int64, value *expr.Expr) *expr.Expr {
	value = expr.Settled(value)
	call := logical.WindowCall{Kind: kind, Args: []*expr.Expr{value}, Frame: frame, Nth: n, SkipsNulls: w.syntax.IgnoreNulls}
	return w.add(w.partition, call, w.syntax.Text+"("+value.String()+")", value.Type)
}

func nth(kind logical.WindowKind) func(*windowBinder) *expr.Expr {
	return func(w *windowBinder) *expr.Expr { return w.nthValue(kind, w.frame, w.counted(1), w.call.Args[0]) }
}

// shift binds lag, with -1, or lead. A negative offset makes one the other.
func shift(direction int64) func(*windowBinder) *expr.Expr {
	return func(w *windowBinder) *expr.Expr {
		direction := direction
		offset := w.argument(1)
		if offset != nil && expr.Fold(w.Call("<", w.call.Args[1], expr.Long(0))).IsTrue() {
			negated := callOf("-", &dsl.Expr{Kind: dsl.ExprNumber, Text: "0"}, offset)
			negated.Span = offset.Span
			direction = -direction
			offset = negated
		}
		n := w.offset(offset, "the offset of "+w.syntax.Text)
		args := w.call.Args
		edge := logical.Edge{Offset: direction * n}
		kind := logical.NthFromStart
		frame := logical.Frame{Unit: dsl.Rows, Start: edge, End: edge}
		if !w.syntax.IgnoreNulls || n == 0 {
			value := w.nthValue(kind, frame, 1, args[0])
			if len(args) < 3 {
				return value
			}
			return w.Call("case", w.nthValue(kind, frame, 1, expr.Bool(true)), value, args[2])
		}
		frame.Start, frame.End = (logical.Edge{Offset: 1}), (logical.Edge{Unbounded: true})
		if direction < 0 {
			kind = logical.NthFromEnd
			frame.Start = frame.End
			frame.End = logical.Edge{Offset: -1}
		}
		return w.Call("coalesce", append([]*expr.Expr{w.nthValue(kind, frame, n, args[0])}, args[min(2, len(args)):]...)...)
	}
}
