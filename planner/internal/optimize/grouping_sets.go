package optimize

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var (
	groupingSetsRule = required("expand grouping sets")
	rollUpRule       = optional("roll up finer groups")
)

// groups is some rows from which coarser groups can be made: an aggregate's input, or its groups by some of its keys.
type groups struct {
	keys    []int
	use     logical.Use
	exprs   []*expr.Expr     // for each key
	results []logical.Column // of each call, unless the rows are the input's
}

// expandGroupingSets makes a union with one aggregate for each set. If results can be merged, each set is made from
// the groups of a finer one, so that the input is aggregated just once.
//
//	Aggregate sum(x) by ROLLUP (a, b)   →   Union
//	  rows                                    s: Aggregate sum(x) AS n by a, b
//	                                               rows
//	                                          t: Aggregate sum(n) AS m by a
//	                                               s
//	                                          Aggregate sum(m)
//	                                            t
func expandGroupingSets(o *optimizer) {
	rewrite(o, func(place *logical.Node, node *logical.Aggregate) {
		if node.Sets == nil || !o.applies(groupingSetsRule) {
			return
		}
		input, columns := o.plan.Compute(node.Input, logical.At(node.Exprs()))
		for i, e := range node.Exprs() {
			*e = columns[i]
		}
		all := groups{use: o.plan.Share("grouping input", input, columns), exprs: node.KeyExprs()}
		for i := range node.Keys {
			all.keys = append(all.keys, i)
		}
		merges := node.IsMergeable() && o.applies(rollUpRule)
		known := []groups{all}
		if merges {
			known[0] = o.group(node, all, all.keys)
		}
		union := &logical.Union{Own: node.Columns(), Branches: make([]logical.Branch, len(node.Sets))}
		for _, number := range finestFirst(node.Sets) {
			set := node.Sets[number]
			from := known[0]
			for _, each := range known {
				if isSubset(set, each.keys) {
					from = each
				}
			}
			made := from
			if !merges || len(set) < len(from.keys) {
				made = o.group(node, from, set)
			}
			if merges {
				known = append(known, made)
			}
			rows, renamed := made.use()
			exprs := slices.Concat(made.exprs, made.results, []*expr.Expr{expr.Long(int64(number))})
			union.Branches[number] = logical.Branch{Input: rows, Exprs: logical.Each(exprs, renamed.In)}
		}
		*place = union
	})
}

// group computes a node's calls by a set of its keys. The others are NULL.
func (o *optimizer) group(node *logical.Aggregate, from groups, set []int) groups {
	input, renamed := from.use()
	grouped := o.plan.Distinct(input, logical.Each(set, func(key int) *expr.Expr { return renamed.In(from.exprs[key]) }))
	made := groups{keys: set, exprs: logical.Each(from.exprs, func(e *expr.Expr) *expr.Expr { return expr.Null(e.Type) })}
	for i, key := range set {
		made.exprs[key] = grouped.Keys[i].Column
	}
	for i, call := range node.Calls {
		a := call.Aggregate
		if from.results != nil {
			a = a.Merging(from.results[i])
		}
		made.results = append(made.results, grouped.Add(o.plan, a.With(logical.Each(a.Args, renamed.In))))
	}
	made.use = o.plan.Share("grouping set", grouped, grouped.Columns())
	return made
}

// finestFirst returns the numbers of some sets, from that with the most keys.
func finestFirst(sets [][]int) []int {
	numbers := make([]int, len(sets))
	for i := range numbers {
		numbers[i] = i
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(len(sets[b]), len(sets[a])) })
	return numbers
}

func isSubset(some, all []int) bool {
	return !slices.ContainsFunc(some, func(key int) bool { return !slices.Contains(all, key) })
}
