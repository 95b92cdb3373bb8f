package planner

import (
	"path"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Catalog opens the files that a query names.
type Catalog interface {
	// Open is given the same files for every use of one source.
	Open(files *dsl.Files, spec table.Spec) (table.Table, error)
}

// Scope is the names that a query can use. It is a value: adding a source makes a new one.
type Scope struct {
	// Params holds constants, by name in lower case.
	Params  map[string]*expr.Expr
	sources *source
}

// source is a named table, with the scope that it was named in. It cannot see itself or later ones.
type source struct {
	*dsl.Source
	scope Scope
}

// With returns the scope with a source added, which hides any other of its name.
func (s Scope) With(added *dsl.Source) Scope {
	s.sources = &source{added, s}
	return s
}

// Sources returns the sources that can be used, oldest first.
func (s Scope) Sources() []*dsl.Source {
	var all []*dsl.Source
	seen := map[string]bool{}
	for each := s.sources; each != nil; each = each.scope.sources {
		if name := strings.ToLower(each.Name.Text); !seen[name] {
			all, seen[name] = append(all, each.Source), true
		}
	}
	slices.Reverse(all)
	return all
}

func (s Scope) find(name dsl.Name) (*source, error) {
	for each := s.sources; each != nil; each = each.scope.sources {
		if name.Is(each.Name.Text) {
			return each, nil
		}
	}
	var names []string
	for _, each := range s.Sources() {
		names = append(names, each.Name.Text)
	}
	err := diag.Query(name.Span, "there is no source %s", name.Text)
	return nil, err.WithHint("declare it with SOURCE, or write a path in 'single quotes'").Suggest(name.Text, names)
}

// maxTables bounds the tables of a query. Sources that each use another twice double them.
const maxTables = 10_000

// binder holds what is shared by all the parts of one query.
type binder struct {
	catalog Catalog
	census  bool
	tables  int
	depth   int
}

// Bind plans a query. With census, each co-group also counts its inputs' rows in every group.
func Bind(catalog Catalog, scope Scope, query dsl.Query, census bool) (*Plan, error) {
	plan, err := (&binder{catalog: catalog, census: census}).query(scope, query)
	if err != nil {
		return nil, err
	}
	return plan, rewrite(plan)
}

// Describe returns the fields of a table.
func Describe(catalog Catalog, scope Scope, t *dsl.Table) (tuple.Schema, error) {
	node, err := (&binder{catalog: catalog}).table(scope, t)
	if err != nil {
		return nil, err
	}
	return table.Schema(node.Columns()), rewrite(&Plan{Root: node})
}

func (b *binder) query(scope Scope, query dsl.Query) (*Plan, error) {
	node, err := b.coGroup(scope, query.(*dsl.CoGroup))
	if err != nil {
		return nil, err
	}
	return &Plan{Root: node, Outputs: node.Outputs}, nil
}

func (b *binder) table(scope Scope, t *dsl.Table) (Node, error) {
	b.tables, b.depth = b.tables+1, b.depth+1
	defer func() { b.depth-- }()
	switch {
	case b.tables > maxTables:
		return nil, diag.Query(t.Span, "the query is too large: written out in full it has over %d tables", maxTables)
	case b.depth > 2*dsl.MaxNesting: // a source is two levels: its name and its table
		return nil, diag.Query(t.Span, "sources nest deeper than the limit of %d levels", dsl.MaxNesting)
	case t.Files != nil:
		return b.scan(scope, t.Files)
	case t.Query != nil:
		return b.subquery(scope, t)
	}
	named, err := scope.find(t.Source)
	if err != nil {
		return nil, err
	}
	return b.table(named.scope, named.Table)
}

func (b *binder) scan(scope Scope, files *dsl.Files) (Node, error) {
	spec, err := scope.spec(files)
	if err != nil {
		return nil, err
	}
	opened, err := b.catalog.Open(files, *spec)
	if err != nil {
		return nil, err
	}
	info := opened.Info()
	return &Scan{Table: opened, Fields: slices.Clone(info.Columns), SortedBy: slices.Clone(info.SortedBy)}, nil
}

func (b *binder) subquery(scope Scope, t *dsl.Table) (Node, error) {
	plan, err := b.query(scope, t.Query)
	if err != nil {
		return nil, err
	}
	for _, output := range plan.Outputs {
		if output.Target != nil {
			return nil, diag.Query(output.Target.Span, "a query that is used as a table cannot have INTO").
				WithHint("write the file in a statement of its own")
		}
	}
	columns := plan.Root.Columns()
	for i, name := range tuple.DistinctNames(table.Schema(columns).Names()) {
		columns[i].Name = name
	}
	return plan.Root, nil
}

// tableName returns the name by which a query knows a table, or "".
func (s Scope) tableName(t *dsl.Table) string {
	switch {
	case t.As.Text != "":
		return t.As.Text
	case t.Files == nil:
		if named, err := s.find(t.Source); err == nil {
			return named.Name.Text
		}
		return ""
	}
	text, _ := s.Text(t.Files.Paths[0]) // it was checked when the files were opened
	name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(text, `\`, "/")), ".")
	return name
}

// Text returns a path or an option's value.
func (s Scope) Text(value *dsl.Expr) (string, error) {
	if value.Kind != dsl.ExprParam {
		return value.Text, nil
	}
	param, err := s.param(value)
	if err != nil {
		return "", err
	}
	if param.IsNull() {
		return "", diag.Query(value.Span, "the parameter $%s is NULL", value.Text)
	}
	return string(new(scalar.Spelling).Append(nil, param.Type, param.Value, 0)), nil
}

func (s Scope) param(e *dsl.Expr) (*expr.Expr, error) {
	if value, ok := s.Params[strings.ToLower(e.Text)]; ok {
		return value, nil
	}
	return nil, diag.Query(e.Span, "the parameter $%s has no value", e.Text).WithHint("give it one, as in -p %s=value", e.Text)
}

func (s Scope) texts(values []*dsl.Expr) (texts []string, err error) {
	texts = make([]string, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		texts[i], err = s.Text(values[i])
	}
	return texts, err
}

// spec fills in the parameters of files. It returns nil for nil.
func (s Scope) spec(files *dsl.Files) (spec *table.Spec, err error) {
	if files == nil {
		return nil, nil
	}
	spec = &table.Spec{Span: files.Span}
	if spec.Paths, err = s.texts(files.Paths); err != nil {
		return nil, err
	}
	for _, given := range files.Options {
		values, err := s.texts(given.Values)
		if err != nil {
			return nil, err
		}
		spec.Options = append(spec.Options, option.Option{Name: given.Name.Text, Values: values, Span: given.Span})
	}
	spec.Fields, err = s.Fields(files.Fields)
	return spec, err
}

// Fields checks declared fields and computes their defaults.
func (s Scope) Fields(declared []dsl.Field) (schema tuple.Schema, err error) {
	if len(declared) > tuple.MaxFields {
		return nil, tooManyColumns(declared[tuple.MaxFields].Name.Span)
	}
	seen := map[string]bool{}
	for _, each := range declared {
		name := strings.ToLower(each.Name.Text)
		if seen[name] {
			return nil, diag.Query(each.Name.Span, "the field %s is declared twice", each.Name.Text)
		}
		field := tuple.Field{Name: each.Name.Text, Type: each.Type, NotNull: each.NotNull}
		if each.Default != nil {
			if field.Default, err = s.fieldDefault(field, each.Default); err != nil {
				return nil, diag.At(each.Default.Span, err)
			}
		}
		schema, seen[name] = append(schema, field), true
	}
	return schema, nil
}

func (s Scope) fieldDefault(field tuple.Field, literal *dsl.Expr) (*vector.Vector, error) {
	if literal.Kind == dsl.ExprNumber { // as text it is read exactly, or refused
		literal = &dsl.Expr{Kind: dsl.ExprString, Text: literal.Text}
	}
	value, err := s.constant(literal)
	if err == nil {
		value, err = expr.Coerce(value, field.Type)
	}
	if err != nil {
		return nil, err
	}
	if value = expr.Fold(value); value.Op != expr.OpConstant || value.IsNull() && field.NotNull {
		return nil, diag.New(diag.ErrQuery, "the DEFAULT does not fit the field %s", tuple.Schema{field})
	}
	return value.Value, nil
}

func tooManyColumns(span diag.Span) error {
	return diag.Query(span, "there are more columns than the limit of %d", tuple.MaxFields)
}
