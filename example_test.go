package pql_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type Order struct {
	Item string `pql:"item"`
	Day  int    `pql:"day"`
	Qty  int    `pql:"qty"`
}

var orders = []Order{{"tea", 2, 4}, {"fig", 1, 7}, {"tea", 1, 2}}

func Example() {
	prices := pql.FromReader(strings.NewReader("item,price\ntea,3\njam,5\n")).As("prices")
	due := pql.Join(prices, pql.FromSlice(orders).As("orders")).
		GroupBy("item").
		OrderBy(pql.SchemaOrder(), pql.Asc("orders.day")).
		Emit(pql.Emit("item, day, qty * price AS due").ForEach("orders"))
	if err := pql.Run(context.Background(), due); err != nil {
		log.Fatal(err)
	}
	// Output:
	// item,day,due
	// fig,1,
	// tea,1,6
	// tea,2,12
}

func ExampleCoGroup_Reduce() {
	busiest := pql.Join(pql.FromSlice(orders)).GroupBy("item").OrderBy(pql.Desc("qty")).
		Reduce(tuple.SchemaOf[Order](), func(g *tuple.Group, out *tuple.Writer) error {
			for row := range g.All() {
				return out.WriteRow(row) // the rest of the group is skipped
			}
			return nil
		})
	if err := pql.Run(context.Background(), busiest); err != nil {
		log.Fatal(err)
	}
	// Output:
	// item,day,qty
	// fig,1,7
	// tea,2,4
}

func ExampleStructs() {
	engine, err := pql.Open(pql.Options{Memory: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	script, err := pql.Parse("totals", "FROM orders WHERE qty >= $least GROUP BY item EMIT item, sum(qty) AS qty FOR EACH GROUP")
	if err != nil {
		log.Fatal(err)
	}
	type total struct {
		Item string
		Qty  int
	}
	for t, err := range pql.Structs[total](context.Background(), engine, script, pql.Params{"least": 3}, pql.Source("orders", pql.FromSlice(orders))) {
		fmt.Println(t, err)
	}
	// Output:
	// {fig 7} <nil>
	// {tea 4} <nil>
}

func ExampleTable_Map() {
	units := pql.FromSlice(orders).Where(pql.Col("qty").Lt(3)).
		Map(tuple.MustParseSchema("item string, unit int"), func(row tuple.Row, out *tuple.Writer) (err error) {
			for unit := int64(1); unit <= row.Long("qty") && err == nil; unit++ {
				err = out.Write(row.String("item"), unit)
			}
			return err
		})
	if err := pql.Run(context.Background(), units); err != nil {
		log.Fatal(err)
	}
	// Output:
	// item,unit
	// tea,1
	// tea,2
}
