package arrowio

import (
	"cmp"
	"context"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// sharedFolder is a folder whose files other processes write.
type sharedFolder struct {
	table.Sink // nil
	own        *folderTarget
	hasFiles   bool
}

func (s *sharedFolder) folder() *files.Folder {
	shared := *s.own.folder
	shared.Adopt = func(within, partTicket string) error {
		s.hasFiles = true
		return s.own.folder.Adopt(within, partTicket)
	}
	return &shared
}

// Finish writes a file with no rows if there is no other, which keeps the fields.
func (s *sharedFolder) Finish(ctx context.Context) error {
	if s.hasFiles {
		return nil
	}
	empty, err := s.own.open()
	if err != nil {
		return err
	}
	return cmp.Or(empty.Finish(ctx), empty.Close())
}

func (*sharedFolder) Close() error { return nil }

// AddParts starts one of count shares of a folder that another process has started. It has no file until
// it has a row, and its sink is for one goroutine.
func (t *Targets) AddParts(ctx context.Context, spec table.Spec, schema tuple.Schema, folder *files.Folder, number, count int) (Added, error) {
	d, err := t.destination(spec, schema)
	if err != nil {
		return Added{}, err
	}
	share := &lazyTarget{open: d.inFolder(ctx, folder, partName(number, count)).open}
	t.targets = append(t.targets, share)
	return Added{Sink: share, SortBy: d.by}, nil
}

// lazyTarget opens a target at its first row, and writes all rows as one piece.
type lazyTarget struct {
	open   func() (format.Target, error)
	target format.Target
	writer table.Writer
}

func (l *lazyTarget) NewWriter() table.Writer {
	return flow.Each[*tuple.Batch](func(ctx context.Context, batch *tuple.Batch) error {
		if l.target == nil {
			target, err := l.open()
			if err != nil {
				return err
			}
			l.target, l.writer = target, target.NewWriter()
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
