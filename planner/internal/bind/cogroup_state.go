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
		input, err := site{coGroupBinder: c, fires: logical.AtEnd}.feeder(split)
		if err != nil {
			return err
		}
		if input == logical.AtEnd && len(c.inputs) > 1 {
			return diag.Query(split.Span, "SPLIT WHEN names no input, so it is not clear at whose rows it is tested").WithHint("name a field of one input in it")
		}
		c.node.SplitInput = max(input, 0)
		if c.node.SplitWhen, err = c.condition(c.stepAt(c.node.SplitInput, "SPLIT WHEN"), split); err != nil {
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

func (c *coGroupBinder) stepAt(input int, clause string) site {
	return site{coGroupBinder: c, input: input, fires: input, level: logical.OwnGroup, step: clause}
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
	at := c.stepAt(update.Input, "a SET")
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

// variableIndex returns the place of the variable that a path starts with, or -1.
func (c *coGroupBinder) variableIndex(path []dsl.Name) int {
	if len(path) > 1 && findRelation(c.inputs, path[0]) >= 0 {
		return -1
	}
	return c.node.Variables.Index(path[0].Text)
}

func (s site) readVariable(i int, span diag.Span) (value, error) {
	switch {
	case s.outsideRollupAggregates():
		return value{}, s.tooNarrow(span)
	case s.step != "" && s.inner:
		return value{}, diag.Query(span, "%s cannot read an aggregate over a variable, since those are read after every SET", s.step).
			WithHint("keep the total or the earlier value in a variable of its own")
	}
	id, variable := readID{rank: logical.AtEnd, index: i, variable: true}, s.node.Variables[i]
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
func (s site) levelOf(input int, isLatest bool) logical.Level {
	comesBefore := input < s.node.SplitInput && len(s.node.Common) == 0
	if comesBefore || isLatest && input != s.node.SplitInput {
		return logical.OwnGroup
	}
	return s.partLevel()
}

var nextDoc = &expr.Doc{
	Name: "next", Topic: "Aggregates", Signature: "(x) → x", Help: "in EMIT, x at the next row of its input that has the same key",
}

// next binds a look at the row that an input delivers next.
func (s site) next(call *dsl.Expr) (value, error) {
	if len(call.Args) != 1 || call.Distinct || call.Filter != nil || call.Order != nil || call.IgnoreNulls {
		return value{}, diag.Query(call.Span, "next takes one argument, and no DISTINCT, FILTER or order")
	}
	if s.step != "" || s.inner {
		return value{}, diag.Query(call.Span, "next can be used only in an EMIT, outside aggregates").
			WithHint("emit it in a co-group of its own, and make that an input of this one")
	}
	rank, err := s.feeder(call.Args[0])
	if err != nil {
		return value{}, err
	}
	if rank == logical.AtEnd && len(s.inputs) > 1 {
		return value{}, diag.Query(call.Span, "%s names no input, so it is not clear whose next row it reads", diag.Clip(call.Span.Text(), 60))
	}
	rank = max(rank, 0)
	bound, err := s.bind(nextNames{s, rank}, call.Args[0])
	if err = cmp.Or(err, s.checkAhead(rank, call.Span)); err != nil {
		return value{}, err
	}
	read := logical.Read{Input: rank, Value: expr.Settled(bound.Expr), IsNext: true}
	return value{Expr: s.node.AddRead(read, "next("+bound.String()+")", read.Value.Type), placeholder: bound.placeholder}, nil
}

// checkAhead refuses to look at an input that can have no row left.
func (s site) checkAhead(rank int, span diag.Span) error {
	at, r := s.input, s.inputs[rank]
	if at == logical.AtEnd && s.level != logical.Part {
		return diag.Query(span, "%s is read too late: when a key ends, all its rows have passed", r).
			WithHint("use next in EMIT … FOR EACH %s, or cut the key's rows into groups with SPLIT WHEN", r)
	}
	if at == logical.AtEnd {
		at = s.node.SplitInput
	}
	if rank >= at || len(s.node.Common) > 0 {
		return nil
	}
	return diag.Query(span, "%s is read too late: in each group, every row of %s comes before every row of %s", r, r, s.inputs[at]).
		WithHint("to put %s last, use ORDER BY %s; to interleave them, order by a field that both have", r, s.otherSchemaOrder())
}

// nextNames resolves the names inside next, which are of one input's row.
type nextNames struct {
	site
	rank int
}

func (n nextNames) name(path []dsl.Name) (value, []dsl.Name, error) {
	if n.variableIndex(path) >= 0 {
		return value{}, nil, diag.Query(path[0].Span, "next reads an input's row, and %s is a variable", path[0].Text)
	}
	ref, err := n.resolve(path)
	r := n.inputs[n.rank]
	switch {
	case err != nil:
		return value{}, nil, err
	case ref.rank == logical.AtEnd:
		ref.index = r.find(path[0].Text)
	case ref.rank != n.rank:
		return value{}, nil, diag.Query(path[0].Span, "next reads the row of one input, but this names %s and %s", n.inputs[ref.rank], r)
	}
	return r.values[ref.index], ref.members, nil
}

func (n nextNames) overRows(call *dsl.Expr) (value, error) {
	if call.Kind == dsl.ExprSubquery {
		return n.independent(call)
	}
	return value{}, diag.Query(call.Span, "next reads one row, so it cannot hold %s", describe(call))
}
