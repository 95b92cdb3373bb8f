package planner_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/planner/internal/plantest"
	"github.com/pql/pql/planner/physical"
)

var update = flag.Bool("update", false, "write the plans that are made into testdata")

func plan(t require.TestingT, text string) *planner.Plan {
	made, err := planner.Make(context.Background(), plantest.Catalog{}, plantest.Scope, plantest.Query(text), physical.Settings{Memory: mem.GiB})
	require.NoError(t, err)
	return made
}

// TestPlans compares whole plans with those in testdata. After a change that is meant, run it with -update and read the difference.
func TestPlans(t *testing.T) {
	const path = "testdata/plans.txt"
	cases, err := casefile.ReadAll(path)
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	var all strings.Builder
	for _, c := range cases {
		made := plan(t, c.Sections["query"])
		got := made.ExplainLogical().String() + made.Explain(physical.Estimate).String()
		_, name, _ := strings.Cut(c.Name, "/")
		fmt.Fprintf(&all, "=== %s\n-- query --\n%s-- plan --\n%s\n", name, c.Sections["query"], got)
		if !*update {
			require.Equal(t, c.Sections["plan"], got, c.Name)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(all.String()), 0o666))
	}
}

// chain joins so many tables, each to the one before, and lists them so that no two neighbours are related.
func chain(count int) string {
	var from, conditions []string
	for i := range count {
		from = append(from, fmt.Sprintf("%s AS t%d", []string{"sales", "shops"}[i%2], i*7%count))
		if i > 0 {
			conditions = append(conditions, fmt.Sprintf("t%d.shop + %d = t%d.shop", i, i%2, i-1))
		}
	}
	return "SELECT count(*) FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(conditions, " AND ")
}

func TestRelatedTablesAreNeverCrossJoinedAndTakeTwoPipelines(t *testing.T) {
	for _, count := range []int{3, 11, 12, 30, 60} {
		made := plan(t, chain(count))
		require.NotContains(t, made.Explain(nil).String(), "NestedLoopJoin", count)
		require.Equal(t, 2, made.Pipelines(), count)
	}
}

func TestPlanningIsRepeatable(t *testing.T) {
	cases, err := casefile.ReadAll("testdata/plans.txt")
	require.NoError(t, err)
	digests := map[[32]byte]bool{}
	for range 5 {
		for _, c := range cases {
			digests[plan(t, c.Sections["query"]).Digest()] = true
		}
	}
	require.Len(t, digests, len(cases))
}

func TestNestedExpressionsAreShared(t *testing.T) {
	nested := "qty"
	for i := range 60 {
		nested = fmt.Sprintf("nullif(%s + 1, %d)", nested, i)
	}
	require.Less(t, len(plan(t, "SELECT "+nested+" AS n FROM sales").Explain(nil).String()), 20_000)
}

func BenchmarkPlanning(b *testing.B) {
	for _, count := range []int{2, 11, 30} {
		b.Run(fmt.Sprint(count, " tables"), func(b *testing.B) {
			for b.Loop() {
				plan(b, chain(count))
			}
		})
	}
}

func Example() {
	query := plantest.Query("SELECT sname FROM shops WHERE region = 1 + 2")
	made, err := planner.Make(context.Background(), plantest.Catalog{}, plantest.Scope, query, physical.Settings{Memory: mem.GiB})
	if err != nil {
		panic(err)
	}
	fmt.Print(made.ExplainLogical())
	// Output:
	// Logical plan
	// │  rules: fold constants, prune columns
	// └─ Filter region = 3
	//    └─ Scan shops
	//          columns: region long, sname string
}
