package bind

import (
	"cmp"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// coGroupResolver resolves the names in an EMIT, a SET or SPLIT WHEN. What a name may read depends on where in the
// sorted stream the expression is computed: at a row of one input, or at the end of a group.
//
// In FROM a JOIN b GROUP BY k, all of a group's a rows come before its b rows. So FOR EACH a, to read b.x is an error,
// since it is too early. FOR EACH b, a.x is a lookup: it reads the latest a row, and fails if the group's a rows disagree.
type coGroupResolver struct {
	*coGroupBinder
	input       int           // at a row of this input, or AtEnd
	forEach     int           // the input that the clause is FOR EACH of, or AtEnd
	level       logical.Level // of the emit
	inAggregate bool
	// clause is SPLIT WHEN or a SET, and empty in an EMIT.
	clause string
	// earlier and named are the columns of the emit that have been bound.
	earlier []dsl.Column
	named   map[string]value
}

// readID tells one read of a key or field from another.
type readID struct {
	input, index int // input is AtEnd for a key
	lookup       bool
	level        logical.Level // within which a lookup's rows must agree
	variable     bool
}

func (s coGroupResolver) readKey(i int) value {
	id := readID{input: logical.AtEnd, index: i}
	k := s.keys[i]
	if s.reads[id] == nil {
		s.reads[id] = expr.Widest(s.node.ReadKey(k.index), k.widest)
	}
	if k.widest.Kind != types.KindInterval {
		return value{s.reads[id], k.name, k.placeholder}
	}
	// The key has lost its months, so one of the group's own values is shown.
	var given []*expr.Expr
	for input, source := range s.node.Sources {
		given = append(given, s.node.ReadAggregate(input, max(s.level, logical.OwnGroup), aggregate.Max(s.node.ReadValue(input, source.Keys[k.index].AsGiven()))))
	}
	return value{new(expr.Builder).Call("greatest", given...), k.name, k.placeholder}
}

// readValue reads an input's latest value. A lookup also checks that the input's rows agree on it.
func (c *coGroupBinder) readValue(id readID, span diag.Span) *expr.Expr {
	if c.reads[id] == nil {
		r := c.inputs[id.input]
		v := r.values[id.index]
		name := diag.Name(v.name)
		if len(c.inputs) > 1 {
			name = r.String() + "." + name
		}
		read := logical.Read{Input: id.input, Value: expr.Settled(v.Expr), Span: span}
		if id.lookup {
			latest := c.readValue(readID{input: id.input, index: id.index}, span)
			read.Check = c.node.ReadAggregate(id.input, id.level, aggregate.Disagreement(latest))
		}
		c.reads[id] = c.node.AddRead(read, name, v.Type)
	}
	return c.reads[id]
}

// reference is what a name stands for: a key if input is AtEnd, or else an input's value.
type reference struct {
	input, index int
	members      []dsl.Name
}

func (s coGroupResolver) resolve(path []dsl.Name) (reference, error) {
	if input := findRelation(s.inputs, path[0]); input >= 0 && len(path) > 1 {
		if r := s.inputs[input]; !r.has(path[1]) {
			return reference{}, noSuchField(path[1], r)
		}
		return reference{input, s.inputs[input].find(path[1].Text), path[2:]}, nil
	}
	name := path[0]
	if i := s.keyIndex(name); i >= 0 {
		return reference{logical.AtEnd, i, path[1:]}, nil
	}
	var owners []string
	input := s.forEach
	if input == logical.AtEnd || !s.inputs[input].has(name) {
		for i, r := range s.inputs {
			if r.has(name) {
				input = i
				owners = append(owners, r.String()+"."+diag.Name(name.Text))
			}
		}
		if len(owners) == 0 {
			return reference{}, noSuchPath(path, s.written)
		}
	}
	if len(owners) > 1 {
		return reference{}, diag.Query(name.Span, "several inputs have a field %s", name.Text).WithHint("say which: %s", diag.List(owners))
	}
	return reference{input, s.inputs[input].find(name.Text), path[1:]}, nil
}

func (s coGroupResolver) name(path []dsl.Name) (value, []dsl.Name, error) {
	if i := s.variableIndex(path); i >= 0 {
		v, err := s.readVariable(i, path[0].Span)
		return v, path[1:], err
	}
	if v, ok := s.named[strings.ToLower(path[0].Text)]; ok && !s.isTaken(path[0]) && (len(path) == 1 || findRelation(s.inputs, path[0]) < 0) {
		return v, path[1:], nil
	}
	ref, err := s.resolve(path)
	if err != nil {
		return value{}, nil, err
	}
	span := path[0].Span.To(path[len(path)-1].Span)
	if ref.input != logical.AtEnd {
		v, err := s.readField(ref.input, ref.index, span)
		return v, ref.members, err
	}
	if s.outsideRollupAggregates() && s.keys[ref.index].index >= int(s.level) {
		return value{}, nil, s.tooNarrow(span)
	}
	return s.readKey(ref.index), ref.members, nil
}

func (s coGroupResolver) outsideRollupAggregates() bool {
	return s.level > logical.OwnGroup && !s.inAggregate
}

func (s coGroupResolver) tooNarrow(span diag.Span) error {
	return diag.Query(span, "%s has many values in this rollup, which can read only its own keys and aggregates", span.Text()).
		WithHint("use an aggregate, such as first, last or max")
}

func (s coGroupResolver) readField(input, index int, span diag.Span) (value, error) {
	if s.outsideRollupAggregates() {
		return value{}, s.tooNarrow(span)
	}
	asOf := len(s.node.Common) > 0 && s.input != logical.AtEnd
	v := s.inputs[input].values[index]
	id := readID{input: input, index: index, lookup: input != s.input && !asOf}
	if id.lookup {
		id.level = s.levelOf(input, true)
		if s.clause != "" { // the parts are not known yet
			id.level = logical.OwnGroup
		}
	}
	v.Expr = s.readValue(id, span)
	return v, s.checkDelivered(input, span)
}

// checkDelivered refuses to read an input that cannot have delivered a row yet.
func (s coGroupResolver) checkDelivered(input int, span diag.Span) error {
	if s.input == logical.AtEnd || input <= s.input || len(s.node.Common) > 0 {
		return nil
	}
	early, late := s.inputs[s.input], s.inputs[input]
	other := s.otherSchemaOrder()
	return diag.Query(span, "%s is read too early: in each group, every row of %s comes after every row of %s", late, late, early).
		WithHint("to put %s first, use ORDER BY %s or write the inputs in the other order; or emit FOR EACH GROUP", late, other)
}

func (s coGroupResolver) otherSchemaOrder() string {
	if s.inputs[0] != s.written[0] {
		return "SCHEMA ASC"
	}
	return "SCHEMA DESC"
}

// lastInputIn returns the last input in SCHEMA order whose fields the expressions name, or AtEnd.
func (s coGroupResolver) lastInputIn(exprs ...*dsl.Expr) (int, error) {
	last := logical.AtEnd
	for _, e := range findFree(exprs, func(e *dsl.Expr) bool { return isName(e) || e.Kind == dsl.ExprStar && len(e.Path) > 0 }) {
		var ref reference
		var err error
		switch {
		case e.Kind == dsl.ExprName && s.variableIndex(e.Path) >= 0:
			ref.input = s.setters[s.variableIndex(e.Path)]
		case e.Kind == dsl.ExprName:
			ref, err = s.resolve(e.Path)
		default:
			if ref.input = findRelation(s.inputs, e.Path[0]); ref.input < 0 {
				err = noSuchInput(e.Path[0], s.written)
			}
		}
		if err != nil {
			return 0, err
		}
		last = max(last, ref.input)
	}
	return last, nil
}

func (s coGroupResolver) overRows(call *dsl.Expr) (value, error) {
	if call.Kind == dsl.ExprCall && call.Over == nil {
		call = s.withColumnNames(call, s.earlier, true)
	}
	f := s.aggregateOf(call)
	level := s.level
	running := s.input != logical.AtEnd
	switch {
	case call.Kind == dsl.ExprSubquery:
		return s.uncorrelated(call)
	case call.Over != nil:
		return value{}, diag.Query(call.Span, "a window needs a whole group at once, which EMIT never holds").
			WithHint("use it in a SELECT; in EMIT … FOR EACH input, an aggregate already runs row by row")
	case isNext(call):
		return s.next(call)
	case f == nil:
		return value{}, onlyInSelect(call)
	case running && (call.Distinct && !f.RunsDistinct || call.Order != nil || f.Holistic):
		return value{}, diag.Query(call.Span, "%s needs a whole group at once, so it has no value at each row", diag.Clip(cmp.Or(call.Span.Text(), call.Text), 60)).
			WithHint("use it in EMIT … FOR EACH GROUP, or in a SELECT with OVER")
	case f.RowByRow && s.outsideRollupAggregates():
		return value{}, s.tooNarrow(call.Span)
	case f.RowByRow:
		level = logical.OwnGroup
	case level > logical.OwnGroup && s.inAggregate:
		return value{}, diag.Query(call.Span, "aggregates do not nest in a rollup").WithHint("compute the inner one in a co-group of its own")
	}
	input, err := s.lastInputIn(call)
	if err != nil {
		return value{}, err
	}
	if input == logical.AtEnd && len(s.inputs) > 1 {
		return value{}, s.noInputNamed(call)
	}
	inner := s
	inner.input = max(input, 0)
	inner.inAggregate = true
	if err := s.checkDelivered(inner.input, call.Span); err != nil {
		return value{}, err
	}
	switch {
	case s.isWholeKey(level):
		level = logical.OwnGroup
	case level > logical.OwnGroup:
	case f.RowByRow && s.clause == "SPLIT WHEN" && !s.inAggregate && inner.input == s.input && call.Filter == nil && find(call.Args, s.isAggregate) == nil:
		// It is tested only where the row before is in the same part, so it need not wait for the split.
		level = logical.OwnGroup
	default:
		level = s.levelOf(inner.input, f.IsLatest)
	}
	parts, placeholder, err := s.aggregateCall(inner, call, f.Traits)
	if err = cmp.Or(err, checkRespectsNulls(call)); err != nil {
		return value{}, err
	}
	parts.Running = running
	bound, err := f.Bind(parts, func(a *aggregate.Aggregate) *expr.Expr { return s.node.ReadAggregate(inner.input, level, a) })
	return value{Expr: bound, placeholder: placeholder}, err
}

func (s coGroupResolver) noInputNamed(call *dsl.Expr) error {
	err := diag.Query(call.Span, "%s names no input, so it is not clear whose rows feed it", diag.Clip(call.Span.Text(), 60))
	if s.aggregateOf(call).Least > 0 {
		return err.WithHint("name a field of one input, as in %s(%s.%s)", call.Text, s.written[0], append(s.keyNames(), s.written[0].values[0].name)[0])
	}
	var choices []string
	for _, r := range s.written {
		choices = append(choices, "count("+r.String()+".*)")
	}
	return err.WithHint("say which: %s", diag.List(choices))
}

func (s coGroupResolver) isAggregate(e *dsl.Expr) bool { return s.aggregateOf(e) != nil }
