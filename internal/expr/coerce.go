package expr

import (
	"fmt"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// asDecimal returns the decimal type that holds every value of an integer or decimal type.
func asDecimal(t types.Type) types.Type {
	switch t.Kind {
	case types.KindInt:
		return types.Decimal(10, 0)
	case types.KindLong:
		return types.Decimal(19, 0)
	default:
		return t
	}
}

// decimalOf returns the type with the given digits before and after the point, as far as there is room.
func decimalOf(whole, scale int) types.Type {
	return types.Decimal(min(max(whole+scale, 1), types.MaxPrecision), scale)
}

// Common returns the type in which values of a and b meet.
func Common(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.IsNested() && b.IsNested() && !a.Equal(b):
		return commonNested(a, b)
	case a.Kind == types.KindString && b.Kind == types.KindJSON:
		return a, true
	case a.Kind == types.KindNull, a.Equal(b), a.IsInteger() && b.IsInteger():
		return b, true
	case a.IsNumber() && b.IsFloating():
		return types.Double, true
	case a.IsNumber() && b.IsNumber():
		a = asDecimal(a)
		return decimalOf(max(a.Precision-a.Scale, b.Precision-b.Scale), max(a.Scale, b.Scale)), true
	case a.IsTime() && b.IsTime() && (a.Kind == types.KindDate || a.IsZoned() == b.IsZoned()):
		return b, true
	}
	return b, false
}

// Coerce converts e to a type that is as wide as its own, or wider.
func Coerce(e *Expr, t types.Type) (*Expr, error) {
	if common, ok := Common(e.Type, t); !e.untyped && (!ok || common.Kind != t.Kind) {
		return nil, typeError("%s is %s, not %s", brief(e), Article(e.Type), Article(t))
	}
	return convert(e, t, scalar.Spelling{}, false)
}

// Condition checks that e is true, false or NULL. A number is true unless it is zero.
func Condition(e *Expr) (*Expr, error) {
	if e.Type.IsNumber() {
		return Cast(e, types.Bool, false)
	}
	return Coerce(e, types.Bool)
}

// Settled returns e with its type fixed: a text constant stays a string.
func Settled(e *Expr) *Expr {
	if e.untyped {
		return e.settled
	}
	return e
}

// readLike gives a text constant the type that it needs beside a value of type other.
func readLike(e *Expr, other types.Type) (*Expr, error) {
	switch {
	case !e.untyped || other.Kind == types.KindNull:
		return e, nil
	case other.Kind == types.KindJSON:
		return Settled(e), nil
	case other.IsNumber():
		return Number(scalar.Trim(e.Value.Strings[0]))
	case other.Kind == types.KindDate:
		if date, err := Coerce(e, other); err == nil {
			return date, nil
		}
		if stamp, err := Coerce(e, types.Timestamp); err == nil {
			return stamp, nil
		}
	case other.IsTime(): // the text may have finer digits than the other, or lie beyond its range
		for _, nanos := range []bool{false, true} {
			if stamp, err := Coerce(e, types.TimestampOf(other.IsZoned(), nanos)); err == nil {
				return stamp, nil
			}
		}
	}
	return Coerce(e, other)
}

// meet gives the text constants among args their types, and returns the type in which all meet.
func meet(verb string, args []*Expr) (common types.Type, err error) {
	var witness *Expr
	// Parameters come as text, and among themselves nothing else tells that they are numbers.
	if !slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.numeral && !arg.IsNull() }) {
		readAsNumbers(args)
	}
	for _, untyped := range []bool{false, true} {
		for i, arg := range args {
			if arg.untyped != untyped {
				continue
			}
			if args[i], err = readLike(arg, common); err != nil {
				return common, err
			}
			next, ok := Common(common, args[i].Type)
			if !ok {
				return common, typeError("cannot %s %s, %s, with %s, %s", verb, brief(witness), Article(witness.Type), brief(arg), Article(arg.Type)).
					WithHint("%s", castHint(brief(witness), witness.Type, brief(arg), arg.Type))
			}
			common = next
			if witness == nil || witness.Type.Kind == types.KindNull {
				witness = args[i]
			}
		}
	}
	return common, nil
}

// unify converts all of args to the type in which they meet, and returns it.
func unify(args []*Expr) (types.Type, error) {
	common, err := meet("mix", args)
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = Coerce(args[i], common)
	}
	return common, err
}

// constantText returns an argument that must be the same string on every row.
func (e *Expr) constantText(i int, what string) (string, error) {
	value, err := e.constant(i, types.String, what)
	if err != nil {
		return "", err
	}
	return value.Value.Strings[0], nil
}

func (e *Expr) constant(i int, t types.Type, what string) (*Expr, error) {
	value, err := Coerce(e.Args[i], t)
	if err != nil {
		return nil, err
	}
	if value = Fold(value); value.Op != OpConstant || value.IsNull() {
		return nil, diag.New(diag.ErrQuery, "the %s of %s must be a constant", what, e.Func.Name)
	}
	e.Args[i] = value
	return value, nil
}

func readAsNumbers(args []*Expr) {
	for i, arg := range args {
		if !arg.numeral {
			continue
		}
		if number, err := Number(arg.Value.Strings[0]); err == nil {
			args[i] = number
		}
	}
}

// StoredAlike reports whether a value of one type is stored as it would be after a cast that widens it to another.
func StoredAlike(narrow, wide types.Type) bool {
	return narrow.Class() == wide.Class() && narrow.Scale == wide.Scale && (narrow.Kind == types.KindDate) == (wide.Kind == types.KindDate)
}

// castHint returns the fix for two values whose types do not compare, or "" if no cast would keep their meaning.
// It is text that is cast, since as text 10 is less than 9.
func castHint(a string, aType types.Type, b string, bType types.Type) string {
	if bType.Kind == types.KindString {
		a, aType, b, bType = b, bType, a, aType
	}
	switch {
	case aType.Kind == types.KindString && bType.IsNumber() && !bType.IsFloating(): // a cast to its type would round
		return fmt.Sprintf("cast the text, as in CAST(%s AS double), or to long if it has only whole numbers", a)
	case aType.Kind == types.KindString, aType.Kind == types.KindJSON, aType.IsTime() && bType.IsZoned():
		return fmt.Sprintf("cast one of them, as in CAST(%s AS %s)", a, bType)
	case bType.Kind == types.KindJSON, bType.IsTime() && aType.IsZoned():
		return fmt.Sprintf("cast one of them, as in CAST(%s AS %s)", b, aType)
	}
	return ""
}
