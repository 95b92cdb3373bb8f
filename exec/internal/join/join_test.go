package join_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/internal/exectest"
)

type row = exectest.Row

// nestedLoops returns the ids of the pairs that match, and of each side's rows that have no match.
func nestedLoops(left, right []row, on func(l, r row) bool) (pairs, leftAlone, rightAlone []row) {
	matched := map[any]bool{}
	for _, l := range left {
		before := len(pairs)
		for _, r := range right {
			if on(l, r) {
				pairs = append(pairs, row{l[0], r[0]})
				matched[r[0]] = true
			}
		}
		if len(pairs) == before {
			leftAlone = append(leftAlone, row{l[0], nil})
		}
	}
	for _, r := range right {
		if !matched[r[0]] {
			rightAlone = append(rightAlone, row{nil, r[0]})
		}
	}
	return pairs, leftAlone, rightAlone
}

func counts(rows ...[]row) map[[2]any]int {
	all := map[[2]any]int{}
	for _, r := range slices.Concat(rows...) {
		all[[2]any(r)]++
	}
	return all
}

// Under tiny sizes the build side is too large for a hash table, and its keys for one range.
func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	tables := exectest.Catalog{"l": exectest.Random(1, 330, 9), "r": exectest.Random(2, 300, 6)}
	sameKey := func(l, r row) bool { return l[1] != nil && l[1] == r[1] }
	conditions := map[string]func(l, r row) bool{
		"l.k = r.k":                            sameKey,
		"l.id = r.id":                          func(l, r row) bool { return l[0] == r[0] },
		"l.k = r.k AND l.x > r.x + 80":         func(l, r row) bool { return sameKey(l, r) && l[2].(int) > r[2].(int)+80 },
		"l.id BETWEEN r.id AND r.id + r.x % 3": func(l, r row) bool { return l[0].(int) >= r[0].(int) && l[0].(int) <= r[0].(int)+r[2].(int)%3 },
	}
	for on, matches := range conditions {
		pairs, left, right := nestedLoops(tables["l"].Rows, tables["r"].Rows, matches)
		exectest.EachConfig(t, func(t *testing.T, config exec.Config) {
			check := func(query string, want ...[]row) {
				require.True(t, maps.Equal(counts(want...), counts(tables.Run(t, config, query))), query)
			}
			check("SELECT l.id AS a, r.id AS b FROM l JOIN r ON "+on, pairs)
			check("SELECT l.id AS a, r.id AS b FROM l FULL JOIN r ON "+on, pairs, left, right)
			check("SELECT id, NULL AS b FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE "+on+")", left)
		})
	}
}
