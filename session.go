package pql

import (
	"cmp"
	"context"

	"github.com/pql/pql/internal/session"
)

// Runner is an [Engine] or a [Session].
type Runner interface {
	Run(ctx context.Context, job Job, options ...RunOption) error
}

// Run runs a job on an engine of its own, with the default options.
func Run(ctx context.Context, job Job, options ...RunOption) error {
	engine, err := Open(Options{})
	if err != nil {
		return err
	}
	return engine.Run(ctx, job, options...)
}

// Run runs a job in a session of its own.
func (e *Engine) Run(ctx context.Context, job Job, options ...RunOption) error {
	s := e.NewSession()
	return cmp.Or(s.Run(ctx, job, options...), s.Close())
}

// Check is [Session.Check] in a session of its own.
func (e *Engine) Check(ctx context.Context, job Job, options ...RunOption) error {
	return e.NewSession().Check(ctx, job, options...)
}

// Session keeps sources and settings from one job to the next. It is for one goroutine at a time.
type Session struct {
	engine  *Engine
	session *session.Session
}

// NewSession returns a session with no sources. One that creates tables is to be closed.
func (e *Engine) NewSession() *Session { return &Session{e, e.engine.NewSession()} }

// Run runs a job's statements in order, up to the first that fails. Results go to the engine's Stdout,
// unless [To] says otherwise. Before the first INTO, it checks the rest as [Session.Check] does.
func (s *Session) Run(ctx context.Context, job Job, options ...RunOption) error {
	return s.session.Run(ctx, s.engine.sessionJob(job), applying(options))
}

// Check finds a job's mistakes without running it. It reads the fields of the inputs, writes nothing, and leaves the
// session as it was. It passes over a statement whose input cannot be known beforehand, such as a pipe, with a notice.
func (s *Session) Check(ctx context.Context, job Job, options ...RunOption) error {
	return s.session.ForkDry().Run(ctx, s.engine.sessionJob(job), applying(options))
}

// Sources returns the names of the session's sources, oldest first.
func (s *Session) Sources() (names []string) { return s.session.Sources() }

// Close drops the tables that the session has created.
func (s *Session) Close() (err error) { return s.session.Close() }
