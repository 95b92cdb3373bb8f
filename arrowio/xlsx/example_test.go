package xlsx_test

import (
	"bytes"
	"context"
	"log"
	"os"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/xlsx"
)

// The import adds the format. A path that ends in .xlsx needs no option.
func Example() {
	ctx := context.Background()
	var file bytes.Buffer
	towns := pql.Text("SELECT 'Oslo' AS town, DATE '2031-03-04' AS day")
	if err := pql.Run(ctx, towns, pql.To(&file, pql.With("format", "xlsx"), pql.With("sheet", "Towns"))); err != nil {
		log.Fatal(err)
	}

	written := pql.FromReader(&file, pql.With("format", "xlsx"), pql.With("sheet", "Towns"))
	if err := pql.Run(ctx, written, pql.To(os.Stdout)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// town,day
	// Oslo,2031-03-04
}
