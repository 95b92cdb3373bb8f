package optimize_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// row has a constant for each column.
type row = logical.Substitution

// folded saves time, since the same few constants are compared again and again.
var folded expr.Map[*expr.Expr]

func valueIn(r row, e *expr.Expr) *expr.Expr {
	e = r.In(e)
	value, ok := folded.Get(e)
	if !ok {
		value = expr.Fold(e)
		folded.Add(e, value)
	}
	return value
}

func holds(r row, conditions []*expr.Expr) bool {
	return !slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return !valueIn(r, e).IsTrue() })
}

// extend returns r with more columns, which hold some expressions over another row.
func extend(r row, columns []logical.Column, exprs []*expr.Expr, over row) row {
	r = maps.Clone(r)
	for i, column := range columns {
		r[column.Index] = valueIn(over, exprs[i])
	}
	return r
}

func textOf(r row, exprs []*expr.Expr) string { return fmt.Sprint(logical.Each(exprs, r.In)) }

// interpret computes a node's rows by nested loops. Each has the columns of outer too.
func interpret(node logical.Node, outer row) (rows []row) {
	switch node := node.(type) {
	case *logical.Values:
		for _, exprs := range node.Rows {
			rows = append(rows, extend(outer, node.Own, exprs, outer))
		}
	case *logical.SharedScan:
		for _, r := range interpret(node.Shared.Root, row{}) {
			rows = append(rows, extend(outer, node.Own, node.Sources, r))
		}
	case *logical.Union:
		for _, branch := range node.Branches {
			for _, r := range interpret(branch.Input, outer) {
				rows = append(rows, extend(outer, node.Own, branch.Exprs, r))
			}
		}
	case *logical.Project:
		for _, r := range interpret(node.Input, outer) {
			rows = append(rows, extend(r, logical.At(node.Defines()), logical.At(node.Exprs()), r))
		}
	case *logical.Aggregate: // with no calls
		groups := map[string]row{}
		for _, r := range interpret(node.Input, outer) {
			group := extend(outer, node.KeyColumns(), node.KeyExprs(), r)
			groups[textOf(group, node.KeyColumns())] = group
		}
		rows = slices.Collect(maps.Values(groups))
	case *logical.Filter:
		rows = slices.DeleteFunc(interpret(node.Input, outer), func(r row) bool { return !holds(r, node.Conditions) })
	case *logical.Limit:
		rows = interpret(node.Input, outer)
		rows = rows[:min(len(rows), int(node.Count))]
	case *logical.Join:
		for _, left := range interpret(node.Left, outer) {
			rows = append(rows, joinRow(node, left)...)
		}
	default:
		panic(fmt.Sprintf("the model has no %T", node))
	}
	return rows
}

// joinRow returns what a join, other than a full one, yields for one left row.
func joinRow(join *logical.Join, left row) []row {
	var pairs []row
	mark := expr.Bool(false)
	for _, pair := range interpret(&logical.Filter{Input: join.Right, Conditions: join.Conditions}, left) {
		if holds(pair, join.Tests) {
			pairs = append(pairs, pair)
		} else if valueIn(pair, expr.All(join.Tests)).IsNull() {
			mark = expr.Null(types.Bool)
		}
	}
	if pairs != nil {
		mark = expr.Bool(true)
	}
	switch kind := join.Kind; {
	case kind == logical.Mark:
		return []row{extend(left, []logical.Column{join.Mark}, []*expr.Expr{mark}, nil)}
	case kind == logical.Left && pairs == nil:
		columns := join.Right.Columns()
		return []row{extend(left, columns, logical.Each(columns, func(c logical.Column) *expr.Expr { return expr.Null(c.Type) }), nil)}
	case kind.YieldsPairs():
		return pairs
	case !mark.IsNull() && mark.IsTrue() == (kind == logical.Semi):
		return []row{left}
	}
	return nil
}

func resultOf(plan *logical.Plan) []string {
	return logical.Each(interpret(plan.Root, row{}), func(r row) string { return textOf(r, plan.Outputs[0].Columns) })
}

// drawJoins returns a query of joins and subqueries over a few small numbers and NULLs.
func drawJoins(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	table := func(number int) string {
		rows := "(1, 2)"
		for range 3 {
			rows += fmt.Sprintf(", (%s, %s)", pick("1", "2", "3", "NULL"), pick("1", "2", "3", "NULL"))
		}
		return fmt.Sprintf("(VALUES %s) AS t%d(a, b)", rows, number)
	}
	column := func(table int) string { return fmt.Sprintf("t%d.%s", table, pick("a", "b")) }
	// condition compares a column of one table with a constant, or with a column of one of the first few.
	condition := func(table, among int) string {
		simple := func() string {
			other := column(random.IntN(among))
			return column(table) + pick(" = "+other, " = "+other, " <= "+other, " < 3", " IS NULL")
		}
		return pick(simple(), simple(), "("+simple()+" OR "+simple()+")", "("+simple()+" AND "+simple()+" OR "+simple()+")")
	}
	from := table(0)
	for i := 1; i < 3; i++ {
		from += fmt.Sprintf(" %s JOIN %s ON %s", pick("", "", "LEFT", "RIGHT"), table(i), condition(i, i))
	}
	subquery := fmt.Sprintf("(SELECT %s%s FROM %s WHERE %s)", pick("", "DISTINCT "), column(3), table(3), condition(3, 3))
	test := pick("EXISTS ", "NOT EXISTS ", column(0)+" IN ", column(1)+" NOT IN ") + subquery
	return fmt.Sprintf("SELECT t0.a, t1.b, %s FROM %s WHERE %s %s %s", column(2), from, condition(random.IntN(3), 3), pick("AND", "AND", "OR"), test)
}

func TestRulesKeepTheRowsOfNestedLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	rules := map[string]bool{}
	for range 60 {
		query := drawJoins(random)
		plan := optimized(t, query)
		require.ElementsMatch(t, resultOf(bound(t, query)), resultOf(plan), query)
		for _, rule := range plan.Rules {
			rules[rule] = true
		}
	}
	require.Subset(t, slices.Collect(maps.Keys(rules)), []string{"decorrelate", "expand null-aware joins", "order joins", "outer join to inner", "OR join to union", "infer transitive filters"})
}
