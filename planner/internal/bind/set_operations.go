package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// setOperations combines terms from the left, but for INTERSECT, which binds tighter.
func (b *binder) setOperations(scope Scope, terms []dsl.Term) (rows, error) {
	var operands []rows
	var loose []dsl.Term // the term of each operand
	for _, term := range terms {
		query := term.Query
		if query == nil {
			query = &dsl.Select{Terms: []dsl.Term{{Block: term.Block}}}
		}
		operand, err := b.table(scope, &dsl.Table{Query: query, Span: term.Span})
		if err == nil && term.Operation == dsl.Intersect {
			last := len(operands) - 1
			operands[last], err = b.exceptOrIntersect(term, operands[last], operand)
		} else {
			operands = append(operands, operand)
			loose = append(loose, term)
		}
		if err != nil {
			return rows{}, err
		}
	}
	var err error
	u := newOperands(operands[0])
	for i := 1; i < len(operands) && err == nil; i++ {
		switch term := loose[i]; {
		case term.Operation == dsl.Except:
			operands[i], err = b.exceptOrIntersect(term, b.union(u), operands[i])
			u = newOperands(operands[i])
		case term.All && u.distinct:
			u = newOperands(b.union(u))
			fallthrough
		default:
			u.distinct = !term.All
			err = u.add(term, operands[i])
		}
	}
	if err != nil {
		return rows{}, err
	}
	return b.union(u), nil
}

// operands is those of a set operation, and the columns in which they meet.
type operands struct {
	shown    []value // of which only the name, the type and the placeholder count
	branches []logical.Branch
	distinct bool
}

func newOperands(first rows) *operands {
	return &operands{shown: slices.Clone(first.values), branches: []logical.Branch{{Input: first.node, Exprs: first.exprs()}}}
}

func (o *operands) add(term dsl.Term, added rows) error {
	values := added.values
	if term.ByName {
		values = o.byName(values)
	}
	if len(values) != len(o.shown) {
		return diag.Query(term.Span, "this side of the %s has %d columns, but the other has %d", term.Operation, len(values), len(o.shown))
	}
	for i, v := range o.shown {
		common, ok := expr.Common(v.Type, values[i].Type)
		if !ok {
			return diag.Query(term.Span, "the column %s is %s on this side of the %s, but %s on the other", v.name, values[i].Type, term.Operation, v.Type).
				WithHint("cast them to one type")
		}
		o.shown[i] = value{expr.Null(common), v.name, cmp.Or(v.placeholder, values[i].placeholder)}
	}
	o.branches = append(o.branches, logical.Branch{Input: added.node, Exprs: exprsOf(values)})
	return nil
}

// byName returns each of some values at the index of its name, which is new if need be, and NULL at the others.
func (o *operands) byName(values []value) []value {
	indexes := map[string]int{}
	for i, v := range o.shown {
		indexes[strings.ToLower(v.name)] = i
	}
	placed := slices.Repeat([]value{{Expr: expr.Null(types.Null)}}, len(o.shown))
	for _, v := range values {
		if i, ok := indexes[strings.ToLower(v.name)]; ok {
			placed[i] = v
		} else {
			placed = append(placed, v)
			o.shown = append(o.shown, v)
		}
	}
	return placed
}

// widened returns the branches with all the columns, in the types in which they meet.
func (o *operands) widened() []logical.Branch {
	return logical.Each(o.branches, func(branch logical.Branch) logical.Branch {
		exprs := logical.Each(o.shown, func(v value) *expr.Expr { return expr.Null(v.Type) })
		for i, e := range branch.Exprs {
			exprs[i], _ = expr.Coerce(e, o.shown[i].Type) // it is known to meet that
		}
		return logical.Branch{Input: branch.Input, Exprs: exprs}
	})
}

// over returns the operands' names for some expressions.
func (o *operands) over(node logical.Node, exprs []*expr.Expr) rows {
	values := slices.Clone(o.shown)
	for i := range values {
		values[i].Expr = exprs[i]
	}
	return rows{node, values}
}

func (b *binder) union(o *operands) rows {
	if len(o.branches) == 1 {
		return o.over(o.branches[0].Input, o.branches[0].Exprs)
	}
	values := b.newColumns(o.shown)
	all := rows{&logical.Union{Own: exprsOf(values), Branches: o.widened()}, values}
	if o.distinct {
		return b.distinct(all)
	}
	return all
}

func (b *binder) distinct(input rows) rows {
	g := newGrouping(b.plan, input.node)
	values := slices.Clone(input.values)
	for i := range values {
		values[i].Expr, _ = g.addKey(values[i].Expr)
	}
	return b.project(g.node, values)
}

// exceptOrIntersect binds EXCEPT or INTERSECT, which without ALL are an anti join and a semi join.
func (b *binder) exceptOrIntersect(term dsl.Term, left, right rows) (rows, error) {
	o := newOperands(left)
	if err := o.add(term, right); err != nil {
		return rows{}, err
	}
	sides := o.widened()
	if term.All {
		return b.exceptOrIntersectAll(term.Operation, o, sides), nil
	}
	left = b.project(left.node, o.over(nil, sides[0].Exprs).values)
	right = b.project(right.node, o.over(nil, sides[1].Exprs).values)
	join := &logical.Join{Kind: logical.Semi, Left: left.node, Right: right.node}
	if term.Operation == dsl.Except {
		join.Kind = logical.Anti
	}
	for i, v := range left.values {
		join.Conditions = append(join.Conditions, expr.NotDistinct(v.Expr, right.values[i].Expr))
	}
	return b.distinct(rows{join, left.values}), nil
}

// exceptOrIntersectAll binds them with ALL, as a co-group. The right rows come first, so each left one knows how many
// there are. Of 5 equal rows against 2, INTERSECT ALL keeps the first 2, and EXCEPT ALL the other 3.
func (b *binder) exceptOrIntersectAll(operation dsl.SetOperation, o *operands, sides []logical.Branch) rows {
	const right, left = 0, 1
	values := b.newColumns(o.shown)
	node := &logical.CoGroup{Plan: b.plan, NullsJoin: true, Nodes: []logical.Node{sides[1].Input, sides[0].Input}, Outputs: [][]logical.Column{exprsOf(values)}}
	node.AddSource("right", logical.Ascending(logical.Each(sides[1].Exprs, expr.Canonical)))
	node.AddSource("left", logical.Ascending(logical.Each(sides[0].Exprs, expr.Canonical)))
	kept := expr.Comparison{Above: true}
	if operation == dsl.Intersect {
		kept = kept.Negated()
	}
	emit := logical.Emit{Input: left, Level: logical.OwnGroup, Having: []*expr.Expr{kept.Of(node.CountRows(left), node.CountRows(right))}}
	emit.Exprs = logical.Each(sides[0].Exprs, func(e *expr.Expr) *expr.Expr { return node.ReadValue(left, e) })
	node.Emits = []logical.Emit{emit}
	return rows{node, values}
}
