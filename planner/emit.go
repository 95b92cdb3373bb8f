package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

func (c *coGroupBinder) bindEmits() error {
	if c.syntax.Code != nil || c.syntax.Reducer.Text != "" {
		return c.bindReducer()
	}
	if len(c.syntax.Emits) == 0 {
		return c.emitStream()
	}
	for i := range c.syntax.Emits {
		if err := c.bindEmit(&c.syntax.Emits[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *coGroupBinder) bindEmit(syntax *dsl.Emit) error {
	at, err := c.emitSite(syntax)
	if err != nil {
		return err
	}
	var values []value
	for _, column := range syntax.Columns {
		bound, err := at.column(column)
		if err != nil {
			return err
		}
		if values = append(values, bound...); len(values) > tuple.MaxFields {
			return tooManyColumns(column.Expr.Span)
		}
	}
	if len(values) == 0 {
		return diag.Query(syntax.Span, "this EMIT has no columns")
	}
	emit := &Emit{Input: at.input, Level: at.level}
	if emit.Having, err = c.condition(at, c.withColumnNames(syntax.Having, syntax.Columns, false)); err != nil {
		return err
	}
	return diag.At(syntax.Span, c.addEmit(emit, values, syntax.Target))
}

// withColumnNames returns e with the names of columns replaced by those. Within an aggregate, an input's name comes first.
func (c *coGroupBinder) withColumnNames(e *dsl.Expr, columns []dsl.Column, inAggregate bool) *dsl.Expr {
	if e == nil {
		return nil
	}
	if e.Kind == dsl.ExprName && len(e.Path) == 1 && (!inAggregate || !slices.ContainsFunc(c.inputs, func(r *relation) bool { return r.has(e.Path[0]) })) {
		for _, column := range columns {
			isField := column.As.Text == "" && column.Expr.Kind == dsl.ExprName && e.Path[0].Is(column.Expr.Path[len(column.Expr.Path)-1].Text)
			if e.Path[0].Is(column.As.Text) || isField {
				return column.Expr
			}
		}
	}
	changed := *e
	changed.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		changed.Args[i] = c.withColumnNames(arg, columns, inAggregate || isAggregate(e))
	}
	return &changed
}

func (c *coGroupBinder) emitSite(syntax *dsl.Emit) (site, error) {
	at := site{coGroupBinder: c, input: AtEnd, level: OwnGroup}
	if syntax.Input.Text != "" {
		if at.input = findRelation(c.inputs, syntax.Input); at.input < 0 {
			return at, noSuchInput(syntax.Input, c.written)
		}
	}
	if at.fires = at.input; !syntax.Rollup {
		return at, nil
	}
	at.level = 0
	seen := map[int]bool{}
	for _, name := range syntax.Keys {
		i := c.keyIndex(name)
		if i < 0 || i >= len(syntax.Keys) || seen[i] {
			return at, diag.Query(name.Span, "a rollup names a leading part of the sorted keys, which are %s", diag.List(c.keyNames())).
				WithHint("ORDER BY can put the keys in another order")
		}
		seen[i], at.level = true, max(at.level, Level(c.keys[i].index+1))
	}
	return at, nil
}

func (c *coGroupBinder) keyNames() []string {
	names := make([]string, len(c.keys))
	for i, k := range c.keys {
		names[i] = k.name
	}
	return names
}

// column binds one column of an EMIT, which is many if it is a star.
func (s site) column(column dsl.Column) (values []value, err error) {
	star := column.Expr
	if star.Kind != dsl.ExprStar {
		bound, err := s.bind(s, column.Expr)
		if err == nil {
			bound.name = columnName(column, bound)
		}
		return []value{bound}, err
	}
	rank := s.input
	if len(star.Path) > 0 {
		if rank = findRelation(s.inputs, star.Path[0]); rank < 0 {
			return nil, noSuchInput(star.Path[0], s.written)
		}
	}
	if rank == AtEnd {
		for i, k := range s.keys {
			if s.level == OwnGroup || k.index < int(s.level) {
				values = append(values, s.readKey(i))
			}
		}
		return excluding(values, column.Exclude)
	}
	r := s.inputs[rank]
	if values, err = excluding(r.star(), column.Exclude); err != nil {
		return nil, err
	}
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = s.readField(rank, r.find(values[i].name), star.Span)
	}
	return values, err
}

// addEmit sends an emit's values to a target, which other emits may share.
func (c *coGroupBinder) addEmit(emit *Emit, values []value, files *dsl.Files) error {
	target, err := c.Spec(files)
	if err != nil {
		return err
	}
	columns := make([]table.Column, len(values))
	for i, v := range values {
		emit.Exprs, columns[i] = append(emit.Exprs, expr.Settled(v.Expr)), v.column(v.name)
	}
	c.plan.Emits = append(c.plan.Emits, emit)
	emit.Output = slices.IndexFunc(c.plan.Outputs, func(output Output) bool {
		if output.Target == nil || target == nil {
			return output.Target == target
		}
		return filepath.Clean(output.Target.Paths[0]) == filepath.Clean(target.Paths[0])
	})
	if emit.Output < 0 {
		emit.Output, c.plan.Outputs = len(c.plan.Outputs), append(c.plan.Outputs, Output{columns, target})
		return nil
	}
	return c.share(emit.Output, Output{columns, target})
}

// share joins the latest emit to an output, widening the columns of all its emits as need be.
func (c *coGroupBinder) share(index int, added Output) (err error) {
	output := &c.plan.Outputs[index]
	old, names := table.Schema(output.Columns), table.Schema(added.Columns).Names()
	if !slices.EqualFunc(old.Names(), names, strings.EqualFold) {
		return diag.New(diag.ErrQuery, "EMITs that share an output need the same columns, but one has %s and this has %s", diag.List(old.Names()), diag.List(names)).
			WithHint("rename columns with AS, or give one EMIT its own INTO")
	}
	if added.Target != nil && len(added.Target.Options) > 0 {
		same := func(a, b option.Option) bool {
			return strings.EqualFold(a.Name, b.Name) && slices.Equal(a.Values, b.Values)
		}
		if len(output.Target.Options) > 0 && !slices.EqualFunc(output.Target.Options, added.Target.Options, same) {
			return diag.Query(added.Target.Span, "this target was given other options before").WithHint("give them once")
		}
		output.Target = added.Target
	}
	for i := range output.Columns {
		column := &output.Columns[i]
		common, ok := expr.Common(column.Type, added.Columns[i].Type)
		if !ok {
			return diag.New(diag.ErrQuery, "the column %s is %s here, but %s in an EMIT with the same output", column.Name, added.Columns[i].Type, column.Type).
				WithHint("cast one of them")
		}
		emits := c.plan.Emits[len(c.plan.Emits)-1:]
		if !common.Equal(column.Type) {
			emits = c.plan.Emits
		}
		column.Type, column.Placeholder = common, cmp.Or(column.Placeholder, added.Columns[i].Placeholder)
		for _, emit := range emits {
			if emit.Output == index && err == nil {
				emit.Exprs[i], err = expr.Coerce(emit.Exprs[i], common)
			}
		}
	}
	return err
}

// emitStream makes the result of a co-group with no EMIT: one emit for each input.
func (c *coGroupBinder) emitStream() error {
	for rank := range c.inputs {
		at := site{coGroupBinder: c, input: rank, fires: rank, level: OwnGroup}
		values, err := at.streamColumns()
		if err == nil && len(values) > tuple.MaxFields {
			err = tooManyColumns(c.syntax.Span)
		}
		if err == nil {
			err = c.addEmit(&Emit{Input: rank, Level: OwnGroup}, values, c.syntax.Target)
		}
		if err != nil {
			return err
		}
	}
	shown := table.Schema(c.plan.Outputs[0].Columns)
	for i, key := range c.syntax.Keys {
		column := 1 + i
		if len(c.inputs) == 1 {
			column = shown.Index(renamedField(c.syntax.Inputs[0], key))
		}
		c.plan.StreamKeys = append(c.plan.StreamKeys, column)
	}
	if slices.Contains(c.plan.StreamKeys, -1) {
		c.plan.StreamKeys = nil
	}
	return nil
}

func (s site) streamColumns() ([]value, error) {
	if len(s.inputs) == 1 {
		return s.column(dsl.Column{Expr: &dsl.Expr{Kind: dsl.ExprStar}})
	}
	own := s.inputs[s.input]
	values := []value{{Expr: expr.Text(own.name), name: "schema"}}
	for _, name := range s.syntax.Keys {
		values = append(values, s.readKey(s.keyIndex(name)))
	}
	for i, r := range s.written {
		if r.name == "" {
			return nil, diag.Query(r.span, "this input needs a name, for the columns of the result").WithHint("name it with AS")
		}
		for field, v := range r.star() {
			if slices.ContainsFunc(s.syntax.Keys, func(k dsl.Name) bool { return r.find(renamedField(s.syntax.Inputs[i], k)) == field }) {
				continue
			}
			shown := value{Expr: expr.Null(v.Type)}
			if r == own {
				shown, _ = s.readField(s.input, field, r.span) // an input's own row can always be read
			}
			shown.name = r.name + "." + v.name
			values = append(values, shown)
		}
	}
	return values, nil
}
