package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// isSmall reports whether the tables are so small that work may grow with the square of their rows.
func (g *generator) isSmall() bool {
	return !slices.ContainsFunc(g.tables, func(t Table) bool { return t.Rows > 1000 })
}

// correlated draws what follows FROM in a subquery, whose condition may read the scope around it.
func (g *generator) correlated(outer scope) (from relation) {
	from = g.from(0)
	var conditions []string
	if g.chance(0.5) {
		conditions = append(conditions, g.condition(from.scope, 1))
	}
	// The distinct outer values may each meet every inner row.
	outer = slices.DeleteFunc(slices.Clone(outer), func(c column) bool { return c.distinct == 0 || c.distinct*from.rows > g.mostRows })
	if len(outer) > 0 && g.chance(0.7) {
		outer = scope{pick(g, outer...), pick(g, outer...)}
		if outer[0].distinct*outer[1].distinct*from.rows > 4*g.mostRows {
			outer = outer[:1]
		}
		for _, c := range outer[:1+g.IntN(len(outer))] {
			compared := fmt.Sprintf("%s %s %s", g.column(from.scope, comparableWith(c.kind)).sql, pick(g, "=", "=", g.comparison()), c.sql)
			conditions = append(conditions, pick(g, compared, compared, compared, g.condition(slices.Concat(outer, outer, from.scope), pick(g, 1, 2))))
		}
	}
	if conditions != nil {
		from.sql += " WHERE " + strings.Join(conditions, pick(g, " AND ", " AND ", " AND ", " OR "))
	}
	return from
}

// scalarSubquery draws one that has at most one row.
func (g *generator) scalarSubquery(outer scope, k kind) column {
	from := g.correlated(outer)
	value := g.column(from.scope, string(k)).sql
	text := pick(g,
		fmt.Sprintf("%s(%s) FROM %s", pick(g, "min", "max"), value, from.sql),
		fmt.Sprintf("max(%s) FROM %s HAVING count(*) %s 2", value, from.sql, g.comparison()),
		fmt.Sprintf("%s FROM %s ORDER BY 1%s LIMIT 1%s", value, from.sql, g.direction(), g.maybe(0.3, " OFFSET 1")))
	if !strings.Contains(value, ".") || k == kindLong && g.chance(0.5) { // an aggregate of a constant might be the outer query's
		if k != kindLong {
			return g.constant(k)
		}
		text = "count(*) FROM " + from.sql
	}
	return column{sql: "(SELECT " + text + ")", kind: k}
}

func (g *generator) subqueryCondition(outer scope, left column) string {
	if g.chance(0.25) {
		return fmt.Sprintf("(%s %s %s)", left.sql, g.comparison(), g.scalarSubquery(outer, left.kind).sql)
	}
	from := g.correlated(outer)
	query := fmt.Sprintf("SELECT %s%s FROM %s", g.maybe(0.1, "DISTINCT "), g.column(from.scope, string(left.kind)).sql, from.sql)
	if g.chance(0.1) {
		other := g.correlated(outer)
		query += fmt.Sprintf(" %s SELECT %s FROM %s", pick(g, "UNION", "UNION ALL", "EXCEPT", "INTERSECT"), g.column(other.scope, string(left.kind)).sql, other.sql)
	}
	not := g.maybe(0.4, "NOT ")
	switch {
	case g.chance(0.35):
		return fmt.Sprintf("(%sEXISTS (%s))", not, query)
	case g.chance(0.3) && g.isSmall():
		return fmt.Sprintf("(%s %s %s (%s))", left.sql, pick(g, "=", "<>", "<", ">="), pick(g, "ANY", "ALL"), query)
	default:
		return fmt.Sprintf("(%s %sIN (%s))", left.sql, not, query)
	}
}

// joinLateral joins a subquery of a few rows for each left one.
func (g *generator) joinLateral(left relation) relation {
	from := g.correlated(left.scope)
	var query relation
	if g.chance(0.5) {
		query = selectOf("", []column{g.aggregate(from.scope, wholeGroup, true), {sql: "count(*)", kind: kindLong}}, from.sql, 1)
	} else {
		query = g.sorted(selectOf("", []column{g.column(from.scope, allKinds), g.column(from.scope, allKinds)}, from.sql, 2), 0)
		query.sql += " LIMIT 2"
	}
	if 2*left.rows > g.mostRows {
		return left
	}
	query.sql = "LATERAL (" + query.sql + ")"
	query = g.aliased(query)
	return relation{fmt.Sprintf("%s %s JOIN %s ON true", left.sql, pick(g, "", "LEFT"), query.sql), slices.Concat(left.scope, query.scope), left.rows * query.rows}
}

// joinMany joins up to twenty tables by their ids, in a shuffled FROM list.
func (g *generator) joinMany() relation {
	var all relation
	var tables, conditions, ids []string
	for i := range 4 + g.IntN(17) {
		base := pick(g, g.tables...)
		if base.Rows == 0 {
			continue
		}
		table := g.aliased(base.relation())
		if len(ids) > 0 {
			conditions = append(conditions, table.scope[0].sql+" = "+pick(g, ids...))
		}
		ids = append(ids, table.scope[0].sql, table.scope[i%2].sql)
		tables = append(tables, table.sql)
		all.scope = append(all.scope, table.scope...)
		all.rows = max(all.rows, base.Rows)
	}
	g.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
	columns := []column{g.column(all.scope, allKinds), g.column(all.scope, allKinds), g.value(all.scope, allKinds, 1)}
	conditions = append(conditions, g.condition(all.scope, 1))
	return selectOf("", columns, cmp.Or(strings.Join(tables, ", "), "(SELECT 1) AS one")+" WHERE "+strings.Join(conditions, " AND "), all.rows)
}
