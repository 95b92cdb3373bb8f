package expr

import (
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

func init() {
	register("Logic", &Function{Name: "in", Least: 1, Most: Many, Traits: Operator | Cheap | TakesText, Bind: bindIn,
		Spell: func(_ *Expr, args []string) string { return args[0] + " IN (" + diag.Clip(args[1], 200) + ")" }})
}

// bindIn looks in a bitmap or a hash table if all choices are constants, and else compares with each.
func bindIn(e *Expr) error {
	if len(e.Args) == 1 {
		return e.become(Bool(false), nil)
	}
	args := slices.Clone(e.Args)
	t, err := Comparable(args)
	if err != nil {
		return err
	}
	choices, hasNull := vector.New(t.Class(), 0), false
	for _, arg := range args[1:] {
		switch choice := Fold(arg); {
		case choice.Op != OpConstant || !searchChoices.On():
			return bindInByComparing(e)
		case choice.IsNull():
			hasNull = true
		default:
			choices.Append(choice.Value)
		}
	}
	e.Type, e.choices, e.newKernel = tuple.Bool, choices, searchKernel(choices, hasNull)
	// The choices stay as one constant, so that they tell this expression from others and cost nothing per row.
	var shown []byte
	for i, arg := range e.Args[1:] {
		if i > 0 {
			shown = append(shown, ", "...)
		}
		shown = append(shown, arg.String()...)
	}
	list := Constant(tuple.Bytes, vector.Of(string(vector.PackString(packAll(choices), string(shown)))))
	list.Name, e.Args = string(shown), []*Expr{args[0], list}
	return nil
}

// Choices returns the constants that e.Args[0] is looked up among, but for NULL, if e is such an IN. Else it returns nil.
func (e *Expr) Choices() *vector.Vector { return e.choices }

func packAll(v *vector.Vector) (packed []byte) {
	for i := range v.Len() {
		packed = vector.Pack(packed, v, i)
	}
	return packed
}

func searchKernel(choices *vector.Vector, hasNull bool) func() Kernel {
	if kernel := bitmapKernel(choices); kernel != nil && !hasNull {
		return func() Kernel { return kernel }
	}
	table := hashing.New([]vector.Class{choices.Class()})
	table.Add(new(hashing.Probe), []*vector.Vector{choices}, choices.Len())
	return func() Kernel {
		probe := new(hashing.Probe)
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, slot := range table.Find(probe, args[:1], out.Len()) {
				if out.Ints[i] = bit(slot >= 0); hasNull && slot < 0 {
					out.SetNull(i)
				}
			}
			return nil
		}
	}
}

// bitmapKernel returns nil unless the choices are whole numbers that lie close together.
func bitmapKernel(choices *vector.Vector) Kernel {
	const mostApart = 1 << 18
	if choices.Class() != vector.Int || choices.Len() == 0 {
		return nil
	}
	least := slices.Min(choices.Ints)
	span := uint64(slices.Max(choices.Ints) - least)
	if span > mostApart || !choicesAsBitmap.On() {
		return nil
	}
	bitmap := make([]uint64, (span+1)/64+1)
	for _, choice := range choices.Ints {
		bitmap[(choice-least)/64] |= 1 << ((choice - least) % 64)
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		for i, value := range args[0].Ints[:out.Len()] {
			place := min(uint64(value-least), span+1)
			out.Ints[i] = int64(bitmap[place/64] >> (place % 64) & 1)
		}
		return nil
	}
}

func bindInByComparing(e *Expr) (err error) {
	equals := make([]*Expr, len(e.Args)-1)
	for i, choice := range e.Args[1:] {
		if equals[i], err = Call("=", e.Args[0], choice); err != nil {
			return err
		}
	}
	return e.become(Call("or", equals...))
}

var searchChoices = fastpath.New("look up the choices of IN")

var choicesAsBitmap = fastpath.New("hold the choices of IN as a bitmap")
