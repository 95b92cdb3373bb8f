package expr

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var inFunc = &Function{Name: "in", Least: 1, Most: Many, Traits: Operator | Cheap | TakesText,
	Spell: func(_ *Expr, args []string) string { return args[0] + " IN (" + diag.Clip(args[1], 200) + ")" }}

func init() {
	inFunc.Bind = bindIn
	register("Logic", inFunc)
}

// bindIn looks in a bitmap or a hash table if all choices are constants, and else compares with each.
func bindIn(e *Expr) error {
	if len(e.Args) == 1 {
		return e.become(Bool(false), nil)
	}
	var list choiceList
	if ok, err := list.add(e.Args); err != nil {
		return err
	} else if !ok {
		return bindInByComparing(e)
	}
	list.become(e)
	return nil
}

// InByParts returns IN with so many choices, which it asks for some at a time. An expression for each of a
// long list's would take a hundred times the memory of their values.
func InByParts(sought *Expr, count int, choices func(from, to int) ([]*Expr, error)) (*Expr, error) {
	var list choiceList
	step := fastpath.Threshold(1000, 2)
	for from := 0; from < count; from += step {
		part, err := choices(from, min(from+step, count))
		if err != nil {
			return nil, err
		}
		if ok, _ := list.add(append([]*Expr{sought}, part...)); !ok { // only the whole list tells its type, or what is wrong
			if part, err = choices(0, count); err != nil {
				return nil, err
			}
			return inFunc.Call(append([]*Expr{sought}, part...)...)
		}
	}
	e := &Expr{Op: OpCall, Func: inFunc}
	list.become(e)
	return e.sealed(), nil
}

// choiceList gathers the constants of an IN.
type choiceList struct {
	sought  *Expr
	values  *vector.Vector
	hasNull bool
	shown   []byte
}

// add takes what is sought, and some choices. It reports whether they are constants, of the same type as those before.
func (l *choiceList) add(written []*Expr) (ok bool, err error) {
	args := slices.Clone(written)
	t, err := Comparable(args)
	if err != nil || l.sought != nil && !l.sought.Equal(args[0]) {
		return false, err
	}
	if l.sought == nil {
		l.sought = args[0]
		l.values = vector.New(t.Class(), 0)
	}
	for i, arg := range args[1:] {
		switch choice := Fold(arg); {
		case choice.Op != OpConstant || !searchChoices.On():
			return false, nil
		case choice.IsNull():
			l.hasNull = true
		default:
			l.values.Append(choice.Value)
		}
		if l.shown != nil {
			l.shown = append(l.shown, ", "...)
		}
		l.shown = append(l.shown, written[i+1].String()...)
	}
	return true, nil
}

// become makes e the search. The choices stay as one constant, so that they tell it from others and cost nothing per row.
func (l *choiceList) become(e *Expr) {
	e.choices = l.values
	e.returnsStateful(types.Bool, searchKernel(l.values, l.hasNull))
	list := Constant(types.Bytes, vector.Of(string(vector.PackString(packAll(l.values), string(l.shown)))))
	list.Name = string(l.shown)
	e.Args = []*Expr{l.sought, list}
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
				out.Ints[i] = simd.Bit(slot >= 0)
				if hasNull && slot < 0 {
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

var (
	searchChoices   = fastpath.New("look up the choices of IN")
	choicesAsBitmap = fastpath.New("hold the choices of IN as a bitmap")
)
