package bind

import (
	"io/fs"
	"path"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Scope is the names that a query can use. It is a value: adding a source makes a new one.
type Scope struct {
	// Params holds constants, by name in lower case.
	Params map[string]*expr.Expr
	// MarkedDefaults holds what [Scope.Marked] gave for each string that is a parameter's DEFAULT.
	MarkedDefaults map[string]string
	// respelt holds the names that the query has for fields of Go structs: see goNames.
	respelt map[string]string
	// Functions, Aggregates and Reducers are those that a Go program registered, by name in lower case.
	Functions  map[string]*expr.Function
	Aggregates map[string]*aggregate.Function
	Reducers   map[string]*dsl.Code
	// Home, if it is not nil, returns the folder that ~ stands for in a path, or "".
	Home func() string
	// Sandbox, if it is not nil, is where paths lead. A source keeps that of the scope that it was named in.
	Sandbox fs.FS
	binder  *binder           // nil outside a query
	env     *expr.Environment // outside a query, or nil
	outer   *block            // that a subquery stands in
	sources *sourceList
}

// tableName returns the name by which a query knows a table, or "".
func (s Scope) tableName(t *dsl.Table) string {
	switch {
	case t.As.Text != "":
		return t.As.Text
	case t.Query != nil:
		switch query := t.Query.(type) {
		case *dsl.Copy:
			return s.tableName(query.Input.Table)
		case *dsl.CoGroup:
			if query.Partial {
				return s.tableName(query.Inputs[0].Table)
			}
		}
		return ""
	case t.Function != nil:
		return t.Function.Text
	case t.Map != nil && t.Port != "":
		return t.Port
	case t.Map != nil:
		return s.tableName(t.Map.Input.Table)
	case t.Files != nil && len(t.Files.Paths) == 0:
		return ""
	case t.Files == nil:
		if named, err := s.find(t.Source); err == nil {
			return named.Name.Text
		}
		return ""
	}
	text, _ := s.Text(t.Files.Paths[0]) // it was checked when the files were opened
	name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(files.Shown(text), `\`, "/")), ".")
	return name
}

// Text returns a path or an option's value.
func (s Scope) Text(value *dsl.Expr) (string, error) {
	switch value.Kind {
	case dsl.ExprName, dsl.ExprNumber, dsl.ExprString, dsl.ExprBool, dsl.ExprNull:
		return value.Text, nil
	default:
	}
	param, err := s.Constant(value)
	if err != nil {
		return "", err
	}
	if param.IsNull() {
		return "", diag.Query(value.Span, "a path, option or default cannot be given as NULL")
	}
	return scalar.Text(param.Type, param.Value, 0), nil
}

func (s Scope) param(e *dsl.Expr) (*expr.Expr, error) {
	if value, ok := s.Params[strings.ToLower(e.Text)]; ok {
		return value, nil
	}
	if e.Span.Text() == "?" {
		return nil, diag.Query(e.Span, "this ? is the parameter $%s, which has no value", e.Text).WithHint("give it one, as in -p %s=value", e.Text)
	}
	return nil, diag.Query(e.Span, "the parameter $%s has no value", e.Text).WithHint("give it one, as in -p %s=value", e.Text)
}

func texts(values []*dsl.Expr, textOf func(*dsl.Expr) (string, error)) (texts []string, err error) {
	texts = make([]string, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		texts[i], err = textOf(values[i])
	}
	return texts, err
}

// Spec computes the paths and options of files to write. It returns nil for nil.
func (s Scope) Spec(files *dsl.Files) (*table.Spec, error) {
	if files == nil {
		return nil, nil
	}
	return s.spec(files, s.path)
}

// spec computes each path with pathOf.
func (s Scope) spec(files *dsl.Files, pathOf func(*dsl.Expr) (string, error)) (spec *table.Spec, err error) {
	spec = &table.Spec{Span: files.Span, Sandbox: s.Sandbox}
	if spec.Paths, err = texts(files.Paths, pathOf); err != nil {
		return nil, err
	}
	for _, given := range files.Options {
		textOf := s.Text
		if given.Name.Is("rejects") && len(given.Values) == 1 && given.Values[0].Kind != dsl.ExprName {
			textOf = s.path
		}
		values, err := texts(given.Values, textOf)
		if err != nil {
			return nil, err
		}
		spec.Options = append(spec.Options, option.Option{Name: given.Name.Text, Values: values, Span: given.Span})
	}
	s.expandPaths(spec)
	if files.Fields.HasStar {
		spec.Overrides, err = s.fields(files.Fields.Declared)
	} else {
		spec.Fields, err = s.fields(files.Fields.Declared)
	}
	return spec, err
}

// fields checks declared fields, and fills in the parameters of their defaults.
func (s Scope) fields(declared []dsl.Field) (schema types.Schema, err error) {
	for _, each := range declared {
		field := types.Field{Name: each.Name.Text, Type: each.Type, NotNull: each.NotNull}
		if literal := each.Default; literal != nil {
			if literal.Kind == dsl.ExprCast { // as in DATE '2031-05-04'
				literal = literal.Args[0]
			}
			field.Default = &types.Default{Null: literal.Kind == dsl.ExprNull}
			if field.Default.Text, err = s.Text(literal); err != nil {
				return nil, err
			}
			field.Default.Text = s.environment().WithOffset(field.Default.Text, field.Type)
			if _, fits := scalar.Default(field); !fits || len(literal.Args)+len(literal.Path) > 0 {
				return nil, diag.Query(each.Default.Span, "the DEFAULT of %s is not a constant that fits it", types.Schema{field})
			}
		}
		schema = append(schema, field)
	}
	if schema == nil {
		return nil, nil
	}
	return schema, diag.At(declared[0].Name.Span.To(declared[len(declared)-1].Name.Span), schema.Check())
}
