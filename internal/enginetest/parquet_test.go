package enginetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	pq "github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
)

type pagedRow struct {
	ID    int64    `parquet:"id,delta"`
	N     *int32   `parquet:"n,optional"`
	X     *float64 `parquet:"x,optional"`
	Kind  *string  `parquet:"kind,optional,dict"`
	Plain *string  `parquet:"plain,optional,plain"`
	Text  string   `parquet:"text"`
	OK    *bool    `parquet:"ok,optional"`
	List  []int64  `parquet:"list,list"`
}

func rarelyNil[T any](random *rand.Rand, value T) *T {
	if random.IntN(500) == 0 {
		return nil
	}
	return &value
}

// The library writes the files, with pages that end at other rows in each column.
func TestSkippingParquetPagesChangesNoResult(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 1)), make([]pagedRow, 20_000)
	for i := range rows {
		n := random.Int32N(5000)
		rows[i] = pagedRow{
			int64(i), rarelyNil(random, n), rarelyNil(random, float64(n)/8), rarelyNil(random, fmt.Sprint("k", n%7)),
			rarelyNil(random, strings.Repeat("é", int(n%90))), fmt.Sprint("t", random.IntN(9000)), rarelyNil(random, n%2 == 0), make([]int64, n%3),
		}
	}
	for _, options := range [][]pq.WriterOption{
		{pq.DataPageVersion(1), pq.PageBufferSize(3000), pq.Compression(&pq.Snappy), pq.MaxRowsPerRowGroup(3000)},
		{pq.DataPageVersion(2), pq.PageBufferSize(500), pq.Compression(&pq.Zstd)},
		{pq.DataPageVersion(2), pq.PageBufferSize(40_000), pq.MaxRowsPerRowGroup(9000)},
		{pq.DataPageVersion(1), pq.PageBufferSize(90_000), pq.Compression(&pq.Gzip)},
		{pq.DataPageVersion(2), pq.PageBufferSize(90_000), pq.Compression(&pq.Snappy)},
		{pq.DataPageVersion(1), pq.PageBufferSize(90_000), pq.Compression(&pq.Lz4Raw)},
	} {
		var file bytes.Buffer
		require.NoError(t, pq.Write(&file, rows, options...))
		run := func(query string) string {
			var out strings.Builder
			engine, err := pql.Open(pql.Options{Threads: 3, Stdout: &out, FS: files.ReadOnly(fstest.MapFS{"a.parquet": {Data: file.Bytes()}})})
			require.NoError(t, err)
			require.NoError(t, engine.Run(t.Context(), pql.Text(query)))
			return out.String()
		}
		for _, rest := range []string{
			"WHERE n = 77", "WHERE id % 6007 = 5 AND ok", "WHERE text LIKE 't123_' AND kind IN ('k1', 'k2')", "WHERE kind IS NULL", "WHERE n < 2500",
			"WHERE id > 19990 OR x = 1", "WHERE length(list) = 2 AND n < 9", "ORDER BY n LIMIT 60", "ORDER BY n DESC LIMIT 9", "ORDER BY x NULLS LAST LIMIT 9",
			"ORDER BY x DESC NULLS FIRST LIMIT 60", "ORDER BY id LIMIT 5 OFFSET 400", "ORDER BY id DESC LIMIT 5", "WHERE ok ORDER BY text DESC LIMIT 20",
		} {
			want := run("SELECT * FROM (SELECT * FROM 'a.parquet' LIMIT 99999) AS whole " + rest)
			require.Greater(t, strings.Count(want, "\n"), 1, rest)
			require.Equal(t, want, run("SELECT * FROM 'a.parquet' "+rest), rest)
		}
		for _, query := range []string{"SELECT * FROM 'a.parquet'", "SELECT * FROM 'a.parquet' WHERE id % 1501 = 7"} {
			want := run(query)
			fastpath.Shrink(true) // so that pages spill
			got := run(query)
			fastpath.Shrink(false)
			require.Equal(t, want, got, query)
		}
		last := rows[len(rows)-1]
		require.Equal(t, fmt.Sprintf("n,plain,text\n%d,%s,%s\n", *last.N, *last.Plain, last.Text), run("SELECT n, plain, text FROM 'a.parquet' WHERE id + 1 = 20000"))
	}
}
