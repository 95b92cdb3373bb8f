package enginetest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type weighted struct{ Sum, Weight int64 }

var errThirteen = errors.New("thirteen")

func mergeSums(a, b int64) (int64, error) { return a + b, nil }
func asItIs[T any](state T) (T, error)    { return state, nil }

var customAggregates = map[string]tuple.Aggregate{
	"weighted_sum": tuple.Aggregate2(
		func(s weighted, x, w int64) (weighted, error) { return weighted{s.Sum + x*w, s.Weight + w}, nil },
		func(a, b weighted) (weighted, error) { return weighted{a.Sum + b.Sum, a.Weight + b.Weight}, nil },
		func(s weighted) (int64, error) { return s.Sum + s.Weight, nil }),
	"kinds": tuple.Aggregate1(
		func(seen map[string]bool, text string) (map[string]bool, error) {
			if seen == nil {
				seen = map[string]bool{}
			}
			seen[text] = true
			return seen, nil
		},
		func(a, b map[string]bool) (map[string]bool, error) { maps.Copy(a, b); return a, nil },
		func(seen map[string]bool) (int, error) { return len(seen), nil }),
	"nulls": tuple.Aggregate1(func(count int64, x *int64) (int64, error) {
		if x == nil {
			count++
		}
		return count, nil
	}, mergeSums, asItIs),
	"joined": tuple.Aggregate1(
		func(all, text string) (string, error) { return all + text, nil },
		func(a, b string) (string, error) { return a + b, nil }, asItIs),
	"unlucky": tuple.Aggregate1(func(sum, x int64) (int64, error) {
		if x == 13 {
			return 0, errThirteen
		}
		return sum + 100/x, nil
	}, mergeSums, asItIs),
}

func TestGoAggregatesGiveWhatTheirSQLDoes(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), "id,k,x,w,s\n"
	for id := range 2500 {
		x := fmt.Sprint(random.IntN(100))
		if random.IntN(5) == 0 {
			x = ""
		}
		text += fmt.Sprintf("%d,%d,%s,%d,s%d\n", id, random.IntN(1+id/20), x, random.IntN(9), random.IntN(30))
	}
	path := filepath.Join(t.TempDir(), "t.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	const inGo = "weighted_sum(x, w)@ AS a, kinds(s)@ AS b, nulls(x)@ AS c"
	const inSQL = "sum(x * w + w)@ AS a, nullif(count(DISTINCT s)@, 0) AS b, sum(if(x IS NULL, 1, 0))@ AS c"
	for _, c := range []struct{ query, after string }{
		{"SELECT % FROM t", ""},
		{"SELECT % FROM t WHERE id < 0", ""},
		{"SELECT k, % FROM t GROUP BY k ORDER BY k", " FILTER (w > 6)"},
		{"SELECT k, w, % FROM t GROUP BY ROLLUP (k, w) ORDER BY ALL", ""},
		{"SELECT id, % FROM t ORDER BY id", " OVER (PARTITION BY k)"},
		{"SELECT id, % FROM t ORDER BY id", " OVER (ORDER BY id)"},
		{"SELECT id, % FROM t ORDER BY id", " OVER (PARTITION BY w ORDER BY id ROWS BETWEEN 5 PRECEDING AND 2 FOLLOWING)"},
		{"SELECT id, % FROM t ORDER BY id", " OVER (PARTITION BY k ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"},
		{"FROM t GROUP BY w ORDER BY id EMIT id, % FOR EACH t", ""},
		{"FROM t GROUP BY w ORDER BY id SPLIT WHEN x = 7 EMIT w, % FOR EACH GROUP", ""},
	} {
		for _, s := range []setup{{threads: 2, morselBytes: 4000, rangeBytes: 4000, spills: true}, {threads: 1, morselBytes: 4000, rangeBytes: 4000, sliceBytes: 15_000}} {
			result := func(calls string) string {
				var out strings.Builder
				query := strings.Replace(c.query, "%", strings.ReplaceAll(calls, "@", c.after), 1)
				engine := s.open(t, pql.Options{Stdout: &out, Aggregates: customAggregates})
				require.NoError(t, runText(t.Context(), engine, "SOURCE t FROM '"+path+"'; "+query), query)
				return out.String()
			}
			assert.True(t, result(inSQL) == result(inGo), "%+v with %+v", c, s)
		}
	}
}

func TestGoAggregatesTakeAnOrderAndFailClearly(t *testing.T) {
	var out strings.Builder
	engine := setup{threads: 2, spills: true}.open(t, pql.Options{Stdout: &out, Aggregates: customAggregates})
	run := func(query string) error { return runText(t.Context(), engine, query) }
	require.NoError(t, run("SELECT joined(DISTINCT s ORDER BY s DESC) AS v FROM (VALUES ('a'), ('c'), (NULL), ('b'), ('a')) AS t(s)"))
	assert.Equal(t, "v\ncba\n", out.String())
	assert.ErrorIs(t, run("SELECT unlucky(n) FROM range(1, 20) AS t(n)"), errThirteen)
	assert.ErrorIs(t, run("SELECT unlucky(0)"), pql.ErrUser)
	assert.ErrorContains(t, run("SELECT unlucky(DATE '2031-05-04')"), "unlucky needs a long")
	assert.ErrorIs(t, run("SELECT kinds(repeat('x', 1000) || n) FROM range(100000) AS t(n)"), pql.ErrBudget)

	type hidden struct{ sum int64 }
	_, err := pql.Open(pql.Options{Aggregates: map[string]tuple.Aggregate{"lossy": tuple.Aggregate1(
		func(s hidden, x int64) (hidden, error) { return hidden{s.sum + x}, nil },
		func(a, b hidden) (hidden, error) { return hidden{a.sum + b.sum}, nil },
		func(s hidden) (int64, error) { return s.sum, nil })}})
	assert.ErrorContains(t, err, "the field sum of its state would be lost")
}
