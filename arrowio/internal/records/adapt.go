package records

import (
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Matcher finds a scan's fields among the typed columns of each file. That is how a schema evolves:
// other columns are skipped, missing ones are their default or NULL, and numbers widen.
type Matcher struct {
	Inputs *format.Inputs
	All    types.Schema // the table's fields
	Wanted types.Schema
	// MayDefer is set if deferred columns that need no change or check are to stay so.
	MayDefer bool
	// Guessed is set if some files were not looked at for the fields, and Star if the query wants all that there are.
	Guessed, Star bool
}

// Match is a scan's fields in one file.
type Match struct {
	// Columns are those of the file that are needed.
	Columns []int
	fields  []matchedField
}

// matchedField is how a field comes of a file's columns.
type matchedField struct {
	*types.Field
	// column is the place in Columns of the one that it reads, if any.
	column int
	stored *types.Type
	// value is nil if the column is passed on as it is. changed is true where a cast changed a value, or is nil.
	value, changed *expr.Expr
}

// Match looks at the columns of the named file.
func (m *Matcher) Match(file string, columns types.Schema) (*Match, error) {
	index := make(map[string]int, len(columns))
	names := types.DistinctNames(columns.Names())
	for i, name := range names {
		index[strings.ToLower(name)] = i
	}
	for i := 0; i < len(columns) && m.Guessed && m.Star; i++ {
		if name := columns[i].Name; (i >= len(m.All) || m.All[i].Name != name) && m.All.Index(name) < 0 {
			return nil, format.LateField(file, name)
		}
	}
	match := &Match{fields: make([]matchedField, len(m.Wanted))}
	for j, field := range m.Wanted {
		matched := &match.fields[j]
		*matched = matchedField{Field: &m.Wanted[j], column: len(match.Columns)}
		i, found := index[strings.ToLower(field.Name)]
		if !found {
			i, found = index[strings.ToLower(format.NameAmong(names, field.Name, m.Inputs.Declared))]
		}
		var source *expr.Expr
		if found {
			match.Columns = append(match.Columns, i)
			matched.stored = &columns[i].Type
			if m.MayDefer && !field.NotNull && columns[i].Type.Equal(field.Type) {
				continue
			}
			source = expr.Column(matched.column, field.Name, columns[i].Type)
		} else {
			if field.Default == nil && !field.NotNull {
				m.Inputs.NoteMissing(file, field.Name)
			}
			value, _ := scalar.Default(field) // the planner has checked it
			source = expr.Constant(field.Type, value)
		}
		if err := m.convert(matched, source, diag.Place{File: file}); err != nil {
			return nil, err
		}
	}
	return match, nil
}

// convert gives a field the expressions that make its values of the source's.
func (m *Matcher) convert(field *matchedField, source *expr.Expr, place diag.Place) error {
	if common, ok := expr.Common(source.Type, field.Type); m.Guessed && ok && !common.Equal(field.Type) && !m.Inputs.Declares(field.Name) {
		err := diag.Data(place, "the field %s is of type %s here, but of type %s in the files that were looked at first", field.Name, source.Type, field.Type)
		err.Provisional = true
		return err.WithHint("declare it as %s", common)
	}
	converted, changed, err := expr.Exactly(source, field.Type)
	if err != nil && source.Type.Kind == types.KindString { // as which a column with no values is stored
		converted = expr.Null(field.Type)
		changed, err = expr.Call("is distinct from", source, expr.Null(source.Type))
	}
	if err != nil {
		return diag.Data(place, "the field %s is of type %s here, which cannot be read as %s", field.Name, source.Type, field.Type).
			WithHint("declare it as it is, and CAST it")
	}
	environment := expr.Environment{Zone: m.Inputs.Zone}
	field.value, field.changed = environment.Resolve(converted), environment.Resolve(changed)
	return nil
}

// HasChecks reports whether a row may be refused as it is adapted.
func (m *Match) HasChecks() bool {
	return slices.ContainsFunc(m.fields, func(field matchedField) bool {
		return field.NotNull || field.changed != nil || field.value != nil && field.value.CanFail()
	})
}

// Adapter turns a file's columns into a scan's fields. It is one worker's.
type Adapter struct {
	match           *Match
	values, changed []*expr.Evaluator // by field, and nil where it has no such expression
	// In takes the columns of the match.
	In    vector.Batch
	out   vector.Batch
	first diag.Place
}

// Use readies the adapter for a file.
func (a *Adapter) Use(match *Match) {
	if a.match == match {
		return
	}
	n := len(match.fields)
	a.match = match
	a.values = make([]*expr.Evaluator, n)
	a.changed = make([]*expr.Evaluator, n)
	for i, field := range match.fields {
		if field.value != nil {
			a.values[i] = expr.NewEvaluator(field.value)
		}
		if field.changed != nil {
			a.changed[i] = expr.NewEvaluator(field.changed)
		}
	}
	for len(a.In.Columns) < len(match.Columns) {
		a.In.Columns = append(a.In.Columns, new(vector.Vector))
	}
	a.In.Columns = a.In.Columns[:len(match.Columns)]
	a.out.Columns = make([]*vector.Vector, n)
	a.out.Origin = func(row int) diag.Place { return diag.Place{File: a.first.File, Row: a.first.Row + int64(row)} }
}

// Adapt returns the rows of In. firstRow is the number of the first in its file, from 0.
func (a *Adapter) Adapt(file string, firstRow int64, position uint64) (_ *vector.Batch, err error) {
	in, out := (*expr.Batch)(&a.In), &a.out
	out.Len = a.In.Len
	out.Position = position
	a.first = diag.Place{File: file, Row: firstRow + 1}
	for i, field := range a.match.fields {
		if a.values[i] == nil {
			out.Columns[i] = in.Columns[field.column]
			continue
		}
		if out.Columns[i], err = a.values[i].Eval(in, nil); err != nil {
			return nil, err
		}
		if a.changed[i] != nil {
			rows, err := a.changed[i].Select(in)
			if err != nil {
				return nil, err
			}
			if len(rows) > 0 {
				value, _ := in.Column(field.column, rows[:1], new(vector.Vector)) // it has been read before
				return nil, diag.Data(out.Place(int(rows[0])), "the field %s has %s, which is not of type %s",
					field.Name, scalar.Show(*field.stored, value, 0), field.Type).WithHint("declare it as %s", *field.stored)
			}
		}
		for row := 0; row < out.Len && field.NotNull && out.Columns[i].HasNulls(); row++ {
			if out.Columns[i].IsNull(row) {
				return nil, table.NoValue(out.Place(row), field.Name)
			}
		}
	}
	return out, nil
}
