package expr

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Cast converts e as CAST does, or as TRY_CAST does, which gives NULL for a value that does not fit.
func Cast(e *Expr, to types.Type, try bool) (*Expr, error) {
	return convert(Settled(e), to, scalar.Spelling{Round: true}, try)
}

func convert(e *Expr, to types.Type, spelling scalar.Spelling, try bool) (*Expr, error) {
	switch {
	case e.Type.Equal(to) && e.untyped:
		return Constant(to, e.Value), nil
	case e.Type.Equal(to):
		return e, nil
	case e.IsNull() && e.Type.Kind == types.KindNull:
		return Null(to), nil
	case spelling.Zone == nil && dependsOnZone(e, to):
		return convertInZone(e, to, spelling, try)
	case e.untyped:
		value, ok := spelling.ParseOne(to, e.Value.Strings[0])
		if !ok {
			return nil, typeError("%s is not %s", diag.Quote(e.Value.Strings[0]), Article(to))
		}
		return Constant(to, value), nil
	}
	c := caster{from: e.Type, to: to, spelling: spelling, try: try}
	kernel, ok := c.kernel()
	if !ok {
		return nil, typeError("cannot cast %s to %s", e.Type, to)
	}
	if try {
		return tryCastFunc.Apply(to, kernel, e), nil
	}
	cast := castFunc.Apply(to, kernel, e)
	switch from := e.Type; {
	case kernel == nil, cast.Widens(), from.Kind == types.KindNull, from.IsTime() && !to.HasNanos(), to.Kind == types.KindString,
		from.Class() != vector.String && (to.Kind == types.KindBool || to.IsFloating() && !from.IsFloating()):
		cast.own = Safe
	case from.Class() != vector.String && !from.IsFloating() && asDecimal(from).Scale <= asDecimal(to).Scale:
		cast.own = Overflows
	}
	return cast.sealed(), nil
}

var (
	castFunc    = &Function{Name: "cast", Risk: Fails, Traits: TakesText, Spell: spellCast}
	tryCastFunc = &Function{Name: "try_cast", Traits: TakesText, Spell: spellCast}
	// retypeFunc reads bytes as a string, or a string as bytes.
	retypeFunc, notUTF8Func = Implicit("retype", Safe), Implicit("not UTF-8", Safe)
)

func spellCast(e *Expr, args []string) string {
	return strings.ToUpper(e.Func.Name) + "(" + args[0] + " AS " + e.Type.String() + ")"
}

type caster struct {
	from, to types.Type
	spelling scalar.Spelling
	try      bool
}

// misfit deals with a row that the type cannot hold.
func (c caster) misfit(out *vector.Vector, args []*vector.Vector, i int) error {
	switch in := args[0]; {
	case c.try || out.IsNull(i):
		out.SetNull(i)
		return nil
	case c.from.Kind == types.KindString:
		return dataError("%s is not %s", scalar.Show(c.from, in, i), Article(c.to)).WithHint("%s", c.hint(in.Strings[i]))
	default:
		return dataError("overflow: %s does not fit %s", scalar.Show(c.from, in, i), Article(c.to))
	}
}

// hint does not offer TRY_CAST, which would make a NULL of every value that is only spelt in another way.
func (c caster) hint(text string) string {
	const longestPlaceholder = 40
	switch {
	case len(text) > longestPlaceholder && !c.to.IsTime():
	case !strings.ContainsAny(text, "0123456789"):
		return "if it stands for a missing value, cast nullif(x, " + diag.Literal(text) + ")"
	case c.to.IsNumber() && strings.Contains(text, ","):
		return "if the comma is its decimal mark, cast replace(replace(x, '.', ''), ',', '.'); if it sets thousands apart, cast replace(x, ',', '')"
	case c.to.IsTime():
		return "read it with strptime, which takes its format"
	case c.to.IsNumber():
		return "first take out what is no part of a plain number, with replace"
	}
	return ""
}

func checked[A, R vector.Element](c caster, f func(A) (R, bool)) Kernel { return Guarded(f, c.misfit) }

// kernel returns nil and true if the cast changes no bits.
func (c caster) kernel() (Kernel, bool) {
	from, to := c.from, c.to
	numeric := func(t types.Type) bool { return t.IsNumber() || t.Kind == types.KindBool }
	switch {
	case from.Kind == types.KindNull:
		return func(out *vector.Vector, _ []*vector.Vector) error { out.Clear(0); return nil }, true
	case from.Kind == types.KindJSON && to.Kind == types.KindString:
		return nil, true
	case from.Kind == types.KindJSON:
		return c.fromJSON, to.Kind != types.KindOther || to.IsNested()
	case to.Kind == types.KindJSON && from.Kind != types.KindString:
		return c.toJSON, true
	case from.IsNested() && to.IsNested():
		return c.nested()
	case from.IsTime() && (to.IsTime() || to.Kind == types.KindTime) && from.IsZoned() != to.IsZoned() && !c.spelling.Zone.IsUTC():
		return c.acrossZone(), true
	case to.Kind == types.KindTime && from.IsTime():
		return map1(func(value int64) int64 {
			_, clock := scalar.FloorDiv(microsOf(value, from), scalar.Day)
			return clock
		}), from.Kind != types.KindDate
	case to.Kind == types.KindString:
		return func(out *vector.Vector, args []*vector.Vector) error {
			c.spelling.Format(from, args[0], out)
			return nil
		}, true
	case from.Kind == types.KindString && to.IsNested():
		return c.parseNested, true
	case from.Kind == types.KindString && to.Kind != types.KindOther:
		return c.parse, true
	case from.IsTime() && to.IsTime():
		return c.betweenTimes(), true
	case !numeric(from) || !numeric(to):
		return nil, false
	case from.IsFloating():
		return c.fromDouble(), true
	case from.Kind == types.KindDecimal:
		return c.fromDecimal(), true
	}
	return c.fromInteger(), true
}

func (c caster) parse(out *vector.Vector, args []*vector.Vector) error {
	for i := 0; ; i++ {
		if i = c.spelling.Parse(c.to, out, args[0], i); i == out.Len() {
			return nil
		}
		if err := c.misfit(out, args, i); err != nil {
			return err
		}
	}
}

// microsOf returns a date or any timestamp in microseconds.
func microsOf(value int64, t types.Type) int64 {
	switch {
	case t.Kind == types.KindDate:
		value *= scalar.Day
	case t.HasNanos():
		value, _ = scalar.FloorDiv(value, 1000)
	}
	return value
}

func (c caster) betweenTimes() Kernel {
	switch {
	case c.to.Kind == types.KindDate && !c.from.HasNanos():
		return map1(dayOf)
	case c.to.Kind == types.KindDate:
		return map1(func(nanos int64) int64 { return dayOf(microsOf(nanos, c.from)) })
	case c.from.Kind != types.KindDate && c.from.HasNanos() == c.to.HasNanos():
		return nil
	case c.to.HasNanos():
		return checked(c, func(value int64) (int64, bool) {
			return microsOf(value, c.from) * 1000, scalar.FitsNanos(microsOf(value, c.from))
		})
	}
	return map1(func(value int64) int64 { return microsOf(value, c.from) })
}

func fitsInteger(value int64, t types.Type) bool {
	return t.Kind != types.KindInt || value == int64(int32(value))
}

// toFloating rounds a double to the floating type t.
func toFloating(value float64, t types.Type) float64 {
	if t.Kind == types.KindFloat {
		return float64(float32(value))
	}
	return value
}

func (c caster) rescale(n vector.Int128, from int) (vector.Int128, bool) {
	n, ok := scalar.Rescale(n, c.to.Scale-from)
	return n, ok && scalar.Fits(n, c.to.Precision)
}

func (c caster) fromInteger() Kernel {
	switch c.to.Kind {
	case types.KindBool:
		return map1(func(n int64) int64 { return simd.Bit(n != 0) })
	case types.KindLong:
		return nil
	case types.KindInt:
		return checked(c, func(n int64) (int64, bool) { return n, fitsInteger(n, types.Int) })
	case types.KindDecimal:
		return c.toDecimal()
	case types.KindFloat:
		return map1(func(n int64) float64 { return toFloating(float64(n), types.Float) })
	default:
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, n := range args[0].Ints[:len(out.Floats)] {
				out.Floats[i] = float64(n)
			}
			return nil
		}
	}
}

func (c caster) fromDouble() Kernel {
	switch c.to.Kind {
	case types.KindBool:
		return map1(func(x float64) int64 { return simd.Bit(x != 0) })
	case types.KindInt, types.KindLong:
		return checked(c, func(x float64) (int64, bool) {
			x = math.RoundToEven(x)
			return int64(x), x >= math.MinInt64 && x < math.MaxInt64 && fitsInteger(int64(x), c.to)
		})
	case types.KindDecimal:
		unit := math.Pow10(c.to.Scale)
		convert := func(x float64) (vector.Int128, bool) {
			if scaled := float64(x * unit); math.Abs(scaled) < 1<<53 {
				n := scalar.Widen(int64(math.Round(scaled)))
				return n, scalar.Fits(n, c.to.Precision)
			}
			// The product would have digits that mean nothing, so the double's shortest spelling decides.
			return scalar.Spelling{Round: true}.ParseDecimal(strconv.FormatFloat(x, 'g', -1, 64), c.to)
		}
		if !c.to.IsShortDecimal() {
			return checked(c, convert)
		}
		return checked(c, func(x float64) (int64, bool) {
			n, ok := convert(x)
			return int64(n.LowBits()), ok
		})
	case types.KindFloat:
		return checked(c, func(x float64) (float64, bool) {
			narrow := toFloating(x, types.Float)
			return narrow, !math.IsInf(narrow, 0) || math.IsInf(x, 0)
		})
	default:
		return nil
	}
}

// Exactly converts e to a type of the same family, such as any number to another. changed is true on
// the rows whose value that does not keep. It is nil if there can be none.
func Exactly(e *Expr, to types.Type) (converted, changed *Expr, err error) {
	from := e.Type
	switch {
	case from.Equal(to), from.Kind == types.KindNull:
		converted, err = Cast(e, to, false)
		return converted, nil, err
	case from.Kind == types.KindJSON && to.Kind == types.KindString, from.Kind == types.KindString && to.Kind == types.KindJSON:
		converted, err = Cast(e, to, false)
		return converted, nil, err
	case from.Kind == types.KindString && to.Kind == types.KindBytes:
		return retypeFunc.Apply(to, nil, e), nil, nil
	case from.Kind == types.KindBytes && to.Kind == types.KindString: // as some writers of Parquet have text
		invalid := map1(func(text string) int64 { return simd.Bit(!utf8.ValidString(text)) })
		return retypeFunc.Apply(to, nil, e), notUTF8Func.Apply(types.Bool, invalid, e), nil
	case !from.IsNumber() && !from.IsTime() && !from.IsNested(), from.IsNumber() != to.IsNumber():
		return nil, nil, typeError("%s is not %s", Article(from), Article(to))
	}
	if converted, err = Cast(e, to, true); err != nil {
		return nil, nil, err
	}
	back, err := Cast(converted, from, true)
	if _, meet := Common(from, to); err != nil || !meet {
		return nil, nil, typeError("%s is not %s", Article(from), Article(to))
	}
	changed, err = Call("is distinct from", e, back)
	return converted, changed, err
}
