// Package dsl turns the text of a script into a syntax tree. It knows nothing of schemas.
//
// The lexer cuts a script into statements of tokens. The grammar, in the struct tags of the types named …Rule, matches
// each. The converter turns those rules into the tree, and there applies precedence and spells out shorthands.
package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Name is a word of the script, without any quotes. The zero Name is an absent one.
type Name struct {
	Text string
	Span diag.Span
}

// Is reports whether n is text, in any letter case.
func (n Name) Is(text string) bool { return strings.EqualFold(n.Text, text) }

// Statement is a *Source, *Create, *Drop, *Run, *Describe, *Set, *Assert or *Default.
type Statement interface{ statement() }

// Source names files or a query.
type Source struct {
	Name  Name
	Table *Table
	// Mentions is nil unless the source is a statement of a script.
	Mentions *Mentions
}

// Mentions are the names of tables anywhere in a statement: those that it reads, and those that its WITH clauses give.
type Mentions struct{ Tables, With []Name }

// Create names a query as a view, or computes it now as a table.
type Create struct {
	*Source
	IsTable, OrReplace, IfNotExists bool
}

// Drop forgets a name.
type Drop struct {
	Name     Name
	IfExists bool
}

// Run runs a query, or explains it.
type Run struct {
	Query                  Query
	Explain, Analyze, JSON bool
}

// Describe lists a table's fields.
type Describe struct{ Table *Table }

// Set changes a setting.
type Set struct{ Option }

// Assert stops a script unless its claim holds.
type Assert struct {
	// Run has the query to plan. It is a [Verdict], unless Empty is set, and then gives the first offending rows.
	Run     *Run
	Empty   bool
	Message *Expr     // or nil
	Span    diag.Span // of the claim
}

// OffendingRowsShown is how many rows a failed ASSERT EMPTY shows. Its query stops at one more.
const OffendingRowsShown = 5

// Verdict is a query of one row: whether a condition holds, and then the subqueries that it compares.
type Verdict struct{ Condition *Expr }

// Default gives a parameter the value that it has unless it is given one.
type Default struct {
	Name  Name // without the $
	Value *Expr
}

func (*Assert) statement()   {}
func (*Default) statement()  {}
func (*Source) statement()   {}
func (*Drop) statement()     {}
func (*Run) statement()      {}
func (*Describe) statement() {}
func (*Set) statement()      {}

// Field is a declared field.
type Field struct {
	Name    Name
	Type    types.Type
	NotNull bool
	Default *Expr // a literal or parameter, or nil
}

// Fields are those that a source declares.
type Fields struct {
	Declared []Field
	// HasStar is set if the files' other fields are inferred.
	HasStar bool
}

// Option is one entry of a WITH clause. Each value is a constant expression, or a name that stands for its text.
type Option struct {
	Name   Name
	Values []*Expr
	Span   diag.Span
}

// Files is paths to read or write. Each is a constant expression.
type Files struct {
	Paths   []*Expr
	Fields  Fields
	Options []Option
	// Origin, if it is not nil, is where a Go program has the rows or files instead.
	Origin fmt.Stringer
	Span   diag.Span
}

// Table is what stands after FROM. Just one of the fields from Source to Map is set.
type Table struct {
	Source    Name
	Files     *Files
	Query     Query
	Joins     []Join // in parentheses
	Values    [][]*Expr
	Function  *Expr // a call that gives rows
	Pivot     *Pivot
	Unpivot   *Unpivot
	Summarize *Table // gives a row for each of its columns
	Map       *Map
	Port      string // the output of Map, or "" for the main one

	As      Name
	Columns []Name // new names for its first columns
	Span    diag.Span
}

// Code is a mapper or reducer written in Go. No script can spell one.
type Code struct {
	NewMapper  func() tuple.Mapper
	NewReducer func() tuple.Reducer
	Parallel   bool
	// Outputs has the main one first. Targets has the files of each, or nil.
	Outputs []types.NamedSchema
	Targets []*Files
}

// Map is a mapper over an input.
type Map struct {
	Input Input
	Code  *Code
}

// Copy is the rows of an input as they are.
type Copy struct {
	Input  Input
	Target *Files
}

// Query is a *CoGroup, *Select, *Copy or *Verdict.
type Query interface{ query() }

// CoGroup merges its inputs into one sorted stream, and cuts it into groups.
type CoGroup struct {
	Inputs []Input
	// Grouped is set if there is a GROUP BY, which may have no keys.
	Grouped bool
	Keys    []Name
	Order   []OrderItem
	Split   *Expr
	State   []Field
	Updates []Update
	Emits   []Emit
	Reducer Name
	Code    *Code // in place of Reducer
	// Partial makes Code a combiner: it is given parts of groups, and writes rows like its input's.
	Partial bool
	// Limit and Target are those of a co-group with no Emits.
	Limit  *Expr
	Target *Files
	Span   diag.Span
}

func (*CoGroup) query() {}
func (*Verdict) query() {}
func (*Copy) query()    {}

// Input is one input of a co-group.
type Input struct {
	Table   *Table
	Aliases []Column
	Where   *Expr
}

// Direction is ASC or DESC, and where NULL goes.
type Direction struct {
	types.Order
	NullsStated bool
}

// OrderItem is one item of a co-group's ORDER BY.
type OrderItem struct {
	Schema       bool
	Input, Field Name
	Direction
	By   *tuple.Function // if it is not nil, gives the value to sort by
	Span diag.Span
}

// Emit is one output of a co-group.
type Emit struct {
	Columns []Column
	Input   Name // absent for FOR EACH GROUP
	Rollup  bool
	Keys    []Name // of the rollup
	Having  *Expr
	Limit   *Expr
	Target  *Files
	Span    diag.Span
}

// Update is one SET of a co-group.
type Update struct {
	Assignments []Column // each is named for its variable
	Input       Name
	When        *Expr
}

// Column is an expression to output, or a star.
type Column struct {
	Expr    *Expr
	As      Name
	Exclude []Name
	Replace []Column
}

// ExprKind says which fields of an [Expr] are set.
type ExprKind uint8

// The kinds of expression.
const (
	ExprName     ExprKind = iota // Path
	ExprStar                     // Path, which is empty or names an input
	ExprNumber                   // Text
	ExprString                   // Text
	ExprBool                     // Text, in lower case
	ExprNull                     //
	ExprParam                    // Text, without the $
	ExprCall                     // Text, Args, and those from Distinct to Over
	ExprCast                     // Args[0] to Type; Text is cast or try_cast
	ExprInterval                 // Args[0] times the unit in Text
	ExprValue                    // Value, of Type
	ExprSubquery                 // Query and Use
	ExprRow                      // Args
	ExprLambda                   // Path has its parameters, and Args[0] is its body
)

// SubqueryUse is what an expression asks of a subquery.
type SubqueryUse uint8

// The uses.
const (
	OneValue SubqueryUse = iota
	Exists
	AnyRow // whether the comparison in Text holds between Args and any row
)

// Expr is an expression. A call's name is in lower case, and an operator is a call: "+", "and",
// "is null", "between", "in". CASE is "case", or "case of" with its subject first; ELSE is last.
type Expr struct {
	Kind        ExprKind
	Text        string
	Path        []Name
	Args        []*Expr
	Type        types.Type
	Value       *vector.Vector
	Distinct    bool
	IgnoreNulls bool
	Order       []SortItem
	Filter      *Expr
	Over        *Window
	Query       Query
	Use         SubqueryUse
	Span        diag.Span

	height int
}

// Parts returns the expressions directly within e, but for those of a subquery.
func (e *Expr) Parts() []*Expr {
	parts := slices.Clip(e.Args)
	for _, item := range e.Order {
		parts = append(parts, item.Expr)
	}
	if e.Filter != nil {
		parts = append(parts, e.Filter)
	}
	if e.Over != nil {
		parts = append(parts, e.Over.Partition...)
		for _, item := range e.Over.Order {
			parts = append(parts, item.Expr)
		}
	}
	return parts
}

// Members returns the values of a row, or else e alone.
func (e *Expr) Members() []*Expr {
	if e.Kind == ExprRow {
		return e.Args
	}
	return []*Expr{e}
}
