package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
)

// Reused yields the rows of a source that a query names more than once. Each use has an input of its own, but no
// rewrite looks through this node, so any of those can compute the rows for all. That saves time, and lets a sum of
// doubles equal itself.
type Reused struct {
	Input  Node
	Source *Named
}

// Named stands for a source. Its address tells it from others of the same name.
type Named struct{ Name string }

// Columns returns those of the input.
func (n *Reused) Columns() []table.Column { return n.Input.Columns() }

// Children returns the input.
func (n *Reused) Children() []*Node { return []*Node{&n.Input} }

func (*Reused) exprs() []**expr.Expr { return nil }

func (n *Reused) explain() *Tree { return &Tree{Title: "Reuse " + n.Source.Name} }

// mayReuse marks a source's node if it yields a row for each group, or sums doubles. Other rows cost less to read
// again than to hold.
func mayReuse(node Node, source *Named) Node {
	if (yieldsGroups(node) || mayRoundOtherwise(node)) && HasNoEffects(node) && reuseSources.On() {
		return &Reused{node, source}
	}
	return node
}

func yieldsGroups(node Node) bool {
	if group, ok := node.(*CoGroup); ok && len(group.Emits) > 0 && !slices.ContainsFunc(group.Emits, func(e *Emit) bool { return e.Input != AtEnd }) {
		return true
	}
	children := node.Children()
	return len(children) > 0 && !slices.ContainsFunc(children, func(child *Node) bool { return !yieldsGroups(*child) })
}

// mayRoundOtherwise reports whether a second run could give other last digits.
func mayRoundOtherwise(node Node) (may bool) {
	rounds := func(a *expr.Aggregate) bool { return a != nil && a.Merging() == expr.MergedRounded }
	Walk(&node, func(place *Node) {
		switch node := (*place).(type) {
		case *CoGroup:
			may = may || slices.ContainsFunc(node.Reads, func(read Read) bool { return rounds(read.Aggregate) })
		case *Window:
			may = may || slices.ContainsFunc(node.Calls, func(call *WindowCall) bool { return rounds(call.Aggregate) })
		}
	})
	return may
}

// dropSingleUses takes the mark from each source that a plan turns out to name once.
func dropSingleUses(roots []*Node) {
	uses := map[*Named]int{}
	for _, root := range roots {
		Walk(root, func(place *Node) {
			if reused, ok := (*place).(*Reused); ok {
				uses[reused.Source]++
			}
		})
	}
	for _, root := range roots {
		Walk(root, func(place *Node) {
			for reused, ok := (*place).(*Reused); ok && uses[reused.Source] == 1; reused, ok = (*place).(*Reused) {
				*place = reused.Input
			}
		})
	}
}

// HasNoEffects reports whether a node may run any number of times, with nothing to show for it but its rows.
func HasNoEffects(node Node) (none bool) {
	none = true
	Walk(&node, func(place *Node) {
		switch node := (*place).(type) {
		case *Port:
			none = false
		case *CoGroup:
			none = none && node.Reducer == nil
		case *Scan:
			none = none && !node.Table.Info().HasRejects
		}
	})
	return none
}

var reuseSources = fastpath.New("reuse sources")
