package bind

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// The edges of a frame may never move back from one row to the next, but with an offset of months or days they can:
//
//   - From the 29th, 30th and 31st, a step of months may land on one day, so that the edge moves back at midnight.
//   - Where clocks are put back, so is the edge. Where it lands on a time that they skip, it is an hour ahead, and then moves back.
//
// So the rows are put in classes within which that does not happen, and the window is computed for each class.
const (
	everyMonthHas = 28
	longestMonth  = 31

	usualTime, landsInGap, beforeRepeat = 0, 1, 2
)

// classify notes the classes that an edge of a RANGE needs.
func (w *windowBinder) classify(operator string, offset *expr.Expr) {
	order := w.order[0].Expr
	constant, err := expr.Coerce(offset, types.Interval)
	if err != nil || !order.Type.IsTime() || order.Type.Kind == types.KindDate {
		return
	}
	if constant = expr.Fold(constant); !constant.IsConstant() {
		return
	}
	interval := vector.IntervalOf(constant.Value.Wides[0])
	env := w.block.environment()
	changes := order.Type.IsZoned() && !env.Zone.IsFixed()
	switch {
	case interval.Months == 0 && (interval.Days == 0 || !changes):
		return
	case interval.Micros != 0 && changes:
		w.Keep(nil, diag.New(diag.ErrQuery, "in the time zone %s, the offset of a RANGE cannot have both a time and days or months", env.Zone).
			WithHint("give it in hours alone, as in INTERVAL 36 HOUR"))
	case interval.Months != 0:
		w.classifyByMonthEnd(operator, interval)
	}
	if !changes {
		return
	}
	wallClock := func(instant *expr.Expr) *expr.Expr {
		return w.Keep(expr.Cast(instant, types.TimestampOf(false, order.Type.HasNanos()), false))
	}
	class := w.Call("case",
		w.Call("<>", w.Keep(expr.Cast(wallClock(order), order.Type, false)), order), expr.Long(beforeRepeat),
		w.Call("<>", wallClock(w.Call(operator, order, constant)), w.Call(operator, wallClock(order), constant)), expr.Long(landsInGap),
		expr.Long(usualTime))
	if w.byClockChange != nil {
		class = w.Call("greatest", w.byClockChange, class)
	}
	w.byClockChange = class
}

func (w *windowBinder) classifyByMonthEnd(operator string, interval vector.Interval) {
	from := w.order[0].Expr
	goesBack := operator == "-" || interval.Months|interval.Days|interval.Micros < 0
	if from.Type.IsZoned() && interval.Micros != 0 && goesBack { // an instant then moves by the time first
		from = w.Call(operator, from, w.Keep(expr.Interval(expr.Long(interval.Micros), "microsecond")))
	}
	class := w.block.environment().Resolve(w.Call("greatest", w.Call("day", from), expr.Long(everyMonthHas)))
	if !slices.ContainsFunc(w.byMonthEnd, class.Equal) {
		w.byMonthEnd = append(w.byMonthEnd, class)
	}
}

// result computes the call for each class of rows, and picks that of each row's own.
func (w *windowBinder) result() *expr.Expr {
	var conditions []*expr.Expr
	if w.byClockChange != nil {
		conditions = w.split(nil, w.byClockChange, usualTime, beforeRepeat)
	}
	for _, class := range w.byMonthEnd {
		conditions = w.split(conditions, class, everyMonthHas, longestMonth)
	}
	if conditions == nil {
		return w.overFrame()
	}
	var choices []*expr.Expr
	for _, condition := range conditions {
		w.frame.Only = w.block.environment().Resolve(condition)
		choices = append(choices, w.frame.Only, w.overFrame())
	}
	return w.Call("case", append(choices, expr.Null(types.Null))...)
}

// split divides the rows that meet each condition, or all if there is none, by a class that goes from first to last.
func (w *windowBinder) split(conditions []*expr.Expr, class *expr.Expr, first, last int64) (finer []*expr.Expr) {
	for value := first; value <= last; value++ {
		has := w.Call("=", class, expr.Long(value))
		if conditions == nil {
			finer = append(finer, has)
		}
		for _, condition := range conditions {
			finer = append(finer, w.Call("and", condition, has))
		}
	}
	return finer
}
