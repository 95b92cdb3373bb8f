package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

type visible struct {
	value
	owner *relation // nil for a column of USING
}

// find returns the parts of some expressions that match, leaving out what is inside those.
func find(exprs []*dsl.Expr, matches func(*dsl.Expr) bool) (found []*dsl.Expr) {
	for _, e := range exprs {
		if e != nil && matches(e) {
			found = append(found, e)
		} else if e != nil {
			found = append(found, find(e.Parts(), matches)...)
		}
	}
	return found
}

func (s *blockBinder) expandStars() error {
	for _, column := range s.syntax.Columns {
		if column.Expr.Kind != dsl.ExprStar {
			s.items = append(s.items, selectItem{Column: column})
			continue
		}
		values, err := s.star(column.Expr)
		if err == nil {
			values, err = excluding(values, column.Exclude)
		}
		if err != nil {
			return err
		}
		for i := range values {
			s.items = append(s.items, selectItem{column, &values[i]})
		}
		if len(s.items) > tuple.MaxFields {
			break
		}
	}
	switch {
	case len(s.items) == 0:
		return diag.Query(s.syntax.Span, "this SELECT has no columns")
	case len(s.items) > tuple.MaxFields:
		return tooManyColumns(s.syntax.Span)
	}
	return nil
}

func (s *blockBinder) star(e *dsl.Expr) (values []value, err error) {
	if len(e.Path) > 0 {
		i := findRelation(s.relations, e.Path[0])
		if i < 0 {
			return nil, noSuchInput(e.Path[0], s.relations)
		}
		return s.relations[i].star(), nil
	}
	for _, r := range s.relations {
		r.star()
	}
	for _, v := range s.visible {
		values = append(values, v.value)
	}
	return values, nil
}

// aliased returns the result column with the given name, unless that is being bound.
func (s *blockBinder) aliased(name dsl.Name) (selectItem, bool) {
	for _, item := range s.items {
		if item.As.Text != "" && name.Is(item.As.Text) && !slices.Contains(s.resolving, item.Expr) {
			return item, true
		}
	}
	return selectItem{}, false
}

func (s *blockBinder) name(path []dsl.Name) (value, []dsl.Name, error) {
	name := path[0]
	if i := findRelation(s.relations, name); i >= 0 && len(path) > 1 {
		r := s.relations[i]
		if !r.has(path[1]) {
			return value{}, nil, noSuchField(path[1], r)
		}
		return r.values[r.find(path[1].Text)], path[2:], nil
	}
	matches := s.lookUp(name)
	// A column's alias serves where no field has the name, or where that field is gone after grouping.
	if item, ok := s.aliased(name); ok && (len(matches) == 0 || s.grouped && !slices.ContainsFunc(s.groupKeys, matches[0].Equal)) {
		v, err := s.bindItem(item)
		return v, path[1:], err
	}
	switch {
	case len(matches) == 1:
		return matches[0].value, path[1:], nil
	case len(matches) > 1:
		return value{}, nil, ambiguous(name, matches)
	}
	for outer := s.outer; outer != nil; outer = outer.outer {
		if len(outer.lookUp(name)) > 0 || findRelation(outer.relations, name) >= 0 {
			return value{}, nil, diag.Query(name.Span, "correlated subqueries are not supported, and %s is of the query around this one", name.Text).
				WithHint("write it as a join")
		}
	}
	if len(s.relations) == 0 {
		return noNames{}.name(path)
	}
	return value{}, nil, noSuchPath(path, s.relations)
}

func (s *blockBinder) lookUp(name dsl.Name) (matches []visible) {
	for _, v := range s.visible {
		if name.Is(v.name) {
			matches = append(matches, v)
		}
	}
	// The aliases that a Go program gave a table are no part of *.
	for _, r := range s.relations {
		if i := r.find(name.Text); i >= r.fields {
			matches = append(matches, visible{r.values[i], r})
		}
	}
	return matches
}

func ambiguous(name dsl.Name, matches []visible) error {
	var choices []string
	for _, match := range matches {
		if match.owner != nil {
			choices = append(choices, match.owner.String()+"."+diag.Name(name.Text))
		}
	}
	return diag.Query(name.Span, "several inputs have a field %s", name.Text).WithHint("say which: %s", diag.List(choices))
}
