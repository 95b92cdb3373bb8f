package physical

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// Settings are what choices depend on, beside the estimates.
type Settings struct {
	// Memory is the budget.
	Memory int64
	// OnCluster is set if the plan's parts will share no memory.
	OnCluster bool
	// Analyze adds what EXPLAIN ANALYZE counts.
	Analyze bool
}

// Choose lowers an optimized plan.
func Choose(plan *logical.Plan, estimator *logical.Estimator, settings Settings) *Plan {
	l := &lowerer{
		Settings:  settings,
		logical:   plan,
		estimator: estimator,
		plan:      &Plan{GroupColumns: plan.GroupColumns, Slice: plan.Slice, RootOutputs: len(plan.Outputs)},
		topRows:   map[logical.Node]int{},
		mappers:   map[*Mapper]*logical.Map{},
		shared:    map[*logical.Shared]*sharedRows{},
		pipelines: pipelineCounter{},
	}
	plan.Walk(func(place *logical.Node) { l.noteUses(*place) })
	for _, scalar := range plan.Scalars {
		l.plan.Scalars = append(l.plan.Scalars, &Scalar{l.lowerTo(scalar.Root, []*expr.Expr{scalar.Column}), scalar.Cell})
	}
	l.plan.Root = l.lowerTo(plan.Root, plan.Outputs[0].Columns)
	for _, output := range slices.Concat(plan.Outputs, plan.Named) {
		l.plan.Outputs = append(l.plan.Outputs, Output{output.Fields, output.Target})
	}
	if !l.OnCluster {
		l.plan.chooseHashAggregates()
	}
	return l.plan
}

// lowerer turns logical nodes into physical ones. It passes down which columns are needed, and passes up their positions and order.
type lowerer struct {
	Settings
	logical   *logical.Plan
	estimator *logical.Estimator
	plan      *Plan
	// topRows has the sorts of which only the first so many rows are wanted, and the windows of which only so many ranks are.
	topRows map[logical.Node]int
	// mappers has the node with the input of each, until that is lowered.
	mappers map[*Mapper]*logical.Map
	shared  map[*logical.Shared]*sharedRows
	// limited is set under a limit, which does not wait until a declared order has been checked.
	limited   bool
	pipelines pipelineCounter
}

type sharedRows struct {
	need logical.ColumnSet
	rows rows
	*Shared
}

// noteUses finds the input of each mapper, and the columns that are needed of each shared subplan.
func (l *lowerer) noteUses(node logical.Node) {
	switch node := node.(type) {
	case *logical.Map:
		if node.Source != nil {
			l.mappers[node.Mapper] = node
		}
	case *logical.SharedScan:
		if l.shared[node.Shared] == nil {
			l.shared[node.Shared] = &sharedRows{need: logical.ColumnSet{}}
		}
		l.shared[node.Shared].need.Add(node.Sources...)
	}
}

// rows is a lowered node, and the logical column at each of its positions.
type rows struct {
	node    Node
	columns []logical.Column
	// order is what the rows are known to be sorted by.
	order []SortKey
}

// newRows completes a node's header.
func newRows(node Node, columns []logical.Column, inputs ...rows) rows {
	node.Head().Fields = logical.Each(columns, func(column logical.Column) types.Field { return types.Field{Name: column.Name, Type: column.Type} })
	node.Head().Inputs = logical.Each(inputs, func(input rows) Node { return input.node })
	if len(inputs) > 0 {
		node.Head().estimate = inputs[0].node.Head().estimate
	}
	return rows{node: node, columns: columns}
}

// then returns a node over r that keeps its order.
func (r rows) then(node Node, columns []logical.Column) rows {
	next := newRows(node, columns, r)
	next.order = r.order
	return next
}

// positionsOf returns the substitution that turns some columns into their positions.
func positionsOf(columns []logical.Column) logical.Substitution {
	at := make(logical.Substitution, len(columns))
	for i, column := range columns {
		at[column.Index] = expr.Column(i, column.Name, column.Type)
	}
	return at
}

// positioned returns some expressions with the positions of their columns.
func (r rows) positioned(exprs []*expr.Expr) []*expr.Expr {
	return logical.Each(exprs, positionsOf(r.columns).In)
}

func (r rows) positions(columns []logical.Column) []int {
	at := make(map[int]int, len(r.columns))
	for i, column := range r.columns {
		at[column.Index] = i
	}
	return logical.Each(columns, func(column logical.Column) int { return at[column.Index] })
}

// project returns rows with just some expressions, under the given columns.
func (r rows) project(exprs []*expr.Expr, columns []logical.Column) rows {
	if slices.EqualFunc(exprs, r.columns, (*expr.Expr).Equal) {
		r.columns = columns
		return r
	}
	return r.then(&Project{Exprs: r.positioned(exprs)}, columns)
}

// keepOnly drops the columns that are not needed, before a node that holds all of its input's.
func (r rows) keepOnly(need logical.ColumnSet) rows {
	kept := need.Among(r.columns)
	return r.project(kept, kept)
}

func with(need logical.ColumnSet, exprs ...*expr.Expr) logical.ColumnSet {
	return maps.Clone(need).Add(exprs...)
}

// lowerTo returns a node that yields just some expressions over another's rows.
func (l *lowerer) lowerTo(node logical.Node, exprs []*expr.Expr) Node {
	return l.lower(node, logical.SetOf(exprs...)).project(exprs, exprs).node
}

// lower returns rows with at least those of a node's columns that are needed.
func (l *lowerer) lower(node logical.Node, need logical.ColumnSet) rows {
	need = logical.SetOf(need.Among(node.Columns())...)
	r := l.choose(node, need)
	r.node.Head().estimate = func() float64 { return l.estimator.Of(node).Rows }
	return r
}

func (l *lowerer) choose(node logical.Node, need logical.ColumnSet) rows {
	switch node := node.(type) {
	case *logical.Scan, *logical.SharedScan:
		return l.filter(node, nil, need)
	case *logical.Filter:
		if len(node.Conditions) == 0 {
			return l.lower(node.Input, need)
		}
		l.findTopRanks(node)
		return l.filter(node.Input, node.Conditions, need)
	case *logical.Values:
		return newRows(&Values{Rows: node.Rows}, node.Own)
	case *logical.Project:
		return l.project(node, need)
	case *logical.Unnest:
		input := l.lower(node.Input, with(need, node.List))
		kept := need.Among(input.columns)
		unnest := &Unnest{List: positionsOf(input.columns).In(node.List), Keep: input.positions(kept), Splits: node.List.Func == expr.SplitFunc && fuseSplit.On()}
		return input.then(unnest, append(kept, node.Element))
	case *logical.Limit:
		return l.limit(node, need)
	case *logical.Union:
		return newRows(new(Union), node.Own, logical.Each(node.Branches, func(b logical.Branch) rows { return rows{node: l.lowerTo(b.Input, b.Exprs)} })...)
	case *logical.Map:
		var inputs []rows
		if first := l.mappers[node.Mapper]; first != nil {
			delete(l.mappers, node.Mapper)
			inputs = []rows{{node: l.lowerTo(first.Source, first.Values)}}
		}
		return newRows(&Map{Mapper: node.Mapper, Output: node.Output}, node.Own, inputs...)
	case *logical.Sort:
		return l.sort(node, need)
	case *logical.Aggregate:
		return l.aggregate(node)
	case *logical.CoGroup:
		return l.coGroup(node)
	case *logical.Window:
		return l.window(node, need)
	case *logical.Join:
		return l.join(node, need)
	}
	panic(fmt.Sprintf("physical: no operator for %T", node))
}

var fuseSplit = fastpath.New("unnest a split with no list")

// filter lowers one, which may have no conditions. A scan applies them itself, as a scan filter.
func (l *lowerer) filter(input logical.Node, conditions []*expr.Expr, need logical.ColumnSet) rows {
	switch input := input.(type) {
	case *logical.Scan:
		all := rows{columns: input.Own}
		scan := &Scan{Table: input.Table, Read: table.Schema(input.Fields), SortedBy: all.positions(input.SortedBy), Star: input.Star}
		r := newRows(scan, need.Among(all.columns))
		scan.selectAmong(all, conditions, r.columns)
		if !l.limited {
			r.order = logical.Ascending(input.SortedBy)
		}
		return r
	case *logical.SharedScan:
		shared := l.share(input.Shared)
		scan := &SharedScan{Shared: shared.Shared}
		r := newRows(scan, need.Among(input.Own))
		sources := logical.Substituting(input.Own, input.Sources)
		scan.selectAmong(shared.rows, logical.Each(conditions, sources.In), logical.Each(r.columns, sources.In))
		return r
	}
	all := l.lower(input, with(need, conditions...))
	filter := new(Filter)
	r := all.then(filter, need.Among(all.columns))
	filter.selectAmong(all, conditions, r.columns)
	return r
}

func (s *Selection) selectAmong(all rows, conditions []*expr.Expr, kept []logical.Column) {
	s.Condition = expr.All(all.positioned(conditions))
	s.Keep = all.positions(kept)
}

// share notes one more use of a subplan, and lowers it for the first.
func (l *lowerer) share(subplan *logical.Shared) *sharedRows {
	shared := l.shared[subplan]
	if shared.Shared == nil {
		shared.rows = l.lower(subplan.Root, shared.need).keepOnly(shared.need)
		if l.OnCluster { // where a shuffle holds the rows, in their order
			c := sortOf(l.logical, shared.rows.columns, []SortKey{{Expr: expr.Position(l.plan.Slice)}})
			shared.rows = l.lowerStream(c, c, shared.rows.columns, shared.rows)
		}
		shared.Shared = &Shared{Name: subplan.Name, Root: shared.rows.node, bytes: inputBytes(shared.rows.node)}
		l.plan.Shared = append(l.plan.Shared, shared.Shared)
	}
	shared.Uses++
	return shared
}

func (l *lowerer) project(node *logical.Project, need logical.ColumnSet) rows {
	columns := need.Among(node.Columns())
	exprs := logical.Each(columns, logical.Inlining(node.Definitions).In)
	return l.lower(node.Input, logical.SetOf(exprs...)).project(exprs, columns)
}

func (l *lowerer) limit(node *logical.Limit, need logical.ColumnSet) rows {
	if most := node.Skip + node.Count; node.Count > 0 && most > 0 && most <= mostTopRows {
		if sort, ok := underProjects(node.Input).(*logical.Sort); ok {
			l.topRows[sort] = int(most)
		}
	}
	defer func(limited bool) { l.limited = limited }(l.limited)
	l.limited = true
	input := l.lower(node.Input, need)
	return input.then(&Limit{Skip: node.Skip, Count: node.Count}, input.columns)
}

func underProjects(node logical.Node) logical.Node {
	for project, ok := node.(*logical.Project); ok; project, ok = node.(*logical.Project) {
		node = project.Input
	}
	return node
}
