package exec

import (
	"cmp"
	"context"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/exec/internal/topn"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
)

// spaceOwner is embedded by each operator that keeps rows or tables beyond a batch.
type spaceOwner struct {
	query *Query
	space *rowstore.Space
}

// open gives the operator room, which it is to close. Only one that ends with its pipeline may use that pipeline's working memory.
func (o *spaceOwner) open(inPipeline bool) *rowstore.Space {
	q := o.query
	free := q.shuffle.Workers * q.shuffle.MaxRangeBytes / 2
	if !inPipeline {
		free = min(free, 128*mem.KiB)
	}
	o.space = rowstore.NewSpace(q.shuffle, int64(free))
	q.spacesMu.Lock()
	defer q.spacesMu.Unlock()
	q.spaces = append(q.spaces, o.space)
	return o.space
}

// materialize runs an operator into a row store.
func (o *spaceOwner) materialize(ctx context.Context, input operator) (*rowstore.Store, error) {
	rows := o.open(false).NewStore()
	return rows, input.run(ctx, 0, rows.Sink())
}

func (o *spaceOwner) measure(actual *explain.Actual, _ *explain.Tree) {
	peak, spilled := o.space.Usage()
	actual.PeakBytes += peak
	actual.SpilledBytes += spilled
}

// topN drops most of the rows that the sort after it would not keep.
type topN struct {
	spaceOwner
	plan  *physical.TopN
	input operator
}

func (t *topN) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	space := t.open(true)
	return cmp.Or(t.input.run(ctx, fraction, topn.New(t.plan, space, sinks[0])), space.Close())
}

// repartition cuts a few rows into many morsels, so that all workers share what follows.
type repartition struct {
	spaceOwner
	input operator
}

func (r *repartition) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	rows, err := r.materialize(ctx, r.input)
	if err != nil {
		return err
	}
	const morselsEach = 32
	workers := r.query.shuffle.Workers
	return cmp.Or(flow.Run(ctx, workers, rows.Source(rows.Len()/(morselsEach*workers)+1), sinks[0]), r.space.Close())
}
