package expr

import "github.com/pql/pql/tuple"

// Builder puts expressions together, and keeps the first error for the end. A part that fails is NULL.
type Builder struct{ Err error }

// Keep takes the results of a function that makes an expression.
func (b *Builder) Keep(e *Expr, err error) *Expr {
	if err == nil {
		return e
	}
	if b.Err == nil {
		b.Err = err
	}
	return Null(tuple.Null)
}

// Call is [Call].
func (b *Builder) Call(name string, args ...*Expr) *Expr { return b.Keep(Call(name, args...)) }

// When returns value where condition holds, and else NULL. With no condition it returns value.
func (b *Builder) When(condition, value *Expr) *Expr {
	if condition == nil {
		return value
	}
	return b.Call("case", condition, value, Null(tuple.Null))
}

// IsNotNull returns e IS NOT NULL.
func (b *Builder) IsNotNull(e *Expr) *Expr { return b.Call("not", b.Call("is null", e)) }
