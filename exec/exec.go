// Package exec lowers a logical plan to operators and runs them.
//
// An operator pushes its rows to a sink. A chain of operators from a scan or a sorted stream to the
// next shuffle or target is a stage, and each worker runs the whole of a stage on one piece at a time.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
)

// Config is what a query may use.
type Config struct {
	Budget  *mem.Budget
	Threads int
	Scratch func() (files.Scratch, error)
	// Analyze measures each operator.
	Analyze bool
	// Cluster cuts the query into stages, whose tasks other processes run.
	Cluster bool
	// Tune, if it is not nil, changes the sizes of a shuffle. Tests use it to cross every border with few rows.
	Tune func(*shuffle.Config)
}

const (
	// mostWork is the working memory beyond which one thread of one stage gains nothing.
	mostWork = 32 * mem.MiB
	// rangeBytes is the size at which a range, its sort entries and its output fit a core's cache.
	rangeBytes = 384 * mem.KiB
)

// Query is a plan, lowered and ready to run once.
type Query struct {
	config    Config
	plan      *planner.Plan
	root      operator
	scalars   []operator
	closers   []io.Closer // of what operators keep until the query ends
	closersMu sync.Mutex
	maps      map[*planner.Map]*mapper
	reused    map[*planner.Named]*reusedRows
	named     map[*table.Spec]table.Sink
	// ranUserCode is set once a mapper or reducer has been called, which may have had effects.
	ranUserCode atomic.Bool
	status      status
	// stages is how many stages may hold working memory at once.
	stages  int
	shuffle shuffle.Config

	// shared is set while the nodes that are lowered are shared among the tasks of a cluster.
	shared bool
	cut    []*Stage
	task   *Task
}

// operator yields the rows of one node of a plan.
type operator interface {
	// run writes all the rows to one sink for each output, or about a fraction of them if that is not zero.
	run(ctx context.Context, fraction float64, sinks ...table.Sink) error
	// size returns about how many bytes the operator reads, or -1, and whether it can run on a fraction.
	size() (bytes int64, canSample bool)
	explain() *planner.Tree
}

// Lower turns a plan into operators.
func Lower(plan *planner.Plan, config Config) *Query {
	const outputsPerStage = 4
	q, most := &Query{config: config, plan: plan, maps: map[*planner.Map]*mapper{}, reused: map[*planner.Named]*reusedRows{}, shared: config.Cluster}, 1
	for i, scalar := range plan.Scalars {
		if q.scalars = append(q.scalars, q.lower(scalar.Node)); q.shared {
			q.endStage(q.scalars[i], scalar)
		}
		most, q.stages = max(most, q.stages), 0
	}
	if q.root = q.lower(plan.Root); q.shared {
		q.endStage(q.root, nil)
	}
	q.stages = max(most, q.stages+len(plan.AllOutputs())/outputsPerStage)
	return q
}

func (q *Query) lower(node planner.Node) operator {
	var lowered operator
	var inputs []operator
	if plan, ok := node.(*planner.Join); ok {
		lowered, inputs = q.lowerJoin(plan)
	} else {
		before, most := q.stages, q.stages
		_, inTurn := node.(*planner.Union)
		for _, child := range node.Children() {
			if inputs, most = append(inputs, q.lower(*child)), max(most, q.stages); inTurn {
				q.stages = before
			}
		}
		if q.stages = most; q.shared && len(inputs) == 1 {
			inputs[0] = q.gatherFor(node, inputs[0])
		}
		lowered = q.newOperator(node, inputs)
		// A shuffle takes all its input before it yields any, so a chain of them runs two at a time.
		if sort, ok := lowered.(*coGroup); ok && len(inputs) == 1 && sort.merged == nil && most >= before+2 {
			q.stages = most
		}
	}
	if q.shared {
		return q.gated(lowered, inputs)
	}
	if q.config.Analyze {
		return &measured{operator: lowered, inputs: inputs}
	}
	return lowered
}

func (q *Query) newOperator(node planner.Node, inputs []operator) (lowered operator) {
	switch node := node.(type) {
	case *planner.OneRow:
		lowered = oneRow{over{node, nil}}
	case *planner.Union:
		lowered = union{over{node, inputs}}
	case *planner.Limit:
		lowered = limit{over{node, inputs}, node.Skip, node.Count}
	case *planner.Reused:
		lowered = q.newReuse(node, inputs)
	case *planner.Expand:
		lowered = &step{inputs[0], node, func(next table.Sink) table.Sink { return expand(node, next) }}
	case *planner.Unnest:
		lowered = &step{inputs[0], node, func(next table.Sink) table.Sink { return unnest(node, next) }}
	case *planner.Window:
		sorting := q.newWindow(node, inputs)
		if lowered = sorting; node.Totals != nil && !q.config.Cluster {
			lowered = &totalledWindow{coGroup: sorting, plan: node, totals: q.lower(node.Totals)}
		}
	case *planner.Scan:
		lowered = &scan{query: q, plan: node}
	case *planner.Filter:
		lowered = &step{inputs[0], node, func(next table.Sink) table.Sink { return filter(node, next) }}
	case *planner.Project:
		lowered = &step{inputs[0], node, func(next table.Sink) table.Sink { return project(node.Exprs, next) }}
	case *planner.Combine:
		lowered = &combiner{query: q, plan: node, input: inputs[0]}
	case *planner.CoGroup:
		if node.Partial {
			lowered = &step{inputs[0], node, q.newUserCombiner(node)}
		} else {
			lowered = q.newCoGroup(node, inputs)
		}
	case *planner.Map:
		q.maps[node] = &mapper{query: q, plan: node, input: inputs[0], sinks: make([]table.Sink, len(node.Code.Outputs))}
		lowered = q.maps[node]
	case *planner.Port:
		lowered = q.newPort(node, inputs)
	default:
		panic(fmt.Sprintf("exec: no operator for %T", node))
	}
	return lowered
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
		}
		return q.root.run(ctx, 0, sinks...)
	})
}

// run reserves memory, and calls produce with the sinks of the outputs that have no name.
func (q *Query) run(ctx context.Context, outputs []Output, produce producer) (err error) {
	stages := int64(q.stages)
	for _, output := range outputs {
		if output.SortBy != nil {
			stages++
		}
	}
	account, err := q.config.Budget.Open(ctx, stages*mem.LeastWork, stages*int64(q.config.Threads)*mostWork)
	if err != nil {
		return err
	}
	defer func() {
		for _, closer := range append(q.closers, account) {
			err = cmp.Or(err, closer.Close())
		}
	}()
	workers := min(int64(q.config.Threads), account.Work()/stages/mem.LeastWork)
	// A share holds one range with its entries and columns, a piece of input, output that waits its
	// turn, and a quota of blocks. All but the blocks is on Go's heap, which may grow to twice its use.
	share := int(account.Work() / stages / workers)
	q.shuffle = shuffle.Config{
		Spilled: &q.status.spilled, Account: account, Scratch: q.config.Scratch, Workers: int(workers), MaxRow: q.config.Budget.MaxRow(),
		RangeBytes: rangeBytes, MaxRangeBytes: share / 8, QuotaBlocks: share / 6 / mem.BlockBytes,
	}
	if q.config.Tune != nil {
		q.config.Tune(&q.shuffle)
	}
	return q.runInto(ctx, outputs, nil, produce)
}

// newSpace returns room for rows that are held until the query ends.
func (q *Query) newSpace() *hold.Space {
	q.closersMu.Lock()
	defer q.closersMu.Unlock()
	space := hold.NewSpace(q.shuffle)
	q.closers = append(q.closers, space)
	return space
}

// Explain returns the operators as a tree, with what was measured if the query has run.
func (q *Query) Explain() *planner.Tree {
	tree := &planner.Tree{Title: "Physical plan", Children: []*planner.Tree{q.root.explain()}}
	for _, scalar := range q.scalars {
		tree.Children = append(tree.Children, &planner.Tree{Title: "Subquery, run first", Children: []*planner.Tree{scalar.explain()}})
	}
	threads := q.config.Threads
	if q.shuffle.Workers > 0 {
		threads = q.shuffle.Workers
	}
	tree.Details = []string{fmt.Sprintf("threads: %d, memory budget: %s", threads, mem.FormatSize(q.config.Budget.Limit()))}
	return tree
}

// over is the part of an operator that only tells of its inputs.
type over struct {
	plan   planner.Node
	inputs []operator
}

func (o over) size() (int64, bool) { //nolint:unparam // it is an operator's
	var total int64
	for _, input := range o.inputs {
		bytes, _ := input.size()
		if total += bytes; bytes < 0 {
			return -1, false
		}
	}
	return total, false
}

func (o over) explain() *planner.Tree {
	tree := &planner.Tree{Title: planner.Title(o.plan)}
	for _, input := range o.inputs {
		tree.Children = append(tree.Children, input.explain())
	}
	return tree
}
