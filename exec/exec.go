// Package exec runs a physical plan, and adapts only in the ways that the plan names.
//
// It is a push-based, vectorized engine: an operator writes batches of rows to a sink. A chain of operators from a scan or a
// sorted stream to the next shuffle or target is a pipeline. Each worker runs the whole of a pipeline
// on one morsel at a time. This package wires the operators together, and their algorithms are in the packages below it.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// ShuffleConfig is the sizes that [Config.Tune] may change.
type ShuffleConfig = shuffle.Config

// Config is what a query may use.
type Config struct {
	Budget *mem.Budget
	// MostMemory, unless it is 0, is all that the query may hold of the budget. Every operator's rows are then checked for size.
	MostMemory int64
	Threads    int
	Scratch    func() (files.Scratch, error)
	// Analyze measures each operator.
	Analyze bool
	// Cluster cuts the query into stages, whose tasks other processes run.
	Cluster bool
	// Tune, if it is not nil, changes the sizes of a shuffle. Tests use it to cross every border with few rows.
	Tune func(*shuffle.Config)
}

// Query is a plan that is ready to run once.
type Query struct {
	config  Config
	plan    *physical.Plan
	root    operator
	scalars []operator

	mappers        map[*physical.Mapper]*mapper
	subplans       map[*physical.Shared]*sharedRows
	dynamicFilters map[*physical.DynamicFilter]*dynamicFilter
	partials       map[*physical.PartialAggregate]*partialAggregate
	measured       map[physical.Node]*measured
	named          map[*table.Spec]table.Sink

	spacesMu sync.Mutex
	spaces   []*rowstore.Space // which an operator that fails may leave open

	// ranUserCode is set once a mapper or reducer has been called, which may have had effects.
	ranUserCode atomic.Bool
	life        context.Context // of the whole run
	status      status
	counting    counting
	shuffle     shuffle.Config

	// divided is set while the operators that are made are divided among the tasks of a cluster.
	divided bool
	cut     []*Stage
	task    *Task
}

// operator yields the rows of one node of a plan.
type operator interface {
	// run writes all the rows to one sink for each output, or about a fraction of them if that is not zero.
	run(ctx context.Context, fraction float64, sinks ...table.Sink) error
}

// producer is an operator with one output.
type producer func(ctx context.Context, fraction float64, sink table.Sink) error

func (p producer) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	return p(ctx, fraction, sinks[0])
}

// streaming returns an operator that changes each batch of its input on its own.
func streaming(input operator, wrap func(next table.Sink) table.Sink) producer {
	return func(ctx context.Context, fraction float64, sink table.Sink) error {
		return input.run(ctx, fraction, wrap(sink))
	}
}

// New makes the operators of a plan.
func New(plan *physical.Plan, config Config) *Query {
	q := &Query{
		config: config, plan: plan, divided: config.Cluster, mappers: map[*physical.Mapper]*mapper{}, subplans: map[*physical.Shared]*sharedRows{},
		dynamicFilters: map[*physical.DynamicFilter]*dynamicFilter{}, measured: map[physical.Node]*measured{},
		partials: map[*physical.PartialAggregate]*partialAggregate{},
	}
	for i, scalar := range plan.Scalars {
		q.scalars = append(q.scalars, q.operatorOf(scalar.Root))
		if q.divided {
			q.endStage(q.scalars[i], scalar)
		}
	}
	q.root = q.operatorOf(plan.Root)
	if q.divided {
		q.endStage(q.root, nil)
	}
	return q
}

func (q *Query) operatorOf(node physical.Node) operator {
	var inputs []operator
	divided := q.divided
	for i, input := range node.Head().Inputs {
		if join, ok := node.(*physical.Join); ok && join.IsHashed && i == 1 {
			q.divided = false // each task has all of the build side
		}
		inputs = append(inputs, q.operatorOf(input))
	}
	q.divided = divided
	if divided && len(inputs) == 1 {
		inputs[0] = q.gatherFor(node, inputs[0])
	}
	made := q.newOperator(node, inputs)
	if q.config.MostMemory > 0 {
		made = rowLimit{made, mem.MaxRowOf(q.config.MostMemory)}
	}
	switch {
	case divided:
		return q.gated(made, inputs)
	case q.config.Analyze:
		q.measured[node] = &measured{operator: made}
		return q.measured[node]
	}
	return made
}

func (q *Query) newOperator(node physical.Node, inputs []operator) operator {
	switch node := node.(type) {
	case *physical.Scan:
		return q.counting.addScan(&scan{query: q, plan: node, filters: q.filtersOf(&node.Selection)})
	case *physical.SharedScan:
		if q.divided {
			return q.newSharedShuffle(node)
		}
		return q.newSharedScan(node)
	case *physical.Values:
		return values(node)
	case *physical.Filter:
		return streaming(inputs[0], func(next table.Sink) table.Sink { return filtering(&node.Selection, nil, nil, next) })
	case *physical.Project:
		return streaming(inputs[0], func(next table.Sink) table.Sink { return project(node.Exprs, next) })
	case *physical.Unnest:
		return streaming(inputs[0], func(next table.Sink) table.Sink { return unnest(node, next) })
	case *physical.Limit:
		return limit{inputs[0], node.Skip, node.Count}
	case *physical.Union:
		return producer(func(ctx context.Context, _ float64, sink table.Sink) error { return runInTurn(ctx, sink, inputs...) })
	case *physical.Repartition:
		return &repartition{spaceOwner{query: q}, inputs[0]}
	case *physical.TopN:
		return &topN{spaceOwner{query: q}, node, inputs[0]}
	case *physical.PartialAggregate:
		return q.newPartialAggregate(node, inputs[0])
	case *physical.Map:
		return q.newPort(node, inputs)
	case *physical.Window:
		return q.newWindow(node, inputs)
	case *physical.Join:
		return q.newJoin(node, inputs[0], inputs[1])
	case *physical.CoGroup:
		if node.IsCombiner {
			return streaming(inputs[0], q.newUserCombiner(node))
		}
		if partial, ok := node.Inputs[0].(*physical.PartialAggregate); ok && partial.IsFinal {
			return &hashAggregate{q.newCoGroup(node, inputs), q.partials[partial]}
		}
		return q.newCoGroup(node, inputs)
	}
	panic(fmt.Sprintf("exec: no operator for %T", node))
}

// CanRepeat reports whether the plan can run again unnoticed, but for its outputs.
func (q *Query) CanRepeat() bool { return !q.ranUserCode.Load() }

// Run writes the rows of each of the plan's outputs. It first waits until the budget has room.
func (q *Query) Run(ctx context.Context, outputs []Output) error {
	return q.run(ctx, outputs, func(ctx context.Context, sinks []table.Sink) error {
		for i, scalar := range q.plan.Scalars {
			if err := q.scalars[i].run(ctx, 0, ValueOf(scalar)); err != nil {
				return err
			}
			if err := q.reserveValue(scalar); err != nil {
				return err
			}
		}
		return q.root.run(ctx, 0, sinks...)
	})
}

// run reserves memory, and calls produce with the sinks of the outputs that have no name.
func (q *Query) run(ctx context.Context, outputs []Output, produce func(context.Context, []table.Sink) error) (err error) {
	sorted := 0
	for _, output := range outputs {
		if output.SortBy != nil {
			sorted++
		}
	}
	needs := needsOf(q.plan, len(outputs), sorted)
	account, err := q.config.Budget.Open(ctx, q.request(needs))
	if err != nil {
		return err
	}
	defer func() {
		for _, space := range q.spaces {
			err = cmp.Or(err, space.Close())
		}
		err = cmp.Or(err, account.Close())
	}()
	ctx = mem.WithAccount(ctx, account)
	q.life = ctx
	q.status.account.Store(account)
	q.shuffle = q.divide(account, needs)
	if q.config.Tune != nil {
		q.config.Tune(&q.shuffle)
	}
	return q.runInto(ctx, outputs, nil, produce)
}
