// Fifo matches each sale with the oldest lots that are still held, and gives the gain on each.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type trade struct {
	Symbol       string
	Day          time.Time `pql:"day date"`
	Units, Cents int64
}

type match struct {
	Symbol string    `pql:"symbol"`
	Bought time.Time `pql:"bought date"`
	Sold   time.Time `pql:"sold date"`
	Units  int64     `pql:"units"`
	Gain   int64     `pql:"gain_cents"`
}

func matchLots(g *tuple.Group, out *tuple.Writer) error {
	var lots []trade
	for row := range g.All() {
		t := tuple.As[trade](row)
		if row.From("buys") {
			lots = append(lots, t)
			continue
		}
		for t.Units > 0 {
			if len(lots) == 0 {
				return fmt.Errorf("%s is sold on %s, but none is held", t.Symbol, t.Day.Format(time.DateOnly))
			}
			lot := &lots[0]
			units := min(lot.Units, t.Units)
			if err := out.WriteStruct(match{t.Symbol, lot.Day, t.Day, units, units * (t.Cents - lot.Cents)}); err != nil {
				return err
			}
			lot.Units -= units
			t.Units -= units
			if lot.Units == 0 {
				lots = lots[1:]
			}
		}
	}
	return nil
}

func main() {
	fields := pql.FieldsOf[trade]()
	job := pql.Join(pql.Read("buys.csv", fields), pql.Read("sells.csv", fields)).
		GroupBy("symbol").OrderBy(pql.Asc("day"), pql.SchemaOrder()).
		Reduce(tuple.SchemaOf[match](), matchLots)
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
