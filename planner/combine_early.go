package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
)

// combineEarly folds an input's rows before the shuffle, where nothing sees them but aggregates whose
// result does not depend on how the rows are ordered or divided.
func combineEarly(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		coGroup, ok := (*place).(*CoGroup)
		if ok && coGroup.IgnoresRepeats {
			changed = dropRepeats(&coGroup.Inputs[0].Node) || changed
			return
		}
		for rank := 0; ok && len(coGroup.Common) == 0 && rank < len(coGroup.Inputs); rank++ {
			if combine := coGroup.combinerOf(rank); combine != nil {
				coGroup.useCombiner(rank, combine)
				changed = true
			}
		}
	})
	return changed
}

// dropRepeats puts a combiner of whole rows after a node, unless equal rows may differ, as 0.0 and -0.0 do.
func dropRepeats(place *Node) bool {
	keys := Refs(*place)
	if slices.ContainsFunc(keys, func(key *expr.Expr) bool { return key.Type.IsFloating() || key.Type.Kind == tuple.KindInterval }) {
		return false
	}
	*place = &Combine{Input: *place, Keys: keys}
	return true
}

// combinerOf returns the node that combines an input, or nil if none can.
func (n *CoGroup) combinerOf(rank int) *Combine {
	input := n.Inputs[rank]
	if input.Presorted || n.Reducer != nil || slices.ContainsFunc(n.Emits, func(emit *Emit) bool { return emit.Input == rank }) {
		return nil
	}
	combine := &Combine{Input: input.Node, Keys: input.Keys}
	for _, read := range n.Reads {
		switch {
		case read.IsKey() || read.Input != rank || read.Value != nil && read.Check == NoCheck:
			continue // with no common fields and no emit on its rows, only its aggregates read it unchecked
		case read.Value != nil || read.Aggregate.Merger(nil, n.Unordered) == nil:
			return nil
		}
		args := make([]*expr.Expr, len(read.Aggregate.Args))
		for i, arg := range read.Aggregate.Args {
			if args[i] = n.overInput(arg, rank, true); args[i] == nil {
				return nil
			}
		}
		combine.Aggregates = append(combine.Aggregates, read.Aggregate.With(args))
	}
	return combine
}

// useCombiner makes each of an input's aggregates merge the combiner's partial results.
func (n *CoGroup) useCombiner(rank int, combine *Combine) {
	columns, input := combine.Columns(), n.Inputs[rank]
	input.Node, input.Keys, input.Order = combine, nil, nil
	for i := range combine.Keys {
		input.Keys = append(input.Keys, columnRef(columns, i))
	}

	// The partial results become the first reads, because a read may use only those before it.
	added := len(combine.Aggregates)
	for _, e := range n.readers() {
		*e = shifted(*e, added)
	}
	for i := range n.Census {
		n.Census[i] += added
	}
	var partials []Read
	for i := range n.Reads {
		if read := &n.Reads[i]; read.Check != NoCheck {
			read.Check += added
		} else if read.Aggregate != nil && read.Input == rank {
			partial := columnRef(columns, len(combine.Keys)+len(partials))
			read.Aggregate = read.Aggregate.Merger(expr.Column(len(partials), partial.Name, partial.Type), n.Unordered)
			partials = append(partials, Read{Input: rank, Value: partial, Check: NoCheck})
		}
	}
	n.Reads = append(partials, n.Reads...)
	n.dropUnusedReads()
}
