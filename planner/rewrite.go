package planner

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
)

// rewrites run once each, in this order. Each has a file and a case in rewrites.txt, and reports
// whether it changed the plan. None changes a result, but for the order of rows that a SELECT leaves open.
var rewrites = []rule{
	newRule("fold constants", foldConstants),
	newRule("filter early", filterEarly),
	newRule("split or", splitOr),
	newRule("order joins", orderJoins),
	newRule("sift early", siftEarly),
	newRule("key joins", keyJoins),
	newRule("distinct first", distinctFirst),
	newRule("read used columns", readUsedColumns),
	newRule("drop idle joins", dropIdleJoins),
	newRule("bound scans", boundScans),
	newRule("total first", totalFirst),
	newRule("trim partitions", trimPartitions),
	newRule("reuse order", reuseOrder),
	newRule("combine early", combineEarly),
}

type rule struct {
	name  string
	apply func(root *Node) bool
	*fastpath.Switch
}

func newRule(name string, apply func(root *Node) bool) rule {
	return rule{name, apply, fastpath.New(name)}
}

func rewrite(plan *Plan) (err error) {
	roots := []*Node{&plan.Root}
	for _, scalar := range plan.Scalars {
		roots = append(roots, &scalar.Node)
	}
	dropSingleUses(roots)
	for _, each := range rewrites {
		for _, root := range roots {
			if !each.Off() && each.apply(root) && each.On() && !slices.Contains(plan.Rewrites, each.name) {
				plan.Rewrites = append(plan.Rewrites, each.name)
			}
		}
	}
	for _, root := range roots {
		Walk(root, func(place *Node) {
			if join, ok := (*place).(*Join); ok && join.Kind == dsl.Right { // no merge runs one
				join.swap()
			}
		})
		err = cmp.Or(err, checkReadable(root))
	}
	return err
}

// checkReadable follows the rewrites, since only then is it known which columns are read.
func checkReadable(root *Node) (err error) {
	Walk(root, func(place *Node) {
		if scan, ok := (*place).(*Scan); ok {
			for _, field := range scan.Fields {
				if field.Unreadable != nil && err == nil {
					err = field.Unreadable
				}
			}
		}
	})
	return err
}

// substitute replaces the columns of e by the expressions that compute them. It returns nil if one
// has none, or if the result would be too large.
func substitute(e *expr.Expr, definition func(index int) *expr.Expr) *expr.Expr {
	ok := true
	replaced := e.Replace(func(column *expr.Expr) *expr.Expr {
		if defined := definition(column.Index); defined != nil {
			return defined
		}
		ok = false
		return column
	})
	if !ok || replaced.Size() > expr.MaxSize {
		return nil
	}
	return replaced
}

// overInput rewrites an expression over reads as one over the columns of an input's row. It returns
// nil unless it reads only keys and, if fields is set, that input's own values.
func (n *CoGroup) overInput(e *expr.Expr, rank int, fields bool) *expr.Expr {
	return substitute(e, func(index int) *expr.Expr {
		switch read := n.Reads[index]; {
		case read.IsKey() && !n.Keys[read.Key].Type.IsFloating(): // a row may have -0.0 where its key has 0.0
			return n.Inputs[rank].Keys[read.Key]
		case fields && read.Input == rank && read.Check == NoCheck:
			return read.Value
		}
		return nil
	})
}
