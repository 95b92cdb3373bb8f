package enginetest

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

var (
	scalarFields = tuple.MustParseSchema("id long, ok bool, i int, l long, f float, d double, money decimal(18, 2), wide decimal(38, 9), " +
		"s string, raw bytes, day date, at timestamp, instant timestamptz")
	pointType    = tuple.StructOf(tuple.Schema{{Name: "tags", Type: tuple.ListOf(tuple.String)}, {Name: "n", Type: tuple.Long}})
	nestedFields = append(tuple.Schema{{Name: "points", Type: tuple.ListOf(pointType)}, {Name: "point", Type: pointType}}, scalarFields...)
)

func drawValue(t *rapid.T, typ tuple.Type) any {
	number := func(limit int64) int64 { return rapid.Int64Range(-limit, limit).Draw(t, "number") }
	if rapid.IntRange(0, 4).Draw(t, "null") == 4 {
		return nil
	}
	if element, ok := typ.Element(); ok {
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return drawValue(t, element) }), 0, 3).Draw(t, "list")
	}
	if members, ok := typ.Members(); ok {
		values := map[string]any{}
		for _, member := range members {
			values[member.Name] = drawValue(t, member.Type)
		}
		return values
	}
	switch typ.Kind {
	case tuple.KindBool:
		return number(1) > 0
	case tuple.KindInt:
		return number(math.MaxInt32)
	case tuple.KindLong:
		return number(math.MaxInt64)
	case tuple.KindFloat:
		return rapid.Float32().Draw(t, "float")
	case tuple.KindDouble:
		return rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1)})).Draw(t, "double")
	case tuple.KindDecimal:
		return tuple.Exact{Unscaled: decimal128.FromI64(number(1e18 - 1)).IncreaseScaleBy(int32(typ.Precision - 18)), Scale: typ.Scale}
	case tuple.KindString:
		return rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(" \t,;\"\\\r\n0a"))), rapid.SampledFrom([]string{"NULL", "007", "n/a"})).Draw(t, "string")
	case tuple.KindBytes:
		return []byte(rapid.String().Draw(t, "bytes") + "\xff")
	case tuple.KindDate:
		return time.Unix(number(1e6)*86400, 0).UTC()
	default:
		return time.UnixMicro(number(1e17)).UTC()
	}
}

// tableOf returns a table of the given rows.
func tableOf(schema tuple.Schema, rows [][]any) pql.Table {
	return pql.FromSlice([]struct{ One int }{{}}).Map(schema, func(_ tuple.Row, out *tuple.Writer) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = out.Write(rows[i]...)
		}
		return err
	})
}

func drawTable(t *rapid.T, schema tuple.Schema, most int) pql.Table {
	rows := make([][]any, rapid.IntRange(0, most).Draw(t, "rows"))
	for i := range rows {
		for _, field := range schema {
			rows[i] = append(rows[i], drawValue(t, field.Type))
		}
		rows[i][schema.Index("id")] = i
	}
	return tableOf(schema, rows)
}

func asJSON(t require.TestingT, engine *pql.Engine, job pql.Job) string {
	var out strings.Builder
	require.NoError(t, engine.Run(background, job, pql.To(&out, pql.With("format", "jsonl"))))
	return out.String()
}

func TestEveryFormatGivesBackEveryType(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.csv", "a.tsv.gz", "a.jsonl.zst", "a.json", "a.json.gz", "a.parquet", "a.parquet.gz", "a.arrow", "a.arrows", "csv/", "parquet/"} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			schema := scalarFields
			write := []pql.FileOption(nil)
			read := []pql.FileOption{pql.Schema(scalarFields)}
			if strings.Contains(name, "parquet") || strings.Contains(name, "arrow") {
				schema, read = nestedFields, nil
			}
			rows := 30
			if format, isFolder := strings.CutSuffix(name, "/"); isFolder {
				write = []pql.FileOption{pql.With("format", format), pql.With("mode", "replace"), pql.With("partition_by", rapid.SampledFrom([]string{"ok", "money", "instant"}).Draw(t, "by"))}
				read = nil
				rows = 3
			}
			input, path := drawTable(t, schema, rows), folder+"/"+name
			engine := drawSetups(t)[1].open(t, pql.Options{})
			require.NoError(t, engine.Run(background, input.Into(path, write...)))
			require.Equal(t, asJSON(t, engine, input), asJSON(t, engine, pql.Join(pql.Read(path, read...)).GroupBy("id")))
		}))
	}
}

func TestCutOrDamagedFilesNeverGiveFewerRows(t *testing.T) {
	const rows = 40
	engine := setup{threads: 1, spills: true}.open(t, pql.Options{})
	input := rapid.Custom(func(t *rapid.T) pql.Table {
		all := make([][]any, rows)
		for i := range all {
			all[i] = []any{drawValue(t, nestedFields[0].Type), fmt.Sprint("name", i%3), i}
		}
		return tableOf(tuple.Schema{nestedFields[0], {Name: "s", Type: tuple.String}, {Name: "id", Type: tuple.Long}}, all)
	}).Example(1)
	for _, name := range []string{"a.parquet", "a.arrow", "a.arrows", "a.csv.gz", "a.jsonl.zst"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, engine.Run(background, input.Into(path)))
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		read := func(data string) (int, error) {
			out, err := setup{threads: 1, spills: true}.run(t, map[string]string{name: data}, "FROM '"+name+"' GROUP BY id INTO '-' WITH (format = 'jsonl')")
			require.NotErrorIs(t, err, pql.ErrInternal, name)
			return strings.Count(out, "\n"), err
		}
		for at := 0; at < len(whole); at += 1 + at%3 {
			// A compressed file may end after any of its parts, so a cut just there cannot be seen.
			if rest := string(whole[at:]); !strings.HasPrefix(rest, "\x1f\x8b\x08") && !strings.HasPrefix(rest, "\x28\xb5\x2f\xfd") {
				_, err := read(string(whole[:at]))
				require.Error(t, err, "%s cut at %d", name, at)
			}
			damaged := []byte(string(whole))
			damaged[at] ^= 0x55 << (at % 2)
			if count, err := read(string(damaged)); err == nil {
				require.Equal(t, rows, count, "%s damaged at %d", name, at)
			}
		}
	}
}

// readBothWays returns a file's rows as JSON, and checks that tiny morsels give the same rows or fail too.
func readBothWays(t require.TestingT, name, text, source string) (string, error) {
	var outs [2]strings.Builder
	var errs [2]error
	for i, s := range []setup{{threads: 1}, {threads: 3, morselBytes: 5, rangeBytes: 100}} {
		engine := s.open(t, pql.Options{FS: filesOf(map[string]string{name: text})})
		session := engine.NewSession()
		require.NoError(t, session.Run(background, pql.Text(source)))
		errs[i] = session.Run(background, pql.Ref("a"), pql.To(&outs[i], pql.With("format", "jsonl")))
		require.NotErrorIs(t, errs[i], pql.ErrInternal)
		require.NotErrorIs(t, engine.Run(background, pql.Read(name), pql.To(io.Discard)), pql.ErrInternal)
	}
	require.Equal(t, errs[0] == nil, errs[1] == nil, "%v", errs)
	if errs[0] == nil {
		require.Equal(t, outs[0].String(), outs[1].String())
	}
	return outs[0].String(), errs[0]
}

// FuzzCSV also checks the reader against encoding/csv, on what both take the same way.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2\n", "\"a\nb\",\"c\"\"\"\r\n3\" x,\n", "x;y\r1,5;2\r", "t\n\n,\n\"", "sep=|\n\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = "first,row\nsecond,row\n" + text
		out, err := readBothWays(t, "a.csv", text, "SOURCE a (x string, y string) FROM 'a.csv' WITH (header = false, delimiter = ',', null = 'NULL')")
		rows, stdErr := csv.NewReader(strings.NewReader(text)).ReadAll()
		if stdErr != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r \t") || strings.Contains(text, "NULL") || strings.Contains(text+"\n", "\n,\n") {
			return
		}
		require.NoError(t, err)
		decoder := json.NewDecoder(strings.NewReader(out))
		for _, row := range rows {
			var got struct{ X, Y string }
			require.NoError(t, decoder.Decode(&got))
			require.Equal(t, row, []string{got.X, got.Y})
		}
		require.False(t, decoder.More())
	})
}

// FuzzJSON also checks the reader against encoding/json.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`"a\u00e9\n"`, `-1.5e3`, `{"a":[1,{"b":null}]}`, `[1,"x"]`, "1}\n{\"x\":2", `"\ud83d"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		_, _ = readBothWays(t, "a.json", `[{"x":`+value+`}]`, "SOURCE a (x string) FROM 'a.json'")
		out, err := readBothWays(t, "a.jsonl", `{"x":0}`+"\n"+`{"x":`+value+"}\n"+strings.Repeat(" ", 16), "SOURCE a (x string) FROM 'a.jsonl'")
		var want string
		if json.Unmarshal([]byte(value), &want) == nil && !strings.ContainsAny(want, "\uFFFD") && !strings.ContainsAny(value, "\r\n") {
			require.NoError(t, err)
			var got struct{ X string }
			require.NoError(t, json.Unmarshal([]byte(strings.SplitN(out, "\n", 2)[1]), &got))
			require.Equal(t, want, got.X)
		} else if err == nil && !strings.ContainsAny(value, "\r\nNI") {
			require.True(t, json.Valid([]byte(`{"x":`+value+"}")))
		}
	})
}

func TestJSONRowsMayDifferInOrderAndSpacing(t *testing.T) {
	names := []string{"a", "b", "a_name_of_more_than_16_bytes", "a_name_of_more_than_16_bytez", "unread"}
	values := map[string]string{`1`: "1", `0.25`: "0.25", `-3`: "-3", `"x"`: "x", `"q\"\u00e9"`: `q"é`, `"some longer text"`: "some longer text", `true`: "true"}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		var want []map[string]string
		order, space := names, ""
		for range rapid.IntRange(1, 30).Draw(t, "rows") {
			if rapid.IntRange(0, 4).Draw(t, "change") == 4 {
				order = rapid.Permutation(names).Draw(t, "order")[rapid.IntRange(0, len(names)).Draw(t, "missing"):]
				space = rapid.SampledFrom([]string{"", " "}).Draw(t, "space")
			}
			var members []string
			row := map[string]string{names[0]: "", names[1]: "", names[2]: "", names[3]: ""}
			for _, name := range order {
				value := rapid.SampledFrom(slices.Sorted(maps.Keys(values))).Draw(t, "value")
				members, row[name] = append(members, `"`+name+`":`+space+value), values[value]
			}
			delete(row, "unread")
			want = append(want, row)
			text.WriteString("{" + strings.Join(members, ","+space) + "}\n")
		}
		out, err := readBothWays(t, "a.jsonl", text.String(), "SOURCE a ("+strings.Join(names[:4], " string, ")+" string) FROM 'a.jsonl'")
		require.NoError(t, err)
		var got []map[string]string
		require.NoError(t, json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(out), "\n", ",")+"]"), &got))
		require.Equal(t, want, got)
	})
}

func TestDecompressingAheadStopsWithItsQuery(t *testing.T) {
	var rows strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&rows, i*7919)
	}
	small := setup{threads: 3, morselBytes: 300, rangeBytes: 1000}
	for _, name := range []string{"a.csv.gz", "a.csv.zst"} {
		packed, err := small.run(t, map[string]string{"a.csv": "n\n" + rows.String()}, "SELECT n FROM 'a.csv' INTO '-' WITH (compression = '"+map[string]string{"a.csv.gz": "gzip", "a.csv.zst": "zstd"}[name]+"')")
		require.NoError(t, err)
		for query, want := range map[string]string{"": rows.String(), " LIMIT 400": strings.Join(strings.SplitAfter(rows.String(), "\n")[:400], "")} {
			out, err := small.run(t, map[string]string{name: packed}, "SELECT n FROM '"+name+"'"+query+" INTO '-'")
			require.NoError(t, err)
			require.Equal(t, "n\n"+want, out)
		}
		_, err = small.run(t, map[string]string{name: packed[:len(packed)-3]}, "SELECT n FROM '"+name+"' INTO '-'")
		require.ErrorContains(t, err, "cut short")
		goleak.VerifyNone(t)
	}
}

func TestParquetKeepsValuesHoweverOftenTheyRepeat(t *testing.T) {
	type row struct {
		N *int64
		X *float64
		S *string
	}
	path := filepath.Join(t.TempDir(), "a.parquet")
	engine, err := pql.Open(pql.Options{})
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		rows := make([]row, rapid.IntRange(1, 3000).Draw(t, "rows"))
		distinct, nulls := rapid.SampledFrom([]int64{1, 2, 700, 1 << 40}).Draw(t, "distinct"), rapid.IntRange(0, 4).Draw(t, "nulls")
		for i := range rows {
			n := random.Int64N(distinct)
			if random.IntN(4) >= nulls {
				rows[i] = row{&n, new(math.Copysign(float64(n/2), float64(n%2)-1)), new(strings.Repeat("é", int(n%200)))}
			}
		}
		require.NoError(t, pql.Run(t.Context(), pql.FromSlice(rows).Into(path)))
		got, err := pql.Collect[row](t.Context(), engine, pql.Read(path))
		require.NoError(t, err)
		require.Equal(t, rows, got)
		for i, each := range rows {
			require.True(t, each.X == nil || math.Signbit(*each.X) == math.Signbit(*got[i].X))
		}
		if last := rows[len(rows)-1]; last.N != nil { // statistics must not hide it
			got, err = pql.Collect[row](t.Context(), engine, pql.Read(path).Where(pql.Col("N").Eq(*last.N).And(pql.Col("S").Eq(*last.S))))
			require.NoError(t, err)
			require.NotEmpty(t, got)
		}
	})
}
