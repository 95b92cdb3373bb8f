package expr

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	register("Numbers",
		&Function{Name: "&", Least: 2, Most: 2, Traits: Operator | Cheap, Bind: bindBitwise(andBits)},
		&Function{Name: "|", Least: 2, Most: 2, Traits: Operator | Cheap, Bind: bindBitwise(orBits)},
		&Function{Name: "xor", Least: 2, Most: 2, Traits: Cheap, Bind: bindBitwise(xorBits),
			Signature: "(integer, integer) → integer", Help: "the bits that are in just one of the two", Example: "xor(6, 3) → 5"},
		&Function{Name: "<<", Least: 2, Most: 2, Traits: Operator, Risk: Fails, Bind: bindShiftLeft},
		&Function{Name: ">>", Least: 2, Most: 2, Traits: Operator | Cheap, Bind: bindShiftRight},
	)
}

// integers casts the arguments to the type of whole number in which they meet, and returns it with its bits.
func (e *Expr) integers() (_ types.Type, width uint64, _ error) {
	t, err := e.numbers()
	if err != nil {
		return t, 0, err
	}
	if !t.IsInteger() {
		return t, 0, e.mismatch().WithHint("it takes whole numbers, such as CAST(x AS long)")
	}
	if t.Kind == types.KindInt {
		return t, 32, e.want(t)
	}
	return t, 64, e.want(t)
}

func bindBitwise(operate func(out, as, bs []int64)) func(*Expr) error {
	return func(e *Expr) error {
		t, _, err := e.integers()
		e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
			operate(out.Ints, args[0].Ints, args[1].Ints)
			return nil
		})
		return err
	}
}

func andBits(out, as, bs []int64) {
	for i := range out {
		out[i] = as[i] & bs[i]
	}
}

func orBits(out, as, bs []int64) {
	for i := range out {
		out[i] = as[i] | bs[i]
	}
}

func xorBits(out, as, bs []int64) {
	for i := range out {
		out[i] = as[i] ^ bs[i]
	}
}

func bindShiftLeft(e *Expr) error {
	t, width, err := e.integers()
	e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
		results, counts := out.Ints, args[1].Ints
		for i, n := range args[0].Ints[:len(results)] {
			count := uint64(counts[i])
			results[i] = n << (count & 63)
			switch {
			case count < width && uint64(n)>>((width-1-count)&63) == 0, out.IsNull(i):
			case n < 0 || counts[i] < 0:
				return dataError("cannot shift %d left by %d, since neither may be negative", n, counts[i])
			case n != 0:
				return e.overflow(out, args, i)
			}
		}
		return nil
	})
	return err
}

// bindShiftRight gives 0, even of a negative number, for a count that is negative or not below the width.
func bindShiftRight(e *Expr) error {
	t, width, err := e.integers()
	e.returns(t, func(out *vector.Vector, args []*vector.Vector) error {
		results, counts := out.Ints, args[1].Ints
		for i, n := range args[0].Ints[:len(results)] {
			results[i] = n >> (counts[i] & 63) & -simd.Bit(uint64(counts[i]) < width)
		}
		return nil
	})
	return err
}
