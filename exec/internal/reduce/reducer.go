package reduce

import (
	"context"

	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
)

// Sink takes the sorted stream and writes the emitted rows to one sink for each output.
type Sink struct {
	Program *Program
	Outputs []table.Sink
	// BatchBytes is about how much memory a batch may take.
	BatchBytes int
	// Memory is for the aggregates that hold their rows.
	Memory aggregate.Memory

	relay flow.Relay[*carry]
}

// NewWriter returns one worker's reducer.
func (s *Sink) NewWriter() flow.Writer[*shuffle.Sorted] {
	r := &reducer{sink: s, decoder: shuffle.NewDecoder(&s.Program.Layout), fold: newFold(s.Program)}
	for i, sink := range s.Outputs {
		r.Writers = append(r.Writers, table.NewNumbering(sink))
		r.outputs = append(r.outputs, newOutput(s.Program, i, r.Writers[i]))
	}
	return r
}

type reducer struct {
	flow.Fan[*table.Numbering]
	sink    *Sink
	decoder *shuffle.Decoder
	fold    *fold
	outputs []*output
	piece   int
}

func (r *reducer) Begin(piece int) {
	r.piece = piece
	r.Fan.Begin(piece)
}

func (r *reducer) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	if r.fold.newState == nil {
		r.fold.start(ctx, r.sink.Memory)
	}
	program := r.sink.Program
	takes := program.stateful && (sorted.CutBefore || program.hasRollup() && r.piece > 0)
	passes := program.stateful && (sorted.CutAfter || program.hasRollup() && !sorted.Last)
	size := program.batchRows(sorted, r.sink.BatchBytes)
	var open *carry
	for from, more := 0, true; more; from += size {
		more = from+size < sorted.Len()
		groups := r.decoder.Decode(&sorted.Rows, from, min(from+size, sorted.Len()))
		if from == 0 && takes {
			if open, err = r.sink.relay.Take(ctx, r.piece); err != nil {
				return err
			}
		}
		if open, err = r.fold.advance(groups, open, more || passes, sorted.Last); err != nil {
			return err
		}
		if !more && passes {
			r.sink.relay.Pass(r.piece+1, open)
		}

		for _, out := range r.outputs {
			if err := out.write(ctx, r.fold); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
