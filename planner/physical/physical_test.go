package physical_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/internal/logical"
	"github.com/pql/pql/planner/internal/plantest"
	"github.com/pql/pql/planner/physical"
)

var local = physical.Settings{Memory: mem.GiB}

func lowered(query string, settings physical.Settings) *physical.Plan {
	plan, err := planner.Make(context.Background(), plantest.Catalog{}, plantest.Scope, plantest.Query(query), settings)
	if err != nil {
		panic(err)
	}
	return plan.Plan
}

func Example() {
	plan := lowered("SELECT id FROM shops JOIN sales USING (shop) WHERE region = 3", physical.Settings{Memory: mem.GiB})
	fmt.Print(plan.Explain(physical.Estimate))
	// Output:
	// Physical plan
	// └─ HashJoin (inner) on shops.shop = sales.shop  (~500000 rows)
	//    ├─ probe: Scan sales  (~10000000 rows)
	//    │     columns: id long, shop long
	//    │     dynamic filter: shop among the build side's shop
	//    └─ build: Scan shops  (~50 rows)
	//          columns: shop long, region long
	//          filter: region = 3
}

func TestAlgorithms(t *testing.T) {
	const totals = "(SELECT shop, day, max(qty) AS most FROM sales GROUP BY shop, day) AS totals"
	for query, want := range map[string]string{
		"SELECT id FROM shops LEFT JOIN sales USING (shop)":              "HashJoin[right](sales, shops)",
		"SELECT a.snote FROM returns AS a JOIN returns AS b USING (id)":  "MergeJoin(returns, returns)",
		"SELECT shop FROM shops JOIN regions ON shop < regions.region":   "RangeJoin(shops, regions)",
		"SELECT shop FROM shops JOIN regions ON contains(sname, slabel)": "NestedLoopJoin(shops, regions)",
		"SELECT id FROM sales ORDER BY qty LIMIT 5":                      "Limit(Sort(TopN(sales)))",
		"SELECT id FROM sales ORDER BY qty LIMIT 1000000":                "Limit(Sort(sales))",
		"SELECT shop, max(qty) FROM sales GROUP BY shop ORDER BY shop":   "SortAggregate(PartialAggregate(sales))",
		"SELECT id, median(qty) FROM sales GROUP BY id":                  "Project(SortAggregate(sales))",
		"SELECT max(most) FROM " + totals:                                "SortAggregate(PartialAggregate(HashAggregate(PartialAggregate(sales))))",
		"SELECT list(most) FROM " + totals:                               "SortAggregate(SortAggregate(PartialAggregate(sales)))",
		// The order of a build side shows only if a probe row can match several of its rows.
		"SELECT id, most FROM sales JOIN " + totals + " USING (shop, day)": "HashJoin(sales, HashAggregate(PartialAggregate(sales)))",
		"SELECT id, most FROM sales JOIN " + totals + " USING (shop)":      "HashJoin(sales, Project(SortAggregate(PartialAggregate(sales))))",
	} {
		assert.Equal(t, want, plantest.Shape(lowered(query, local).Explain(nil)), query)
	}
}

func TestAClusterBroadcastsOnlySmallBuildSides(t *testing.T) {
	cluster := physical.Settings{Memory: mem.GiB, OnCluster: true}
	assert.Equal(t, "HashJoin(sales, shops)", plantest.Shape(lowered("SELECT id FROM sales JOIN shops USING (shop)", cluster).Explain(nil)))
	assert.Equal(t, "MergeJoin(returns, sales)", plantest.Shape(lowered("SELECT day FROM returns JOIN sales USING (id)", cluster).Explain(nil)))
}

func TestDynamicFiltersDropOnlyRowsThatCannotShow(t *testing.T) {
	for from, want := range map[string]int{
		"sales JOIN shops USING (shop)":                                                       1,
		"sales LEFT JOIN shops USING (shop)":                                                  0,
		"(SELECT * FROM sales UNION ALL SELECT * FROM sales) AS s JOIN shops USING (shop)":    2,
		"(SELECT * FROM sales LIMIT 1000000) AS s JOIN shops USING (shop)":                    0,
		"(SELECT * FROM sales WHERE qty::varchar::date IS NULL) AS s JOIN shops USING (shop)": 0,
	} {
		filters := 0
		lowered("SELECT id, sname FROM "+from, local).Walk(func(node physical.Node) {
			if scan, ok := node.(*physical.Scan); ok {
				filters += len(scan.Dynamic)
			}
		})
		assert.Equal(t, want, filters, from)
	}
}

// TestEachPositionHasTheTypeThatIsRead lowers random queries, for one machine and for a cluster.
func TestEachPositionHasTheTypeThatIsRead(t *testing.T) {
	for seed := range uint64(40) {
		query := plantest.RandomQuery(seed)
		check := func(fields types.Schema, exprs ...*expr.Expr) {
			for _, column := range logical.ColumnsOf(exprs...) {
				require.Less(t, column.Index, len(fields), query)
				require.True(t, fields[column.Index].Type.Equal(column.Type), query)
			}
		}
		lowered(query, physical.Settings{Memory: mem.GiB, OnCluster: seed%4 == 0}).Walk(func(node physical.Node) {
			inputs := logical.Each(node.Head().Inputs, func(input physical.Node) types.Schema { return input.Head().Fields })
			switch node := node.(type) {
			case *physical.Scan:
				check(node.Read, node.Condition.Conjuncts()...)
			case *physical.Filter:
				check(inputs[0], node.Condition)
			case *physical.Project:
				check(inputs[0], node.Exprs...)
			case *physical.PartialAggregate:
				check(inputs[0], node.Exprs()...)
			case *physical.Join:
				check(inputs[0], node.ProbeKeys...)
				check(inputs[1], node.BuildKeys...)
				check(slices.Concat(inputs...), slices.Concat(node.Outputs, node.Condition.Conjuncts())...)
			case *physical.CoGroup:
				for i, fields := range inputs {
					check(fields, logical.At(node.InputExprs(i))...)
				}
			}
		})
	}
}
