// Package combine folds rows with equal keys into fewer rows before they are shuffled, as far as that is cheap.
package combine

import (
	"context"
	"sync/atomic"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// Input says whether a sink gets only a sample of the rows, or only one task's part of them.
type Input struct{ Sample, Part bool }

// Sink takes the rows to combine.
type Sink struct {
	plan    *planner.Combine
	config  shuffle.Config
	output  table.Sink
	input   Input
	medians []*medians // by tag, where only those are needed

	position, peak atomic.Int64
}

// New returns a sink, which must be finished after its last row.
func New(plan *planner.Combine, config shuffle.Config, output table.Sink, input Input) *Sink {
	s := &Sink{plan: plan, config: config, output: output, input: input, medians: make([]*medians, len(plan.Lanes))}
	room := hold.NewSpace(config) // only its memory is used
	for tag, lane := range plan.Lanes {
		if lane != nil && lane.OnlyMiddle && input == (Input{}) && selectMedians.On() {
			s.medians[tag] = newMedians(lane, room)
		}
	}
	return s
}

// PeakBytes returns about the most memory that was in use.
func (s *Sink) PeakBytes() int64 { return s.peak.Load() }

// NewWriter returns one worker's writer.
func (s *Sink) NewWriter() table.Writer { return s.newWriter() }

func (s *Sink) newWriter() *writer {
	return &writer{Writer: s.output.NewWriter(), sink: s, lanes: make([]*lane, len(s.plan.Lanes))}
}

// Finish writes what had to wait for all the rows.
func (s *Sink) Finish(ctx context.Context) error {
	for tag, medians := range s.medians {
		if medians == nil || len(medians.bags) == 0 {
			continue
		}
		w := s.newWriter()
		if err := flow.OnePiece(ctx, w, 0, func() error { return medians.finish(ctx, w.lane(tag).folder, s.config.Workers) }); err != nil {
			return err
		}
	}
	return nil
}

// writer has a lane for each tag, since the rows of one may repeat and those of another not.
type writer struct {
	table.Writer
	sink  *Sink
	lanes []*lane
}

type lane struct {
	inputs expr.List
	batch  tuple.Batch
	folder *folder
	bags   *bags // which take the rows in its place, or nil
}

func (w *writer) lane(tag int) *lane {
	if w.lanes[tag] == nil {
		plan := w.sink.plan.Lanes[tag]
		w.lanes[tag] = &lane{inputs: expr.NewList(plan.Inputs), folder: w.newFolder(plan)}
	}
	return w.lanes[tag]
}

func (w *writer) Write(ctx context.Context, batch *tuple.Batch) error {
	tag := 0
	if column := w.sink.plan.Tag; column != nil && batch.Len > 0 {
		tag = int(batch.Columns[column.Index].Ints[0])
	}
	l := w.lane(tag)
	if err := l.inputs.Project(&l.batch, batch); err != nil {
		return err
	}
	if medians := w.sink.medians[tag]; medians != nil {
		if !medians.gaveUp.Load() {
			if l.bags == nil {
				l.bags = medians.newBags()
			}
			l.bags.add(&l.batch)
			return nil
		} else if held := l.bags; held != nil {
			l.bags = nil
			if err := held.drain(ctx, l.folder); err != nil {
				return err
			}
		}
	}
	return l.folder.add(ctx, &l.batch)
}

// End keeps the order, if that is needed, by keeping no rows from one piece to the next.
func (w *writer) End(ctx context.Context) error {
	for _, l := range w.lanes {
		if l != nil && w.sink.plan.InOrder {
			if err := l.folder.flush(ctx); err != nil {
				return err
			}
		}
	}
	return w.Writer.End(ctx)
}

func (w *writer) Close(ctx context.Context) error {
	for tag, l := range w.lanes {
		if l == nil {
			continue
		}
		if w.sink.peak.Add(int64(l.folder.peak)); l.bags != nil {
			w.sink.peak.Add(l.bags.bytes)
			w.sink.medians[tag].keep(l.bags)
		}
		if err := l.folder.flush(ctx); err != nil {
			return err
		}
	}
	return w.Writer.Close(ctx)
}
