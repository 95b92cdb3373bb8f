package enginetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/sqlgen"
)

// peer runs one of the programs that make test-peers installs.
func peer(t *testing.T, program, input string, args ...string) (stderr string) {
	if os.Getenv("PEERS") == "" {
		t.Skip("make test-peers runs this")
	}
	var errs strings.Builder
	command := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("PEERS"), program), args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &errs
	err := command.Run()
	if program != "duckdb" { // which goes on after a query that it cannot run
		require.NoError(t, err, errs.String())
	}
	return errs.String()
}

// rewriteWithPeers has pyarrow and Polars write a file of DuckDB's again, in each of their ways.
const rewriteWithPeers = `
import sys, polars, pyarrow.feather, pyarrow.parquet
for name in sys.argv[1:]:
    table = pyarrow.parquet.read_table(f"{name}.duckdb.parquet")
    pyarrow.parquet.write_table(table, f"{name}.pyarrow.parquet", row_group_size=30_000, data_page_size=8192, write_page_index=True)
    pyarrow.parquet.write_table(table, f"{name}.plain.parquet", use_dictionary=False, data_page_version="2.0", compression="zstd")
    pyarrow.feather.write_feather(table, f"{name}.pyarrow.arrow")
    frame = polars.from_arrow(table)
    frame.write_parquet(f"{name}.polars.parquet")
    frame.write_ipc(f"{name}.polars.arrow")
    frame.write_csv(f"{name}.polars.csv")
    frame.write_ndjson(f"{name}.polars.jsonl")
`

var peersFiles = []string{
	"duckdb.parquet", "duckdb.v2.parquet", "duckdb.csv", "duckdb.jsonl", "pyarrow.parquet", "plain.parquet", "pyarrow.arrow",
	"polars.parquet", "polars.arrow", "polars.csv", "polars.jsonl",
}

func TestRandomQueriesGiveWhatDuckDBDoes(t *testing.T) {
	small := []sqlgen.Table{{Name: "none"}, {Name: "few", Rows: 7}, {Name: "several", Rows: 40}, {Name: "more", Rows: 150}}
	t.Run("small", func(t *testing.T) {
		compareWithDuckDB(t, append(small, small[1:]...), 20_000, cmp.Or(*queryCount, 1500))
	})
	large := []sqlgen.Table{{Name: "several", Rows: 40}, {Name: "many", Rows: 100_000}, {Name: "most", Rows: 250_000}}
	t.Run("large", func(t *testing.T) { compareWithDuckDB(t, large, 600_000, cmp.Or(*queryCount, 1500)/15) })
}

func compareWithDuckDB(t *testing.T, tables []sqlgen.Table, mostRows int, count uint64) {
	t.Chdir(t.TempDir())
	script := "SET default_null_order = 'nulls_first_on_asc_last_on_desc';\n.bail off\n"
	names := []string(nil)
	for _, table := range tables {
		if slices.Contains(names, table.Name) {
			continue
		}
		require.NoError(t, os.WriteFile(table.Name+".csv", []byte(table.CSV(2)), 0o666))
		names = append(names, table.Name)
		script = script + strings.ReplaceAll(`CREATE TABLE "@" (`+sqlgen.Fields+`);
			COPY "@" FROM '@.csv' (header, allow_quoted_nulls false); COPY "@" TO '@.duckdb.csv'; COPY "@" TO '@.duckdb.jsonl';
			COPY "@" TO '@.duckdb.parquet'; COPY "@" TO '@.duckdb.v2.parquet' (parquet_version v2, row_group_size 20000);
			`, "@", table.Name)
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		script += fmt.Sprintf("COPY (%s) TO '%d.parquet';\n", sqlgen.Draw(seed, tables, mostRows).DuckDB, seed)
	}
	refusals := peer(t, "duckdb", script)
	peer(t, "python", rewriteWithPeers, append([]string{"-"}, names...)...)
	compared := 0
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		random := rand.New(rand.NewPCG(seed, 2))
		query := sqlgen.Draw(seed, tables, mostRows)
		script := ""
		want, err := resultOf(t, setup{threads: 2}, fmt.Sprintf("SELECT * FROM '%d.parquet'", seed), query.Ordered)
		if err != nil {
			continue
		}
		for _, name := range names {
			file, fields := peersFiles[random.IntN(len(peersFiles))], ""
			if strings.HasSuffix(file, "csv") || strings.HasSuffix(file, "jsonl") {
				fields = " (" + sqlgen.Fields + ")"
			}
			script += fmt.Sprintf("SOURCE %s%s FROM '%[1]s.%[3]s';\n", name, fields, file)
		}
		s := setup{threads: 1 + random.IntN(4), spills: random.IntN(3) == 0}
		got, err := resultOf(t, s, script+query.PQL, query.Ordered)

		compared++
		if assert.NoError(t, err, "seed %d with %+v\n%s", seed, s, script+query.PQL) {
			assert.Empty(t, difference(want, got), "seed %d with %+v\n%s", seed, s, script+query.PQL)
		}
	}
	require.Greater(t, compared, int(count)*3/4, refusals)
}
