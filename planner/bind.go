package planner

import (
	"cmp"
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Catalog opens the files that a query names.
type Catalog interface {
	// Open is given the same files for every use of one source.
	Open(files *dsl.Files, spec table.Spec) (table.Table, error)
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
	subqueries map[*dsl.Expr]*Named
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
	node, err := b.table(named.scope, named.Table)
	if err != nil {
		return nil, err
	}
	return mayReuse(node, &named.named), nil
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

func tooManyColumns(span diag.Span) error {
	return diag.Query(span, "there are more columns than the limit of %d", tuple.MaxFields)
}
