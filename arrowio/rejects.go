package arrowio

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// Rejects is where a table's bad rows go.
type Rejects struct {
	Spec table.Spec
	file *rejectsFile // nil if they are dropped
}

// rejectsFile is a target that the tables of one statement may share.
type rejectsFile struct {
	mu     sync.Mutex
	writer table.Writer
	count  int
}

// RejectsSchema is that of the bad rows.
var RejectsSchema = tuple.Schema{
	{Name: "file", Type: tuple.String}, {Name: "line", Type: tuple.Long}, {Name: "reason", Type: tuple.String}, {Name: "row", Type: tuple.String},
}

func (r *Rejects) add(ctx context.Context, rows []format.Reject) error {
	if r.file == nil || len(rows) == 0 {
		return nil
	}
	var names, reasons, texts []string
	var lines []int64
	for _, row := range rows {
		names, lines = append(names, strings.ToValidUTF8(row.Cause.Place.File, "?")), append(lines, row.Cause.Place.Line)
		if reasons, texts = append(reasons, row.Cause.Message), append(texts, row.Text); strings.ToValidUTF8(row.Text, "") != row.Text {
			texts[len(texts)-1] = diag.Printable(row.Text)
		}
	}
	return r.Write(ctx, &tuple.Batch{Len: len(rows), Columns: []*vector.Vector{vector.Of(names...), vector.Of(lines...), vector.Of(reasons...), vector.Of(texts...)}})
}

// Write takes bad rows, which have [RejectsSchema].
func (r *Rejects) Write(ctx context.Context, rows *tuple.Batch) error {
	r.file.mu.Lock()
	defer r.file.mu.Unlock()
	r.file.count += rows.Len
	return r.file.writer.Write(ctx, rows)
}

// SendTo makes the bad rows the first piece of a sink.
func (r *Rejects) SendTo(sink table.Sink) {
	r.file = &rejectsFile{writer: sink.NewWriter()}
	r.file.writer.Begin(0)
}

// AddRejects starts the file for a table's bad rows. It appears with the statement's other targets.
func (t *Targets) AddRejects(ctx context.Context, r *Rejects) error {
	path := r.Spec.Paths[0]
	if r.file = t.rejects[path]; r.file != nil {
		return nil
	}
	added, err := t.Add(ctx, r.Spec, RejectsSchema, false)
	if err != nil {
		return err
	}
	if t.rejects == nil {
		t.rejects = map[string]*rejectsFile{}
	}
	r.SendTo(added.Sink)
	t.rejects[path] = r.file
	return nil
}

func (t *Targets) endRejects(ctx context.Context) error {
	for path, file := range t.rejects {
		if err := file.writer.End(ctx); err != nil {
			return err
		}
		if file.count > 0 {
			t.Env.Notice(fmt.Sprintf("bad rows were set aside in %s: %d", path, file.count))
		}
	}
	return nil
}
