package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Query is one query in two dialects.
type Query struct {
	PQL, DuckDB string
	// Ordered is set if the order of its rows is defined.
	Ordered bool
}

// Draw returns the query of a seed. None of its steps is expected to give more than mostRows.
func Draw(seed uint64, tables []Table, mostRows int) Query {
	draw := func(forDuckDB bool) (string, bool) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), tables: tables, mostRows: mostRows, forDuckDB: forDuckDB}
		return g.statement()
	}
	var q Query
	q.PQL, q.Ordered = draw(false)
	q.DuckDB, _ = draw(true)
	return q
}

type generator struct {
	*rand.Rand
	tables              []Table
	named               []relation // by WITH
	mostRows            int
	aliases, mostTables int
	forDuckDB           bool // it must not change what is drawn
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(p float64) bool { return g.Float64() < p }

func (g *generator) maybe(p float64, text string) string {
	if g.chance(p) {
		return text
	}
	return ""
}

// isLarge reports whether the query has so many tables that it should gain few more.
func (g *generator) isLarge() bool { return g.aliases >= g.mostTables }

// relation is a query, or what follows FROM.
type relation struct {
	sql   string
	scope scope
	rows  int // at most, more or less
}

func (g *generator) statement() (text string, ordered bool) {
	g.mostTables = pick(g, 2, 3, 4, 6, 8)
	var with []string
	for range pick(g, 0, 0, 0, 1, 2) {
		named := g.query(0, true)
		name := fmt.Sprint("w", len(with))
		with = append(with, name+" AS ("+named.sql+")")
		g.named = append(g.named, relation{name, named.scope, named.rows})
		g.mostTables++
	}
	if with != nil {
		text = "WITH " + strings.Join(with, ", ") + " "
	}
	ordered = g.chance(0.35)
	query := g.query(pick(g, 0, 1, 1, 2), ordered)
	if ordered {
		query = g.sorted(query, 0.6)
	}
	return text + query.sql, ordered
}

// sorted orders a query by all its columns, and may limit it.
func (g *generator) sorted(query relation, limited float64) relation {
	var items []string
	for _, i := range g.Perm(len(query.scope)) {
		items = append(items, query.scope[i].sql+g.direction())
	}
	query.sql += " ORDER BY " + strings.Join(items, ", ")
	limit := pick(g, 0, 1, 5, 50, 2000)
	if g.chance(limited) {
		query.sql = fmt.Sprint(query.sql, " LIMIT ", limit, g.maybe(0.3, " OFFSET 3"))
		query.rows = min(query.rows, limit)
	}
	return query
}

// table draws a table, a named query or a subquery, and gives it an alias.
func (g *generator) table(depth int) relation {
	table := pick(g, g.tables...).relation()
	switch {
	case g.named != nil && g.chance(0.5):
		table = pick(g, g.named...)
	case depth > 0 && !g.isLarge() && g.chance(0.6):
		table = g.query(depth-1, true)
		if g.chance(0.15) {
			table = g.sorted(table, 1)
		}
		table.sql = "(" + table.sql + ")"
	}
	return g.aliased(table)
}

func (g *generator) aliased(table relation) relation {
	g.aliases++
	alias := fmt.Sprint("a", g.aliases)
	table.sql += " AS " + alias
	table.scope = slices.Clone(table.scope)
	for i := range table.scope {
		table.scope[i].sql = alias + "." + table.scope[i].sql
	}
	return table
}

// query draws a SELECT or a set operation, whose columns are c0, c1 and so on.
func (g *generator) query(depth int, exact bool) relation {
	if !g.isLarge() && g.chance(0.2) {
		return g.setOperation(depth)
	}
	if !g.isLarge() && g.isSmall() && g.chance(0.03) {
		return g.joinMany()
	}
	from := g.from(depth)
	where := g.maybe(0.55, " WHERE "+g.condition(from.scope, 2))
	var columns []column
	for range 1 + g.IntN(4) {
		columns = append(columns, g.value(from.scope, allKinds, 2))
	}
	var distinct, rest string
	switch g.IntN(10) {
	case 0, 1, 2:
		columns, rest = g.grouping(from.scope, exact)
	case 3, 4:
		columns, rest = g.windows(from.scope, exact)
	case 5:
		distinct = "DISTINCT "
	case 6:
		if from.rows*3 < g.mostRows {
			columns = append(columns, column{sql: fmt.Sprintf("unnest(split(%s, '%s'))", g.column(from.scope, "s").sql, pick(g, " ", "b")), kind: kindString})
			from.rows *= 3
		}
	}
	return selectOf(distinct, columns, from.sql+where+rest, from.rows)
}

func selectOf(distinct string, columns []column, rest string, rows int) relation {
	items := make([]string, len(columns))
	named := slices.Clone(columns)
	for i, c := range columns {
		named[i].sql = fmt.Sprint("c", i)
		items[i] = c.sql + " AS " + named[i].sql
	}
	return relation{"SELECT " + distinct + strings.Join(items, ", ") + " FROM " + rest, named, rows}
}

func (g *generator) grouping(s scope, exact bool) (columns []column, clauses string) {
	var ordinals []string
	for i := range pick(g, 0, 1, 1, 2, 3) {
		columns = append(columns, g.value(s, allKinds, 1))
		ordinals = append(ordinals, fmt.Sprint(i+1))
	}
	if ordinals != nil {
		clauses = " GROUP BY " + strings.Join(ordinals, ", ")
	}
	if len(s) >= 2 && g.chance(0.15) {
		order := g.Perm(len(s))
		columns = []column{s[order[0]], s[order[1]]}
		clauses = fmt.Sprintf(" GROUP BY "+pick(g, "ROLLUP (%s, %s)", "CUBE (%s, %s)", "%s, ROLLUP (%s)", "GROUPING SETS (%s, %s, ())"), columns[0].sql, columns[1].sql)
		columns = append(columns, column{sql: "grouping(" + texts(columns) + ")", kind: kindLong})
	}
	for range 1 + g.IntN(3) {
		columns = append(columns, g.aggregate(s, wholeGroup, exact))
	}
	having := g.aggregate(s, wholeGroup, true)
	return columns, clauses + g.maybe(0.25, fmt.Sprintf(" HAVING %s %s %s", having.sql, g.comparison(), g.constant(having.kind).sql))
}

// windows reads only a few columns, so that ordering by all of those is cheap.
func (g *generator) windows(s scope, exact bool) (columns []column, qualify string) {
	var few scope
	for _, i := range g.Perm(len(s))[:min(len(s), 2+g.IntN(3))] {
		few = append(few, s[i])
	}
	columns = slices.Clone(few)
	// Of rows that tie, either may get which value, so there is only one such call.
	columns = append(columns, g.window(few, exact))
	partition := "PARTITION BY " + few[0].sql
	switch g.IntN(8) {
	case 0:
		return few, fmt.Sprintf(" QUALIFY row_number() OVER (%s ORDER BY %s%s) <= %d", partition, texts(few), g.direction(), 1+g.IntN(3))
	case 1:
		qualify = fmt.Sprintf(" QUALIFY rank() OVER (%s ORDER BY %s%s) <= 2", partition, few[len(few)-1].sql, g.direction())
	case 2, 3:
		total := g.aggregate(few, wholeGroup, exact)
		columns = append(columns, column{sql: total.sql + " OVER (" + partition + ")", kind: total.kind})
	}
	return columns, qualify
}

func (g *generator) setOperation(depth int) relation {
	all := g.query(depth, true)
	all.scope = slices.Clone(all.scope)
	if g.chance(0.2) {
		all.sql = "(" + all.sql + ")"
	}
	for range pick(g, 1, 1, 2) {
		from := g.from(depth)
		var columns []column
		for i, c := range all.scope {
			columns = append(columns, g.value(from.scope, string(c.kind), 1))
			all.scope[i].distinct = min(c.distinct, columns[i].distinct)
		}
		operator := pick(g, "UNION ALL", "UNION ALL", "UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL")
		branch := selectOf("", columns, from.sql+g.maybe(0.4, " WHERE "+g.condition(from.scope, 1)), from.rows)
		all.sql += " " + operator + " " + branch.sql
		all.rows += branch.rows
	}
	return all
}
