package sqldriver

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// rows is the results of a script, which runs beside its reader.
//
// The reader may use the connection again meanwhile, so the script runs in a copy of its session. After a statement with a
// result it pauses until the reader asks for more, and the reader then waits for the next result or the end. So only one of
// the two is ever at the connection's session.
type rows struct {
	ctx        context.Context
	conn       *conn
	statements []dsl.Statement
	session    *session.Session
	pull       *session.Pull[*vector.Batch]

	// The script sends on pauses, and then receives from resumes, which is closed when it is to stop.
	pauses, resumes chan struct{}
	// fields are those of the running statement's result, or nil. The reader may look after a receive.
	fields  tuple.Schema
	running atomic.Int64 // the place of that statement, from 0

	state     scriptState
	err       error // that ended the script
	current   resultSet
	following *resultSet // once the current one has been read, if there is one
	row       int        // in the current batch
}

type scriptState uint8

const (
	scriptRuns scriptState = iota
	scriptPaused
	scriptEnded
)

// resultSet is one statement's result.
type resultSet struct {
	fields   tuple.Schema
	batch    *vector.Batch // the latest, or nil after the last
	scanners []columnScanner
}

func startRows(ctx context.Context, c *conn, query *sqlQuery, params map[string]any) *rows {
	r := &rows{ctx: ctx, conn: c, statements: query.statements, session: c.session.Fork(), pauses: make(chan struct{}), resumes: make(chan struct{})}
	c.open[r] = true
	converter := func(fields tuple.Schema) func(*vector.Batch) (*vector.Batch, error) {
		r.fields = fields
		return copyBatch
	}
	form := session.PartForm[*vector.Batch]{Converter: converter, TakesSeveral: true}
	r.pull = session.StartPull(ctx, form, func(ctx context.Context, deliver session.Option) error {
		return r.session.Run(ctx, query.job, func(call *session.Call) error {
			if len(r.statements) > 1 || slices.ContainsFunc(r.statements, dsl.ChangesSession) {
				call.OnReport = append(call.OnReport, r.endStatement)
			}
			return cmp.Or(call.AddParams(params), deliver(call))
		})
	})
	return r
}

func copyBatch(batch *vector.Batch) (*vector.Batch, error) {
	own := new(vector.Batch)
	own.Copy(batch)
	return own, nil
}

// endStatement is called by the script's goroutine.
func (r *rows) endStatement(report session.Report) {
	if report.Statement > 0 && dsl.ChangesSession(r.statements[report.Statement-1]) {
		r.conn.session.Adopt(r.session)
	}
	if report.Err != nil || report.Statement == len(r.statements) {
		return
	}
	r.running.Store(int64(report.Statement))
	if r.fields == nil {
		return
	}
	select {
	case r.pauses <- struct{}{}:
		<-r.resumes
	case <-r.resumes:
	}
	r.fields = nil
	r.session.Adopt(r.conn.session)
}

// receive lets the script run up to its next batch, and returns nil if it pauses or ends first.
func (r *rows) receive() *vector.Batch {
	if r.state == scriptPaused {
		r.state = scriptRuns
		r.resumes <- struct{}{}
	}
	select {
	case <-r.pauses:
		r.state = scriptPaused
		return nil
	case batch, more := <-r.pull.Parts:
		if !more {
			r.stop()
		}
		return batch
	}
}

// stop ends the script, and waits until it has freed everything.
func (r *rows) stop() {
	r.state = scriptEnded
	close(r.resumes)
	r.pull.Stop()
	r.err = r.conn.pool.explain(r.pull.Err)
	delete(r.conn.open, r)
}

// seekResult runs the script up to the start of its next result, if it has one.
func (r *rows) seekResult() {
	if r.state == scriptEnded {
		return
	}
	batch := r.receive()
	if r.fields != nil && r.err == nil {
		r.following = &resultSet{r.fields, batch, make([]columnScanner, len(r.fields))}
	}
}

// NextRow runs the statements that follow a result as soon as that has been read, so that their errors reach Rows.Err.
func (r *rows) NextRow() error {
	r.row++
	for r.current.batch != nil && r.row >= r.current.batch.Len {
		r.row = 0
		r.current.batch = r.receive()
	}
	if r.current.batch != nil {
		return nil
	}
	if r.following == nil {
		r.seekResult()
	}
	return cmp.Or(r.err, io.EOF)
}

func (r *rows) HasNextResultSet() bool { return r.following != nil }

func (r *rows) NextResultSet() error {
	for r.current.batch != nil {
		r.current.batch = r.receive()
	}
	if r.following == nil {
		r.seekResult()
	}
	if r.following == nil {
		return cmp.Or(r.err, io.EOF)
	}
	r.current = *r.following
	r.following = nil
	r.row = -1
	return nil
}

// closeIfCancelled does not wait for database/sql, which tells the reader of a cancellation first, and closes the rows
// a moment later in a goroutine of its own.
func (r *rows) closeIfCancelled() bool {
	if r.ctx.Err() == nil {
		return false
	}
	r.err = cmp.Or(r.Close(), r.ctx.Err())
	return true
}

// Close cuts short only what has no effect. QueryRow closes after one row, and must not lose a file or a table by that.
func (r *rows) Close() error {
	for r.state != scriptEnded && slices.ContainsFunc(r.statements[r.running.Load():], dsl.HasEffects) {
		r.receive()
	}
	if r.state != scriptEnded {
		r.stop()
	}
	r.current.batch = nil
	r.following = nil
	return r.err
}
