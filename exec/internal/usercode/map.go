package usercode

import (
	"context"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

type mapping struct {
	*Job
	input types.NamedSchema
	relay flow.Relay[*mapper]
	idle  flow.Pool[*mapper]
}

type mapper struct {
	*instance
	code tuple.Mapper
	rows *rowio.Cursor
}

// Map runs a mapper over the rows that drive writes to a sink.
func Map(ctx context.Context, job *Job, input types.NamedSchema, drive func(table.Sink) error) error {
	m := &mapping{Job: job, input: input}
	first, err := m.newMapper()
	if err != nil {
		return err
	}
	if job.Code.Parallel {
		m.idle.Put(first)
	} else {
		m.relay.Pass(0, first)
	}
	return job.finish(ctx, drive(flow.SinkFunc[*vector.Batch](func() table.Writer { return &mapWriter{outlet: job.newOutlet(false), mapping: m} })))
}

func (m *mapping) newMapper() (_ *mapper, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	made := &mapper{code: m.Code.NewMapper(), rows: rowio.NewCursor(m.input)}
	if made.code.Map == nil {
		return nil, diag.New(diag.ErrUser, "the mapper has no Map function")
	}
	made.instance, err = m.setUp(made.code.Setup, made.code.Cleanup)
	return made, err
}

type mapWriter struct {
	*outlet
	mapping *mapping
	held    *mapper
}

func (w *mapWriter) acquire(ctx context.Context) (err error) {
	var ok bool
	switch m := w.mapping; {
	case w.held != nil:
	case !m.Code.Parallel:
		w.held, err = m.relay.Take(ctx, w.morsel)
	default:
		if w.held, ok = m.idle.Get(); !ok {
			w.held, err = m.newMapper()
		}
	}
	return err
}

func (w *mapWriter) Write(ctx context.Context, batch *vector.Batch) error {
	if err := w.acquire(ctx); err != nil {
		return err
	}
	return w.with(ctx, w.held.instance, func() error { return mapRows(&w.held.code, w.held.rows, batch, w.held.out) })
}

func (w *mapWriter) End(ctx context.Context) error {
	if !w.mapping.Code.Parallel {
		if err := w.acquire(ctx); err != nil {
			return err
		}
		w.mapping.relay.Pass(w.morsel+1, w.held)
		w.held = nil
	}
	return w.outlet.End(ctx)
}
