package arrowio

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// RejectsLog remembers the bad rows of a script's statements. Each statement writes a file of rejects anew, with
// those of the earlier ones first. The zero RejectsLog is ready for use.
type RejectsLog struct {
	// Closing is set during the last statement, whose rows need not be remembered.
	Closing bool
	files   map[string]*loggedRejects // by canonical name
}

// loggedRejects is what one file of rejects has been committed with.
type loggedRejects struct {
	rows    files.Scratch // or nil
	batches []loggedBatch
	seen    rowSet
	sources []files.Entry
}

type loggedBatch struct {
	start, end int64
	rows       int
}

// Close drops what is remembered.
func (l *RejectsLog) Close() (err error) {
	for _, logged := range l.files {
		if logged.rows != nil {
			err = errors.Join(err, logged.rows.Close())
		}
	}
	return err
}

type rejectsLogKey struct{}

// WithRejectsLog makes the jobs that run under a context count as one script, so that none replaces another's bad rows.
// The caller closes the log.
func WithRejectsLog(ctx context.Context, log *RejectsLog) context.Context {
	return context.WithValue(ctx, rejectsLogKey{}, log)
}

// SharedRejectsLog returns that of [WithRejectsLog], or nil.
func SharedRejectsLog(ctx context.Context) *RejectsLog {
	log, _ := ctx.Value(rejectsLogKey{}).(*RejectsLog)
	return log
}

// rejectsFile is a target that the tables of one statement may share.
type rejectsFile struct {
	*openTarget
	name       string
	newScratch func() (files.Scratch, error) // nil if nothing is to be remembered
	earlier    *loggedRejects
	tables     []*Rejects

	mu       sync.Mutex
	writer   table.Writer
	versions map[string]string // by the name of an input, since a script may write one anew
	added    loggedRejects
	count    int
}

// AddRejects starts the file for a table's bad rows. It appears with the statement's other targets.
func (t *Targets) AddRejects(ctx context.Context, r *Rejects) (err error) {
	name := files.Canonical(t.Env.System, r.spec.Paths[0])
	for _, file := range t.rejects {
		if file.name == name {
			r.file = file
		}
	}
	if r.file == nil {
		if r.file, err = t.startRejects(ctx, r.spec, name); err != nil {
			return err
		}
	}
	r.file.tables = append(r.file.tables, r)
	r.file.added.sources = append(r.file.added.sources, r.entries...)
	for _, entry := range r.entries {
		if entry.IsRegular() {
			r.file.versions[entry.Name] = fmt.Sprint(files.Canonical(t.Env.System, entry.Name), entry.Info.Size(), entry.Info.ModTime().UnixNano())
		}
	}
	return nil
}

func (t *Targets) startRejects(ctx context.Context, spec table.Spec, name string) (*rejectsFile, error) {
	if strings.HasSuffix(spec.Paths[0], "/") {
		return nil, diag.Query(spec.Span, "rejects names a file, not a folder")
	}
	added, err := t.Add(ctx, spec, rejectsSchema, false)
	if err != nil {
		return nil, err
	}
	if t.Log.files == nil {
		t.Log.files = map[string]*loggedRejects{}
	}
	if t.Log.files[name] == nil {
		t.Log.files[name] = &loggedRejects{seen: rowSet{}}
	}
	file := &rejectsFile{openTarget: t.open[len(t.open)-1], name: name, earlier: t.Log.files[name], writer: added.Sink.NewWriter(), versions: map[string]string{}}
	file.added = loggedRejects{seen: rowSet{}, batches: file.earlier.batches, sources: file.earlier.sources}
	t.rejects = append(t.rejects, file)
	file.writer.Begin(0)
	if file.output.IsStream() { // which has the earlier rows already
		return file, nil
	}
	if !t.Log.Closing {
		file.newScratch = t.Env.Scratch
	}
	return file, file.replay(ctx)
}

func (f *rejectsFile) replay(ctx context.Context) error {
	batch := vector.NewBatch(rejectsSchema)
	for _, logged := range f.earlier.batches {
		packed := make([]byte, logged.end-logged.start)
		if _, err := f.earlier.rows.ReadAt(packed, logged.start); err != nil {
			return files.Error(err, "read the earlier rows of", f.output.Name)
		}
		batch.Unpack(vector.Borrow(packed), logged.rows)
		if err := f.writer.Write(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// write takes the listed rows of a report, but for those that the file has.
func (f *rejectsFile) write(ctx context.Context, report *vector.Batch, rows []int32) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var fresh []int32
	for _, row := range rows {
		file := report.Columns[0].Strings[row]
		line := report.Columns[1].Ints[row]
		ordinal := report.Columns[4].Ints[row]
		if version, ok := f.versions[file]; ok {
			file = version
		}
		if !f.earlier.seen.has(file, line, ordinal) && f.added.seen.add(file, line, ordinal) {
			fresh = append(fresh, row)
		}
	}
	if fresh == nil {
		return nil
	}
	batch := new(vector.Batch)
	batch.Take(&vector.Batch{Columns: report.Columns[:len(rejectsSchema)]}, fresh)
	f.count += batch.Len
	if err := f.remember(batch); err != nil {
		return files.Error(err, "keep a temporary copy of", f.output.Name)
	}
	return f.writer.Write(ctx, batch)
}

func (f *rejectsFile) remember(batch *vector.Batch) error {
	if f.newScratch == nil {
		return nil
	}
	if f.earlier.rows == nil {
		scratch, err := f.newScratch()
		if err != nil {
			return err
		}
		f.earlier.rows = scratch
	}
	var start int64
	if last := len(f.added.batches) - 1; last >= 0 {
		start = f.added.batches[last].end
	}
	n, err := f.earlier.rows.WriteAt(batch.Pack(nil), start)
	f.added.batches = append(f.added.batches, loggedBatch{start, start + int64(n), batch.Len})
	return err
}

// end follows the statement's last row. It returns the error for too many apart from its own.
func (f *rejectsFile) end(ctx context.Context) (tooMany, err error) {
	for _, source := range f.added.sources {
		f.output.Restrict(source)
	}
	for i := 0; i < len(f.tables) && tooMany == nil; i++ {
		tooMany = f.tables[i].check()
	}
	return tooMany, f.writer.End(ctx)
}

// committed makes the statement's rows earlier ones.
func (f *rejectsFile) committed(notice func(string)) {
	f.earlier.batches = f.added.batches
	f.earlier.sources = f.added.sources
	for run, bits := range f.added.seen {
		f.earlier.seen[run] |= bits
	}
	if f.count > 0 {
		notice(fmt.Sprintf("bad rows were set aside in %s: %d", f.output.Name, f.count))
	}
}
