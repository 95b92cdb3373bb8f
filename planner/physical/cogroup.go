package physical

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	reuseOrder       = fastpath.New("reuse order")
	partialAggregate = fastpath.New("partial aggregates")
	gatherValues     = fastpath.New("gather a group's values before the sort")
	lateArguments    = fastpath.New("compute arguments after the sort")
)

func (l *lowerer) coGroup(node *logical.CoGroup) rows {
	c := &CoGroup{Stream: node.Clone()}
	if c.HasCensus = l.Analyze && c.Reducer == nil && node == l.logical.Root; c.HasCensus {
		c.addCensus(len(node.Outputs))
	}
	inputs := make([]rows, len(node.Nodes))
	for i, input := range node.Nodes {
		inputs[i] = l.lower(input, logical.SetOf(logical.At(c.InputExprs(i))...))
	}
	order := emitOrder(&c.Stream, node.Columns())
	r := l.finish(c, c, node.Columns(), inputs...)
	r.order = order
	return r
}

func (c *CoGroup) addCensus(output int) {
	census := Emit{Input: AtEnd, Level: OwnGroup, Output: output}
	for input := range c.Sources {
		census.Exprs = append(census.Exprs, c.CountRows(input))
	}
	for key := range c.Keys {
		census.Exprs = append(census.Exprs, c.ReadKey(key))
	}
	c.Emits = append(c.Emits, census)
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
		column := slices.IndexFunc(emit.Exprs, func(e *expr.Expr) bool {
			return e.IsColumn() && slices.ContainsFunc(s.Reads, func(read Read) bool {
				return read.Column.Index == e.Index && (read.IsKey() && read.Key == i || read.Value != nil && !read.IsNext && read.Input == emit.Input && read.Value.Equal(sorted.Expr.Unwidened()))
			})
		})
		if column < 0 {
			break
		}
		shown = append(shown, SortKey{Expr: columns[column], Order: sorted.Order})
	}
	return shown
}

// aggregate lowers one to the co-group that emits a row for each group.
func (l *lowerer) aggregate(node *logical.Aggregate) rows {
	c := &CoGroup{Plan: l.logical, title: explain.New("SortAggregate", "by "+cmp.Or(explain.List(node.KeyExprs()), "no key"))}
	c.AddSource("", logical.Ascending(logical.Each(node.KeyExprs(), expr.Canonical)))
	emit := Emit{Input: AtEnd, Level: OwnGroup}
	if len(node.Keys) == 0 {
		emit.Level = 0 // a rollup of no keys ends even if it has no rows
	}
	for key := range node.Keys {
		emit.Exprs = append(emit.Exprs, c.ReadKey(key))
	}
	var reads expr.Map[*expr.Expr]
	readOf := func(arg *expr.Expr) *expr.Expr {
		read, known := reads.Get(arg)
		switch {
		case arg.IsConstant():
			return arg
		case !known:
			read = c.ReadValue(0, arg)
			reads.Add(arg, read)
		}
		return read
	}
	argument := readOf
	if sortsFewerColumns(node) {
		argument = func(arg *expr.Expr) *expr.Expr { return arg.Replace(readOf) }
	}
	for _, call := range node.Calls {
		emit.Exprs = append(emit.Exprs, c.ReadAggregate(0, emit.Level, call.With(logical.Each(call.Args, argument))))
	}
	c.Emits = []Emit{emit}
	if len(node.Calls) > 0 {
		c.title.Details = []string{"aggregates: " + explain.List(node.Calls)}
	}
	input := l.lower(node.Input, logical.SetOf(logical.At(node.Exprs())...))
	c.gathers = l.shouldGather(node)
	r := l.finish(c, c, node.Columns(), input)
	r.order = logical.Ascending(node.KeyColumns())
	c.ignoresOrder = !slices.ContainsFunc(node.Calls, func(call logical.AggregateCall) bool { return call.IsOrdered() })
	if partial, ok := c.Inputs[0].(*PartialAggregate); ok && partial != input.node && len(node.Keys) > 0 {
		c.Finals = finalsOf(node, partial, input)
	}
	return r
}

// shouldGather reports whether the aggregates of a grouping that need all their rows can have their values gathered before the sort, and
// its groups are so few that a worker's table will have many values for each.
func (l *lowerer) shouldGather(node *logical.Aggregate) bool {
	resists := func(call logical.AggregateCall) bool { return !call.IsMergeable() && call.Gathering() == nil }
	if len(node.Keys) == 0 || node.IsMergeable() || slices.ContainsFunc(node.Calls, resists) {
		return false
	}
	const mostGroups = 20_000
	groups, leastRowsEach := l.estimator.Of(node).Rows, float64(fastpath.Threshold(16, 0))
	return groups <= mostGroups && groups*leastRowsEach <= l.estimator.Of(node.Input).Rows && gatherValues.On()
}

// sortsFewerColumns reports whether a grouping that sorts all its rows is better off computing its arguments after the sort, as x and x*x.
func sortsFewerColumns(node *logical.Aggregate) bool {
	var args []*expr.Expr
	var seen expr.Map[bool]
	for _, call := range node.Calls {
		for _, arg := range call.Args {
			if !arg.IsConstant() && seen.Add(arg, true) {
				args = append(args, arg)
			}
		}
	}
	columns := logical.ColumnsOf(args...)
	isText := func(column logical.Column) bool { return column.Type.Class() == vector.String }
	return !node.IsMergeable() && len(columns) < len(args) && !expr.AnyCanFail(args) && !slices.ContainsFunc(columns, isText) && lateArguments.On()
}

// finalsOf returns the columns of a partial aggregate that have the keys and results of a grouping, or nil.
func finalsOf(node *logical.Aggregate, partial *PartialAggregate, input rows) (finals []*expr.Expr) {
	column := func(i int) *expr.Expr { return expr.Column(i, partial.Fields[i].Name, partial.Fields[i].Type) }
	for i := range node.Keys {
		finals = append(finals, column(i))
	}
	positions := positionsOf(input.columns)
	for _, call := range node.Calls {
		i := slices.IndexFunc(partial.Aggregates, call.With(logical.Each(call.Args, positions.In)).Equal)
		if i < 0 || !isPure(call.Args...) {
			return nil
		}
		finals = append(finals, column(len(node.Keys)+i))
	}
	return finals
}

func (l *lowerer) sort(node *logical.Sort, need logical.ColumnSet) rows {
	breakers, isTotal := tieBreakers(node)
	keys := slices.Concat(node.Keys, breakers)
	input := l.lower(node.Input, with(need, logical.Each(keys, func(key SortKey) *expr.Expr { return key.Expr })...))
	if input.isSortedBy(node.Keys) && reuseOrder.On() {
		return input
	}
	kept := need.Among(input.columns)
	input, isSmall := topN(l.tops[node], input, nil, keys, false)
	c := sortOf(l.logical, kept, keys)
	c.IsSmall = isSmall
	c.isSort = true
	c.ignoresOrder = isTotal
	r := l.finish(c, c, kept, input)
	r.order = node.Keys
	return r
}

func sortOf(plan *logical.Plan, columns []logical.Column, keys []SortKey) *CoGroup {
	c := &CoGroup{Plan: plan, title: explain.New("Sort", "by "+explain.List(keys))}
	c.AddSource("", keys)
	c.Emits = []Emit{{Level: OwnGroup, Exprs: logical.Each(columns, func(column logical.Column) *expr.Expr { return c.ReadValue(0, column) })}}
	return c
}

// SortOf returns the co-group that sorts rows by some of their columns. It has no node for its input.
func SortOf(fields types.Schema, by []int) *CoGroup {
	columns := make([]*expr.Expr, len(fields))
	for i, field := range fields {
		columns[i] = expr.Column(i, field.Name, field.Type)
	}
	c := sortOf(nil, columns, logical.Each(by, func(i int) SortKey { return SortKey{Expr: expr.Canonical(columns[i])} }))
	c.Fields, c.Presorted = fields, []bool{false}
	return c
}

// isSortedBy reports whether a stable sort would leave the rows as they are.
func (r rows) isSortedBy(keys []SortKey) bool {
	return len(r.order) >= len(keys) && slices.EqualFunc(keys, r.order[:len(keys)], func(a, b SortKey) bool {
		return a.Order == b.Order && a.Expr.Unwidened().Equal(b.Expr.Unwidened()) && !a.Expr.IsVolatile()
	})
}

// finish chooses how each input enters a stream, and gives the stream's expressions their positions. The node is c, or has it as a part.
func (l *lowerer) finish(node Node, c *CoGroup, columns []logical.Column, inputs ...rows) rows {
	c.Presorted = make([]bool, len(inputs))
	for i, input := range inputs {
		// To merge rows as they come keeps the stages that make them at work, with their memory.
		const mostStages, roomyBudget = 3, 256 * mem.MiB
		_, stages := l.stages.count(input.node)
		order := c.SortOrder(i)
		hasRoom := stages == 0 || stages <= mostStages && l.Memory >= roomyBudget
		isSorted := !c.IsCombiner && hasRoom && input.isSortedBy(order) && (len(order) > 0 || len(inputs) == 1) && !reuseOrder.Off()
		if !isSorted || stages > 0 || len(order) == 0 {
			inputs[i] = l.aggregateEarly(c, i, input)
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
	return yielding(node, columns, inputs...)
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

// aggregateEarly puts a partial aggregate over an input that nothing sees but aggregates that can be merged. It
// makes the stream merge their results.
func (l *lowerer) aggregateEarly(c *CoGroup, input int, r rows) rows {
	if len(c.Emits) == 0 || len(c.Common) > 0 || c.SeesOtherRows() || slices.ContainsFunc(c.Emits, func(emit Emit) bool { return emit.Input == input }) {
		return r
	}
	merged, keys := c.Clone(), c.Sources[input].Keys
	partial := &PartialAggregate{Keys: r.bind(keys), Gathers: c.gathers}
	columns := logical.Each(keys, func(key *expr.Expr) logical.Column { return l.logical.Define(key).Column })
	merged.Sources[input].Keys = slices.Clone(columns)
	merged.Sources[input].Order = nil
	merged.Reads = nil
	var values []logical.Column
	overInput, positions := c.OverInput(input, true), positionsOf(r.columns)
	for _, read := range c.Clone().Reads {
		switch a := read.Aggregate; {
		case read.IsKey() || read.Input != input:
		case a == nil:
			values = append(values, read.Column)
		default:
			args := logical.Each(a.Args, overInput)
			if (!a.IsMergeable() || a.IsOrdered()) && !c.gathers || slices.Contains(args, nil) {
				return r
			}
			early, merging := a.With(logical.Each(args, positions.In)), a.Merging
			if !a.IsMergeable() {
				early, merging = early.Gathering(), a.OverGathered
			}
			columns = append(columns, l.logical.NewColumn(read.Column.Name, early.Type))
			partial.Aggregates = append(partial.Aggregates, early)
			read.Aggregate = merging(merged.ReadValue(input, columns[len(columns)-1]))
		}
		merged.Reads = append(merged.Reads, read)
	}
	merged.DropUnusedReads()
	if slices.ContainsFunc(merged.ReadColumns(), logical.SetOf(values...).Has) || !partialAggregate.On() {
		return r
	}
	c.Stream = merged
	partials := yielding(partial, columns, r)

	if source := r.node.Head().estimate; source != nil {

		partial.estimate = func() float64 { return min(source(), c.estimate()) }
	}
	return partials
}
