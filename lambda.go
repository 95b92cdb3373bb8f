package pql

import "github.com/pql/pql/dsl"

// Lambda is an argument of a function such as list_filter. Its body reads each parameter as a [Col].
func Lambda(body Expr, parameters ...string) Expr {
	syntax, err := body.syntax()
	return exprOf(dsl.Expr{Kind: dsl.ExprLambda, Path: names(parameters), Args: []*dsl.Expr{syntax}}, err)
}
