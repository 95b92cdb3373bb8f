// Package sqldriver is the database/sql driver "pql". Each connection is a session.
package sqldriver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/planner"
)

func init() { sql.Register("pql", sqlDriver{}) }

// NewConnector returns one whose connections share an engine. The setup jobs run on each.
func NewConnector(engine *session.Engine, setup []session.Job) driver.Connector {
	return &connector{engine: engine, setup: setup}
}

type sqlDriver struct{}

func (d sqlDriver) Open(name string) (driver.Conn, error) {
	c, err := d.OpenConnector(name)
	if err != nil {
		return nil, err
	}
	return c.Connect(context.Background())
}

func (sqlDriver) OpenConnector(name string) (driver.Connector, error) {
	settings, err := url.ParseQuery(name)
	var config session.Config
	for key := range settings {
		var keyErr error
		value := settings.Get(key)
		switch key {
		case "memory":
			config.Memory, keyErr = mem.ParseSize(value)
		case "threads":
			config.Threads, keyErr = strconv.Atoi(value)
		case "temp_dir":
			config.TempDir = value
		case "timezone":
			config.TimeZone = value
		default:
			keyErr = diag.New(diag.ErrQuery, "there is no setting %s", key).Suggest(key, session.SettingNames)
		}
		err = cmp.Or(err, keyErr)
	}
	if err != nil {
		return nil, diag.Wrap(diag.ErrQuery, err, "cannot read the data source name")
	}
	engine, err := session.NewEngine(config)
	if err != nil {
		return nil, err
	}
	return NewConnector(engine, nil), nil
}

// connector holds what the connections of a pool share.
type connector struct {
	engine  *session.Engine
	setup   []session.Job
	queries queryCache
	// hasLocalNames is set once a connection has been given a view or table that the others lack.
	hasLocalNames atomic.Bool
}

func (*connector) Driver() driver.Driver { return sqlDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	s := c.engine.NewSession()
	for _, job := range c.setup {
		if err := s.Run(ctx, job, discardResults); err != nil {
			return nil, cmp.Or(err, s.Close())
		}
	}
	return &conn{pool: c, session: s, open: map[*rows]bool{}}, nil
}

func discardResults(c *session.Call) error {
	c.Stdout = io.Discard
	return nil
}

// explain tells of the pool, if that may be why a name is unknown.
func (c *connector) explain(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); ok && errors.Is(err, planner.ErrNoSource) && c.hasLocalNames.Load() {
		const hint = "a view or table is known only to the connection that made it: hold a sql.Conn, or give Engine.Connector the statement that makes it"
		failure.Hint += "; " + hint
	}
	return err
}

// conn is used by one goroutine at a time, and so are its rows: database/sql sees to that.
type conn struct {
	pool    *connector
	session *session.Session
	open    map[*rows]bool
}

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	query, err := c.pool.queries.parse(text)
	if err != nil {
		return nil, err
	}
	return &stmt{conn: c, query: query}, nil
}

func (*conn) Ping(ctx context.Context) error { return ctx.Err() }

func (c *conn) Close() (err error) {
	for r := range c.open {
		err = cmp.Or(err, r.Close())
	}
	return cmp.Or(err, c.session.Close())
}

func (*conn) Begin() (driver.Tx, error) {
	return nil, diag.New(diag.ErrQuery, "PQL has no transactions; each statement's targets appear whole or not at all")
}

// CheckNamedValue lets every value through, since the session converts them.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

// checkNotInUse refuses a script that would remove the rows of a table from under an open result.
func (c *conn) checkNotInUse(statements []dsl.Statement) error {
	for r := range c.open {
		if r.closeIfCancelled() {
			continue
		}
		for _, statement := range statements {
			if name, removes := dsl.Removes(statement); removes && c.session.SharesTable(r.session, name) {
				return diag.Query(name.Span, "the table %s cannot be dropped or replaced while the connection has open rows", diag.Name(name.Text)).
					WithHint("close them first")
			}
		}
	}
	return nil
}
