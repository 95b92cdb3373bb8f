package logical

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// scanOf returns a scan of 1,000 rows, whose one column has the numbers from 1 to 100.
func scanOf(p *Plan) (*Scan, *Estimator) {
	scan := &Scan{Table: new(table.Series), Own: []Column{p.NewColumn("n", types.Long)}, Fields: []table.Column{{Name: "n", Type: types.Long}}}
	return scan, NewEstimator(func(table.Table, types.Schema) table.Statistics {
		return table.Statistics{Rows: 1000, Columns: map[string]table.ColumnStatistics{"n": {Distinct: 100, Least: 1, Greatest: 100}}}
	})
}

func TestEstimatesOfUniformValuesAreExact(t *testing.T) {
	p := NewPlan()
	scan, estimator := scanOf(p)
	other, _ := scanOf(p)
	n := scan.Own[0]
	atLeast, below := expr.Comparison{Equal: true, Above: true}, expr.Comparison{Below: true}
	for want, node := range map[float64]Node{
		10:     Filtered(scan, expr.Equality.Of(n, expr.Long(5))),
		200:    Filtered(scan, atLeast.Of(n, expr.Long(11)), below.Of(n, expr.Long(31))),
		100:    p.Distinct(scan, []*expr.Expr{n}),
		7:      &Limit{Input: scan, Count: 7},
		10_000: &Join{Kind: Inner, Left: scan, Right: other, Conditions: []*expr.Expr{expr.Equality.Of(n, other.Own[0])}},
		500:    &Join{Kind: Semi, Left: scan, Right: Filtered(other, below.Of(other.Own[0], expr.Long(51))), Conditions: []*expr.Expr{expr.Equality.Of(n, other.Own[0])}},
	} {
		require.InEpsilon(t, want, estimator.Of(node).Rows, 0.03, explainTree(node).String())
	}
}

func TestValidateFindsBrokenPlans(t *testing.T) {
	p := NewPlan()
	scan, _ := scanOf(p)
	n := scan.Own[0]
	stranger := p.NewColumn("stranger", types.Bool)
	p.Root, p.Outputs = scan, []Output{{Columns: scan.Own}}
	require.NoError(t, p.Validate())
	for want, root := range map[string]Node{
		"reads stranger":    Filtered(scan, stranger),
		"defines n again":   &Join{Kind: Inner, Left: scan, Right: scan},
		"of another type":   Filtered(scan, n),
		"Aggregate reads n": p.Distinct(scan, scan.Own),
	} {
		p.Root = root
		require.ErrorContains(t, p.Validate(), want)
	}
}

func TestUniquenessIsKnownThroughNodesThatRepeatNoRow(t *testing.T) {
	p := NewPlan()
	scan, _ := scanOf(p)
	other, _ := scanOf(p)
	grouped := p.Distinct(scan, scan.Own)
	key := grouped.Keys[0].Column
	alias := p.Define(key)
	require.False(t, IsUnique(scan, SetOf(scan.Own...)))
	require.False(t, IsUnique(grouped, nil))
	require.True(t, IsUnique(&Limit{Input: scan, Count: 1}, nil))
	require.True(t, IsUnique(Projected(grouped, alias), SetOf(alias.Column)))
	require.True(t, IsUnique(&Join{Kind: Semi, Left: grouped, Right: other}, SetOf(key)))
	require.False(t, IsUnique(&Join{Kind: Inner, Left: grouped, Right: other}, SetOf(key)))
}
