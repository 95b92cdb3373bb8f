package sqldriver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/session"
)

// sqlQuery is the text of a database/sql query, parsed.
type sqlQuery struct {
	job        session.Job
	statements []dsl.Statement
	params     []string
	// optional are those of the params that have a DEFAULT.
	optional []string
	// declares is set if it makes a view or a table.
	declares bool
}

func parseQuery(text string) (*sqlQuery, error) {
	script := session.Text{Name: "query", Text: text}
	statements, err := dsl.Parse(script.Name, script.Text)
	if err != nil {
		return nil, err
	}
	query := &sqlQuery{statements: statements, params: session.ParamNames(script), declares: slices.ContainsFunc(statements, dsl.Declares)}
	query.job.Name.Texts = []session.Text{script}
	query.job.Statements = func() ([]dsl.Statement, error) { return statements, nil }
	for _, statement := range statements {
		if given, ok := statement.(*dsl.Default); ok {
			query.optional = append(query.optional, strings.ToLower(given.Name.Text))
		}
	}
	return query, nil
}

// bind returns the arguments by name, if they are just those that the query uses.
func (q *sqlQuery) bind(args []driver.NamedValue) (map[string]any, error) {
	params := make(map[string]any, len(args))
	for _, arg := range args {
		name := nameOfArgument(arg)
		if _, twice := params[name]; twice {
			return nil, diag.New(diag.ErrQuery, "the argument $%s is given twice", name)
		}
		params[name] = arg.Value
	}
	used := 0
	for _, name := range q.params {
		if _, given := params[name]; given {
			used++
		} else if !slices.Contains(q.optional, name) {
			return nil, q.mismatch(args, "there is no argument for the parameter $"+name)
		}
	}
	if len(params) == used {
		return params, nil
	}
	for _, name := range q.params {
		delete(params, name)
	}
	surplus := slices.IndexFunc(args, func(arg driver.NamedValue) bool {
		_, isLeft := params[nameOfArgument(arg)]
		return isLeft
	})
	return nil, q.mismatch(args, "there is no parameter for the argument $"+nameOfArgument(args[surplus]))
}

func nameOfArgument(arg driver.NamedValue) string {
	return cmp.Or(strings.ToLower(arg.Name), strconv.Itoa(arg.Ordinal))
}

func (q *sqlQuery) mismatch(args []driver.NamedValue, fault string) error {
	return diag.New(diag.ErrQuery, "%s: the query has %s, and is given %s", fault, diag.Count(len(q.params), "parameter"), diag.Count(len(args), "argument")).
		WithHint("? and $1 take arguments by their places, and $name takes a sql.Named")
}

// queryCache spares parsing. database/sql prepares a statement anew on each connection, and for each call of DB.Query.
type queryCache struct {
	mu      sync.Mutex
	queries map[string]*sqlQuery
	bytes   int // of the texts
}

// A syntax tree takes about a hundred times the size of its text.
const mostCachedBytes, mostCachedQueryBytes = 32 << 10, 4 << 10

func (c *queryCache) parse(text string) (*sqlQuery, error) {
	c.mu.Lock()
	query := c.queries[text]
	c.mu.Unlock()
	if query != nil {
		return query, nil
	}
	query, err := parseQuery(text)
	if err == nil && len(text) <= mostCachedQueryBytes {
		c.add(text, query)
	}
	return query, err
}

// add makes room by forgetting queries at random.
func (c *queryCache) add(text string, query *sqlQuery) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queries == nil {
		c.queries = map[string]*sqlQuery{}
	}
	if c.queries[text] != nil {
		return
	}
	c.bytes += len(text)
	for old := range c.queries {
		if c.bytes <= mostCachedBytes {
			break
		}
		delete(c.queries, old)
		c.bytes -= len(old)
	}
	c.queries[text] = query
}

type stmt struct {
	conn  *conn
	query *sqlQuery
}

func (*stmt) Close() error { return nil }

// NumInput leaves the count to [sqlQuery.bind], whose error names the parameter and is an ErrQuery.
func (*stmt) NumInput() int { return -1 }

// database/sql calls the forms with a context instead of these two.
func (*stmt) Exec([]driver.Value) (driver.Result, error) { return nil, driver.ErrSkip }
func (*stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, driver.ErrSkip }

// begin checks that the statement can run with some arguments.
func (s *stmt) begin(args []driver.NamedValue) (map[string]any, error) {
	params, err := s.query.bind(args)
	if err != nil {
		return nil, err
	}
	s.conn.session.ForgetDefaults() // a query has only its own, whichever connection it gets
	if s.query.declares {
		s.conn.pool.hasLocalNames.Store(true)
	}
	return params, s.conn.checkNotInUse(s.query.statements)
}

// ExecContext counts the rows that all statements write to files and tables as affected.
func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	params, err := s.begin(args)
	if err != nil {
		return nil, err
	}
	var affected int64
	count := func(report session.Report) {
		for _, output := range report.Outputs {
			if output.Name != files.Standard || report.Kind == "create" {
				affected += output.Rows
			}
		}
	}
	err = s.conn.session.Run(ctx, s.query.job, func(c *session.Call) error {
		c.Stdout = io.Discard
		c.OnReport = append(c.OnReport, count)
		return c.AddParams(params)
	})
	if err != nil {
		return nil, s.conn.pool.explain(err)
	}
	return driver.RowsAffected(affected), nil
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	params, err := s.begin(args)
	if err != nil {
		return nil, err
	}
	r := startRows(ctx, s.conn, s.query, params)
	if err := r.NextResultSet(); r.err != nil {
		return nil, err
	}
	return r, nil
}
