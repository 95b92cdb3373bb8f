package bind

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/planner/internal/logical"
)

const orderSequence = "ORDER BY lists the keys, then fields that every input has, then SCHEMA, then fields of single inputs"

// bindOrder reads ORDER BY, whose four parts come in a fixed sequence.
func (c *coGroupBinder) bindOrder() error {
	items, err := c.bindSchemaOrder()
	if err != nil {
		return err
	}
	for ; len(items) > 0 && c.namesKey(items[0]); items = items[1:] {
		item := items[0]
		if c.keyIndex(item.Field) >= 0 {
			return diag.Query(item.Span, "%s is in ORDER BY twice", item.Field.Text)
		}
		if err := c.addKey(item); err != nil {
			return err
		}
		if err := checkUsable(c.keys[len(c.keys)-1].placeholder, item.Span); err != nil {
			return err
		}
	}
	for _, name := range c.syntax.Keys {
		if c.keyIndex(name) < 0 {
			if err := c.addKey(dsl.OrderItem{Field: name}); err != nil {
				return err
			}
		}
	}
	for ; len(items) > 0 && c.namesCommonField(items[0]); items = items[1:] {
		if err := c.addCommonField(items[0]); err != nil {
			return err
		}
	}
	for i, item := range items {
		switch {
		case !item.Schema:
			err = c.addInputField(item)
		case i > 0:
			err = diag.Query(items[0].Span, "%s is not a field that every input has, so it cannot come before SCHEMA", items[0].Span.Text()).
				WithHint(orderSequence)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindSchemaOrder puts the inputs in order, and returns the items that are still to be bound.
func (c *coGroupBinder) bindSchemaOrder() ([]dsl.OrderItem, error) {
	c.inputs = slices.Clone(c.written)
	items := slices.Clone(c.syntax.Order)
	seen := false
	for i, item := range items {
		if item.Schema && seen {
			return nil, diag.Query(item.Span, "SCHEMA is in ORDER BY twice")
		}
		seen = seen || item.Schema
		if item.Schema && item.Descending {
			slices.Reverse(c.inputs)
		}
		if len(c.inputs) == 1 && item.Input.Is(c.inputs[0].name) {
			items[i].Input = dsl.Name{}
		}
	}
	for _, r := range c.inputs {
		c.node.Sources = append(c.node.Sources, logical.Source{Name: r.String()})
		c.node.Nodes = append(c.node.Nodes, r.node)
	}
	if len(c.inputs) == 1 {
		items = slices.DeleteFunc(items, func(item dsl.OrderItem) bool { return item.Schema })
	}
	return items, nil
}

func isBare(item dsl.OrderItem) bool { return !item.Schema && item.Input.Text == "" }

func (c *coGroupBinder) namesKey(item dsl.OrderItem) bool { return isBare(item) && c.isKey(item.Field) }

func (c *coGroupBinder) namesCommonField(item dsl.OrderItem) bool {
	lacks := func(r *relation) bool { return !r.has(item.Field) }
	return len(c.inputs) > 1 && isBare(item) && !c.isKey(item.Field) && !slices.ContainsFunc(c.inputs, lacks)
}

func (c *coGroupBinder) addCommonField(item dsl.OrderItem) error {
	field, exprs, shown, err := c.sharedField(item.Field, item.Order)
	if err != nil {
		return err
	}
	if field.Type, err = customOrder(item, exprs); err != nil {
		return err
	}
	field.RefusesNull = !item.NullsStated
	c.node.Common = append(c.node.Common, field)
	for input, e := range exprs {
		c.node.Sources[input].Common = append(c.node.Sources[input].Common, e)
	}
	return checkUsable(shown.placeholder, item.Span)
}

func (c *coGroupBinder) addInputField(item dsl.OrderItem) error {
	if c.isKey(item.Field) {
		return diag.Query(item.Span, "%s is a key, so it comes first in ORDER BY, as a bare name", item.Field.Text).WithHint(orderSequence)
	}
	among := c.inputs
	if item.Input.Text != "" {
		input := findRelation(c.inputs, item.Input)
		if input < 0 {
			return noSuchInput(item.Input, c.written)
		}
		among = c.inputs[input : input+1]
	}
	found := false
	for input, r := range c.inputs {
		if !slices.Contains(among, r) || !r.has(item.Field) {
			continue
		}
		sorted, err := r.values[r.find(item.Field.Text)].sortedAs(item)
		if err != nil {
			return err
		}
		c.node.Sources[input].Order = append(c.node.Sources[input].Order, sorted)
		found = true
	}
	if !found {
		return noSuchField(item.Field, among...)
	}
	return nil
}
