package optimize

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	inlineSharedRule  = optional("inline shared subplans")
	inlineAliasesRule = optional("inline aliases")
)

// inlineShared puts a shared subplan at each of its uses, where other rules can see into it. It does so if
// there is one use, or if the rows cost less to compute again than to hold, or if no memory is shared and
// each run is sure to give the same rows.
//
//	Filter x > 1       →   Filter x > 1
//	  SharedScan s           Project a.x AS x
//	s: Scan a                  Scan a
func inlineShared(o *optimizer) {
	uses := map[*logical.Shared]int{}
	rewrite(o, func(_ *logical.Node, scan *logical.SharedScan) { uses[scan.Shared]++ })
	rewrite(o, func(place *logical.Node, scan *logical.SharedScan) {
		root := scan.Shared.Root
		isOnlyUse := uses[scan.Shared] == 1
		size := 0
		if !isOnlyUse {
			logical.Walk(&root, func(*logical.Node) { size++ })
		}
		// Subplans that each use another twice double in size.
		const mostToRepeat, mostOnCluster = 200, 10_000
		if !o.onCluster && (!isOnlyUse && (size > mostToRepeat || !isCheapToRepeat(root)) || !o.applies(inlineSharedRule)) {
			return
		}
		if o.onCluster && !isOnlyUse && logical.RunsGoCode(root) {
			return
		}
		if size > mostOnCluster {
			o.err = diag.New(diag.ErrQuery, "the query is too large for Spark, where each use of a named query is written out in full").WithHint("write some of them to files first")
			return
		}
		var renamed logical.Substitution
		if !isOnlyUse {
			root, renamed = o.plan.Clone(root)
		}
		*place = logical.Projected(root, logical.Defining(scan.Own, logical.Each(scan.Sources, renamed.In))...)
	})
}

// isCheapToRepeat reports whether a tree only reads rows and passes them on, with nothing to show for a second run.
func isCheapToRepeat(node logical.Node) bool {
	switch node := node.(type) {
	case *logical.Scan:
		return node.Table.Info().CanRepeat && !node.Table.Info().HasRejects
	case *logical.Filter, *logical.Project, *logical.Union, *logical.Values, *logical.SharedScan:
		return !slices.ContainsFunc(logical.At(node.Exprs()), (*expr.Expr).IsVolatile) &&
			!slices.ContainsFunc(node.Inputs(), func(input *logical.Node) bool { return !isCheapToRepeat(*input) })
	}
	return false
}

// inlineAliases drops each definition that only gives a column another identity.
//
//	Filter y > 1       →   Filter x > 1
//	  Project x AS y         rows
//	    rows
func inlineAliases(o *optimizer) {
	aliases := logical.Substitution{}
	rewrite(o, func(place *logical.Node, project *logical.Project) {
		var own logical.ColumnSet
		project.Definitions = slices.DeleteFunc(project.Definitions, func(d logical.Definition) bool {
			if !d.Expr.IsColumn() {
				return false
			}
			if own == nil {
				own = logical.SetOf(project.Input.Columns()...)
			}
			if source := aliases.In(d.Expr); own.Has(source) && o.applies(inlineAliasesRule) {
				aliases[d.Column.Index] = expr.Column(source.Index, d.Column.Name, source.Type)
			}
			return aliases[d.Column.Index] != nil
		})
		*place = logical.Projected(project.Input, project.Definitions...)
	})
	o.plan.Substitute(aliases)
}
