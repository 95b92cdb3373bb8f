package enginetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// generator makes a random co-group twice over: as a script with its files, and as a model.
type generator struct {
	*rand.Rand
	model
	inputs  int
	reverse bool
	texts   map[string]string
	rows    []modelRow
	types   map[string]string
}

var modelFields = []string{"k0", "k1", "k2", "t", "n", "s", "same"}

func pickFrom[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) value(typ string, spread int, nullable bool) any {
	n := g.IntN(spread)
	switch {
	case nullable && g.IntN(9) == 0:
		return nil
	case typ == "long":
		return int64(n-2) * pickFrom[int64](g, 1, 1, 1, 1, 1, 1, 1, 1<<33)
	case typ == "double" && n < 4:
		return []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(-1)}[n]
	case typ == "double":
		return float64(n-8) / 2
	case n < 8:
		return []string{"a", "", "a\x00", "a\x01b", "x,\"y\"", "up\n1,down", " é", "\r\n"}[n]
	}
	return pickFrom(g, "http://www.", "https://", strings.Repeat("long", 20)) + fmt.Sprint(n)
}

func (g *generator) order(field string, stateNulls bool) (modelOrder, string) {
	order, text := modelOrder{field: field}, ""
	if g.IntN(3) == 0 {
		order.descending = true
		order.nullsLast = true
		text = " DESC"
	}
	if stateNulls || g.IntN(4) == 0 {
		order.nullsLast = g.IntN(2) == 0
		text += []string{" NULLS FIRST", " NULLS LAST"}[bit(order.nullsLast)]
	}
	return order, field + text
}

func (g *generator) name(rank int) string {
	if g.reverse {
		rank = g.inputs - 1 - rank
	}
	return fmt.Sprint("in", rank)
}

// source makes the rows of one input, and returns its SOURCE statement.
func (g *generator) source(rank int) string {
	spread, nullable := pickFrom(g, 1, 3, 12, 300), g.IntN(3) == 0
	rows := make([]modelRow, pickFrom(g, 0, 1, 10, 100, 400))
	for i := range rows {
		rows[i] = modelRow{rank, map[string]any{"same": int64(rank)}}
		for _, field := range modelFields[:6] {
			rows[i].fields[field] = g.value(g.types[field], pickFrom(g, spread, spread, 12), nullable)
		}
	}
	options, sortedBy := "", slices.Concat(g.keys, g.common, g.own[rank])
	if g.IntN(3) == 0 {
		var names []string
		for i := range sortedBy {
			sortedBy[i] = modelOrder{field: sortedBy[i].field}
			names = append(names, sortedBy[i].field)
		}
		slices.SortStableFunc(rows, func(a, b modelRow) int { return compareBy(sortedBy, a, b) })
		options = " WITH (sorted_by = (" + strings.Join(names, ", ") + "))"
	}
	var text strings.Builder
	var fields []string
	text.WriteString(strings.Join(modelFields, ",") + "\n")
	for _, row := range rows {
		var values []any
		for _, field := range modelFields {
			values = append(values, row.fields[field])
		}
		text.WriteString(csvLine(values...))
	}
	for _, field := range modelFields {
		fields = append(fields, field+" "+g.types[field])
	}
	path := g.name(rank) + ".csv"
	if rank == 0 && g.IntN(4) == 0 {
		path = "-"
	}
	g.texts[path], g.rows = text.String(), append(g.rows, rows...)
	return fmt.Sprintf("SOURCE %s (%s) FROM '%s'%s;\n", g.name(rank), strings.Join(fields, ", "), path, options)
}

// visible returns an input that may be read at a row of another, or at a group's end.
func (g *generator) visible(at int) int {
	if at == atEnd || len(g.common) > 0 {
		return g.IntN(g.inputs)
	}
	return g.IntN(at + 1)
}

func (g *generator) read(at, input int, field string) (string, func() any) {
	lookup := input != at && (len(g.common) == 0 || at == atEnd)
	if lookup && g.IntN(10) > 0 {
		field = "same"
	}
	return g.name(input) + "." + field, func() any { return g.model.read(input, field, lookup) }
}

// number makes an expression of type long that the feeder's rows feed.
func (g *generator) number(feeder int, nests bool) (string, func() any) {
	text, value := g.read(feeder, feeder, "n")
	switch g.IntN(5) {
	case 0:
		otherText, other := g.read(feeder, g.IntN(feeder+1), "n")
		return text + " + " + otherText, func() any {
			if a, b := value(), other(); a != nil && b != nil {
				return a.(int64) + b.(int64)
			}
			return nil
		}
	case 1:
		if name := pickFrom(g, "sum", "prev", "count"); nests || name == "prev" {
			return name + "(" + text + ")", g.aggregate(name, feeder, ownGroup, value, func() bool { return true })
		}
	}
	return text, value
}

func (g *generator) term(at, level int) (string, func() any) {
	input, keys := g.visible(at), g.keys
	if level != ownGroup {
		keys = keys[:level]
	}
	switch choice := g.IntN(5); {
	case choice == 0 && len(keys) > 0:
		field := pickFrom(g, keys...).field
		return field, func() any {
			if g.current.fields[field] == 0.0 {
				return 0.0
			}
			return g.current.fields[field]
		}
	case choice <= 2 && level == ownGroup:
		return g.read(at, input, pickFrom(g, modelFields...))
	}
	name := pickFrom(g, "count", "sum", "min", "max", "first", "last", "prev", "count", "sum", "max")
	if name == "prev" && level != ownGroup {
		name = "last"
	}
	text, arg := g.read(input, input, pickFrom(g, "s", "t", "k0"))
	if name == "sum" || g.IntN(2) == 0 {
		text, arg = g.number(input, level == ownGroup)
	}
	text, filter := name+"("+text+")", func() bool { return true }
	if g.IntN(4) == 0 {
		nText, n := g.read(input, input, "n")
		text = text + " FILTER (WHERE " + nText + " > 0)"
		filter = func() bool { return n() != nil && n().(int64) > 0 }
	}
	return text, g.aggregate(name, input, level, arg, filter)
}

func (g *generator) emit(asText bool) string {
	emit := modelEmit{input: atEnd, level: ownGroup, having: func() bool { return true }}
	each := "GROUP"
	switch g.IntN(4) {
	case 0:
		emit.level = g.IntN(len(g.keys) + 1)
		var names []string
		for _, key := range g.keys[:emit.level] {
			names = append(names, key.field)
		}
		each += " (" + strings.Join(names, ", ") + ")"
	case 1, 2:
		emit.input = g.IntN(g.inputs)
		each = g.name(emit.input)
	}
	var columns []string
	for i := range 3 {
		text, value := g.term(emit.input, emit.level)
		if asText {
			text = "CAST(" + text + " AS string)"
		}
		columns, emit.columns = append(columns, fmt.Sprintf("%s AS c%d", text, i)), append(emit.columns, value)
	}
	if g.IntN(3) == 0 {
		text, value := g.term(emit.input, emit.level)
		each = each + " HAVING " + text + " IS NOT NULL"
		emit.having = func() bool { return value() != nil }
	}
	g.emits = append(g.emits, emit)
	return "EMIT " + strings.Join(columns, ", ") + " FOR EACH " + each + "\n"
}

func (g *generator) script() string {
	g.inputs = pickFrom(g, 1, 2, 2, 3, 5)
	g.reverse = g.IntN(4) == 0
	g.texts = map[string]string{}
	g.types = map[string]string{"n": "long", "s": "string", "same": "long"}
	g.own = make([][]modelOrder, g.inputs)
	for _, field := range modelFields[:4] {
		g.types[field] = pickFrom(g, "long", "string", "double")
	}
	var keys, items, names []string
	for _, i := range g.Perm(pickFrom(g, 1, 1, 2, 3)) {
		order, text := g.order(modelFields[i], false)
		g.keys = append(g.keys, order)
		keys = append([]string{order.field}, keys...)
		items = append(items, text)
	}
	if g.inputs > 1 && g.IntN(3) == 0 {
		order, text := g.order("t", true)
		g.common, items = append(g.common, order), append(items, text)
	}
	items = append(items, "SCHEMA"+[]string{"", " DESC"}[bit(g.reverse)])
	script := ""
	for rank := range g.inputs {
		if g.IntN(2) == 0 {
			order, text := g.order(pickFrom(g, "t", "n", "s"), false)
			g.own[rank], items = append(g.own[rank], order), append(items, g.name(rank)+"."+text)
		}
		script, names = script+g.source(rank), append(names, fmt.Sprint("in", rank))
	}
	script += fmt.Sprintf("FROM %s GROUP BY %s ORDER BY %s\n", strings.Join(names, " JOIN "), strings.Join(keys, ", "), strings.Join(items, ", "))
	emits := pickFrom(g, 1, 1, 2, 3)
	for range emits {
		script += g.emit(emits > 1)
	}
	return script
}

func drawSetups(t *rapid.T) []setup {
	tiny := func(spills bool) setup {
		return setup{
			threads: rapid.SampledFrom([]int{1, 2, 3, 8}).Draw(t, "threads"), spills: spills,
			morselBytes: rapid.SampledFrom([]int{7, 64, 1000}).Draw(t, "morsel"), rangeBytes: rapid.SampledFrom([]int{30, 300, 3000}).Draw(t, "range"),
		}
	}
	return []setup{{threads: 2}, tiny(false), tiny(true)}
}

func TestCoGroupMatchesTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))}
		script := g.script()
		g.run(g.rows)
		setups := drawSetups(t)
		if g.texts["-"] == "" && g.IntN(3) == 0 { // every task plans the query, which is slow
			setups = append(setups, onCluster)
		}
		for _, setup := range setups {
			out, err := setup.run(t, g.texts, script)
			if g.ambiguous {
				require.ErrorContains(t, err, "ambiguous", script)
				continue
			}
			require.NoError(t, err, "%+v\n%s", setup, script)
			require.Equal(t, "c0,c1,c2\n"+g.out.String(), out, "%+v\n%s", setup, script)
		}
	})
}
