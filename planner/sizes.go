package planner

import (
	"math"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// likelyBytes is [InputBytes], but a quarter of that for each condition of a filter that picks some values or a range,
// a little less for any other comparison with a constant, and no more than a limit lets through.
func likelyBytes(node Node) (bytes int64) {
	if scan, ok := node.(*Scan); ok {
		return scan.Table.Info().Bytes
	}
	for _, child := range node.Children() {
		bytes += likelyBytes(*child)
	}
	if limit, ok := node.(*Limit); ok && limit.Count >= 0 {
		const longRow = 256
		return min(bytes/longRow, limit.Count) * longRow
	}
	filter, ok := node.(*Filter)
	if !ok {
		return bytes
	}
	from, to := map[string]bool{}, map[string]bool{}
	for _, condition := range filter.Condition.Conjuncts() {
		if len(condition.Args) != 2 || condition.Args[1].Op != expr.OpConstant || condition.Args[0].Type.Kind == tuple.KindBool {
			continue
		}
		name, value := condition.Name, condition.Args[0].String()
		from[value], to[value] = from[value] || name == ">" || name == ">=", to[value] || name == "<" || name == "<="
		if name == "=" || name == "in" || from[value] && to[value] {
			bytes /= 4
		} else {
			bytes -= bytes / 8
		}
	}
	return bytes
}

// InputBytes returns the size of the tables under a node, or -1 if that is not known.
func InputBytes(node Node) (total int64) {
	Walk(&node, func(place *Node) {
		if scan, ok := (*place).(*Scan); ok && total >= 0 {
			if total += scan.Table.Info().Bytes; scan.Table.Info().Bytes < 0 {
				total = -1
			}
		}
	})
	return total
}

// NumberBytes guesses the size of a scan that reads no text, from its share of the table's columns. Of any
// other node it returns the greatest number.
func NumberBytes(node Node) int64 {
	scan, ok := unprojected(node).(*Scan)
	if !ok {
		return math.MaxInt64
	}
	info := scan.Table.Info()
	if info.Bytes < 0 || slices.ContainsFunc(scan.Fields, func(c table.Column) bool { return c.Type.Class() == vector.String }) {
		return math.MaxInt64
	}
	return info.Bytes / int64(len(info.Columns)) * int64(len(scan.Fields))
}
