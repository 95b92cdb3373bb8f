// Activity gives each feature's share of a user's clicks. A mapper writes each row twice, so that the
// user's total arrives before the features, and a combiner adds the totals up before the shuffle.
package main

import (
	"context"
	"log"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

var (
	totals   = tuple.MustParseSchema("user long, clicks long")
	features = tuple.MustParseSchema("user long, feature string, clicks long")
)

func writeTwice(row tuple.Row, out *tuple.Writer) error {
	if err := out.To("totals").WriteRow(row); err != nil {
		return err
	}
	return out.To("features").WriteRow(row)
}

func combineTotals(part *tuple.Group, out *tuple.Writer) error {
	var clicks int64
	for row := range part.All() {
		clicks += row.Long("clicks")
	}
	return out.Write(part.Key().Long("user"), clicks)
}

func shares(g *tuple.Group, out *tuple.Writer) error {
	var total, clicks int64
	var feature string
	flush := func() error {
		if feature == "" {
			return nil
		}
		return out.Write(g.Key().Long("user"), feature, float64(clicks)/float64(total))
	}
	for row := range g.All() {
		if row.From("totals") {
			total += row.Long("clicks")
			continue
		}
		if next := row.String("feature"); next != feature {
			if err := flush(); err != nil {
				return err
			}
			feature = next
			clicks = 0
		}
		clicks += row.Long("clicks")
	}
	return flush()
}

func main() {
	mapped := pql.Read("clicks.csv").Map(nil, writeTwice, pql.Named("totals", totals), pql.Named("features", features))
	job := pql.Join(mapped.Output("totals").Combine(combineTotals), mapped.Output("features")).
		GroupBy("user").OrderBy(pql.SchemaOrder(), pql.Asc("features.feature")).
		Reduce(tuple.MustParseSchema("user long, feature string, share double"), shares)
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
