package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

func (b *binder) code(scope Scope, syntax *dsl.Code) (*Code, error) {
	c := &Code{NewMapper: syntax.NewMapper, NewReducer: syntax.NewReducer, Parallel: syntax.Parallel, Outputs: slices.Clone(syntax.Outputs)}
	if c.NewMapper == nil && c.NewReducer == nil {
		return nil, diag.New(diag.ErrQuery, "a mapper or reducer is nil")
	}
	for i, output := range c.Outputs {
		target, err := scope.Spec(syntax.Targets[i])
		if err == nil && (output.Schema != nil || i > 0) {
			err = output.Schema.Check()
		}
		if err == nil && slices.ContainsFunc(c.Outputs[:i], func(other tuple.Output) bool { return strings.EqualFold(other.Name, output.Name) }) {
			err = diag.New(diag.ErrQuery, "each named output needs a name of its own, and %s is taken", diag.Quote(output.Name))
		}
		if err != nil {
			return nil, err
		}
		if c.Targets = append(c.Targets, target); target != nil {
			b.named = append(b.named, Output{table.Columns(output.Schema), target})
		}
	}
	return c, nil
}

// shareMaps says whether a mapper runs once for all the inputs that follow, and returns the function that
// ends those. Only a co-group can take all its inputs at once.
func (b *binder) shareMaps(shared bool) func() {
	outer := b.shared
	if b.shared = nil; shared {
		b.shared = map[*dsl.Map]*Map{}
	}
	return func() { b.shared = outer }
}

func (b *binder) port(scope Scope, t *dsl.Table) (Node, error) {
	outputs := t.Map.Code.Outputs
	index := slices.IndexFunc(outputs, func(output tuple.Output) bool { return strings.EqualFold(output.Name, t.Port) })
	if index < 0 || t.Map.Code.Targets[index] != nil {
		return nil, diag.New(diag.ErrQuery, "the mapper has no output %s that is not written to a file", t.Port)
	}
	port := &Port{Map: b.shared[t.Map], Output: index, fields: table.Columns(outputs[index].Schema)}
	if port.Map == nil || port.Map.Ports[index] != nil {
		var err error
		if port.Map, err = b.mapper(scope, t.Map); err != nil {
			return nil, err
		}
		if port.owned = port.Map; b.shared != nil {
			b.shared[t.Map] = port.Map
		}
	}
	port.Map.Ports[index] = port
	return port, nil
}

func (b *binder) mapper(scope Scope, syntax *dsl.Map) (*Map, error) {
	defer b.shareMaps(false)()
	r, err := b.input(scope, syntax.Input)
	if err != nil {
		return nil, err
	}
	r.star()
	code, err := b.code(scope, syntax.Code)
	b.hasMapper = true
	b.maps = append(b.maps, &Map{Input: project(r.node, r.values), Name: r.String(), Code: code, Ports: make([]*Port, len(syntax.Code.Outputs))})
	return b.maps[len(b.maps)-1], err
}

// project returns a node that computes values from the rows of input.
func project(input Node, values []value) *Project {
	node := &Project{Input: input}
	for _, v := range values {
		node.Exprs, node.Fields = append(node.Exprs, expr.Settled(v.Expr)), append(node.Fields, v.column(v.name))
	}
	return node
}

// checkPorts refuses an output of a mapper whose rows would be lost.
func (b *binder) checkPorts() error {
	for _, m := range b.maps {
		for i, output := range m.Code.Outputs {
			if m.Ports[i] == nil && m.Code.Targets[i] == nil && output.Schema != nil {
				return diag.New(diag.ErrQuery, "the output %s of the mapper of %s goes nowhere", diag.Quote(output.Name), m.Name).
					WithHint("give it to pql.Join with the mapper's other outputs, or write it to a file with Into")
			}
		}
	}
	return nil
}

func (c *coGroupBinder) bindReducer() (err error) {
	syntax := c.syntax.Code
	if name := c.syntax.Reducer; syntax == nil {
		if syntax = c.Reducers[strings.ToLower(name.Text)]; syntax == nil {
			return diag.Query(name.Span, "there is no reducer %s", name.Text).
				WithHint("reducers are registered by a Go program that embeds PQL").Suggest(name.Text, slices.Sorted(maps.Keys(c.Reducers)))
		}
	}
	if len(c.syntax.Emits) > 0 {
		return diag.New(diag.ErrQuery, "a co-group has either EMITs or a reducer")
	}
	if c.plan.Reducer, err = c.query.code(c.Scope, syntax); err != nil {
		return err
	}
	outputs := c.plan.Reducer.Outputs
	for i := 1; i < len(outputs); i++ {
		if c.plan.Reducer.Targets[i] == nil {
			return diag.New(diag.ErrQuery, "the output %s of the reducer goes nowhere", diag.Quote(outputs[i].Name)).WithHint("write it to a file with Into")
		}
	}
	for _, k := range c.keys {
		if !k.widest.Equal(c.plan.Keys[k.index].Type) {
			return diag.New(diag.ErrQuery, "the key %s is a long in one input and a double in another, and a reducer needs one type", k.name).WithHint("cast one in an ALIAS")
		}
	}
	for rank, r := range c.inputs {
		r.star()
		for i, v := range r.values {
			read := c.readValue(readID{rank: rank, index: i}, diag.Span{})
			c.plan.Inputs[rank].Values = append(c.plan.Inputs[rank].Values, tuple.Field{Name: v.name, Type: read.Type})
		}
	}
	if c.plan.Partial = c.syntax.Partial; c.plan.Partial {
		c.query.hasMapper = true
		outputs[0].Schema = table.Schema(c.inputs[0].node.Columns())
	}
	target, err := c.Spec(c.syntax.Target)
	c.plan.Outputs = []Output{{table.Columns(outputs[0].Schema), target}}
	return err
}
