package bind

import (
	"errors"
	"maps"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// A query may call the field UserID of a Go struct user_id. That is tried only once the name has been found nowhere
// else: the field is renamed, and the query is bound again. So a name that is spelt outright always wins.

// missingField is a [table.ErrNoField] that tells the name.
type missingField string

func (missingField) Error() string        { return table.ErrNoField.Error() }
func (missingField) Is(target error) bool { return target == table.ErrNoField }

// goNames is the fields of the Go structs that a query reads, and how it spells them.
type goNames struct {
	fields  types.Schema
	respelt map[string]string
}

// of returns the name by which the query knows a field of a table.
func (g *goNames) of(info *table.Info, field string) string {
	if !info.GoNames {
		return field
	}
	if name, ok := g.respelt[field]; ok {
		return name
	}
	if !slices.ContainsFunc(g.fields, func(known types.Field) bool { return known.Name == field }) {
		g.fields = append(g.fields, types.Field{Name: field})
	}
	return field
}

// spelledBy returns the field that a name is another spelling of, unless that has been renamed.
func (g *goNames) spelledBy(name string) (field string, ok bool) {
	i := g.fields.Find(name, nil)
	if i < 0 || g.fields.Index(name) >= 0 {
		return "", false
	}
	_, isRespelt := g.respelt[g.fields[i].Name]
	return g.fields[i].Name, !isRespelt
}

// respell returns the spellings with that of the field that a failure to bind was meant to name, or nil if there is none.
func (g *goNames) respell(failure error) map[string]string {
	name, isMissing := errors.AsType[missingField](failure)
	field, ok := g.spelledBy(string(name))
	if !isMissing || !ok {
		return nil
	}
	respelt := map[string]string{field: string(name)}
	maps.Copy(respelt, g.respelt)
	return respelt
}

// selectsGoField reports whether a name is a whole column of the block, and spells a field of a Go struct in it. In
// x IN (SELECT user_id FROM structs), a user_id of the query around it cannot be meant.
func (s *block) selectsGoField(name *dsl.Name) bool {
	isName := func(item selectItem) bool { return len(item.Expr.Path) == 1 && &item.Expr.Path[0] == name }
	field, ok := s.binder.goNames.spelledBy(name.Text)
	return ok && slices.ContainsFunc(s.items, isName) && s.findVisible(dsl.Name{Text: field}) != nil
}
