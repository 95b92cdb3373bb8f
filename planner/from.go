package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/diag"
)

func (s *blockBinder) bindFrom() error {
	var relations []*relation
	for _, join := range s.syntax.From {
		r, err := s.query.relation(s.Scope, join.Table, relations)
		if err != nil {
			return err
		}
		relations = append(relations, r)
	}
	s.agreeOnKeyTypes(relations)
	for i, r := range relations {
		if i == 0 {
			s.node = r.node
			s.addRelation(r, 0)
		} else if err := s.bindJoin(s.syntax.From[i], r); err != nil {
			return err
		}
	}
	return nil
}

// addRelation makes a relation's names visible. Its columns start at offset among those of node.
func (s *blockBinder) addRelation(r *relation, offset int) {
	for i := range r.values {
		if r.values[i].Expr = shifted(r.values[i].Expr, offset); i < r.fields {
			s.visible = append(s.visible, visible{r.values[i], r})
		}
	}
	s.relations = append(s.relations, r)
}

// agreeOnKeyTypes reads two fields as strings if a join equates them and they were inferred from text
// as types that do not compare.
func (s *blockBinder) agreeOnKeyTypes(relations []*relation) {
	field := func(among []*relation, path []dsl.Name) (*relation, int) {
		for _, r := range among {
			if name := path[len(path)-1]; r.has(name) && (len(path) == 1 || len(path) == 2 && path[0].Is(r.name)) {
				return r, r.inferredField(name.Text)
			}
		}
		return nil, -1
	}
	agree := func(a *relation, i int, b *relation, j int) {
		if i < 0 || j < 0 || a == b {
			return
		}
		if _, ok := expr.Common(a.values[i].Type, b.values[j].Type); !ok {
			a.readAsText(i)
			b.readAsText(j)
		}
	}
	conditions := []*dsl.Expr{s.syntax.Where}
	for k, join := range s.syntax.From {
		for _, name := range join.Using {
			a, i := field(relations[:k], []dsl.Name{name})
			agree(a, i, relations[k], relations[k].inferredField(name.Text))
		}
		conditions = append(conditions, join.On)
	}
	for _, e := range find(conditions, func(e *dsl.Expr) bool { return e.Kind == dsl.ExprCall && e.Text == "=" }) {
		if len(e.Args) == 2 && e.Args[0].Kind == dsl.ExprName && e.Args[1].Kind == dsl.ExprName {
			a, i := field(relations, e.Args[0].Path)
			b, j := field(relations, e.Args[1].Path)
			agree(a, i, b, j)
		}
	}
}

func newJoin(kind dsl.JoinKind, left, right Node, condition *expr.Expr) *Join {
	columns := left.Columns()
	if kind != dsl.Semi && kind != dsl.Anti {
		columns = slices.Concat(columns, right.Columns())
	}
	return &Join{Kind: kind, Left: left, Right: right, Condition: condition, Computed: passing(columns)}
}

func (s *blockBinder) bindJoin(join dsl.Join, r *relation) (err error) {
	left, lefts := s.node, slices.Clone(s.visible)
	s.addRelation(r, len(left.Columns()))
	s.clause = "ON"
	condition, err := s.condition(s, join.On)
	if err == nil && join.Using != nil {
		condition, err = s.bindUsing(join, r, len(lefts))
	}
	if err != nil {
		return err
	}
	if join.Kind == dsl.Semi || join.Kind == dsl.Anti {
		s.relations, s.visible = s.relations[:len(s.relations)-1], lefts
	}
	if s.node = newJoin(join.Kind, left, r.node, condition); join.AsOf {
		s.node, err = asOf(s.node.(*Join))
	}
	return diag.At(join.Table.Span, err)
}

// bindUsing equates the named fields, and leaves one visible column for each pair.
func (s *blockBinder) bindUsing(join dsl.Join, r *relation, lefts int) (*expr.Expr, error) {
	var b expr.Builder
	var conditions []*expr.Expr
	for n, name := range join.Using {
		named := func(v visible) bool { return name.Is(v.name) }
		i, j := slices.IndexFunc(s.visible[:lefts], named), slices.IndexFunc(s.visible[lefts:], named)
		switch matches := slices.DeleteFunc(slices.Clone(s.visible[:lefts]), func(v visible) bool { return !named(v) }); {
		case i < 0:
			return nil, noSuchField(name, s.relations[:len(s.relations)-1]...)
		case j < 0:
			return nil, noSuchField(name, r)
		case len(matches) > 1:
			return nil, ambiguous(name, matches)
		}
		left, right, operator := &s.visible[i], s.visible[lefts+j], "="
		if join.AsOf && n == len(join.Using)-1 {
			operator = ">="
		}
		conditions = append(conditions, b.Call(operator, left.Expr, right.Expr))
		switch join.Kind {
		case dsl.Right:
			left.Expr = right.Expr
		case dsl.Full:
			left.Expr = b.Call("coalesce", left.Expr, right.Expr)
		default:
		}
		if left.owner, s.visible = nil, slices.Delete(s.visible, lefts+j, lefts+j+1); b.Err != nil {
			return nil, diag.At(name.Span, b.Err)
		}
	}
	return expr.All(conditions), nil
}

// sides reports whether e reads columns of a join's left, which has the given width, and of its right.
func sides(e *expr.Expr, width int) (left, right bool) {
	e.Columns(func(index int) { left, right = left || index < width, right || index >= width })
	return left, right
}

// across splits a comparison of a value of the left with one of the right. The right's reads its own
// columns, and the operator is as if the left stood first.
func across(e *expr.Expr, width int) (left, right *expr.Expr, operator string) {
	mirrored, isComparison := map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}[e.Name]
	if e.Op != expr.OpCall || !isComparison {
		return nil, nil, ""
	}
	firstLeft, firstRight := sides(e.Args[0], width)
	secondLeft, secondRight := sides(e.Args[1], width)
	switch {
	case firstLeft && !firstRight && secondRight && !secondLeft:
		return e.Args[0], shifted(e.Args[1], -width), e.Name
	case secondLeft && !secondRight && firstRight && !firstLeft:
		return e.Args[1], shifted(e.Args[0], -width), mirrored
	}
	return nil, nil, ""
}
