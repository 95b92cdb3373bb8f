package records

import (
	"errors"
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
	Columns  []int
	fields   types.Schema
	exprs    []*expr.Expr // over Columns
	changed  []*expr.Expr // true where a cast changed a value, or nil
	sources  []*expr.Expr
	mayDefer bool
}

// Match looks at the columns of the named file.
func (m *Matcher) Match(file string, columns types.Schema) (*Match, error) {
	match, place := &Match{fields: m.Wanted, mayDefer: m.MayDefer}, diag.Place{File: file}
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
	for _, field := range m.Wanted {
		value, _ := scalar.Default(field) // the planner has checked it
		source := expr.Constant(field.Type, value)
		i, found := index[strings.ToLower(field.Name)]
		if !found {
			i, found = index[strings.ToLower(format.NameAmong(names, field.Name, m.Inputs.Declared))]
		}
		if found {
			source = expr.Column(len(match.Columns), field.Name, columns[i].Type)
			match.Columns = append(match.Columns, i)
		} else if field.Default == nil && !field.NotNull {
			m.Inputs.NoteMissing(file, field.Name)
		}
		if common, ok := expr.Common(source.Type, field.Type); m.Guessed && ok && !common.Equal(field.Type) && !m.Inputs.Declares(field.Name) {
			err := diag.Data(place, "the field %s is of type %s here, but of type %s in the files that were looked at first", field.Name, source.Type, field.Type)
			err.Provisional = true
			return nil, err.WithHint("declare it as %s", common)
		}
		converted, changed, err := expr.Exactly(source, field.Type)
		if err != nil && source.Type.Kind == types.KindString { // as which a column with no values is stored
			converted = expr.Null(field.Type)
			changed, err = expr.Call("is distinct from", source, expr.Null(source.Type))
		}
		if err != nil {
			return nil, diag.Data(place, "the field %s is of type %s here, which cannot be read as %s", field.Name, source.Type, field.Type).
				WithHint("declare it as it is, and CAST it")
		}
		env := expr.Environment{Zone: m.Inputs.Zone}
		converted, changed = env.Resolve(converted), env.Resolve(changed)
		match.sources = append(match.sources, source)
		match.exprs = append(match.exprs, converted)
		match.changed = append(match.changed, changed)
	}
	return match, nil
}

// HasChecks reports whether a row may be refused as it is adapted.
func (m *Match) HasChecks() bool {
	for i, field := range m.fields {
		if field.NotNull || m.changed[i] != nil || m.exprs[i].CanFail() {
			return true
		}
	}
	return false
}

// Adapter turns a file's columns into a scan's fields. It is one worker's.
type Adapter struct {
	match   *Match
	exprs   []*expr.Evaluator // nil where a column is passed on
	changed []*expr.Evaluator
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
	a.match, a.exprs, a.changed = match, make([]*expr.Evaluator, n), make([]*expr.Evaluator, n)
	for i, field := range match.fields {
		if !match.mayDefer || field.NotNull || !match.exprs[i].IsColumn() {
			a.exprs[i] = expr.NewEvaluator(match.exprs[i])
		}
		if match.changed[i] != nil {
			a.changed[i] = expr.NewEvaluator(match.changed[i])
		}
	}
	for len(a.In.Columns) < len(match.Columns) {
		a.In.Columns = append(a.In.Columns, new(vector.Vector))
	}
	a.In.Columns, a.out.Columns = a.In.Columns[:len(match.Columns)], make([]*vector.Vector, n)
	a.out.Origin = func(row int) diag.Place { return diag.Place{File: a.first.File, Row: a.first.Row + int64(row)} }
}

// Adapt returns the rows of In. firstRow is the number of the first in its file, from 0.
func (a *Adapter) Adapt(file string, firstRow int64, position uint64) (_ *vector.Batch, err error) {
	in, out := (*expr.Batch)(&a.In), &a.out
	out.Len = a.In.Len
	out.Position = position
	a.first = diag.Place{File: file, Row: firstRow + 1}
	for i, field := range a.match.fields {
		if a.exprs[i] == nil {
			out.Columns[i] = in.Columns[a.match.exprs[i].Index]
		} else if out.Columns[i], err = a.exprs[i].Eval(in, nil); err != nil {
			return nil, err
		}
		if a.changed[i] != nil {
			if rows, err := a.changed[i].Select(in); err != nil {
				return nil, err
			} else if source := a.match.sources[i]; len(rows) > 0 {
				value, _ := in.Column(source.Index, rows[:1], new(vector.Vector)) // it has been read before
				return nil, diag.Data(out.Place(int(rows[0])), "the field %s has %s, which is not of type %s",
					field.Name, scalar.Show(source.Type, value, 0), field.Type).WithHint("declare it as %s", source.Type)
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

// valueError describes a failure to convert the named field, in rows that start at firstRow.
func valueError(err error, file, field string, firstRow int64) error {
	inRow, ok := errors.AsType[*rowError](err)
	if !ok {
		return err
	}
	return diag.Data(diag.Place{File: file, Row: firstRow + int64(inRow.Row) + 1}, "in the field %s, %s", field, inRow.Reason)
}

// Fields returns the fields of a table whose first file has the given columns.
func Fields(in *format.Inputs, columns types.Schema) (types.Schema, error) {
	if in.Declared != nil {
		return in.Declared, nil
	}
	if len(columns) == 0 || len(columns) > types.MaxFields {
		return nil, diag.Data(diag.Place{File: in.Label}, "a table has from 1 to %d columns, but this has %d", types.MaxFields, len(columns))
	}
	fields := make(types.Schema, len(columns))
	for i, name := range types.DistinctNames(columns.Names()) {
		fields[i] = types.Field{Name: name, Type: columns[i].Type}
	}
	return fields, nil
}
