package hashagg

import (
	"context"
	"math"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// A worker's table may always take ownBytes. If all keys are likely to fit, it may take its part of sharedBytes. Tables
// are about half empty, and that leaves what the cache that cores share can hold.
const ownBytes, sharedBytes = mem.MiB, 64 * mem.MiB

// worker aggregates its rows in its own table, and passes that on when it is full.
type worker struct {
	table.Writer
	*Aggregation
	room *rowstore.Room

	inputs expr.List // the keys, and then the arguments
	in     vector.Batch
	values []vector.Vector // of its deferred columns
	keys   *keyTable
	states states
	out    *vector.Batch

	scatterers  [2]*scatterer // by form, or nil
	mergingArgs expr.List

	keepsOrder, hasSketches bool

	growth  growth
	rows    int    // in the table
	first   uint64 // the position of the first of those
	passing int    // rows still to be passed on one by one, after a table that saved little
}

func (a *Aggregation) newWorker(output table.Writer, isSample bool) *worker {
	w := &worker{
		Writer: output, Aggregation: a, room: a.space.NewRoom(), inputs: expr.NewList(slices.Concat(a.plan.Keys, a.args[inputRows].exprs)),
		keys: newKeyTable(expr.Classes(a.plan.Keys), true), states: a.newStates(), out: vector.NewBatch(a.plan.Fields),
	}
	w.keepsOrder = a.plan.KeepsOrder()
	w.hasSketches = slices.ContainsFunc(a.plan.Aggregates, func(each *aggregate.Aggregate) bool { return each.SketchBytes() > 0 })
	if isSample {
		a.gaveUp.Store(true)
	}
	if isSample && a.plan.SketchBytes() == 0 {
		w.passing = math.MaxInt
	}
	return w
}

func (w *worker) latestArgs() []*vector.Vector { return w.in.Columns[len(w.plan.Keys):] }

func (w *worker) Write(ctx context.Context, batch *vector.Batch) error {
	if err := w.project(batch); err != nil {
		return err
	}
	if w.passing > 0 {
		w.passing -= batch.Len
		return w.passEach(ctx, batch.Position)
	}
	if w.rows == 0 {
		w.first = batch.Position
	}
	before := w.keys.Len()
	slots := w.keys.add(&w.in)
	if err := w.states.update(inputRows, slots, w.keys.Len(), w.latestArgs(), true); err != nil {
		return err
	}
	w.rows += batch.Len
	w.growth.note(batch.Len, w.keys.Len()-before)
	if bytes := w.states.bytes() + w.keys.bytes(); w.mayTake(bytes) && (w.room.Fits(bytes) || w.room.TryDouble(bytes)) {
		return nil
	}
	return w.flush(ctx, false)
}

// project computes the inputs. A text key that has dictionary codes stays deferred, since a table may need only those.
func (w *worker) project(batch *vector.Batch) error {
	err := w.inputs.ProjectDeferred(&w.in, batch)
	w.values = vector.Resized(w.values, len(w.in.Columns))
	for i := 0; i < len(w.in.Columns) && err == nil; i++ {
		column := w.in.Columns[i]
		if i >= len(w.plan.Keys) || w.passing > 0 || column.Class() != vector.String || column.Dictionary() == nil {
			w.in.Columns[i], err = column.Select(nil, &w.values[i])
		}
	}
	return err
}

// growth follows the share of rows that bring a new key.
type growth struct{ rows, keys float64 }

func (g *growth) note(rows, keys int) {
	const memory = 4 * vector.BatchRows
	kept := memory / (memory + float64(rows))
	g.rows = float64(g.rows*kept) + float64(rows)
	g.keys = float64(g.keys*kept) + float64(keys)
}

// mayTake reports whether a table of some size is worth keeping. Keys that come at random are new as often as they are not
// yet in the table, which tells how many there are. Keys that come in runs are new at an even rate, and do as well in a small one.
func (w *worker) mayTake(bytes int) bool {
	share := fastpath.Threshold(sharedBytes, 8000) / w.workers
	if w.plan.Gathers { // one group may have it all
		return bytes <= min(fastpath.Threshold(4*ownBytes, 2000), w.maxRow/2)
	}
	if w.hasSketches { // which take their rows in batches, and so need not stay in cache
		share *= 8
	}
	if bytes <= max(fastpath.Threshold(ownBytes, 2000), min(share/8, 4*ownBytes)) {
		return true
	}
	lately, ever := w.growth.keys/w.growth.rows, float64(w.keys.Len())/float64(w.rows)
	return lately < 0.98*ever && float64(bytes) < (1-lately)*float64(share)
}

func (w *worker) scatterer(f form) *scatterer {
	if w.scatterers[inputRows] == nil {
		shared := w.newMerger()
		w.scatterers = [...]*scatterer{{merger: shared, form: inputRows}, {merger: shared, form: partialResults}}
		w.mergingArgs = expr.NewList(w.args[partialResults].exprs)
	}
	return w.scatterers[f]
}

// passEach scatters the latest rows, or else passes on each as a group of its own.
func (w *worker) passEach(ctx context.Context, position uint64) error {
	rows := &w.in
	width := len(w.plan.Keys)
	scattered, err := w.scatterer(inputRows).scatter(rows, w.latestArgs())
	if err != nil || scattered == rows.Len {
		return err
	}
	if scattered > 0 {
		rows = new(vector.Batch).View(rows, scattered, rows.Len)
	}
	defer w.states.reset()
	slots := vector.Ascending(rows.Len)
	if err := w.states.update(inputRows, slots, len(slots), rows.Columns[width:], false); err != nil {
		return err
	}
	out := &vector.Batch{Columns: slices.Concat(rows.Columns[:width], w.out.Columns[width:])}
	if err := w.read(w.states, slots, out); err != nil {
		return err
	}
	if w.keepsOrder {
		out.Position = position
	}
	return w.Writer.Write(ctx, out)
}

// flush passes on all that the table has.
func (w *worker) flush(ctx context.Context, isLast bool) error {
	const manyGroups = 1 << 18
	if w.rows < 2*w.keys.Len() {
		w.passing = 32 * w.rows
	}
	// The last of a few groups need no partitions if a sort follows.
	scatters := w.plan.IsFinal || !w.plan.Gathers && len(w.plan.Keys) > 0 && (!isLast || w.scatterers[inputRows] != nil || w.keys.Len()*w.workers > manyGroups)
	for slots := range slices.Chunk(vector.Ascending(w.keys.Len()), vector.RowsPerBatch(len(w.out.Columns))) {
		w.keys.keys(int(slots[0]), int(slots[0])+len(slots), w.out.Columns)
		if err := w.pass(ctx, slots, scatters); err != nil {
			return err
		}
	}
	w.states.reset()
	w.keys.reset()
	w.rows = 0
	return nil
}

// pass sends on the results of some slots, whose keys are in w.out.
func (w *worker) pass(ctx context.Context, slots []int32, scatters bool) error {
	out := w.out
	if err := w.read(w.states, slots, out); err != nil {
		return err
	}
	if w.keepsOrder {
		out.Position = w.first + uint64(slots[0])
	}
	if scatters {
		scatterer := w.scatterer(partialResults)
		if err := w.mergingArgs.EvalBatch(out); err != nil {
			return err
		}
		scattered, err := scatterer.scatter(out, w.mergingArgs.Values)
		if err != nil || scattered == out.Len {
			return err
		}
		out = new(vector.Batch).View(out, scattered, out.Len)
	}
	if w.plan.SketchBytes() > 0 {
		return w.passInParts(ctx, out)
	}
	return w.Writer.Write(ctx, out)
}

// passInParts sends on the only group in several rows, since all its sketches may be more than one can hold.
// Each has some of the results, and NULL for the others, which merges as nothing.
func (w *worker) passInParts(ctx context.Context, whole *vector.Batch) error {
	nulls := vector.NewBatch(w.plan.Fields)
	for _, column := range nulls.Columns {
		column.Reset(column.Class(), 1)
		column.Clear(0)
	}
	for next := 0; next < len(whole.Columns); {
		part := &vector.Batch{Columns: slices.Clone(nulls.Columns), Len: 1, Position: whole.Position}
		for bytes := 0; next < len(whole.Columns) && bytes < fastpath.Threshold(ownBytes, 100); next++ {
			part.Columns[next] = whole.Columns[next]
			bytes += whole.Columns[next].TextBound()
		}
		if err := w.Writer.Write(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// End passes on results that depend on the order, since another worker may have the rows that follow.
func (w *worker) End(ctx context.Context) error {
	if w.keepsOrder && w.rows > 0 {
		if err := w.flush(ctx, false); err != nil {
			return err
		}
	}
	return w.Writer.End(ctx)
}

func (w *worker) Close(ctx context.Context) error {
	if err := w.flush(ctx, true); err != nil {
		return err
	}
	for _, scatterer := range w.scatterers {
		if scatterer != nil {
			scatterer.close()
		}
	}
	return w.Writer.Close(ctx)
}
