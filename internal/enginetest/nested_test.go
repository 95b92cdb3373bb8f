package enginetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple"
)

const deepFields = `id long, who struct<name string, ok bool, home struct<zip int, tags list<string>>>, grid list<list<long>>,
	items list<struct<sku string, price double, sizes list<int>>>`

// randomJSON draws a value of a type, with NULLs and empty lists at every level.
func randomJSON(random *rand.Rand, t tuple.Type, nulls int) any {
	if random.IntN(100) < nulls {
		return nil
	}
	if element, ok := t.Element(); ok {
		list := make([]any, random.IntN(4))
		for i := range list {
			list[i] = randomJSON(random, element, nulls)
		}
		return list
	}
	if members, ok := t.Members(); ok {
		object := map[string]any{}
		for _, member := range members {
			object[member.Name] = randomJSON(random, member.Type, nulls)
		}
		return object
	}
	switch t.Kind {
	case tuple.KindString:
		return fmt.Sprint("é", random.IntN(9))
	case tuple.KindBool:
		return random.IntN(2) == 0
	default:
		return random.IntN(1 << 20)
	}
}

// JSON lines are read as packed values, which is the plain way. Parquet and Arrow give child columns.
func TestChildColumnsGiveWhatPackedValuesDo(t *testing.T) {
	t.Chdir(t.TempDir())
	defer fastpath.Shrink(false)
	defer fastpath.TurnOff()
	queries := []string{
		"SELECT * FROM t",
		"SELECT * FROM t WHERE id % 97 = 3 OR id > 2500",
		"SELECT who.name, who.home.zip, who.home IS NULL AS away, who IS NULL AS nobody FROM t WHERE who.ok",
		"SELECT who.home, who.home.tags[-1] AS tag, grid[2][1] AS cell, grid[id % 4] AS line FROM t WHERE id > 2100",
		"SELECT items[1], items[2].sku AS sku, items[-1].sizes[2] AS size, items[1] IS NULL AS bare FROM t WHERE id % 3 > 0",
		"SELECT id, who, x.price, x.sizes FROM t, unnest(items) AS u(x) WHERE id % 5 = 0 AND x.sku <> 'é1'",
		"SELECT id, unnest(x.sizes) AS size FROM (SELECT id, unnest(items) AS x FROM t)",
		"SELECT who.name, sum(n) AS n FROM (SELECT who, unnest(line) AS n FROM (SELECT who, unnest(grid) AS line FROM t)) GROUP BY 1",
		"SELECT CASE WHEN who.home.zip > 500000 THEN items[1].sku ELSE who.name END AS either FROM t",
		"SELECT count(*) AS n FROM t WHERE who.home.zip BETWEEN 1000 AND 700000 AND NOT who.ok",
	}
	for _, nulls := range []int{0, 15} {
		var lines strings.Builder
		random := rand.New(rand.NewPCG(1, uint64(nulls)))
		for id := range 3000 {
			row := map[string]any{}
			for _, field := range tuple.MustParseSchema(deepFields) {
				row[field.Name] = randomJSON(random, field.Type, nulls)
			}
			row["id"] = id
			require.NoError(t, json.NewEncoder(&lines).Encode(row))
		}
		require.NoError(t, os.WriteFile("t.jsonl", []byte(lines.String()), 0o666))
		plain := "SOURCE t (" + deepFields + ") FROM 't.jsonl';"
		for _, path := range []string{"t.arrow", "t.parquet", "small.parquet"} {
			fastpath.Shrink(path == "small.parquet")
			engine := setup{threads: 1, morselBytes: 9000, rangeBytes: 9000}.open(t, pql.Options{})
			require.NoError(t, runText(t.Context(), engine, plain+"SELECT * FROM t INTO '"+path+"'"))
		}
		for _, query := range queries {
			fastpath.TurnOff(fastpath.Names()...)
			want, err := resultOf(t, setup{threads: 1}, plain+query, false)
			require.NoError(t, err)
			fastpath.TurnOff()
			for _, path := range []string{"t.arrow", "t.parquet", "small.parquet"} {
				through := "SOURCE t FROM '" + path + "';" + query
				for _, script := range []string{through, through + " INTO 'out.arrow'; SELECT * FROM 'out.arrow'"} {
					got, err := resultOf(t, setup{threads: 2}, script, false)
					require.NoError(t, err, script)
					require.Empty(t, difference(want, got), script)
				}
			}
		}
	}
}

func TestWhatArrowKeepsUnderANullIsNeverSeen(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	numbers, _, err := array.FromJSON(allocator, arrow.PrimitiveTypes.Int32, strings.NewReader("[1, 2, 3, 4, 5]"))
	require.NoError(t, err)
	defer numbers.Release()

	secondIsNull := memory.NewBufferBytes([]byte{0b101})
	column := func(typ arrow.DataType, buffers ...[]int32) arrow.Array {
		all := []*memory.Buffer{secondIsNull}
		for _, buffer := range buffers {
			all = append(all, memory.NewBufferBytes(arrow.GetBytes(buffer)))
		}
		data := array.NewData(typ, 3, all, []arrow.ArrayData{numbers.Data()}, 1, 0)
		defer data.Release()
		return array.MakeFromData(data)
	}
	columns := []arrow.Array{
		column(arrow.StructOf(arrow.Field{Name: "n", Type: numbers.DataType(), Nullable: true})),
		column(arrow.ListOf(numbers.DataType()), []int32{0, 1, 3, 5}),
		column(arrow.ListViewOf(numbers.DataType()), []int32{3, 0, 1}, []int32{2, 5, 3}),
	}
	var fields []arrow.Field
	for i, each := range columns {
		defer each.Release() //nolint:gocritic // the record has them until the end
		fields = append(fields, arrow.Field{Name: []string{"s", "l", "v"}[i], Type: each.DataType(), Nullable: true})
	}
	record := array.NewRecord(arrow.NewSchema(fields, nil), columns, 3)
	defer record.Release()
	for query, want := range map[string]string{
		"SELECT s.n, l[1] AS a, v[1] AS b, v[-1] AS c FROM t": "n,a,b,c\n1,1,4,5\n,,,\n3,4,2,4\n",
		"SELECT unnest(l) AS n FROM t":                        "n\n1\n4\n5\n",
		"SELECT unnest(v) AS n FROM t":                        "n\n4\n5\n2\n3\n4\n",
	} {
		reader, err := array.NewRecordReader(record.Schema(), []arrow.Record{record})
		require.NoError(t, err)
		var out strings.Builder
		engine := setup{threads: 1}.open(t, pql.Options{Stdout: &out})
		require.NoError(t, engine.Run(t.Context(), pql.Text(query), pql.Source("t", pql.FromRecords(reader))))
		reader.Release()
		require.Equal(t, want, out.String())
	}
}
