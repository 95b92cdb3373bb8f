package s3_test

import (
	"context"
	"log"
	"os"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/s3"
)

func Example() {
	// This stands in for S3, and points the AWS settings of the environment at itself.
	stop := serveObject("shop/towns.csv", "town,people\nOslo,700\nBergen,290\n")
	defer stop()

	engine, err := pql.Open(pql.Options{FS: s3.Over(files.Local{})})
	if err == nil {
		err = engine.Run(context.Background(), pql.Text("SELECT sum(people) AS people FROM 's3://shop/towns.csv'"), pql.To(os.Stdout))
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// people
	// 990
}
