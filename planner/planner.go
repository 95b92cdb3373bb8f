// Package planner turns a query's syntax into a physical plan, in three steps: it binds names and types
// into a logical plan, optimizes that, and chooses algorithms.
package planner

import (
	"cmp"
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/bind"
	"github.com/pql/pql/planner/internal/logical"
	"github.com/pql/pql/planner/internal/optimize"
	"github.com/pql/pql/planner/physical"
)

// Scope is the names that a query can use.
type Scope = bind.Scope

// ErrNoSource is under the error for a name that no table has.
var ErrNoSource = bind.ErrNoSource

// Catalog is the planner's way to the data.
type Catalog interface {
	bind.Catalog
	// Statistics describes some fields of a table. Planning asks the same questions in the same order every time.
	Statistics(t table.Table, fields types.Schema) table.Statistics
}

// Plan is a query that is ready to run.
type Plan struct {
	*physical.Plan
	logical *logical.Plan
}

// Make plans a query.
func Make(ctx context.Context, catalog Catalog, scope Scope, query dsl.Query, settings physical.Settings) (*Plan, error) {
	plan, err := bind.Query(catalog, scope, query)
	if err != nil {
		return nil, err
	}
	estimator := logical.NewEstimator(catalog.Statistics)
	if err := cmp.Or(optimize.Optimize(ctx, plan, estimator, settings.OnCluster), checkReadable(plan)); err != nil {
		return nil, err
	}
	return &Plan{physical.Choose(plan, estimator, settings), plan}, nil
}

// checkReadable runs after the optimizer, since only then is it known which fields are read.
func checkReadable(plan *logical.Plan) (err error) {
	plan.Walk(func(place *logical.Node) {
		if scan, ok := (*place).(*logical.Scan); ok {
			for _, field := range scan.Fields {
				if field.Unreadable != nil && err == nil {
					err = field.Unreadable
				}
			}
		}
	})
	return err
}

// ExplainLogical returns the optimized logical plan as a tree.
func (p *Plan) ExplainLogical() *explain.Tree { return p.logical.Explain() }

// Describe returns the fields of a table.
func Describe(catalog Catalog, scope Scope, t *dsl.Table) (types.Schema, error) {
	return bind.Fields(catalog, scope, t)
}

// Functions returns what users are told of each function that is called by name.
func Functions() []expr.Doc { return bind.Functions() }
