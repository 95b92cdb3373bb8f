package bind_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/bind"
	"github.com/pql/pql/planner/internal/logical"
	"github.com/pql/pql/planner/internal/plantest"
)

func bound(text string) (*logical.Plan, error) {
	scope := plantest.Scope
	scope.Params = map[string]*expr.Expr{"none": expr.Null(types.String)}
	return bind.Query(plantest.Catalog{}, scope, plantest.Query(text))
}

func TestEachClauseBecomesANode(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT qty + 1 FROM sales WHERE day > 1 ORDER BY 1 LIMIT 3":                       "Limit(Sort(Project(Filter(sales))))",
		"SELECT shop FROM sales GROUP BY shop HAVING max(qty) > 1":                         "Filter(Aggregate(sales))",
		"SELECT id FROM sales QUALIFY rank() OVER (ORDER BY qty) = 1":                      "Filter(Window(sales))",
		"SELECT DISTINCT ON (shop) id FROM sales":                                          "Filter(Window(sales))",
		"SELECT id FROM sales RIGHT JOIN shops USING (shop)":                               "Join[left](shops, sales)",
		"SELECT id FROM sales ASOF JOIN shops USING (shop)":                                "CoGroup(Filter(shops), sales)",
		"SELECT id FROM sales WHERE shop IN (SELECT shop FROM shops)":                      "Filter(Join[mark](sales, shops))",
		"SELECT id FROM sales WHERE shop = (SELECT region FROM regions)":                   "regions, Filter(sales)",
		"SELECT (SELECT sname FROM shops WHERE region = qty LIMIT 1) FROM sales":           "DependentJoin[left](sales, Limit(Filter(shops)))",
		"SELECT shop FROM shops EXCEPT SELECT shop FROM sales":                             "Aggregate(Join[anti](shops, sales))",
		"WITH w AS (FROM shops) SELECT shop FROM w UNION ALL SELECT region FROM w":         "Union(SharedScan, SharedScan), shops",
		"FROM shops JOIN sales WHERE qty > 1 GROUP BY shop EMIT sname, qty FOR EACH sales": "CoGroup(shops, Filter(sales))",
	} {
		plan, err := bound(query)
		require.NoError(t, err, query)
		assert.Equal(t, want, plantest.Shape(plan.Explain()), query)
	}
}

func TestResultsHaveNamesAndTypes(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT * FROM shops JOIN regions USING (region)":                      "shop long, region long, sname string, slabel string",
		"SELECT * EXCLUDE (sname) REPLACE (region / 2 AS region) FROM shops":   "shop long, region double",
		"SELECT SHOP, shop > 1 AS big, NOT big AS small FROM shops":            "shop long, big bool, small bool",
		"SELECT region FROM regions UNION ALL BY NAME SELECT sname FROM shops": "region long, sname string",
		"SELECT i AS n FROM few UNION ALL SELECT x FROM few":                   "n double",
	} {
		plan, err := bound(query)
		require.NoError(t, err, query)
		assert.Equal(t, want, plan.Outputs[0].Fields.String(), query)
	}
}

func TestMistakesAreErrorsInTheQuery(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1 FROM nowhere":                                               "there is no source nowhere",
		"SELECT price FROM sales":                                             "sales has no field price",
		"SELECT shop FROM sales, shops":                                       "several inputs have a field shop",
		"SELECT qty FROM sales GROUP BY shop":                                 "qty has many values in a group",
		"SELECT id FROM sales WHERE sum(qty) > 1":                             "the aggregate sum cannot be used in WHERE",
		"SELECT (SELECT * FROM regions)":                                      "must have one column, not 2",
		"FROM shops JOIN sales GROUP BY shop EMIT qty FOR EACH shops":         "sales is read too early",
		"FROM shops JOIN sales GROUP BY shop EMIT next(sname) FOR EACH sales": "shops is read too late",
		"PIVOT shops ON sname IN ($none, 'a') USING count(*) GROUP BY region": "cannot be given as NULL",
	} {
		_, err := bound(query)
		assert.ErrorIs(t, err, diag.ErrQuery, query)
		assert.ErrorContains(t, err, want, query)
	}
}

func TestRandomQueriesBindToValidPlans(t *testing.T) {
	for seed := range uint64(40) {
		query := plantest.RandomQuery(seed)
		plan, err := bound(query)
		require.NoError(t, err, query)
		require.NoError(t, plan.Validate(), query)
		require.Empty(t, logical.FreeColumns(plan.Root), query)
	}
}
