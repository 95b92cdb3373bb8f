package bind

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/planner/internal/logical"
)

// bindRecurrence binds STATE, SPLIT WHEN and each SET.
func (c *coGroupBinder) bindRecurrence() error {
	if err := c.declareVariables(); err != nil {
		return err
	}
	if split := c.syntax.Split; split != nil {
		input, err := coGroupResolver{coGroupBinder: c, forEach: logical.AtEnd}.lastInputIn(split)
		if err != nil {
			return err
		}
		if input == logical.AtEnd && len(c.inputs) > 1 {
			return diag.Query(split.Span, "SPLIT WHEN names no input, so it is not clear at whose rows it is tested").WithHint("name a field of one input in it")
		}
		c.node.SplitInput = max(input, 0)
		if c.node.SplitWhen, err = c.condition(c.resolverAt(c.node.SplitInput, "SPLIT WHEN"), split); err != nil {
			return err
		}
	}
	for i := range c.syntax.Updates {
		if err := c.bindUpdate(&c.syntax.Updates[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *coGroupBinder) resolverAt(input int, clause string) coGroupResolver {
	return coGroupResolver{coGroupBinder: c, input: input, forEach: input, level: logical.OwnGroup, clause: clause}
}

func (c *coGroupBinder) declareVariables() (err error) {
	if c.node.Variables, err = c.fields(c.syntax.State); err != nil {
		return err
	}
	for i, declared := range c.syntax.State {
		for _, r := range c.written {
			if r.has(declared.Name) {
				return diag.Query(declared.Name.Span, "%s is a field of %s, and a variable may not hide it", declared.Name.Text, r).WithHint("give the variable another name")
			}
		}
		if _, starts := scalar.Default(c.node.Variables[i]); !starts {
			return diag.Query(declared.Name.Span, "the variable %s is NOT NULL, so it needs a DEFAULT", declared.Name.Text)
		}
		c.setters = append(c.setters, logical.AtEnd)
	}
	for _, update := range c.syntax.Updates {
		input := findRelation(c.inputs, update.Input)
		if input < 0 {
			return noSuchInput(update.Input, c.written)
		}
		for _, assignment := range update.Assignments {
			i := c.node.Variables.Index(assignment.As.Text)
			if i < 0 {
				return diag.Query(assignment.As.Span, "there is no variable %s", assignment.As.Text).
					WithHint("declare it in STATE").SuggestName(assignment.As.Text, c.node.Variables.Names())
			}
			c.setters[i] = max(c.setters[i], input)
		}
	}
	return nil
}

func (c *coGroupBinder) bindUpdate(syntax *dsl.Update) (err error) {
	update := logical.Update{Input: findRelation(c.inputs, syntax.Input)}
	at := c.resolverAt(update.Input, "a SET")
	if update.When, err = c.condition(at, syntax.When); err != nil {
		return err
	}
	for _, assignment := range syntax.Assignments {
		i := c.node.Variables.Index(assignment.As.Text)
		bound, err := c.bind(at, assignment.Expr)
		if err != nil {
			return err
		}
		fitted, err := expr.Fitted(bound.Expr, c.node.Variables[i])
		if err != nil {
			return cmp.Or(checkUsable(bound.placeholder, assignment.Expr.Span), diag.At(assignment.Expr.Span, err))
		}
		update.Assignments = append(update.Assignments, logical.Assignment{Variable: i, Value: fitted.At(assignment.Expr.Span)})
	}
	c.node.Updates = append(c.node.Updates, update)
	return nil
}

// variableIndex returns the index of the variable that a path starts with, or -1.
func (c *coGroupBinder) variableIndex(path []dsl.Name) int {
	if len(path) > 1 && findRelation(c.inputs, path[0]) >= 0 {
		return -1
	}
	return c.node.Variables.Index(path[0].Text)
}

func (s coGroupResolver) readVariable(i int, span diag.Span) (value, error) {
	switch {
	case s.outsideRollupAggregates():
		return value{}, s.tooNarrow(span)
	case s.clause != "" && s.inAggregate:
		return value{}, diag.Query(span, "%s cannot read an aggregate over a variable, since those are read after every SET", s.clause).
			WithHint("keep the total or the earlier value in a variable of its own")
	}
	id := readID{input: logical.AtEnd, index: i, variable: true}
	variable := s.node.Variables[i]
	if s.reads[id] == nil {
		s.reads[id] = s.node.AddRead(logical.Read{Key: i, IsVariable: true}, diag.Name(variable.Name), variable.Type)
	}
	return value{Expr: s.reads[id], name: variable.Name}, nil
}

// partLevel returns that of an aggregate which a split starts afresh, if there is a split.
func (c *coGroupBinder) partLevel() logical.Level {
	if c.syntax.Split == nil {
		return logical.OwnGroup
	}
	return logical.Part
}

// isWholeKey reports whether a rollup only joins the parts of one key again. It is then that key's own group, and passes no state to the next.
func (c *coGroupBinder) isWholeKey(level logical.Level) bool {
	return c.syntax.Split != nil && level > 0 && level == logical.Level(len(c.node.Keys))
}

// levelOf returns that of what is read of an input. If it is the input's latest row, it carries on past another's split.
func (s coGroupResolver) levelOf(input int, isLatest bool) logical.Level {
	comesBefore := input < s.node.SplitInput && len(s.node.Common) == 0
	if comesBefore || isLatest && input != s.node.SplitInput {
		return logical.OwnGroup
	}
	return s.partLevel()
}
