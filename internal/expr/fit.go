package expr

import (
	"cmp"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var fitFunc = Implicit("fit", Fails)

// Fitted converts a value for a variable, which it must fit unchanged. Any number fits a double.
func Fitted(e *Expr, variable types.Field) (*Expr, error) {
	to := variable.Type
	if e.untyped && !to.IsNumber() {
		return Coerce(e, to)
	}
	e, err := readLike(e, to)
	if err != nil {
		return nil, err
	}
	converted, err := Cast(e, to, false)
	isSafe := e.Type.Equal(to) || e.Type.Kind == types.KindNull || e.Type.IsNumber() && to.Kind == types.KindDouble || err == nil && converted.Widens()
	if isSafe && !variable.NotNull {
		return converted, err
	}
	value := Column(0, variable.Name, e.Type)
	converted, changed, err := Exactly(value, to)
	if err != nil {
		return nil, typeError("%s is %s, and cannot be set to %s", variable.Name, Article(to), Article(e.Type)).WithHint("cast the value, or declare the variable as %s", e.Type)
	}
	if isSafe {
		changed = nil
		converted, _ = Cast(value, to, false) // as above
	}
	fitted := fitFunc.Apply(to, nil, e)
	return standIn(fitted, func(env Environment, args []*Expr) *Expr {
		fitted := fitFunc.Apply(to, nil, args...)
		converted, changed := env.Resolve(converted), env.Resolve(changed)
		fitted.newKernel = func() Kernel { return fitKernel(variable, value, converted, changed) }
		return fitted
	}), nil
}

func fitKernel(variable types.Field, value, converted, changed *Expr) Kernel {
	convert, misfits := NewEvaluator(converted), NewEvaluator(cmp.Or(changed, Bool(false)))
	in := &Batch{}
	return func(out *vector.Vector, args []*vector.Vector) error {
		in.Columns, in.Len = args, out.Len()
		if variable.NotNull && out.NullCount() > 0 {
			return dataError("the variable %s is NOT NULL, but is set to NULL", variable.Name)
		}
		rows, err := misfits.Select(in)
		if err == nil && len(rows) > 0 {
			return dataError("the variable %s is %s, and %s does not fit it unchanged", variable.Name, Article(variable.Type), scalar.Show(value.Type, args[0], int(rows[0]))).
				WithHint("round or cast the value, or declare the variable as %s", value.Type)
		}
		values, convertErr := convert.Eval(in, nil)
		if err = cmp.Or(err, convertErr); err == nil {
			out.Take(values, vector.Ascending(in.Len))
		}
		return err
	}
}
