package dsl

import "github.com/pql/pql/tuple/diag"

// Select is one or more terms joined by set operations, with an order and a limit.
type Select struct {
	With          []*Source
	Terms         []Term
	Order         []SortItem
	Limit, Offset *Expr
	Target        *Files
}

func (*Select) query() {}

// Term is a Block, or else a Query in parentheses.
type Term struct {
	Operation string // "union", "except" or "intersect"; "" for the first term
	All       bool
	Block     *Block
	Query     Query
	Span      diag.Span
}

// Block is SELECT and the clauses up to QUALIFY.
type Block struct {
	Distinct               bool
	Columns                []Column
	From                   []Join
	GroupBy                []*Expr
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
	Kind  JoinKind
	AsOf  bool
	Table *Table
	On    *Expr
	Using []Name
}

// SortItem is one item of the ORDER BY of a SELECT or a window.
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

// Frame is the rows around the current one that a window function sees.
type Frame struct {
	Range      bool // and not ROWS
	Start, End Edge
}

// Edge is one end of a frame.
type Edge struct {
	Side   int   // -1 for PRECEDING, 0 for CURRENT ROW and 1 for FOLLOWING
	Offset *Expr // nil for UNBOUNDED
}
