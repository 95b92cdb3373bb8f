package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
)

// visible is a column that * and a bare name can see.
type visible struct {
	value
	owner *relation // nil for a column of USING
}

// aliased returns the result column with the given name, unless that is being bound.
func (s *block) aliased(name dsl.Name) (selectItem, bool) {
	for _, item := range s.items {
		if item.As.Text != "" && name.Is(item.As.Text) && !slices.Contains(s.resolving, item.Expr) {
			return item, true
		}
	}
	return selectItem{}, false
}

// around returns the block that this one is a subquery of, or nil.
func (s *block) around() *block {
	if s.outer == nil || s.outer.binder != s.binder {
		return nil
	}
	return s.outer
}

// knows reports whether a name is one of the block's own.
func (s *block) knows(e *dsl.Expr) bool {
	if i := findRelation(s.relations, e.Path[0]); i >= 0 && len(e.Path) > 1 {
		return s.relations[i].has(e.Path[1])
	}
	_, isAlias := s.aliased(e.Path[0])
	return isAlias || s.findVisible(e.Path[0]) != nil
}

// name resolves a path in the nearest block that knows it.
func (s *block) name(path []dsl.Name) (value, []dsl.Name, error) {
	var relations []*relation
	for each := s; each != nil; each = each.around() {
		if each.knows(&dsl.Expr{Path: path}) {
			return each.ownName(path)
		}
		if each.selectsGoField(&path[0]) {
			return value{}, nil, noSuchField(path[0], each.relations...)
		}
		relations = append(relations, each.relations...)
	}
	if i := findRelation(relations, path[0]); i >= 0 && len(path) > 1 {
		return value{}, nil, noSuchField(path[1], relations[i])
	}
	if len(relations) == 0 {
		return constantResolver{}.name(path)
	}
	return value{}, nil, noSuchPath(path, relations)
}

func (s *block) ownName(path []dsl.Name) (value, []dsl.Name, error) {
	name := path[0]
	if i := findRelation(s.relations, name); i >= 0 && len(path) > 1 {
		return s.relations[i].values[s.relations[i].find(path[1].Text)], path[2:], nil
	}
	matches := s.findVisible(name)
	// A column's alias serves where no field has the name, or where that field is gone after grouping.
	if item, ok := s.aliased(name); ok && (matches == nil || s.isGroupedAway(matches[0].Expr)) {
		v, err := s.bindItem(item)
		return v, path[1:], err
	}
	if len(matches) > 1 {
		return value{}, nil, ambiguous(name, matches)
	}
	return matches[0].value, path[1:], nil
}

func (s *block) isGroupedAway(e *expr.Expr) bool {
	if !s.seesGroups() {
		return false
	}
	_, isKey := s.grouping.shown.Get(e)
	return !isKey
}

func (s *block) findVisible(name dsl.Name) (matches []visible) {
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
