package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/vector"
)

// totalFirst lets a window aggregate whole partitions in a pass of their own, if its input can be read twice.
// If they are few, its rows then need no sort.
func totalFirst(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		window, ok := (*place).(*Window)
		if !ok || len(window.Order) > 0 || slices.ContainsFunc(window.Calls, func(call *WindowCall) bool { return !call.isTotal() }) {
			return
		}
		totals := &Project{Input: window.Input, Exprs: slices.Clone(window.Partition)}
		for _, call := range window.Calls {
			totals.Exprs = append(totals.Exprs, call.Args...)
		}
		totals.Fields = columnsOf(totals.Exprs)
		if window.Totals = repeated(totals); window.Totals != nil {
			readUsedColumns(&window.Totals)
			boundScans(&window.Totals)
			changed = true
		}
	})
	return changed
}

func (c *WindowCall) isTotal() bool {
	if c.Aggregate == nil || !c.Frame.Start.Unbounded || !c.Frame.End.Unbounded || c.Type.Class() == vector.String {
		return false
	}
	return c.Aggregate.Merging() == expr.MergedExactly || c.Aggregate.Merging() == expr.MergedRounded
}

// repeated returns a copy of a scan and the steps after it, or nil if a second run would cost more than a scan, or be noticed.
func repeated(node Node) Node {
	var copied Node
	switch node := node.(type) {
	case *Scan:
		if info := node.Table.Info(); !info.CanRepeat || info.HasRejects {
			return nil
		}
		return &Scan{Table: node.Table, Fields: node.Fields, Star: node.Star}
	case *Filter:
		copied = &Filter{Input: repeated(node.Input), Condition: node.Condition}
	case *Project:
		copied = &Project{Input: repeated(node.Input), Exprs: slices.Clone(node.Exprs), Fields: node.Fields}
	default:
		return nil
	}
	if *copied.Children()[0] == nil || slices.ContainsFunc(copied.exprs(), func(e **expr.Expr) bool { return (*e).CallsUser() }) {
		return nil
	}
	return copied
}
