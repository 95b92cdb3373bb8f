package pql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner"
)

func init() { sql.Register("pql", sqlDriver{}) }

// Connector returns the engine for sql.OpenDB. sql.Open("pql", "memory=256MiB&threads=4&temp_dir=/tmp&timezone=Europe/Oslo")
// makes an engine of its own.
//
// A query is a script. Its arguments are ? or $1, $2 and so on, or $name with sql.Named. Each connection is a [Session]:
// a view, table or setting lasts as long as that. The setup jobs run on each new one, so what they make is there in all of a pool.
func (e *Engine) Connector(setup ...Job) driver.Connector {
	return &connector{engine: e, setup: slices.Clone(setup)}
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
	var options Options
	for key := range settings {
		var keyErr error
		switch value := settings.Get(key); key {
		case "memory":
			options.Memory, keyErr = mem.ParseSize(value)
		case "threads":
			options.Threads, keyErr = strconv.Atoi(value)
		case "temp_dir":
			options.TempDir = value
		case "timezone":
			options.TimeZone = value
		default:
			keyErr = diag.New(diag.ErrQuery, "there is no setting %s", key).Suggest(key, settingNames)
		}
		err = cmp.Or(err, keyErr)
	}
	if err != nil {
		return nil, diag.Wrap(diag.ErrQuery, err, "cannot read the data source name")
	}
	engine, err := Open(options)
	if err != nil {
		return nil, err
	}
	return engine.Connector(), nil
}

// connector holds what the connections of a pool share.
type connector struct {
	engine  *Engine
	setup   []Job
	queries queryCache
	// hasLocalNames is set once a connection has been given a view or table that the others lack.
	hasLocalNames atomic.Bool
}

func (*connector) Driver() driver.Driver { return sqlDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	session := c.engine.NewSession()
	for _, job := range c.setup {
		if err := session.Run(ctx, job, To(io.Discard)); err != nil {
			return nil, cmp.Or(err, session.Close())
		}
	}
	return &conn{pool: c, session: session, open: map[*rows]bool{}}, nil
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
	session *Session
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

// CheckNamedValue lets every value through, since [Params] converts them.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

// checkNotInUse refuses a script that would remove the rows of a table from under an open result.
func (c *conn) checkNotInUse(script *Script) error {
	for r := range c.open {
		if r.closeIfCancelled() {
			continue
		}
		for _, statement := range script.parsed {
			name, removes := dsl.Removes(statement)
			key := keptRows(name.Text).key()
			if kept := c.session.tables[key]; removes && kept != nil && kept == r.session.tables[key] {
				return diag.Query(name.Span, "%s cannot be dropped or replaced while the connection has open rows", keptRows(name.Text)).
					WithHint("close them first")
			}
		}
	}
	return nil
}
