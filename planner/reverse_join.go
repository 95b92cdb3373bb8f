package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/vector"
)

// Reversed returns a left, semi or anti join with its sides swapped, if its left is so much the smaller that
// it should be the one to look up. Else it returns nil. A left join becomes a right join. Of the other two, only
// the inputs and keys have a meaning.
func (n *Join) Reversed() *Join {
	leastBytes := fastpath.Threshold[int64](4*mem.MiB, 2*mem.KiB) // below which any hash table is quick
	if n.Kind != dsl.Left && !n.NeedsOnlyKeys() || InputBytes(n) < 0 {
		return nil
	}
	// A right side that is more than a scan may yield next to nothing, so then a wrong guess must cost little.
	times := int64(64)
	if _, plain := unprojected(n.Right).(*Scan); plain {
		times = 2
	}
	if InputBytes(n.Right) < max(leastBytes, times*likelyBytes(n.Left)) {
		return nil
	}
	if n.Kind == dsl.Left && likelyBytes(n.Left) > 2*leastBytes && slices.Contains(expr.Classes(n.LeftKeys), vector.String) {
		return nil // so much text misses the cache, and a merge is faster
	}
	if !reverseJoins.On() {
		return nil
	}
	reversed := *n
	reversed.Exprs, reversed.SharesKeys = slices.Clone(n.Exprs), false
	if reversed.swap(); n.Kind == dsl.Left {
		reversed.Kind = dsl.Right
	}
	return &reversed
}

func unprojected(node Node) Node {
	if project, ok := node.(*Project); ok {
		return unprojected(project.Input)
	}
	return node
}

var reverseJoins = fastpath.New("reverse joins")
