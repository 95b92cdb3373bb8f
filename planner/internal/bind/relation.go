package bind

import (
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// relation is a table as a query sees it: its name, and the names in it.
type relation struct {
	name   string
	span   diag.Span
	node   logical.Node
	scan   *logical.Scan  // if its fields are those of a file
	values []value        // its fields, and then any aliases
	fields int            // how many of values are fields
	index  map[string]int // of each value, by its name in lower case
}

func (b *binder) relation(scope Scope, t *dsl.Table, earlier []*relation) (*relation, error) {
	bound, err := b.table(scope, t)
	if err != nil {
		return nil, err
	}
	r := newRelation(scope.tableName(t), t.Span, bound)
	if scan, ok := r.node.(*logical.Scan); ok && slices.EqualFunc(scan.Own, bound.exprs(), (*expr.Expr).Equal) {
		r.scan = scan
	}
	if t.Function != nil && !r.has(dsl.Name{Text: r.name}) { // its name stands for its one column too
		r.add(value{Expr: r.values[0].Expr, name: r.name})
	}
	return r, checkNameIsFree(r, earlier)
}

func checkNameIsFree(r *relation, earlier []*relation) error {
	if findRelation(earlier, dsl.Name{Text: r.name}) >= 0 {
		return diag.Query(r.span, "two inputs are named %s", r.name).WithHint("give one another name with AS")
	}
	return nil
}

func newRelation(name string, span diag.Span, bound rows) *relation {
	r := &relation{name: name, span: span, node: bound.node, fields: len(bound.values), index: make(map[string]int, len(bound.values))}
	for _, v := range bound.values {
		v.Expr = expr.Column(v.Index, diag.Name(v.name), v.Type)
		r.add(v)
	}
	return r
}

// qualify makes plans show the relation's name before those of its fields.
func (r *relation) qualify() {
	for i := 0; i < len(r.values) && r.name != ""; i++ {
		v := &r.values[i]
		v.Expr = expr.Column(v.Index, r.String()+"."+v.Name, v.Type)
	}
}

func (r *relation) add(v value) {
	r.index[strings.ToLower(v.name)] = len(r.values)
	r.values = append(r.values, v)
}

// find returns the index of a name among the values, or -1.
func (r *relation) find(name string) int {
	if i, ok := r.index[strings.ToLower(name)]; ok {
		return i
	}
	return -1
}

func (r *relation) has(name dsl.Name) bool { return r.find(name.Text) >= 0 }

func (r *relation) String() string {
	if r.name == "" {
		return "the subquery"
	}
	return diag.Name(r.name)
}

func findRelation(relations []*relation, name dsl.Name) int {
	return slices.IndexFunc(relations, func(r *relation) bool { return r.name != "" && name.Is(r.name) })
}

func relationNames(relations []*relation) []string {
	var names []string
	for _, r := range relations {
		if r.name != "" {
			names = append(names, r.name)
		}
	}
	return names
}

func noSuchInput(name dsl.Name, relations []*relation) error {
	return diag.Query(name.Span, "there is no input %s", name.Text).WithHint("name an input with AS").SuggestName(name.Text, relationNames(relations))
}

// noSuchField returns the error for a name that none of the relations has.
func noSuchField(name dsl.Name, relations ...*relation) *diag.Error {
	err := diag.Query(name.Span, "no input has a field %s", name.Text)
	if len(relations) == 1 {
		err.Message = relations[0].String() + " has no field " + name.Text
	}
	var names []string
	for _, r := range relations {
		for _, v := range r.values {
			if !slices.Contains(names[:min(len(names), 100)], v.name) { // only the first few are listed
				names = append(names, v.name)
			}
		}
	}
	err.Err = missingField(name.Text)
	err.Provisional = true // JSON keys are sampled
	return err.SuggestName(name.Text, names)
}

// noSuchPath is noSuchField for a path, whose first name may have been meant as an input.
func noSuchPath(path []dsl.Name, relations []*relation) error {
	if len(path) > 1 && diag.Nearest(path[0].Text, relationNames(relations)) != "" {
		return noSuchInput(path[0], relations)
	}
	return noSuchField(path[0], relations...)
}

// star returns all the fields, and tells a scan that none may be missed.
func (r *relation) star() []value {
	if r.scan != nil {
		r.scan.Star = true
	}
	return slices.Clone(r.values[:r.fields])
}

// readAsText makes a field a string. Nothing may have read it yet.
func (r *relation) readAsText(field int) {
	column := expr.Column(r.values[field].Index, r.values[field].Name, types.String)
	r.values[field].Expr = column
	r.scan.Own[field] = column
	r.scan.Fields[field].Type = types.String
	logical.Substitution{column.Index: column}.InNode(r.scan)
}

// inferredField returns the index of the named field if its type was inferred from text, or -1.
func (r *relation) inferredField(name string) int {
	if i := r.find(name); r.scan != nil && i >= 0 && i < r.fields && r.scan.Fields[i].FromText {
		return i
	}
	return -1
}

// inferredKey is a field whose type was inferred from text.
type inferredKey struct {
	*relation
	field int
}

// unifyKeyTypes reads some keys as strings if their types do not compare. Keys that meet as text must be spelt alike.
func (b *binder) unifyKeyTypes(keys ...inferredKey) error {
	common := types.Null
	meet := true
	var near []table.Column
	for _, key := range keys {
		if meet {
			common, meet = expr.Common(common, key.values[key.field].Type)
		}
		near = append(near, key.scan.Fields[key.field])
	}
	for i := 0; i < len(keys) && !meet; i++ {
		keys[i].readAsText(keys[i].field)
	}
	for i := range keys {
		for j := range i {
			x, y := near[i], near[j]
			areText := x.Type.Kind == types.KindString && y.Type.Kind == types.KindString
			mayDiffer := !meet && !x.Type.Equal(y.Type)
			if areText {
				mayDiffer = x.NearWidth != 0 && y.NearWidth != 0 && (x.NearWidth != y.NearWidth || x.NearWidth < 0)
			}
			if !mayDiffer || keys[i].scan.Table == keys[j].scan.Table && x.Name == y.Name {
				continue
			}
			if err := b.catalog.CheckKeys(keys[j].scan.Table, y.Name, keys[i].scan.Table, x.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
