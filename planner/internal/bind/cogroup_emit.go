package bind

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

func (c *coGroupBinder) bindEmits() error {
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
	at, err := c.emitResolver(syntax)
	if err != nil {
		return err
	}
	var values []value
	for i, column := range syntax.Columns {
		at.earlier = syntax.Columns[:i]
		bound, err := at.column(column)
		if err != nil {
			return err
		}
		if column.As.Text != "" {
			at.named[strings.ToLower(column.As.Text)] = bound[0]
		}
		values = append(values, bound...)
		if len(values) > types.MaxFields {
			return tooManyColumns(column.Expr.Span)
		}
	}
	if len(values) == 0 {
		return diag.Query(syntax.Span, "this EMIT has no columns")
	}
	having, err := c.condition(at, c.withColumnNames(syntax.Having, syntax.Columns, false))
	if err != nil {
		return err
	}
	emit := logical.Emit{Input: at.input, Level: at.level, Having: having.Conjuncts()}
	if c.isWholeKey(emit.Level) {
		emit.Level = logical.OwnGroup
	}
	if syntax.Limit != nil && len(c.syntax.Emits) > 1 {
		limit, err := c.count(syntax.Limit, "LIMIT", 0)
		emit.Limit = &limit
		if err != nil {
			return err
		}
	}
	return diag.At(syntax.Span, c.addEmit(emit, values, syntax.Target))
}

// withColumnNames returns e with the names of columns replaced by those. Within an aggregate, an input's name comes first.
func (c *coGroupBinder) withColumnNames(e *dsl.Expr, columns []dsl.Column, inAggregate bool) *dsl.Expr {
	if e == nil {
		return nil
	}
	if e.Kind == dsl.ExprName && len(e.Path) == 1 && (!inAggregate || !c.isTaken(e.Path[0])) {
		for i, column := range columns {
			if e.Path[0].Is(column.As.Text) && inAggregate {
				return c.withColumnNames(column.Expr, columns[:i], true)
			}
			if e.Path[0].Is(givenName(column)) {
				return column.Expr
			}
		}
	}
	if e.Kind == dsl.ExprLambda {
		columns = slices.DeleteFunc(slices.Clone(columns), func(column dsl.Column) bool {
			return slices.ContainsFunc(e.Path, func(parameter dsl.Name) bool { return parameter.Is(givenName(column)) })
		})
	}
	changed := *e
	inAggregate = inAggregate || c.aggregateOf(e) != nil || isNext(e)
	changed.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		changed.Args[i] = c.withColumnNames(arg, columns, inAggregate)
	}
	return &changed
}

// givenName returns a column's alias, or else its field's name, or "".
func givenName(column dsl.Column) string {
	if column.As.Text == "" && isName(column.Expr) {
		return column.Expr.Path[len(column.Expr.Path)-1].Text
	}
	return column.As.Text
}

// isTaken reports whether a name is that of a field or a variable.
func (c *coGroupBinder) isTaken(name dsl.Name) bool {
	return c.node.Variables.Index(name.Text) >= 0 || slices.ContainsFunc(c.inputs, func(r *relation) bool { return r.has(name) })
}

func (c *coGroupBinder) emitResolver(syntax *dsl.Emit) (coGroupResolver, error) {
	at := coGroupResolver{coGroupBinder: c, input: logical.AtEnd, level: c.partLevel(), named: map[string]value{}}
	if syntax.Input.Text != "" {
		at.level = logical.OwnGroup
		if at.input = findRelation(c.inputs, syntax.Input); at.input < 0 {
			return at, noSuchInput(syntax.Input, c.written)
		}
	}
	at.forEach = at.input
	if !syntax.Rollup {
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
		seen[i] = true
		at.level = max(at.level, logical.Level(c.keys[i].index+1))
	}
	return at, nil
}

func (c *coGroupBinder) keyNames() []string {
	return logical.Each(c.keys, func(k key) string { return k.name })
}

// column binds one column of an EMIT, which is many if it is a star.
func (s coGroupResolver) column(column dsl.Column) ([]value, error) {
	if column.Expr.Kind != dsl.ExprStar {
		bound, err := s.namedValue(column)
		return []value{bound}, err
	}
	values, err := s.star(column)
	if err != nil {
		return nil, err
	}
	replaced, err := replacing(values, column.Replace)
	for i := 0; i < len(values) && err == nil; i++ {
		if replacement, ok := replaced[i]; ok {
			values[i], err = s.namedValue(replacement)
		}
	}
	return values, err
}

func (s coGroupResolver) namedValue(column dsl.Column) (value, error) {
	bound, err := s.bind(s, column.Expr)
	if err == nil {
		bound.name = columnName(column, bound)
	}
	return bound, err
}

func (s coGroupResolver) star(column dsl.Column) (values []value, err error) {
	star := column.Expr
	input := s.input
	if len(star.Path) > 0 {
		if input = findRelation(s.inputs, star.Path[0]); input < 0 {
			if values, err = membersOf(s, star.Path[0], s.written); err != nil {
				return nil, err
			}
			return excluding(values, column.Exclude)
		}
	}
	if input == logical.AtEnd {
		for i, k := range s.keys {
			if s.level <= logical.OwnGroup || k.index < int(s.level) {
				values = append(values, s.readKey(i))
			}
		}
		return excluding(values, column.Exclude)
	}
	r := s.inputs[input]
	if values, err = excluding(r.star(), column.Exclude); err != nil {
		return nil, err
	}
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = s.readField(input, r.find(values[i].name), star.Span)
	}
	return values, err
}

// addEmit sends an emit's values to a target, which other emits may share.
func (c *coGroupBinder) addEmit(emit logical.Emit, values []value, files *dsl.Files) error {
	target, err := c.Spec(files)
	if err != nil {
		return err
	}
	values = logical.Each(values, func(v value) value { return v.in(expr.Settled(v.Expr)) })
	emit.Exprs = exprsOf(values)
	emit.Output = slices.IndexFunc(c.result.outputs, func(output logical.Output) bool {
		if output.Target == nil || target == nil {
			return output.Target == target
		}
		return filepath.Clean(output.Target.Paths[0]) == filepath.Clean(target.Paths[0])
	})
	if emit.Output >= 0 {
		c.node.Emits = append(c.node.Emits, emit)
		return c.shareOutput(emit.Output, values, target)
	}
	emit.Output = len(c.columns)
	c.node.Emits = append(c.node.Emits, emit)
	c.addOutput(values, target)
	return nil
}

// shareOutput joins the latest emit to an output, widening the columns of all its emits as need be.
func (c *coGroupBinder) shareOutput(index int, added []value, target *table.Spec) (err error) {
	output := &c.result.outputs[index]
	columns := c.columns[index]
	if !slices.EqualFunc(namesOf(columns), namesOf(added), strings.EqualFold) {
		return diag.New(diag.ErrQuery, "EMITs that share an output need the same columns, but one has %s and this has %s", diag.List(namesOf(columns)), diag.List(namesOf(added))).
			WithHint("rename columns with AS, or give one EMIT its own INTO")
	}
	if target != nil && len(target.Options) > 0 {
		same := func(a, b option.Option) bool {
			return strings.EqualFold(a.Name, b.Name) && slices.Equal(a.Values, b.Values)
		}
		if len(output.Target.Options) > 0 && !slices.EqualFunc(output.Target.Options, target.Options, same) {
			return diag.Query(target.Span, "this target was given other options before").WithHint("give them once")
		}
		output.Target = target
	}
	for i, column := range columns {
		common, ok := expr.Common(column.Type, added[i].Type)
		if !ok {
			return diag.New(diag.ErrQuery, "the column %s is %s here, but %s in an EMIT with the same output", column.name, added[i].Type, column.Type).
				WithHint("cast them to one type")
		}
		emits := c.node.Emits[len(c.node.Emits)-1:]
		if !common.Equal(column.Type) {
			emits = c.node.Emits
		}
		columns[i] = value{expr.Null(common), column.name, cmp.Or(column.placeholder, added[i].placeholder)}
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
	for input := range c.inputs {
		at := coGroupResolver{coGroupBinder: c, input: input, forEach: input, level: logical.OwnGroup}
		values, err := at.streamColumns()
		if err == nil && len(values) > types.MaxFields {
			err = tooManyColumns(c.syntax.Span)
		}
		if err == nil {
			err = c.addEmit(logical.Emit{Input: input, Level: logical.OwnGroup}, values, c.syntax.Target)
		}
		if err != nil {
			return err
		}
	}
	for i, key := range c.syntax.Keys {
		column := 1 + i
		if len(c.inputs) == 1 {
			column = slices.IndexFunc(namesOf(c.columns[0]), dsl.Name{Text: renamedField(c.syntax.Inputs[0], key)}.Is)
		}
		c.result.groupColumns = append(c.result.groupColumns, column)
	}
	if slices.Contains(c.result.groupColumns, -1) {
		c.result.groupColumns = nil
	}
	return nil
}

func (s coGroupResolver) streamColumns() ([]value, error) {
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
