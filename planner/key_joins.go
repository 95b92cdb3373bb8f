package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple/vector"
)

// keyJoins makes keys of the equalities between a join's sides. It puts the side that is looked up on
// the right: the smaller one, if there is a choice. Joins in a row on the same keys are marked to share a shuffle.
func keyJoins(root *Node) (changed bool) {
	var joins []*Join
	Walk(root, func(place *Node) {
		if join, ok := (*place).(*Join); ok {
			joins = append(joins, join)
		}
	})
	for _, join := range slices.Backward(joins) {
		width := len(join.Left.Columns())
		join.Condition = expr.All(slices.DeleteFunc(spellOutNullMatches(join.Condition.Conjuncts(), width), func(condition *expr.Expr) bool {
			left, right, operator := across(condition, width)
			if operator == "=" {
				join.LeftKeys, join.RightKeys, changed = append(join.LeftKeys, left), append(join.RightKeys, right), true
			}
			return operator == "="
		}))
		join.SharesKeys = join.Kind != dsl.Right && join.Kind != dsl.Full && len(join.LeftKeys) > 0 && join.followsKeysOfLeft() && shareShuffles.On()
		if join.Kind == dsl.Right || join.Kind == dsl.Full && join.leftIsSmaller() || join.Kind == dsl.Inner && (!join.SharesKeys || sifts(join.Left)) && join.leftIsSmaller() {
			join.swap()
			join.SharesKeys = false
		}
	}
	return changed
}

// spellOutNullMatches makes two equalities of each IS NOT DISTINCT FROM between a join's sides, neither of which is
// ever NULL.
func spellOutNullMatches(conditions []*expr.Expr, width int) (all []*expr.Expr) {
	for _, condition := range conditions {
		all = append(all, condition)
		if condition.Name != "not" || condition.Op != expr.OpCall || condition.Args[0].Op != expr.OpCall || condition.Args[0].Name != "is distinct from" {
			continue
		}
		var b expr.Builder
		x, y := condition.Args[0].Args[0], condition.Args[0].Args[1]
		filler := expr.Constant(x.Type, vector.New(x.Type.Class(), 1))
		values := b.Call("=", b.Call("coalesce", x, filler), b.Call("coalesce", y, filler))
		nulls := b.Call("=", b.Call("is null", x), b.Call("is null", y))
		if _, _, operator := across(values, width); b.Err == nil && operator != "" && !condition.CallsUser() {
			all = append(all[:len(all)-1], values, nulls)
		}
	}
	return all
}

func (n *Join) leftIsSmaller() bool {
	left, right := InputBytes(unsifted(n.Left)), InputBytes(unsifted(n.Right))
	if left < 0 || right < 0 {
		return left >= 0
	}
	larger := n.Left
	if left < right {
		larger = n.Right
	}
	// A lookup holds a filter's rows to see how many they are, so there a wrong guess costs little.
	if _, filtered := unprojected(larger).(*Filter); filtered {
		left, right = likelyBytes(unsifted(n.Left)), likelyBytes(unsifted(n.Right))
	}
	return left < right
}

func (n *Join) swap() {
	leftWidth, rightWidth := len(n.Left.Columns()), len(n.Right.Columns())
	for _, e := range n.pairExprs() {
		*e = (*e).Replace(func(column *expr.Expr) *expr.Expr {
			if column.Index < leftWidth {
				return shifted(column, rightWidth)
			}
			return shifted(column, -leftWidth)
		})
	}
	if n.Left, n.Right, n.LeftKeys, n.RightKeys = n.Right, n.Left, n.RightKeys, n.LeftKeys; n.Kind == dsl.Right {
		n.Kind = dsl.Left
	}
}

func (n *Join) followsKeysOfLeft() bool {
	left, ok := n.Left.(*Join)
	if !ok || left.Kind == dsl.Full || len(left.LeftKeys) != len(n.LeftKeys) {
		return false
	}
	for i, key := range n.LeftKeys {
		if !key.Type.Equal(left.LeftKeys[i].Type) || !left.yieldsKey(i, key) {
			return false
		}
	}
	return true
}

// yieldsKey reports whether an expression over the join's columns is its i-th key on every row.
func (n *Join) yieldsKey(i int, e *expr.Expr) bool {
	if e = substitute(e, func(index int) *expr.Expr { return n.Exprs[index] }); e == nil {
		return false
	}
	width := len(n.Left.Columns())
	if _, right := sides(e, width); right {
		return n.Kind == dsl.Inner && e.Equal(shifted(n.RightKeys[i], width))
	}
	return e.Equal(n.LeftKeys[i]) || n.SharesKeys && n.Left.(*Join).yieldsKey(i, e)
}

var shareShuffles = fastpath.New("share a shuffle between joins")
