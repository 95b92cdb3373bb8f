package exec

import (
	"context"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

type scan struct {
	query    *Query
	plan     *planner.Scan
	divided  bool // a task reads only its own parts
	anyOrder bool
	cutoff   *table.Cutoff
	bounds   [][]table.Bound // beyond the plan's
}

// readInAnyOrder notes that an operator's pieces will not wait for each other.
func readInAnyOrder(input operator) {
	switch input := input.(type) {
	case *scan:
		input.anyOrder = true
	case *measured:
		readInAnyOrder(input.operator)
	case trimmed:
		readInAnyOrder(input.input)
	case *combiner:
		readInAnyOrder(input.input)
	case *step:
		switch input.plan.(type) {
		case *planner.Filter, *planner.Project:
			readInAnyOrder(input.input)
		}
	}
}

// scanOf returns the scan that a key is a field of, or nil. It is for skipping rows that the query has no use for, so
// none of them may be able to fail on its way.
func scanOf(input operator, key *expr.Expr) (*scan, tuple.Field) {
	if key.Widens() && key.Type.IsInteger() {
		return scanOf(input, key.Args[0])
	} else if key.Op != expr.OpColumn {
		return nil, tuple.Field{}
	}
	switch input := input.(type) {
	case *scan:
		if len(input.plan.SortedBy) == 0 {
			return input, input.plan.Fields[key.Index].Field
		}
	case *measured:
		return scanOf(input.operator, key)
	case *step:
		if filter, ok := input.plan.(*planner.Filter); ok && !filter.Condition.CanFail() {
			return scanOf(input.input, key)
		} else if project, ok := input.plan.(*planner.Project); ok && !slices.ContainsFunc(project.Exprs, (*expr.Expr).CanFail) {
			return scanOf(input.input, project.Exprs[key.Index])
		}
	}
	return nil, tuple.Field{}
}

func (s *scan) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	request := table.Request{Fields: table.Schema(s.plan.Fields), Fraction: fraction, Star: s.plan.Star, AnyOrder: s.anyOrder && anyOrder.On()}
	request.Bounds, request.Screen, request.Cutoff = slices.Concat(s.plan.Bounds, s.bounds), s.plan.Screen, s.cutoff
	if s.divided { // a task's sample is its first rows
		request.Parts, request.Fraction = s.query.task.Parts, 0
	}
	source, err := s.plan.Table.Scan(ctx, request)
	if err != nil {
		return err
	}
	sink := sinks[0]
	if fraction == 0 {
		sink = s.query.status.countRows(sink)
	}
	if len(s.plan.SortedBy) > 0 && fraction == 0 {
		sink = checkOrder(s.plan, sink)
	}
	return flow.Run(ctx, s.query.shuffle.Workers, source, sink)
}

func (s *scan) size() (int64, bool) {
	info := s.plan.Table.Info()
	return info.Bytes, info.CanSample
}

func (s *scan) explain() *planner.Tree {
	tree := &planner.Tree{Title: planner.Title(s.plan)}
	if bytes, _ := s.size(); bytes >= 0 {
		tree.Title += " (" + mem.FormatSize(bytes) + ")"
	}
	return tree
}

var anyOrder = fastpath.New("read files in any order")
