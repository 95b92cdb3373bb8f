package enginetest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

// BenchmarkResolve runs the main job on url-map.tsv and url-reg.tsv in the folder that PQL_BENCH_DATA names.
func BenchmarkResolve(b *testing.B) {
	folder := os.Getenv("PQL_BENCH_DATA")
	if folder == "" {
		b.Skip("PQL_BENCH_DATA is not set")
	}
	schema := tuple.MustParseSchema("url string, timestamp long, ip string")
	grouped := pql.Join(
		pql.Read(filepath.Join(folder, "url-map.tsv"), pql.Fields("nonCanonicalUrl string, canonicalUrl string"), pql.NoHeader()).As("urlMap").Alias("nonCanonicalUrl", "url"),
		pql.Read(filepath.Join(folder, "url-reg.tsv"), pql.Schema(schema), pql.NoHeader()).As("urlRegister"),
	).GroupBy("url").OrderBy(pql.SchemaOrder(), pql.Asc("urlRegister.timestamp"))
	canonicalURL := tuple.NewHandle[string]("canonicalUrl")
	timestamp := tuple.NewHandle[int64]("timestamp")
	ip := tuple.NewHandle[string]("ip")
	run := func(name string, job pql.Job) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, pql.Run(b.Context(), job, pql.To(io.Discard)))
			}
		})
	}
	run("script", grouped.Emit(pql.Emit("canonicalUrl AS url, timestamp, ip").ForEach("urlRegister")))
	run("plain", grouped.Reduce(schema, func(g *tuple.Group, out *tuple.Writer) error {
		var canonical any
		for t := range g.All() {
			if t.From("urlMap") {
				canonical = t.Value("canonicalUrl")
			} else if err := out.Write(canonical, t.Long("timestamp"), t.String("ip")); err != nil {
				return err
			}
		}
		return nil
	}))
	withHandles := func(g *tuple.Group, out *tuple.Writer) (err error) {
		canonical, mapped := "", false
		for t := range g.All() {
			switch {
			case t.From("urlMap"):
				canonical, mapped = canonicalURL.Lookup(t)
			case mapped:
				err = out.Write(canonical, timestamp.Get(t), tuple.Borrow(ip, t))
			default:
				err = out.Write(nil, timestamp.Get(t), tuple.Borrow(ip, t))
			}
		}
		return err
	}
	run("parallel", grouped.ReduceParallel(schema, func() tuple.Reducer { return tuple.Reducer{Reduce: withHandles} }))
}

// BenchmarkInMemory runs a prepared running total from structs to structs, and from Arrow to Arrow.
func BenchmarkInMemory(b *testing.B) {
	engine, err := pql.Open(pql.Options{})
	require.NoError(b, err)
	script, err := pql.Parse("totals", "FROM s GROUP BY shop ORDER BY day EMIT shop, day, sum(cents) AS cents FOR EACH s")
	require.NoError(b, err)
	drain := func(job pql.Job, options ...pql.RunOption) (records []arrow.Record) {
		result, err := engine.Query(b.Context(), job, options...)
		require.NoError(b, err)
		defer result.Release()
		for result.Next() {
			records = append(records, result.Record())
		}
		require.NoError(b, result.Err())
		return records
	}
	for _, n := range []int{100, 1_000_000} {
		input := pql.FromSlice(sales(n))
		b.Run(fmt.Sprint("structs/", n), func(b *testing.B) {
			for b.Loop() {
				rows := 0
				for _, err := range pql.Structs[sale](b.Context(), engine, script, pql.Source("s", input)) {
					rows++
					if err != nil {
						b.Fatal(err)
					}
				}
				require.Equal(b, n, rows)
			}
		})
		records := drain(input)
		b.Run(fmt.Sprint("arrow/", n), func(b *testing.B) {
			for b.Loop() {
				reader, _ := array.NewRecordReader(records[0].Schema(), records)
				require.NotEmpty(b, drain(script, pql.Source("s", pql.FromRecords(reader))))
			}
		})
	}
}
