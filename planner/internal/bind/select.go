package bind

import (
	"strconv"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/planner/internal/logical"
)

// selectQuery binds a whole SELECT.
func (b *binder) selectQuery(scope Scope, s *dsl.Select) (_ result, err error) {
	for _, with := range s.With {
		scope = scope.With(with)
	}
	first := s.Terms[0]
	isSorted := s.Order != nil || s.OrderAll != nil
	isLimited := s.Limit != nil || s.Offset != nil
	if first.Query != nil && len(s.Terms) == 1 && !isSorted && !isLimited && s.Target == nil {
		return b.query(scope, first.Query)
	}
	var bound rows
	if first.Block != nil && len(s.Terms) == 1 {
		bound, err = b.block(scope, first.Block, s)
	} else if bound, err = b.setOperations(scope, s.Terms); err == nil && isSorted {
		all := newBlock(scope, newRelation("", first.Span, bound))
		all.syntax.Columns = star
		bound, err = all.bindClauses(s)
	}
	if err != nil {
		return result{}, err
	}
	if isLimited {
		limit := &logical.Limit{Input: bound.node}
		if limit.Count, err = scope.count(s.Limit, "LIMIT", -1); err != nil {
			return result{}, err
		}
		if limit.Skip, err = scope.count(s.Offset, "OFFSET", 0); err != nil {
			return result{}, err
		}
		bound.node = limit
	}
	return scope.written(bound, s.Target)
}

// position returns the index, from 0, among count columns that an item of GROUP BY or ORDER BY gives as a number, or -1.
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
