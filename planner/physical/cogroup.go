package physical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner/internal/logical"
)

func (l *lowerer) coGroup(node *logical.CoGroup) rows {
	c := &CoGroup{Stream: node.Clone()}
	if l.Analyze && c.Reducer == nil && node == l.logical.Root {
		c.addGroupStats(len(node.Outputs))
	}
	inputs := make([]rows, len(node.Nodes))
	for i, input := range node.Nodes {
		inputs[i] = l.lower(input, logical.SetOf(logical.At(c.InputExprs(i))...))
	}
	order := emitOrder(&c.Stream, node.Columns())
	r := l.lowerStream(c, c, node.Columns(), inputs...)
	r.order = order
	return r
}

func (c *CoGroup) addGroupStats(output int) {
	c.HasGroupStats = true
	stats := Emit{Input: AtEnd, Level: OwnGroup, Output: output}
	for input := range c.Sources {
		stats.Exprs = append(stats.Exprs, c.CountRows(input))
	}
	for key := range c.Keys {
		stats.Exprs = append(stats.Exprs, c.ReadKey(key))
	}
	c.Emits = append(c.Emits, stats)
}

// emitOrder returns as much of a stream's order as shows in the columns that it emits.
func emitOrder(s *Stream, columns []logical.Column) (shown []SortKey) {
	if len(s.Emits) != 1 {
		return nil
	}
	emit := s.Emits[0]
	order := s.SortOrder(max(emit.Input, 0))
	if emit.Input == AtEnd {
		order = order[:len(s.Keys)]
	}
	for i, sorted := range order {
		isSorted := func(read Read) bool {
			if read.IsKey() {
				return read.Key == i
			}
			return read.Value != nil && !read.IsNext && read.Input == emit.Input && read.Value.Equal(sorted.Expr.Unwidened())
		}
		column := slices.IndexFunc(emit.Exprs, func(e *expr.Expr) bool {
			return e.IsColumn() && slices.ContainsFunc(s.Reads, func(read Read) bool { return read.Column.Index == e.Index && isSorted(read) })
		})
		if column < 0 {
			break
		}
		shown = append(shown, SortKey{Expr: columns[column], Order: sorted.Order})
	}
	return shown
}

// lowerStream chooses how each input enters a stream, and gives the stream's expressions their positions. The node is c, or has it as a part.
func (l *lowerer) lowerStream(node Node, c *CoGroup, columns []logical.Column, inputs ...rows) rows {
	c.Presorted = make([]bool, len(inputs))
	for i, input := range inputs {
		// To merge rows as they come keeps the pipelines that make them at work, with their memory.
		const mostPipelines, roomyBudget = 3, 256 * mem.MiB
		_, pipelines := l.pipelines.count(input.node)
		order := c.SortOrder(i)
		hasRoom := pipelines == 0 || pipelines <= mostPipelines && l.Memory >= roomyBudget
		isSorted := !c.IsCombiner && hasRoom && input.isSortedBy(order) && (len(order) > 0 || len(inputs) == 1) && !reuseOrder.Off()
		if !isSorted || pipelines > 0 || len(order) == 0 {
			inputs[i] = l.addPartialAggregate(c, i, input)
		}
		c.Presorted[i] = isSorted && inputs[i].node == input.node
	}
	c.planShuffle(inputs)

	for i, input := range inputs {
		at := positionsOf(input.columns)
		for _, e := range c.InputExprs(i) {
			*e = at.In(*e)
		}
	}
	at := positionsOf(c.ReadColumns())
	for _, e := range c.ReadExprs() {
		*e = at.In(*e)
	}
	return newRows(node, columns, inputs...)
}

func (c *CoGroup) planShuffle(inputs []rows) {
	var merged, shuffled []Node
	for i, input := range inputs {
		if c.Presorted[i] {
			merged = append(merged, input.node)
		} else {
			shuffled = append(shuffled, input.node)
		}
	}
	// Merging costs a little for every row, so it is not worth it for a small part of them.
	if bytes := inputBytes(merged...); bytes >= 0 && bytes < inputBytes(shuffled...)/4 {
		clear(c.Presorted)
		shuffled = append(shuffled, merged...)
	} else if merged != nil {
		reuseOrder.On()
	}
	if !slices.ContainsFunc(shuffled, func(node Node) bool { return !canSample(node) }) {
		c.SampleBytes = max(0, inputBytes(shuffled...))
	}
	for _, node := range shuffled {
		if !c.IsCombiner {
			readInAnyOrder(node)
		}
	}
}
