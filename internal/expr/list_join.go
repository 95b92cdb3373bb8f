package expr

import (
	"slices"
	"strconv"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	register("Lists",
		&Function{Name: "list_concat", Aliases: []string{"list_cat", "array_concat", "array_cat"}, Least: 1, Most: Many, Traits: SeesNulls, Risk: Overflows, Bind: bindJoinedLists,
			Signature: "(list, …) → list", Help: "joins lists, skipping those that are NULL", Example: "list_concat([1], NULL, [2, 3]) → [1,2,3]"},
		&Function{Name: "flatten", Least: 1, Most: 1, Bind: bindFlatten,
			Signature: "(list<list>) → list", Help: "joins the lists in a list, skipping those that are NULL", Example: "flatten([[1], NULL, [2, 3]]) → [1,2,3]"},
		&Function{Name: "array_to_string", Least: 2, Most: 2, Traits: Grows, Risk: Overflows, Bind: bindArrayToString,
			Signature: "(list, separator) → string", Help: "joins the elements as text, skipping NULLs", Example: "array_to_string([1, NULL, 2], '-') → 1-2",
			Differs: "A NULL separator gives NULL, as in other functions of text. DuckDB takes it for a comma. Nested elements are spelt as JSON."},
	)
}

func bindJoinedLists(e *Expr) error {
	t, err := unify(e.Args)
	if err != nil {
		return err
	}
	if t.Kind == types.KindNull {
		return e.become(Null(t), nil)
	}
	e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
		for row := range out.Strings {
			size := 0
			for _, arg := range args {
				size += len(listAt(arg, row))
			}
			if err := checkTextSize(out, size); err != nil {
				return err
			}
			joined := out.Room(size)
			for _, arg := range args {
				joined = append(joined, listAt(arg, row)...)
			}
			out.Strings[row] = out.Keep(joined)
		}
		return nil
	})
	_, err = e.element(0)
	return err
}

// listAt returns a packed list, which is empty if it is NULL.
func listAt(lists *vector.Vector, row int) string {
	if lists.IsNull(row) {
		return ""
	}
	return lists.Strings[row]
}

func bindFlatten(e *Expr) error {
	inner, err := e.element(0)
	if err != nil {
		return err
	}
	if inner.Kind == types.KindNull { // nothing is left of a list of NULLs
		return e.become(Call("list_slice", e.Args[0], Long(1), Long(0)))
	}
	element, isList := inner.Element()
	if !isList || inner.IsMap() {
		return typeError("flatten needs a list of lists, but %s is %s", brief(e.Args[0]), Article(e.Args[0].Type))
	}
	e.readsElements(inner, func() listKernel {
		var parts vector.Parts
		var values vector.Vector
		var offsets []int32
		return func(out *vector.Vector, in lists, _ []*vector.Vector) error {
			elements, innerOffsets, err := parts.Elements(in.elements, element.Class())
			if err == nil {
				elements, err = elements.Select(nil, &values)
			}
			if err == nil {
				offsets = vector.Gather(offsets, innerOffsets, in.offsets)
				out.PackLists(elements, offsets)
			}
			return err
		}
	})
	return nil
}

func bindArrayToString(e *Expr) (err error) {
	if _, err := e.element(0); err != nil {
		return err
	}
	if e.body, err = Cast(elementOf(e.Args[0]), types.String, false); err != nil {
		return err
	}
	if err := e.castsWholeList(); err != nil {
		return err
	}
	e.readsElements(types.String, func() listKernel {
		reader := newElementReader(e.body)
		return func(out *vector.Vector, in lists, args []*vector.Vector) error {
			texts, err := reader.read(in)
			out.AddNulls(args[1])
			out.Zero(0)
			for row := 0; row < out.Len() && err == nil; row++ {
				if from, to := int(in.offsets[row]), int(in.offsets[row+1]); from < to && !out.IsNull(row) {
					err = joinTexts(out, row, texts, from, to, args[1].Strings[row])
				}
			}
			return err
		}
	})
	return e.want(e.Args[0].Type, types.String)
}

// joinTexts sets a row of out to some texts with a separator between, or to NULL if they all are.
func joinTexts(out *vector.Vector, row int, texts *vector.Vector, from, to int, separator string) error {
	size, count := 0, 0
	for i := from; i < to; i++ {
		if !texts.IsNull(i) {
			size += len(texts.Strings[i]) + len(separator)
			count++
		}
	}
	if count == 0 {
		out.SetNull(row)
		return nil
	}
	if err := checkTextSize(out, size-len(separator)); err != nil {
		return err
	}
	joined := out.Room(size)
	for i := from; i < to; i++ {
		if !texts.IsNull(i) {
			joined = append(append(joined, texts.Strings[i]...), separator...)
		}
	}
	out.Strings[row] = out.Keep(joined[:size-len(separator)])
	return nil
}

var zipFunc = &Function{Name: "zip", Traits: SeesNulls}

// Zip returns the list whose structs have the elements of some lists side by side. It is as long as the longest,
// and the others are padded with NULL.
func Zip(lists []*Expr) *Expr {
	members := make(types.Schema, len(lists))
	for i, list := range lists {
		members[i].Name = strconv.Itoa(i + 1)
		members[i].Type, _ = list.Type.Element()
	}
	e := &Expr{Op: OpCall, Func: zipFunc, Args: lists, Type: types.ListOf(types.StructOf(members))}
	e.newKernel = func() Kernel {
		rests := make([]string, len(lists))
		var entry []byte
		return func(out *vector.Vector, args []*vector.Vector) error {
			for row := range out.Strings {
				size := 0
				for i, arg := range args {
					rests[i] = listAt(arg, row)
					size += len(rests[i])
				}
				zipped := out.Room(2 * size)
				for slices.ContainsFunc(rests, func(rest string) bool { return rest != "" }) {
					entry = moveFirstItems(entry[:0], rests)
					zipped = vector.PackString(zipped, vector.Borrow(entry))
				}
				out.Strings[row] = out.Keep(zipped)
			}
			return nil
		}
	}
	return e.sealed()
}

// moveFirstItems takes one off each packed list and appends it, or NULL if the list is empty.
func moveFirstItems(dst []byte, lists []string) []byte {
	for i, list := range lists {
		if list == "" {
			dst = vector.PackNull(dst)
			continue
		}
		_, _, lists[i] = vector.CutItem(list)
		dst = append(dst, list[:len(list)-len(lists[i])]...)
	}
	return dst
}
