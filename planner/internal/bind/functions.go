package bind

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
)

// The functions that work on a whole SELECT block.
var (
	unnestDoc = &expr.Doc{Name: "unnest", Topic: "Lists", Signature: "(list) → x", Help: "a row for each element, in SELECT or in FROM",
		Example: "unnest(range(1)) → 0"}
	groupingDoc = &expr.Doc{Name: "grouping", Aliases: []string{"grouping_id"}, Topic: "Aggregates", Signature: "(key, …) → long",
		Help: "a bit for each key, the first highest, that is 1 if the row's grouping set lacks it"}

	blockFunctions = map[string]*expr.Doc{"unnest": unnestDoc, "next": nextDoc, "grouping": groupingDoc, "grouping_id": groupingDoc}
)

func isUnnest(e *dsl.Expr) bool { return e.Kind == dsl.ExprCall && blockFunctions[e.Text] == unnestDoc }

// Functions returns what users are told of each function that is called by name, of any kind.
func Functions() (all []expr.Doc) {
	for _, f := range expr.Functions() {
		all = append(all, f.Doc)
	}
	for _, f := range aggregate.Functions() {
		all = append(all, f.Doc)
	}
	for _, name := range slices.Sorted(maps.Keys(windowFunctions)) {
		if f := windowFunctions[name]; f.Name == name {
			all = append(all, f.Doc)
		}
	}
	all = append(all, *unnestDoc, *groupingDoc, *nextDoc)
	slices.SortStableFunc(all, func(a, b expr.Doc) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// functionNames returns their names and aliases.
func functionNames() (names []string) {
	for _, doc := range Functions() {
		names = append(names, doc.Names()...)
	}
	return names
}
