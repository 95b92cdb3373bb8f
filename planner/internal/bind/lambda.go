package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

// bindWithLambda binds a call of a function that takes a list and a lambda.
func (s Scope) bindWithLambda(names resolver, function *expr.Function, e *dsl.Expr) (value, error) {
	if len(e.Args) != 2 || e.Args[1].Kind != dsl.ExprLambda {
		// x -> x + 1 is the operator of JSON, so it too gets this hint.
		return value{}, diag.Query(e.Span, "%s takes a list and a lambda", e.Text).WithHint("write it as in %s(xs, lambda x: x > 1)", function.Name)
	}
	args, _, err := s.arguments(names, e.Args[:1], 0)
	if err != nil {
		return value{}, err
	}
	scope, err := newLambdaResolver(names, function, args[0], e.Args[1])
	if err != nil {
		return value{}, err
	}
	body, _, err := s.arguments(scope, e.Args[1].Args, 0)
	if err != nil {
		return value{}, err
	}
	bound, err := function.Call(args[0], expr.Lambda(scope.parameters, scope.withKeys(body[0])))
	return unnamed(bound, function.WithUsage(err))
}

// lambdaResolver resolves the names in a lambda's body. Its parameters hide those around it.
type lambdaResolver struct {
	syntax     *dsl.Expr
	parameters []*expr.Expr
	outer      resolver
	// clause is the resolver around all lambdas, and depth the number of those between.
	clause resolver
	depth  int
}

func newLambdaResolver(outer resolver, function *expr.Function, list *expr.Expr, syntax *dsl.Expr) (scope *lambdaResolver, err error) {
	scope = &lambdaResolver{syntax: syntax, outer: outer, clause: outer}
	if around, isNested := outer.(*lambdaResolver); isNested {
		scope.clause = around.clause
		scope.depth = around.depth + 1
	}
	names := logical.Each(syntax.Path, func(name dsl.Name) string { return name.Text })
	if len(names) > 1 && syntax.Path[1].Is(names[0]) {
		return nil, diag.Query(syntax.Path[1].Span, "this lambda has two parameters named %s", names[0])
	}
	scope.parameters, err = expr.Parameters(function.Name, list, names, scope.depth)
	return scope, function.WithUsage(err)
}

// parameterIndex returns the index among a lambda's parameters of the one that a name stands for, or -1. A name counts only if it
// is written within the lambda, since an alias there may have been replaced by the expression that it names.
func parameterIndex(lambda *dsl.Expr, name dsl.Name) int {
	if name.Span.Script != lambda.Span.Script || name.Span.Start < lambda.Span.Start || name.Span.End > lambda.Span.End {
		return -1
	}
	return slices.IndexFunc(lambda.Path, func(parameter dsl.Name) bool { return name.Is(parameter.Text) })
}

func (l *lambdaResolver) name(path []dsl.Name) (value, []dsl.Name, error) {
	if i := parameterIndex(l.syntax, path[0]); i >= 0 {
		return value{Expr: l.parameters[i]}, path[1:], nil
	}
	return l.outer.name(path)
}

func (l *lambdaResolver) overRows(e *dsl.Expr) (value, error) {
	if e.Kind == dsl.ExprSubquery {
		return value{}, diag.Query(e.Span, "a lambda cannot hold a subquery").WithHint("make it an earlier column, and use that column's name")
	}
	for _, name := range freeNames(e.Parts()) {
		if parameterIndex(l.syntax, name.Path[0]) >= 0 {
			return value{}, diag.Query(name.Span, "%s works on rows, so it cannot read the lambda's parameter %s", describe(e), name.Path[0].Text).
				WithHint("unnest makes a row of each element")
		}
	}
	return l.outer.overRows(e)
}

// withKeys puts the columns of grouping keys in a body, in place of those that can fail. The others are captured whole,
// and so are found by [block.lift].
func (l *lambdaResolver) withKeys(body *expr.Expr) *expr.Expr {
	s, isBlock := l.clause.(*block)
	if !isBlock || !s.seesGroups() {
		return body
	}
	return body.Rewrite(func(part *expr.Expr) *expr.Expr {
		if shown, isKey := s.grouping.shown.Get(part); isKey && part.CanFail() && s.grouping.from.Overlaps(part) {
			return shown
		}
		return nil
	})
}

// freeNames returns the names in some expressions, but for the parameters of their lambdas.
func freeNames(exprs []*dsl.Expr) []*dsl.Expr { return findFree(exprs, isName) }

// findFree is [find] for names or stars, which leaves out the parameters of lambdas.
func findFree(exprs []*dsl.Expr, matches func(*dsl.Expr) bool) (free []*dsl.Expr) {
	for _, e := range find(exprs, func(e *dsl.Expr) bool { return matches(e) || e.Kind == dsl.ExprLambda }) {
		if e.Kind != dsl.ExprLambda {
			free = append(free, e)
			continue
		}
		for _, part := range findFree(e.Args, matches) {
			if !isName(part) || parameterIndex(e, part.Path[0]) < 0 {
				free = append(free, part)
			}
		}
	}
	return free
}
