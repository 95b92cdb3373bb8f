package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

func (b *binder) code(scope Scope, syntax *dsl.Code) (*logical.Code, error) {
	c := &logical.Code{NewMapper: syntax.NewMapper, NewReducer: syntax.NewReducer, Parallel: syntax.Parallel, Outputs: slices.Clone(syntax.Outputs)}
	if c.NewMapper == nil && c.NewReducer == nil {
		return nil, diag.New(diag.ErrQuery, "a mapper or reducer is nil")
	}
	for i, output := range c.Outputs {
		target, err := scope.Spec(syntax.Targets[i])
		if err == nil && (output.Schema != nil || i > 0) {
			err = output.Schema.Check()
		}
		if err == nil && slices.ContainsFunc(c.Outputs[:i], func(other types.NamedSchema) bool { return strings.EqualFold(other.Name, output.Name) }) {
			err = diag.New(diag.ErrQuery, "each named output needs a name of its own, and %s is taken", diag.Quote(output.Name))
		}
		if err != nil {
			return nil, err
		}
		c.Targets = append(c.Targets, target)
		if target != nil {
			b.plan.Named = append(b.plan.Named, logical.Output{Fields: output.Schema, Target: target})
		}
	}
	return c, nil
}

// shareMappers says whether a mapper runs once for all the inputs that follow, and returns the function that
// ends those. Only a co-group can take all its inputs at once.
func (b *binder) shareMappers(shared bool) func() {
	outer := b.shared
	b.shared = nil
	if shared {
		b.shared = map[*dsl.Map]*mapper{}
	}
	return func() { b.shared = outer }
}

// mapper is one run of a mapper, and which of its outputs the plan reads.
type mapper struct {
	*logical.Mapper
	read []bool
}

// valuesOf returns values like some fields.
func valuesOf(fields types.Schema) []value {
	return logical.Each(fields, func(field types.Field) value { return value{Expr: expr.Null(field.Type), name: field.Name} })
}

// mapped binds one output of a mapper.
func (b *binder) mapped(scope Scope, t *dsl.Table) (_ rows, err error) {
	outputs := t.Map.Code.Outputs
	index := slices.IndexFunc(outputs, func(output types.NamedSchema) bool { return strings.EqualFold(output.Name, t.Port) })
	if index < 0 || t.Map.Code.Targets[index] != nil {
		return rows{}, diag.New(diag.ErrQuery, "the mapper has no output %s that is not written to a file", t.Port)
	}
	values := b.newColumns(valuesOf(outputs[index].Schema))
	node := &logical.Map{Output: index, Own: exprsOf(values)}
	m := b.shared[t.Map]
	if m == nil || m.read[index] {
		if m, err = b.mapper(scope, t.Map, node); err != nil {
			return rows{}, err
		}
		if b.shared != nil {
			b.shared[t.Map] = m
		}
	}
	node.Mapper = m.Mapper
	m.read[index] = true
	return rows{node, values}, nil
}

// mapper binds one, and gives its input to the node of its first output.
func (b *binder) mapper(scope Scope, syntax *dsl.Map, first *logical.Map) (*mapper, error) {
	defer b.shareMappers(false)()
	r, err := b.input(scope, syntax.Input)
	if err != nil {
		return nil, err
	}
	r.star()
	code, err := b.code(scope, syntax.Code)
	if err != nil {
		return nil, err
	}
	first.Source = r.node
	first.Values = logical.Each(exprsOf(r.values), expr.Settled)
	m := &mapper{&logical.Mapper{Code: code, Input: types.NamedSchema{Name: r.String(), Schema: fieldsOf(r.values)}}, make([]bool, len(code.Outputs))}
	b.mappers = append(b.mappers, m)
	return m, nil
}

// checkMappers refuses an output of a mapper whose rows would be lost.
func (b *binder) checkMappers() error {
	for _, m := range b.mappers {
		for i, output := range m.Code.Outputs {
			if !m.read[i] && m.Code.Targets[i] == nil && output.Schema != nil {
				return diag.New(diag.ErrQuery, "the output %s of the mapper of %s goes nowhere", diag.Quote(output.Name), m.Input.Name).
					WithHint("give it to pql.Join with the mapper's other outputs, or write it to a file with Into")
			}
		}
	}
	return nil
}

func (c *coGroupBinder) bindReducer() (err error) {
	syntax := c.syntax.Code
	if syntax == nil {
		name := c.syntax.Reducer
		if syntax = c.Reducers[strings.ToLower(name.Text)]; syntax == nil {
			return diag.Query(name.Span, "there is no reducer %s", name.Text).
				WithHint("reducers are registered by a Go program that embeds PQL").Suggest(name.Text, slices.Sorted(maps.Keys(c.Reducers)))
		}
	}
	if c.syntax.State != nil {
		return diag.New(diag.ErrQuery, "STATE is for EMITs, and a reducer keeps its own").WithHint("keep the values in variables of the Go function")
	}
	if len(c.syntax.Emits) > 0 {
		return diag.New(diag.ErrQuery, "a co-group has either EMITs or a reducer")
	}
	if c.node.Reducer, err = c.binder.code(c.Scope, syntax); err != nil {
		return err
	}
	outputs := c.node.Reducer.Outputs
	for i := 1; i < len(outputs); i++ {
		if c.node.Reducer.Targets[i] == nil {
			return diag.New(diag.ErrQuery, "the output %s of the reducer goes nowhere", diag.Quote(outputs[i].Name)).WithHint("write it to a file with Into")
		}
	}
	for _, k := range c.keys {
		if !k.widest.Equal(c.node.Keys[k.index].Type) {
			return diag.New(diag.ErrQuery, "the key %s is a long in one input and a double in another, and a reducer needs one type", k.name).WithHint("give each input an ALIAS that casts it to one type, and group by that")
		}
	}
	for input, r := range c.inputs {
		r.star()
		for i, v := range r.values {
			read := c.readValue(readID{input: input, index: i}, diag.Span{})
			c.node.Sources[input].Values = append(c.node.Sources[input].Values, types.Field{Name: v.name, Type: read.Type})
		}
	}
	c.node.IsCombiner = c.syntax.Partial
	if c.node.IsCombiner {
		outputs[0].Schema = fieldsOf(c.inputs[0].star())
	}
	target, err := c.Spec(c.syntax.Target)
	c.addOutput(valuesOf(outputs[0].Schema), target)
	return err
}
