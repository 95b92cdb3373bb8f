package planner

import (
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
)

// boundScans tells a scan of the filter above it, so that it can skip the parts of a file whose statistics
// rule them out, and the other columns where no row passes. The filter stays.
func boundScans(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		filter, ok := (*place).(*Filter)
		if !ok {
			return
		}
		scan, ok := filter.Input.(*Scan)
		if !ok || !scan.Table.Info().CanSkip {
			return
		}
		if !filter.Condition.CallsUser() {
			scan.Screen, changed = filter.Condition, true
		}
		for _, condition := range filter.Condition.Conjuncts() {
			if either := boundsOf(condition, scan.Fields); either != nil {
				scan.Bounds, changed = append(scan.Bounds, either), true
			}
		}
	})
	return changed
}

// boundsOf returns bounds of which a row must be within one to meet a condition, or nil.
func boundsOf(condition *expr.Expr, fields []table.Column) (either []table.Bound) {
	const most = 256 // each is tried on every part of a file
	if bound, ok := boundOf(condition, fields); ok {
		return []table.Bound{bound}
	}
	for _, alternative := range condition.Alternatives(most) {
		bounds := boundsOf(alternative, fields)
		if either = append(either, bounds...); bounds == nil || len(either) > most {
			return nil
		}
	}
	return either
}

func boundOf(condition *expr.Expr, fields []table.Column) (bound table.Bound, ok bool) {
	name := condition.Name
	if condition.Op != expr.OpCall || len(condition.Args) != 2 || name == "" || strings.Trim(name, "<=>") != "" {
		return bound, false
	}
	column, constant := condition.Args[0], condition.Args[1]
	bound.Below, bound.Equal, bound.Above = strings.Contains(name, "<"), strings.Contains(name, "="), strings.Contains(name, ">")
	if column.Op == expr.OpConstant {
		column, constant, bound.Below, bound.Above = constant, column, bound.Above, bound.Below
	}
	// A widened column compares as it is stored, unless its scale or class has changed.
	column = unwidened(column)
	if column.Op != expr.OpColumn || constant.Op != expr.OpConstant || constant.IsNull() ||
		column.Type.Class() != constant.Type.Class() || column.Type.Scale != constant.Type.Scale {
		return bound, false
	}
	bound.Field, bound.Value = fields[column.Index].Field, constant.Value
	return bound, true
}
