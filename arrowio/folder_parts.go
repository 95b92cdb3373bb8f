package arrowio

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// fileMaker starts files of one format.
type fileMaker struct {
	env         *format.Env
	create      format.Creator
	compression files.Compression
	written     *atomic.Int64 // to all its files
}

func (m fileMaker) start(ctx context.Context, out *files.Output, schema types.Schema) (format.Target, error) {
	out.Counter = m.written
	if err := out.Compress(ctx, m.compression, m.env.Workers); err != nil {
		return nil, err
	}
	return m.create(ctx, m.env, out, schema)
}

// part is a file within a folder.
type part struct {
	format.Target
	out   *files.Output
	adopt func()
}

func (p *part) Finish(ctx context.Context) error {
	if err := p.Target.Finish(ctx); err != nil {
		return err
	}
	err := files.Commit(ctx, []*files.Output{p.out})
	if err == nil {
		p.adopt()
	}
	return err
}

func (p *part) Close() error { return cmp.Or(p.Target.Close(), p.out.Release()) }

// folderTarget writes the files of a folder.
type folderTarget struct {
	fileMaker
	ctx      context.Context
	folder   folderPlan
	adopt    func(within, partTicket string)
	fileName string
	schema   types.Schema
	by       []int // the columns that name the folders

	current *part
	writer  table.Writer
	key     []vector.Vector
	run     vector.Batch
}

func (f *folderTarget) newPart(within string, schema types.Schema) (*part, error) {
	within += f.fileName
	name := files.Join(f.folder.Path, within)
	draft, err := f.env.System.(files.FolderSystem).DraftPart(f.folder.Stage, within)
	if err != nil {
		return nil, files.Error(err, "write", name)
	}
	p := &part{out: files.NewOutput(name, draft), adopt: func() { f.adopt(within, draft.Ticket()) }}
	if p.Target, err = f.start(f.ctx, p.out, schema); err != nil {
		return nil, cmp.Or(err, p.out.Release())
	}
	return p, nil
}

// open returns the target of the rows.
func (f *folderTarget) open() (format.Target, error) {
	if f.by != nil {
		return f.partitioned(), nil
	}
	return f.newPart("", f.schema)
}

// partitioned returns a target for rows that come sorted by partition, so that one file is open at a time.
func (f *folderTarget) partitioned() format.Target {
	copyOf := func(batch *vector.Batch) (*vector.Batch, error) {
		copied := new(vector.Batch)
		copied.Copy(batch)
		return copied, nil
	}
	f.key = make([]vector.Vector, len(f.by))
	target := records.NewTarget(f.env, copyOf, f.write, func() (err error) {
		if f.current == nil { // with no rows, one file keeps the fields
			err = f.begin("", f.schema)
		}
		return cmp.Or(err, f.end())
	})
	target.Stop = func() {
		if f.current != nil {
			_ = f.current.Close() // the statement has failed, and the folder goes
		}
	}
	return target
}

func (f *folderTarget) begin(within string, schema types.Schema) (err error) {
	if f.current, err = f.newPart(within, schema); err == nil {
		f.writer = f.current.NewWriter()
		f.writer.Begin(0)
	}
	return err
}

func (f *folderTarget) end() error {
	current := f.current
	if current == nil {
		return nil
	}
	err := f.writer.End(f.ctx)
	f.current = nil
	if err == nil {
		err = current.Finish(f.ctx)
	}
	return cmp.Or(err, current.Close())
}

// withoutColumns returns what the files hold: all but the columns that name their folders.
func withoutColumns[T any](all []T, by []int) (kept []T) {
	for i, item := range all {
		if !slices.Contains(by, i) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (f *folderTarget) inCurrent(batch *vector.Batch, row int) bool {
	for i, column := range f.by {
		if f.current == nil || batch.Columns[column].Compare(row, &f.key[i], 0) != 0 {
			return false
		}
	}
	return true
}

func (f *folderTarget) write(ctx context.Context, batch *vector.Batch) error {
	for row := 0; row < batch.Len; {
		if !f.inCurrent(batch, row) {
			var within strings.Builder
			for i, column := range f.by {
				f.key[i].Save(batch.Columns[column], row)
				within.WriteString(dataset.FolderOf(f.schema[column], &f.key[i], 0) + "/")
			}
			if err := f.end(); err != nil {
				return err
			}
			if err := f.begin(within.String(), withoutColumns(f.schema, f.by)); err != nil {
				return err
			}
		}
		start := row
		for row < batch.Len && f.inCurrent(batch, row) {
			row++
		}
		if err := f.writer.Write(ctx, f.run.View(&vector.Batch{Columns: withoutColumns(batch.Columns, f.by)}, start, row)); err != nil {
			return err
		}
	}
	return nil
}
