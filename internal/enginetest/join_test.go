package enginetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var joinKinds = []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}

// requireJoin checks a join of a and b against nested loops.
func requireJoin(t *testing.T, setups []setup, texts map[string]string, left, right []keyed, kind, condition string, matches func(a, b keyed) bool) {
	t.Helper()
	filters, paired := kind == "SEMI" || kind == "ANTI", map[int]bool{}
	var want []string
	for _, a := range left {
		matched := false
		for _, b := range right {
			if matches(a, b) {
				matched, paired[b.id] = true, true
				if !filters {
					want = append(want, fmt.Sprintf("%d,%d", a.id, b.id))
				}
			}
		}
		if matched && kind == "SEMI" || !matched && (kind == "LEFT" || kind == "FULL" || kind == "ANTI") {
			want = append(want, fmt.Sprintf("%d,", a.id))
		}
	}
	for _, b := range right {
		if !paired[b.id] && (kind == "RIGHT" || kind == "FULL") {
			want = append(want, fmt.Sprintf(",%d", b.id))
		}
	}
	query := fmt.Sprintf("SELECT a.id, %s AS other FROM a %s JOIN b ON %s", []string{"b.id", "NULL"}[bit(filters)], kind, condition)
	requireLinesWith(t, setups, texts, query, want)
}

func TestJoinsMatchNestedLoops(t *testing.T) {
	for seed := range uint64(180) {
		random := rand.New(rand.NewPCG(seed, 0))
		left, leftText := randomKeyed(random)
		right, rightText := randomKeyed(random)
		setups := selectSetups
		if seed >= 132 { // a right side that is much the larger is streamed past the left
			setups = []setup{{threads: 3}}
			rightText = strings.ReplaceAll(rightText, "\n", ","+strings.Repeat("x", 5<<20/max(len(right), 40))+"\n")
		}
		extra, nullsMatch := random.IntN(2) == 0, random.IntN(3) == 0
		requireJoin(t, setups, map[string]string{"a.csv": leftText, "b.csv": rightText}, left, right, joinKinds[seed%6],
			[]string{"a.k = b.k", "a.k IS NOT DISTINCT FROM b.k"}[bit(nullsMatch)]+[]string{"", " AND a.v > b.v + 4"}[bit(extra)],
			func(a, b keyed) bool {
				return (a.key != 0 || nullsMatch) && a.key == b.key && (!extra || a.value > b.value+4)
			})
	}
}

func TestJoinsOnRangesMatchNestedLoops(t *testing.T) {
	conditions := []struct {
		text    string
		matches func(a, b keyed) bool
	}{
		{"{a.k} BETWEEN {b.k} AND {b.k + b.v}", func(a, b keyed) bool { return a.key >= b.key && a.key <= b.key+b.value }},
		{"{b.k} > {a.k - a.v} AND {b.k} < {a.k + 2}", func(a, b keyed) bool { return b.key > a.key-a.value && b.key < a.key+2 }},
		{"a.v = b.v AND {b.k} >= {a.k + 50}", func(a, b keyed) bool { return a.value == b.value && b.key >= a.key+50 }},
		{"{a.k} > {b.k + 9} AND {a.v} > {b.v + 5} AND {a.id} <= {b.id}", func(a, b keyed) bool { return a.key > b.key+9 && a.value > b.value+5 && a.id <= b.id }},
	}
	// Each keeps the order of small numbers. The index cannot tell all values of the last three apart.
	forms := []string{
		"(%s - 20)", "((%s - 20) / 4)", "((%s - 20) * 0.25)", "((%s - 20)::decimal(38, 0) * 1000000000000000000)",
		"((%s) + 9007199254740992::decimal(30, 0))", "('prefix' || (%s + 2000))",
	}
	for seed := range uint64(144) {
		random := rand.New(rand.NewPCG(seed, 5))
		left, leftText := randomKeyed(random)
		right, rightText := randomKeyed(random)
		before, after, _ := strings.Cut(forms[seed/24], "%s")
		condition := conditions[seed/6%4]
		requireJoin(t, selectSetups, map[string]string{"a.csv": leftText, "b.csv": rightText}, left, right, joinKinds[seed%6],
			strings.NewReplacer("{", before, "}", after).Replace(condition.text),
			func(a, b keyed) bool { return a.key != 0 && b.key != 0 && condition.matches(a, b) })
	}
}
