package expr

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	listFunc = &Function{Name: "list_value", Aliases: []string{"list_pack"}, Most: Many, Traits: SeesNulls, Bind: bindList, Spell: func(_ *Expr, args []string) string { return "[" + strings.Join(args, ", ") + "]" },
		Signature: "(x, …) → list<x>", Help: "a list of its arguments, also written [x, …]", Example: "[1, NULL] → [1,null]"}
	structFunc = &Function{Name: "struct", Traits: SeesNulls}
)

func init() {
	register("Lists", listFunc,
		&Function{Name: "{}", Least: 2, Most: Many, Traits: Operator, Bind: bindStruct},
		&Function{Name: ".", Least: 2, Most: 2, Traits: Operator, Bind: bindMember},
		&Function{Name: "list_extract", Aliases: []string{"array_extract", "list_element"}, Least: 2, Most: 2, Bind: bindSubscript,
			Signature: "(list<x>, place) → x | (map<k, x>, k) → x | (struct, name) → x",
			Help:      "also written x[i]. Places count from 1, or if negative, from the end. Of JSON it is json_extract", Example: "[7, 8][-1] → 8",
			Differs: "It takes all that x[i] does. DuckDB has maps, structs and JSON only in that spelling."},
		&Function{Name: "list_slice", Aliases: []string{"array_slice"}, Least: 3, Most: 3, Bind: bindSlice,
			Signature: "(list, from, to) → list", Help: "the elements from one place up to and with another, also written x[i:j]", Example: "[7, 8, 9][2:] → [8,9]"},
	)
}

// MakeList returns the list of some values of one type.
func MakeList(elements []*Expr) *Expr {
	return listFunc.Apply(types.ListOf(elements[0].Type), packArguments, elements...)
}

// MakeStruct returns a struct with one of some values under each name.
func MakeStruct(names []string, values ...*Expr) *Expr {
	members := make(types.Schema, len(names))
	for i, name := range names {
		members[i] = types.Field{Name: name, Type: values[i].Type}
	}
	return structFunc.Apply(types.StructOf(members), packArguments, values...)
}

func packArguments(out *vector.Vector, args []*vector.Vector) error {
	if err := checkRowSizes(out, args); err != nil {
		return err
	}
	out.PackStructs(args)
	return nil
}

// checkRowSizes refuses a row whose texts add up to more than a value can hold.
func checkRowSizes(out *vector.Vector, columns []*vector.Vector) error {
	total := 0
	for _, column := range columns {
		total += column.TextBound()
	}
	if isOverQuota(out, total) {
		return errOverQuota
	}
	if checkTextSize(out, total) == nil {
		return nil
	}
	for row := range out.Len() {
		size := 0
		for _, column := range columns {
			if column.Class() == vector.String && !column.IsNull(row) {
				size += len(column.Strings[row])
			}
		}
		if err := checkTextSize(out, size); err != nil {
			return err
		}
	}
	return nil
}

// Unify converts values to the type in which they meet.
func Unify(values []*Expr) error {
	_, err := unify(values)
	for i, value := range values {
		values[i] = Settled(value)
	}
	return err
}

func bindList(e *Expr) error {
	if len(e.Args) == 0 {
		return e.become(Constant(types.ListOf(types.Null), vector.Of("")), nil)
	}
	err := Unify(e.Args)
	e.returns(types.ListOf(e.Args[0].Type), packArguments)
	return err
}

// bindStruct takes each name before its value.
func bindStruct(e *Expr) error {
	var names []string
	var values []*Expr
	for pair := range slices.Chunk(e.Args, 2) {
		names = append(names, pair[0].Value.Strings[0])
		values = append(values, Settled(pair[1]))
	}
	made := MakeStruct(names, values...)
	members, _ := made.Type.Members()
	return e.become(made, members.Check())
}

func bindMember(e *Expr) error {
	name, err := e.constantText(1, "name")
	if err != nil {
		return err
	}
	return e.become(Member(e.Args[0], name))
}

// items yields each item of a packed value, with its size before it.
func items(packed string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for packed != "" {
			_, _, rest := vector.CutItem(packed)
			if !yield(packed[:len(packed)-len(rest)]) {
				return
			}
			packed = rest
		}
	}
}

func countItems(packed string) int64 {
	_, count := vector.SkipItems(packed, math.MaxInt64)
	return count
}

// element returns the type of the elements of an argument that must be a list. NULL becomes one.
func (e *Expr) element(i int) (types.Type, error) {
	if e.Args[i].Type.Kind == types.KindNull {
		e.Args[i] = Null(types.ListOf(types.Null))
	}
	return elementType(e.title(), e.Args[i])
}

func elementType(function string, list *Expr) (types.Type, error) {
	element, ok := list.Type.Element()
	if !ok && list.Type.Kind != types.KindNull || list.Type.IsMap() {
		return element, typeError("%s needs a list, but %s is %s", function, brief(list), Article(list.Type))
	}
	return element, nil
}

func bindSubscript(e *Expr) error {
	of := e.Args[0].Type
	if _, isStruct := of.Members(); isStruct {
		return bindMember(e)
	}
	if of.IsMap() {
		return bindMapLookup(e)
	}
	if of.Kind == types.KindJSON {
		return e.become(Call("json_extract", e.Args...))
	}
	element, err := e.element(0)
	if err != nil {
		return err
	}
	e.extractsPart(element, func() partReader {
		var indices []int32
		return func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
			elements, offsets, err := parts.Elements(args[0], element.Class())
			if err != nil {
				return nil, err
			}
			indices = vector.Resized(indices, args[1].Len())
			for row, place := range args[1].Ints {
				length := int64(offsets[row+1] - offsets[row])
				if place < 0 {
					place += length + 1
				}
				indices[row] = (offsets[row] + int32(place-1)) | -int32(simd.Bit(uint64(place-1) >= uint64(length)))
			}
			args[1].EachNull(func(row int) { indices[row] = -1 })
			return elements.SelectLazily(indices, out), nil
		}
	})
	return e.want(e.Args[0].Type, types.Long)
}

func bindSlice(e *Expr) error {
	if _, err := e.element(0); err != nil {
		return err
	}
	e.returns(e.Args[0].Type, Each(func(_ *vector.Vector, args []*vector.Vector, row int) (string, error) {
		list := args[0].Strings[row]
		from, to := args[1].Ints[row], args[2].Ints[row]
		if from < 0 {
			from += countItems(list) + 1
		}
		if to < 0 {
			to += countItems(list) + 1
		}
		from = max(from, 1)
		list, _ = vector.SkipItems(list, from-1)
		after, _ := vector.SkipItems(list, max(to, from-1)-from+1)
		return list[:len(list)-len(after)], nil
	}))
	return e.want(e.Args[0].Type, types.Long)
}
