package https_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/https"
)

// Most programs call Over. This server needs a transport that trusts its certificate.
func Example() {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "town,people\nOslo,700\nBergen,290\n")
	}))
	defer server.Close()

	engine, err := pql.Open(pql.Options{FS: https.OverTransport(files.Local{}, server.Client().Transport)})
	if err == nil {
		err = engine.Run(context.Background(), pql.From(pql.Read(server.URL+"/towns.csv")).Select("town"), pql.To(os.Stdout))
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// town
	// Oslo
	// Bergen
}
