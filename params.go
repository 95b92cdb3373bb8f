package pql

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// constants returns the scope in which a statement that is no query computes its values.
func (c *call) constants(ctx context.Context) planner.Scope {
	return c.scope.At(c.clock(ctx, time.Now()))
}

// setDefault gives a parameter a value, unless the run was given one. Sources keep the values that they were declared with.
func (c *call) setDefault(ctx context.Context, statement *dsl.Default) error {
	name := strings.ToLower(statement.Name.Text)
	if known, has := c.step.Params[name]; has && !known.IsDefault {
		return nil
	}
	scope := c.constants(ctx)
	computed, err := scope.Constant(statement.Value)
	if err != nil {
		return err
	}
	value := constantOf(computed.Type, computed.Value)
	value.IsDefault = true
	if computed.Type.Kind == tuple.KindString && !computed.IsNull() {
		value.Marked = scope.Marked(statement.Value, computed.Value.Strings[0])
	}
	c.setParams(with(c.step.Params, map[string]constant{name: value}))
	if c.sandbox == nil { // whose job must not choose what the host's later ones read
		c.defaults = with(c.defaults, map[string]constant{name: value})
	}
	return nil
}

// inheritDefaults gives a run those of the session's earlier runs. A sandbox gets none, since they may hold secrets.
func (c *call) inheritDefaults() {
	if c.sandbox != nil || c.defaults == nil {
		return
	}
	shared := c.scope.Params // with the run's Source options
	c.setParams(with(c.defaults, c.step.Params))
	maps.Copy(shared, c.scope.Params)
}

func (c *call) setParams(constants map[string]constant) {
	c.step.Params = constants
	c.scope.Params = paramsOfConstants(constants)
	c.scope.MarkedDefaults = map[string]string{}
	for name, value := range constants {
		if value.IsDefault {
			c.scope.MarkedDefaults[name] = value.Marked
		}
	}
}

// with returns a copy of some parameters, in which others are added or replaced.
func with(params, others map[string]constant) map[string]constant {
	all := make(map[string]constant, len(params)+len(others))
	maps.Copy(all, params)
	maps.Copy(all, others)
	return all
}

func constantOf(t tuple.Type, value *vector.Vector) constant {
	return constant{Type: t, Packed: string(vector.Pack(nil, value, 0))}
}
