package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var joinOrderRule = optional("order joins")

// mostExhaustive is the number of relations whose every order is tried. That takes 3^n steps.
const mostExhaustive = 11

// orderJoins rebuilds each tree of joins in the order that is estimated to handle the fewest rows.
//
// It is dynamic programming over the subsets of the relations (DPsub): the best tree for a subset is the cheapest join
// of the best trees for two halves of it. While there are too many relations for that, the most selective join is made
// first (greedy operator ordering). Below, {shops, regions} has 50 rows, and leaves a twentieth of sales to join. To
// start with {sales, shops} would make ten million.
//
//	Join on region         →   Join on shop
//	  Join on shop               sales
//	    sales                    Join on region
//	    shops                      shops
//	  Filter of regions            Filter of regions
func orderJoins(o *optimizer) {
	for _, root := range slices.Backward(o.plan.Roots()) {
		o.orderJoins(root)
	}
}

func (o *optimizer) orderJoins(place *logical.Node) {
	g := &joinGraph{owners: map[int]relationSet{}, planned: 1}
	if isJoinOrFilterOfOne(*place) {
		g.add(*place)
	}
	if len(g.relations) < 3 || !o.applies(joinOrderRule) {
		for _, input := range (*place).Inputs() {
			o.orderJoins(input)
		}
		return
	}
	for i := range g.relations {
		o.orderJoins(&g.relations[i].node)
	}
	g.findClasses()
	g.estimate(o.estimator)
	e := &enumerator{joinGraph: g}
	parts := make([]*joinTree, len(g.relations))
	for i, r := range g.relations {
		parts[i] = &joinTree{set: 1 << i, rows: o.estimator.Of(r.node).Rows, relation: &g.relations[i]}
	}
	for len(parts) > 1 {
		if len(parts) <= mostExhaustive {
			if best := e.exhaustive(parts); best != nil {
				parts[0] = best
				break
			}
		}
		parts = e.joinCheapest(parts)
	}
	*place = g.build(parts[0])
}

// joinTree is a relation, or a way to join some.
type joinTree struct {
	set         relationSet
	rows, cost  float64
	relation    *relation
	left, right *joinTree
}

// isRightOnly reports whether t is the right side of a join that is not inner.
func (t *joinTree) isRightOnly() bool { return t.relation != nil && t.relation.join != nil }

type enumerator struct {
	*joinGraph
	keys []logical.KeyEstimate // a buffer for join
}

// applies reports whether the join of two sets is the one that applies e.
func (e *edge) applies(left, right *joinTree) bool {
	return (left.set | right.set).has(e.needs) && !left.set.has(e.needs) && (!right.set.has(e.needs) || right.isRightOnly())
}

// narrowest returns the member of a class in a set that has the fewest values, or nil.
func narrowest(class []member, set relationSet) (found *member) {
	for i := range class {
		if m := &class[i]; set.has(m.owner) && (found == nil || m.estimate.Distinct < found.estimate.Distinct) {
			found = m
		}
	}
	return found
}

// join estimates the join of two trees, if it is allowed. They are not related if it would be a cross join.
func (e *enumerator) join(left, right *joinTree) (joined joinTree, related, allowed bool) {
	if left.isRightOnly() {
		left, right = right, left
	}
	if left.isRightOnly() || right.isRightOnly() && !left.set.has(right.relation.needs) {
		return joined, false, false
	}
	keys := e.keys[:0]
	selectivity := 1.0
	above := 1.0 // the selectivity of the conditions that follow a join that is not inner
	for _, class := range e.classes {
		if a, b := narrowest(class, left.set), narrowest(class, right.set); a != nil && b != nil {
			keys = append(keys, logical.KeyEstimate{Left: a.estimate, Right: b.estimate})
			related = true
		}
	}
	for i := range e.edges {
		edge := &e.edges[i]
		if !edge.applies(left, right) {
			continue
		}
		switch a, b := edge.sides[0], edge.sides[1]; {
		case right.isRightOnly():
			above *= edge.selectivity
		case a != 0 && b != 0 && left.set.has(a) && right.set.has(b):
			keys = append(keys, edge.key)
		case a != 0 && b != 0 && left.set.has(b) && right.set.has(a):
			keys = append(keys, logical.KeyEstimate{Left: edge.key.Right, Right: edge.key.Left})
		default:
			selectivity *= edge.selectivity
		}
		related = true
	}
	kind := logical.Inner
	e.keys = keys
	if right.isRightOnly() {
		kind = right.relation.join.Kind
		keys = right.relation.keys
		selectivity = right.relation.selectivity
		related = true
	}
	joined = joinTree{set: left.set | right.set, left: left, right: right}
	joined.rows = max(1, above*logical.JoinRows(kind, left.rows, right.rows, keys, selectivity))
	// In the time that a row takes to be written, three can probe a hash table, and half of one can enter it.
	work := max(left.rows, right.rows)/3 + 2*min(left.rows, right.rows)
	if selectivity < 1 && kind.YieldsPairs() { // each pair with equal keys is tested
		work += logical.JoinRows(logical.Inner, left.rows, right.rows, keys, 1) / 3
	}
	joined.cost = left.cost + right.cost + work + joined.rows
	return joined, related, true
}

// joinCheapest replaces two parts by their join. It makes a cross join only if there is no other.
func (e *enumerator) joinCheapest(parts []*joinTree) []*joinTree {
	var best joinTree
	var bestScore float64
	var bestIsRelated bool
	for i, left := range parts {
		for _, right := range parts[i+1:] {
			joined, related, allowed := e.join(left, right)
			score := joined.rows
			if related {
				score -= max(left.rows, right.rows)
			}
			isBetter := related && !bestIsRelated || related == bestIsRelated && score < bestScore
			if allowed && (best.left == nil || isBetter) {
				best = joined
				bestScore = score
				bestIsRelated = related
			}
		}
	}
	parts[slices.Index(parts, best.left)] = &best
	return slices.DeleteFunc(parts, func(part *joinTree) bool { return part == best.right })
}

// exhaustive returns the cheapest join of all parts, or nil if each has a cross join.
func (e *enumerator) exhaustive(parts []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(parts))
	for i, part := range parts {
		best[1<<i] = part
	}
	for subset := range best {
		// Each way to halve the subset comes once, with the highest bit in left.
		for left := (subset - 1) & subset; left > subset/2; left = (left - 1) & subset {
			a, b := best[subset^left], best[left]
			if a == nil || b == nil || best[subset] != nil && a.cost+b.cost >= best[subset].cost {
				continue
			}
			if joined, related, _ := e.join(a, b); related && (best[subset] == nil || joined.cost < best[subset].cost) {
				best[subset] = new(joined)
			}
		}
	}
	return best[len(best)-1]
}

func (g *joinGraph) build(t *joinTree) logical.Node {
	if t.relation != nil {
		return t.relation.node
	}
	var conditions []*expr.Expr
	for _, class := range g.classes {
		if a, b := narrowest(class, t.left.set), narrowest(class, t.right.set); a != nil && b != nil {
			conditions = append(conditions, expr.Equality.Of(a.column, b.column))
		}
	}
	for _, e := range g.edges {
		if e.applies(t.left, t.right) {
			conditions = append(conditions, e.condition)
		}
	}
	left, right := g.build(t.left), g.build(t.right)
	if !t.right.isRightOnly() {
		return &logical.Join{Kind: logical.Inner, Left: left, Right: right, Conditions: conditions}
	}
	join := *t.right.relation.join
	join.Left, join.Right = left, right
	return logical.Filtered(&join, conditions...)
}
