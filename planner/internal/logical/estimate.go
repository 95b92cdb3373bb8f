package logical

import (
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Estimator guesses cardinalities. A bad guess costs time, and never memory or the answer.
//
// It takes columns to be independent and uniform, and the values of one side of a join to be among those of the other.
type Estimator struct {
	statistics func(t table.Table, fields types.Schema) table.Statistics
	tables     map[table.Table]*table.Statistics
	known      map[Node]*Estimate
}

// NewEstimator returns an estimator that asks for the statistics of each field at most once, and only if they are needed.
func NewEstimator(statistics func(table.Table, types.Schema) table.Statistics) *Estimator {
	return &Estimator{statistics: statistics, tables: map[table.Table]*table.Statistics{}, known: map[Node]*Estimate{}}
}

// Forget must follow any change to a node that has been estimated.
func (e *Estimator) Forget() { clear(e.known) }

// Estimate is a guess at a node's rows.
type Estimate struct {
	Rows float64
	// column gives a guess at one of its columns.
	column func(Column) ColumnEstimate
}

// ColumnEstimate is a guess at the values of a column or an expression.
type ColumnEstimate struct {
	table.ColumnStatistics
	// BaseDistinct is how many values it had before conditions on other columns dropped rows, and TableRows the rows that had them.
	BaseDistinct, TableRows float64
}

// Of returns the estimate of a node.
func (e *Estimator) Of(node Node) *Estimate {
	if e.known[node] == nil {
		estimate := e.estimate(node)
		estimate.Rows = max(1, min(estimate.Rows, 1e30))
		e.known[node] = &estimate
	}
	return e.known[node]
}

// Value returns a guess at an expression over the node.
func (e *Estimate) Value(value *expr.Expr) ColumnEstimate {
	var guess ColumnEstimate
	switch {
	case value.IsColumn():
		guess = e.column(value)
	case len(value.Args) == 1 && value.Type.IsNumber() == value.Args[0].Type.IsNumber() && (value.Widens() || value.AsGiven() != value || value.Op == expr.OpTry):
		guess = e.Value(value.Args[0])
	default:
		guess = unknown(value.Type, 1)
		for _, column := range ColumnsOf(value) {
			part := e.column(column)
			guess.Distinct = min(guess.Distinct*part.Distinct, 1e30)
			guess.BaseDistinct = min(guess.BaseDistinct*part.BaseDistinct, 1e30)
			guess.TableRows = max(guess.TableRows, part.TableRows)
		}
	}
	if value.Type.Kind == types.KindBool {
		guess.Distinct, guess.BaseDistinct = min(guess.Distinct, 2), min(guess.BaseDistinct, 2)
	}
	guess.Distinct = max(1, min(guess.Distinct, e.Rows))
	guess.BaseDistinct = max(guess.BaseDistinct, guess.Distinct)
	return guess
}

// RowBytes returns about the memory that a row of some columns takes.
func (e *Estimate) RowBytes(columns []Column) (bytes float64) {
	for _, column := range columns {
		bytes += float64(column.Type.Class().Bytes())
		if column.Type.Class() == vector.String {
			bytes += e.column(column).TextBytes
		}
	}
	return bytes
}

// Groups returns about how many distinct values some expressions have together.
func (e *Estimate) Groups(keys []*expr.Expr) float64 {
	byTable := map[float64]float64{} // the columns of one table have no more combinations than it has rows
	var tables []float64
	for _, key := range keys {
		guess := e.Value(key)
		if byTable[guess.TableRows] == 0 {
			byTable[guess.TableRows] = 1
			tables = append(tables, guess.TableRows)
		}
		byTable[guess.TableRows] = min(byTable[guess.TableRows]*guess.Distinct, max(guess.TableRows, guess.Distinct))
	}
	groups := 1.0
	for _, rows := range tables {
		groups = min(groups*byTable[rows], e.Rows)
	}
	return groups
}

func unknown(t types.Type, distinct float64) ColumnEstimate {
	guess := ColumnEstimate{Distinct: distinct, BaseDistinct: distinct, TableRows: distinct}
	if t.Class() == vector.String {
		guess.TextBytes = 16
	}
	return guess
}

// unknownColumns returns an estimate of nothing but the rows.
func unknownColumns(rows float64) Estimate {
	return Estimate{rows, func(column Column) ColumnEstimate { return unknown(column.Type, rows) }}
}

// withDefined returns an estimate with some columns more, which are the given expressions over its own.
func (e *Estimate) withDefined(rows float64, definitions Substitution) Estimate {
	known := map[int]ColumnEstimate{}
	return Estimate{rows, func(column Column) ColumnEstimate {
		if definitions[column.Index] == nil {
			return e.column(column)
		}
		if _, ok := known[column.Index]; !ok {
			known[column.Index] = e.Value(definitions[column.Index])
		}
		return known[column.Index]
	}}
}

// withUnknown returns an estimate with some columns more, of which nothing is known.
func (e *Estimate) withUnknown(rows float64, added ...Column) Estimate {
	own := SetOf(added...)
	return Estimate{rows, func(column Column) ColumnEstimate {
		if own.Has(column) {
			return unknown(column.Type, rows)
		}
		return e.column(column)
	}}
}

func (e *Estimator) estimate(node Node) Estimate {
	switch node := node.(type) {
	case *Scan:
		return e.scan(node)
	case *Values:
		return unknownColumns(float64(len(node.Rows)))
	case *SharedScan:
		root := e.Of(node.Shared.Root)
		return root.withDefined(root.Rows, Substituting(node.Own, node.Sources))
	case *Filter:
		return e.Of(node.Input).Filtered(node.Conditions)
	case *Project:
		input := e.Of(node.Input)
		return input.withDefined(input.Rows, Inlining(node.Definitions))
	case *Unnest:
		const elements = 5
		return e.Of(node.Input).withUnknown(elements*e.Of(node.Input).Rows, node.Element)
	case *Limit:
		input := e.Of(node.Input)
		if node.Count >= 0 {
			return input.withUnknown(min(input.Rows-float64(node.Skip), float64(node.Count)))
		}
		return *input
	case *Sort, *Window:
		input := e.Of(*node.Inputs()[0])
		return input.withUnknown(input.Rows, At(node.Defines())...)
	case *Aggregate:
		return e.aggregate(node)
	case *Join:
		return e.join(node)
	case *Union:
		return e.union(node)
	case *CoGroup:
		return e.coGroup(node)
	}
	if inputs := node.Inputs(); inputs != nil {
		return unknownColumns(e.Of(*inputs[0]).Rows)
	}
	return unknownColumns(table.UnknownRows)
}

func (e *Estimator) scan(node *Scan) Estimate {
	known := e.tables[node.Table]
	if known == nil {
		known = &table.Statistics{Columns: map[string]table.ColumnStatistics{}}
	}
	missing := slices.DeleteFunc(table.Schema(node.Fields), func(field types.Field) bool {
		_, ok := known.Columns[strings.ToLower(field.Name)]
		return ok
	})
	if len(missing) > 0 || e.tables[node.Table] == nil {
		more := e.statistics(node.Table, missing)
		known.Rows = max(1, more.Rows)
		e.tables[node.Table] = known
		for _, field := range missing {
			name := strings.ToLower(field.Name)
			known.Columns[name] = more.Columns[name]
			if more.Columns[name].Distinct == 0 {
				known.Columns[name] = unknown(field.Type, known.Rows).ColumnStatistics
			}
		}
	}
	names := map[int]string{}
	for i, column := range node.Own {
		names[column.Index] = strings.ToLower(node.Fields[i].Name)
	}
	return Estimate{known.Rows, func(column Column) ColumnEstimate {
		found := known.Columns[names[column.Index]]
		return ColumnEstimate{found, found.Distinct, known.Rows}
	}}
}

func (e *Estimator) aggregate(node *Aggregate) Estimate {
	input := e.Of(node.Input)
	rows := input.Groups(node.KeyExprs()) * float64(max(1, len(node.Sets)))
	keys := input.withDefined(rows, Inlining(node.Keys))
	return keys.withUnknown(rows, node.Columns()[len(node.Keys):]...)
}

func (e *Estimator) union(node *Union) Estimate {
	rows := 0.0
	for _, branch := range node.Branches {
		rows += e.Of(branch.Input).Rows
	}
	inputs := Each(node.Branches, func(branch Branch) *Estimate { return e.Of(branch.Input) })
	known := map[int]ColumnEstimate{}
	return Estimate{rows, func(column Column) ColumnEstimate {
		all, ok := known[column.Index]
		if ok {
			return all
		}
		for i, input := range inputs {
			part := input.Value(node.Branches[i].Exprs[IndexOf(node.Own, column)])
			if part.Distinct == 1 && i > 0 {
				part.Distinct, part.BaseDistinct = all.Distinct+1, all.BaseDistinct+1 // a constant most often labels its branch
			}
			if part.Distinct > all.Distinct {
				all = part
			}
		}
		known[column.Index] = all
		return all
	}}
}

func (e *Estimator) coGroup(node *CoGroup) Estimate {
	var rows, groups, emitted float64
	for i, input := range node.Nodes {
		rows += e.Of(input).Rows
		groups = max(groups, e.Of(input).Groups(node.Sources[i].Keys))
	}
	for _, emit := range node.Emits {
		fires := groups
		if emit.Input != AtEnd {
			fires = e.Of(node.Nodes[emit.Input]).Rows
		}
		if len(emit.Having) > 0 {
			fires = float64(fires * otherSelectivity)
		}
		emitted += fires
	}
	if node.Reducer != nil {
		emitted = rows
	}
	return unknownColumns(emitted)
}

func (e *Estimator) join(node *Join) Estimate {
	left := e.Of(node.Left)
	right := e.Of(node.Right)
	sides := node.Sides()
	both := Estimate{left.Rows * right.Rows, func(column Column) ColumnEstimate {
		input := left
		if sides.Right.Has(column) {
			input = right
		} else if !sides.Left.Has(column) {
			return unknown(column.Type, 2)
		}
		return input.Value(column)
	}}
	keys, rest := sides.Keys(At(node.Exprs()))
	return Estimate{JoinRows(node.Kind, left.Rows, right.Rows, EstimateKeys(keys, left, right), both.Selectivity(rest)), both.column}
}

// KeyEstimate is a guess at the two sides of an equality.
type KeyEstimate struct{ Left, Right ColumnEstimate }

// EstimateKeys returns a guess at each key of a join.
func EstimateKeys(keys []JoinPredicate, left, right *Estimate) []KeyEstimate {
	return Each(keys, func(key JoinPredicate) KeyEstimate { return KeyEstimate{left.Value(key.Left), right.Value(key.Right)} })
}

// JoinRows guesses the cardinality of a join on some keys, whose other conditions have the given selectivity.
//
// Each key divides the pairs by its number of values. So 6 million line items with 200,000 part keys, and the
// 200 parts that a filter leaves, give 6,000 rows.
func JoinRows(kind JoinKind, leftRows, rightRows float64, keys []KeyEstimate, selectivity float64) float64 {
	values := 1.0
	most := 1.0
	tableRows := math.Inf(1)
	matched := 1.0
	for _, key := range keys {
		left, right := min(key.Left.Distinct, leftRows), min(key.Right.Distinct, rightRows)
		count := max(left, right, min(key.Left.BaseDistinct, key.Right.BaseDistinct), 1)
		values *= count
		most = max(most, count)
		tableRows = min(tableRows, key.Left.TableRows, key.Right.TableRows)
		matched = min(matched, right/count)
	}
	// Several keys are most often one foreign key, with no more values than the smaller table has rows.
	pairs := float64(leftRows * rightRows / min(values, max(most, tableRows)) * selectivity)
	matched = min(matched*leftRows, pairs)
	switch kind {
	case Inner:
		return pairs
	case Left:
		return pairs + leftRows - matched
	case Full:
		return max(pairs+leftRows-matched, rightRows)
	case Semi:
		return matched
	case Anti:
		return max(leftRows-matched, leftRows/5)
	}
	return leftRows
}
