package expr

import (
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func logic() map[string]function {
	connective := func(op Op) function {
		return function{least: 1, most: many, operator: true, bind: func(e *Expr) error {
			e.Op, e.Type = op, tuple.Bool
			return e.want(tuple.Bool)
		}}
	}
	not := fixed(tuple.Bool, map1(func(b int64) int64 { return b ^ 1 }), 1, tuple.Bool)
	not.operator = true
	return map[string]function{
		"and": connective(OpAnd), "or": connective(OpOr), "not": not,
		"is null":  {least: 1, most: 1, operator: true, bind: bindIsNull},
		"case":     {least: 3, most: many, bind: bindCase},
		"coalesce": {least: 1, most: many, bind: bindCoalesce},
		"nullif":   {least: 2, most: 2, bind: bindNullIf},
	}
}

func bindIsNull(e *Expr) error {
	e.seesNulls = true
	e.returns(tuple.Bool, func(out *vector.Vector, args []*vector.Vector) error {
		for i := range out.Ints {
			out.Ints[i] = bit(args[0].IsNull(i))
		}
		return nil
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
	return e.become(Call("case", equal, Null(tuple.Null), e.Args[0]))
}
