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

// holder is the part of an operator that holds rows or tables beyond a batch.
type holder struct {
	query *Query
	space *rowstore.Space
}

// open gives the operator room, which it is to close. Only one that ends with its stage may use that stage's working memory.
func (h *holder) open(inStage bool) *rowstore.Space {
	q := h.query
	free := q.shuffle.Workers * q.shuffle.MaxRangeBytes / 2
	if !inStage {
		free = min(free, 128*mem.KiB)
	}
	h.space = rowstore.NewSpace(q.shuffle, int64(free))
	q.spacesMu.Lock()
	defer q.spacesMu.Unlock()
	q.spaces = append(q.spaces, h.space)
	return h.space
}

// hold runs an operator into a store.
func (h *holder) hold(ctx context.Context, input operator) (*rowstore.Store, error) {
	rows := h.open(false).NewStore()
	return rows, input.run(ctx, 0, rows.Sink())
}

func (h *holder) measure(actual *explain.Actual, _ *explain.Tree) {
	peak, spilled := h.space.Usage()
	actual.PeakBytes += peak
	actual.SpilledBytes += spilled
}

type topN struct {
	holder
	plan  *physical.TopN
	input operator
}

func (t *topN) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	space := t.open(true)
	return cmp.Or(t.input.run(ctx, fraction, topn.New(t.plan, space, sinks[0])), space.Close())
}

type repartition struct {
	holder
	input operator
}

func (r *repartition) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	rows, err := r.hold(ctx, r.input)
	if err != nil {
		return err
	}
	const morselsEach = 32
	workers := r.query.shuffle.Workers
	return cmp.Or(flow.Run(ctx, workers, rows.Source(rows.Len()/(morselsEach*workers)+1), sinks[0]), r.space.Close())
}
