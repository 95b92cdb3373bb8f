package enginetest

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/tuple"
)

// hinted runs jobs for the tests that follow the hints of the Go API.
type hinted struct {
	t       *testing.T
	options pql.Options
}

func newHinted(t *testing.T) *hinted {
	t.Chdir(t.TempDir())
	return &hinted{t, pql.Options{Memory: 256 * mem.MiB, Threads: 2}}
}

func (h *hinted) open(stdout io.Writer) *pql.Engine {
	options := h.options
	options.Stdout = stdout
	engine, err := pql.Open(options)
	require.NoError(h.t, err)
	standInForSpark(engine, asSent)
	return engine
}

func (h *hinted) run(job pql.Job, with ...pql.RunOption) (string, error) {
	var out strings.Builder
	err := h.open(&out).Run(h.t.Context(), job, with...)
	return out.String(), err
}

func (h *hinted) failure(job pql.Job, with ...pql.RunOption) error {
	_, err := h.run(job, with...)
	return err
}

func (h *hinted) gives(want string, job pql.Job, with ...pql.RunOption) {
	h.t.Helper()
	got, err := h.run(job, with...)
	require.NoError(h.t, err)
	require.Equal(h.t, want, got)
}

type keyedNumber struct {
	K int64 `pql:"k"`
	N int64 `pql:"n"`
}

var (
	keyedNumbers = pql.FromSlice([]keyedNumber{{1, 20}, {1, 10}}).As("s")
	justN        = tuple.MustParseSchema("n long")
)

func writeEachN(group *tuple.Group, out *tuple.Writer) error {
	for row := range group.All() {
		if err := out.Write(row.Long("n")); err != nil {
			return err
		}
	}
	return nil
}

func TestHintsAboutBuildingAJob(t *testing.T) {
	h := newHinted(t)
	each := pql.Emit("n").ForEach("s")
	casefile.RequireHint(t, h.failure(pql.Join(keyedNumbers).OrderBy(pql.Asc(pql.Col("n").Add(1))).Emit(each)), "name an expression with Alias")
	h.gives("n\n10\n20\n", pql.Join(keyedNumbers.Alias(pql.Col("n").Add(1), "m")).OrderBy(pql.Asc("m")).Emit(each))

	casefile.RequireHint(t, h.failure(pql.Join(keyedNumbers).Emit(each).Limit(1)), "give it to an Emit")
	h.gives("n\n20\n", pql.Join(keyedNumbers).Emit(each.Limit(1)))

	_, err := pql.Collect[int64](t.Context(), h.open(nil), pql.Text("SELECT 1; SELECT 2"))
	casefile.RequireHint(t, err, "give the others an INTO")
	numbers, err := pql.Collect[int64](t.Context(), h.open(nil), pql.Text("SELECT 1 AS n INTO 'x.csv'; SELECT 2"))
	require.NoError(t, err)
	require.Equal(t, []int64{2}, numbers)

	_, err = tuple.ParseSchema("n long NOT")
	casefile.RequireHint(t, err, "a field is: name type [NOT NULL] [DEFAULT value]")
	_, err = tuple.ParseSchema("n long NOT NULL DEFAULT 1")
	require.NoError(t, err)

	onePass := func() func(func(keyedNumber) bool) {
		left := []keyedNumber{{1, 2}}
		return func(yield func(keyedNumber) bool) {
			rows := left
			left = nil
			slices.Values(rows)(yield)
		}
	}
	const twice = pql.Text("SELECT n FROM s; SELECT k FROM s")
	err = h.failure(twice, pql.Source("s", pql.FromSeq(onePass())))
	casefile.RequireHint(t, err, "gather them first, with FromSlice(slices.Collect(rows)) or CREATE TABLE; for new rows, call FromSeq again")
	h.gives("n\n2\nk\n1\n", twice, pql.Source("s", pql.FromSlice(slices.Collect(onePass()))))
	h.gives("n\n2\nk\n1\n", "CREATE TABLE s AS FROM once; "+twice, pql.Source("once", pql.FromSeq(onePass())))
}

func TestHintsAboutMappersAndReducers(t *testing.T) {
	h := newHinted(t)
	groups := pql.Join(keyedNumbers).GroupBy("k")
	side := pql.Named("side", justN)
	toSide := func(group *tuple.Group, out *tuple.Writer) error { return writeEachN(group, out.To("side")) }
	casefile.RequireHint(t, h.failure(groups.Reduce(justN, toSide, side)), "write it to a file with Into")
	casefile.RequireHint(t, h.failure(groups.Reduce(nil, writeEachN, side.Into("-"))), "write to a named one, with To")
	h.gives("n\n20\n10\n", groups.Reduce(nil, toSide, side.Into("-")))

	both := func(row tuple.Row, out *tuple.Writer) error {
		if row.Long("n") > 10 {
			out = out.To("side")
		}
		return out.Write(row.Long("n"))
	}
	mapped := keyedNumbers.Map(justN, both, side)
	casefile.RequireHint(t, h.failure(mapped), "give it to pql.Join with the mapper's other outputs, or write it to a file with Into")
	h.gives("n\n10\n20\n", pql.Join(mapped, mapped.Output("side")).GroupBy("n").Emit(pql.Emit("n").ForEachGroup()))
	h.gives("n\n10\n", keyedNumbers.Map(justN, both, side.Into("side.csv")))
	h.gives("n\n20\n", pql.Read("side.csv"))

	casefile.RequireHint(t, h.failure(groups.State("total long").Reduce(justN, writeEachN)), "keep the values in variables of the Go function")
	err := h.failure(groups.Reduce(justN, func(group *tuple.Group, out *tuple.Writer) error {
		if err := writeEachN(group, out); err != nil {
			return err
		}
		return writeEachN(group, out)
	}))
	casefile.RequireHint(t, err, "keep what you need from the first pass")
	firstRow := func(keep func(tuple.Row) tuple.Row) pql.Job {
		return groups.Reduce(justN, func(group *tuple.Group, out *tuple.Writer) error {
			var rows []tuple.Row
			for row := range group.All() {
				rows = append(rows, keep(row))
			}
			return out.Write(rows[0].Long("n"))
		})
	}
	casefile.RequireHint(t, h.failure(firstRow(func(row tuple.Row) tuple.Row { return row })), "keep its values, or its Clone")
	h.gives("n\n20\n", firstRow(tuple.Row.Clone))

	nulls := pql.FromSlice([]struct{ N *int64 }{{}})
	err = h.failure(nulls.Map(justN, func(row tuple.Row, out *tuple.Writer) error { return out.Write(row.Long("n")) }))
	casefile.RequireHint(t, err, "ask IsNull first, or read it with Value, or into a pointer")
	h.gives("n\n\n", nulls.Map(justN, func(row tuple.Row, out *tuple.Writer) error { return out.Write(row.Value("n")) }))

	doubles := pql.FromSlice([]struct{ K, N float64 }{{1, 5}}).As("d")
	count := func(group *tuple.Group, out *tuple.Writer) error { return out.Write(len(slices.Collect(group.All()))) }
	casefile.RequireHint(t, h.failure(pql.Join(keyedNumbers, doubles).GroupBy("k").Reduce(justN, count)), "give each input an ALIAS that casts it to one type, and group by that")
	id := pql.Col("k").Cast(tuple.Double)
	h.gives("n\n3\n", pql.Join(keyedNumbers.Alias(id, "id"), doubles.Alias(id, "id")).GroupBy("id").Reduce(justN, count))

	casefile.RequireHint(t, h.failure(groups.ReduceUsing("each")), "reducers are registered by a Go program that embeds PQL")
	h.options.Reducers = map[string]pql.NamedReducer{"each": {Schema: justN, New: func() tuple.Reducer { return tuple.Reducer{Reduce: writeEachN} }}}
	h.gives("n\n20\n10\n", groups.ReduceUsing("each"))
}

func TestHintsAboutGoValues(t *testing.T) {
	h := newHinted(t)
	_, err := pql.Collect[int64](t.Context(), h.open(nil), pql.Text("SELECT NULL::long"))
	casefile.RequireHint(t, err, "read it into a pointer or a sql.Null")
	nulls, err := pql.Collect[sql.Null[int64]](t.Context(), h.open(nil), pql.Text("SELECT NULL::long"))
	require.NoError(t, err)
	require.Equal(t, []sql.Null[int64]{{}}, nulls)

	_, err = pql.Collect[int64](t.Context(), h.open(nil), keyedNumbers)
	casefile.RequireHint(t, err, "read it into a struct or a map[string]any")
	rows, err := pql.Collect[map[string]any](t.Context(), h.open(nil), keyedNumbers)
	require.NoError(t, err)
	require.Equal(t, map[string]any{"k": int64(1), "n": int64(20)}, rows[0])

	casefile.RequireHint(t, h.failure(pql.FromSlice([]struct{ V any }{{"a"}})), "declare its type in a tag, such as `pql:\"name string\"` or `pql:\"name json\"`")
	type tagged struct {
		V any `pql:"v string"`
		W any `pql:"w json"`
	}
	h.gives("v,w\na,[1]\n", pql.FromSlice([]tagged{{"a", []int{1}}}))

	type chain struct{ Next *chain }
	type link struct {
		Next *link    `pql:"next json"`
		Done chan int `json:"-" pql:"-"`
	}
	err = h.failure(pql.FromSlice([]chain{{}}))
	casefile.RequireHint(t, err, "leave the field out with the tag `pql:\"-\"`, or for a recursive type, make it JSON with `pql:\"name json\"`")
	h.gives("next\n\"{\"\"Next\"\":null}\"\n", pql.FromSlice([]link{{Next: &link{}}}))

	mapOf := func(field string) pql.Job {
		return pql.FromSlice([]keyedNumber{{}}).Map(tuple.MustParseSchema(field), func(_ tuple.Row, out *tuple.Writer) error {
			return out.Write(map[float64]int{1: 1, 1 + 1e-12: 2})
		})
	}
	casefile.RequireHint(t, h.failure(mapOf("m map<float, long>")), "two of its keys are the same as float, so give the keys a type that keeps them apart")
	h.gives("m\n\"{\"\"1.0\"\":1,\"\"1.000000000001\"\":2}\"\n", mapOf("m map<double, long>"))
}

func TestHintsAboutAggregatesInGo(t *testing.T) {
	h := newHinted(t)
	type private struct{ text string }
	h.options.Aggregates = map[string]tuple.Aggregate{"size": tuple.Aggregate1(
		func(s private, text string) (private, error) { return private{s.text + text}, nil },
		func(a, b private) (private, error) { return private{a.text + b.text}, nil },
		func(s private) (int, error) { return len(s.text), nil })}
	const script = pql.Text("SELECT size(repeat('a', 100000 + i % 1) ORDER BY i) AS n FROM range(300) AS r(i)")
	_, err := pql.Open(h.options)
	require.ErrorContains(t, err, "the field text of its state would be lost when that is stored, as it is not exported")

	type exported struct{ Texts []string }
	h.options.Aggregates["size"] = tuple.Aggregate1(
		func(s exported, text string) (exported, error) { return exported{append(s.Texts, text)}, nil },
		func(a, b exported) (exported, error) { return exported{append(a.Texts, b.Texts...)}, nil },
		func(s exported) (int, error) { return len(s.Texts), nil })
	h.options.Memory = mem.LeastLimit
	casefile.RequireHint(t, h.failure(script), "give the query more memory")
	h.options.Memory = mem.GiB
	h.gives("n\n300\n", script)
}

func TestHintsAboutOtherArrowTypes(t *testing.T) {
	h := newHinted(t)
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}, {Name: "wide", Type: &arrow.Decimal256Type{Precision: 50}}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"n": 1, "wide": "7"}]`))
	require.NoError(t, err)
	reader, err := array.NewRecordReader(schema, []arrow.Record{record})
	require.NoError(t, err)
	h.gives("", pql.FromRecords(reader).Into("x.arrow"))

	casefile.RequireHint(t, h.failure(pql.Text("SELECT n FROM 'x.arrow' ORDER BY wide")), "use a part of it, or cast it to string")
	h.gives("n\n1\n", pql.Text("SELECT n FROM 'x.arrow' ORDER BY wide::string"))

	for _, path := range []pql.Text{"'y.avro'", "'y.parquet'"} {
		casefile.RequireHint(t, h.failure("FROM 'x.arrow' INTO "+path), "cast it to string, or write an Arrow file")
		h.gives("n,wide\n1,7\n", "SELECT n, wide::string AS wide FROM 'x.arrow' INTO "+path+"; FROM "+path)
	}

	h.gives("", pql.Text("SELECT 1 AS n, 7 AS wide INTO 'x.jsonl'"))
	casefile.RequireHint(t, h.failure(pql.Read("x.jsonl", pql.Schema(types.SchemaOfArrow(schema.Fields())))), "leave the fields to be inferred")
	h.gives("n,wide\n1,7\n", pql.Read("x.jsonl"))
}

func TestHintsOfTheDriver(t *testing.T) {
	engine := setup{threads: 2}.open(t, pql.Options{})
	db := sql.OpenDB(engine.Connector())
	defer func() { require.NoError(t, db.Close()) }()
	var n int
	err := db.QueryRowContext(t.Context(), "SELECT $n + 1", 2).Scan(&n)
	casefile.RequireHint(t, err, "? and $1 take arguments by their places, and $name takes a sql.Named")
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT $n + 1", sql.Named("n", 2)).Scan(&n))
	require.Equal(t, 3, n)

	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()
	_, err = conn.ExecContext(t.Context(), "CREATE TABLE t AS SELECT 5 AS n")
	require.NoError(t, err)
	err = db.QueryRowContext(t.Context(), "FROM t").Scan(&n)
	casefile.RequireHint(t, err, "declare it with SOURCE, or write a path in 'single quotes'; "+
		"a view or table is known only to the connection that made it: hold a sql.Conn, or give Engine.Connector the statement that makes it")
	open := conn.QueryRowContext(t.Context(), "FROM t")

	_, err = conn.ExecContext(t.Context(), "DROP TABLE t")
	casefile.RequireHint(t, err, "close them first")
	require.NoError(t, open.Scan(&n))
	require.Equal(t, 5, n)
	_, err = conn.ExecContext(t.Context(), "DROP TABLE t")
	require.NoError(t, err)
}

func TestTheHintAboutTooManyTables(t *testing.T) {
	h := newHinted(t)
	var script pql.Text
	for i := range 128 {
		script += pql.Text(fmt.Sprintf("CREATE TABLE t%d AS SELECT %[1]d AS n;", i))
	}
	const oneMore = "CREATE TABLE last AS FROM t127; FROM last"
	casefile.RequireHint(t, h.failure(script+oneMore, pql.Sandbox{}), "drop some tables")
	h.gives("n\n127\n", script+"DROP TABLE t0;"+oneMore, pql.Sandbox{})
}

func TestTheHintAboutALargeArrowRecord(t *testing.T) {
	h := newHinted(t)
	schema := arrow.NewSchema([]arrow.Field{{Name: "s", Type: arrow.BinaryTypes.String}}, nil)
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.AppendValues(slices.Repeat([]string{strings.Repeat("a", 1000)}, 24_000), nil)
	record := array.NewRecord(schema, []arrow.Array{texts.NewArray()}, 24_000)
	inBatchesOf := func(rows int64) pql.Job {
		var stream bytes.Buffer
		writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
		for from := int64(0); from < record.NumRows(); from += rows {
			require.NoError(t, writer.Write(record.NewSlice(from, from+rows)))
		}
		require.NoError(t, writer.Close())
		return pql.From(pql.FromReader(&stream, pql.With("format", "arrow"))).Select(pql.Parsed("sum(length(s))").As("n"))
	}
	h.options.Memory = mem.LeastLimit
	casefile.RequireHint(t, h.failure(inBatchesOf(24_000)), "such a record is read whole, in half of the memory budget; write the file in smaller batches")
	h.gives("n\n24000000\n", inBatchesOf(1000))
}

// Rows that a Go program has been handed cannot be taken back, so a query that has given it some does not start again.
func TestHintsAboutALateMisfit(t *testing.T) {
	h := newHinted(t)
	system := fstest.MapFS{
		"x.csv":   {Data: []byte("n\n" + strings.Repeat("1000000\n", 200_000) + "last\n")},
		"x.jsonl": {Data: []byte(strings.Repeat(`{"n": 1000000}`+"\n", 100_000) + `{"n": 1, "late": 2}`)},
	}
	for i := range 100 {
		system[fmt.Sprintf("in/%03d.csv", i)] = &fstest.MapFile{Data: []byte("n\n" + strings.Repeat("1000000\n", 2000))}
	}
	system["in/098.csv"].Data = []byte("n,late\n1,2\n")
	failure := func(path string) error {
		result, err := h.open(nil).Query(t.Context(), pql.ReadFS(system, path))
		require.NoError(t, err)
		defer result.Release()
		for result.Next() {
		}
		return result.Err()
	}
	declared := func(path, fields string) pql.RunOption {
		return pql.Source("s", pql.ReadFS(system, path, pql.Fields(fields)))
	}

	casefile.RequireHint(t, failure("x.csv"), "declare its type, as in SOURCE name (n string, …) FROM …")
	h.gives("n\n1000000\nlast\n", pql.Text("SELECT * FROM s OFFSET 199999"), declared("x.csv", "n string"))

	casefile.RequireHint(t, failure("x.jsonl"), "declare the fields to read, as in SOURCE name (field type, …) FROM …")
	h.gives("n,late\n1000000,\n1,2\n", pql.Text("SELECT * FROM s OFFSET 99999"), declared("x.jsonl", "n long, late long"))

	casefile.RequireHint(t, failure("in"), "write the result to a file, so that the query can start again, or declare the fields to read")
	h.gives("", pql.ReadFS(system, "in").Into("x.parquet"))
	h.gives("n,late\n198001,2\n", pql.Text("SELECT count(*) AS n, sum(late) AS late FROM 'x.parquet'"))
}

func TestTheHintAboutAFolderWhoseNameIsNotUTF8(t *testing.T) {
	h := newHinted(t)
	if err := os.MkdirAll("in/s=caf\xe9", 0o700); err != nil {
		t.Skip("this file system has no such names")
	}
	require.NoError(t, os.WriteFile("in/s=caf\xe9/x.csv", []byte("n\n5\n"), 0o600))
	casefile.RequireHint(t, h.failure(pql.Read("in")), "rename that folder")
	require.NoError(t, os.Rename("in/s=caf\xe9", "in/s=café"))
	h.gives("n,s\n5,café\n", pql.Read("in"))
}
