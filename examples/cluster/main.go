// Cluster finds each visitor's longest pause, here or on Spark:
//
//	go run . -spark spark://host:7077 -clicks 's3://logs/clicks/'
package main

import (
	"context"
	"flag"
	"log"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/s3"
	"github.com/pql/pql/tuple"
)

func longestPause(g *tuple.Group, out *tuple.Writer) error {
	var longest, last int64
	started := false
	for click := range g.All() {
		now := click.Long("second")
		if started {
			longest = max(longest, now-last)
		}
		last = now
		started = true
	}
	return out.Write(g.Key().Long("visitor"), longest)
}

func main() {
	master := flag.String("spark", "", "Spark's master")
	clicks := flag.String("clicks", "clicks.csv", "the input")
	slice := flag.Int64("slice", 0, "how many bytes of it one task reads")
	flag.Parse()

	// A task has no arguments, so what they say reaches the job as parameters.
	pauses := pql.Join(pql.Read(pql.Param("clicks"))).GroupBy("visitor").OrderBy(pql.Asc("second")).
		ReduceParallel(tuple.MustParseSchema("visitor long, pause long"), func() tuple.Reducer { return tuple.Reducer{Reduce: longestPause} })
	options := pql.Options{FS: s3.Over(files.Local{}), Jobs: map[string]pql.Job{"pauses": pauses}}
	if *master != "" {
		options.Spark = &pql.Spark{Master: *master, SliceBytes: *slice}
	}
	engine, err := pql.Open(options)
	if err != nil {
		log.Fatal(err)
	}
	if pql.IsTask() {
		err = engine.RunTask(context.Background())
	} else {
		err = engine.Run(context.Background(), pql.Registered("pauses"), pql.Params{"clicks": *clicks})
	}
	if err != nil {
		log.Fatal(err)
	}
}
