package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// DrawRecurrence returns a co-group whose variables are set from each other, row after row. DuckDB has no such query.
func DrawRecurrence(seed uint64, tables []Table) Query {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	base := pick(g, tables...)
	table := g.aliased(relation{base.Name, base.columns(), base.Rows})
	s := table.scope.of("blxs")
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
