package optimize

import (
	"math/bits"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

// relationSet has a bit for each relation of a graph.
type relationSet uint64

const mostRelations = 64

func (s relationSet) has(other relationSet) bool { return other&^s == 0 }

// joinGraph is a tree of joins, taken apart into relations and the conditions among them.
type joinGraph struct {
	relations []relation
	edges     []edge
	// classes has the equivalence classes of columns that conditions make equal. Any two can be a join's key.
	classes [][]member

	owners  map[int]relationSet // by column
	planned int                 // relations, with those not yet reached
	// filtered has the relations whose rows the conditions so far may drop.
	filtered relationSet
}

// relation is an input of the joins. If it is the right side of one that is not inner, it stays so, and has that join.
type relation struct {
	node        logical.Node
	join        *logical.Join
	needs       relationSet // on the left of that join
	keys        []logical.KeyEstimate
	selectivity float64 // of the join's other conditions
}

// edge is a condition. It is applied by the first join that has all the relations that it needs.
type edge struct {
	condition   *expr.Expr
	needs       relationSet
	sides       [2]relationSet // of an equality
	key         logical.KeyEstimate
	selectivity float64
}

// member is a column in an equivalence class.
type member struct {
	column   logical.Column
	owner    relationSet
	estimate logical.ColumnEstimate
}

func (g *joinGraph) setOf(exprs ...*expr.Expr) (set relationSet) {
	for _, e := range exprs {
		e.Columns(func(id int) { set |= g.owners[id] })
	}
	return set
}

// add takes a node apart, and returns its relations.
func (g *joinGraph) add(node logical.Node) (set relationSet) {
	if g.planned == mostRelations || slices.ContainsFunc(logical.At(node.Exprs()), (*expr.Expr).IsVolatile) || !isJoinOrFilterOfOne(node) {
		return g.addRelation(relation{node: node}, node.Columns())
	}
	if filter, ok := node.(*logical.Filter); ok {
		set = g.add(filter.Input)
		g.addEdges(filter.Conditions, set)
		return set
	}
	join := node.(*logical.Join)
	g.planned++
	set = g.add(join.Left)
	if join.Kind == logical.Inner {
		set |= g.add(join.Right)
		g.addEdges(join.Conditions, set)
		return set
	}
	needs := g.setOf(join.Conditions...)
	if needs == 0 || logical.CanFail(join) {
		needs = set
	}
	own := g.addRelation(relation{node: join.Right, join: join, needs: needs}, slices.Concat(join.Right.Columns(), logical.At(join.Defines())))
	g.filtered |= own | needs
	return set | own
}

func isJoinOrFilterOfOne(node logical.Node) bool {
	if filter, ok := node.(*logical.Filter); ok {
		node = filter.Input
	}
	join, ok := node.(*logical.Join)
	return ok && join.Kind != logical.Full
}

func (g *joinGraph) addRelation(r relation, columns []logical.Column) relationSet {
	own := relationSet(1) << len(g.relations)
	for _, column := range columns {
		g.owners[column.Index] = own
	}
	g.relations = append(g.relations, r)
	return own
}

// addEdges adds conditions that stood above some relations. One that can fail waits for all that dropped rows before it.
func (g *joinGraph) addEdges(conditions []*expr.Expr, under relationSet) {
	for _, condition := range conditions {
		e := edge{condition: condition, needs: g.setOf(condition)}
		if condition.CanFail() {
			e.needs |= g.filtered & under
		}
		if e.needs == 0 || bits.OnesCount64(uint64(e.needs)) == 1 && g.isPlain(e.needs) {
			e.needs = under // it could not be pushed down
		}
		if sides, _ := condition.Equated(); sides != nil {
			e.sides = [2]relationSet{g.setOf(sides[0]), g.setOf(sides[1])}
		}
		g.edges = append(g.edges, e)
		g.filtered |= e.needs
	}
}

// findClasses replaces the edges that equate columns of two plain relations. So a.k = b.k and b.k = c.k make the class
// {a.k, b.k, c.k}, and a can be joined with c first.
func (g *joinGraph) findClasses() {
	classOf := func(column logical.Column) int {
		return slices.IndexFunc(g.classes, func(class []member) bool {
			return slices.ContainsFunc(class, func(m member) bool { return m.column.Equal(column) })
		})
	}
	g.edges = slices.DeleteFunc(g.edges, func(e edge) bool {
		pairs := equalColumns([]*expr.Expr{e.condition})
		if _, nullsEqual := e.condition.Equated(); pairs == nil || nullsEqual || !g.isPlain(e.sides[0]) || !g.isPlain(e.sides[1]) {
			return false
		}
		var parts [2][]member
		var owners [2]relationSet
		indexes := logical.Each(pairs[0][:], classOf)
		for i, column := range pairs[0] {
			parts[i] = []member{{column: column, owner: e.sides[i]}}
			if indexes[i] >= 0 {
				parts[i] = g.classes[indexes[i]]
			}
			for _, m := range parts[i] {
				owners[i] |= m.owner
			}
		}
		if owners[0]&owners[1] != 0 { // a class has one column of a relation, since no join would compare two
			return indexes[0] == indexes[1] && indexes[0] >= 0
		}
		for _, i := range indexes {
			if i >= 0 {
				g.classes[i] = nil
			}
		}
		g.classes = append(g.classes, slices.Concat(parts[0], parts[1]))
		return true
	})
	g.classes = slices.DeleteFunc(g.classes, func(class []member) bool { return class == nil })
}

// isPlain reports whether the one relation of a set is joined by an inner join.
func (g *joinGraph) isPlain(one relationSet) bool {
	return g.relations[bits.TrailingZeros64(uint64(one))].join == nil
}

// estimate finds what the enumerator needs to know of each condition.
func (g *joinGraph) estimate(estimator *logical.Estimator) {
	product := g.relations[0].node
	for _, r := range g.relations[1:] {
		product = &logical.Join{Kind: logical.Inner, Left: product, Right: r.node}
	}
	all := estimator.Of(product)
	for _, class := range g.classes {
		for i := range class {
			class[i].estimate = all.Value(class[i].column)
		}
	}
	for i, e := range g.edges {
		g.edges[i].selectivity = all.Selectivity([]*expr.Expr{e.condition})
		if sides, _ := e.condition.Equated(); sides != nil {
			g.edges[i].key = logical.KeyEstimate{Left: all.Value(sides[0]), Right: all.Value(sides[1])}
		}
	}
	for i, r := range g.relations {
		if r.join != nil {
			keys, rest := r.join.Sides().Keys(r.join.Conditions)
			g.relations[i].selectivity = all.Selectivity(rest)
			g.relations[i].keys = logical.EstimateKeys(keys, all, all)
		}
	}
}
