// Movingaverage averages each page's hits over three days, on all threads.
package main

import (
	"context"
	"log"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type dailyHits struct {
	Page string
	Day  time.Time `pql:"day date"`
	Hits int64
}

// newAverager makes a reducer for one thread. Its window is its own, and is reused from group to group.
func newAverager() tuple.Reducer {
	var window []dailyHits
	return tuple.Reducer{Reduce: func(g *tuple.Group, out *tuple.Writer) error {
		var sum int64
		window = window[:0]
		for row := range g.All() {
			today := tuple.As[dailyHits](row)
			window = append(window, today)
			sum += today.Hits
			for window[0].Day.Before(today.Day.AddDate(0, 0, -2)) {
				sum -= window[0].Hits
				window = window[1:]
			}
			if err := out.Write(today.Page, today.Day, float64(sum)/float64(len(window))); err != nil {
				return err
			}
		}
		return nil
	}}
}

func main() {
	job := pql.Join(pql.Read("hits.csv", pql.FieldsOf[dailyHits]())).GroupBy("page").OrderBy(pql.Asc("day")).
		ReduceParallel(tuple.MustParseSchema("page string, day date, average double"), newAverager)
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
