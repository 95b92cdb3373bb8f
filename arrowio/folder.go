package arrowio

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// partName returns the name of one of so many files in a folder, up to its extension. Names sort as their numbers do.
func partName(number, count int) string {
	return fmt.Sprintf("part-%0*d", max(5, len(strconv.Itoa(count-1))), number)
}

func isPartName(name string) bool {
	rest, ok := strings.CutPrefix(name, "part-")
	after := strings.TrimLeft(rest, "0123456789")
	return ok && len(rest)-len(after) >= 5 && strings.HasPrefix(after, ".")
}

// fileMaker starts files of one format.
type fileMaker struct {
	env         *format.Env
	create      format.Creator
	compression files.Compression
}

func (m fileMaker) start(ctx context.Context, out *files.Output, schema tuple.Schema) (format.Target, error) {
	out.Compress = m.compression.Compressor()
	return m.create(ctx, m.env, out, schema)
}

// part is a file within a folder.
type part struct {
	format.Target
	out *files.Output
}

func (p *part) Finish(ctx context.Context) error {
	if err := p.Target.Finish(ctx); err != nil {
		return err
	}
	return files.Commit(ctx, []*files.Output{p.out})
}

func (p *part) Close() error { return cmp.Or(p.Target.Close(), p.out.Release()) }

// folderTarget writes the files of a folder.
type folderTarget struct {
	fileMaker
	ctx      context.Context
	folder   *files.Folder
	fileName string
	schema   tuple.Schema
	by       []int // the columns that name the folders

	current *part
	writer  table.Writer
	key     []vector.Vector
	run     tuple.Batch
}

func (f *folderTarget) newPart(within string, schema tuple.Schema) (*part, error) {
	out, err := f.folder.Create(within + f.fileName)
	if err != nil {
		return nil, err
	}
	target, err := f.start(f.ctx, out, schema)
	if p := (&part{target, out}); err != nil {
		return nil, cmp.Or(err, p.Close())
	}
	return &part{target, out}, nil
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
	copyOf := func(batch *tuple.Batch) (*tuple.Batch, error) {
		copied := new(tuple.Batch)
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

func (f *folderTarget) begin(within string, schema tuple.Schema) (err error) {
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
	if f.current = nil; err == nil {
		err = current.Finish(f.ctx)
	}
	return cmp.Or(err, current.Close())
}

func stored[T any](all []T, by []int) (kept []T) {
	for i, item := range all {
		if !slices.Contains(by, i) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (f *folderTarget) inCurrent(batch *tuple.Batch, row int) bool {
	for i, column := range f.by {
		if f.current == nil || batch.Columns[column].Compare(row, &f.key[i], 0) != 0 {
			return false
		}
	}
	return true
}

func (f *folderTarget) write(ctx context.Context, batch *tuple.Batch) error {
	for row := 0; row < batch.Len; {
		if !f.inCurrent(batch, row) {
			var within strings.Builder
			for i, column := range f.by {
				f.key[i].Save(batch.Columns[column], row)
				within.WriteString(folderOf(f.schema[column], &f.key[i], 0) + "/")
			}
			if err := f.end(); err != nil {
				return err
			}
			if err := f.begin(within.String(), stored(f.schema, f.by)); err != nil {
				return err
			}
		}
		start := row
		for row < batch.Len && f.inCurrent(batch, row) {
			row++
		}
		if err := f.writer.Write(ctx, f.run.View(&tuple.Batch{Columns: stored(batch.Columns, f.by)}, start, row)); err != nil {
			return err
		}
	}
	return nil
}
