package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// combine aggregates in a hash table for each worker, which overflows into the shuffle after it.
type combine struct {
	query    *Query
	plan     *planner.Combine
	input    operator
	position atomic.Uint64
	held     atomic.Int64
}

// A table grows beyond trialBytes only if that pays, and never beyond mostCombinerBytes.
const trialBytes, mostCombinerBytes = 12 * mem.MiB, 128 * mem.MiB

func (c *combine) run(ctx context.Context, fraction float64, sinks ...table.Sink) error {
	return c.input.run(ctx, fraction, flow.SinkFunc[*tuple.Batch](func() table.Writer {
		return &combiners{Writer: sinks[0].NewWriter(), combine: c, sampling: fraction > 0}
	}))
}

func (c *combine) size() (int64, bool)          { return c.input.size() }
func (c *combine) usage() (peak, spilled int64) { return c.held.Load(), 0 }

func (c *combine) explain() *planner.Tree {
	return &planner.Tree{Title: planner.Title(c.plan) + ", in a hash table for each thread", Children: []*planner.Tree{c.input.explain()}}
}

// combiners is one worker's. It has a table for each tag, since the rows of one may repeat and those of another not.
type combiners struct {
	table.Writer
	*combine
	sampling bool
	byTag    []*combiner
}

func (w *combiners) Write(ctx context.Context, batch *tuple.Batch) error {
	tag := 0
	if w.plan.Tag != nil && batch.Len > 0 {
		tag = int(batch.Columns[w.plan.Tag.Index].Ints[0])
	}
	for len(w.byTag) <= tag {
		w.byTag = append(w.byTag, w.newCombiner())
	}
	return w.byTag[tag].add(ctx, batch)
}

// End keeps the order, if that is needed, by keeping no rows from one piece to the next.
func (w *combiners) End(ctx context.Context) error {
	for i := 0; i < len(w.byTag) && w.plan.InOrder; i++ {
		if err := w.byTag[i].flush(ctx); err != nil {
			return err
		}
	}
	return w.Writer.End(ctx)
}

func (w *combiners) Close(ctx context.Context) error {
	for _, each := range w.byTag {
		w.held.Add(int64(each.peak))
		if err := each.flush(ctx); err != nil {
			return err
		}
	}
	return w.Writer.Close(ctx)
}

type combiner struct {
	*combiners
	keys  expr.List
	folds []combinerFold
	table *hashing.Table
	probe hashing.Probe
	memo  hashing.Memo
	out   *tuple.Batch
	slots []int32

	limit, peak int     // bytes
	rows        int     // in the table
	repeats     float64 // the share of rows that met their key, when the table last reached its limit
	first       uint64  // the position of the first row that is not passed on yet
	passing     int     // rows still to be passed on uncombined, after a table that saved little
}

type combinerFold struct {
	state    *expr.State
	args     expr.List
	partials int
}

func (c *combiners) newCombiner() *combiner {
	w := &combiner{
		combiners: c, keys: expr.NewList(c.plan.Keys), table: hashing.New(expr.Classes(c.plan.Keys)),
		out: tuple.NewBatch(table.Schema(c.plan.Columns())), limit: c.query.shuffle.MaxRangeBytes / 2,
	}
	if expand, ok := c.plan.Input.(*planner.Expand); ok {
		w.limit = w.limit/len(expand.Variants) + 1
	}
	if c.sampling {
		w.passing = 1 << 62
	}
	for _, a := range c.plan.Aggregates {
		w.folds = append(w.folds, combinerFold{a.NewState(), expr.NewList(a.Args), len(a.Partials())})
	}
	return w
}

func (w *combiner) add(ctx context.Context, batch *tuple.Batch) error {
	if w.rows == 0 {
		w.first = batch.Position
	}
	if err := w.keys.EvalBatch(batch); err != nil {
		return err
	}
	if w.passing > 0 {
		return w.pass(ctx, batch)
	}
	slots := w.memo.Add(w.table, &w.probe, w.keys.Values, batch)
	if err := w.update(batch, slots, w.table.Len()); err != nil {
		return err
	}
	bytes := w.table.Bytes()
	for _, fold := range w.folds {
		bytes += fold.state.Keep(slots, fold.args.Values)
	}
	w.rows, w.peak = w.rows+batch.Len, max(w.peak, bytes)
	if bytes <= w.limit || w.grow(bytes) {
		return nil
	}
	return w.flush(ctx)
}

// grow raises the table's limit, unless there is no memory or little to gain. A large table gains only
// while the share of rows that meet their key rises with its size: keys that come in runs do as well in a small one.
func (w *combiner) grow(bytes int) bool {
	before := w.repeats
	w.repeats = 1 - float64(w.table.Len())/float64(w.rows)
	if bytes > mostCombinerBytes || bytes > trialBytes && w.repeats < max(0.05, 1.1*before) {
		return false
	}
	// Growing leaves garbage, and the heap may be twice its use, so four times the growth is reserved.
	for bytes > w.limit && w.query.shuffle.Account.TryReserve(4*int64(w.limit)) {
		w.limit *= 2
	}
	return bytes <= w.limit
}

func (w *combiner) update(batch *tuple.Batch, slots []int32, count int) error {
	for _, fold := range w.folds {
		if err := fold.args.EvalBatch(batch); err != nil {
			return err
		}
		fold.state.Grow(count)
		if err := fold.state.Update(slots, fold.args.Values, nil); err != nil {
			return err
		}
	}
	return nil
}

// pass makes each row a group of its own.
func (w *combiner) pass(ctx context.Context, batch *tuple.Batch) error {
	w.passing -= batch.Len
	if err := w.update(batch, w.ownSlots(batch.Len), batch.Len); err != nil {
		return err
	}
	out := tuple.Batch{Len: batch.Len, Columns: slices.Clip(w.keys.Values)}
	for _, fold := range w.folds {
		for i := range fold.partials {
			out.Columns = append(out.Columns, fold.state.Partial(i))
		}
		defer fold.state.Reset(0)
	}
	return w.emit(ctx, &out)
}

func (w *combiner) ownSlots(n int) []int32 {
	for len(w.slots) < n {
		w.slots = append(w.slots, int32(len(w.slots)))
	}
	return w.slots[:n]
}

func (w *combiner) emit(ctx context.Context, batch *tuple.Batch) error {
	if batch.Position, w.first = w.first, w.first+uint64(batch.Len); !w.plan.InOrder {
		batch.Position = w.position.Add(uint64(batch.Len)) - uint64(batch.Len)
	}
	return w.Writer.Write(ctx, batch)
}

func (w *combiner) flush(ctx context.Context) error {
	if w.rows == 0 {
		return nil
	} else if w.rows < 2*w.table.Len() {
		w.passing = 16 * w.rows
	}
	for from := 0; from < w.table.Len(); from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, w.table.Len())
		w.table.Keys(&w.probe, from, to, w.out.Columns)
		w.out.Len = to - from
		columns := w.out.Columns[len(w.keys.Values):]
		for _, fold := range w.folds {
			for i := range fold.partials {
				columns[i].View(fold.state.Partial(i), from, to)
			}
			columns = columns[fold.partials:]
		}
		if err := w.emit(ctx, w.out); err != nil {
			return err
		}
	}
	for _, fold := range w.folds {
		fold.state.Reset(0)
	}
	w.table.Reset()
	w.memo.Reset()
	w.rows = 0
	return nil
}
