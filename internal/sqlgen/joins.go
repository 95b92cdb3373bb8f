package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// from draws one table, or several that are joined.
func (g *generator) from(depth int) relation {
	all := g.table(depth)
	for range pick(g, 0, 0, 0, 1, 1, 2, 3) {
		switch {
		case g.isLarge():
		case g.chance(0.07):
			all = g.joinLateral(all)
		case g.chance(0.1):
			all = g.joinTotals(all)
		default:
			all = g.join(all, g.table(depth))
		}
	}
	return all
}

// join returns left alone if the result would be too large.
func (g *generator) join(left, right relation) relation {
	both := slices.Concat(left.scope, right.scope)
	pairs := left.rows * right.rows
	on, rows := g.equality(left, right)
	kind := pick(g, "", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
	switch n := g.IntN(12); {
	case n == 0 && len(right.scope.of("l")) > 0 && strings.HasSuffix(right.scope[0].sql, ".id") && pairs <= 10*g.mostRows:
		return g.asOf(left, right)
	case pairs > g.mostRows:
	case n < 3:
		on = g.inequality(left.scope, right.scope) + g.maybe(0.5, " AND "+g.inequality(left.scope, right.scope))
		rows = pairs
	case n < 4:
		other, _ := g.equality(left, right)
		on = fmt.Sprintf("(%s OR %s%s)", on, other, g.maybe(0.5, " AND "+g.condition(both, 1)))
		rows = pairs
	case n < 5:
		on = strings.Replace(on, " = ", " IS NOT DISTINCT FROM ", 1)
		rows = pairs
	case n < 6:
		return relation{left.sql + " CROSS JOIN " + right.sql, both, pairs}
	}
	if rows > g.mostRows {
		return left
	}
	if g.chance(0.2) {
		second, _ := g.equality(left, right)
		on += " AND " + second
	}
	on += g.maybe(0.3, " AND "+g.condition(both, 1))
	joined := relation{fmt.Sprintf("%s %s JOIN %s ON %s", left.sql, kind, right.sql, on), both, max(rows, left.rows, right.rows)}
	if kind == "SEMI" || kind == "ANTI" {
		joined.scope, joined.rows = left.scope, left.rows
	}
	return joined
}

// equality draws one between the sides, and tries for one that gives few enough rows.
func (g *generator) equality(left, right relation) (on string, rows int) {
	for range 30 {
		a := g.column(left.scope, allKinds)
		b := g.column(right.scope, comparableWith(a.kind))
		on = a.sql + " = " + b.sql
		rows = left.rows * right.rows / max(1, a.distinct, b.distinct)
		if rows <= g.mostRows {
			break
		}
	}
	return on, rows
}

func (g *generator) inequality(left, right scope) string {
	a := g.column(left, allKinds)
	return a.sql + pick(g, " < ", " <= ", " > ", " >= ") + g.column(right, comparableWith(a.kind)).sql
}

// asOf joins on the right side's id, so that none of its rows tie.
func (g *generator) asOf(left, right relation) relation {
	both := slices.Concat(left.scope, right.scope)
	id := right.scope[0].sql
	key, _ := g.equality(left, right)
	operator := pick(g, ">=", ">", "<=", "<")
	kind := pick(g, "", "LEFT")
	time := g.column(left.scope, integers)
	if time.distinct == 0 {
		return left
	}
	on := fmt.Sprintf("%s%s %s %s%s", g.maybe(0.7, key+" AND "), time.sql, operator, id, g.maybe(0.3, " AND "+g.condition(right.scope, 0)))
	joined := relation{fmt.Sprintf("%s ASOF %s JOIN %s ON %s", left.sql, kind, right.sql, on), both, left.rows}
	if g.forDuckDB { // its own ASOF JOIN matches rows whose inequality is NULL, so it is given the definition
		alias, _, _ := strings.Cut(id, ".")
		direction := map[byte]string{'>': "DESC", '<': "ASC"}[operator[0]]
		joined.sql = fmt.Sprintf("%s %s JOIN LATERAL (FROM %s WHERE %s ORDER BY %s %s LIMIT 1) AS %s ON true", left.sql, kind, right.sql, on, id, direction, alias)
	}
	return joined
}

// joinTotals joins a grouping on its key, so that no row is repeated.
func (g *generator) joinTotals(left relation) relation {
	inner := g.table(0)
	key := g.column(left.scope, allKinds)
	columns := []column{g.column(inner.scope, string(key.kind)), g.aggregate(inner.scope, wholeGroup, true)}
	totals := selectOf("", columns, inner.sql+" GROUP BY 1", inner.rows)
	totals.sql = "(" + totals.sql + ")"
	totals = g.aliased(totals)
	text := fmt.Sprintf("%s %s JOIN %s ON %s = %s", left.sql, pick(g, "", "LEFT"), totals.sql, key.sql, totals.scope[0].sql)
	return relation{text, slices.Concat(left.scope, totals.scope), left.rows}
}
