package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

func init() {
	register("Lists",
		&Function{Name: "list_sort", Aliases: []string{"array_sort"}, Least: 1, Most: 3, Bind: bindListSort,
			Signature: "(list [, direction [, nulls]]) → list", Example: "list_sort([1, NULL, 3], 'DESC') → [3,1,null]",
			Help:    "in the order 'ASC' or 'DESC', with 'NULLS FIRST' or 'NULLS LAST'. Otherwise NULL is the smallest",
			Differs: "Within a nested element NULL is the smallest, as it is in ORDER BY. DuckDB has it the largest there."},
		&Function{Name: "list_distinct", Aliases: []string{"array_distinct"}, Least: 1, Most: 1, Bind: bindListDistinct,
			Signature: "(list) → list", Help: "without NULLs and repeats", Example: "list_distinct([2, NULL, 1, 2]) → [2,1]",
			Differs: "The elements keep their order. DuckDB promises none. NaN equals NaN, as it does elsewhere."},
	)
}

// elementOrder compares two rows of some keys, neither of them NULL.
type elementOrder func(a, b int32) int

func orderOf(keys *vector.Vector) elementOrder {
	if keys.Class() == vector.Int {
		values := keys.Ints
		return func(a, b int32) int { return cmp.Compare(values[a], values[b]) }
	}
	return func(a, b int32) int { return keys.Compare(int(a), keys, int(b)) }
}

// sort keeps equal elements in their order, which must be rising at the start.
func (order elementOrder) sort(rows []int32) {
	const few = 12 // the stable sort is quick only on few
	if len(rows) > few {
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(order(a, b), cmp.Compare(a, b)) })
	} else {
		slices.SortStableFunc(rows, order)
	}
}

// rearranges sets the kernel of a function that makes a list of some of another's elements. arrange is given the rows of
// those that are not NULL, with room for the others, and returns the rows of the result in the same memory, with -1 for NULL.
func (e *Expr) rearranges(key *Expr, descending bool, arrange func(rows []int32, nulls int, order elementOrder) []int32) {
	e.body = key
	e.readsElements(e.Args[0].Type, func() listKernel {
		reader := newElementReader(key)
		var indices, offsets []int32
		var all, gathered vector.Vector
		return func(out *vector.Vector, in lists, _ []*vector.Vector) (err error) {
			if in.elements, err = in.elements.Select(nil, &all); err != nil {
				return err
			}
			keys, err := reader.read(in)
			if err != nil {
				return err
			}
			order := orderOf(keys)
			if descending {
				ascending := order
				order = func(a, b int32) int { return ascending(b, a) }
			}
			indices = slices.Grow(indices[:0], keys.Len())
			offsets = append(offsets[:0], 0)
			for row := range out.Len() {
				from, to := in.offsets[row], in.offsets[row+1]
				rows := appendPresent(indices[len(indices):], keys, from, to)
				indices = indices[:len(indices)+len(arrange(rows, int(to-from)-len(rows), order))]
				offsets = append(offsets, int32(len(indices)))
			}
			gathered.Take(in.elements, indices)
			out.PackLists(&gathered, offsets)
			return nil
		}
	})
}

func appendPresent(rows []int32, values *vector.Vector, from, to int32) []int32 {
	for i := from; i < to; i++ {
		if !values.IsNull(int(i)) {
			rows = append(rows, i)
		}
	}
	return rows
}

// sortKeyOf returns what the elements of a list are told apart and ordered by.
func sortKeyOf(list *Expr) *Expr { return Sortable(Canonical(elementOf(list))) }

// choice reports whether a constant argument is the second of two words. It is otherwise if there is no such argument.
func (e *Expr) choice(i int, what string, words [2]string, otherwise bool) (bool, error) {
	if i >= len(e.Args) {
		return otherwise, nil
	}
	given, err := e.constantText(i, what)
	if err != nil {
		return false, err
	}
	if !strings.EqualFold(given, words[0]) && !strings.EqualFold(given, words[1]) {
		return false, typeError("the %s of %s is '%s' or '%s', not %s", what, e.title(), words[0], words[1], diag.Quote(given))
	}
	return strings.EqualFold(given, words[1]), nil
}

func bindListSort(e *Expr) error {
	element, err := e.element(0)
	if err != nil {
		return err
	}
	descending, err := e.choice(1, "direction", [2]string{"ASC", "DESC"}, false)
	if err != nil {
		return err
	}
	nullsLast, err := e.choice(2, "place for NULLs", [2]string{"NULLS FIRST", "NULLS LAST"}, descending)
	if err != nil {
		return err
	}
	e.rearranges(sortKeyOf(e.Args[0]), descending, func(rows []int32, nulls int, order elementOrder) []int32 {
		order.sort(rows)
		if nulls == 0 {
			return rows
		}
		all := rows[:len(rows)+nulls]
		gap := all[len(rows):]
		if !nullsLast {
			copy(all[nulls:], rows)
			gap = all[:nulls]
		}
		vector.Fill(gap, -1)
		return all
	})
	return CheckOrdered(element)
}

func bindListDistinct(e *Expr) error {
	if _, err := e.element(0); err != nil {
		return err
	}
	e.rearranges(sortKeyOf(e.Args[0]), false, func(rows []int32, _ int, order elementOrder) []int32 {
		order.sort(rows)
		rows = slices.CompactFunc(rows, func(a, b int32) bool { return order(a, b) == 0 })
		slices.Sort(rows)
		return rows
	})
	return nil
}
