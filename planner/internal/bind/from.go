package bind

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner/internal/logical"
)

func (s *block) bindFrom(joins []dsl.Join) (err error) {
	// Files are opened first, since the types of their keys may still change.
	opened := make([]*relation, len(joins))
	for i, join := range joins {
		if join.Table.Files != nil || join.Table.Source.Text != "" {
			if opened[i], err = s.binder.relation(s.Scope, join.Table, nil); err != nil {
				return err
			}
		}
	}
	if err := s.agreeOnKeyTypes(joins, opened); err != nil {
		return err
	}
	for i, join := range joins {
		right, err := s.fromItem(join.Table, opened[i])
		if err != nil {
			return err
		}
		for _, r := range right.relations {
			if err := checkNameIsFree(r, s.relations); err != nil {
				return err
			}
		}
		if i == 0 {
			s.node = right.node
			s.relations = right.relations
			s.visible = right.visible
		} else if err := s.bindJoin(join, right); err != nil {
			return diag.At(join.Table.Span, err)
		}
	}
	return nil
}

// fromItem returns a table, or the tables of a join in parentheses. It may read those before it, as LATERAL says.
func (s *block) fromItem(t *dsl.Table, opened *relation) (_ *block, err error) {
	lateral := s.Scope
	lateral.outer = s
	s.clause = "FROM"
	if t.Joins != nil && t.As.Text == "" {
		nested := newBlock(lateral, nil)
		return nested, nested.bindFrom(t.Joins)
	}
	if opened == nil {
		if opened, err = s.binder.relation(lateral, t, nil); err != nil {
			return nil, err
		}
	}
	if len(s.syntax.From) != 1 || s.outer != nil {
		opened.qualify()
	}
	return newBlock(lateral, opened), nil
}

// addRelation makes a relation's names visible.
func (s *block) addRelation(r *relation) {
	for _, v := range r.values[:r.fields] {
		s.visible = append(s.visible, visible{v, r})
	}
	s.relations = append(s.relations, r)
}

// agreeOnKeyTypes settles the fields that a join equates, if both were inferred from text. Some of relations may be nil.
func (s *block) agreeOnKeyTypes(joins []dsl.Join, relations []*relation) (err error) {
	field := func(among []*relation, path []dsl.Name) (*relation, int) {
		for _, r := range among {
			if name := path[len(path)-1]; r != nil && r.has(name) && (len(path) == 1 || len(path) == 2 && path[0].Is(r.name)) {
				return r, r.inferredField(name.Text)
			}
		}
		return nil, -1
	}
	agree := func(lefts []*relation, leftPath []dsl.Name, rights []*relation, rightPath []dsl.Name) {
		a, i := field(lefts, leftPath)
		b, j := field(rights, rightPath)
		if i >= 0 && j >= 0 && a != b && err == nil {
			err = s.binder.unifyKeyTypes(inferredKey{a, i}, inferredKey{b, j})
		}
	}
	conditions := []*dsl.Expr{s.syntax.Where}
	for k, join := range joins {
		names := join.Using
		if join.Natural && relations[k] != nil {
			names = logical.Each(relations[k].values, func(v value) dsl.Name { return dsl.Name{Text: v.name} })
		}
		for i := range names {
			agree(relations[:k], names[i:i+1], relations[k:k+1], names[i:i+1])
		}
		conditions = append(conditions, join.On)
	}
	for _, e := range find(conditions, func(e *dsl.Expr) bool { return e.Kind == dsl.ExprCall && e.Text == "=" }) {
		if len(e.Args) == 2 && isName(e.Args[0]) && isName(e.Args[1]) {
			agree(relations, e.Args[0].Path, relations, e.Args[1].Path)
		}
	}
	return err
}

func (s *block) bindJoin(syntax dsl.Join, right *block) (err error) {
	relations := s.relations
	lefts := slices.Clone(s.visible)
	s.relations = slices.Concat(relations, right.relations)
	s.visible = append(s.visible, right.visible...)
	join := &logical.Join{Kind: logical.JoinKind(syntax.Kind), Left: s.node, Right: right.node}
	if free := logical.FreeColumns(right.node); free != nil {
		join.Dependent = slices.ContainsFunc(free, logical.SetOf(s.node.Columns()...).Has)
	}
	isLateral := join.Dependent
	if syntax.Kind == dsl.Right && !syntax.AsOf {
		join.Kind = logical.Left
		join.Left, join.Right = join.Right, join.Left
	}
	s.node = join
	switch {
	case syntax.Natural || syntax.Using != nil:
		join.Conditions, err = s.bindUsing(syntax, len(relations), len(lefts))
	case syntax.Kind == dsl.Inner && !syntax.AsOf && find([]*dsl.Expr{syntax.On}, func(e *dsl.Expr) bool { return e.Query != nil }) != nil:
		return s.filter("ON", syntax.On)
	default:
		var condition *expr.Expr
		s.clause = "ON"
		s.on = join
		condition, err = s.condition(s, syntax.On)
		s.on = nil
		join.Conditions = condition.Conjuncts()
	}
	switch {
	case err != nil:
		return err
	case isLateral && syntax.Kind == dsl.Right, join.Dependent && (syntax.Kind == dsl.Full || syntax.AsOf):
		return diag.New(diag.ErrQuery, "a subquery cannot read both sides of a RIGHT, FULL or ASOF JOIN")
	case syntax.Kind == dsl.Semi || syntax.Kind == dsl.Anti:
		s.relations = relations
		s.visible = lefts
	}
	if !syntax.AsOf {
		return nil
	}
	node, renamed, err := s.binder.asOf(join, syntax.Kind)
	s.node = node
	for _, r := range s.relations {
		r.values = substituted(r.values, renamed)
	}
	for i := range s.visible {
		s.visible[i].Expr = renamed.In(s.visible[i].Expr)
	}
	return err
}

// bindUsing equates the named fields, and leaves one visible column for each pair. So many relations and columns are the left's.
func (s *block) bindUsing(join dsl.Join, relations, lefts int) (conditions []*expr.Expr, err error) {
	names := join.Using
	for i := 0; i < lefts && join.Natural; i++ {
		if name := (dsl.Name{Text: s.visible[i].name, Span: join.Table.Span}); slices.ContainsFunc(s.visible[lefts:], named(name)) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, diag.New(diag.ErrQuery, "the sides of this NATURAL JOIN have no name in common").WithHint("for every pair of rows, write CROSS JOIN")
	}
	var b expr.Builder
	for n, name := range names {
		i, leftErr := onlyMatch(name, s.visible[:lefts], s.relations[:relations])
		j, rightErr := onlyMatch(name, s.visible[lefts:], s.relations[relations:])
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return nil, err
		}
		left := &s.visible[i]
		right := s.visible[lefts+j]
		operator := "="
		if join.AsOf && n == len(names)-1 {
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
		left.owner = nil
		s.visible = slices.Delete(s.visible, lefts+j, lefts+j+1)
		if b.Err != nil {
			return nil, diag.At(name.Span, b.Err)
		}
	}
	return conditions, nil
}

func named(name dsl.Name) func(visible) bool { return func(v visible) bool { return name.Is(v.name) } }

func onlyMatch(name dsl.Name, among []visible, relations []*relation) (int, error) {
	matches := slices.DeleteFunc(slices.Clone(among), func(v visible) bool { return !name.Is(v.name) })
	switch len(matches) {
	case 0:
		return 0, noSuchField(name, relations...)
	case 1:
		return slices.IndexFunc(among, named(name)), nil
	}
	return 0, ambiguous(name, matches)
}
