package pql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

func init() { sql.Register("pql", sqlDriver{}) }

// Connector returns the engine for sql.OpenDB. sql.Open("pql", "memory=256MiB&threads=4&temp_dir=/tmp&timezone=Europe/Oslo")
// makes an engine of its own.
//
// A query is a script with at most one result. Its arguments are $1, $2 and so on, or $name with
// sql.Named. A source or setting lasts as long as its connection, so declare it in the query that uses
// it, or hold a sql.Conn. Decimals and intervals come as strings, and lists and structs as JSON.
func (e *Engine) Connector() driver.Connector { return connector{e} }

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
	return connector{engine}, err
}

type connector struct{ engine *Engine }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return &conn{session: c.engine.NewSession()}, nil
}
func (connector) Driver() driver.Driver { return sqlDriver{} }

type conn struct{ session *Session }

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	script, err := Parse("query", query)
	return &stmt{c, script}, err
}

func (c *conn) Close() error { return c.session.Close() }

func (*conn) Begin() (driver.Tx, error) {
	return nil, diag.New(diag.ErrQuery, "PQL has no transactions; each statement's targets appear whole or not at all")
}

// CheckNamedValue lets through what Params takes, and leaves the rest to database/sql.
func (*conn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, isValuer := arg.Value.(driver.Valuer); !isValuer {
		if _, _, err := tuple.Constant(arg.Value); err == nil {
			return nil
		}
	}
	return driver.ErrSkip
}

type stmt struct {
	conn   *conn
	script *Script
}

func (*stmt) Close() error  { return nil }
func (*stmt) NumInput() int { return -1 }

// database/sql calls the forms with a context instead of these two.
func (*stmt) Exec([]driver.Value) (driver.Result, error) { return nil, driver.ErrSkip }
func (*stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, driver.ErrSkip }

func paramsOf(args []driver.NamedValue) Params {
	params := Params{}
	for _, arg := range args {
		params[cmp.Or(arg.Name, strconv.Itoa(arg.Ordinal))] = arg.Value
	}
	return params
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, s.conn.session.Run(ctx, s.script, paramsOf(args), To(io.Discard))
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	// The job runs beside its caller, who may use the connection again meanwhile.
	session := *s.conn.session
	r := &rows{pull: startPull(ctx, &session, s.script, []RunOption{paramsOf(args)}, partForm[[]driver.Value]{converter: driverValues})}
	r.ended = func() { *s.conn.session = session }
	if err := r.refill(); err != nil && err != io.EOF { //nolint:errorlint // it is refill's own
		return nil, err
	}
	r.schema = r.pull.schema
	return r, nil
}

// driverValues converts batches to their values, row after row.
func driverValues(schema tuple.Schema) func(*tuple.Batch) ([]driver.Value, error) {
	return func(batch *tuple.Batch) ([]driver.Value, error) {
		values := make([]driver.Value, batch.Len*len(schema))
		for i, column := range batch.Columns {
			t := schema[i].Type
			asText := t.Kind == tuple.KindDecimal || t.Kind == tuple.KindInterval || t.Kind == tuple.KindTime || t.Kind == tuple.KindOther
			for row := range batch.Len {
				if value := &values[row*len(schema)+i]; asText && !column.IsNull(row) {
					*value = scalar.Text(t, column, row)
				} else {
					*value = tuple.ValueAt(t, column, row)
				}
			}
		}
		return values, nil
	}
}

type rows struct {
	pull   *pull[[]driver.Value]
	schema tuple.Schema
	values []driver.Value
	ended  func()
}

func (r *rows) refill() error {
	var more bool
	if r.values, more = <-r.pull.parts; more {
		return nil
	}
	return cmp.Or(r.Close(), io.EOF)
}

func (r *rows) Columns() []string { return r.schema.Names() }

func (r *rows) Next(row []driver.Value) error {
	if len(r.values) == 0 {
		if err := r.refill(); err != nil {
			return err
		}
	}
	r.values = r.values[copy(row, r.values):]
	return nil
}

func (r *rows) Close() error {
	r.pull.stop()
	r.ended()
	r.ended = func() {}
	return r.pull.err
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name, _, _ := strings.Cut(r.schema[i].Type.String(), "(")
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.schema[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == tuple.KindDecimal
}
