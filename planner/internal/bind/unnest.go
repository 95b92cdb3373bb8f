package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// bindUnnest makes a row of each element. Several lists go side by side, and the shorter ones are padded with NULL.
func (s *block) bindUnnest(late []*dsl.Expr) error {
	s.clause = "unnest"
	calls := find(late, isUnnest)
	var lists []*expr.Expr
	indexes := make([]int, len(calls)) // among lists
	for i, call := range calls {
		list, err := s.unnested(call)
		if err != nil {
			return diag.At(call.Span, err)
		}
		if indexes[i] = slices.IndexFunc(lists, list.Equal); indexes[i] < 0 {
			indexes[i] = len(lists)
			lists = append(lists, list)
		}
	}
	elements := s.unnestSideBySide(lists)
	for i, call := range calls {
		s.computed[occurrence{call, s.seesGroups()}] = value{Expr: elements[indexes[i]]}
	}
	return nil
}

// unnested returns the list that a call of unnest takes.
func (s *block) unnested(call *dsl.Expr) (*expr.Expr, error) {
	if err := expr.CheckCount(call.Text, len(call.Args), 1, 1); err != nil {
		return nil, unnestDoc.WithUsage(err)
	}
	list, err := s.lifted(call.Args[0])
	if err != nil {
		return nil, err
	}
	return asList(list.Expr)
}

func asList(list *expr.Expr) (*expr.Expr, error) {
	if list.Type.Kind == types.KindNull {
		return expr.Cast(list, types.ListOf(types.Null), false)
	}
	if _, isList := list.Type.Element(); isList {
		return list, nil
	}
	err := diag.New(diag.ErrQuery, "unnest needs a list, not %s", expr.Article(list.Type))
	if _, isStruct := list.Type.Members(); isStruct {
		return nil, err.WithHint("s.* gives the members of a struct s")
	}
	if list.Type.Kind == types.KindJSON {
		return nil, err.WithHint("j -> '$[*]' makes one from a JSON array")
	}
	if list.Type.Kind == types.KindString {
		return nil, err.WithHint("split makes one from a string")
	}
	return nil, err
}

// unnest makes a row of each element of a list, and returns their column.
func (s *block) unnest(list *expr.Expr) logical.Column {
	t, _ := list.Type.Element()
	element := s.binder.plan.NewColumn("element", t)
	s.node = &logical.Unnest{Input: s.node, List: list, Element: element}
	return element
}

// unnestSideBySide returns the elements of each list.
func (s *block) unnestSideBySide(lists []*expr.Expr) (elements []*expr.Expr) {
	if len(lists) <= 1 {
		return logical.Each(lists, s.unnest)
	}
	zipped := s.unnest(expr.Zip(lists))
	for i := range lists {
		elements = append(elements, expr.MemberAt(zipped, i))
	}
	return elements
}
