package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

// grouping builds an aggregate node. Its calls are added as they are met.
type grouping struct {
	plan *logical.Plan
	node *logical.Aggregate
	from logical.ColumnSet
	// shown has what stands for each key after grouping, and indexes where it is among the node's keys.
	shown   expr.Map[*expr.Expr]
	indexes expr.Map[int]
}

func newGrouping(plan *logical.Plan, input logical.Node) *grouping {
	return &grouping{plan: plan, node: &logical.Aggregate{Input: input}}
}

func (g *grouping) read(a *aggregate.Aggregate) *expr.Expr { return g.node.Add(g.plan, a) }

func (g *grouping) addKey(e *expr.Expr) (shown *expr.Expr, index int) {
	e = expr.Settled(e)
	if g.indexes.Add(e, len(g.node.Keys)) {
		key := g.plan.Define(expr.Normalized(e))
		g.node.Keys = append(g.node.Keys, key)
		shown = key.Column
		if e.Type.Kind == types.KindInterval { // the key has lost its months
			shown = expr.When(expr.IsNotNull(key.Column), g.read(aggregate.Max(e)))
		}
		g.shown.Add(e, shown)
	}
	shown, _ = g.shown.Get(e)
	index, _ = g.indexes.Get(e)
	return shown, index
}

// lift makes an expression read the columns of node. After grouping, it may read FROM only through the keys:
// with GROUP BY a + b, (a + b) * 2 becomes key * 2, and a * 2 is an error.
func (s *block) lift(e *expr.Expr, span diag.Span) (_ *expr.Expr, err error) {
	if !s.seesGroups() || !s.grouping.from.Overlaps(e) {
		return e, nil
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if shown, ok := s.grouping.shown.Get(part); ok && s.grouping.from.Overlaps(part) {
			return shown
		}
		if part.IsColumn() && s.grouping.from.Has(part) && err == nil {
			err = diag.Query(span, "%s has many values in a group", part.Name).WithHint("add it to GROUP BY, or put it in an aggregate, such as min(%s)", part.Name)
		}
		return nil
	}), err
}

// ownerOf returns the block whose rows an aggregate is over: the nearest one that it names a field of.
func (s *block) ownerOf(call *dsl.Expr) *block {
	names := freeNames(call.Parts())
	for each := s; each != nil; each = each.around() {
		if slices.ContainsFunc(names, each.knows) {
			return each
		}
	}
	return s
}

func (s *block) isOwnAggregate(e *dsl.Expr) bool { return s.aggregateOf(e) != nil && s.ownerOf(e) == s }

func (s *block) groupKeys() (items []selectItem, err error) {
	isLate := func(e *dsl.Expr) bool { return s.aggregateOf(e) != nil || e.Over != nil }
	for _, item := range s.items {
		if s.syntax.GroupByAll && find([]*dsl.Expr{item.Expr}, isLate) == nil {
			items = append(items, item)
		}
	}
	for _, e := range s.syntax.GroupBy {
		i, err := position(e, len(s.items))
		if err != nil {
			return nil, err
		}
		items = append(items, selectItem{Expr: e})
		if i >= 0 {
			items[len(items)-1] = s.items[i]
		}
	}
	return items, nil
}

// bindGrouping adds the node that computes the keys and aggregates, if there are any.
func (s *block) bindGrouping(late []*dsl.Expr) error {
	syntax := s.syntax
	if syntax.GroupBy == nil && syntax.GroupingSets == nil && !syntax.GroupByAll && syntax.Having == nil && find(late, s.isOwnAggregate) == nil {
		return nil
	}
	s.clause = "GROUP BY"
	items, err := s.groupKeys()
	g := newGrouping(s.binder.plan, nil)
	indexes := make([]int, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		var key value
		if key, err = s.bindItem(items[i]); err == nil {
			_, indexes[i] = g.addKey(key.Expr)
		}
	}
	if err != nil {
		return err
	}
	for i := 0; i < len(syntax.GroupingSets) && len(syntax.GroupingSets) > 1; i++ {
		set := logical.Each(syntax.GroupingSets[i], func(item int) int { return indexes[item] })
		g.node.Sets = append(g.node.Sets, slices.Compact(slices.Sorted(slices.Values(set))))
	}
	if g.node.Sets != nil {
		g.node.SetNumber = g.plan.NewColumn("grouping set", types.Long)
	}
	g.node.Input = s.node
	g.from = logical.SetOf(s.node.Columns()...)
	s.grouping = g
	s.node = g.node
	return nil
}

// checkCall refuses a call of an aggregate that no SELECT can make.
func checkCall(e *dsl.Expr, f *aggregate.Function) error {
	if f.RowByRow {
		return diag.Query(e.Span, "%s belongs to EMIT", e.Text).WithHint("in a SELECT, use lag(x) OVER (ORDER BY …)")
	}
	return checkRespectsNulls(e)
}

func checkRespectsNulls(e *dsl.Expr) error {
	if e.IgnoreNulls {
		return diag.Query(e.Span, "%s takes no IGNORE NULLS here", e.Text).WithHint("write FILTER (WHERE x IS NOT NULL)")
	}
	return nil
}

func (s *block) bindAggregate(e *dsl.Expr) (value, error) {
	f := s.aggregateOf(e)
	clause := s.clause
	s.clause = "an aggregate"
	s.inAggregate = true
	call, placeholder, err := s.aggregateCall(s, e, f.Traits)
	s.clause = clause
	s.inAggregate = false
	if err = cmp.Or(checkCall(e, f), err); err != nil {
		return value{}, err
	}
	call.Position = expr.Position(s.binder.plan.Slice)
	bound, err := f.Bind(call, s.grouping.read)
	return value{Expr: bound, placeholder: placeholder}, err
}

// bindGroupingBits binds grouping(…), which is a constant in each grouping set.
func (s *block) bindGroupingBits(e *dsl.Expr) (value, error) {
	const mostBits = 63
	if err := expr.CheckCount(e.Text, len(e.Args), 1, mostBits); err != nil {
		return value{}, err
	}
	s.inAggregate = true
	keys, _, err := s.arguments(s, e.Args, expr.TakesText)
	s.inAggregate = false
	if err != nil {
		return value{}, err
	}
	node := s.grouping.node
	bits := make([]int64, max(1, len(node.Sets)))
	for i, key := range keys {
		index, ok := s.grouping.indexes.Get(expr.Settled(key))
		if !ok {
			return value{}, diag.Query(e.Args[i].Span, "%s takes only what GROUP BY lists", e.Text)
		}
		for number, set := range node.Sets {
			bits[number] <<= 1
			if !slices.Contains(set, index) {
				bits[number]++
			}
		}
	}
	if node.Sets == nil {
		return unnamed(expr.Long(0), nil)
	}
	return unnamed(expr.Implicit(e.Text, expr.Safe).Apply(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, number := range args[0].Ints[:len(out.Ints)] {
			out.Ints[i] = bits[min(uint64(number), uint64(len(bits)-1))] // under a NULL it may be any
		}
		return nil
	}, node.SetNumber), nil)
}
