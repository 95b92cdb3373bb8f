// Package hashagg folds rows with equal keys into fewer rows before they are shuffled, as far as that is cheap.
package hashagg

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// A table grows beyond trialBytes only if that pays, and never beyond mostBytes.
const trialBytes, mostBytes = 12 * mem.MiB, 128 * mem.MiB

// NewPartial returns the sink of a partial aggregate. The rows of a sample are passed on one by one, so that their keys stay as frequent.
func NewPartial(plan *physical.PartialAggregate, space *rowstore.Space, isSample bool, output table.Sink) table.Sink {
	inputs := plan.Exprs()
	position := new(atomic.Int64)
	return flow.SinkFunc[*tuple.Batch](func() table.Writer {
		p := &partial{
			Writer: output.NewWriter(), plan: plan, room: space.NewRoom(), position: position, inputs: expr.NewList(inputs),
			keys: newKeyTable(expr.Classes(plan.Keys), true), out: tuple.NewBatch(plan.Fields),
		}
		for _, a := range plan.Aggregates {
			p.states = append(p.states, a.NewState(context.Background(), nil)) // none that can be merged needs either
		}
		if isSample {
			p.passing = math.MaxInt
		}
		return p
	})
}

// partial aggregates one worker's rows in a hash table, and passes that on when it is full.
type partial struct {
	table.Writer
	plan     *physical.PartialAggregate
	room     *rowstore.Room
	position *atomic.Int64

	inputs expr.List // the keys, and then the arguments of each aggregate
	in     tuple.Batch
	keys   *keyTable
	states []aggregate.State
	out    *tuple.Batch
	slots  []int32

	rows    int     // in the table
	repeats float64 // the share of rows that met their key, when the table last reached its limit
	passing int     // rows still to be passed on one by one, after a table that saved little
}

func (p *partial) Write(ctx context.Context, batch *tuple.Batch) error {
	if err := p.inputs.Project(&p.in, batch); err != nil {
		return err
	}
	if p.passing > 0 {
		p.passing -= batch.Len
		return p.passEach(ctx)
	}
	slots := p.keys.add(&p.in)
	bytes, err := p.update(slots, p.keys.Len(), true)
	p.rows, bytes = p.rows+batch.Len, bytes+p.keys.bytes()
	if err != nil || p.room.Fits(bytes) || p.gains(bytes) && p.room.TryDouble(bytes) {
		return err
	}
	return p.flush(ctx)
}

// gains reports whether a larger table would. A large one gains only while the share of rows that meet their
// key rises with its size: keys that come in runs do as well in a small one.
func (p *partial) gains(bytes int) bool {
	before := p.repeats
	p.repeats = 1 - float64(p.keys.Len())/float64(p.rows)
	return bytes <= trialBytes || bytes <= mostBytes && p.repeats >= max(0.05, 1.1*before)
}

// update folds the latest rows into their slots, of so many, and returns about how many bytes the states take.
func (p *partial) update(slots []int32, count int, keep bool) (bytes int, err error) {
	rest := p.in.Columns[len(p.plan.Keys):]
	for i, state := range p.states {
		args := rest[:len(p.plan.Aggregates[i].Args)]
		state.Grow(count)
		if err := state.Update(slots, args, nil); err != nil {
			return 0, err
		}
		if keep {
			state.Keep(slots, args)
		}
		rest, bytes = rest[len(args):], bytes+state.Bytes()
	}
	return bytes, nil
}

// passEach takes each of the latest rows as a group of its own.
func (p *partial) passEach(ctx context.Context) error {
	defer p.resetStates()
	slots := vector.Ascending(p.in.Len)
	if _, err := p.update(slots, len(slots), false); err != nil {
		return err
	}
	width := len(p.plan.Keys)
	return p.emit(ctx, &tuple.Batch{Columns: slices.Concat(p.in.Columns[:width], p.out.Columns[width:])}, slots)
}

// emit writes a batch that has its keys, with the results of some slots.
func (p *partial) emit(ctx context.Context, out *tuple.Batch, slots []int32) error {
	for i, state := range p.states {
		if err := state.Read(slots, out.Columns[len(p.plan.Keys)+i]); err != nil {
			return err
		}
	}
	out.Len, out.Position = len(slots), uint64(p.position.Add(int64(len(slots)))-int64(len(slots)))
	return p.Writer.Write(ctx, out)
}

func (p *partial) flush(ctx context.Context) (err error) {
	if p.rows < 2*p.keys.Len() {
		p.passing = 16 * p.rows
	}
	for from := 0; from < p.keys.Len() && err == nil; from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, p.keys.Len())
		p.slots = vector.Resized(p.slots, to-from)
		for i := range p.slots {
			p.slots[i] = int32(from + i)
		}
		p.keys.keys(from, to, p.out.Columns)
		err = p.emit(ctx, p.out, p.slots)
	}
	p.resetStates()
	p.keys.reset()
	p.rows = 0
	return err
}

func (p *partial) resetStates() {
	for _, state := range p.states {
		state.Reset(0)
	}
}

func (p *partial) Close(ctx context.Context) error {
	if err := p.flush(ctx); err != nil {
		return err
	}

	return p.Writer.Close(ctx)
}
