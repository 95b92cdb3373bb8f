package exec

import (
	"context"
	"slices"

	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// Stage is the part of a query on a cluster that ends at one shuffle, at a subquery's value, or at the outputs.
//
// Its rows come from feeds, and each feed is cut into slices: the parts of some files, or the ranges of
// an earlier stage's shuffle. A task runs all the stage's operators on one slice, while the other feeds
// yield nothing. So the slices in turn give the rows in the order that one machine would.
type Stage struct {
	Feeds []*Feed
	// Scalar is the subquery whose value the stage yields, if it does.
	Scalar *physical.Scalar

	last operator // unless it ends at a shuffle
	into *coGroup
}

// Feed is a table, or the shuffle at the end of a stage, or else rows that one task makes.
type Feed struct {
	Table table.Divisible
	From  *Stage
	// RunsCode is set if a mapper or reducer makes its rows, which may so differ from one run to the next.
	RunsCode bool
}

// Stages returns the stages of a query that was lowered for a cluster. Each needs only the ones before it.
func (q *Query) Stages() []*Stage { return q.cut }

// MainOutputs returns how many of the plan's outputs only the last stage writes. They come first.
func (q *Query) MainOutputs() int { return q.plan.RootOutputs }

// Shuffles reports whether the stage ends at a shuffle.
func (s *Stage) Shuffles() bool { return s.into != nil }

// Divides reports whether the stage's shuffle may have more than one range.
func (s *Stage) Divides() bool { return s.into != nil && s.borderKeys() > 0 }

// borderKeys returns how many leading keys a border between ranges may have, so that no state passes over it.
func (s *Stage) borderKeys() int {
	plan := s.into.plan
	if plan.IsSmall || plan.Reducer != nil && !plan.Reducer.RunsSideBySide() {
		return 0
	}
	return s.into.program.WidestGroupKeys()
}

// gate lets an operator run only in the tasks of its own feeds.
type gate struct {
	operator
	query *Query
	feeds []*Feed
}

func (g *gate) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	if !slices.Contains(g.feeds, g.query.task.feed) {
		return nil
	}
	return g.operator.run(ctx, fraction, sinks...)
}

func feedsOf(inputs ...operator) (feeds []*Feed) {
	for _, input := range inputs {
		for _, feed := range input.(*gate).feeds {
			if !slices.Contains(feeds, feed) { // a mapper's ports share theirs
				feeds = append(feeds, feed)
			}
		}
	}
	return feeds
}

// gated finds an operator's feeds, and ends a stage at it if it shuffles.
func (q *Query) gated(made operator, inputs []operator) operator {
	g := &gate{operator: made, query: q}
	switch made := made.(type) {
	case *scan:
		files, ok := made.plan.Table.(table.Divisible)
		made.divided = ok
		g.feeds = []*Feed{{Table: files}}
	case *coGroup:
		made.receives = true
		made.program.Layout.Sliced = true
		q.cut = append(q.cut, &Stage{Feeds: feedsOf(made.inputs...), into: made})
		g.feeds = []*Feed{{From: q.cut[len(q.cut)-1], RunsCode: made.plan.Reducer != nil}}
	case *sharedShuffle:
		g.feeds = []*Feed{{From: made.feeds[0].From}}
	case *hashJoin:
		g.feeds = feedsOf(made.probe)
	case *port:
		g.feeds = feedsOf(made.input)
		for _, feed := range g.feeds {
			feed.RunsCode = true
		}
	default:
		g.feeds = feedsOf(inputs...)
		if len(inputs) == 0 {
			g.feeds = []*Feed{{}}
		}
	}
	return g
}

// gatherFor returns the input of a node. If the node must see all rows in order, those come through a
// shuffle with one range.
func (q *Query) gatherFor(node physical.Node, input operator) operator {
	feeds := feedsOf(input)
	if len(feeds) == 1 && feeds[0].Table == nil && (feeds[0].From == nil || !feeds[0].From.Divides()) {
		return input
	}
	switch node := node.(type) {
	case *physical.Limit:
		if most := node.Skip + node.Count; node.Count >= 0 && most >= 0 {
			input = q.firstRows(input, most)
		}
	case *physical.Map:
		if node.Code.Parallel {
			return input
		}
	default:
		return input
	}
	inputs := []operator{input}
	return q.gated(q.newCoGroup(physical.SortOf(node.Head().Inputs[0].Head().Fields, nil), inputs), inputs)
}

// firstRows stops each task's input after so many rows.
func (q *Query) firstRows(input operator, count int64) operator {
	return q.gated(limit{input, 0, count}, []operator{input})
}

// endStage makes an operator the last of a stage that does not shuffle.
func (q *Query) endStage(last operator, scalar *physical.Scalar) {
	if scalar != nil {
		last = q.firstRows(last, 2) // one more than it may have
	}
	q.cut = append(q.cut, &Stage{Feeds: feedsOf(last), Scalar: scalar, last: last})
}
