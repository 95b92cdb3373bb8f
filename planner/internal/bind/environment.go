package bind

import (
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner/internal/logical"
)

// At returns the scope for the constants of a statement that is no query.
func (s Scope) At(env expr.Environment) Scope {
	s.env = &env
	return s
}

// environment returns that of the statement being bound, whenever the scope was made.
func (s Scope) environment() expr.Environment {
	switch {
	case s.binder != nil:
		return s.binder.catalog.Environment()
	case s.env != nil:
		return *s.env
	}
	return expr.Environment{Zone: zone.UTC}
}

// resolveClock reaches the conversions that a clause adds to its expressions, such as those of a UNION's columns.
func (b *binder) resolveClock() {
	env := b.catalog.Environment()
	b.plan.Walk(func(node *logical.Node) {
		for _, place := range (*node).Exprs() {
			*place = env.Limits.Apply(env.Resolve(*place))
		}
	})
}

// bareFunction returns the function that a name such as current_date calls, or nil.
func bareFunction(path []dsl.Name) *expr.Function {
	name := strings.ToLower(path[0].Text)
	if f := expr.Lookup(name); len(path) == 1 && f != nil && f.Has(expr.Bare) && f.Name == name {
		return f
	}
	return nil
}
