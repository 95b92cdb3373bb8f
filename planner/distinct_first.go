package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/vector"
)

// distinctFirst drops repeated keys from the right side of a semi or anti join, where those are much text.
// What is left can often be looked up, which spares the left side its sort.
func distinctFirst(root *Node) (changed bool) {
	leastBytes := fastpath.Threshold[int64](32*mem.MiB, 64)
	Walk(root, func(place *Node) {
		join, ok := (*place).(*Join)
		if !ok || !join.NeedsOnlyKeys() || join.SharesKeys || InputBytes(join.Right) < leastBytes || join.Reversed() != nil {
			return
		}
		if _, grouped := unprojected(join.Right).(*CoGroup); grouped || !slices.Contains(expr.Classes(join.RightKeys), vector.String) {
			return
		}
		var keys []value
		for _, key := range join.RightKeys {
			keys = append(keys, value{Expr: key, name: key.String()})
		}
		join.Right, changed = distinct(project(join.Right, keys)), true
		join.RightKeys = Refs(join.Right)
	})
	return changed
}
