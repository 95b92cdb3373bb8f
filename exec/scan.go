package exec

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// scan reads a table, and filters its rows.
type scan struct {
	query   *Query
	plan    *physical.Scan
	filters []*dynamicFilter
	divided bool // a task reads only its own parts
	groups  table.RowGroupCounts
	rows    atomic.Int64
}

func (s *scan) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	request := table.Request{Fields: s.plan.Read, Fraction: fraction, Star: s.plan.Star, AnyOrder: s.plan.AnyOrder, TopNFilter: s.plan.TopNFilter, RowGroups: &s.groups}
	if s.plan.Table.Info().CanSkip && pushDownFilters.On() {
		s.pushDown(&request)
	}
	request.MayDefer = len(s.plan.SortedBy) == 0 && deferColumns.On()
	if s.divided { // a task's sample is its first rows
		request.Parts = s.query.task.Parts
		request.Fraction = 0
	}
	source, err := s.plan.Table.Scan(ctx, request)
	if err != nil {
		return err
	}
	sink := filtering(&s.plan.Selection, s.filters, s.plan.TopNFilter, sinks[0])
	if fraction == 0 {
		sink = table.Counting(&s.rows, sink)
	}
	if len(s.plan.SortedBy) > 0 && fraction == 0 {
		sink = checkOrder(s.plan, sink)
	}
	return flow.Run(ctx, s.query.shuffle.Workers, source, sink)
}

// pushDown tells the table what it may skip. Only now are the values of subqueries and the keys of joins known.
func (s *scan) pushDown(request *table.Request) {
	if condition := s.plan.Condition; condition != nil && !condition.IsVolatile() {
		request.Condition = condition.Resolved()
		request.ZoneFilters = table.ZoneFiltersOf(request.Condition, s.plan.Read)
	}
	for i, filter := range s.filters {
		keys := filter.keys.Load()
		test := s.plan.Dynamic[i]
		if keys == nil || len(s.plan.SortedBy) > 0 {
			continue
		}
		if least, most, ok := (*keys).Extent(); ok {
			field := s.plan.Read[test.Column]
			request.ZoneFilters = append(request.ZoneFilters,
				[]table.ZoneFilter{{Field: field, Value: vector.Of(least), Equal: true, Above: true, Null: test.NullsEqual}},
				[]table.ZoneFilter{{Field: field, Value: vector.Of(most), Equal: true, Below: true, Null: test.NullsEqual}})
		}
	}
}

func (s *scan) measure(actual *explain.Actual, _ *explain.Tree) {
	actual.RowGroups, actual.SkippedRowGroups = s.groups.All, s.groups.Skipped
}

var (
	pushDownFilters = fastpath.New("push filters into scans")
	deferColumns    = fastpath.New("decode columns late")
)
