package planner

import (
	"cmp"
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
)

// Catalog opens the files that a query names.
type Catalog interface {
	// Open is given the same files for every use of one source.
	Open(files *dsl.Files, spec table.Spec) (table.Table, error)
}

// Scope is the names that a query can use. It is a value: adding a source makes a new one.
type Scope struct {
	// Params holds constants, by name in lower case.
	Params map[string]*expr.Expr
	// Functions and Reducers are those that a Go program registered, by name in lower case.
	Functions map[string]tuple.Function
	Reducers  map[string]*dsl.Code
	binder    *binder      // nil outside a query
	outer     *blockBinder // that a subquery stands in
	sources   *source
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
	catalog    Catalog
	census     bool
	tables     int
	depth      int
	aliasReads int
	scalars    []*Scalar
	hasMapper  bool
	named      []Output
	maps       []*Map
	shared     map[*dsl.Map]*Map // among the inputs of the query being bound
}

// Bind plans a query. With census, each co-group also counts its inputs' rows in every group.
func Bind(catalog Catalog, scope Scope, query dsl.Query, census bool) (*Plan, error) {
	b := &binder{catalog: catalog, census: census}
	plan, err := b.query(scope, query)
	if err != nil {
		return nil, err
	}
	plan.Named, plan.HasMapper, plan.Scalars = b.named, b.hasMapper, b.scalars
	return plan, cmp.Or(b.checkPorts(), rewrite(plan))
}

// Describe returns the fields of a table.
func Describe(catalog Catalog, scope Scope, t *dsl.Table) (tuple.Schema, error) {
	node, err := (&binder{catalog: catalog}).table(scope, t)
	if err != nil {
		return nil, err
	}
	schema := table.Schema(node.Columns())
	return schema, rewrite(&Plan{Root: node})
}

func (b *binder) query(scope Scope, query dsl.Query) (*Plan, error) {
	if coGroup, ok := query.(*dsl.CoGroup); !ok || !coGroup.Partial {
		defer b.shareMaps(ok)()
	}
	scope.binder = b
	switch query := query.(type) {
	case *dsl.Select:
		return b.selection(scope, query)
	case *dsl.CoGroup:
		node, err := b.coGroup(scope, query)
		if err != nil {
			return nil, err
		}
		return &Plan{Root: node, Outputs: node.Outputs, GroupColumns: node.StreamKeys}, nil
	case *dsl.Copy:
		r, err := b.input(scope, query.Input)
		if err != nil {
			return nil, err
		}
		r.star()
		return scope.planOf(r.node, query.Target)
	}
	return nil, diag.New(diag.ErrQuery, "the query is empty")
}

// planOf returns the plan that writes the rows of a node to files, or to the result if that is nil.
func (s Scope) planOf(root Node, files *dsl.Files) (*Plan, error) {
	target, err := s.Spec(files)
	return &Plan{Root: root, Outputs: []Output{{root.Columns(), target}}}, err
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
	case t.Map != nil:
		return b.port(scope, t)
	}
	named, err := scope.find(t.Source)
	if err != nil {
		return nil, err
	}
	return b.table(named.scope, named.Table)
}

func (b *binder) scan(scope Scope, files *dsl.Files) (Node, error) {
	spec, err := scope.Spec(files)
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
	name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(text, `\`, "/")), ".")
	return name
}

// Text returns a path or an option's value.
func (s Scope) Text(value *dsl.Expr) (string, error) {
	if value.Kind != dsl.ExprParam && value.Kind != dsl.ExprValue {
		return value.Text, nil
	}
	param, err := s.constant(value)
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
	return nil, diag.Query(e.Span, "the parameter $%s has no value", e.Text).WithHint("give it one, as in -p %s=value", e.Text)
}

func (s Scope) texts(values []*dsl.Expr) (texts []string, err error) {
	texts = make([]string, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		texts[i], err = s.Text(values[i])
	}
	return texts, err
}

// Spec fills in the parameters of files. It returns nil for nil.
func (s Scope) Spec(files *dsl.Files) (spec *table.Spec, err error) {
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
	spec.Fields, err = s.fields(files.Fields)
	return spec, err
}

// fields checks declared fields, and fills in the parameters of their defaults.
func (s Scope) fields(declared []dsl.Field) (schema tuple.Schema, err error) {
	for _, each := range declared {
		field := tuple.Field{Name: each.Name.Text, Type: each.Type, NotNull: each.NotNull}
		if literal := each.Default; literal != nil {
			if literal.Kind == dsl.ExprCast { // as in DATE '2031-05-04'
				literal = literal.Args[0]
			}
			field.Default = &tuple.Default{Null: literal.Kind == dsl.ExprNull}
			if field.Default.Text, err = s.Text(literal); err != nil {
				return nil, err
			}
			if _, fits := scalar.Default(field); !fits || len(literal.Args)+len(literal.Path) > 0 {
				return nil, diag.Query(each.Default.Span, "the DEFAULT of %s is not a constant that fits it", tuple.Schema{field})
			}
		}
		schema = append(schema, field)
	}
	if schema == nil {
		return nil, nil
	}
	return schema, diag.At(declared[0].Name.Span.To(declared[len(declared)-1].Name.Span), schema.Check())
}

func tooManyColumns(span diag.Span) error {
	return diag.Query(span, "there are more columns than the limit of %d", tuple.MaxFields)
}
