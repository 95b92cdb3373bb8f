// Package dsl turns the text of a script into a syntax tree. It knows nothing of schemas.
package dsl

import (
	"strings"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Name is a word of the script, without any quotes. The zero Name is an absent one.
type Name struct {
	Text string
	Span diag.Span
}

// Is reports whether n is text, in any letter case.
func (n Name) Is(text string) bool { return strings.EqualFold(n.Text, text) }

// Statement is a *Source, *Run, *Describe or *Set.
type Statement interface{ statement() }

// Source names files or a query.
type Source struct {
	Name  Name
	Table *Table
}

// Run runs a query, or explains it.
type Run struct {
	Query            Query
	Explain, Analyze bool
}

// Describe lists a table's fields.
type Describe struct{ Table *Table }

// Set changes a setting.
type Set struct{ Option }

func (*Source) statement()   {}
func (*Run) statement()      {}
func (*Describe) statement() {}
func (*Set) statement()      {}

// Field is a declared field.
type Field struct {
	Name    Name
	Type    tuple.Type
	NotNull bool
	Default *Expr // a literal or parameter, or nil
}

// Option is one entry of a WITH clause. Each value is a literal, a parameter or a name.
type Option struct {
	Name   Name
	Values []*Expr
	Span   diag.Span
}

// Files is paths to read or write. Each is a string or a parameter.
type Files struct {
	Paths   []*Expr
	Fields  []Field
	Options []Option
	Span    diag.Span
}

// Table is a source's name, files, or a query.
type Table struct {
	Source Name
	Files  *Files
	Query  Query
	As     Name
	Span   diag.Span
}

// Query is a *CoGroup.
type Query interface{ query() }

// CoGroup merges its inputs into one sorted stream, and cuts it into groups.
type CoGroup struct {
	Inputs  []Input
	Keys    []Name
	Order   []OrderItem
	Emits   []Emit
	Reducer Name
	Target  *Files // if there are no Emits
	Span    diag.Span
}

func (*CoGroup) query() {}

// Input is one input of a co-group.
type Input struct {
	Table   *Table
	Aliases []Column
	Where   *Expr
}

// Direction is ASC or DESC, and where NULL goes.
type Direction struct {
	tuple.Order
	NullsStated bool
}

// OrderItem is one item of a co-group's ORDER BY.
type OrderItem struct {
	Schema       bool
	Input, Field Name
	Direction
	Span diag.Span
}

// Emit is one output of a co-group.
type Emit struct {
	Columns []Column
	Input   Name // absent for FOR EACH GROUP
	Rollup  bool
	Keys    []Name // of the rollup
	Having  *Expr
	Target  *Files
	Span    diag.Span
}

// Column is an expression to output, or a star.
type Column struct {
	Expr    *Expr
	As      Name
	Exclude []Name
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
	ExprCall                     // Text, Args, Distinct and Filter
	ExprCast                     // Args[0] to Type; Text is cast or try_cast
	ExprInterval                 // Args[0] times the unit in Text
)

// Expr is an expression. A call's name is in lower case, and an operator is a call: "+", "and",
// "is null", "between", "in". CASE is "case", or "case of" with its subject first; ELSE is last.
type Expr struct {
	Kind     ExprKind
	Text     string
	Path     []Name
	Args     []*Expr
	Type     tuple.Type
	Distinct bool
	Filter   *Expr
	Span     diag.Span

	height int
}
