package exec

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

type scan struct {
	query    *Query
	plan     *planner.Scan
	divided  bool // a task reads only its own parts
	anyOrder bool
}

// readInAnyOrder notes that an operator's pieces will not wait for each other.
func readInAnyOrder(input operator) {
	switch input := input.(type) {
	case *scan:
		input.anyOrder = true
	case *measured:
		readInAnyOrder(input.operator)
	case *combine:
		readInAnyOrder(input.input)
	case *step:
		switch input.plan.(type) {
		case *planner.Filter, *planner.Project:
			readInAnyOrder(input.input)
		}
	}
}

func (s *scan) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	request := table.Request{Fields: table.Schema(s.plan.Fields), Fraction: fraction, Star: s.plan.Star, Bounds: s.plan.Bounds, AnyOrder: s.anyOrder}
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
