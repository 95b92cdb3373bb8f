package logical

import (
	"math"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
)

// otherSelectivity is that of a condition of which nothing is known.
const otherSelectivity = 0.25

// Selectivity returns the share of rows that meet some conditions.
func (e *Estimate) Selectivity(conditions []*expr.Expr) float64 {
	share, _ := e.narrow(conditions, 0)
	return share
}

// Filtered returns the estimate of the rows that meet some conditions.
func (e *Estimate) Filtered(conditions []*expr.Expr) Estimate {
	share, narrowed := e.narrow(conditions, 0)
	return Estimate{e.Rows * share, func(column Column) ColumnEstimate {
		if guess, ok := narrowed[column.Index]; ok {
			return guess
		}
		return e.column(column)
	}}
}

// narrow also returns what the conditions leave of the columns that they compare with constants. Each
// condition sees what those before it left, so that two bounds make a range.
func (e *Estimate) narrow(conditions []*expr.Expr, depth int) (share float64, narrowed map[int]ColumnEstimate) {
	share, narrowed = 1, map[int]ColumnEstimate{}
	for _, condition := range conditions {
		value := Compared(condition)
		if value == nil {
			share *= e.selectivity(condition, depth)
			continue
		}
		guess, known := narrowed[value.Index]
		if !known || !value.IsColumn() {
			guess = e.Value(value)
		}
		share *= guess.keep(condition)
		if value.IsColumn() {
			narrowed[value.Index] = guess
		}
	}
	return max(share, 1e-12), narrowed
}

// Compared returns what a condition compares with constants, or nil.
func Compared(condition *expr.Expr) *expr.Expr {
	_, compares := condition.Comparison()
	if condition.Choices() != nil || compares && ColumnsOf(condition.Args[1]) == nil {
		return condition.Args[0].Unwidened()
	}
	return nil
}

// keep narrows c to the values that meet a condition, and returns their share of the rows.
func (c *ColumnEstimate) keep(condition *expr.Expr) float64 {
	comparison, _ := condition.Comparison()
	share, before := otherSelectivity, c.Distinct
	switch limit, known := numberOf(condition.Args[1]); {
	case condition.Choices() != nil:
		share = min(1, float64(condition.Choices().Len())/before)
	case comparison == expr.Equality:
		share = 1 / before
	case !comparison.IsInequality():
		share = 1 - 1/max(2, before)
	case known && c.Least < c.Greatest:
		step := (c.Greatest - c.Least) / max(1, before-1)
		width := c.Greatest - c.Least + step
		if !comparison.Equal {
			limit += float64(step * (float64(simd.Bit(comparison.Above)) - 0.5))
		}
		if comparison.Below {
			c.Greatest = min(c.Greatest, limit)
		} else {
			c.Least = max(c.Least, limit)
		}
		share = min(1, max(c.Greatest-c.Least+step, step/2)/width)
	}
	c.Distinct, c.Domain = max(1, before*share), max(1, c.Domain*share)
	share, c.NullShare = share*(1-c.NullShare), 0
	return share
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
		share, _ := e.narrow(part.Conjuncts(), depth+1)
		return share
	}
	const deepest = 4
	switch sides, _ := condition.Equated(); {
	case condition.IsConstant():
		return float64(simd.Bit(condition.IsTrue()))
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
	if comparison, ok := condition.Comparison(); ok && !comparison.IsInequality() {
		return 0.9
	} else if ok {
		return 1.0 / 3
	}
	return otherSelectivity
}
