package enginetest

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type sale struct {
	Shop  string `pql:"shop"`
	Day   int32  `pql:"day"`
	Cents *int64 `pql:"cents"`
}

// sales has one shop with half of the rows, and a NULL in every tenth.
func sales(n int) []sale {
	rows := make([]sale, n)
	for i := range rows {
		rows[i] = (sale{Shop: fmt.Sprint("shop", i%2*(i%37)), Day: int32(i * 7919 % 1000)})
		if i%10 != 0 {
			rows[i].Cents = new(int64(i))
		}
	}
	return rows
}

var tinySetup = setup{threads: 4, morselBytes: 200, rangeBytes: 500, spills: true}

func printed(t *testing.T, engine *pql.Engine, job pql.Job, options ...pql.RunOption) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, engine.Run(t.Context(), job, append(options, pql.To(&out))...))
	require.Zero(t, heldBy(engine))
	return out.String()
}

func TestTheBuilderGivesAScriptsPlanAndErrors(t *testing.T) {
	engine := setup{threads: 2}.open(t, pql.Options{FS: filesOf(fuzzedFiles)})
	prices := pql.Read("prices.csv").As("p")
	orders := pql.Read("orders.csv", pql.Fields("item string, day int, qty long"), pql.With("null", "", "n/a"))
	const source = "SOURCE orders (item string, day int, qty long) FROM 'orders.csv' WITH (null = ('', 'n/a'));"
	base := pql.Join(prices, orders.Alias(pql.Call("upper", pql.Col("item")), "code").Where("orders.day > 0").Where(pql.Col("qty").Ne(pql.Param("skip")))).GroupBy("item")
	built := base.OrderBy(pql.Desc("item").NullsFirst(), pql.SchemaOrder(), pql.Asc("orders.day")).Emit(
		pql.Emit("code, qty * price AS due", pql.Star("p", "day")).ForEach("orders").Having(pql.Call("count", pql.Star("p")).Gt(0)),
		pql.Emit(pql.Call("sum", pql.Col("qty")).Filter(pql.Col("code").In("TEA", "JAM")).Cast(tuple.Double).As("n")).ForEachRollup().Into("all.csv"))
	script := pql.Text(source + `FROM 'prices.csv' p JOIN orders ALIAS (upper(item) AS code) WHERE orders.day > 0 AND qty <> $skip
		GROUP BY item ORDER BY item DESC NULLS FIRST, SCHEMA, orders.day
		EMIT code, qty * price AS due, p.* EXCLUDE (day) FOR EACH orders HAVING count(p.*) > 0
		EMIT CAST(sum(qty) FILTER (WHERE code IN ('TEA', 'JAM')) AS double) AS n FOR EACH GROUP () INTO 'all.csv'`)
	require.Equal(t, printed(t, engine, pql.Explain(script), pql.Params{"skip": 3}), printed(t, engine, pql.Explain(built), pql.Params{"skip": 3}))

	require.Equal(t, printed(t, engine, prices), printed(t, engine, pql.Read(pql.Param("in")).Into(pql.Param("out")), pql.Params{"in": "prices.csv", "out": "-"}))

	for text, job := range map[string]pql.Job{
		"FROM 'prices.csv' p JOIN orders GROUP BY item EMIT qty FOR EACH p":  pql.Join(prices, orders).GroupBy("item").Emit(pql.Emit("qty").ForEach("p")),
		"FROM orders GROUP BY itme":                                          pql.Join(orders).GroupBy("itme"),
		"FROM orders GROUP BY item ORDER BY qty, item":                       pql.Join(orders).GroupBy("item").OrderBy(pql.Asc("qty"), pql.Asc("item")),
		"FROM 'prices.csv' p JOIN orders GROUP BY item ORDER BY qty, SCHEMA": pql.Join(prices, orders).GroupBy("item").OrderBy(pql.Asc("qty"), pql.SchemaOrder()),
	} {
		var fromScript, fromBuilder *pql.Error
		require.ErrorAs(t, engine.Run(t.Context(), pql.Text(source+text)), &fromScript)
		require.ErrorAs(t, engine.Run(t.Context(), job), &fromBuilder)
		assert.Equal(t, fromScript.Message+fromScript.Hint, fromBuilder.Message+fromBuilder.Hint)
	}
	for _, job := range []pql.Job{pql.Join(), pql.Table{}, pql.Join(orders).GroupBy("item").Emit(pql.Emit("qty")), orders.Where(7), orders.Where("("), orders.Where(pql.Expr{}), orders.Output("x"), pql.Read(7), orders.Into(pql.Col("x"))} {
		assert.ErrorIs(t, engine.Run(t.Context(), job), pql.ErrQuery)
	}
}

func runningTotals(g *tuple.Group, out *tuple.Writer) error {
	var total any
	for row := range g.All() {
		if cents, ok := centsHandle.Lookup(row); ok {
			sum, _ := total.(int64)
			total = sum + cents
		}
		if err := out.Write(g.Key().String("shop"), row.Long("day"), total); err != nil {
			return err
		}
	}
	return nil
}

var (
	centsHandle  = tuple.NewHandle[int64]("cents")
	totalsSchema = tuple.MustParseSchema("shop string, day int, total long")
)

func TestReducersAgreeWithEmit(t *testing.T) {
	grouped := pql.Join(pql.FromSlice(sales(3000)).As("s")).GroupBy("shop").OrderBy(pql.Desc("day"))
	for _, s := range []setup{{threads: 2}, tinySetup} {
		var made, cleaned atomic.Int64
		newReducer := func() tuple.Reducer {
			return tuple.Reducer{Setup: func() error { made.Add(1); return nil }, Reduce: runningTotals, Cleanup: func(*tuple.Writer) error { cleaned.Add(1); return nil }}
		}
		engine := s.open(t, pql.Options{Reducers: map[string]pql.NamedReducer{"Totals": {Schema: totalsSchema, New: newReducer}}})
		want := printed(t, engine, grouped.Emit(pql.Emit("shop, day, sum(cents) AS total").ForEach("s")))
		require.Equal(t, want, printed(t, engine, grouped.Reduce(totalsSchema, runningTotals)))
		require.Equal(t, want, printed(t, engine, grouped.ReduceParallel(totalsSchema, newReducer)))
		require.LessOrEqual(t, made.Load(), int64(s.threads))
		require.Equal(t, want, printed(t, engine, pql.Text("FROM s GROUP BY shop ORDER BY day DESC REDUCE USING totals"), pql.Source("s", pql.FromSlice(sales(3000)))))
		require.Equal(t, made.Load(), cleaned.Load())
	}
}

func TestReduceMayUseCapturedVariablesAndKeepStrings(t *testing.T) {
	var keys, kept []string
	var clones []tuple.Row
	job := pql.Join(pql.FromSlice(sales(3000))).GroupBy("shop").Reduce(nil, func(g *tuple.Group, _ *tuple.Writer) error {
		for row := range g.All() { // it reads only the first
			kept, clones = append(kept, row.String("shop")), append(clones, row.Clone())
			break
		}
		keys = append(keys, g.Key().Value("shop").(string))
		return nil
	})
	require.Empty(t, printed(t, tinySetup.open(t, pql.Options{}), job))
	require.Len(t, keys, 37)
	require.True(t, slices.IsSorted(keys))
	require.Equal(t, keys, kept)
	require.Equal(t, keys[5], clones[5].String("shop"))
}

func TestMisuseFailsTheQuery(t *testing.T) {
	own := errors.New("my own")
	whole := func(use func(*tuple.Group, *tuple.Writer)) func(*tuple.Group, *tuple.Writer) error {
		return func(g *tuple.Group, out *tuple.Writer) error {
			use(g, out)
			return nil
		}
	}
	each := func(use func(tuple.Row, *tuple.Writer)) func(*tuple.Group, *tuple.Writer) error {
		return whole(func(g *tuple.Group, out *tuple.Writer) {
			for row := range g.All() {
				use(row, out)
			}
		})
	}
	var stale *tuple.Group
	for want, reduce := range map[string]func(*tuple.Group, *tuple.Writer) error{
		"s.cents is NULL":               each(func(row tuple.Row, _ *tuple.Writer) { row.Long("cents") }),
		"did you mean cents?":           each(func(row tuple.Row, _ *tuple.Writer) { row.IsNull("cnets") }),
		"cannot be read as int64":       each(func(row tuple.Row, _ *tuple.Writer) { row.Long("shop") }),
		"there is no input sales":       each(func(row tuple.Row, _ *tuple.Writer) { row.From("sales") }),
		"there is no output x":          each(func(_ tuple.Row, out *tuple.Writer) { out.To("x") }),
		"given 1 values":                each(func(_ tuple.Row, out *tuple.Writer) { _ = out.Write(1) }),
		"cannot hold the int":           each(func(_ tuple.Row, out *tuple.Writer) { _ = out.Write("a", 1<<40, 1) }),
		"cannot hold the string":        each(func(_ tuple.Row, out *tuple.Writer) { _ = out.Write("\xff", 1, 1) }),
		"api_test.go":                   each(func(tuple.Row, *tuple.Writer) { panic("boom") }),
		"the reducer failed: my own":    func(*tuple.Group, *tuple.Writer) error { return own },
		"a row was used after its turn": whole(func(g *tuple.Group, _ *tuple.Writer) { slices.Collect(g.All())[0].Long("day") }),
		"a group was read twice":        whole(func(g *tuple.Group, _ *tuple.Writer) { _, _ = slices.Collect(g.All()), slices.Collect(g.Slices()) }),
		"used after its turn; keep": whole(func(g *tuple.Group, _ *tuple.Writer) {
			if stale != nil {
				stale.Key()
			}
			stale = g
		}),
	} {
		cleaned, engine := false, tinySetup.open(t, pql.Options{Stdout: io.Discard})
		err := engine.Run(t.Context(), pql.Join(pql.FromSlice(sales(500)).As("s")).GroupBy("shop").
			ReduceWith(totalsSchema, tuple.Reducer{Reduce: reduce, Cleanup: func(*tuple.Writer) error { cleaned = true; return nil }}))
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, pql.ErrUser)
		assert.Equal(t, strings.HasSuffix(want, "my own"), errors.Is(err, own))
		assert.True(t, cleaned)
		assert.Zero(t, heldBy(engine))
	}
}

func TestAReducerOverOneGroupLargerThanTheBudget(t *testing.T) {
	type wide struct {
		K, N int
		Text string
	}
	const rows = 50_000
	text := strings.Repeat("x", 1000)
	input := pql.FromSeq(func(yield func(wide) bool) {
		for i := 0; i < rows && yield(wide{1, i * 7919 % rows, text}); i++ { // yield is the body
		}
	})
	engine := setup{threads: 2, spills: true}.open(t, pql.Options{})
	require.Greater(t, int64(rows*len(text)), engine.Memory())
	next, n := int64(0), tuple.NewHandle[int64]("n")
	printed(t, engine, pql.Join(input).GroupBy("k").OrderBy(pql.Asc("n")).Reduce(nil, func(g *tuple.Group, _ *tuple.Writer) error {
		for slice := range g.Slices() {
			assert.EqualValues(t, slice.Len(), slice.Record().NumRows())
			for _, value := range tuple.BorrowColumn(n, slice) {
				next++
				if value != next-1 {
					return fmt.Errorf("got %d at %d", value, next)
				}
			}
		}
		return nil
	}))
	require.EqualValues(t, rows, next)
}

func TestRollupHooksAndCustomOrder(t *testing.T) {
	type row struct{ A, B, C string }
	log := func(word string) func(tuple.Row, *tuple.Writer) error {
		return func(keys tuple.Row, out *tuple.Writer) error {
			return out.Write(word + keys.String(keys.Schema()[len(keys.Schema())-1].Name))
		}
	}
	byLength := tuple.Func1(func(text string) (int64, error) { return int64(len(text)), nil })
	grouped := pql.Join(pql.FromSlice([]row{{"aa", "x", "1"}, {"b", "y", "2"}, {"aa", "y", "3"}, {"c", "y", "4"}, {"aa", "x", "5"}})).
		GroupBy("a", "b", "c").OrderBy(pql.Asc("a").By(byLength))
	engine := setup{threads: 3, morselBytes: 10, rangeBytes: 20}.open(t, pql.Options{})
	got := printed(t, engine, grouped.ReduceParallel(tuple.MustParseSchema("event string"), func() tuple.Reducer {
		return tuple.Reducer{
			Open: log("+"), Close: log("-"), Reduce: func(g *tuple.Group, out *tuple.Writer) error { return log("")(g.Key(), out) },
			Cleanup: func(out *tuple.Writer) error { return out.Write("end") },
		}
	}))
	require.Equal(t, "event +b +y 2 -y -b +c +y 4 -y -c +aa +x 1 5 -x +y 3 -y -aa end", strings.Join(strings.Fields(got), " "))
	require.Equal(t, "A,n\nb,1\nc,1\naa,3\n", printed(t, engine, grouped.Emit(pql.Emit("a, count(*) AS n").ForEachRollup("a"))))
}

func TestMappersAndCombiners(t *testing.T) {
	var text strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&text, "%d,%d\n", i%7, i)
	}
	input := pql.ReadFS(fstest.MapFS{"a.csv": {Data: []byte("k,n\n" + text.String() + "0,0.5\n")}}, "a.csv").Alias("n * 2", "twice")
	engine, folder := tinySetup.open(t, pql.Options{}), t.TempDir()
	schema, seen := tuple.MustParseSchema("k long, n double"), 0
	mapped := input.Map(schema, func(row tuple.Row, out *tuple.Writer) error {
		seen++
		if row.Double("n") == 0.5 {
			return out.To("odd").Write(seen, row.Double("twice"))
		}
		return errors.Join(out.WriteRow(row), out.To("copy").WriteRow(row))
	}, pql.Named("copy", schema), pql.Named("odd", schema).Into(filepath.Join(folder, "odd.tsv"), pql.NoHeader()))
	var parts atomic.Int64
	combined := mapped.Output("copy").Combine(func(g *tuple.Group, out *tuple.Writer) error {
		parts.Add(1)
		sum := 0.0
		for row := range g.All() {
			sum += row.Double("n")
		}
		return out.Write(g.Key().Long("k"), sum)
	})
	got := printed(t, engine, pql.Join(mapped, combined).GroupBy("k").Emit(pql.Emit("count(a.*), count(copy.*) AS parts, sum(a.n), sum(copy.n)").ForEachRollup()))
	require.Equal(t, fmt.Sprintf("count(a.*),parts,sum(a.n),sum(copy.n)\n2000,%d,1999000.0,1999000.0\n", parts.Load()), got)
	require.Less(t, parts.Load(), int64(1000))
	odd, _ := os.ReadFile(filepath.Join(folder, "odd.tsv"))
	require.Equal(t, "2001\t1.0\n", string(odd), "the mapper ran once, in order, though the last row changed a type")

	require.ErrorContains(t, engine.Run(t.Context(), mapped), "goes nowhere")
	copied := input.MapParallel(schema, func() tuple.Mapper {
		return tuple.Mapper{Map: func(row tuple.Row, out *tuple.Writer) error { return out.WriteRow(row) }}
	})
	require.Equal(t, printed(t, engine, pql.Join(input.Alias("0", "all")).GroupBy("all")), printed(t, engine, copied))
}

func TestArrowAndStructsRoundTrip(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer allocator.AssertSize(t, 0)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "k", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "paid", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}, Nullable: true},
		{Name: "ok", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		{Name: "day", Type: arrow.FixedWidthTypes.Date32, Nullable: true},
		{Name: "clock", Type: arrow.FixedWidthTypes.Time64us, Nullable: true},
		{Name: "tags", Type: arrow.ListOf(arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true})), Nullable: true},
		{Name: "counts", Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64), Nullable: true},
	}, nil)
	record, _, err := array.RecordFromJSON(allocator, schema, strings.NewReader(`[{},
		{"k": 1, "s": "é", "paid": "12.30", "ok": true, "day": "2031-05-04", "clock": "07:00:00", "tags": [{"x": 1.5}, null, {}], "counts": [{"key": "a", "value": 2}]},
		{"k": 2, "s": "", "tags": [], "counts": []}]`))
	require.NoError(t, err)
	defer record.Release()
	reader, err := array.NewRecordReader(schema, []arrow.Record{record})
	require.NoError(t, err)
	defer reader.Release()
	engine, input := setup{threads: 2}.open(t, pql.Options{}), pql.FromRecords(reader)
	result, err := engine.Query(t.Context(), pql.Join(input).GroupBy("k"))
	require.NoError(t, err)
	defer result.Release()
	require.True(t, result.Next())
	require.True(t, array.RecordEqual(record, result.Record()), "%v", result.Record())
	require.False(t, result.Next())
	require.NoError(t, result.Err())
	require.ErrorContains(t, engine.Run(t.Context(), input), "only once")

	type everything struct {
		sale
		At    time.Time
		Price tuple.Exact `pql:"price decimal(5, 2)"`
		Raw   []byte
		Ratio float32
		Small uint8
		Skip  chan int `pql:"-"`
	}
	price, err := tuple.ParseExact("-1.50")
	require.NoError(t, err)
	rows := []everything{{sale{"a", 1, nil}, time.Date(2031, 5, 4, 7, 0, 0, 1000, time.UTC), price, []byte{0, 255}, 0.1, 200, nil}}
	back, err := pql.Collect[everything](t.Context(), engine, pql.Join(pql.FromSlice(rows)).GroupBy("shop"))
	require.NoError(t, err)
	require.Equal(t, rows, back)
	_, err = pql.Collect[struct{ Small int8 }](t.Context(), engine, pql.FromSlice(rows))
	require.ErrorContains(t, err, "does not fit a Go int8")
}

func TestStoppingEarlyFreesEverything(t *testing.T) {
	engine := tinySetup.open(t, pql.Options{})
	job := pql.Join(pql.FromSlice(sales(5000))).GroupBy("shop")
	for _, err := range pql.Structs[sale](t.Context(), engine, job) {
		require.NoError(t, err)
		require.NotZero(t, heldBy(engine))
		break
	}
	require.Zero(t, heldBy(engine))
	result, err := engine.Query(t.Context(), job.Reduce(totalsSchema, runningTotals))
	require.NoError(t, err)
	result.Release()
	require.Zero(t, heldBy(engine))
	require.NoError(t, result.Err())
}

func TestErrorsHaveCauses(t *testing.T) {
	engine := setup{threads: 1, spills: true}.open(t, pql.Options{FS: filesOf(fuzzedFiles), Stdout: io.Discard, Functions: map[string]tuple.Function{
		"fail": tuple.Func1(func(string) (bool, error) { return false, fs.ErrClosed }),
	}})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, engine.Run(cancelled, pql.Read("one.csv")), context.Canceled)
	causes := []error{pql.ErrQuery, pql.ErrData, pql.ErrBudget, pql.ErrIO, pql.ErrUser}
	for i, job := range []pql.Job{
		pql.Text("FROM"), pql.Read("map.csv", pql.Fields("short int")), pql.FromReader(strings.NewReader("k\n" + strings.Repeat("x", 3<<20))),
		pql.Read("missing.csv"), pql.Read("map.csv").Where("fail(short)"),
	} {
		err := engine.Run(t.Context(), job)
		for j, cause := range causes {
			assert.Equal(t, i == j, errors.Is(err, cause), "%v", err)
		}
		assert.Equal(t, i == 3, errors.Is(err, fs.ErrNotExist))
		assert.Equal(t, i == 4, errors.Is(err, fs.ErrClosed))
	}
}

type shoutWriter struct{ io.Writer }

func (w shoutWriter) Close() error { return nil }

func (w shoutWriter) Write(record arrow.Record) (err error) {
	for i := 0; i < int(record.NumRows()) && err == nil; i++ {
		_, err = fmt.Fprint(w.Writer, record.Column(0).ValueStr(i), "! ")
	}
	return err
}

func TestOwnFormatsAndProgress(t *testing.T) {
	reports := make(chan pql.Progress, 1000)
	engine := setup{threads: 2}.open(t, pql.Options{
		FS: filesOf(map[string]string{"a.words": "to be or not"}), Progress: func(p pql.Progress) { reports <- p },
		Formats: map[string]pql.Format{"words": {
			Extensions: []string{".words"},
			Read: func(file io.Reader) (array.RecordReader, error) {
				schema := tuple.MustParseSchema("word string").Arrow()
				builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
				words := bufio.NewScanner(file)
				for words.Split(bufio.ScanWords); words.Scan(); {
					builder.Field(0).(*array.StringBuilder).Append(words.Text())
				}
				return array.NewRecordReader(schema, []arrow.Record{builder.NewRecord()})
			},
			Write: func(file io.Writer, _ *arrow.Schema) (pql.RecordWriter, error) { return shoutWriter{file}, nil },
		}},
	})
	var out strings.Builder
	job := pql.Join(pql.Read("a.words")).GroupBy("word").Reduce(tuple.MustParseSchema("word string"), func(g *tuple.Group, out *tuple.Writer) error {
		for g.Key().String("word") == "be" && (<-reports).Phase != "sorting" { // it waits for that report
		}
		return out.WriteRow(g.Key())
	})
	require.NoError(t, engine.Run(t.Context(), job, pql.To(&out, pql.With("format", "words"))))
	require.Equal(t, "be! not! or! to! ", out.String())
	close(reports)
	var last pql.Progress
	for last = range reports { // it keeps the last
	}
	require.True(t, last.Finished)
	require.EqualValues(t, 4, last.Rows)
}

func TestDatabaseSQL(t *testing.T) {
	_, err := sql.Open("pql", "memroy=1GiB")
	require.ErrorContains(t, err, "did you mean memory")
	db := sql.OpenDB(setup{threads: 2}.open(t, pql.Options{FS: filesOf(fuzzedFiles)}).Connector())
	defer func() { require.NoError(t, db.Close()) }()
	db.SetMaxOpenConns(1)
	_, err = db.Exec("SOURCE p FROM 'prices.csv'")
	require.NoError(t, err)
	query, err := db.Prepare("FROM p WHERE price > $1 AND (day IS NULL OR day < $before) GROUP BY item")
	require.NoError(t, err)
	rows, err := query.Query(1.5, sql.Named("before", time.Date(2031, 1, 1, 12, 0, 0, 0, time.UTC)))
	require.NoError(t, err)
	var got []string
	for rows.Next() {
		var item, price string
		var day sql.NullTime
		require.NoError(t, rows.Scan(&item, &price, &day))
		got = append(got, fmt.Sprint(item, " ", price, " ", day.Valid))
	}
	require.NoError(t, rows.Err())
	require.Equal(t, []string{"jam 5.25 false", "tea 3.50 true"}, got)
	require.ErrorIs(t, query.QueryRow(99, sql.Named("before", nil)).Scan(new(any)), sql.ErrNoRows)
	require.ErrorIs(t, db.QueryRow("FROM nowhere GROUP BY k").Err(), pql.ErrQuery)
}

func TestOnlyACoGroupTakesSeveralOutputsOfAMapper(t *testing.T) {
	schema := tuple.MustParseSchema("k long")
	mapped := pql.FromSlice([]struct{ K int64 }{{1}}).Map(nil, func(_ tuple.Row, out *tuple.Writer) error {
		return errors.Join(out.To("a").Write(1), out.To("b").Write(1))
	}, pql.Named("a", schema), pql.Named("b", schema))
	a, b := mapped.Output("a"), mapped.Output("b")
	for _, job := range []pql.Job{
		pql.From(a).Join(b, pql.Using{"k"}), pql.From(a).CrossJoin(b), pql.From(a).UnionAll(pql.From(b)), a.Where(pql.From(b).Exists()),
	} {
		require.ErrorContains(t, pql.Run(t.Context(), job, pql.To(io.Discard)), "pql.Join")
	}
}

func TestFunctionsOfSeveralArgumentsAndMeasuredPlans(t *testing.T) {
	engine := setup{threads: 1}.open(t, pql.Options{Functions: map[string]tuple.Function{
		"times": tuple.Func2(func(text string, n int64) (string, error) { return strings.Repeat(text, int(n)), nil }),
		"pick":  tuple.Func3(func(first bool, a, b float64) (float64, error) { return []float64{b, a}[bit(first)], nil }),
	}})
	job := pql.Text("SELECT times('ab', 2) AS a, times(NULL, 2) AS b, pick(1 > 2, 1, 2.5) AS c")
	require.Equal(t, "a,b,c\nabab,,2.5\n", printed(t, engine, job))
	require.NotContains(t, printed(t, engine, pql.Explain(job)), "rows: 1")
	require.Contains(t, printed(t, engine, pql.ExplainAnalyze(job)), "rows: 1")
}
