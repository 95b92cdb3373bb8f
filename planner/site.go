package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple/diag"
)

// site is a moment in the stream at which an expression is computed. It resolves the names of an
// EMIT, and makes the two checks that depend on the moment: reading too early, and lookups.
type site struct {
	*coGroupBinder
	input int   // at a row of this input, or AtEnd
	fires int   // the FOR EACH input, or AtEnd
	level Level // of the emit
	inner bool  // inside an aggregate
}

// readID tells one read of a key or field from another.
type readID struct {
	rank, index int // rank is AtEnd for a key
	lookup      bool
}

func (c *coGroupBinder) addRead(read Read, name string, like *expr.Expr) *expr.Expr {
	c.plan.Reads = append(c.plan.Reads, read)
	return expr.Column(len(c.plan.Reads)-1, name, like.Type)
}

func (s site) readKey(i int) value {
	id, k := readID{rank: AtEnd, index: i}, s.keys[i]
	if s.reads[id] == nil {
		s.reads[id] = expr.Widest(s.addRead(Read{Key: k.index, Check: NoCheck}, k.name, s.plan.Inputs[0].Keys[k.index]), k.widest)
	}
	return value{s.plan.asGiven(k.index, s.reads[id], s.level), k.name, k.placeholder}
}

// readValue reads an input's latest value. A lookup also checks that the input's rows agree on it.
func (c *coGroupBinder) readValue(id readID, span diag.Span) *expr.Expr {
	if c.reads[id] == nil {
		r := c.inputs[id.rank]
		v, name := r.values[id.index], diag.Name(r.values[id.index].name)
		if len(c.inputs) > 1 {
			name = r.String() + "." + name
		}
		read := Read{Input: id.rank, Value: expr.Settled(v.Expr), Check: NoCheck, Span: span}
		if id.lookup {
			latest := c.readValue(readID{rank: id.rank, index: id.index}, span)
			read.Check = c.plan.readAggregate(id.rank, OwnGroup, expr.Disagreement(latest)).Index
		}
		c.reads[id] = c.addRead(read, name, v.Expr)
	}
	return c.reads[id]
}

// readAggregate returns the column that holds an aggregate's result. Equal aggregates share one.
func (n *CoGroup) readAggregate(feeder int, level Level, aggregate *expr.Aggregate) *expr.Expr {
	const searched = 1000 // sharing only saves time, and must not take more than it saves
	index := slices.IndexFunc(n.Reads[:min(searched, len(n.Reads))], func(read Read) bool {
		return read.Aggregate != nil && read.Input == feeder && read.Level == level && read.Aggregate.Equal(aggregate)
	})
	if index < 0 {
		index, n.Reads = len(n.Reads), append(n.Reads, Read{Input: feeder, Check: NoCheck, Aggregate: aggregate, Level: level})
	}
	name := aggregate.String()
	if len(aggregate.Args) == 0 && len(n.Inputs) > 1 {
		name = "count(" + n.Inputs[feeder].Name + ".*)"
	}
	return expr.Column(index, diag.Clip(name, 100), aggregate.Type)
}

// reference is what a name stands for: a key if rank is AtEnd, or else an input's value.
type reference struct {
	rank, index int
	members     []dsl.Name
}

func (s site) resolve(path []dsl.Name) (reference, error) {
	if rank := findRelation(s.inputs, path[0]); rank >= 0 && len(path) > 1 {
		if r := s.inputs[rank]; !r.has(path[1]) {
			return reference{}, noSuchField(path[1], r)
		}
		return reference{rank, s.inputs[rank].find(path[1].Text), path[2:]}, nil
	}
	name := path[0]
	if i := s.keyIndex(name); i >= 0 {
		return reference{AtEnd, i, path[1:]}, nil
	}
	var owners []string
	rank := s.fires
	if rank == AtEnd || !s.inputs[rank].has(name) {
		for i, r := range s.inputs {
			if r.has(name) {
				rank, owners = i, append(owners, r.String()+"."+diag.Name(name.Text))
			}
		}
		if len(owners) == 0 {
			return reference{}, noSuchPath(path, s.written)
		}
	}
	if len(owners) > 1 {
		return reference{}, diag.Query(name.Span, "several inputs have a field %s", name.Text).WithHint("say which: %s", diag.List(owners))
	}
	return reference{rank, s.inputs[rank].find(name.Text), path[1:]}, nil
}

func (s site) name(path []dsl.Name) (value, []dsl.Name, error) {
	ref, err := s.resolve(path)
	if err != nil {
		return value{}, nil, err
	}
	span := path[0].Span.To(path[len(path)-1].Span)
	if ref.rank != AtEnd {
		v, err := s.readField(ref.rank, ref.index, span)
		return v, ref.members, err
	}
	if s.outsideRollupAggregates() && s.keys[ref.index].index >= int(s.level) {
		return value{}, nil, s.tooNarrow(span)
	}
	return s.readKey(ref.index), ref.members, nil
}

func (s site) outsideRollupAggregates() bool { return s.level != OwnGroup && !s.inner }

func (s site) tooNarrow(span diag.Span) error {
	return diag.Query(span, "%s has many values in this rollup, which can read only its own keys and aggregates", span.Text()).
		WithHint("use an aggregate, such as first, last or max")
}

func (s site) readField(rank, index int, span diag.Span) (value, error) {
	if s.outsideRollupAggregates() {
		return value{}, s.tooNarrow(span)
	}
	asOf := len(s.plan.Common) > 0 && s.input != AtEnd
	v := s.inputs[rank].values[index]
	v.Expr = s.readValue(readID{rank, index, rank != s.input && !asOf}, span)
	return v, s.checkDelivered(rank, span)
}

// checkDelivered refuses to read an input that cannot have delivered a row yet.
func (s site) checkDelivered(rank int, span diag.Span) error {
	if s.input == AtEnd || rank <= s.input || len(s.plan.Common) > 0 {
		return nil
	}
	early, late := s.inputs[s.input], s.inputs[rank]
	other := "SCHEMA DESC"
	if s.inputs[0] != s.written[0] {
		other = "SCHEMA ASC"
	}
	return diag.Query(span, "%s is read too early: in each group, every row of %s comes after every row of %s", late, late, early).
		WithHint("to put %s first, use ORDER BY %s or write the inputs in the other order; or emit FOR EACH GROUP", late, other)
}

// feeder returns the last input in SCHEMA order whose fields the expressions name, or AtEnd.
func (s site) feeder(exprs ...*dsl.Expr) (int, error) {
	last := AtEnd
	for _, e := range exprs {
		var ref reference
		var err error
		switch {
		case e.Kind == dsl.ExprName:
			ref, err = s.resolve(e.Path)
		case e.Kind == dsl.ExprStar && len(e.Path) > 0:
			if ref.rank = findRelation(s.inputs, e.Path[0]); ref.rank < 0 {
				err = noSuchInput(e.Path[0], s.written)
			}
		default:
			ref.rank, err = s.feeder(e.Parts()...)
		}
		if err != nil {
			return 0, err
		}
		last = max(last, ref.rank)
	}
	return last, nil
}

func (s site) aggregate(call *dsl.Expr) (value, error) {
	level := s.level
	switch {
	case call.Over != nil:
		return value{}, diag.Query(call.Span, "a window needs a whole group at once, which EMIT never holds").
			WithHint("use it in a SELECT; in EMIT … FOR EACH input, an aggregate already runs row by row")
	case !isAggregate(call):
		return value{}, onlyInSelect(call)
	case call.Distinct:
		return value{}, diag.Query(call.Span, "DISTINCT needs a whole group at once, which EMIT never holds").
			WithHint("use it in a SELECT, or add the field to GROUP BY and count the groups in a second co-group")
	case call.Text == "prev" && s.outsideRollupAggregates():
		return value{}, s.tooNarrow(call.Span)
	case call.Text == "prev":
		level = OwnGroup
	case level != OwnGroup && s.inner:
		return value{}, diag.Query(call.Span, "aggregates do not nest in a rollup").WithHint("compute the inner one in a co-group of its own")
	}
	feeder, err := s.feeder(call)
	if err != nil {
		return value{}, err
	}
	if feeder == AtEnd && len(s.inputs) > 1 {
		return value{}, s.unfed(call)
	}
	inner := s
	inner.input, inner.inner = max(feeder, 0), true
	if err := s.checkDelivered(inner.input, call.Span); err != nil {
		return value{}, err
	}
	return s.bindAggregate(inner, call, func(a *expr.Aggregate) *expr.Expr { return s.plan.readAggregate(inner.input, level, a) })
}

// bindAggregate binds a call whose arguments inner resolves. read is as for expr.BindAggregate.
func (s Scope) bindAggregate(inner resolver, call *dsl.Expr, read func(*expr.Aggregate) *expr.Expr) (value, error) {
	args, placeholder, err := s.arguments(inner, countOfRows(call))
	if err != nil {
		return value{}, err
	}
	filter, err := s.condition(inner, call.Filter)
	if err != nil {
		return value{}, err
	}
	bound, err := expr.BindAggregate(call.Text, args, filter, read)
	return value{Expr: bound, placeholder: placeholder}, err
}

func (s site) unfed(call *dsl.Expr) error {
	err := diag.Query(call.Span, "%s names no input, so it is not clear whose rows feed it", diag.Clip(call.Span.Text(), 60))
	if call.Text != "count" {
		return err.WithHint("name a field of one input, as in %s(%s.%s)", call.Text, s.written[0], s.keys[0].name)
	}
	var choices []string
	for _, r := range s.written {
		choices = append(choices, "count("+r.String()+".*)")
	}
	return err.WithHint("say which: %s", diag.List(choices))
}
