package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestRequests(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "sales")
	require.NoError(t, pql.Run(t.Context(), pql.Read("sales.csv").Into(folder+"/", pql.With("format", "parquet"), pql.With("partition_by", "town"))))
	for _, c := range []struct {
		folder, query string
		timeout       time.Duration
		status        int
		body          string
	}{
		{folder, "town=Oslo&since=2031-05-02&limit=2", time.Hour, http.StatusOK,
			`[{"item":"tea","total_cents":750,"shops":["harbour","station"]},{"item":"jam","total_cents":520,"shops":["station"]}]`},
		{folder, "town=x'+OR+'a'='a", time.Hour, http.StatusOK, "[]"},
		{folder, "town=Oslo&since=May", time.Hour, http.StatusBadRequest, "since is a date, such as 2031-05-02\n"},
		{folder, "town=Oslo", 0, http.StatusGatewayTimeout, "the query took too long\n"},
		{folder + "-gone", "town=Oslo", time.Hour, http.StatusInternalServerError, "the query failed\n"},
	} {
		handler, err := newService(c.folder, c.timeout)
		require.NoError(t, err)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/best?"+c.query, nil))
		assert.Equal(t, c.status, answer.Code, c.query)
		assert.Equal(t, c.body, answer.Body.String(), c.query)
	}
}
