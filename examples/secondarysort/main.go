// Secondarysort reads each shop's sales of each item in time order, as running.pql does.
package main

import (
	"context"
	"log"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

func runningTotal(g *tuple.Group, out *tuple.Writer) error {
	total := tuple.Exact{Scale: 2}
	for sale := range g.All() {
		total.Unscaled = total.Unscaled.Add(sale.Decimal("amount").Unscaled)
		if err := out.Write(sale.String("shop"), sale.String("item"), sale.Time("at"), total); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	sales := pql.Read("sales.csv", pql.Fields("shop string, item string, at timestamp, amount decimal(9, 2)"))
	job := pql.Join(sales).GroupBy("shop", "item").OrderBy(pql.Asc("at")).
		Reduce(tuple.MustParseSchema("shop string, item string, at timestamp, takings decimal(18, 2)"), runningTotal)
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
