package logical

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// CoGroup merges its inputs into one sorted stream, cuts that into groups, and emits rows.
type CoGroup struct {
	Stream
	Nodes   []Node     // one for each of the stream's inputs
	Outputs [][]Column // all but the first go to targets
}

// Stream is a co-group without its nodes.
//
// Its expressions are in two layers. Those of Sources and each [Read].Value are over the columns of one input. Those of
// Emits, of the Recurrence and of aggregates are over the reads. So EMIT sum(qty * 2) has a read of qty, a read that
// sums twice the first, and an emit that shows the second.
type Stream struct {
	Keys, Common []SortField
	Sources      []Source // in SCHEMA order
	// Reads are the columns that the expressions of Emits read. Each may read only those before it.
	Reads []Read
	Recurrence
	Emits []Emit
	// Reducer, if it is not nil, takes the place of Emits. It sees every read: each input's values in turn.
	Reducer *Code
	// IsCombiner is set if the reducer is given the rows of one morsel at a time.
	IsCombiner bool
	// NullsJoin makes NULL a key like any other.
	NullsJoin bool
	// Plan gives reads their identities. If it is nil, a read's identity is its position.
	Plan *Plan
}

// SortField is a key or a common field.
type SortField struct {
	Name string
	Type types.Type // in which it is compared
	types.Order
	// RefusesNull is set if a NULL fails the query.
	RefusesNull bool
	// Hidden is set on a key that a reducer does not see.
	Hidden bool
	Span   diag.Span
}

// Source is how one input enters a stream.
type Source struct {
	Name         string
	Keys, Common []*expr.Expr
	Order        []SortKey
	// Values are the names and types of what a reducer sees of the input.
	Values types.Schema
}

// Read is something that an emit sees: a key, a variable, an input's latest or next value, or an aggregate.
type Read struct {
	Column             Column
	Key                int // if Value and Aggregate are nil: the key, or the variable
	IsVariable, IsNext bool
	Input              int        // that has the value or feeds the aggregate
	Value              *expr.Expr // over the input's columns
	// Check, for a lookup, is the read that is true if the input's rows disagree on the value. Else it is nil.
	Check     Column
	Span      diag.Span            // of the lookup
	Aggregate *aggregate.Aggregate // over the reads before it, at the rows of the input
	Level     Level
}

// IsKey reports whether r reads a key.
func (r *Read) IsKey() bool { return r.Value == nil && r.Aggregate == nil && !r.IsVariable }

// Level is the width of a group: the number of leading keys that a rollup keeps, or OwnGroup.
type Level int

const (
	// OwnGroup is the level of all the rows with one key.
	OwnGroup Level = -1
	// Part is that of the rows from one split to the next.
	Part Level = -2
)

// AtEnd is the Input of an emit that fires when a group ends.
const AtEnd = -1

// Emit computes a row for an output at each row of an input, or at the end of each group.
type Emit struct {
	Input  int
	Level  Level
	Exprs  []*expr.Expr
	Having []*expr.Expr
	// Limit, if it is not nil, is the most rows that it emits.
	Limit  *int64
	Output int
}

// AddSource adds an input. The first names the keys.
func (s *Stream) AddSource(name string, keys []SortKey, order ...SortKey) {
	if s.Sources == nil {
		s.Keys = Each(keys, func(key SortKey) SortField {
			return SortField{Name: key.Expr.String(), Type: key.Expr.Type, Order: key.Order}
		})
	}
	s.Sources = append(s.Sources, Source{Name: name, Keys: At(exprsOfKeys(keys)), Order: slices.Clone(order)})
}

// AddRead adds a read, and returns its column.
func (s *Stream) AddRead(read Read, name string, t types.Type) Column {
	read.Column = expr.Column(len(s.Reads), name, t)
	if s.Plan != nil {
		read.Column = s.Plan.NewColumn(name, t)
	}
	s.Reads = append(s.Reads, read)
	return read.Column
}

// ReadKey adds the read of a key.
func (s *Stream) ReadKey(key int) Column {
	return s.AddRead(Read{Key: key}, s.Keys[key].Name, s.Keys[key].Type)
}

// ReadValue adds the read of an input's latest value.
func (s *Stream) ReadValue(input int, value *expr.Expr) Column {
	return s.AddRead(Read{Input: input, Value: value}, shortName(value), value.Type)
}

// ReadAggregate returns the read of an aggregate over reads. Equal aggregates share one.
func (s *Stream) ReadAggregate(input int, level Level, a *aggregate.Aggregate) Column {
	const searched = 1000 // sharing only saves time, and must not take more than it saves
	for _, read := range s.Reads[:min(searched, len(s.Reads))] {
		if read.Aggregate != nil && read.Input == input && read.Level == level && read.Aggregate.Equal(a) {
			return read.Column
		}
	}
	name := a.String()
	if len(a.Args) == 0 && len(s.Sources) > 1 {
		name = "count(" + s.Sources[input].Name + ".*)"
	}
	return s.AddRead(Read{Input: input, Aggregate: a.With(slices.Clone(a.Args)), Level: level}, clipped(name), a.Type)
}

// CountRows returns the number of an input's rows in the group so far.
func (s *Stream) CountRows(input int) *expr.Expr {
	return aggregate.Count(func(a *aggregate.Aggregate) *expr.Expr { return s.ReadAggregate(input, OwnGroup, a) })
}

// SortOrder returns all that the rows of one input are sorted by.
func (s *Stream) SortOrder(input int) (order []SortKey) {
	source := &s.Sources[input]
	for i, e := range source.Keys {
		order = append(order, SortKey{e, s.Keys[i].Order})
	}
	for i, e := range source.Common {
		order = append(order, SortKey{e, s.Common[i].Order})
	}
	return append(order, source.Order...)
}

// InputExprs returns the places of the expressions over one input's columns.
func (s *Stream) InputExprs(input int) []**expr.Expr {
	source := &s.Sources[input]
	all := append(places(source.Keys, source.Common), exprsOfKeys(source.Order)...)
	for i := range s.Reads {
		if read := &s.Reads[i]; read.Value != nil && read.Input == input {
			all = append(all, &read.Value)
		}
	}
	return all
}

// ReadExprs returns the places of the expressions over the reads.
func (s *Stream) ReadExprs() (all []**expr.Expr) {
	for i := range s.Reads {
		if read := &s.Reads[i]; read.Aggregate != nil {
			all = append(all, places(read.Aggregate.Args)...)
		} else if read.Check != nil {
			all = append(all, &read.Check)
		}
	}
	for _, emit := range s.Emits {
		all = append(all, places(emit.Exprs, emit.Having)...)
	}
	return append(all, s.RecurrenceExprs()...)
}

// ReadColumns returns the column of each read.
func (s *Stream) ReadColumns() []Column {
	return Each(s.Reads, func(read Read) Column { return read.Column })
}

// DropUnusedReads drops those that no emit depends on.
func (s *Stream) DropUnusedReads() {
	used := SetOf(At(s.RecurrenceExprs())...)
	for _, emit := range s.Emits {
		used.Add(emit.Exprs...).Add(emit.Having...)
	}
	for _, read := range slices.Backward(s.Reads) {
		switch {
		case !used.Has(read.Column):
		case read.Aggregate != nil:
			used.Add(read.Aggregate.Args...)
		case read.Check != nil:
			used.Add(read.Check)
		}
	}
	s.Reads = slices.DeleteFunc(s.Reads, func(read Read) bool { return !used.Has(read.Column) })
}

// OverInput returns the function that rewrites an expression over reads as one over the columns of an input's row. That gives
// nil unless it reads only keys and, if values is set, that input's own values.
func (s *Stream) OverInput(input int, values bool) func(*expr.Expr) *expr.Expr {
	known := Substitution{}
	for _, read := range s.Reads {
		switch {
		case read.IsKey():
			known[read.Column.Index] = expr.Normalized(s.Sources[input].Keys[read.Key]) // a row may have -0.0 where its key has 0.0
		case values && read.Value != nil && read.Input == input && read.Check == nil && !read.IsNext:
			known[read.Column.Index] = read.Value
		}
	}
	return func(e *expr.Expr) *expr.Expr {
		all := true
		e.Columns(func(id int) { all = all && known[id] != nil })
		if !all {
			return nil
		}
		return known.In(e)
	}
}

// SeesOtherRows reports whether a row counts even where no emit or aggregate reads it.
func (s *Stream) SeesOtherRows() bool {
	return s.Recurs() || slices.ContainsFunc(s.Reads, func(read Read) bool { return read.IsNext })
}

// HasLimits reports whether any emit has one.
func (s *Stream) HasLimits() bool {
	return slices.ContainsFunc(s.Emits, func(emit Emit) bool { return emit.Limit != nil })
}

// HasRollups reports whether any emit is for several keys.
func (s *Stream) HasRollups() bool {
	return slices.ContainsFunc(s.Emits, func(emit Emit) bool { return emit.Level > OwnGroup })
}

// Clone returns a copy that has places of its own.
func (s *Stream) Clone() Stream {
	copied := *s
	copied.Keys, copied.Common = slices.Clone(s.Keys), slices.Clone(s.Common)
	copied.Sources = Each(s.Sources, func(source Source) Source {
		return Source{source.Name, slices.Clone(source.Keys), slices.Clone(source.Common), slices.Clone(source.Order), source.Values}
	})
	copied.Reads = Each(s.Reads, func(read Read) Read {
		if read.Aggregate != nil {
			read.Aggregate = read.Aggregate.With(slices.Clone(read.Aggregate.Args))
		}
		return read
	})
	copied.Updates = Each(s.Updates, func(update Update) Update {
		update.Assignments = slices.Clone(update.Assignments)
		return update
	})
	copied.Emits = Each(s.Emits, func(emit Emit) Emit {
		emit.Exprs, emit.Having = slices.Clone(emit.Exprs), slices.Clone(emit.Having)
		return emit
	})
	return copied
}

func (n *CoGroup) Columns() []Column { return n.Outputs[0] }
func (n *CoGroup) Inputs() []*Node   { return places(n.Nodes) }

func (n *CoGroup) Exprs() []**expr.Expr {
	all := n.ReadExprs()
	for input := range n.Sources {
		all = append(all, n.InputExprs(input)...)
	}
	return all
}

func (n *CoGroup) Defines() []*Column {
	return append(places(n.Outputs...), placesIn(n.Reads, func(read *Read) *Column { return &read.Column })...)
}

func (n *CoGroup) clone() Node {
	return &CoGroup{n.Clone(), slices.Clone(n.Nodes), Each(n.Outputs, slices.Clone)}
}
