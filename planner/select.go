package planner

import (
	"math"
	"slices"
	"strconv"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// selection binds a whole SELECT.
func (b *binder) selection(scope Scope, s *dsl.Select) (plan *Plan, err error) {
	for _, with := range s.With {
		scope = scope.With(with)
	}
	first := s.Terms[0]
	if first.Query != nil && len(s.Terms) == 1 && s.Order == nil && s.Limit == nil && s.Offset == nil && s.Target == nil {
		return b.query(scope, first.Query)
	}
	var node Node
	var sorted *CoGroup
	if first.Block != nil && len(s.Terms) == 1 {
		node, sorted, err = b.block(scope, first.Block, s.Order)
	} else if node, err = b.setOperations(scope, s.Terms); err == nil && s.Order != nil {
		all := &dsl.Block{Columns: []dsl.Column{{Expr: &dsl.Expr{Kind: dsl.ExprStar}}}}
		node, sorted, err = b.newBlock(scope, all, newRelation("", first.Span, node)).bindClauses(s.Order)
	}
	if err != nil {
		return nil, err
	}
	if s.Limit != nil || s.Offset != nil {
		limit := &Limit{Input: node}
		if limit.Count, err = scope.count(s.Limit, "LIMIT", -1); err != nil {
			return nil, err
		}
		if limit.Skip, err = scope.count(s.Offset, "OFFSET", 0); err != nil {
			return nil, err
		}
		if node = limit; sorted != nil && limit.Count >= 0 && limit.Count < math.MaxInt32 && limit.Skip < math.MaxInt32 && topRows.On() {
			sorted.Top = int(limit.Count + limit.Skip)
		}
	}
	return scope.planOf(node, s.Target)
}

// count returns a constant that is a whole number and not negative.
func (s Scope) count(e *dsl.Expr, what string, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	value, err := s.constant(e)
	if err == nil {
		value, err = expr.Coerce(value, tuple.Long)
	}
	if err != nil {
		return 0, diag.At(e.Span, err)
	}
	if value = expr.Fold(value); value.Op != expr.OpConstant || value.IsNull() || value.Value.Ints[0] < 0 {
		return 0, diag.Query(e.Span, "%s takes a whole number from 0 up", what)
	}
	return value.Value.Ints[0], nil
}

// groupedByAll starts a co-group whose keys are all the columns of its inputs, and returns their reads.
func groupedByAll(inputs ...Node) (*CoGroup, []*expr.Expr) {
	columns := inputs[len(inputs)-1].Columns()
	n := newCoGroup(inputs[0], ascending(passing(columns).Exprs))
	for _, input := range inputs[1:] {
		n.Inputs = append(n.Inputs, &Input{Name: "left", Node: input, Keys: slices.Clone(n.Inputs[0].Keys)})
		n.Inputs[0].Name, n.NullsJoin = "right", true
	}
	n.Outputs = []Output{{Columns: slices.Clone(columns)}}
	return n, n.readKeys()
}

func distinct(input Node) Node {
	n, keys := groupedByAll(input)
	n.Emits = []*Emit{{Input: AtEnd, Level: OwnGroup, Exprs: keys}}
	return n
}

// compareRows binds EXCEPT or INTERSECT. The right rows come first, so each left one knows how many there are.
func compareRows(term dsl.Term, left, right Node) (Node, error) {
	n, keys := groupedByAll(right, left)
	var b expr.Builder
	rights, lefts := n.countRows(0), n.countRows(1)
	emit := &Emit{Input: AtEnd, Level: OwnGroup, Exprs: keys}
	switch except := term.Operation == "except"; {
	case term.All && except:
		emit.Input, emit.Having = 1, b.Call(">", lefts, rights)
	case term.All:
		emit.Input, emit.Having = 1, b.Call("<=", lefts, rights)
	case except:
		emit.Having = b.Call("=", rights, expr.Long(0))
	default:
		emit.Having = b.Call(">", b.Call("least", rights, lefts), expr.Long(0))
	}
	n.Emits = []*Emit{emit}
	return n, b.Err
}

// position returns the place, from 0, among count columns that an item of GROUP BY or ORDER BY gives as a number, or -1.
func position(e *dsl.Expr, count int) (int, error) {
	if e.Kind != dsl.ExprNumber {
		return -1, nil
	}
	n, err := strconv.Atoi(e.Text)
	if err != nil || n < 1 || n > count {
		return -1, diag.Query(e.Span, "there is no column %s: they are numbered from 1 to %d", e.Text, count)
	}
	return n - 1, nil
}

var topRows = fastpath.New("top-N")
