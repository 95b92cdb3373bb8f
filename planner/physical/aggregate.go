package physical

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	partialAggregate = fastpath.New("partial aggregates")
	gatherValues     = fastpath.New("gather a group's values before the sort")
	lateArguments    = fastpath.New("compute arguments after the sort")
)

// aggregate lowers a grouping to the co-group that emits a row for each group.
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
	r := l.lowerStream(c, c, node.Columns(), input)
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
	isUnfit := func(call logical.AggregateCall) bool { return !call.IsMergeable() && call.Gathering() == nil }
	if len(node.Keys) == 0 || node.IsMergeable() || slices.ContainsFunc(node.Calls, isUnfit) {
		return false
	}
	const mostGroups = 20_000
	groups := l.estimator.Of(node).Rows
	leastRowsEach := float64(fastpath.Threshold(16, 0))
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

// addPartialAggregate puts a partial aggregate over an input whose rows only feed aggregates that can be merged, and
// makes the stream merge its results. So only a few rows for each key are shuffled.
//
//	CoGroup by k: count(x)   →   CoGroup by k: sum(n)
//	  rows                         PartialAggregate by k: count(x) AS n
//	                                 rows
func (l *lowerer) addPartialAggregate(c *CoGroup, input int, r rows) rows {
	if len(c.Emits) == 0 || len(c.Common) > 0 || c.SeesOtherRows() || slices.ContainsFunc(c.Emits, func(emit Emit) bool { return emit.Input == input }) {
		return r
	}
	merged := c.Clone()
	keys := c.Sources[input].Keys
	partial := &PartialAggregate{Keys: r.positioned(keys), Gathers: c.gathers}
	columns := logical.Each(keys, func(key *expr.Expr) logical.Column { return l.logical.Define(key).Column })
	merged.Sources[input].Keys = slices.Clone(columns)
	merged.Sources[input].Order = nil
	merged.Reads = nil
	var values []logical.Column
	overInput := c.OverInput(input, true)
	positions := positionsOf(r.columns)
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
	partials := newRows(partial, columns, r)
	if source := r.node.Head().estimate; source != nil {
		partial.estimate = func() float64 { return min(source(), c.estimate()) }
	}
	return partials
}
