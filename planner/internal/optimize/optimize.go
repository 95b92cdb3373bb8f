// Package optimize rewrites a logical plan into one that does less work. Each rule has a file, and a comment that
// draws a plan before and after it. A node's inputs are drawn under it, the left one first.
//
// No rule changes a result, but for the order of rows that a SELECT leaves open. None computes an expression
// that can fail, or that calls the user's code, on a row that it would not have met as written.
package optimize

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/planner/internal/logical"
)

// rule is a way in which a plan can change. EXPLAIN lists the names of those that did.
// One with no switch is required: no operator runs what it removes.
type rule struct {
	name   string
	toggle *fastpath.Switch
}

func optional(name string) rule { return rule{name, fastpath.New(name)} }
func required(name string) rule { return rule{name: name} }

// passes run in this order.
var passes = []func(*optimizer){
	// Filters move before decorrelation, so that a subquery's domain is of few rows.
	inlineShared, inlineAliases, simplify, expandGroupingSets, pushDownFilters, pruneColumns,
	// Subqueries become plain joins, through which filters can move again.
	decorrelate, expandNullAwareJoins, inlineShared, inlineAliases, pushDownFilters, deriveFilters, inlineAliases, pruneColumns,
	// Aggregates and windows take forms that need no sort.
	splitDistinctAggregates, splitModes, joinPartitionTotals, inlineShared, inlineAliases,
	// Joins come last, when the estimates have all the filters.
	orderJoins, aggregateEagerly, splitOrJoins, inlineShared, inlineAliases, pruneColumns,
}

type optimizer struct {
	plan      *logical.Plan
	estimator *logical.Estimator
	// onCluster is set if the plan's parts will share no memory.
	onCluster bool
	err       error
}

// Optimize rewrites a plan, and leaves only nodes that can be run.
func Optimize(ctx context.Context, plan *logical.Plan, estimator *logical.Estimator, onCluster bool) error {
	o := &optimizer{plan: plan, estimator: estimator, onCluster: onCluster}
	o.validate(0)
	for i := 0; i < len(passes) && o.err == nil; i++ {
		passes[i](o)
		o.err = cmp.Or(o.err, context.Cause(ctx))
		estimator.Forget()
		o.validate(i + 1)
	}
	return o.err
}

func (o *optimizer) validate(passes int) {
	if testing.Testing() && o.err == nil {
		o.err = diag.Wrap(diag.ErrInternal, o.plan.Validate(), "after binding and %d passes, the plan is broken", passes)
	}
}

func (r rule) isOff() bool { return r.toggle != nil && r.toggle.Off() }

// applies reports whether a rule may make a change that is at hand, and notes that it does. Ask it last, just before the change.
func (o *optimizer) applies(r rule) bool {
	if r.toggle != nil && !r.toggle.On() {
		return false
	}
	if !slices.Contains(o.plan.Rules, r.name) {
		o.plan.Rules = append(o.plan.Rules, r.name)
	}
	return true
}

// rewrite calls visit with the place of each node of a type, children first.
func rewrite[N logical.Node](o *optimizer, visit func(place *logical.Node, node N)) {
	for _, root := range slices.Backward(o.plan.Roots()) {
		logical.WalkUp(root, func(place *logical.Node) {
			if node, ok := (*place).(N); ok {
				visit(place, node)
			}
		})
	}
}

// share makes the node at a place a shared subplan, whose rows still come there under the same columns. It returns the way to more uses.
func (o *optimizer) share(name string, place *logical.Node) logical.Use {
	original := *place
	root, renamed := o.plan.Clone(original)
	columns := original.Columns()
	use := o.plan.Share(name, root, logical.Each(columns, renamed.In))
	first, _ := use()
	if scan, isShared := first.(*logical.SharedScan); isShared { // else it is correlated, and each use is a copy
		scan.Own = columns
		*place = scan
	}
	return func() (logical.Node, logical.Substitution) {
		node, again := use()
		return node, logical.Substituting(columns, logical.Each(logical.Each(columns, renamed.In), again.In))
	}
}
