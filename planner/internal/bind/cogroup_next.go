package bind

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

var nextDoc = &expr.Doc{
	Name: "next", Topic: "Aggregates", Signature: "(x) → x", Help: "in EMIT, x at the next row of its input that has the same key",
}

// next binds a look at the row that an input delivers next.
func (s coGroupResolver) next(call *dsl.Expr) (value, error) {
	if len(call.Args) != 1 || call.Distinct || call.Filter != nil || call.Order != nil || call.IgnoreNulls {
		return value{}, diag.Query(call.Span, "next takes one argument, and no DISTINCT, FILTER or order")
	}
	if s.clause != "" || s.inAggregate {
		return value{}, diag.Query(call.Span, "next can be used only in an EMIT, outside aggregates").
			WithHint("emit it in a co-group of its own, and make that an input of this one")
	}
	input, err := s.lastInputIn(call.Args[0])
	if err != nil {
		return value{}, err
	}
	if input == logical.AtEnd && len(s.inputs) > 1 {
		return value{}, diag.Query(call.Span, "%s names no input, so it is not clear whose next row it reads", diag.Clip(call.Span.Text(), 60))
	}
	input = max(input, 0)
	bound, err := s.bind(nextResolver{s, input}, call.Args[0])
	if err = cmp.Or(err, s.checkAhead(input, call.Span)); err != nil {
		return value{}, err
	}
	read := logical.Read{Input: input, Value: expr.Settled(bound.Expr), IsNext: true}
	return value{Expr: s.node.AddRead(read, "next("+bound.String()+")", read.Value.Type), placeholder: bound.placeholder}, nil
}

// checkAhead refuses to look at an input that can have no row left.
func (s coGroupResolver) checkAhead(input int, span diag.Span) error {
	at := s.input
	r := s.inputs[input]
	if at == logical.AtEnd && s.level != logical.Part {
		return diag.Query(span, "%s is read too late: when a key ends, all its rows have passed", r).
			WithHint("use next in EMIT … FOR EACH %s, or cut the key's rows into groups with SPLIT WHEN", r)
	}
	if at == logical.AtEnd {
		at = s.node.SplitInput
	}
	if input >= at || len(s.node.Common) > 0 {
		return nil
	}
	return diag.Query(span, "%s is read too late: in each group, every row of %s comes before every row of %s", r, r, s.inputs[at]).
		WithHint("to put %s last, use ORDER BY %s; to interleave them, order by a field that both have", r, s.otherSchemaOrder())
}

// nextResolver resolves the names inside next, which are of one input's row.
type nextResolver struct {
	coGroupResolver
	of int // the input
}

func (n nextResolver) name(path []dsl.Name) (value, []dsl.Name, error) {
	if n.variableIndex(path) >= 0 {
		return value{}, nil, diag.Query(path[0].Span, "next reads an input's row, and %s is a variable", path[0].Text)
	}
	ref, err := n.resolve(path)
	r := n.inputs[n.of]
	switch {
	case err != nil:
		return value{}, nil, err
	case ref.input == logical.AtEnd:
		ref.index = r.find(path[0].Text)
	case ref.input != n.of:
		return value{}, nil, diag.Query(path[0].Span, "next reads the row of one input, but this names %s and %s", n.inputs[ref.input], r)
	}
	return r.values[ref.index], ref.members, nil
}

func (n nextResolver) overRows(call *dsl.Expr) (value, error) {
	if call.Kind == dsl.ExprSubquery {
		return n.uncorrelated(call)
	}
	return value{}, diag.Query(call.Span, "next reads one row, so it cannot hold %s", describe(call))
}

func isNext(e *dsl.Expr) bool { return e.Kind == dsl.ExprCall && blockFunctions[e.Text] == nextDoc }
