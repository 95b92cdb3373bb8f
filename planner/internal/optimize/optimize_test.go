package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/planner/internal/bind"
	"github.com/pql/pql/planner/internal/logical"
	"github.com/pql/pql/planner/internal/optimize"
	"github.com/pql/pql/planner/internal/plantest"
)

func bound(t *testing.T, query string) *logical.Plan {
	plan, err := bind.Query(plantest.Catalog{}, plantest.Scope, plantest.Query(query))
	require.NoError(t, err, query)
	return plan
}

func optimized(t *testing.T, query string) *logical.Plan {
	plan := bound(t, query)
	require.NoError(t, optimize.Optimize(t.Context(), plan, logical.NewEstimator(plantest.Catalog{}.Statistics), false), query)
	return plan
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ rule, query, shape string }{
		{"push down filters", "SELECT id FROM sales, shops WHERE sales.shop = shops.shop AND region = 1", "Join(sales, Filter(shops))"},
		{"propagate empty inputs", "SELECT id FROM sales WHERE 1 > 2 UNION ALL SELECT shop FROM shops", "shops"},
		{"outer join to inner", "SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE region = 1", "Join(sales, Filter(shops))"},
		{"mark join to semi", "SELECT id FROM sales WHERE shop IN (SELECT shop FROM shops)", "Join[semi](sales, shops)"},
		{"infer transitive filters", "SELECT id FROM sales JOIN shops USING (shop) WHERE sales.shop < 5", "Join(Filter(sales), Filter(shops))"},
		{"derive filters from OR", "SELECT id FROM sales JOIN shops USING (shop) WHERE qty = 1 AND region = 2 OR qty = 3 AND region = 4", "Join(Filter(sales), Filter(shops))"},
		{"eliminate joins", "SELECT id FROM sales LEFT JOIN (SELECT DISTINCT shop FROM shops) AS s USING (shop)", "sales"},
		{"inline shared subplans", "WITH w AS (FROM shops) SELECT shop FROM w UNION ALL SELECT region FROM w", "Union(shops, shops)"},
		{"pull up correlated conditions", "SELECT id FROM sales WHERE NOT EXISTS (SELECT 1 FROM shops WHERE region = qty)", "Join[anti](sales, shops)"},
		{"OR join to union", "SELECT id FROM sales JOIN shops ON qty = region OR day = region", "Union(Join(sales, shops), Join(sales, shops))"},
		{"order joins", "SELECT id FROM sales JOIN shops USING (shop) JOIN regions USING (region) WHERE slabel = 'a'", "Join(sales, Join(shops, Filter(regions)))"},
		{"eager aggregation", "SELECT sname, max(qty) FROM sales JOIN shops USING (shop) GROUP BY sname", "Aggregate(Join(Aggregate(sales), shops))"},
		{"distinct aggregate to grouping", "SELECT sum(DISTINCT qty) FROM sales", "Project(Aggregate(Aggregate(sales)))"},
		{"mode to grouping", "SELECT mode(qty) FROM sales", "Project(Aggregate(Aggregate(sales)))"},
		{"window to join", "SELECT max(qty) OVER (PARTITION BY shop) FROM sales", "Join[left](sales, Aggregate(sales))"},
	} {
		plan := optimized(t, c.query)
		assert.Contains(t, plan.Rules, c.rule)
		assert.Equal(t, c.shape, plantest.Shape(plan.Explain()), c.rule)
	}
}

func TestWhatWouldChangeAResultStays(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id FROM sales JOIN shops USING (shop) WHERE sname::int > 3":              "Join(sales, shops)",
		"SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE region IS NULL":         "Filter(Join[left](sales, shops))",
		"SELECT id FROM sales LEFT JOIN shops USING (shop)":                              "Join[left](sales, shops)",
		"SELECT id FROM (SELECT * FROM sales LIMIT 5) WHERE qty > 1":                     "Filter(Limit(sales))",
		"SELECT * FROM (SELECT qty, rank() OVER (ORDER BY id) FROM sales) WHERE qty > 1": "Filter(Window(sales))",
	} {
		assert.Equal(t, want, plantest.Shape(optimized(t, query).Explain()), query)
	}
}

func TestOnlyNodesThatCanRunAreLeft(t *testing.T) {
	for seed := range uint64(30) {
		query := plantest.RandomQuery(seed)
		optimized(t, query).Walk(func(place *logical.Node) {
			switch node := (*place).(type) {
			case *logical.Join:
				require.False(t, node.Dependent, query)
				require.Empty(t, node.Tests, query)
			case *logical.Aggregate:
				require.Nil(t, node.Sets, query)
			}
		})
	}
}
