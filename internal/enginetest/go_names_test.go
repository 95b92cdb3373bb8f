package enginetest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type signIn struct {
	UserID  int64
	HomeURL string
}

var signIns = []signIn{{1, "a"}, {2, "b"}}

func TestGoNamesFindTheColumnsOfResults(t *testing.T) {
	selects(t, signIn{1, "a"}, "'a' AS home_url, 1 AS user_id")
	selects(t, signIn{2, "a"}, "'a' AS home_url, 1 AS user_id, 2 AS userid")
	require.ErrorContains(t, refusal[signIn](t, pql.Text("SELECT 'a' AS home_url, 1 AS user_id, 2 AS use_rid")), "has no field UserID")

	written := pql.FromSlice(signIns).Map(tuple.MustParseSchema("user_id long, home_url string"), func(row tuple.Row, out *tuple.Writer) error {
		return out.WriteStruct(signIn{row.Long("user_id"), row.String("HomeURL")})
	})
	require.Equal(t, signIns, collected[signIn](t, written))
}

func TestDeclaredGoNamesFindTheColumnsOfFiles(t *testing.T) {
	engine := valuesEngine(t, pql.Options{})
	rows := pql.From(pql.FromSlice(signIns, pql.Fields("home_url string, user_id long"))).Select("*")
	for name, options := range map[string][]pql.FileOption{
		"a.csv": nil, "a.jsonl": nil, "a.parquet": nil, "a.arrow": nil, "a.xlsx": nil, "a.avro": nil,
		"folder/": {pql.With("format", "parquet"), pql.With("partition_by", "user_id")},
	} {
		path := t.TempDir() + string(filepath.Separator) + name
		require.NoError(t, engine.Run(t.Context(), rows.Into(path, options...)), name)
		read := pql.From(pql.Read(path, pql.FieldsOf[signIn]())).Select("*")
		require.Equal(t, signIns, collected[signIn](t, read), name)
		require.Equal(t, signIns[1:], collected[signIn](t, read.Where("UserID = 2")), name)
	}
}

func TestQueriesSpellGoNamesEitherWay(t *testing.T) {
	sources := []pql.RunOption{pql.Source("s", pql.FromSlice(signIns))}
	for query, want := range map[string][]int{
		"SELECT UserID FROM s":                                                                {1, 2},
		"SELECT user_id FROM (FROM s) WHERE home_url = 'b'":                                   {2},
		"SELECT user_id FROM s JOIN (SELECT 2 AS user_id) USING (user_id)":                    {2},
		"SELECT user_id FROM s JOIN (SELECT 7 AS user_id) ON UserID = 1":                      {7},
		"FROM s GROUP BY user_id EMIT user_id FOR EACH GROUP":                                 {1, 2},
		"SELECT * FROM (VALUES (2), (3)) t(user_id) WHERE user_id IN (SELECT user_id FROM s)": {2},
	} {
		require.Equal(t, want, collected[int](t, pql.Text(query), sources...), query)
	}
	require.ErrorContains(t, refusal[int](t, pql.Text("SELECT user_id, user_name FROM s"), sources...), "has no field user_name")
	require.ErrorContains(t, refusal[int](t, pql.Text("SELECT user_id FROM (SELECT 1 AS UserID)")), "has no field user_id")
}
