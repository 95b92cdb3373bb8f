//go:build spark

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
)

func TestS3(t *testing.T) {
	endpoint := startS3(t)
	client, bucket := s3Client(endpoint), new("data")
	runCases(t, "../../testdata/spark/s3.txt")
	t.Run("a listing has several pages", func(t *testing.T) {
		for i := range 1100 {
			_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: bucket, Key: new(fmt.Sprintf("many/%04d.csv", i)), Body: strings.NewReader(fmt.Sprint("n\n", i))})
			require.NoError(t, err)
		}
		require.Equal(t, "n,last\n1100,1099\n", mustRun(t, ".", `pql -c "SELECT count(*) AS n, max(n) AS last FROM 's3://data/many'"`))
	})

	// Each request of a statement with two targets fails in turn.
	var left, status atomic.Int32
	target, _ := url.Parse(endpoint)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if left.Add(-1) == 0 {
			w.WriteHeader(int(status.Load()))
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	const write = `pql -c "FROM 's3://data/many/000[12].csv' AS s GROUP BY n EMIT n, n + %[1]d AS m FOR EACH s INTO 's3://data/both/folder' WITH (partition_by = n)
		EMIT n + %[1]d AS m FOR EACH s INTO 's3://data/both/file.csv'"`
	read := func(t *testing.T, name string) string {
		stdout, stderr, _ := shell(t, ".", `pql -c "SELECT sum(m) AS m, count(*) AS n FROM 's3://data/both/`+name+`'"`)
		return stdout + stderr
	}
	const before, after = "m,n\n3,2\n", "m,n\n23,2\n"
	t.Run("a busy server is tried again", func(t *testing.T) {
		status.Store(http.StatusServiceUnavailable)
		left.Store(5)
		mustRun(t, ".", "AWS_ENDPOINT_URL="+proxy.URL+" "+fmt.Sprintf(write, 10))
		require.Equal(t, after+after, read(t, "file.csv")+read(t, "folder"))
	})
	t.Run("a refused request never leaves a mix of old and new rows", func(t *testing.T) {
		status.Store(http.StatusForbidden)
		for turn := int32(1); ; turn++ {
			mustRun(t, ".", fmt.Sprintf(write, 0))
			left.Store(turn)
			_, stderr, exit := shell(t, ".", "AWS_ENDPOINT_URL="+proxy.URL+" "+fmt.Sprintf(write, 10))
			file, folder := read(t, "file.csv"), read(t, "folder")
			if exit == 0 {
				require.Equal(t, after+after, file+folder, "request %d", turn)
			} else {
				require.Contains(t, stderr, "Forbidden")
			}
			if exit != 0 && !strings.Contains(folder, "cut short") {
				require.Contains(t, []string{before + before, after + after}, file+folder, "request %d: %s", turn, stderr)
			}
			if left.Load() > 0 {
				require.Greater(t, turn, int32(20))
				break
			}
		}
	})
}
