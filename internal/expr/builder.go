package expr

import (
	"github.com/pql/pql/internal/types"
)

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
	return Null(types.Null)
}

// Call is [Call].
func (b *Builder) Call(name string, args ...*Expr) *Expr { return b.Keep(Call(name, args...)) }
