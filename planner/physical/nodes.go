package physical

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Selection is the part of a node that drops rows and columns.
type Selection struct {
	Condition *expr.Expr // or nil
	Dynamic   []ColumnFilter
	// Keep lists the columns that are passed on.
	Keep []int
}

// Scan reads some fields of a table, and selects among those.
type Scan struct {
	Header
	Selection
	Table table.Table
	Read  types.Schema
	// SortedBy is the order that is declared, and so has to be checked.
	SortedBy []int
	// These are as in table.Request.
	Star, AnyOrder bool
	TopNFilter     *table.TopNFilter
}

// SharedScan reads a shared subplan, and selects among its columns.
type SharedScan struct {
	Header
	Selection
	Shared *Shared
}

// Filter selects among the rows and columns of its input.
type Filter struct {
	Header
	Selection
}

// Values yields rows of expressions that read no column.
type Values struct {
	Header
	Rows [][]*expr.Expr
}

// Project computes its columns.
type Project struct {
	Header
	Exprs []*expr.Expr
}

// Unnest yields a row for each element of a list: some of the input's columns, and then the element.
type Unnest struct {
	Header
	List *expr.Expr
	Keep []int
	// Splits is set if the list is a text's parts. They are then taken from the text, with no list between.
	Splits bool
}

// Limit passes Count rows, or all if that is negative, after the first Skip.
type Limit struct {
	Header
	Skip, Count int64
}

// Union yields the rows of each input in turn.
type Union struct{ Header }

// Map is one output of a mapper. Only the first has the mapper's input.
type Map struct {
	Header
	*Mapper
	Output int
}

// Repartition holds its input and cuts it into many morsels, so that all threads share costly work on a few rows.
type Repartition struct{ Header }

// TopN drops most of the rows that are not among the first Count of their partition. A sort after it does the rest.
type TopN struct {
	Header
	Partition []*expr.Expr
	Order     []SortKey
	Count     int
	// WithTies also keeps the rows that tie with the last.
	WithTies bool
	// TopNFilter, if it is not nil, is told how far the first key of those rows goes.
	TopNFilter *table.TopNFilter
}

// PartialAggregate aggregates the rows of equal keys in hash tables, as far as that pays, so a key may come several times.
// It yields the keys and results.
type PartialAggregate struct {
	Header
	Keys       []*expr.Expr
	Aggregates []*aggregate.Aggregate
	// IsFinal is set if its groups go past the co-group that follows, as long as they fit in memory. The two are then a hash aggregate.
	IsFinal bool
	// Gathers is set if some aggregates are holistic, as a median is: they only gather values, which grow with the rows and cannot be merged.
	Gathers bool
}

// CoGroup sorts its inputs into one stream, cuts that into groups, and emits rows.
type CoGroup struct {
	Header
	Stream
	// Presorted says, for each input, whether it is merged as it comes. The others are shuffled.
	Presorted []bool
	// SampleBytes is the size of what the shuffled inputs read, or 0 if they cannot be sampled.
	SampleBytes int64
	// IsSmall is set if a top-N has left it few rows.
	IsSmall bool
	// HasGroupStats adds a last output for EXPLAIN ANALYZE, with a row for each group: the count of each input's rows, and then the keys.
	HasGroupStats bool
	// Finals, if it is not nil, gives the columns of a grouping from those of its partial aggregate, where that has seen whole groups.
	Finals []*expr.Expr
	// isSort is set if it only sorts, and ignoresOrder if the order of its input cannot show in its rows.
	isSort, ignoresOrder bool
	// title, if it is not nil, names the operator that the co-group computes.
	title *explain.Tree
	// gathers is set if its aggregates that need all their rows may have a partial one.
	gathers bool
}

// Window computes calls over the sorted rows of each partition.
//
// The stream's reads are its first columns. Late adds more, once the rows are sorted. Order, Keep and all
// the expressions of Calls are among those. It yields the kept columns, and then one for each call.
type Window struct {
	CoGroup
	Late  []*expr.Expr
	Order []SortKey
	Calls []WindowCall
	Keep  []int
}

// Exprs returns the keys, and then the arguments of each aggregate.
func (p *PartialAggregate) Exprs() []*expr.Expr {
	exprs := slices.Clone(p.Keys)
	for _, a := range p.Aggregates {
		exprs = append(exprs, a.Args...)
	}
	return exprs
}

// KeepsOrder reports whether its results must be of rows that follow each other, and have their positions.
func (p *PartialAggregate) KeepsOrder() bool {
	return slices.ContainsFunc(p.Aggregates, (*aggregate.Aggregate).IsOrdered)
}

// SketchBytes returns about the most memory that one worker's sketches take, if all rows are one group.
// That is reserved before the query runs, since to pass them on early would save nothing.
func (p *PartialAggregate) SketchBytes() (total int) {
	if len(p.Keys) > 0 {
		return 0
	}
	for _, a := range p.Aggregates {
		total += a.SketchBytes()
	}
	return total
}
