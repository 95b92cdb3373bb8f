package expr

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// inWide makes a kernel on 128-bit decimals take and give those of 64 bits too.
func inWide(e *Expr, kernel Kernel) func() Kernel {
	return func() Kernel {
		wides := make([]vector.Vector, len(e.Args)+1)
		wideArgs := make([]*vector.Vector, len(e.Args))
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, arg := range args {
				wideArgs[i] = arg
				if e.Args[i].Type.IsShortDecimal() {
					wideArgs[i] = widened(&wides[i], arg)
				}
			}
			if !e.Type.IsShortDecimal() {
				return kernel(out, wideArgs)
			}
			result := &wides[len(args)]
			result.Reset(vector.Wide, out.Len())
			result.AddNulls(out)
			err := kernel(result, wideArgs)
			for i, value := range result.Wides {
				out.Ints[i] = int64(value.LowBits())
			}
			out.AddNulls(result)
			return err
		}
	}
}

func widened(out, short *vector.Vector) *vector.Vector {
	out.Reset(vector.Wide, short.Len())
	out.AddNulls(short)
	for i, value := range short.Ints[:len(out.Wides)] {
		out.Wides[i] = scalar.Widen(value)
	}
	return out
}

// returnsDecimal is [Expr.returns] for a kernel on 128-bit decimals.
func (e *Expr) returnsDecimal(t types.Type, kernel Kernel) {
	e.returnsStateful(t, inWide(e, kernel))
}

var shortDecimals = fastpath.New("compute short decimals in 64 bits")

func bindDecimalArithmetic(e *Expr, common types.Type) error {
	a, b := common, common
	result := decimalOf(common.Precision-common.Scale+1, common.Scale)
	exact := func(operate func(a, b vector.Int128) (vector.Int128, bool)) Kernel {
		kernel := checked2(e, func(a, b vector.Int128) (vector.Int128, bool) {
			result, ok := operate(a, b)
			return result, ok && scalar.Fits(result, types.MaxPrecision)
		})
		return func(out *vector.Vector, args []*vector.Vector) error {
			if checkOnce.On() && operateOnNarrow(e.Func.Name, out.Wides, args[0].Wides, args[1].Wides) {
				return nil
			}
			return kernel(out, args)
		}
	}
	switch e.Func.Name {
	case "+":
		e.returnsDecimal(result, exact(scalar.Add))
	case "-":
		e.returnsDecimal(result, exact(func(a, b vector.Int128) (vector.Int128, bool) { return scalar.Add(a, b.Negate()) }))
	case "%":
		e.returnsDecimal(common, nullIfZero[vector.Int128](map2(func(a, b vector.Int128) (remainder vector.Int128) {
			if b.Sign() != 0 {
				_, remainder = scalar.Divide(a, b)
			}
			return remainder
		})))
	default:
		a, b = asDecimal(e.Args[0].Type), asDecimal(e.Args[1].Type)
		if a.Scale+b.Scale > types.MaxPrecision {
			return typeError("the product of %s and %s has over %d digits after the point", a, b, types.MaxPrecision).
				WithHint("round an operand, or cast it to double")
		}
		e.returnsDecimal(decimalOf(a.Precision-a.Scale+b.Precision-b.Scale, a.Scale+b.Scale), exact(scalar.Mul))
	}
	e.safeIf(e.Type.Precision < types.MaxPrecision || e.Func.Name == "%")
	if e.Func.Name != "%" && (a.IsShortDecimal() || b.IsShortDecimal()) {
		general := e.newKernel
		e.newKernel = func() Kernel {
			otherwise := general()
			return func(out *vector.Vector, args []*vector.Vector) error {
				if shortDecimals.On() && operateOnShort(e.Func.Name[0], out, args[0], args[1]) {
					return nil
				}
				return otherwise(out, args)
			}
		}
	}
	return e.want(a, b)
}

// operateOnShort adds, subtracts or multiplies decimals of which one side has 64 bits. It reports whether it could.
// A result of 64 bits has too few digits to overflow, and one of 128 holds the product of any two such numbers.
func operateOnShort(operator byte, out, a, b *vector.Vector) bool {
	if b.Class() == vector.Wide {
		a, b = b, a // only a product has sides of two types
	}
	bs := b.Ints[:out.Len()]
	switch {
	case out.Class() == vector.Int:
		simd.Operate(operator, out.Ints, a.Ints, bs)
	case operator != '*':
		return false
	case a.Class() == vector.Int:
		results, as := out.Wides[:len(bs)], a.Ints[:len(bs)]
		for i, y := range bs {
			results[i] = scalar.MulWide(as[i], y)
		}
	default:
		var wide int64
		results, as := out.Wides[:len(bs)], a.Wides[:len(bs)]
		for i, y := range bs {
			x := int64(as[i].LowBits())
			wide |= as[i].HighBits() ^ x>>63
			results[i] = scalar.MulWide(x, y)
		}
		return wide == 0
	}
	return true
}

// operateOnNarrow is [operateOnSmall] for 128-bit decimals. Those that fit 64 bits have a product of at most 38 digits.
func operateOnNarrow(name string, out, as, bs []vector.Int128) bool {
	var wide int64
	as, bs = as[:len(out)], bs[:len(out)]
	for i, a := range as {
		x, y := int64(a.LowBits()), int64(bs[i].LowBits())
		wide |= (a.HighBits() ^ x>>63) | (bs[i].HighBits() ^ y>>63)
		switch name[0] {
		case '+':
			out[i] = scalar.AddLong(a, y)
		case '-':
			low, borrow := bits.Sub64(uint64(x), uint64(y), 0)
			out[i] = decimal128.New(x>>63-y>>63-int64(borrow), low)
		default:
			out[i] = scalar.MulWide(x, y)
		}
	}
	return wide == 0
}

// toDecimal converts a whole number or a decimal.
func (c caster) toDecimal() Kernel {
	from := asDecimal(c.from)
	keepsAll := c.to.Scale >= from.Scale && c.to.Precision-c.to.Scale >= from.Precision-from.Scale
	isShort := c.from.Class() == vector.Int
	switch {
	case keepsAll && c.to.Scale == from.Scale && c.to.Class() == c.from.Class():
		return nil
	case !keepsAll || !isShort || c.to.Scale-from.Scale > types.ShortPrecision:
		return c.eachDecimal(func(out *vector.Vector, i int, n vector.Int128) bool {
			n, ok := c.rescale(n, from.Scale)
			out.SetDecimal(i, n)
			return ok
		})
	}
	factor, _ := scalar.Narrow(scalar.Pow10(c.to.Scale - from.Scale))
	return func(out *vector.Vector, args []*vector.Vector) error {
		if out.Class() == vector.Int {
			for i, n := range args[0].Ints[:len(out.Ints)] {
				out.Ints[i] = n * factor
			}
			return nil
		}
		for i, n := range args[0].Ints[:len(out.Wides)] {
			out.Wides[i] = scalar.MulWide(n, factor)
		}
		return nil
	}
}

// eachDecimal makes a kernel of a function that sets a row from a number of either class, and reports whether that fits.
func (c caster) eachDecimal(set func(out *vector.Vector, i int, n vector.Int128) bool) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		for i := range out.Len() {
			if !set(out, i, args[0].Decimal(i)) {
				if err := c.misfit(out, args, i); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (c caster) fromDecimal() Kernel {
	switch {
	case c.to.Kind == types.KindDecimal:
		return c.toDecimal()
	case c.to.Kind == types.KindBool:
		return c.eachDecimal(func(out *vector.Vector, i int, n vector.Int128) bool {
			out.Ints[i] = simd.Bit(n.Sign() != 0)
			return true
		})
	case c.to.IsInteger():
		return c.eachDecimal(func(out *vector.Vector, i int, n vector.Int128) (ok bool) {
			n, _ = scalar.Rescale(n, -c.from.Scale) // dropping digits cannot overflow
			out.Ints[i], ok = scalar.Narrow(n)
			return ok && fitsInteger(out.Ints[i], c.to)
		})
	case c.to.Kind == types.KindDouble && c.from.Precision <= 15: // a double holds both numbers, so their quotient is rounded once
		unit := math.Pow10(c.from.Scale)
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, n := range args[0].Ints[:len(out.Floats)] {
				out.Floats[i] = float64(n) / unit
			}
			return nil
		}
	}
	return c.eachDecimal(func(out *vector.Vector, i int, n vector.Int128) bool {
		out.Floats[i] = toFloating(types.Exact{Unscaled: n, Scale: c.from.Scale}.Float64(), c.to)
		return true
	})
}
