package bind

import (
	"maps"
	"math"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// windowBinder builds one call with OVER. Its expressions are over the columns of the block's node.
type windowBinder struct {
	expr.Builder
	block       *block
	syntax      *dsl.Expr
	function    *windowFunction // or else
	aggregate   *aggregate.Function
	call        aggregate.Call
	placeholder *diag.Error
	partition   []*expr.Expr
	order       []logical.SortKey
	frame       logical.Frame
	// Each of these sorts the rows into classes, within which the frame's edges never move back.
	byMonthEnd    []*expr.Expr
	byClockChange *expr.Expr   // or nil
	base          logical.Node // under all the block's windows
}

func (s *block) bindWindows(late []*dsl.Expr) error {
	var calls []*windowBinder
	for _, e := range find(late, func(e *dsl.Expr) bool { return e.Over != nil }) {
		s.clause = "a window"
		w := &windowBinder{block: s, syntax: e}
		if err := w.bindParts(); err != nil {
			return diag.At(e.Span, err)
		}
		// Those with one partition and order are bound together, so that they share a sort.
		after := len(calls)
		sorted := logical.WindowSpec{Partition: w.partition, Order: w.order}
		for i, other := range calls {
			if sorted.SortsAs(other.partition, other.order) {
				after = i + 1
			}
		}
		calls = slices.Insert(calls, after, w)
	}
	base := s.node
	for _, w := range calls {
		w.base = base
		result := w.result()
		if w.Err != nil {
			return diag.At(w.syntax.Span, w.Err)
		}
		s.computed[occurrence{w.syntax, s.seesGroups()}] = value{Expr: result, placeholder: w.placeholder}
	}
	return nil
}

func (w *windowBinder) bindParts() (err error) {
	s, e := w.block, w.syntax
	traits := expr.PassesValues
	w.aggregate = s.aggregateNamed(e.Text)
	if s.Aggregates[e.Text] == nil {
		w.function = windowFunctions[e.Text]
	}
	switch {
	case w.function != nil && (w.aggregate == nil || !e.Distinct && e.Filter == nil && e.Order == nil):
		w.aggregate = nil
		err = w.function.WithUsage(expr.CheckCount(e.Text, len(e.Args), w.function.Least, w.function.Most))
		if e.Distinct || e.Filter != nil || e.Order != nil {
			err = diag.Query(e.Span, "%s takes no DISTINCT or FILTER in a window, and no order of its own", e.Text)
		}
	case w.aggregate != nil:
		w.function = nil
		traits = w.aggregate.Traits
		err = checkCall(e, w.aggregate)
	default:
		names := slices.Concat(slices.Sorted(maps.Keys(windowFunctions)), logical.Each(aggregate.Functions(), func(f *aggregate.Function) string { return f.Name }))
		err = suggestFunction(diag.Query(e.Span, "%s is no window function or aggregate", e.Text), e.Text, names)
	}
	if err == nil {
		w.call, w.placeholder, err = s.aggregateCall(s, e, traits)
	}
	if err != nil {
		return err
	}
	lift := func(part *expr.Expr) *expr.Expr { return w.Keep(s.lift(part, e.Span)) }
	w.call.Args, w.call.SortKeys = logical.Each(w.call.Args, lift), logical.Each(w.call.SortKeys, lift)
	if w.call.Filter != nil {
		w.call.Filter = lift(w.call.Filter)
	}
	partition, _, err := s.arguments(s, e.Over.Partition, expr.TakesText)
	for _, part := range partition {
		w.partition = append(w.partition, expr.Canonical(expr.Settled(lift(part))))
	}
	for i := 0; i < len(e.Over.Order) && err == nil; i++ {
		var key logical.SortKey
		if key, err = s.sortKey(s, e.Over.Order[i]); err == nil {
			w.order = append(w.order, logical.SortKey{Expr: lift(key.Expr), Order: key.Order})
		}
	}
	if err != nil {
		return err
	}
	w.frame = w.bindFrame(e.Over.Frame)
	return w.Err
}

func (w *windowBinder) fail(format string, args ...any) {
	w.Keep(nil, diag.New(diag.ErrQuery, format, args...))
}

func (w *windowBinder) bindFrame(syntax *dsl.Frame) (frame logical.Frame) {
	if syntax == nil {
		syntax = &dsl.Frame{Unit: dsl.Range, Start: dsl.Edge{Side: -1}}
	}
	if start, end := syntax.Start, syntax.End; start.Side > end.Side || start.Side > 0 && start.Offset == nil || end.Side < 0 && end.Offset == nil {
		w.fail("this frame ends before it starts")
	}
	frame = logical.Frame{Unit: syntax.Unit, Start: w.bindEdge(syntax.Start, syntax.Unit), End: w.bindEdge(syntax.End, syntax.Unit)}
	if frame.IsWhole() || w.order == nil && frame.Unit == dsl.Range { // all rows are peers
		return logical.WholePartition
	}
	return frame
}

func (w *windowBinder) offset(e *dsl.Expr, what string) int64 {
	rows, err := w.block.count(e, what, 1)
	w.Keep(nil, err)
	return min(rows, math.MaxInt64/4)
}

func (w *windowBinder) bindEdge(edge dsl.Edge, unit dsl.FrameUnit) logical.Edge {
	switch {
	case edge.Offset == nil:
		return logical.Edge{Unbounded: edge.Side != 0}
	case unit != dsl.Range:
		return logical.Edge{Offset: int64(edge.Side) * w.offset(edge.Offset, string(unit))}
	case len(w.order) != 1:
		w.fail("RANGE with an offset needs one item in ORDER BY")
		return logical.Edge{}
	}
	offset := w.Keep(w.block.constant(edge.Offset))
	order := w.order[0].Expr
	operator := "+"
	if edge.Side < 0 != w.order[0].Descending {
		operator = "-"
	}
	if order.Type.IsInteger() { // so that the bound cannot overflow
		order = w.Keep(expr.Cast(order, types.Decimal(19, 0), false))
	}
	compared := []*expr.Expr{order, w.Call(operator, order, offset)}
	if _, err := expr.Comparable(compared); err != nil {
		w.Keep(nil, err)
	}
	if offset.Type.Kind != types.KindString && !expr.Fold(w.Call(">=", offset, w.Call("-", offset, offset))).IsTrue() {
		w.fail("the offset of a RANGE cannot be NULL or negative")
	}
	w.classify(operator, offset)
	env := w.block.environment()
	return logical.Edge{Order: env.Resolve(compared[0]), Bound: env.Resolve(compared[1])}
}

// add computes one more column, in the topmost window if that has the same sort.
func (w *windowBinder) add(partition []*expr.Expr, call logical.WindowCall, name string, t types.Type) logical.Column {
	s := w.block
	top, ok := s.node.(*logical.Window)
	if !ok || s.node == w.base || !top.SortsAs(partition, w.order) || slices.ContainsFunc(call.Args, logical.SetOf(logical.At(top.Defines())...).Overlaps) {
		top = &logical.Window{Input: s.node, Partition: slices.Clone(partition), Order: slices.Clone(w.order)}
	}
	s.node = top
	if i := slices.IndexFunc(top.Calls, call.Equal); i >= 0 {
		return top.Calls[i].Column
	}
	call.Column = s.binder.plan.NewColumn(diag.Clip(name, 100), t)
	top.Calls = append(top.Calls, call)
	return call.Column
}

func (w *windowBinder) overFrame() *expr.Expr {
	if w.function != nil {
		return w.function.bind(w)
	}
	call := w.call
	call.InWindow = true
	call.Running = w.frame.Start.Unbounded && !w.frame.End.Unbounded
	call.Sliding = !w.frame.Start.Unbounded
	if call.Sliding {
		call.Position = expr.Position(w.block.binder.plan.Slice)
	}
	// The distinct values so far are those of the rows that are the first with theirs, which needs no memory.
	if call.Running && call.Distinct && len(call.Args) == 1 && call.Order == nil {
		values := expr.When(call.Filter, expr.Normalized(expr.Settled(call.Args[0])))
		partition := append(slices.Clip(w.partition), values)
		if call.Filter != nil { // a list tells a NULL from a row that is left out
			partition = append(partition, expr.When(call.Filter, expr.Bool(true)))
		}
		number := w.add(partition, logical.WindowCall{Kind: logical.RowNumber}, "row_number()", types.Long)
		call.Filter = expr.When(call.Filter, expr.Equality.Of(number, expr.Long(1)))
		call.Args = []*expr.Expr{values}
		call.Distinct = false
	}
	return w.Keep(w.aggregate.Bind(call, w.over(w.frame)))
}

// over returns the function that reads an aggregate of a frame.
func (w *windowBinder) over(frame logical.Frame) func(*aggregate.Aggregate) *expr.Expr {
	return func(a *aggregate.Aggregate) *expr.Expr {
		return w.add(w.partition, logical.WindowCall{Kind: logical.Aggregated, Args: slices.Clone(a.Args), Aggregate: a, Frame: frame}, a.String(), a.Type)
	}
}
