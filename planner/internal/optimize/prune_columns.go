package optimize

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	pruneRule         = optional("prune columns")
	eliminateJoinRule = optional("eliminate joins")
)

// pruneColumns drops every column, aggregate, window and subquery that no output depends on, and each join that
// then adds nothing. Here the output is a.x:
//
//	Join (left) on a.k = b.k     →   Scan a: x
//	  Scan a: k, x, y
//	  Aggregate sum(z) by b.k
//	    Scan b
func pruneColumns(o *optimizer) {
	if pruneRule.isOff() {
		return
	}
	p := &pruner{o, logical.ColumnSet{}}
	for _, output := range o.plan.Outputs {
		p.used.Add(output.Columns...)
	}
	for _, scalar := range o.plan.Scalars {
		p.used.Add(scalar.Column)
	}
	for _, root := range o.plan.Roots() {
		p.prune(root)
	}
	for p.dropUnreadScalars() {
		o.applies(pruneRule)
	}
}

// pruner meets each reader of a column before the node that defines it.
type pruner struct {
	*optimizer
	used logical.ColumnSet
}

// keep returns the items whose columns are used.
func keep[T any](p *pruner, items []T, columns []logical.Column) []T {
	kept := make([]T, 0, len(items))
	for i, item := range items {
		if p.used.Has(columns[i]) || !p.applies(pruneRule) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (p *pruner) prune(place *logical.Node) {
	for p.dropUnused(*place) {
		*place = *(*place).Inputs()[0]
	}
	p.used.Add(logical.At((*place).Exprs())...)
	for _, input := range slices.Backward((*place).Inputs()) { // a dependent join's right input reads its left
		p.prune(input)
	}
}

// dropUnused leaves a node the columns that are used, and reports whether its first input would then do as well.
func (p *pruner) dropUnused(node logical.Node) (isRedundant bool) {
	own := logical.At(node.Defines())
	switch node := node.(type) {
	case *logical.Scan:
		p.used.Add(node.SortedBy...) // to be checked
		node.Own, node.Fields = keep(p, own, own), keep(p, node.Fields, own)
	case *logical.SharedScan:
		node.Own, node.Sources = keep(p, own, own), keep(p, node.Sources, own)
		p.used.Add(node.Sources...)
	case *logical.Values:
		node.Own = keep(p, own, own)
		node.Rows = logical.Each(node.Rows, func(row []*expr.Expr) []*expr.Expr { return keep(p, row, own) })
	case *logical.Union:
		node.Own = keep(p, own, own)
		for i, branch := range node.Branches {
			node.Branches[i].Exprs = keep(p, branch.Exprs, own)
		}
	case *logical.Project:
		node.Definitions = keep(p, node.Definitions, own)
		return len(node.Definitions) == 0
	case *logical.Window:
		node.Calls = keep(p, node.Calls, own)
		return len(node.Calls) == 0
	case *logical.Aggregate:
		node.Calls = keep(p, node.Calls, own[len(node.Keys):])
	case *logical.CoGroup:
		if node.Reducer == nil {
			for i, emit := range node.Emits {
				node.Emits[i].Exprs = keep(p, emit.Exprs, node.Outputs[emit.Output])
			}
			node.Outputs[0] = keep(p, node.Outputs[0], node.Outputs[0])
			node.DropUnusedReads()
		}
	case *logical.Join:
		return p.isRedundant(node) && !logical.HasEffects(node.Right) && p.applies(eliminateJoinRule)
	}
	return false
}

// isRedundant reports whether a join neither drops nor repeats a left row, and adds no column that is used.
func (p *pruner) isRedundant(join *logical.Join) bool {
	if join.Kind == logical.Mark {
		return !p.used.Has(join.Mark)
	}
	if join.Kind != logical.Left || slices.ContainsFunc(join.Right.Columns(), p.used.Has) {
		return false
	}
	keys, _ := join.Sides().Keys(join.Conditions)
	return logical.MatchesAtMostOnce(join.Right, keys)
}

func (p *pruner) dropUnreadScalars() (dropped bool) {
	if len(p.plan.Scalars) == 0 {
		return false
	}
	read := map[*expr.Cell]bool{}
	rewrite(p.optimizer, func(_ *logical.Node, node logical.Node) {
		for _, e := range node.Exprs() {
			(*e).Walk(func(part *expr.Expr) { read[part.Cell] = true })
		}
	})
	before := len(p.plan.Scalars)
	p.plan.Scalars = slices.DeleteFunc(p.plan.Scalars, func(scalar *logical.Scalar) bool { return !read[scalar.Cell] && !logical.HasEffects(scalar.Root) })
	return len(p.plan.Scalars) < before
}
