package dsl

import "github.com/pql/pql/internal/diag"

// Select is one or more terms joined by set operations, with an order and a limit.
type Select struct {
	With  []*Source
	Terms []Term
	Order []SortItem
	// OrderAll, if it is not nil, is the direction of ORDER BY ALL.
	OrderAll      *OrderItem
	Limit, Offset *Expr
	Target        *Files
}

func (*Select) query() {}

// SetOperation joins two terms.
type SetOperation string

// The set operations.
const (
	Union     SetOperation = "union"
	Except    SetOperation = "except"
	Intersect SetOperation = "intersect"
)

// Term is a Block, or else a Query in parentheses.
type Term struct {
	Operation   SetOperation // "" for the first term
	All, ByName bool
	Block       *Block
	Query       Query
	Span        diag.Span
}

// Block is SELECT and the clauses up to QUALIFY.
type Block struct {
	Distinct   bool
	DistinctOn []*Expr
	Columns    []Column
	From       []Join
	GroupBy    []*Expr
	// GroupingSets lists the places in GroupBy of each set's keys. If it is nil, all are one set.
	GroupingSets           [][]int
	GroupByAll             bool
	Where, Having, Qualify *Expr
	Span                   diag.Span
}

// JoinKind says which rows a join keeps.
type JoinKind string

// The kinds of join. A cross join is an inner one with no condition.
const (
	Inner JoinKind = "inner"
	Left  JoinKind = "left"
	Right JoinKind = "right"
	Full  JoinKind = "full"
	Semi  JoinKind = "semi"
	Anti  JoinKind = "anti"
)

// Join is a table of a FROM clause, and unless it is the first, how it meets those before it.
type Join struct {
	Kind          JoinKind
	AsOf, Natural bool
	Table         *Table
	On            *Expr
	Using         []Name
	comma         bool
}

// Pivot makes columns of values. With no GroupBy, it groups by the fields that it does not otherwise use.
type Pivot struct {
	Input   *Table
	On      []PivotColumn
	Using   []Column
	GroupBy []*Expr
}

// PivotColumn is what a pivot spreads out. With no Values, it takes all that there are.
type PivotColumn struct {
	Expr   *Expr
	Values []Column
}

// Unpivot makes a row of each of some columns, with its name and its value.
type Unpivot struct {
	Input       *Table
	On          []Column
	Name, Value Name
	WithNulls   bool
}

// SortItem is one item of the ORDER BY of a SELECT, a window or an aggregate.
type SortItem struct {
	Expr *Expr
	OrderItem
}

// Window is what follows OVER.
type Window struct {
	Partition []*Expr
	Order     []SortItem
	Frame     *Frame // nil for the default
}

// FrameUnit is what the offsets of a frame count.
type FrameUnit string

// The units: rows, values of what orders them, and groups of peers.
const (
	Rows   FrameUnit = "ROWS"
	Range  FrameUnit = "RANGE"
	Groups FrameUnit = "GROUPS"
)

// Frame is the rows around the current one that a window function sees.
type Frame struct {
	Unit       FrameUnit
	Start, End Edge
}

// Edge is one end of a frame.
type Edge struct {
	Side   int   // -1 for PRECEDING, 0 for CURRENT ROW and 1 for FOLLOWING
	Offset *Expr // nil for UNBOUNDED
}
