// Grep is a job with only a mapper: it keeps the lines that match a pattern, in order, on all threads.
package main

import (
	"context"
	"log"
	"regexp"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

var pattern = regexp.MustCompile(`error \d+`)

func newMatcher() tuple.Mapper {
	return tuple.Mapper{Map: func(row tuple.Row, out *tuple.Writer) error {
		if !pattern.MatchString(row.BorrowString("line")) {
			return nil
		}
		return out.WriteRow(row)
	}}
}

func main() {
	matches := pql.Read("server.log", pql.With("format", "lines")).MapParallel(tuple.MustParseSchema("line string"), newMatcher)
	if err := pql.Run(context.Background(), matches); err != nil {
		log.Fatal(err)
	}
}
