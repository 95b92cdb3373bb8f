package expr

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	register("Lists",
		&Function{Name: "list_contains", Aliases: []string{"list_has", "array_contains", "array_has"}, Least: 2, Most: 2, Traits: TakesText, Bind: bindListContains,
			Signature: "(list<x>, x) → bool", Help: "whether an element equals the value", Example: "list_contains([1, NULL], 2) → false",
			Differs: "Types that do not compare are an error even if an argument is a constant NULL, where DuckDB skips the check."},
		&Function{Name: "list_position", Aliases: []string{"list_indexof", "array_position", "array_indexof"}, Least: 2, Most: 2, Traits: SeesNulls | TakesText, Bind: bindListPosition,
			Signature: "(list<x>, x) → long", Help: "the place of the first element that equals the value, which may be NULL, or else NULL", Example: "list_position([7, 8], 8) → 2"},
	)
}

// searcher finds a value in each of some lists.
type searcher struct {
	keys  *elementReader
	found []int32
}

// seeks makes e's second argument comparable, as = would, with a key of each element of its first.
func (e *Expr) seeks(key *Expr) error {
	sides := []*Expr{key, e.Args[1]}
	if _, err := Comparable(sides); err != nil {
		return typeError("cannot look for %s, %s, in %s, %s", brief(e.Args[1]), Article(e.Args[1].Type), brief(e.Args[0]), Article(e.Args[0].Type)).
			WithHint("cast one of them, so that their types compare")
	}
	e.body, e.Args[1] = sides[0], Settled(sides[1])
	return nil
}

// search returns for each list the row among the elements of the first that is not distinct from the one sought, or -1.
func (s *searcher) search(in lists, sought *vector.Vector) ([]int32, error) {
	keys, err := s.keys.read(in)
	if err != nil {
		return nil, err
	}
	s.found = vector.Resized(s.found, sought.Len())
	switch keys.Class() {
	case vector.Int:
		findEach[int64](s.found, keys, in.offsets, sought)
	case vector.Float:
		findEach[float64](s.found, keys, in.offsets, sought)
	case vector.Wide:
		findEach[vector.Int128](s.found, keys, in.offsets, sought)
	case vector.String:
		findEach[string](s.found, keys, in.offsets, sought)
	}
	sought.EachNull(func(row int) {
		s.found[row] = -1
		for i := in.offsets[row+1] - 1; i >= in.offsets[row]; i-- {
			if keys.IsNull(int(i)) {
				s.found[row] = i
			}
		}
	})
	return s.found, nil
}

func findEach[T vector.Element](found []int32, keys *vector.Vector, offsets []int32, sought *vector.Vector) {
	values := vector.Values[T](keys)
	for row, wanted := range vector.Values[T](sought) {
		found[row] = -1
		isNaN := keys.Class() == vector.Float && wanted != wanted
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if value := values[i]; (value == wanted || isNaN && value != value) && !keys.IsNull(int(i)) {
				found[row] = i
				break
			}
		}
	}
}

// bindSearch binds a function of where a value is in a list.
func bindSearch(e *Expr, result types.Type, report func(out *vector.Vector, found, offsets []int32, sought *vector.Vector)) error {
	if _, err := e.element(0); err != nil {
		return err
	}
	if err := e.seeks(elementOf(e.Args[0])); err != nil {
		return err
	}
	if err := e.castsWholeList(); err != nil {
		return err
	}
	e.readsElements(result, func() listKernel {
		s := searcher{keys: newElementReader(e.body)}
		return func(out *vector.Vector, in lists, args []*vector.Vector) error {
			found, err := s.search(in, args[1])
			if err == nil {
				report(out, found, in.offsets, args[1])
			}
			return err
		}
	})
	return nil
}

func bindListContains(e *Expr) error {
	return bindSearch(e, types.Bool, func(out *vector.Vector, found, _ []int32, sought *vector.Vector) {
		out.AddNulls(sought)
		for row, element := range found {
			out.Ints[row] = simd.Bit(element >= 0)
		}
	})
}

func bindListPosition(e *Expr) error {
	return bindSearch(e, types.Long, func(out *vector.Vector, found, offsets []int32, _ *vector.Vector) {
		for row, element := range found {
			out.Ints[row] = int64(element-offsets[row]) + 1
			if element < 0 {
				out.SetNull(row)
			}
		}
	})
}
