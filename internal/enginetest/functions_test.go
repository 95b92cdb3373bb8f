package enginetest

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/planner"
)

var updateDocs = flag.Bool("update", false, "write docs/functions.md from the descriptors")

// exampleRows is what the examples of a topic are computed over.
var exampleRows = map[string]struct{ over, from, told string }{
	"Aggregates": {"", " FROM (VALUES (1, 'a'), (4, 'b'), (4, NULL), (NULL, 'c')) AS t(x, s)", "The examples are over the rows (x, s) = (1, 'a'), (4, 'b'), (4, NULL) and (NULL, 'c')."},
	"Windows":    {" OVER (ORDER BY x)", " FROM (VALUES (1), (4), (4), (7)) AS t(x)", "The examples are `OVER (ORDER BY x)`, for x = 1, 4, 4 and 7."},
}

func TestEachFunctionGivesItsExample(t *testing.T) {
	for _, doc := range planner.Functions() {
		if doc.Example == "" {
			continue
		}
		call, want, _ := strings.Cut(doc.Example, " → ")
		rows := exampleRows[doc.Topic]
		got, err := setup{threads: 1}.run(t, nil, "SELECT coalesce(("+call+rows.over+")::varchar, 'NULL') AS v"+rows.from+" INTO '-' WITH (format = 'jsonl')")
		assert.NoError(t, err, doc.Name)
		var values []string
		for line := range strings.Lines(got) {
			var row map[string]string
			require.NoError(t, json.Unmarshal([]byte(line), &row))
			values = append(values, row["v"])
		}
		assert.Equal(t, want, strings.Join(values, " "), call)
	}
}

// TestTheFunctionReferenceIsCurrent fails until it is run with -update.
func TestTheFunctionReferenceIsCurrent(t *testing.T) {
	topics, differences := map[string]string{}, ""
	for _, doc := range planner.Functions() {
		require.NotEmpty(t, doc.Help, doc.Name)
		code := func(texts ...string) string {
			return strings.ReplaceAll(strings.ReplaceAll("`"+strings.Join(texts, "`<br>`")+"`", "|", `\|`), "``", "")
		}
		if doc.Differs != "" {
			require.Regexp(t, `^[A-Z].*\.$`, doc.Differs, "it must be whole sentences")
			differences += fmt.Sprintf("| %s | %s |\n", code(doc.Name), strings.ReplaceAll(doc.Differs, "|", `\|`))
		}
		topics[doc.Topic] += fmt.Sprintf("| %s | %s | %s | %s |\n", code(doc.Names()...), code(strings.Split(doc.Signature, " | ")...), doc.Help, code(doc.Example))
	}
	page := "# Functions\n\nThis page is made from the functions' descriptors, by `go test ./internal/enginetest -run Reference -update`.\n"
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		page += strings.ReplaceAll("\n## "+topic+"\n\n"+exampleRows[topic].told+"\n\n", "\n\n\n\n", "\n\n") + "| Name | Takes and gives | Meaning | Example |\n|---|---|---|---|\n" + topics[topic]
	}
	page += "\n## Where DuckDB differs\n\n`make test-peers` compares each function with DuckDB's on edge values. " +
		"Beyond [what differs throughout](language.md#expressions), it finds these.\n\n| Function | In PQL |\n|---|---|\n" + differences
	if *updateDocs {
		require.NoError(t, os.WriteFile("docs/functions.md", []byte(page), 0o666))
	}
	written, err := os.ReadFile("docs/functions.md")
	require.NoError(t, err)
	require.Equal(t, page, string(written))
}

func TestTheBuilderCallsFunctions(t *testing.T) {
	type order struct {
		Item, Raw string
		Qty       int
	}
	orders := pql.FromSlice([]order{{"tea", `{"p":"a"}`, 1}, {"tea", `{"p":"b"}`, 5}, {"jam", `{}`, 2}})
	large := pql.Call("list_filter", pql.Call("list", pql.Col("qty")), pql.Lambda(pql.Col("n").Gt(1), "n"))
	job := pql.From(orders).GroupBy("item").OrderBy(pql.Asc("code")).Select(
		pql.Call("lpad", pql.Col("item"), 4, "*").As("code"), large.As("large"), pql.Call("max", pql.Call("->>", pql.Col("raw"), "p")).As("p"))
	var out strings.Builder
	require.NoError(t, pql.Run(t.Context(), job, pql.To(&out)))
	assert.Equal(t, "code,large,p\n*jam,[2],\n*tea,[5],b\n", out.String())
}
