package enginetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner"
)

// outcome is a call's value at each row as JSON, or its error.
type outcome struct {
	rows []string
	err  string
}

func (o outcome) String() string {
	if o.err != "" {
		return "error " + o.err
	}
	return strings.Join(o.rows, " ")
}

// valuesOfCalls returns the function that runs a call in PQL.
func valuesOfCalls(t *testing.T) func(zone string, call edgeCall) outcome {
	var out strings.Builder
	engine := setup{threads: 1}.open(t, pql.Options{Stdout: &out})
	return func(zone string, call edgeCall) (got outcome) {
		out.Reset()
		script := "SELECT " + call.ours + " AS v" + call.from + " INTO '-' WITH (format = 'jsonl')"
		if zone != "UTC" {
			script = "SET timezone = '" + zone + "'; " + script
		}
		if err := runText(background, engine, script); err != nil {
			if errors.Is(err, diag.ErrInternal) {
				t.Errorf("%s: %v", script, err)
			}
			return outcome{err: diag.Clip(err.Error(), 150)}
		}
		for line := range strings.Lines(out.String()) {
			got.rows = append(got.rows, strings.TrimSuffix(strings.TrimPrefix(line, `{"v":`), "}\n"))
		}
		return got
	}
}

// askDuckDB runs queries, one a line, and writes each outcome on a line. Times and bytes, which JSON lacks, are text.
const askDuckDB = `
import duckdb, json, sys
db = duckdb.connect(config={"threads": 1, "memory_limit": "1GB", "default_null_order": "nulls_first_on_asc_last_on_desc"})
with open(sys.argv[1], "w") as out:
    for query in json.load(open(sys.argv[2])):
        try:
            answer = {"rows": ["null" if v is None else v[:100000] for v, in db.execute(query).fetchall()]}
        except Exception as e:
            answer = {"err": str(e).split("\n")[0][:150]}
        print(json.dumps(answer), file=out)
`

func outcomesInDuckDB(t *testing.T, zone string, calls []edgeCall) (outcomes []outcome) {
	queries := []string{"SET timezone = '" + zone + "'"}
	for _, call := range calls {
		queries = append(queries, "SELECT CASE WHEN typeof(v) LIKE 'DECIMAL%' AND typeof(v) NOT LIKE '%]' THEN v::varchar ELSE to_json(v)::varchar END FROM (SELECT "+call.theirs+" AS v"+call.from+")")
	}
	folder := t.TempDir()
	text, err := json.Marshal(queries)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(folder+"/in", text, 0o666))
	peer(t, "python", askDuckDB, "-", folder+"/out", folder+"/in")
	text, err = os.ReadFile(folder + "/out")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		var answer struct {
			Rows []string
			Err  string
		}
		require.NoError(t, json.Unmarshal([]byte(line), &answer))
		outcomes = append(outcomes, outcome{answer.Rows, answer.Err})
	}
	require.Len(t, outcomes, len(queries))
	return outcomes[1:]
}

var (
	bareSpecial = regexp.MustCompile(`(^|[\[,:])(NaN|-?Infinity)\b`)
	isoTime     = regexp.MustCompile(`^(-?\d{4,}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d*[1-9])?)[.0]*(Z|[+-]\d\d(?::\d\d){0,2})?$`)
)

// sameJSON allows for the ways in which the two engines spell numbers and times.
func sameJSON(ours, theirs string) bool {
	parse := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(bareSpecial.ReplaceAllString(text, `$1"$2"`)))
		decoder.UseNumber()
		if decoder.Decode(&value) != nil {
			return text
		}
		return value
	}
	return sameValue(parse(ours), parse(theirs))
}

func sameValue(ours, theirs any) bool {
	switch a := ours.(type) {
	case []any:
		b, ok := theirs.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case map[string]any:
		b, ok := theirs.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case json.Number:
		b, ok := theirs.(json.Number)
		return ok && sameNumber(string(a), string(b))
	case string:
		b, ok := theirs.(string)
		return ok && (a == b || plainSpelling(a) == plainSpelling(b))
	}
	return ours == theirs
}

func plainSpelling(text string) string {
	if special, ok := map[string]string{"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[text]; ok {
		return special
	}
	if parts := isoTime.FindStringSubmatch(text); parts != nil {
		return parts[1] + " " + parts[2] + strings.TrimSuffix(strings.Replace(parts[3], "Z", "+00", 1), ":00")
	}
	return text
}

func sameNumber(ours, theirs string) bool {
	a, _ := new(big.Rat).SetString(ours)
	b, _ := new(big.Rat).SetString(theirs)
	if a.Cmp(b) == 0 || !strings.ContainsAny(ours+theirs, ".e") {
		return a.Cmp(b) == 0
	}
	x, _ := strconv.ParseFloat(ours, 64)
	y, _ := strconv.ParseFloat(theirs, 64)
	return math.Abs(x-y) <= 1e-14*math.Abs(y)
}

func TestFunctionsGiveWhatDuckDBDoes(t *testing.T) {
	all := loadSamples(t)
	docs := slices.DeleteFunc(planner.Functions(), func(doc expr.Doc) bool { return !all.isChecked(doc) })
	for _, section := range slices.Sorted(maps.Keys(all)) {
		title, ok := strings.CutPrefix(section, "calls ")
		if ok && !slices.ContainsFunc(docs, func(doc expr.Doc) bool { return doc.Name == title }) {
			docs = append(docs, expr.Doc{Name: title, Topic: "Operators", Differs: "see docs/language.md"})
		}
	}
	for _, doc := range docs {
		t.Run(doc.Topic+"/"+doc.Name, func(t *testing.T) {
			require.Empty(t, all.missing(doc), "these words have no values")
			var calls []edgeCall
			if doc.Signature != "" {
				calls = all.edgeCalls(doc)
			}
			for _, text := range all["calls "+doc.Name] {
				calls = append(calls, edgeCall{shown: text, ours: text, theirs: text})
			}
			compareCalls(t, all, doc, calls)
		})
	}
}

var hasTime = regexp.MustCompile(`(?i)timestamptz|time zone|timezone|to_timestamp|%z`)

func compareCalls(t *testing.T, all samples, doc expr.Doc, calls []edgeCall) {
	own := all["differs "+doc.Name]
	require.False(t, own != nil && doc.Differs == "", "the descriptor must say where it differs, and why")
	explained := regexp.MustCompile(strings.Join(slices.Concat([]string{"^$"}, all["differs"], own), "|"))
	run, found := valuesOfCalls(t), 0
	for _, zone := range all["zones"] {
		for i, want := range outcomesInDuckDB(t, zone, calls) {
			got := run(zone, calls[i])
			if (got.err == "") == (want.err == "") && slices.EqualFunc(got.rows, want.rows, sameJSON) {
				continue
			}
			if strings.HasSuffix(calls[i].shown, " on columns") && strings.Contains(got.err+want.err, "constant") {
				continue
			}
			told := fmt.Sprintf("%s: PQL gives %s, DuckDB %s (in %s)", calls[i].shown, diag.Clip(got.String(), 200), diag.Clip(want.String(), 200), zone)
			if explained.MatchString(told) {
				continue
			}
			found++
			if found <= 8 || testing.Verbose() {
				t.Error(told)
			}
		}
		if calls = slices.DeleteFunc(calls, func(call edgeCall) bool { return !hasTime.MatchString(call.shown) }); len(calls) == 0 {
			break
		}
	}
	if found > 8 {
		t.Logf("%d differences in all, which -v shows", found)
	}
}

// BenchmarkFunctions times whole processes, bin/pql's and DuckDB's, on a Parquet file. Its metric is DuckDB's time over PQL's.
func BenchmarkFunctions(b *testing.B) {
	if os.Getenv("PEERS") == "" {
		b.Skip("make bench runs this")
	}
	duckdb, all := filepath.Join(os.Getenv("PEERS"), "duckdb"), loadSamples(b)
	timed := func(b *testing.B, program, script string) (seconds float64) {
		start := time.Now()
		out, err := exec.CommandContext(b.Context(), program, "-c", script).CombinedOutput()
		require.NoError(b, err, "%s\n%s", script, out)
		return time.Since(start).Seconds()
	}
	rows, err := os.ReadFile("testdata/functions/rows.sql")
	require.NoError(b, err)
	path := filepath.Join(os.TempDir(), fmt.Sprintf("pql-functions-%x.parquet", crc32.ChecksumIEEE(rows)))
	if _, err := os.Stat(path); err != nil {
		timed(b, duckdb, fmt.Sprintf("SET timezone = 'UTC'; COPY (%s) TO '%s.part' (format parquet)", rows, path))
		require.NoError(b, os.Rename(path+".part", path))
	}
	var logs []float64
	for _, doc := range slices.DeleteFunc(planner.Functions(), func(doc expr.Doc) bool { return !all.isChecked(doc) }) {
		b.Run(doc.Topic+"/"+doc.Name, func(b *testing.B) {
			require.Empty(b, all.missing(doc), "these words have no values")
			ours, theirs := math.Inf(1), math.Inf(1)
			for b.Loop() {
				ours = min(ours, timed(b, "bin/pql", all.timedQuery(doc, doc.Name, path)))
				theirs = min(theirs, timed(b, duckdb, all.timedQuery(doc, all.nameInDuckDB(doc), path)))
			}
			logs = append(logs, math.Log(theirs/ours))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "s")
			b.ReportMetric(theirs/ours, "ratio")
		})
	}
	mean := 0.0
	for _, log := range logs {
		mean += log / float64(len(logs))
	}
	fmt.Printf("the geometric mean of %d ratios is %.2f\n", len(logs), math.Exp(mean))
}

// timedQuery calls a function in its first form that has arguments, and reduces the results to one value.
func (s samples) timedQuery(doc expr.Doc, name, path string) string {
	forms := formsOf(doc)
	var args []string
	for _, word := range forms[max(0, slices.IndexFunc(forms, func(form []string) bool { return len(form) > 0 }))] {
		args = append(args, s.of(doc, word)[0])
	}
	call, rest := name+"("+strings.Join(args, ", ")+")", ""
	if lines := s["bench "+doc.Name]; lines != nil {
		call = lines[0]
	}
	switch doc.Topic {
	case "Aggregates":
		rest = " GROUP BY k"
	case "Windows":
		call += " OVER (PARTITION BY k ORDER BY id)"
	}
	reduced := "max(v)"
	first, _, _ := strings.Cut(doc.Signature, " | ")
	switch _, result, _ := strings.Cut(first, "→ "); {
	case strings.HasPrefix(result, "list"):
		reduced = "max(length(v))"
	case strings.HasPrefix(result, "map"), strings.HasPrefix(result, "json"), strings.HasPrefix(result, "struct"):
		reduced = "count(v)"
	}
	zone := ""
	if slices.Contains(args, "tz") || strings.Contains(call, "tz)") {
		zone = "SET timezone = 'Europe/Oslo'; "
	}
	return fmt.Sprintf("%sSELECT %s FROM (SELECT %s AS v FROM '%s'%s) AS calls", zone, reduced, call, path, rest)
}
