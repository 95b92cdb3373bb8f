package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

func (s *block) expandStars() error {
	for _, column := range s.syntax.Columns {
		if column.Expr.Kind != dsl.ExprStar {
			s.items = append(s.items, selectItem{Column: column})
			continue
		}
		values, err := s.star(column.Expr)
		if err == nil {
			values, err = excluding(values, column.Exclude)
		}
		var replaced map[int]dsl.Column
		if err == nil {
			replaced, err = replacing(values, column.Replace)
		}
		if err != nil {
			return err
		}
		for i := range values {
			item := selectItem{column, &values[i]}
			if replacement, ok := replaced[i]; ok {
				item = selectItem{Column: replacement}
			}
			s.items = append(s.items, item)
		}
		if len(s.items) > types.MaxFields {
			break
		}
	}
	switch {
	case len(s.items) == 0:
		return diag.Query(s.syntax.Span, "this SELECT has no columns")
	case len(s.items) > types.MaxFields:
		return tooManyColumns(s.syntax.Span)
	}
	return nil
}

func (s *block) star(e *dsl.Expr) (values []value, err error) {
	if len(e.Path) > 0 {
		i := findRelation(s.relations, e.Path[0])
		if i < 0 {
			return membersOf(s, e.Path[0], s.relations)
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

// membersOf returns those of the struct that a name stands for.
func membersOf(names resolver, name dsl.Name, inputs []*relation) (values []value, err error) {
	whole, _, err := names.name([]dsl.Name{name})
	if err != nil {
		return nil, noSuchInput(name, inputs)
	}
	members, isStruct := whole.Type.Members()
	if !isStruct {
		return nil, noSuchInput(name, inputs)
	}
	for i, member := range members {
		values = append(values, value{Expr: expr.MemberAt(whole.Expr, i), name: member.Name})
	}
	return values, nil
}

// excluding returns the values that a star stands for, less those that it excludes.
func excluding(values []value, excluded []dsl.Name) ([]value, error) {
	for _, name := range excluded {
		var names []string
		values = slices.DeleteFunc(values, func(v value) bool {
			names = append(names, v.name)
			return name.Is(v.name)
		})
		if len(values) == len(names) {
			return nil, diag.Query(name.Span, "* has no field %s to exclude", name.Text).SuggestName(name.Text, names)
		}
	}
	return values, nil
}

// replacing returns the columns that a star's REPLACE puts for some of its values, by their indexes.
func replacing(values []value, replacements []dsl.Column) (map[int]dsl.Column, error) {
	names := namesOf(values)
	replaced := map[int]dsl.Column{}
	for _, column := range replacements {
		i := slices.IndexFunc(names, column.As.Is)
		if _, twice := replaced[i]; twice {
			return nil, diag.Query(column.As.Span, "%s is replaced twice", column.As.Text)
		}
		if i < 0 {
			return nil, diag.Query(column.Expr.Span, "* has no field %s to replace", column.As.Text).SuggestName(column.As.Text, names)
		}
		replaced[i] = column
	}
	return replaced, nil
}
