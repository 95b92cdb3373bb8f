package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// DrawRecurrence returns a co-group with STATE or SPLIT WHEN, which only PQL runs.
func DrawRecurrence(seed uint64, tables []Table) Query {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	base := pick(g, tables...)
	table := g.aliased(base.relation())
	s := table.scope.of("blxs")
	if g.IntN(3) == 0 {
		columns := fmt.Sprintf("first(id) AS a, last(id) AS z, prev(id) AS p, first(%s) AS f, prev(%s) AS q", g.value(s, "ls", 1).sql, g.value(s, "ls", 1).sql)
		return Query{Ordered: true, PQL: fmt.Sprintf("FROM %s GROUP BY %s ORDER BY id SPLIT WHEN id - prev(id) > %d OR %s EMIT %s FOR EACH %s",
			table.sql, pick(g, "k", "b", "s"), g.IntN(20), g.condition(s, 1), columns, pick(g, "a1", "GROUP"))}
	}
	for range 3 { // so that they are read about as often as fields
		s = append(s, column{sql: "whole", kind: kindLong}, column{sql: "part", kind: kindDouble}, column{sql: "flag", kind: kindBool})
	}
	// The numbers are kept small, so that none overflows.
	sets := []string{
		fmt.Sprintf("whole = (%s + %s) %% 1000", g.value(s, "l", 3).sql, g.value(s, "l", 3).sql),
		fmt.Sprintf("part = greatest(-1000, least(1000, %s - %s))", g.value(s, "x", 3).sql, g.value(s, "x", 3).sql),
		"flag = " + g.condition(s, 3),
	}
	g.Shuffle(len(sets), func(i, j int) { sets[i], sets[j] = sets[j], sets[i] })
	return Query{Ordered: true, PQL: fmt.Sprintf(
		"FROM %s GROUP BY %s ORDER BY id STATE (whole long DEFAULT 0, part double, flag boolean DEFAULT false) SET %s FOR EACH a1 EMIT id, whole, part, flag FOR EACH a1",
		table.sql, pick(g, "k", "b", "s"), strings.Join(sets, ", "))}
}
