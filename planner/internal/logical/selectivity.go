package logical

import (
	"math"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
)

// otherSelectivity is that of a condition of which nothing is known.
const otherSelectivity = 0.25

// Selectivity returns the fraction of rows that meet some conditions.
func (e *Estimate) Selectivity(conditions []*expr.Expr) float64 {
	fraction, _ := e.narrow(conditions, 0)
	return fraction
}

// Filtered returns the estimate of the rows that meet some conditions.
func (e *Estimate) Filtered(conditions []*expr.Expr) Estimate {
	fraction, narrowed := e.narrow(conditions, 0)
	return Estimate{e.Rows * fraction, func(column Column) ColumnEstimate {
		if guess, ok := narrowed[column.Index]; ok {
			return guess
		}
		return e.column(column)
	}}
}

// narrow returns the selectivity of some conditions, and what they leave of the columns that they compare with constants. Each
// condition sees what those before it left, so that two bounds make a range.
func (e *Estimate) narrow(conditions []*expr.Expr, depth int) (fraction float64, narrowed map[int]ColumnEstimate) {
	fraction = 1
	narrowed = map[int]ColumnEstimate{}
	for _, condition := range conditions {
		value := Compared(condition)
		if value == nil {
			fraction *= e.selectivity(condition, depth)
			continue
		}
		guess, known := narrowed[value.Index]
		if !known || !value.IsColumn() {
			guess = e.Value(value)
		}
		fraction *= guess.keep(condition)
		if value.IsColumn() {
			narrowed[value.Index] = guess
		}
	}
	return max(fraction, 1e-12), narrowed
}

// Compared returns what a condition compares with constants, or nil.
func Compared(condition *expr.Expr) *expr.Expr {
	_, compares := condition.Comparison()
	if condition.Choices() != nil || compares && ColumnsOf(condition.Args[1]) == nil {
		return condition.Args[0].Unwidened()
	}
	return nil
}

// keep narrows c to the values that meet a condition, and returns their fraction of the rows.
func (c *ColumnEstimate) keep(condition *expr.Expr) float64 {
	comparison, _ := condition.Comparison()
	fraction := otherSelectivity
	before := c.Distinct
	switch limit, known := numberOf(condition.Args[1]); {
	case condition.Choices() != nil:
		fraction = min(1, float64(condition.Choices().Len())/before)
	case comparison == expr.Equality:
		fraction = 1 / before
	case !comparison.IsInequality():
		fraction = 1 - 1/max(2, before)
	case known && c.Least < c.Greatest:
		step := (c.Greatest - c.Least) / max(1, before-1)
		width := c.Greatest - c.Least + step
		switch half := float64(step / 2); {
		case comparison.Equal:
		case comparison.Above:
			limit += half
		default:
			limit -= half
		}
		if comparison.Below {
			c.Greatest = min(c.Greatest, limit)
		} else {
			c.Least = max(c.Least, limit)
		}
		fraction = min(1, max(c.Greatest-c.Least+step, step/2)/width)
	}
	c.Distinct, c.BaseDistinct = max(1, before*fraction), max(1, c.BaseDistinct*fraction)
	fraction *= 1 - c.NullShare
	c.NullShare = 0
	return fraction
}

func numberOf(e *expr.Expr) (float64, bool) {
	if !e.IsConstant() || e.IsNull() {
		return 0, false
	}
	number, ok := table.Number(e.Type, e.Value, 0)
	return number, ok && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func (e *Estimate) selectivity(condition *expr.Expr, depth int) float64 {
	of := func(part *expr.Expr) float64 {
		fraction, _ := e.narrow(part.Conjuncts(), depth+1)
		return fraction
	}
	const deepest = 4
	switch sides, _ := condition.Equated(); {
	case condition.IsTrue():
		return 1
	case condition.IsConstant():
		return 0
	case depth > deepest:
	case sides != nil:
		return 1 / max(e.Value(sides[0]).Distinct, e.Value(sides[1]).Distinct)
	case condition.Negates() != nil:
		return max(1-of(condition.Negates()), 0.01)
	case condition.TestsNull() != nil:
		return max(e.Value(condition.TestsNull()).NullShare, 0.01)
	case condition.Op == expr.OpOr:
		fails := 1.0
		for _, part := range condition.Args {
			fails *= 1 - of(part)
		}
		return 1 - fails
	case condition.Op == expr.OpAnd:
		return of(condition)
	case condition.IsColumn():
		return 0.5
	}
	switch comparison, ok := condition.Comparison(); {
	case !ok:
		return otherSelectivity
	case comparison.IsInequality():
		return 1.0 / 3
	}
	return 0.9
}
