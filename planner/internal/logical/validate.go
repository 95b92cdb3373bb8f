package logical

import (
	"fmt"
	"maps"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// Validate reports the first way in which a plan is not well formed: a column that is defined twice, or read where
// it is not to be had or as another type, or a condition that is none. Tests call it after every rule.
func (p *Plan) Validate() error {
	v := validator{defined: map[int]types.Type{}}
	p.Walk(func(place *Node) {
		for _, column := range At((*place).Defines()) {
			if _, twice := v.defined[column.Index]; twice || !column.IsColumn() {
				v.fail(*place, "defines %s again", column)
			}
			v.defined[column.Index] = column.Type
		}
	})
	for _, root := range p.Roots() {
		v.check(*root, ColumnSet{})
	}
	v.checkReads(p.Root, SetOf(p.Root.Columns()...), p.Outputs[0].Columns...)
	for _, scalar := range p.Scalars {
		v.checkReads(scalar.Root, SetOf(scalar.Root.Columns()...), scalar.Column)
	}
	return v.err
}

type validator struct {
	defined map[int]types.Type
	err     error
}

func (v *validator) fail(node Node, format string, args ...any) {
	if v.err == nil {
		v.err = fmt.Errorf("%s %s", node.explain().Operator, fmt.Sprintf(format, args...))
	}
}

func (v *validator) checkReads(node Node, available ColumnSet, exprs ...*expr.Expr) {
	for _, e := range exprs {
		e.Walk(func(part *expr.Expr) {
			if part.IsColumn() && (!available.Has(part) || !v.defined[part.Index].Equal(part.Type)) {
				v.fail(node, "reads %s, a %s, which it is not given", part, part.Type)
			}
		})
	}
}

func (v *validator) checkTypes(node Node, exprs []*expr.Expr, columns []Column) {
	for i, e := range exprs {
		if len(exprs) != len(columns) || !e.Type.Equal(columns[i].Type) {
			v.fail(node, "has %s, a %s, for a column of another type", e, e.Type)
			return
		}
	}
}

func (v *validator) checkConditions(node Node, conditions []*expr.Expr) {
	for _, condition := range conditions {
		v.checkTypes(node, []*expr.Expr{condition}, []Column{expr.Bool(true)})
	}
}

// check is given the columns of the dependent joins that a node is on the right of.
func (v *validator) check(node Node, outer ColumnSet) {
	with := func(columns ...Column) ColumnSet {
		return maps.Clone(outer).Add(columns...)
	}
	var given []Column
	for i, input := range At(node.Inputs()) {
		if join, ok := node.(*Join); ok && join.Dependent && i == 1 {
			v.check(input, with(given...))
		} else {
			v.check(input, outer)
		}
		given = append(given, input.Columns()...)
	}
	switch node := node.(type) {
	case *Scan:
		given = node.Own
	case *SharedScan:
		v.checkReads(node, SetOf(node.Shared.Root.Columns()...), node.Sources...)
		v.checkTypes(node, node.Sources, node.Own)
	case *Filter:
		v.checkConditions(node, node.Conditions)
	case *Join:
		v.checkConditions(node, At(node.Exprs()))
	case *Project:
		v.checkTypes(node, At(node.Exprs()), At(node.Defines()))
	case *Aggregate:
		v.checkTypes(node, node.KeyExprs(), node.KeyColumns())
	case *Values:
		for _, row := range node.Rows {
			v.checkTypes(node, row, node.Own)
		}
	case *Union:
		for _, branch := range node.Branches {
			v.checkReads(node, with(branch.Input.Columns()...), branch.Exprs...)
			v.checkTypes(node, branch.Exprs, node.Own)
		}
	case *CoGroup:
		for i, input := range node.Nodes {
			v.checkReads(node, with(input.Columns()...), At(node.InputExprs(i))...)
		}
		for _, emit := range node.Emits {
			v.checkTypes(node, emit.Exprs, node.Outputs[emit.Output])
		}
		v.checkReads(node, with(node.ReadColumns()...), At(node.ReadExprs())...)
		return
	}
	v.checkReads(node, with(given...), At(node.Exprs())...)
}
