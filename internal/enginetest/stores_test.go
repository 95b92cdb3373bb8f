package enginetest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/internal/files"
)

func TestTasksReadASignedAddress(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "sig=abc" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("n\n"+strings.Repeat("1\n", 1000)))
	}))
	defer server.Close()
	var out strings.Builder
	engine := onCluster.open(t, pql.Options{FS: https.OverTransport(files.Local{}, server.Client().Transport), Stdout: &out})
	require.NoError(t, runText(t.Context(), engine, "SELECT sum(n) AS n FROM '"+server.URL+"/x.csv?sig=abc'"))
	require.Equal(t, "n\n1000\n", out.String())
}
