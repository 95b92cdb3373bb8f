package combine

import (
	"context"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// A table grows beyond trialBytes only if that pays, and never beyond mostBytes.
const trialBytes, mostBytes = 12 * mem.MiB, 128 * mem.MiB

// folder aggregates one worker's rows of one lane in a hash table, and passes it on when it is full.
type folder struct {
	*writer
	groups  *Groups
	outputs expr.List
	out     tuple.Batch

	limit, peak int     // bytes
	rows        int     // in the table
	repeats     float64 // the share of rows that met their key, when the table last reached its limit
	first       uint64  // the position of the first row that is not passed on yet
	passing     int     // rows still to be passed on uncombined, after a table that saved little
}

func (w *writer) newFolder(lane *planner.Lane) *folder {
	f := &folder{writer: w, outputs: expr.NewList(lane.Outputs), limit: w.sink.config.MaxRangeBytes/2/len(w.lanes) + 1}
	if f.groups = newGroups(newKeyTable(expr.Classes(lane.Inputs[:lane.Keys]), true), lane.Aggregates); w.sink.input.Sample {
		f.passing = 1 << 62
	}
	return f
}

// add takes a batch of the lane's inputs.
func (f *folder) add(ctx context.Context, batch *tuple.Batch) error {
	if f.rows == 0 {
		f.first = batch.Position
	}
	if f.passing > 0 {
		f.passing -= batch.Len
		return f.groups.eachAlone(batch, func(partials *tuple.Batch) error { return f.emit(ctx, partials) })
	}
	bytes, err := f.groups.Add(batch)
	f.rows, f.peak = f.rows+batch.Len, max(f.peak, bytes)
	if err != nil || bytes <= f.limit || f.grow(bytes) {
		return err
	}
	return f.flush(ctx)
}

// grow raises the table's limit, unless there is no memory or little to gain. A large table gains only
// while the share of rows that meet their key rises with its size: keys that come in runs do as well in a small one.
func (f *folder) grow(bytes int) bool {
	before := f.repeats
	f.repeats = 1 - float64(f.groups.Len())/float64(f.rows)
	if bytes > mostBytes || bytes > trialBytes && f.repeats < max(0.05, 1.1*before) {
		return false
	}
	return f.sink.config.Account.TryDouble(&f.limit, bytes)
}

// emit writes a batch of the lane's keys and partials.
func (f *folder) emit(ctx context.Context, partials *tuple.Batch) error {
	if err := f.outputs.Project(&f.out, partials); err != nil {
		return err
	}
	if f.out.Position, f.first = f.first, f.first+uint64(f.out.Len); !f.sink.plan.InOrder {
		f.out.Position = uint64(f.sink.position.Add(int64(f.out.Len)) - int64(f.out.Len))
	}
	return f.Writer.Write(ctx, &f.out)
}

func (f *folder) flush(ctx context.Context) error {
	if f.rows == 0 {
		return nil
	} else if f.rows < 2*f.groups.Len() {
		f.passing = 16 * f.rows
	}
	err := f.groups.Each(func(partials *tuple.Batch) error { return f.emit(ctx, partials) })
	f.groups.reset()
	f.rows = 0
	return err
}
