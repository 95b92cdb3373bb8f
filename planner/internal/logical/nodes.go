package logical

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
)

// leaf is part of a node with no inputs.
type leaf struct{}

func (leaf) Inputs() []*Node { return nil }

// Scan reads some fields of a table.
type Scan struct {
	leaf
	Table  table.Table
	Own    []Column
	Fields []table.Column // one for each of Own
	// SortedBy is the order that is declared, and so has to be checked.
	SortedBy []Column
	// Star is as in table.Request.
	Star bool
}

func (n *Scan) Columns() []Column    { return n.Own }
func (n *Scan) Exprs() []**expr.Expr { return places(n.SortedBy) }
func (n *Scan) Defines() []*Column   { return places(n.Own) }

func (n *Scan) clone() Node {
	return &Scan{Table: n.Table, Own: slices.Clone(n.Own), Fields: slices.Clone(n.Fields), SortedBy: slices.Clone(n.SortedBy), Star: n.Star}
}

// Values yields rows of expressions that read no column.
type Values struct {
	leaf
	Own  []Column
	Rows [][]*expr.Expr
}

// OneRow returns a single row with no columns.
func OneRow() *Values { return &Values{Rows: [][]*expr.Expr{nil}} }

func (n *Values) Columns() []Column    { return n.Own }
func (n *Values) Exprs() []**expr.Expr { return places(n.Rows...) }
func (n *Values) Defines() []*Column   { return places(n.Own) }
func (n *Values) clone() Node {
	return &Values{Own: slices.Clone(n.Own), Rows: Each(n.Rows, slices.Clone)}
}

// Filter keeps the rows that meet all its conditions. Each is tested only on those that met the ones before it.
type Filter struct {
	Input      Node
	Conditions []*expr.Expr
}

// Filtered returns a filter of input, or with no conditions, input.
func Filtered(input Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{input, slices.Clone(conditions)}
}

func (n *Filter) Columns() []Column    { return n.Input.Columns() }
func (n *Filter) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Filter) Exprs() []**expr.Expr { return places(n.Conditions) }
func (*Filter) Defines() []*Column     { return nil }
func (n *Filter) clone() Node          { return &Filter{n.Input, slices.Clone(n.Conditions)} }

// Project adds computed columns to those of its input.
type Project struct {
	Input       Node
	Definitions []Definition
}

// Projected returns a projection of input, or with no definitions, input.
func Projected(input Node, definitions ...Definition) Node {
	if len(definitions) == 0 {
		return input
	}
	return &Project{input, definitions}
}

// Compute returns a column for each expression, and input with any that it lacks.
func (p *Plan) Compute(input Node, exprs []*expr.Expr) (Node, []Column) {
	var added []Definition
	var known expr.Map[Column]
	own := SetOf(input.Columns()...)
	columns := Each(exprs, func(e *expr.Expr) Column {
		if e.IsColumn() && own.Has(e) {
			return e
		}
		column, ok := known.Get(e)
		if !ok {
			added = append(added, p.Define(e))
			column = added[len(added)-1].Column
			if !e.IsVolatile() {
				known.Add(e, column)
			}
		}
		return column
	})
	return Projected(input, added...), columns
}

func (n *Project) Columns() []Column    { return slices.Concat(n.Input.Columns(), At(n.Defines())) }
func (n *Project) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Project) Exprs() []**expr.Expr { return exprsOf(n.Definitions) }
func (n *Project) Defines() []*Column   { return definedBy(n.Definitions) }
func (n *Project) clone() Node          { return &Project{n.Input, slices.Clone(n.Definitions)} }

// Unnest yields a row for each element of a list, which it adds as a column.
type Unnest struct {
	Input   Node
	List    *expr.Expr
	Element Column
}

func (n *Unnest) Columns() []Column    { return append(slices.Clip(n.Input.Columns()), n.Element) }
func (n *Unnest) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Unnest) Exprs() []**expr.Expr { return []**expr.Expr{&n.List} }
func (n *Unnest) Defines() []*Column   { return []*Column{&n.Element} }
func (n *Unnest) clone() Node          { return new(*n) }

// Aggregate yields a row for each distinct value of its keys, or if it has none, one row.
type Aggregate struct {
	Input Node
	Keys  []Definition
	Calls []AggregateCall
	// Sets, if it is not nil, lists the keys of each grouping set, and SetNumber tells a row's. The other keys are NULL there.
	Sets      [][]int
	SetNumber Column
}

// AggregateCall is a column and the aggregate that it holds.
type AggregateCall struct {
	Column Column
	*aggregate.Aggregate
}

// Distinct returns the distinct values of some expressions over input.
func (p *Plan) Distinct(input Node, exprs []*expr.Expr) *Aggregate {
	return &Aggregate{Input: input, Keys: Each(exprs, p.Define)}
}

// Add returns the column that holds an aggregate's result. Equal aggregates share one.
func (n *Aggregate) Add(p *Plan, a *aggregate.Aggregate) Column {
	const searched = 1000 // sharing only saves time, and must not take more than it saves
	for _, call := range n.Calls[:min(searched, len(n.Calls))] {
		if call.Equal(a) {
			return call.Column
		}
	}
	n.Calls = append(n.Calls, AggregateCall{p.NewColumn(clipped(a.String()), a.Type), a.With(slices.Clone(a.Args))})
	return n.Calls[len(n.Calls)-1].Column
}

// IsMergeable reports whether the results of all calls can be merged from those over parts of a group.
func (n *Aggregate) IsMergeable() bool {
	return !slices.ContainsFunc(n.Calls, func(call AggregateCall) bool { return !call.IsMergeable() })
}

// KeyColumns returns those that hold the keys.
func (n *Aggregate) KeyColumns() []Column { return At(definedBy(n.Keys)) }

// KeyExprs returns what the keys are computed by.
func (n *Aggregate) KeyExprs() []*expr.Expr { return At(exprsOf(n.Keys)) }

func (n *Aggregate) Columns() []Column { return At(n.Defines()) }
func (n *Aggregate) Inputs() []*Node   { return []*Node{&n.Input} }

func (n *Aggregate) Exprs() []**expr.Expr {
	all := exprsOf(n.Keys)
	for _, call := range n.Calls {
		all = append(all, places(call.Args)...)
	}
	return all
}

func (n *Aggregate) Defines() []*Column {
	all := append(definedBy(n.Keys), placesIn(n.Calls, func(call *AggregateCall) *Column { return &call.Column })...)
	if n.SetNumber != nil {
		all = append(all, &n.SetNumber)
	}
	return all
}

func (n *Aggregate) clone() Node {
	calls := Each(n.Calls, func(call AggregateCall) AggregateCall {
		return AggregateCall{call.Column, call.With(slices.Clone(call.Args))}
	})
	return &Aggregate{n.Input, slices.Clone(n.Keys), calls, n.Sets, n.SetNumber}
}

// Sort orders rows. Those that tie keep their order.
type Sort struct {
	Input Node
	Keys  []SortKey
}

func (n *Sort) Columns() []Column    { return n.Input.Columns() }
func (n *Sort) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Sort) Exprs() []**expr.Expr { return exprsOfKeys(n.Keys) }
func (*Sort) Defines() []*Column     { return nil }
func (n *Sort) clone() Node          { return &Sort{n.Input, slices.Clone(n.Keys)} }

// Limit passes Count rows, or all if that is negative, after the first Skip.
type Limit struct {
	Input       Node
	Skip, Count int64
}

func (n *Limit) Columns() []Column  { return n.Input.Columns() }
func (n *Limit) Inputs() []*Node    { return []*Node{&n.Input} }
func (*Limit) Exprs() []**expr.Expr { return nil }
func (*Limit) Defines() []*Column   { return nil }
func (n *Limit) clone() Node        { return new(*n) }

// Union yields the rows of each branch in turn.
type Union struct {
	Own      []Column
	Branches []Branch
}

// Branch is a node, and the expression over it for each of a union's columns.
type Branch struct {
	Input Node
	Exprs []*expr.Expr
}

func (n *Union) Columns() []Column { return n.Own }
func (n *Union) Inputs() []*Node {
	return placesIn(n.Branches, func(b *Branch) *Node { return &b.Input })
}
func (n *Union) Defines() []*Column { return places(n.Own) }

func (n *Union) Exprs() []**expr.Expr {
	return places(Each(n.Branches, func(b Branch) []*expr.Expr { return b.Exprs })...)
}

func (n *Union) clone() Node {
	return &Union{slices.Clone(n.Own), Each(n.Branches, func(b Branch) Branch { return Branch{b.Input, slices.Clone(b.Exprs)} })}
}
