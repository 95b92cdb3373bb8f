package optimize

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

// domain is the distinct values of the outer columns that a subquery reads.
type domain struct {
	*optimizer
	outer []logical.Column
	set   logical.ColumnSet
	// keys stand for those, in a form in which only values that are stored alike are equal.
	keys []logical.Column
	use  logical.Use
}

// joinDomain makes a join's right side yield its rows for every value of the domain, and joins on that.
func (o *optimizer) joinDomain(join *logical.Join) {
	outer := logical.FreeColumns(join.Right)
	source := &join.Left
	for keepsValues(*source, outer) {
		source = (*source).Inputs()[0]
	}
	rows, renamed := o.share("outer rows", source)()
	distinct := o.plan.Distinct(rows, logical.Each(logical.Each(outer, renamed.In), expr.Stored))
	d := &domain{optimizer: o, outer: outer, set: logical.SetOf(outer...), keys: distinct.KeyColumns()}
	d.use = o.plan.Share("domain", distinct, d.keys)
	keys := d.push(&join.Right)
	join.Conditions = append(matching(logical.Each(outer, expr.Stored), keys), join.Conditions...)
}

// keepsValues reports whether some columns have just the values in a node that they have in its first input.
func keepsValues(node logical.Node, columns []logical.Column) bool {
	switch node := node.(type) {
	case *logical.Project:
	case *logical.Join:
		if node.Kind != logical.Left && node.Kind != logical.Mark {
			return false
		}
	default:
		return false
	}
	return len(logical.SetOf((*node.Inputs()[0]).Columns()...).Among(columns)) == len(columns)
}

// matching returns the conditions that each left value is the right one, or both are NULL.
func matching(left, right []*expr.Expr) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range conditions {
		conditions[i] = expr.NotDistinct(left[i], right[i])
	}
	return conditions
}

func (d *domain) values() (logical.Node, []logical.Column) {
	node, renamed := d.use()
	return node, logical.Each(d.keys, renamed.In)
}

// reading returns what stands for the outer columns where the domain is in the given ones.
func (d *domain) reading(keys []logical.Column) logical.Substitution {
	s := logical.Substitution{}
	for i, column := range d.outer {
		s[column.Index] = expr.Restored(keys[i], column.Type)
	}
	return s
}

// push makes the node at a place yield its rows for every value of the domain, and returns the columns that hold that value.
func (d *domain) push(place *logical.Node) (keys []logical.Column) {
	if !dependsOn(*place, d.set) {
		values, keys := d.values()
		*place = &logical.Join{Kind: logical.Inner, Left: *place, Right: values}
		return keys
	}
	switch node := (*place).(type) {
	case *logical.Join:
		return d.pushIntoJoin(place, node)
	case *logical.Union:
		return d.pushIntoUnion(node)
	case *logical.CoGroup:
		return d.pushIntoCoGroup(node)
	case *logical.Map:
		return d.refuse()
	}
	keys = d.push((*place).Inputs()[0])
	d.reading(keys).InNode(*place)
	switch node := (*place).(type) {
	case *logical.Aggregate:
		return d.groupByDomain(place, node, keys)
	case *logical.Window:
		node.Partition = slices.Concat(keys, node.Partition)
	case *logical.Limit:
		*place = d.limitEach(node, keys)
	}
	return keys
}

func (d *domain) refuse() []logical.Column {
	d.err = diag.New(diag.ErrQuery, "a mapper, a reducer or a rollup cannot take rows that depend on the query around it").WithHint("run it on all the rows, and filter its result")
	return d.keys
}

func (d *domain) groupByDomain(place *logical.Node, node *logical.Aggregate, keys []logical.Column) []logical.Column {
	hadKeys := len(node.Keys) > 0
	grouped := d.plan.NewColumns(keys)
	node.Keys = append(node.Keys, logical.Defining(grouped, keys)...)
	if hadKeys {
		return grouped
	}
	// An aggregate of no rows is a row too. To lose it would be the COUNT bug.
	values, all := d.values()
	*place = &logical.Join{Kind: logical.Left, Left: values, Right: node, Conditions: matching(all, grouped)}
	return all
}

// limitEach turns a limit into a filter on row_number(), for each value of the domain.
func (d *domain) limitEach(limit *logical.Limit, keys []logical.Column) logical.Node {
	input := limit.Input
	var order []logical.SortKey
	if sort, ok := input.(*logical.Sort); ok {
		input = sort.Input
		order = sort.Keys
	}
	numbered, number := d.plan.Numbered(input, keys, order)
	conditions := []*expr.Expr{expr.Comparison{Above: true}.Of(number, expr.Long(limit.Skip))}
	if last := limit.Skip + limit.Count; limit.Count >= 0 && last >= 0 {
		conditions = append(conditions, expr.Comparison{Below: true, Equal: true}.Of(number, expr.Long(last)))
	}
	return logical.Filtered(numbered, conditions...)
}

func (d *domain) pushIntoJoin(place *logical.Node, join *logical.Join) (keys []logical.Column) {
	switch onRight := dependsOn(join.Right, d.set); {
	case join.Kind == logical.Full:
		left, right := d.push(&join.Left), d.push(&join.Right)
		d.reading(left).InNode(join)
		join.Conditions = append(matching(left, right), join.Conditions...)
		keys = d.plan.NewColumns(left)
		either := make([]*expr.Expr, len(keys))
		for i := range either {
			either[i] = expr.Coalesce(left[i], right[i])
		}
		*place = logical.Projected(join, logical.Defining(keys, either)...)
	case join.Kind == logical.Inner && onRight && !join.Dependent && !dependsOn(join.Left, d.set):
		keys = d.push(&join.Right)
		d.reading(keys).InNode(join)
	default:
		keys = d.push(&join.Left)
		join.Dependent = join.Dependent || onRight
		d.reading(keys).InNode(join)
		d.reading(keys).InTree(join.Right)
	}
	return keys
}

func (d *domain) pushIntoUnion(union *logical.Union) []logical.Column {
	for i := range union.Branches {
		branch := &union.Branches[i]
		keys := d.push(&branch.Input)
		branch.Exprs = append(logical.Each(branch.Exprs, d.reading(keys).In), keys...)
	}
	keys := d.plan.NewColumns(d.keys)
	union.Own = append(union.Own, keys...)
	return keys
}

// pushIntoCoGroup adds two keys for each of the domain's, neither of which is NULL, since that would join nothing.
func (d *domain) pushIntoCoGroup(node *logical.CoGroup) []logical.Column {
	if node.Reducer != nil || node.HasRollups() || node.HasLimits() {
		return d.refuse()
	}
	for input := range node.Nodes {
		keys := d.push(&node.Nodes[input])
		for _, e := range node.InputExprs(input) {
			*e = d.reading(keys).In(*e)
		}
		for _, key := range keys {
			filler := expr.Constant(key.Type, vector.New(key.Type.Class(), 1))
			node.Sources[input].Keys = append(node.Sources[input].Keys, expr.IsNotNull(key), expr.Coalesce(key, filler))
		}
	}
	for _, key := range d.keys {
		node.Keys = append(node.Keys, logical.SortField{Name: key.Name + " IS NOT NULL", Type: types.Bool}, logical.SortField{Name: key.Name, Type: key.Type})
		value := expr.When(node.ReadKey(len(node.Keys)-2), node.ReadKey(len(node.Keys)-1))
		for i := range node.Emits {
			node.Emits[i].Exprs = append(node.Emits[i].Exprs, value)
		}
	}
	keys := d.plan.NewColumns(d.keys)
	node.Outputs[0] = append(node.Outputs[0], keys...)
	return keys
}
