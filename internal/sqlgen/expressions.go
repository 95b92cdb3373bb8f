package sqlgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// column is an expression, with what the generator must know to use it.
type column struct {
	sql      string
	kind     kind
	distinct int // about so many values, which bounds the rows of a join
}

// scope is the columns that an expression may read.
type scope []column

func (s scope) of(kinds string) scope {
	return slices.DeleteFunc(slices.Clone(s), func(c column) bool { return !strings.Contains(kinds, string(c.kind)) })
}

var constants = map[kind][]string{
	kindBool:      {"true", "false"},
	kindInt:       {"2", "0", "-3", "7"},
	kindLong:      {"1", "3", "20", "8589934592"},
	kindFloat:     {"1::real"},
	kindDouble:    {"0.25::double", "2::double"},
	kindDecimal:   {"2.50", "1.00"},
	kindString:    {"'ab'", "''", "'a b'", "'a longer text than any other'"},
	kindDate:      {"DATE '2024-02-29'", "DATE '2024-01-31'"},
	kindTimestamp: {"TIMESTAMP '2024-02-29 00:30:00'"},
}

// comparableWith returns the kinds that one compares with.
func comparableWith(k kind) string {
	if strings.Contains(numbers, string(k)) {
		return numbers
	}
	return string(k)
}

func (g *generator) constant(k kind) column { return column{sql: pick(g, constants[k]...), kind: k} }

// column picks one of some kinds, or a constant if there is none.
func (g *generator) column(s scope, kinds string) column {
	if fitting := s.of(kinds); len(fitting) > 0 {
		return pick(g, fitting...)
	}
	return g.constant(kind(kinds[0]))
}

// value draws an expression of one of some kinds. It is most often a column.
func (g *generator) value(s scope, kinds string, depth int) column {
	c := g.column(s, kinds)
	if depth <= 0 || g.chance(0.6) {
		return c
	}
	alike := func() string { return g.value(s, string(c.kind), depth-1).sql }
	made := func(format string, args ...any) column {
		return column{sql: fmt.Sprintf(format, args...), kind: c.kind}
	}
	if depth > 1 && !g.isLarge() && g.chance(0.25) {
		return g.scalarSubquery(s, c.kind)
	}
	switch g.IntN(9) {
	case 8:
		return made("CASE %s WHEN %s THEN %s WHEN %s THEN %s END", c.sql, alike(), alike(), g.constant(c.kind).sql, alike())
	case 0:
		return made("CASE WHEN %s THEN %s%s END", g.condition(s, depth-1), c.sql, g.maybe(0.7, " ELSE "+alike()))
	case 1:
		return made("coalesce(%s, %s)", c.sql, alike())
	case 2:
		return made("%s(%s, %s)", pick(g, "nullif", "least", "greatest"), c.sql, alike())
	case 3:
		return g.constant(c.kind)
	}
	switch c.kind {
	case kindBool:
		return made("%s", g.condition(s, depth-1))
	case kindInt, kindLong:
		return pick(g, made("(%s %s %s)", c.sql, pick(g, "+", "-"), alike()), made("(%s %s %d)", c.sql, pick(g, "%", "//", "*"), 2+g.IntN(2)),
			made("length(%s)", g.column(s, "s").sql), made("year(%s)", g.column(s, "dt").sql), made("abs(%s)", c.sql))
	case kindDouble, kindDecimal:
		return pick(g, made("(%s %s %s)", c.sql, pick(g, "+", "-"), alike()), made("(%s * %s)", c.sql, pick(g, constants[kindInt]...)))
	case kindString:
		return pick(g, made("upper(%s)", c.sql), made("(%s || %s)", c.sql, alike()), made("substr(%s, %d, 2)", c.sql, 1+g.IntN(3)),
			made("(%s)::varchar", g.column(s, "ildb").sql), made("regexp_replace(%s, '^a( |b)', 'z')", c.sql))
	case kindDate:
		return made("(%s)::date", g.column(s, "t").sql)
	case kindTimestamp:
		return made("(%s + INTERVAL %d %s)", c.sql, 1+g.IntN(2), pick(g, "HOUR", "DAY", "MONTH"))
	}
	return c
}

func (g *generator) comparison() string {
	return pick(g, "=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
}

// condition draws one in parentheses.
func (g *generator) condition(s scope, depth int) string {
	left := g.value(s, allKinds, depth-1)
	not := g.maybe(0.3, "NOT ")
	constant := func() string { return g.constant(left.kind).sql }
	switch n := g.IntN(20); {
	case n < 4 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.condition(s, depth-1), pick(g, "AND", "OR"), g.condition(s, depth-1))
	case n < 5 && depth > 0:
		return "(NOT " + g.condition(s, depth-1) + ")"
	case n < 7:
		return fmt.Sprintf("(%s IS %sNULL)", left.sql, not)
	case n < 9:
		choices := []string{constant(), pick(g, constant(), constant(), "NULL")}
		for i := 0; left.kind == kindLong && g.chance(0.9); i++ {
			choices = append(choices, fmt.Sprint(i*i))
		}
		return fmt.Sprintf("(%s %sIN (%s))", left.sql, not, strings.Join(choices, ", "))
	case n < 10:
		return fmt.Sprintf("(%s %sBETWEEN %s AND %s)", left.sql, not, constant(), g.value(s, comparableWith(left.kind), 0).sql)
	case n < 11:
		return fmt.Sprintf("(%s %sLIKE '%s')", g.column(s, "s").sql, not, pick(g, "a%", "%b", "%long%any%", "_", "a_b"))
	case n < 13 && depth > 1 && !g.isLarge():
		return g.subqueryCondition(s, pick(g, left, g.column(s, "s"), g.column(s, "l")))
	case n < 16:
		return fmt.Sprintf("(%s %s %s)", left.sql, g.comparison(), g.value(s, comparableWith(left.kind), depth-1).sql)
	}
	return fmt.Sprintf("(%s %s %s)", left.sql, g.comparison(), constant())
}

// frameUse says where an aggregate stands, since not all can slide.
type frameUse int

const (
	wholeGroup frameUse = iota
	runningFrame
	slidingFrame
)

// aggregate draws one. If it need not be exact, its last digits may differ between engines.
func (g *generator) aggregate(s scope, use frameUse, exact bool) column {
	number, anything := g.value(s, numbers, 1), g.value(s, allKinds, 1)
	call := func(k kind, format string, args ...any) column {
		return column{sql: fmt.Sprintf(format, args...), kind: k}
	}
	total := number.kind
	if total == kindInt {
		total = kindLong
	}
	calls := []column{
		call(kindLong, "count(*)"), call(kindLong, "count(%s)", anything.sql), call(total, "sum(%s)", number.sql),
		call(anything.kind, "min(%s)", anything.sql), call(anything.kind, "max(%s)", anything.sql),
		call(kindBool, "%s(%s)", pick(g, "bool_and", "bool_or"), g.value(s, "b", 1).sql),
		call(anything.kind, "%s(%s, %[2]s)", pick(g, "arg_min", "arg_max"), anything.sql),
	}
	if g.chance(0.5) { // of so few values that neither the order of the rows nor another engine's sketch can show
		flag := g.column(s, "il").sql + " > 2"
		calls = append(calls, call(kindBool, "mode(nullif(%s, false))", flag), call(kindLong, "approx_count_distinct(%s)", flag))
	}
	if use != slidingFrame || g.chance(0.3) {
		calls = append(calls, call(kindLong, "count(DISTINCT %s)", anything.sql), call(total, "sum(DISTINCT %s)", number.sql))
	}
	if use == wholeGroup || g.isSmall() && g.chance(0.3) {
		calls = append(calls, call(kindDouble, "median(%s)", g.column(s, "ilx").sql))
	}
	if !exact {
		calls = append(calls, call(kindDouble, "avg(%s)", number.sql), call(kindDouble, "stddev(%s)", g.column(s, "if").sql))
	}
	c := pick(g, calls...)
	c.sql += g.maybe(0.15, " FILTER (WHERE "+g.condition(s, 1)+")")
	return c
}

func (g *generator) direction() string {
	return pick(g, "", " DESC") + pick(g, "", "", " NULLS FIRST", " NULLS LAST")
}

// window draws a call with OVER. Rows that tie in its order differ in nothing that the scope has.
func (g *generator) window(s scope, exact bool) column {
	rest := slices.Clone(s)
	g.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	// No key comes twice: DuckDB 1.5 then takes the window for another one.
	keys := min(g.IntN(3), len(rest)-1)
	first := rest[keys]
	partition := ""
	if keys > 0 {
		partition = "PARTITION BY " + texts(rest[:keys])
	}
	peers := partition + " ORDER BY " + first.sql + g.direction()
	total := peers
	for _, c := range rest[keys+1:] {
		total += ", " + c.sql
	}
	over := func(c column, window ...string) column {
		return column{sql: c.sql + " OVER (" + strings.Join(window, " ") + ")", kind: c.kind}
	}
	arg := g.column(s, allKinds)
	rows := g.frame("ROWS", func(n int) string { return fmt.Sprint(n * pick(g, 1, 1, 9)) })
	switch n := g.IntN(10); {
	case n < 2:
		if !exact && g.chance(0.3) {
			return over(column{sql: pick(g, "percent_rank()", "cume_dist()"), kind: kindDouble}, peers)
		}
		if g.chance(0.2) {
			return over(column{sql: fmt.Sprintf("ntile(%d)", pick(g, 1, 3, 50)), kind: kindLong}, total)
		}
		return over(column{sql: pick(g, "rank()", "dense_rank()"), kind: kindLong}, peers)
	case n < 3:
		return over(column{sql: fmt.Sprintf("%s(%s%s)", pick(g, "lag", "lead"), arg.sql, pick(g, "", ", 2", ", 1, "+g.constant(arg.kind).sql)), kind: arg.kind}, total)
	case n < 4:
		return over(column{sql: fmt.Sprintf(pick(g, "first_value(%s%s)", "last_value(%s%s)", "nth_value(%s, 2%s)"), arg.sql, g.maybe(0.3, " IGNORE NULLS")), kind: arg.kind}, total, g.maybe(0.8, rows))
	case n < 5:
		return over(g.aggregate(s, wholeGroup, exact), partition)
	case n < 6:
		return over(g.aggregate(s, runningFrame, exact), peers)
	case n < 7 && g.isSmall() && g.chance(0.5):
		return over(g.aggregate(s, slidingFrame, exact), peers, g.frame("GROUPS", strconv.Itoa))
	case n < 8 && strings.Contains("dt", string(first.kind)):
		unit := pick(g, "DAY", "MONTH")
		return over(g.aggregate(s, slidingFrame, exact), peers, g.frame("RANGE", func(n int) string { return fmt.Sprintf("INTERVAL %d %s", n, unit) }))
	case n < 8 && strings.Contains(numbers, string(first.kind)):
		return over(g.aggregate(s, slidingFrame, exact), peers, g.frame("RANGE", strconv.Itoa))
	}
	return over(g.aggregate(s, slidingFrame, exact), total, rows)
}

func (g *generator) frame(unit string, offset func(n int) string) string {
	edges := []string{
		"UNBOUNDED PRECEDING", offset(10) + " PRECEDING", offset(1) + " PRECEDING", "CURRENT ROW",
		offset(1) + " FOLLOWING", offset(10) + " FOLLOWING", "UNBOUNDED FOLLOWING",
	}
	start := g.IntN(len(edges) - 1)
	return fmt.Sprintf("%s BETWEEN %s AND %s", unit, edges[start], pick(g, edges[max(start, 1):]...))
}

func texts(columns []column) string {
	all := make([]string, len(columns))
	for i, c := range columns {
		all[i] = c.sql
	}
	return strings.Join(all, ", ")
}
