package session

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// AddParams gives parameters their values.
func (c *Call) AddParams(values map[string]any) error {
	for name, value := range values {
		t, v, err := govalue.Constant(value)
		if err != nil {
			return diag.New(diag.ErrQuery, "the parameter $%s: %v", name, err)
		}
		c.current.Params[strings.ToLower(name)] = constantOf(t, v)
	}
	maps.Copy(c.scope.Params, paramsOfConstants(c.current.Params))
	return nil
}

// constant is a parameter's value, in a form that can go to another process.
type constant struct {
	Type   tuple.Type
	Packed string
	// IsDefault is set if it was not given, so that another DEFAULT may replace it.
	IsDefault bool
	// HasFixedType is set if a DEFAULT gave it a type, which it then keeps in any place.
	HasFixedType bool
	// Marked is a default's text, as [planner.Scope.Marked] gives it.
	Marked string
}

func paramsOfConstants(constants map[string]constant) map[string]*expr.Expr {
	params := make(map[string]*expr.Expr, len(constants))
	for name, c := range constants {
		value := vector.New(c.Type.Class(), 1)
		vector.Unpack(value, 0, c.Packed)
		if c.HasFixedType {
			params[name] = expr.Constant(c.Type, value)
		} else {
			params[name] = expr.Value(c.Type, value)
		}
	}
	return params
}

// constants returns the scope in which a statement that is no query computes its values.
func (c *Call) constants(ctx context.Context) planner.Scope {
	return c.scope.At(c.environment(ctx, time.Now()))
}

// setDefault gives a parameter a value, unless the run was given one. Sources keep the values that they were declared with.
func (c *Call) setDefault(ctx context.Context, statement *dsl.Default) error {
	name := strings.ToLower(statement.Name.Text)
	scope := c.constants(ctx)
	computed, err := scope.Constant(statement.Value)
	if known, has := c.current.Params[name]; has && !known.IsDefault {
		if err == nil { // else it may need other parameters, which nobody had a reason to give
			c.typeLike(name, computed.Type)
		}
		return nil
	}
	if err != nil {
		return err
	}
	value := constantOfExpr(computed)
	if err := c.sandbox.countDefault(value); err != nil {
		return diag.At(statement.Name.Span, err)
	}
	value.IsDefault = true
	if computed.Type.Kind == tuple.KindString && !computed.IsNull() {
		value.Marked = scope.Marked(statement.Value, computed.Value.Strings[0])
	}
	c.setParams(merged(c.current.Params, map[string]constant{name: value}))
	if c.sandbox == nil { // whose job must not choose what the host's later ones read
		c.defaults = merged(c.defaults, map[string]constant{name: value})
	}
	return nil
}

// typeLike reads a parameter that was given as text like its default, so that a script can use either in the same way.
func (c *Call) typeLike(name string, t tuple.Type) {
	given := c.scope.Params[name]
	if given.Type.Kind != tuple.KindString {
		return
	}
	if typed := readAs(given.Value.Strings[0], t, c.zone); typed != nil {
		c.setParams(merged(c.current.Params, map[string]constant{name: constantOfExpr(typed)}))
	}
}

// readAs returns nil if a text is to stay text. A number gets the type that it would have in a script, so it loses no digit.
func readAs(text string, t tuple.Type, z *zone.Zone) *expr.Expr {
	switch {
	case t.IsNumber():
		if number, err := expr.Number(text); err == nil && scalar.Text(number.Type, number.Value, 0) == text { // which 007 is not
			return number
		}
	case t.Kind != tuple.KindString && t.Kind != tuple.KindNull:
		if value, ok := (scalar.Spelling{Zone: z}).ParseOne(t, text); ok {
			return expr.Constant(t, value)
		}
	}
	return nil
}

// inheritDefaults gives a run those of the session's earlier runs. A sandbox gets none, since they may hold secrets.
func (c *Call) inheritDefaults() {
	if c.sandbox != nil || c.defaults == nil {
		return
	}
	shared := c.scope.Params // with the run's Source options
	c.setParams(merged(c.defaults, c.current.Params))
	maps.Copy(shared, c.scope.Params)
}

// ForgetDefaults keeps the next run from inheriting the values of earlier DEFAULTs.
func (s *Session) ForgetDefaults() { s.defaults = nil }

func (c *Call) setParams(constants map[string]constant) {
	c.current.Params = constants
	c.scope.Params = paramsOfConstants(constants)
	c.scope.MarkedDefaults = map[string]string{}
	for name, value := range constants {
		if value.IsDefault {
			c.scope.MarkedDefaults[name] = value.Marked
		}
	}
}

// merged returns a copy of some parameters, in which others are added or replaced.
func merged(params, others map[string]constant) map[string]constant {
	all := make(map[string]constant, len(params)+len(others))
	maps.Copy(all, params)
	maps.Copy(all, others)
	return all
}

func constantOfExpr(e *expr.Expr) constant {
	value := constantOf(e.Type, e.Value)
	value.HasFixedType = e.Type.Kind != tuple.KindString
	return value
}

func constantOf(t tuple.Type, value *vector.Vector) constant {
	return constant{Type: t, Packed: string(vector.Pack(nil, value, 0))}
}
