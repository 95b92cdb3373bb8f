package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

func isAggregate(e *dsl.Expr) bool {
	return e.Kind == dsl.ExprCall && e.Over == nil && expr.IsAggregate(e.Text)
}

// groupCall is an aggregate of a SELECT, with its arguments bound.
type groupCall struct {
	*dsl.Expr
	args        []*expr.Expr
	filter      *expr.Expr
	placeholder *diag.Error
}

// needsOrder reports whether the call must see its values sorted.
func (c *groupCall) needsOrder() bool {
	return c.Text == "median" || c.Distinct && !slices.Contains([]string{"min", "max", "bool_and", "bool_or"}, c.Text)
}

func (s *blockBinder) bindCall(e *dsl.Expr) (call groupCall, err error) {
	if call.Expr = e; e.Text == "prev" {
		return call, diag.Query(e.Span, "prev belongs to EMIT").WithHint("in a SELECT, use lag(x) OVER (ORDER BY …)")
	}
	if call.args, call.placeholder, err = s.arguments(s, countOfRows(e)); err != nil {
		return call, err
	}
	if call.filter, err = s.condition(s, e.Filter); err == nil && call.needsOrder() && (len(call.args) == 0 || len(call.args) > 1 && e.Text != "string_agg") {
		err = diag.Query(e.Span, "%s takes one argument here", e.Text)
	}
	return call, err
}

func (s *blockBinder) bindGroupKeys() (keys []value, err error) {
	s.clause = "GROUP BY"
	var items []selectItem
	for _, item := range s.items {
		if s.syntax.GroupByAll && find([]*dsl.Expr{item.Expr}, func(e *dsl.Expr) bool { return isAggregate(e) || e.Over != nil }) == nil {
			items = append(items, item)
		}
	}
	for _, e := range s.syntax.GroupBy {
		i, err := position(e, len(s.items))
		if err != nil {
			return nil, err
		}
		if items = append(items, selectItem{Expr: e}); i >= 0 {
			items[len(items)-1] = s.items[i]
		}
	}
	for _, item := range items {
		key, err := s.bindItem(item)
		if err != nil {
			return nil, err
		}
		key.Expr = expr.Settled(key.Expr)
		keys = append(keys, key)
	}
	return keys, nil
}

// bindGrouping adds the co-group that computes the keys and aggregates, if there are any.
func (s *blockBinder) bindGrouping(late []*dsl.Expr) error {
	found := find(late, isAggregate)
	if found == nil && s.syntax.GroupBy == nil && !s.syntax.GroupByAll && s.syntax.Having == nil {
		return nil
	}
	keys, err := s.bindGroupKeys()
	calls := make([]groupCall, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		s.clause = "an aggregate"
		calls[i], err = s.bindCall(found[i])
	}
	if err != nil {
		return err
	}
	for _, key := range keys {
		s.groupKeys = append(s.groupKeys, key.Expr)
	}
	s.grouped, s.fromWidth = true, len(s.node.Columns())
	g := newGrouper(s.node, s.groupKeys, calls)
	results := keys
	for i, read := range g.readKeys() {
		results[i].Expr, results[i].name = read, read.String()
	}
	for _, call := range calls {
		result := g.bind(call)
		if g.Err != nil {
			return diag.At(call.Span, g.Err)
		}
		results = append(results, value{result.At(call.Span), result.String(), call.placeholder})
	}
	computed := project(nil, results).Computed
	g.Emits, g.Outputs, s.node = []*Emit{{Input: AtEnd, Level: g.level, Exprs: computed.Exprs}}, []Output{{Columns: computed.Fields}}, g.CoGroup
	for i, call := range calls {
		v := s.column(len(keys) + i)
		v.name = ""
		s.computed[call.Expr] = v
	}
	return nil
}

// grouper builds the co-group of a GROUP BY.
//
// DISTINCT and median need a group's values in order. For each such value, every row is shuffled once
// more, under a tag of its own and sorted by that value. Tag 0 is the rows as they are, for all other calls.
type grouper struct {
	*CoGroup
	expr.Builder
	level  Level
	sorted []sortedValue // by tag, from 1
	expand *Expand       // nil if there are no tags
	tag    *expr.Expr
}

type sortedValue struct {
	value *expr.Expr
	pass  int // a median of distinct values counts them in one pass, and picks in the next
	read  *expr.Expr
}

func newGrouper(input Node, keys []*expr.Expr, calls []groupCall) *grouper {
	g := &grouper{CoGroup: newCoGroup(input, ascending(keys)), level: OwnGroup}
	if g.Unordered = true; len(keys) == 0 {
		g.level = 0 // so that it has a row even if its input has none
	}
	plain, alike := false, true
	for _, call := range calls {
		if call.needsOrder() { // equal values can differ, as 0.0 and -0.0 do, though not in their median
			t := call.args[0].Type
			alike = alike && expr.Canonical(call.args[0]) == call.args[0] && (!t.IsFloating() || call.Text == "median" || call.Text == "count")
		}
		if plain = plain || !call.needsOrder() || !call.Distinct; call.needsOrder() {
			g.tagOf(call, 0)
		}
		if call.Text == "median" && call.Distinct {
			g.tagOf(call, 1)
		}
	}
	if g.sorted != nil {
		for tag := range g.sorted {
			if !slices.ContainsFunc(calls, func(call groupCall) bool { return call.Distinct && call.needsOrder() && g.sharesValue(call, tag+1) }) {
				g.MedianTags = append(g.MedianTags, tag+1)
			}
		}
		g.IgnoresRepeats = alike
		g.addTags(input, plain)
	}
	return g
}

func (g *grouper) tagOf(call groupCall, pass int) int {
	value := g.When(call.filter, expr.Settled(call.args[0]))
	i := slices.IndexFunc(g.sorted, func(s sortedValue) bool { return s.pass == pass && s.value.Equal(value) })
	if i < 0 {
		i, g.sorted = len(g.sorted), append(g.sorted, sortedValue{value: value, pass: pass})
	}
	return i + 1
}

func (g *grouper) sharesValue(call groupCall, tag int) bool {
	return g.sorted[tag-1].value.Equal(g.sorted[g.tagOf(call, 0)-1].value)
}

func (g *grouper) addTags(input Node, plain bool) {
	columns := Refs(input)
	g.expand = &Expand{Input: input}
	for tag := range len(g.sorted) + 1 {
		variant := append(slices.Clone(columns), expr.Long(int64(tag)))
		for i, sorted := range g.sorted {
			if variant = append(variant, expr.Null(sorted.value.Type)); tag == i+1 {
				variant[len(variant)-1] = sorted.value
			}
		}
		if tag > 0 || plain {
			g.expand.Variants = append(g.expand.Variants, variant)
		}
	}
	in := g.Inputs[0]
	in.Node, in.Order = g.expand, []SortExpr{{Expr: expr.Column(len(columns), "tag", tuple.Long)}}
	for i, sorted := range g.sorted {
		column := expr.Column(len(columns)+1+i, sorted.value.String(), sorted.value.Type)
		in.Order = append(in.Order, SortExpr{Expr: expr.Canonical(column)})
		g.sorted[i].read = g.readOf(0, column)
	}
	g.tag = g.readOf(0, in.Order[0].Expr)
}

// values returns a call's sorted values, which are NULL on the rows of other tags, and if it is DISTINCT, on repeats.
func (g *grouper) values(call groupCall, pass int) *expr.Expr {
	read := g.sorted[g.tagOf(call, pass)-1].read
	if !call.Distinct {
		return read
	}
	return g.When(g.Call("is distinct from", read, g.Keep(g.aggregate(OwnGroup, "prev", nil, read))), read)
}

// plain returns a call's arguments and filter as reads, limited to the rows as they are.
func (g *grouper) plain(call groupCall) (args []*expr.Expr, filter *expr.Expr) {
	read := func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpConstant {
			return e
		}
		return g.readOf(0, e)
	}
	// A filtered argument is computed only where the filter holds, which is before the shuffle.
	for _, arg := range call.args {
		if arg.Op != expr.OpConstant {
			arg = g.When(call.filter, arg)
		}
		args = append(args, read(arg))
	}
	var filters []*expr.Expr
	if call.filter != nil {
		filters = append(filters, read(call.filter))
	}
	if g.tag != nil {
		filters = append(filters, g.Call("=", g.tag, expr.Long(0)))
	}
	return args, expr.All(filters)
}

func (g *grouper) bind(call groupCall) *expr.Expr {
	args, filter := g.plain(call)
	switch {
	case !call.needsOrder():
		return g.Keep(g.aggregate(g.level, call.Text, filter, args...))
	case call.Text != "median":
		values := g.values(call, 0)
		if filter = nil; call.Text == "first" || call.Text == "last" { // the others skip NULLs
			filter = g.IsNotNull(values)
		}
		return g.Keep(g.aggregate(g.level, call.Text, filter, append([]*expr.Expr{values}, args[1:]...)...))
	}
	counted, pass := args[0], 0
	if call.Distinct {
		counted, filter, pass = g.values(call, 0), nil, 1
	}
	values := g.values(call, pass)
	count, place := g.Keep(g.aggregate(OwnGroup, "count", filter, counted)), g.Keep(g.aggregate(OwnGroup, "count", nil, values))
	return median(&g.Builder, values, place, count, func(middle *expr.Expr) *expr.Expr { return g.Keep(g.aggregate(g.level, "min", nil, middle)) })
}

// median picks the middle of count values. A value's place is the number of values up to and with it. minOf aggregates.
func median(b *expr.Builder, values, place, count *expr.Expr, minOf func(*expr.Expr) *expr.Expr) *expr.Expr {
	middle := func(comparison string) *expr.Expr {
		return minOf(b.When(b.Call(comparison, b.Call("+", place, place), count), values))
	}
	if !values.Type.IsNumber() {
		return middle(">=")
	}
	mean := b.Call("+", b.Call("/", middle(">="), expr.Long(2)), b.Call("/", middle(">"), expr.Long(2)))
	return b.Call("+", mean, expr.Long(0)) // so that it is never -0.0
}
