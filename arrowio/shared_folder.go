package arrowio

import (
	"cmp"
	"context"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/wire"
)

// SharedFolder is a folder whose files other processes write.
type SharedFolder struct {
	// Ticket stands for it in any process.
	Ticket string
	// Adopt takes each file that is staged.
	Adopt func(within, partTicket string)
}

// sharedTarget is the target of such a folder, in the process that commits it.
type sharedTarget struct {
	table.Sink // nil
	openOwn    func() (format.Target, error)
	hasFiles   bool
}

func (s *openTarget) share(openOwn func() (format.Target, error), plan folderPlan, write *dataset.Write) (Added, error) {
	target := &sharedTarget{openOwn: openOwn}
	s.target = target
	ticket, err := wire.Encode(plan)
	return Added{Shared: &SharedFolder{string(ticket), func(within, partTicket string) {
		target.hasFiles = true
		write.Adopt(within, partTicket)
	}}}, err
}

// Finish writes a file with no rows if there is no other, which keeps the fields.
func (s *sharedTarget) Finish(ctx context.Context) error {
	if s.hasFiles {
		return nil
	}
	empty, err := s.openOwn()
	if err != nil {
		return err
	}
	return cmp.Or(empty.Finish(ctx), empty.Close())
}

func (*sharedTarget) Close() error { return nil }

// AddParts starts one of count shares of a folder that another process has started. It has no file until
// it has a row, and its sink is for one goroutine.
func (t *Targets) AddParts(ctx context.Context, spec table.Spec, schema types.Schema, folder *SharedFolder, number, count int) (Added, error) {
	plan, err := wire.Decode[folderPlan]([]byte(folder.Ticket))
	if err != nil {
		return Added{}, err
	}
	d, err := t.destination(plan.Path, dataset.WithDefaults(spec.Options, plan.Inherited), schema)
	if err != nil {
		return Added{}, err
	}
	share := &lazyTarget{open: d.folderOpener(ctx, plan, number, count, folder.Adopt)}
	t.AddResult(share)
	return Added{Sink: share, SortBy: d.by, Written: d.written}, nil
}

// lazyTarget opens a target at its first row, and writes all rows as one morsel.
type lazyTarget struct {
	open   func() (format.Target, error)
	target format.Target
	writer table.Writer
}

func (l *lazyTarget) NewWriter() table.Writer {
	return flow.Each[*vector.Batch](func(ctx context.Context, batch *vector.Batch) error {
		if l.target == nil {
			target, err := l.open()
			if err != nil {
				return err
			}
			l.target = target
			l.writer = target.NewWriter()
			l.writer.Begin(0)
		}
		return l.writer.Write(ctx, batch)
	})
}

func (l *lazyTarget) Finish(ctx context.Context) error {
	if l.target == nil {
		return nil
	}
	if err := l.writer.End(ctx); err != nil {
		return err
	}
	return l.target.Finish(ctx)
}

func (l *lazyTarget) Close() error {
	if l.target == nil {
		return nil
	}
	return l.target.Close()
}
