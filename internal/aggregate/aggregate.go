// Package aggregate binds calls of aggregate functions, and accumulates rows in their states.
//
// A function that users call is an expression over primitive aggregates: avg is a sum over a count, and a
// sum of doubles is an exact sum, rounded. The result of most primitives is also their partial state, so
// the results for parts of a group can be merged in any order. The others, such as median, are holistic:
// they need all of a group's rows at once.
package aggregate

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
)

// Aggregate is a primitive with its arguments. It is never changed once built. Over no rows, it is NULL or a count of 0.
type Aggregate struct {
	Name string
	// Args are the primitive's own, then any others that DISTINCT tells rows apart by, and last one for each of Order.
	Args     []*expr.Expr
	Type     types.Type
	Distinct bool
	Order    []types.Order

	*primitive
	own int // of Args
	// single is set if all of Args are one 64-bit number, and NULLs are skipped.
	single bool
	// whole, if it is not nil, is what this computes from gathered values.
	whole *Aggregate
}

// primitive is a way to accumulate rows.
type primitive struct {
	newState func(a *Aggregate) State
	// newHolding stands in for newState where the state asks for its memory.
	newHolding func(a *Aggregate, memory Memory) State
	// merging returns the aggregate that merges results. It is nil if they cannot be merged.
	merging func(a *Aggregate, partial *expr.Expr) *Aggregate
	// ranks, if it is not nil, chooses the rows that count for each of shares.
	ranks  ranker
	shares []float64
	// sketchBytes is about the most that a slot takes, if it holds a sketch.
	sketchBytes int

	ordered           bool // the order of its rows matters
	ignoresDuplicates bool
	keepsNulls        bool
	counts            bool // it is the number of rows whose argument is not NULL
	growing           bool // its state grows with its rows
}

func newAggregate(name string, t types.Type, p *primitive, args ...*expr.Expr) *Aggregate {
	return &Aggregate{Name: name, Args: args, Type: t, primitive: p, own: len(args)}
}

// mergeWith makes merger the primitive that merges the partial results of another, and its own.
func mergeWith(name string, merger, other *primitive) {
	merger.merging = func(a *Aggregate, partial *expr.Expr) *Aggregate { return newAggregate(name, a.Type, merger, partial) }
	other.merging = merger.merging
}

// Equal reports whether two aggregates are the same computation.
func (a *Aggregate) Equal(other *Aggregate) bool {
	return a.Name == other.Name && a.Distinct == other.Distinct && slices.Equal(a.Order, other.Order) && slices.EqualFunc(a.Args, other.Args, (*expr.Expr).Equal)
}

// With returns a over other arguments of the same types.
func (a *Aggregate) With(args []*expr.Expr) *Aggregate {
	changed := *a
	changed.Args = args
	return &changed
}

// Collects reports whether a holds all of a group's rows, to sort them.
func (a *Aggregate) Collects() bool { return a.Distinct || a.Order != nil }

// IsOrdered reports whether the result depends on the order in which the rows come.
func (a *Aggregate) IsOrdered() bool { return a.ordered && !a.Distinct }

// IsMergeable reports whether [Aggregate.Merging] can be called.
func (a *Aggregate) IsMergeable() bool { return a.merging != nil && !a.Collects() }

// IsFixedSize reports whether a's state stays small however many rows it takes.
func (a *Aggregate) IsFixedSize() bool { return !a.growing && !a.Collects() }

// SketchBytes returns about the most memory that one group takes, if a is a sketch, and else 0.
func (a *Aggregate) SketchBytes() int { return a.sketchBytes }

// Counts reports whether a is a count, which is 0 and not NULL over no rows.
func (a *Aggregate) Counts() bool { return a.counts }

// Merging returns the aggregate that gives a's result from its results over parts of a group, in any order.
func (a *Aggregate) Merging(partial *expr.Expr) *Aggregate { return a.merging(a, partial) }

// OverDistinctRows returns a without DISTINCT, for rows that differ in its arguments. It returns nil if that needs an order.
func (a *Aggregate) OverDistinctRows() *Aggregate {
	if a.ordered {
		return nil
	}
	plain := a.With(slices.Concat(a.Args[:a.own], a.sortKeys()))
	plain.Distinct = false
	plain.single = a.single && a.Order != nil
	return plain
}

func (a *Aggregate) sortKeys() []*expr.Expr { return a.Args[len(a.Args)-len(a.Order):] }

// plain returns the primitive alone.
func (a *Aggregate) plain() *Aggregate {
	return newAggregate(a.Name, a.Type, a.primitive, a.Args[:a.own]...)
}

func (a *Aggregate) String() string {
	var args, keys []string
	for _, arg := range a.Args[:a.own] {
		args = append(args, arg.String())
	}
	for i, key := range a.sortKeys() {
		keys = append(keys, key.String()+" "+a.Order[i].String())
	}
	text := strings.Join(args, ", ")
	switch {
	case args == nil:
		text = "*"
	case a.Distinct:
		text = "DISTINCT " + text
	}
	if keys != nil && a.ranks == nil {
		text += " ORDER BY " + strings.Join(keys, ", ")
	}
	return a.Name + "(" + text + ")"
}
