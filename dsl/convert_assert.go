package dsl

import (
	"slices"
	"strconv"
)

// OffendingRowsShown is how many rows a failed ASSERT EMPTY shows. Its query stops at one more.
const OffendingRowsShown = 5

func (c *converter) assert(r *assertRule) *Assert {
	assert := &Assert{Message: c.expr(r.Message), Span: c.span(r.Claim.node)}
	if r.Claim.Empty == nil {
		assert.Run = &Run{Query: verdictOn(c.expr(r.Claim.Condition))}
		return assert
	}
	query := selectFrom(&Table{Query: c.query(r.Claim.Empty), Span: assert.Span}, Column{Expr: &Expr{Kind: ExprStar, Span: assert.Span}})
	query.Limit = &Expr{Kind: ExprNumber, Text: strconv.Itoa(OffendingRowsShown + 1), Span: assert.Span}
	assert.Run = &Run{Query: query}
	assert.Empty = true
	return assert
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "between"}

// verdictOn returns the query of an assertion's condition. The subqueries that it compares are computed once, and
// are columns too, so that a failure can show them:
//
//	(SELECT …) = 4  →  SELECT NOT (v = 4), v FROM (SELECT (SELECT …) AS v)
func verdictOn(condition *Expr) Query {
	span := condition.Span
	columns := []Column{{Expr: &Expr{Kind: ExprCall, Text: "not", Args: []*Expr{condition}, Span: span}}}
	if condition.Kind != ExprCall || !slices.Contains(comparisons, condition.Text) {
		return selectFrom(nil, columns...)
	}
	var compared []Column
	for i, arg := range condition.Args {
		if arg.Kind != ExprSubquery || arg.Use != OneValue {
			continue
		}
		name := Name{Text: "value " + strconv.Itoa(i+1), Span: arg.Span}
		compared = append(compared, Column{Expr: arg, As: name})
		condition.Args[i] = &Expr{Kind: ExprName, Path: []Name{name}, Span: arg.Span}
		columns = append(columns, Column{Expr: condition.Args[i]})
	}
	if compared == nil {
		return selectFrom(nil, columns...)
	}
	return selectFrom(&Table{Query: selectFrom(nil, compared...), Span: span}, columns...)
}

// selectFrom returns a query with no other clauses. The table may be nil.
func selectFrom(table *Table, columns ...Column) *Select {
	block := &Block{Columns: columns, Span: columns[0].Expr.Span}
	if table != nil {
		block.From = []Join{{Kind: Inner, Table: table}}
	}
	return &Select{Terms: []Term{{Block: block, Span: block.Span}}}
}
