package expr

import (
	"strings"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var (
	andFunc    = connective("and", OpAnd)
	orFunc     = connective("or", OpOr)
	notFunc    = &Function{Name: "not", Least: 1, Most: 1, Traits: Operator | Cheap}
	isNullFunc = &Function{Name: "is null", Least: 1, Most: 1, Traits: Operator | SeesNulls | Cheap | TakesText,
		Spell: func(_ *Expr, args []string) string { return args[0] + " IS NULL" }}
	caseFunc     = &Function{Name: "case", Least: 3, Most: Many, Traits: SeesNulls | PassesValues, Spell: spellCase}
	coalesceFunc = &Function{Name: "coalesce", Aliases: []string{"ifnull"}, Least: 1, Most: Many, Traits: SeesNulls | PassesValues,
		Signature: "(x, …) → x", Help: "the first value that is not NULL", Example: "coalesce(NULL, 2, 3) → 2"}
)

func connective(name string, op Op) *Function {
	return &Function{Name: name, Least: 1, Most: Many, Traits: Operator | SeesNulls | Cheap, Bind: func(e *Expr) (err error) {
		e.Op = op
		e.Type = types.Bool
		for i := 0; i < len(e.Args) && err == nil; i++ {
			e.Args[i], err = Condition(e.Args[i])
		}
		return err
	}}
}

func init() {
	notFunc.Bind = bindNot
	isNullFunc.Bind = bindIsNull
	caseFunc.Bind = bindCase
	coalesceFunc.Bind = bindCoalesce
	register("Logic", andFunc, orFunc, notFunc, isNullFunc, caseFunc, coalesceFunc,
		&Function{Name: "case of", Least: 4, Most: Many, Bind: bindCaseOf},
		&Function{Name: "nullif", Least: 2, Most: 2, Traits: PassesValues, Bind: bindNullIf,
			Signature: "(x, x) → x", Help: "NULL if the two are equal, and else the first", Example: "nullif('n/a', 'n/a') → NULL",
			Differs: "Types that cannot be compared are an error even beside NULL, since types are checked before any row is read."},
		&Function{Name: "if", Least: 3, Most: 3, Traits: SeesNulls | PassesValues, Bind: bindIf,
			Signature: "(bool, x, x) → x", Help: "the second if the first is true, and else the third. Only that one is computed", Example: "if(1 < 2, 'yes', 'no') → yes"},
		&Function{Name: "typeof", Least: 1, Most: 1, Traits: SeesNulls | TakesText, Bind: bindTypeOf,
			Signature: "(x) → string", Help: "the name of its type, as DESCRIBE gives it", Example: "typeof(1.5) → decimal(2, 1)",
			Differs: "It gives PQL's names, such as long for BIGINT, so that they can be declared."},
	)
}

var negate = map1(func(b int64) int64 { return b ^ 1 })

func bindNot(e *Expr) (err error) {
	e.returns(types.Bool, negate)
	e.Args[0], err = Condition(e.Args[0])
	return err
}

func markNulls(out *vector.Vector, args []*vector.Vector) error {
	for i := range out.Ints {
		out.Ints[i] = simd.Bit(args[0].IsNull(i))
	}
	return nil
}

func bindIsNull(e *Expr) error {
	if !e.Args[0].Type.IsNested() {
		e.returns(types.Bool, markNulls)
		return nil
	}
	e.readsParts(types.Bool, func() partReader {
		return func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
			nulls, err := parts.Nulls(args[0])
			if err != nil {
				return nil, err
			}
			out.Reset(vector.Int, nulls.Len())
			return out, markNulls(out, []*vector.Vector{nulls})
		}
	})
	return nil
}

func bindCase(e *Expr) (err error) {
	if len(e.Args)%2 == 0 {
		return typeError("CASE needs a value for each condition, and one for ELSE")
	}
	isValue := func(i int) bool { return i%2 == 1 || i == len(e.Args)-1 }
	var values []*Expr
	for i, arg := range e.Args {
		if isValue(i) {
			values = append(values, arg)
		} else if e.Args[i], err = Condition(arg); err != nil {
			return err
		}
	}
	e.Op = OpCase
	e.Type, err = unify(values)
	for i := range e.Args {
		if isValue(i) {
			e.Args[i] = values[i/2]
		}
	}
	return err
}

// bindCaseOf binds CASE with a subject, which comes first.
func bindCaseOf(e *Expr) (err error) {
	for i := 1; i+1 < len(e.Args); i += 2 {
		if e.Args[i], err = Call("=", e.Args[0], e.Args[i]); err != nil {
			return err
		}
	}
	return e.become(caseFunc.Call(e.Args[1:]...))
}

func spellCase(_ *Expr, args []string) string {
	var text strings.Builder
	text.WriteString("CASE")
	for i := 0; i+1 < len(args); i += 2 {
		text.WriteString(" WHEN " + args[i] + " THEN " + args[i+1])
	}
	return text.String() + " ELSE " + args[len(args)-1] + " END"
}

func bindCoalesce(e *Expr) (err error) {
	e.Op = OpCoalesce
	e.Type, err = unify(e.Args)
	return err
}

func bindNullIf(e *Expr) error {
	equal, err := Call("=", e.Args...)
	if err != nil {
		return err
	}
	return e.become(caseFunc.Call(equal, Null(types.Null), e.Args[0]))
}

func bindIf(e *Expr) error { return e.become(caseFunc.Call(e.Args...)) }

func bindTypeOf(e *Expr) error {
	return e.become(Settled(Text(Settled(e.Args[0]).Type.String())), nil)
}
