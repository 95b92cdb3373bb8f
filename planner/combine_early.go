package planner

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// combineEarly folds an input's rows before the shuffle, where nothing sees them but aggregates that can be
// merged from their results over parts of a group.
func combineEarly(root *Node) (changed bool) {
	Walk(root, func(place *Node) {
		coGroup, ok := (*place).(*CoGroup)
		for rank := 0; ok && len(coGroup.Common) == 0 && rank < len(coGroup.Inputs); rank++ {
			if combine := coGroup.combinerOf(rank); combine != nil {
				combine.addLanes(coGroup.MedianTags, len(coGroup.Inputs[rank].Keys))
				coGroup.useCombiner(rank, combine)
				changed = true
			}
		}
	})
	return changed
}

// ignoresRepeats reports whether an aggregate can be left as it is, to see combined rows.
func (n *CoGroup) ignoresRepeats(aggregate *expr.Aggregate) (ignores bool) {
	for _, arg := range aggregate.Args {
		arg.Columns(func(index int) { ignores = ignores || n.Reads[index].Aggregate != nil })
	}
	return n.IgnoresRepeats && (ignores || aggregate.Name == "prev")
}

// readsOnly reports whether every value that an aggregate reads is one of some keys.
func (n *CoGroup) readsOnly(aggregate *expr.Aggregate, keys []*expr.Expr) bool {
	only := true
	for _, arg := range aggregate.Args {
		arg.Columns(func(index int) {
			value := n.Reads[index].Value
			only = only && (value == nil || slices.ContainsFunc(keys, value.Equal))
		})
	}
	return only
}

// combinerOf returns the node that combines an input, or nil if none can.
func (n *CoGroup) combinerOf(rank int) *Combine {
	input := n.Inputs[rank]
	if input.Presorted || n.Reducer != nil || slices.ContainsFunc(n.Emits, func(emit *Emit) bool { return emit.Input == rank }) {
		return nil
	}
	combine := &Combine{Input: input.Node, Keys: slices.Clone(input.Keys)}
	if n.IgnoresRepeats {
		for _, field := range input.Order {
			combine.Keys = append(combine.Keys, field.Expr)
		}
		combine.Tag = input.Order[0].Expr
	}
	for _, read := range n.Reads {
		switch {
		case read.IsKey() || read.Input != rank || read.Value != nil && read.Check == NoCheck:
			continue // with no common fields and no emit on its rows, only its aggregates read it unchecked
		case read.Value != nil:
			return nil
		case n.ignoresRepeats(read.Aggregate):
			if !n.readsOnly(read.Aggregate, combine.Keys) {
				return nil
			}
			continue
		}
		merging := read.Aggregate.Merging()
		if merging == expr.NotMerged || merging == expr.MergedRounded && !n.Unordered || merging == expr.MergedInOrder && len(input.Order) > 0 {
			return nil
		}
		args := make([]*expr.Expr, len(read.Aggregate.Args))
		for i, arg := range read.Aggregate.Args {
			if args[i] = n.overInput(arg, rank, true); args[i] == nil {
				return nil
			}
		}
		combine.Aggregates, combine.InOrder = append(combine.Aggregates, read.Aggregate.With(args)), combine.InOrder || merging == expr.MergedInOrder
	}
	return combine
}

// useCombiner makes each of an input's aggregates merge the combiner's partials.
func (n *CoGroup) useCombiner(rank int, combine *Combine) {
	columns, input := Refs(combine), n.Inputs[rank]
	keys, partials := columns[:len(combine.Keys)], columns[len(combine.Keys):]
	input.Node, input.Keys, input.Order = combine, slices.Clone(keys[:len(input.Keys)]), input.Order[:len(keys)-len(input.Keys)]
	for i := range input.Order {
		input.Order[i].Expr = keys[len(input.Keys)+i]
	}

	// The partials become the first reads, because a read may use only those before it.
	var reads []Read
	var unmerged []*expr.Expr
	for i, partial := range partials {
		reads, unmerged = append(reads, Read{Input: rank, Value: partial, Check: NoCheck}), append(unmerged, expr.Column(i, partial.Name, partial.Type))
	}
	for _, e := range n.readers() {
		*e = shifted(*e, len(partials))
	}
	for i := range n.Census {
		n.Census[i] += len(partials)
	}
	n.Reads = append(reads, n.Reads...)
	for i := len(partials); i < len(n.Reads); i++ {
		switch read := &n.Reads[i]; {
		case read.Check != NoCheck:
			read.Check += len(partials)
		case read.IsKey() || read.Input != rank:
		case read.Value != nil:
			if key := slices.IndexFunc(combine.Keys, read.Value.Equal); key >= 0 { // else nothing reads it any more
				read.Value = keys[key]
			}
		case !n.ignoresRepeats(read.Aggregate):
			count := len(read.Aggregate.Partials())
			read.Aggregate, unmerged = read.Aggregate.Merger(unmerged[:count:count]), unmerged[count:]
		}
	}
	n.dropUnusedReads()
}
