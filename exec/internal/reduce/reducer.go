package reduce

import (
	"context"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Sink takes the sorted stream and writes the emitted rows to one sink for each output.
type Sink struct {
	Program *Program
	Outputs []table.Sink
	// BatchBytes is about how much memory a batch may take.
	BatchBytes int
	// Memory is for the aggregates that hold their rows, and for morsels that are held back.
	Memory aggregate.Memory

	relay    flow.Relay[*carry]
	backlogs flow.Relay[*backlog]
	emitted  flow.Relay[[]int64] // by emit, if any has a limit
}

// NewWriter returns one worker's reducer.
func (s *Sink) NewWriter() flow.Writer[*shuffle.Sorted] {
	p := s.Program
	r := &reducer{sink: s, decoder: shuffle.NewDecoder(&p.Layout), batch: newGroupBatch(p)}
	if p.lookedAt != nil {
		r.lookAhead = &lookAhead{Program: p, decoder: shuffle.NewDecoder(&p.Layout), cursors: make([]int, len(p.Plan.Sources)), values: make([]vector.Vector, len(p.Plan.Reads))}
	}
	for i, sink := range s.Outputs {
		r.Writers = append(r.Writers, table.NewNumbering(sink))
		r.outputs = append(r.outputs, newOutput(p, i, r.Writers[i]))
	}
	return r
}

type reducer struct {
	flow.Fan[*table.Numbering]
	sink      *Sink
	decoder   *shuffle.Decoder
	batch     *groupBatch
	lookAhead *lookAhead // or nil
	outputs   []*output
	morsel    int

	// The open group is still to be taken from the morsel before, and to be passed to the next.
	takes, passes bool
	open          *carry
}

func (r *reducer) Begin(morsel int) {
	r.morsel = morsel
	r.Fan.Begin(morsel)
}

func (r *reducer) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	if r.batch.newState == nil {
		r.batch.start(ctx, r.sink.Memory)
	}
	program := r.sink.Program
	r.takes = program.stateful && (sorted.CutBefore || program.hasRollup() && r.morsel > 0)
	r.passes = program.stateful && (sorted.CutAfter || program.hasRollup() && !sorted.Last)
	r.open, r.batch.emitted = nil, nil
	ready, err := r.readyMorsels(ctx, sorted)
	if err == nil && program.hasLimits {
		r.batch.emitted = make([]int64, len(program.Plan.Emits))
		if r.morsel > 0 {
			r.batch.emitted, err = r.sink.emitted.Take(ctx, r.morsel)
		}
	}
	for i := 0; i < len(ready) && err == nil; i++ {
		if err = ready[i].load(); err == nil {
			err = r.reduce(ctx, ready[i], sorted, i == len(ready)-1)
		}
		ready[i].rows = nil
	}
	if err == nil && len(ready) == 0 {
		err = r.take(ctx)
		r.sink.relay.Pass(r.morsel+1, r.open)
	}
	if err == nil && program.hasLimits {
		r.sink.emitted.Pass(r.morsel+1, r.batch.emitted)
	}
	return err
}

func (r *reducer) readyMorsels(ctx context.Context, sorted *shuffle.Sorted) (ready []*heldMorsel, err error) {
	if r.lookAhead == nil {
		return []*heldMorsel{{rows: &sorted.Rows, widest: sorted.Widest}}, nil
	}
	held := new(backlog)
	if sorted.CutBefore {
		if held, err = r.sink.backlogs.Take(ctx, r.morsel); err != nil {
			return nil, err
		}
	}
	if ready, err = r.lookAhead.holdBack(ctx, held, sorted, r.sink.Memory); err == nil && sorted.CutAfter {
		r.sink.backlogs.Pass(r.morsel+1, held)
	}
	return ready, err
}

func (r *reducer) take(ctx context.Context) (err error) {
	if r.takes {
		r.takes = false
		r.open, err = r.sink.relay.Take(ctx, r.morsel)
	}
	return err
}

// reduce computes the emits of a morsel, which is sorted itself or one that was held back until then.
func (r *reducer) reduce(ctx context.Context, p *heldMorsel, sorted *shuffle.Sorted, isLast bool) (err error) {
	size := r.sink.Program.batchRows(p.widest, r.passes && isLast, r.sink.BatchBytes)
	count := p.rows.Len()
	if r.lookAhead != nil {
		clear(r.lookAhead.cursors)
	}
	for from, more := 0, true; more; from += size {
		to := min(from+size, count)
		groups := r.decoder.Decode(p.rows, from, to)
		more = to < count
		if r.lookAhead != nil {
			r.lookAhead.after(p, to, groups.Last, r.batch.ahead)
		}
		if err := r.take(ctx); err != nil {
			return err
		}
		if r.open, err = r.batch.advance(groups, r.open, more || r.passes || !isLast, sorted.Last); err != nil {
			return err
		}
		if !more && isLast && r.passes {
			r.sink.relay.Pass(r.morsel+1, r.open)
		}
		for _, out := range r.outputs {
			if err := out.write(ctx, r.batch); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
