package pql

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/tuple"
)

// Table is rows that a query can use. As a [Job], it is those rows as they are.
type Table struct {
	table    dsl.Table
	aliases  []dsl.Column
	where    *dsl.Expr
	combiner *dsl.Code
	err      error
}

// Ref is the table that SOURCE or [Source] gave a name to.
func Ref(name string) Table { return Table{table: dsl.Table{Source: dsl.Name{Text: name}}} }

// As names the table.
func (t Table) As(name string) Table {
	t.table.As.Text = name
	return t
}

// Alias gives the table one more name, for the value of an expression. See [Expr].
func (t Table) Alias(expression any, name string) Table {
	e, err := clause(expression)
	t.aliases = appended(t.aliases, dsl.Column{Expr: e, As: dsl.Name{Text: name}})
	t.err = cmp.Or(t.err, err)
	return t
}

// Where keeps the rows for which a condition is true. See [Expr].
func (t Table) Where(condition any) Table {
	t.where = both(t.where, condition, &t.err)
	return t
}

func (t Table) input() dsl.Input {
	return dsl.Input{Table: &t.table, Aliases: t.aliases, Where: t.where}
}

// whole returns the table with its filter inside.
func (t Table) whole() *dsl.Table {
	if t.where == nil {
		return &t.table
	}
	return &dsl.Table{Query: &dsl.Copy{Input: t.input()}, As: cmp.Or(t.table.As, t.table.Source)}
}

func (t Table) combinerErr() error {
	if t.combiner == nil {
		return nil
	}
	return diag.New(diag.ErrQuery, "a table with a combiner must be an input of a co-group")
}

func (t Table) statements(e *Engine) ([]dsl.Statement, error) { return t.into(nil, nil).statements(e) }

// Into returns the job that writes the table to a file.
func (t Table) Into(path any, options ...FileOption) Job {
	return t.into(filesAt(path, options))
}

func (t Table) into(target *dsl.Files, err error) Job {
	return statementJob{&dsl.Run{Query: &dsl.Copy{Input: t.input(), Target: target}}, cmp.Or(t.err, err, t.combinerErr())}
}

type statementJob struct {
	statement dsl.Statement
	err       error
}

func (j statementJob) statements(*Engine) ([]dsl.Statement, error) {
	return []dsl.Statement{j.statement}, j.err
}

// Describe returns the job that lists a table's fields, as DESCRIBE does.
func Describe(t Table) Job { return statementJob{&dsl.Describe{Table: t.whole()}, t.err} }

// Explain returns the job that shows the plans of a job's queries, as EXPLAIN does.
func Explain(job Job) Job { return explained{job, false} }

// ExplainAnalyze is [Explain] with what a run measures. The run writes no file.
func ExplainAnalyze(job Job) Job { return explained{job, true} }

type explained struct {
	job     Job
	analyze bool
}

func (e explained) statements(engine *Engine) ([]dsl.Statement, error) {
	statements, err := e.job.statements(engine)
	statements = appended(statements)
	for i, statement := range statements {
		if run, ok := statement.(*dsl.Run); ok {
			statements[i] = &dsl.Run{Query: run.Query, Explain: true, Analyze: e.analyze}
		}
	}
	return statements, err
}

// Output is a named output of a mapper or reducer, which reaches it with Writer.To.
type Output struct {
	output types.NamedSchema
	target *dsl.Files
	err    error
}

// Named returns an output. Unless it is written [Output.Into] a file, it is a mapper's, for [Table.Output].
func Named(name string, schema tuple.Schema) Output {
	return Output{output: types.NamedSchema{Name: name, Schema: schema}}
}

// Into writes the output to a file.
func (o Output) Into(path any, options ...FileOption) Output {
	o.target, o.err = filesAt(path, options)
	return o
}

func newCode(schema tuple.Schema, parallel bool, named []Output) *dsl.Code {
	code := &dsl.Code{Parallel: parallel, Outputs: []types.NamedSchema{{Schema: schema}}, Targets: []*dsl.Files{nil}}
	for _, each := range named {
		code.Outputs = append(code.Outputs, each.output)
		code.Targets = append(code.Targets, each.target)
	}
	return code
}

func outputsErr(err error, named []Output) error {
	for _, each := range named {
		err = cmp.Or(err, each.err)
	}
	return err
}

// Map returns the rows, of the given schema, that a function writes for the table's rows. The function
// sees the fields and aliases. It is called for one row at a time, in order, so it may use captured
// variables. schema is nil if there are only named outputs.
func (t Table) Map(schema tuple.Schema, f func(row tuple.Row, out *tuple.Writer) error, named ...Output) Table {
	return t.MapWith(schema, tuple.Mapper{Map: f}, named...)
}

// MapWith is [Table.Map] for a mapper with a set-up or clean-up.
func (t Table) MapWith(schema tuple.Schema, mapper tuple.Mapper, named ...Output) Table {
	return t.mapped(schema, func() tuple.Mapper { return mapper }, false, named)
}

// MapParallel is [Table.Map] on all threads, with a mapper for each. The rows keep their order.
func (t Table) MapParallel(schema tuple.Schema, newMapper func() tuple.Mapper, named ...Output) Table {
	return t.mapped(schema, newMapper, true, named)
}

func (t Table) mapped(schema tuple.Schema, newMapper func() tuple.Mapper, parallel bool, named []Output) Table {
	code := newCode(schema, parallel, named)
	code.NewMapper = newMapper
	return Table{table: dsl.Table{Map: &dsl.Map{Input: t.input(), Code: code}}, err: outputsErr(t.err, named)}
}

// Output returns a named output of the mapper that made t, as a table of that name. All the
// outputs that are not written to files must be inputs of one [Join], and the mapper runs once for them.
func (t Table) Output(name string) Table {
	if t.table.Map == nil {
		t.err = cmp.Or[error](t.err, diag.New(diag.ErrQuery, "only a mapped table has outputs"))
	}
	return Table{table: dsl.Table{Map: t.table.Map, Port: name}, err: t.err}
}

// Combine shrinks an input of a co-group before it is shuffled. The function is given some of a group's
// rows at a time, in input order, and writes rows with the table's own fields to stand for them. It is
// called by several goroutines at once.
func (t Table) Combine(f func(part *tuple.Group, out *tuple.Writer) error) Table {
	t.combiner = reducerCode(nil, func() tuple.Reducer { return tuple.Reducer{Reduce: f} }, true, nil)
	return t
}
