package planner

import (
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

var rankings = map[string]WindowKind{"row_number": RowNumber, "rank": Rank, "dense_rank": DenseRank}

// WindowNames are the functions that need OVER.
var WindowNames = []string{"row_number", "rank", "dense_rank", "lag", "lead", "first_value", "last_value"}

// windowBinder builds one call with OVER. Its expressions are over the columns of the block's node.
type windowBinder struct {
	*blockBinder
	expr.Builder
	groupCall
	partition []*expr.Expr
	order     []SortExpr
	frame     *Frame
}

func (s *blockBinder) bindWindows(late []*dsl.Expr) error {
	var calls []*windowBinder
	for _, e := range find(late, func(e *dsl.Expr) bool { return e.Over != nil }) {
		s.clause = "a window"
		w := &windowBinder{blockBinder: s}
		if err := w.bindParts(e); err != nil {
			return diag.At(e.Span, err)
		}
		// Those with one partition and order are bound together, so that they share a sort.
		after := len(calls)
		for i, other := range calls {
			if sameSort(w.partition, w.order, other.partition, other.order) {
				after = i + 1
			}
		}
		calls = slices.Insert(calls, after, w)
	}
	base := s.node
	for _, w := range calls {
		result := w.result(base)
		if w.Err != nil {
			return diag.At(w.Span, w.Err)
		}
		s.computed[w.Expr] = value{Expr: shifted(result, s.fromWidth).At(w.Span), placeholder: w.placeholder}
	}
	return nil
}

func sameSort(partition []*expr.Expr, order []SortExpr, otherPartition []*expr.Expr, otherOrder []SortExpr) bool {
	return slices.EqualFunc(partition, otherPartition, (*expr.Expr).Equal) &&
		slices.EqualFunc(order, otherOrder, func(a, b SortExpr) bool { return a.Order == b.Order && a.Expr.Equal(b.Expr) })
}

func (w *windowBinder) bindParts(e *dsl.Expr) (err error) {
	if !expr.IsAggregate(e.Text) && !slices.Contains(WindowNames, e.Text) {
		return diag.Query(e.Span, "%s is no window function or aggregate", e.Text).Suggest(e.Text, slices.Concat(WindowNames, expr.AggregateNames))
	}
	if w.groupCall, err = w.bindCall(e); err != nil {
		return err
	}
	for i, arg := range w.args {
		w.args[i] = w.Keep(w.lift(arg, e.Span))
	}
	if w.groupCall.filter != nil {
		w.groupCall.filter = w.Keep(w.lift(w.groupCall.filter, e.Span))
	}
	for _, part := range e.Over.Partition {
		v, err := w.lifted(part)
		if err != nil {
			return err
		}
		w.partition = append(w.partition, expr.Canonical(expr.Settled(v.Expr)))
	}
	for _, item := range e.Over.Order {
		v, err := w.lifted(item.Expr)
		if err != nil {
			return err
		}
		sorted, err := v.sortedAs(item.OrderItem)
		if err != nil {
			return err
		}
		w.order = append(w.order, sorted)
	}
	w.frame = w.bindFrame(e.Over.Frame)
	return w.Err
}

func (w *windowBinder) fail(format string, args ...any) *expr.Expr {
	return w.Keep(nil, diag.New(diag.ErrQuery, format, args...))
}

func (w *windowBinder) bindFrame(frame *dsl.Frame) *Frame {
	if frame == nil {
		return &Frame{Range: true, Start: Edge{Unbounded: true}, End: Edge{Unbounded: w.order == nil}}
	}
	if start, end := frame.Start, frame.End; start.Side > end.Side || start.Side > 0 && start.Offset == nil || end.Side < 0 && end.Offset == nil {
		w.fail("this frame ends before it starts")
	}
	return &Frame{Range: frame.Range, Start: w.bindEdge(frame.Start, frame.Range), End: w.bindEdge(frame.End, frame.Range)}
}

func (w *windowBinder) rowOffset(e *dsl.Expr, what string) int64 {
	rows, err := w.count(e, what, 1)
	w.Keep(nil, err)
	return min(rows, math.MaxInt64/4)
}

func (w *windowBinder) bindEdge(edge dsl.Edge, byValue bool) Edge {
	switch {
	case edge.Offset == nil:
		return Edge{Unbounded: edge.Side != 0}
	case !byValue:
		return Edge{Rows: int64(edge.Side) * w.rowOffset(edge.Offset, "ROWS")}
	case len(w.order) != 1:
		w.fail("RANGE with an offset needs one item in ORDER BY")
		return Edge{}
	}
	offset, order, operator := w.Keep(w.constant(edge.Offset)), w.order[0].Expr, "+"
	if edge.Side < 0 != w.order[0].Descending {
		operator = "-"
	}
	if order.Type.IsInteger() { // so that the bound cannot overflow
		order = w.Keep(expr.Cast(order, tuple.Decimal(19, 0), false))
	}
	compared := []*expr.Expr{order, w.Call(operator, order, offset)}
	if _, err := expr.Comparable(compared); err != nil {
		w.Keep(nil, err)
	}
	if offset.Type.Kind != tuple.KindString {
		if valid := expr.Fold(w.Call(">=", offset, w.Call("-", offset, offset))); !valid.IsTrue() {
			w.fail("the offset of a RANGE cannot be NULL or negative")
		}
	}
	found := Edge{Order: compared[0], Bound: compared[1]}
	if interval, err := expr.Coerce(offset, tuple.Interval); err == nil && order.Type.IsTime() && w.order[0].Expr.Type.Kind != tuple.KindDate {
		if interval = expr.Fold(interval); interval.Op == expr.OpConstant {
			months, _ := vector.IntervalParts(interval.Value.Wides[0])
			found.hasMonths = months != 0
		}
	}
	return found
}

// add computes one more column, in the topmost window if that has the same sort. base is the node under all windows.
func (w *windowBinder) add(base Node, partition []*expr.Expr, order []SortExpr, call *WindowCall) *expr.Expr {
	top, ok := w.node.(*Window)
	if ok = ok && w.node != base && sameSort(partition, order, top.Partition, top.Order); ok {
		for _, arg := range call.Args {
			_, readsOwnColumn := sides(arg, len(top.Input.Columns()))
			ok = ok && !readsOwnColumn
		}
	}
	if !ok {
		top = &Window{Input: w.node, Partition: slices.Clone(partition), Order: slices.Clone(order), Computed: passing(w.node.Columns())}
	}
	column := expr.Column(len(top.Exprs), call.Name, call.Type)
	top.Calls, top.Exprs, top.Fields = append(top.Calls, call), append(top.Exprs, column), append(top.Fields, value{Expr: column}.column(call.Name))
	w.node = top
	return column
}

// result splits a frame of months. From the 29th, 30th and 31st, a step of months may land on one day, so that the
// edge moves back at midnight. Among the rows of just one of those days, or of all the others, it never does.
func (w *windowBinder) result(base Node) *expr.Expr {
	whole := w.frame
	if !whole.Start.hasMonths && !whole.End.hasMonths {
		return w.overFrame(base)
	}
	const everyMonthHas = 28
	day := w.Call("greatest", w.Call("day", w.order[0].Expr), expr.Long(everyMonthHas))
	var choices []*expr.Expr
	for last := int64(everyMonthHas); last <= 31; last++ {
		w.frame = &Frame{Range: true, Start: whole.Start, End: whole.End, Only: w.Call("=", w.Call("coalesce", day, expr.Long(everyMonthHas)), expr.Long(last))}
		choices = append(choices, w.frame.Only, w.overFrame(base))
	}
	return w.Call("case", append(choices, expr.Null(tuple.Null))...)
}

func (w *windowBinder) overFrame(base Node) *expr.Expr {
	pick := func(kind WindowKind, frame *Frame, value *expr.Expr) *expr.Expr {
		value = expr.Settled(value)
		return w.add(base, w.partition, w.order, &WindowCall{Kind: kind, Name: w.Expr.Text + "(" + value.String() + ")", Type: value.Type, Args: []*expr.Expr{value}, Frame: frame})
	}
	kind, isRanking := rankings[w.Expr.Text]
	isShift, isPick := w.Expr.Text == "lag" || w.Expr.Text == "lead", slices.Contains([]string{"first", "first_value", "last", "last_value"}, w.Expr.Text)
	switch {
	case (isRanking || isShift || isPick) && (w.Distinct || w.groupCall.filter != nil):
		return w.fail("%s takes no DISTINCT or FILTER in a window", w.Expr.Text)
	case isRanking && len(w.args) > 0, isPick && len(w.args) != 1, isShift && (len(w.args) == 0 || len(w.args) > 3):
		return w.fail("%s does not take %d arguments", w.Expr.Text, len(w.args))
	case isRanking:
		return w.add(base, w.partition, w.order, &WindowCall{Kind: kind, Name: w.Expr.Text + "()", Type: tuple.Long})
	case isPick && strings.HasPrefix(w.Expr.Text, "first"):
		return pick(FirstInFrame, w.frame, w.args[0])
	case isPick:
		return pick(LastInFrame, w.frame, w.args[0])
	case w.needsOrder():
		return w.sortedAggregate(base)
	case !isShift:
		return w.over(base, w.frame, w.Expr.Text, w.groupCall.filter, w.args...)
	}
	edge := Edge{Rows: w.rowOffset(append(slices.Clip(w.Args), nil)[1], "the offset of "+w.Expr.Text)}
	if w.Expr.Text == "lag" {
		edge.Rows = -edge.Rows
	}
	oneRow := &Frame{Start: edge, End: edge}
	value := pick(FirstInFrame, oneRow, w.args[0])
	if len(w.args) < 3 {
		return value
	}
	return w.Call("case", pick(FirstInFrame, oneRow, expr.Bool(true)), value, w.args[2])
}

// over aggregates a frame.
func (w *windowBinder) over(base Node, frame *Frame, name string, filter *expr.Expr, args ...*expr.Expr) *expr.Expr {
	part := func(kind WindowKind, a *expr.Aggregate) *expr.Expr {
		return w.add(base, w.partition, w.order, &WindowCall{Kind: kind, Name: a.String(), Type: a.Type, Args: slices.Clone(a.Args), Aggregate: a, Frame: frame})
	}
	return w.Keep(expr.BindAggregate(name, args, filter, func(a *expr.Aggregate) *expr.Expr {
		if frame.Start.Unbounded {
			return part(BackOfFrame, a)
		}
		return w.Keep(a.OverTwoParts(func(a *expr.Aggregate) (front, back *expr.Expr) { return part(FrontOfFrame, a), part(BackOfFrame, a) }))
	}))
}

// sortedAggregate computes DISTINCT or median with the help of windows that sort by the value.
func (w *windowBinder) sortedAggregate(base Node) *expr.Expr {
	if !w.frame.Start.Unbounded || w.Expr.Text == "median" && !w.frame.End.Unbounded {
		return w.fail("a frame that moves is not supported for median or DISTINCT")
	}
	number := func(partition []*expr.Expr, order []SortExpr) *expr.Expr {
		return w.add(base, partition, order, &WindowCall{Kind: RowNumber, Name: "row_number()", Type: tuple.Long})
	}
	values := w.When(w.groupCall.filter, expr.Settled(w.args[0]))
	if w.Distinct {
		values = w.When(w.Call("=", number(append(slices.Clip(w.partition), expr.Canonical(values)), w.order), expr.Long(1)), values)
	}
	if w.Expr.Text != "median" {
		return w.over(base, w.frame, w.Expr.Text, nil, append([]*expr.Expr{values}, w.args[1:]...)...)
	}
	w.order = []SortExpr{{values, tuple.Order{NullsLast: true}}}
	place, count := number(w.partition, w.order), w.over(base, w.frame, "count", nil, values)
	return median(&w.Builder, values, place, count, func(middle *expr.Expr) *expr.Expr { return w.over(base, w.frame, "min", nil, middle) })
}
