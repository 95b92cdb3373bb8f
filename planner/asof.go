package planner

import (
	"slices"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// asOf turns a join into the co-group in which each left row reads the latest right one.
func asOf(join *Join) (Node, error) {
	if join.Kind == dsl.Right || join.Kind == dsl.Full {
		return nil, diag.New(diag.ErrQuery, "ASOF %s JOIN is not supported", join.Kind)
	}
	var b expr.Builder
	width := len(join.Left.Columns())
	n, left, right := &CoGroup{}, &Input{Name: "left", Node: join.Left}, &Input{Name: "right", Node: join.Right}
	var others []*expr.Expr
	spans := false
	strict := false
	for _, condition := range join.Condition.Conjuncts() {
		switch l, r, operator := across(condition, width); {
		case operator == "=":
			n.Keys, left.Keys, right.Keys = append(n.Keys, SortField{Name: l.String(), Type: l.Type}), append(left.Keys, l), append(right.Keys, r)
		case operator != "" && n.Common != nil:
			return nil, diag.New(diag.ErrQuery, "an ASOF JOIN has one inequality between its sides, not two")
		case operator != "":
			// NULL comes first, where a left row finds nothing, and right rows with it are dropped.
			n.Common, strict = []SortField{{Name: l.String(), Type: l.Type, Descending: operator[0] == '<'}}, len(operator) == 1
			left.Common, right.Common = []*expr.Expr{l}, []*expr.Expr{r}
			right.Node = &Filter{Input: right.Node, Condition: b.IsNotNull(r)}
		default:
			switch readsLeft, readsRight := sides(condition, width); {
			case !readsRight:
				others = append(others, condition)
			case !readsLeft:
				right.Node = &Filter{Input: right.Node, Condition: shifted(condition, -width)}
			default:
				spans = true
			}
		}
	}
	if n.Common == nil {
		return nil, diag.New(diag.ErrQuery, "an ASOF JOIN needs an inequality between its sides, such as a.time >= b.time")
	}
	if spans {
		return nearestPair(join, SortExpr{right.Common[0], tuple.Order{Descending: !n.Common[0].Descending}})
	}
	leftRank := 1
	if n.Inputs = []*Input{right, left}; strict { // at equal times, the left row must not see the right
		n.Inputs, leftRank = []*Input{left, right}, 0
	}
	var pair []*expr.Expr
	for _, column := range Refs(join.Left) {
		pair = append(pair, n.readOf(leftRank, column))
	}
	for _, column := range Refs(join.Right) {
		pair = append(pair, n.readOf(1-leftRank, column))
	}
	matched := []*expr.Expr{b.IsNotNull(n.readOf(1-leftRank, right.Common[0]))}
	for _, other := range others {
		matched = append(matched, other.Replace(func(column *expr.Expr) *expr.Expr { return pair[column.Index] }))
	}
	emit := &Emit{Input: leftRank, Level: OwnGroup, Exprs: slices.Clone(pair[:len(join.Fields)]), Having: expr.All(matched)}
	switch join.Kind {
	case dsl.Anti:
		emit.Having = b.Call("is distinct from", emit.Having, expr.Bool(true))
	case dsl.Left:
		for i := width; i < len(pair) && others != nil; i++ {
			emit.Exprs[i] = b.When(emit.Having, pair[i])
		}
		emit.Having = nil
	default:
	}
	n.Emits, n.Outputs = []*Emit{emit}, []Output{{Columns: join.Fields}}
	return n, b.Err
}

// nearestPair computes an as-of join with any condition: it ranks all the pairs of each left row, and keeps the first.
func nearestPair(join *Join, nearest SortExpr) (Node, error) {
	if join.Kind == dsl.Semi || join.Kind == dsl.Anti {
		return join, nil
	}
	width := len(join.Left.Columns())
	pastNumber := func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(column *expr.Expr) *expr.Expr { return shifted(column, min(1, column.Index/width)) })
	}
	pairs := newJoin(join.Kind, numbered(join.Left, nil, nil), numbered(join.Right, nil, nil), pastNumber(join.Condition))
	columns := Refs(pairs)
	nearest.Expr = shifted(nearest.Expr, width+1)
	lastWins := SortExpr{columns[len(columns)-1], tuple.Order{Descending: true}}
	ranked := numbered(pairs, columns[width:width+1], []SortExpr{nearest, lastWins})
	isFirst, err := expr.Call("=", columnRef(ranked.Columns(), len(columns)), expr.Long(1))
	kept := Computed{slices.Concat(columns[:width], columns[width+1:len(columns)-1]), join.Fields}
	return &Project{Input: &Filter{Input: ranked, Condition: isFirst}, Computed: kept}, err
}

// numbered adds a column with each row's number in its partition.
func numbered(input Node, partition []*expr.Expr, order []SortExpr) Node {
	columns := append(slices.Clone(input.Columns()), value{Expr: expr.Long(0)}.column("row_number()"))
	calls := []*WindowCall{{Kind: RowNumber, Name: "row_number()", Type: tuple.Long}}
	return &Window{Input: input, Partition: slices.Clone(partition), Order: order, Calls: calls, Computed: passing(columns)}
}
