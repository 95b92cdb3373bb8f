package dsl

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
)

// MaxGroupingSets bounds those of one GROUP BY.
const MaxGroupingSets = 4096

// grouping spells out ROLLUP, CUBE and GROUPING SETS. Several items multiply: a, ROLLUP (b, c) is (a, b, c), (a, b) and (a).
func (c *converter) grouping(b *Block, items []groupRule) {
	if items == nil {
		return
	}
	b.GroupingSets = [][]int{nil}
	for i := range items {
		b.GroupingSets = c.product(b.GroupingSets, c.sets(b, &items[i]), &items[i])
	}
	if len(items) == 1 && items[0].Key != nil && isAll(b.GroupBy[0]) {
		b.GroupByAll = true
		b.GroupBy, b.GroupingSets = nil, nil
	}
}

func (c *converter) product(left, right [][]int, blamed *groupRule) (all [][]int) {
	if len(left)*len(right) > MaxGroupingSets {
		c.fail(diag.Query(c.span(blamed.node), "there are more grouping sets than the limit of %d", MaxGroupingSets))
		return left
	}
	for _, a := range left {
		for _, b := range right {
			all = append(all, slices.Concat(a, b))
		}
	}
	return all
}

// sets returns those of one item, and adds their keys to the block's.
func (c *converter) sets(b *Block, r *groupRule) (sets [][]int) {
	unit := func(key *exprRule) (places []int) {
		for _, part := range c.expr(key).Members() {
			places = append(places, len(b.GroupBy))
			b.GroupBy = append(b.GroupBy, part)
		}
		return places
	}
	switch {
	case r.Key != nil:
		return [][]int{unit(r.Key)}
	case r.Sets != nil:
		for i := 0; i < len(r.Sets) && len(sets) <= MaxGroupingSets; i++ {
			sets = append(sets, c.sets(b, &r.Sets[i])...)
		}
		return sets
	}
	sets = [][]int{nil}
	for _, places := range convertAll(r.Keys, unit) {
		if strings.EqualFold(r.Word, "cube") {
			sets = c.product(sets, [][]int{places, nil}, r)
		} else {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], places))
		}
	}
	return sets
}
