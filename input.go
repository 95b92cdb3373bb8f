package pql

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// FileOption says how files are read or written.
type FileOption func(*dsl.Files) error

// With is any option of a script's WITH clause, such as With("delimiter", ";") or With("null", "", "n/a").
// Each value is as for [Lit], or a [Param].
func With(name string, values ...any) FileOption {
	return func(f *dsl.Files) (err error) {
		option := dsl.Option{Name: dsl.Name{Text: name}}
		for _, value := range values {
			e, valueErr := Lit(value).syntax()
			option.Values = append(option.Values, e)
			err = cmp.Or(err, valueErr)
		}
		f.Options = append(f.Options, option)
		return err
	}
}

// NoHeader is With("header", false).
func NoHeader() FileOption { return With("header", false) }

// Also reads more paths after the first.
func Also(paths ...string) FileOption {
	return func(f *dsl.Files) error {
		for _, path := range paths {
			f.Paths = append(f.Paths, textValue(path))
		}
		return nil
	}
}

// Fields declares fields as a script does: "url string, ts long NOT NULL", or "price double, *" to infer the others.
func Fields(text string) FileOption {
	return func(f *dsl.Files) (err error) {
		f.Fields, err = dsl.ParseFields(text)
		return err
	}
}

// FieldsOf declares the fields of the struct T. See tuple.SchemaOf.
func FieldsOf[T any]() FileOption {
	return func(f *dsl.Files) (err error) {
		defer diag.Recover(diag.ErrUser, &err)
		return Schema(tuple.SchemaOf[T]())(f)
	}
}

// Schema declares the given fields.
func Schema(schema tuple.Schema) FileOption {
	return func(f *dsl.Files) error {
		f.Fields = dsl.Fields{}
		for _, field := range schema {
			declared := dsl.Field{Name: dsl.Name{Text: field.Name}, Type: field.Type, NotNull: field.NotNull}
			if field.Default != nil {
				declared.Default = textValue(field.Default.Text)
				if field.Default.Null {
					declared.Default.Kind = dsl.ExprNull
				}
			}
			f.Fields.Declared = append(f.Fields.Declared, declared)
		}
		return schema.Check()
	}
}

func newFiles(paths []*dsl.Expr, options []FileOption) (f *dsl.Files, err error) {
	f = &dsl.Files{Paths: paths}
	for _, option := range options {
		err = cmp.Or(err, option(f))
	}
	return f, err
}

func filesAt(path any, options []FileOption) (*dsl.Files, error) {
	if text, ok := path.(string); ok {
		return newFiles([]*dsl.Expr{textValue(text)}, options)
	}
	if e, _ := path.(Expr); e.column.Expr != nil && e.column.Expr.Kind == dsl.ExprParam {
		return newFiles([]*dsl.Expr{e.column.Expr}, options)
	}
	return new(dsl.Files), diag.New(diag.ErrQuery, "a path is a string or a Param, not this %T", path)
}

// Read is the table in a file, a glob or a folder. Here and in every Into, the path is a string or a [Param].
func Read(path any, options ...FileOption) Table {
	f, err := filesAt(path, options)
	return Table{table: dsl.Table{Files: f}, err: err}
}

func tableFrom(o *session.Origin, paths []*dsl.Expr, options []FileOption) Table {
	f, err := newFiles(paths, options)
	f.Origin = o
	return Table{table: dsl.Table{Files: f}, err: err}
}

func rowsFrom(label string, oneShot bool, options []FileOption, open arrowio.Opener) Table {
	return tableFrom(&session.Origin{Label: label, OneShot: oneShot, Open: func(ctx context.Context, env arrowio.Env, spec table.Spec) (*arrowio.Table, error) {
		return arrowio.OpenRows(ctx, &env, spec, label, open)
	}}, nil, options)
}

// ReadFS is [Read] in a file system of its own.
func ReadFS(fsys fs.FS, path string, options ...FileOption) Table {
	return tableFrom(&session.Origin{Label: path, Open: func(ctx context.Context, env arrowio.Env, spec table.Spec) (*arrowio.Table, error) {
		env.System = files.ReadOnly(fsys)
		return arrowio.Open(ctx, &env, new(arrowio.Snapshot), spec, nil)
	}}, []*dsl.Expr{textValue(path)}, options)
}

// FromReader is the table in a stream, whose format is found as that of standard input is. One statement can read it.
func FromReader(r io.Reader, options ...FileOption) Table {
	stream := &files.Once{Reader: r}
	return tableFrom(&session.Origin{Label: "the reader", IsStream: true, Open: func(ctx context.Context, env arrowio.Env, spec table.Spec) (*arrowio.Table, error) {
		env.Stdin = stream
		spec.Paths = []string{files.Standard}
		return arrowio.Open(ctx, &env, new(arrowio.Snapshot), spec, nil)
	}}, nil, options)
}

// FromRecords is the table of some Arrow records. It can be read once, and does not release the reader.
// The options may declare fields, and sorted_by.
func FromRecords(reader array.RecordReader, options ...FileOption) Table {
	var taken atomic.Bool
	return rowsFrom("Arrow records", true, options, arrowio.RecordRows(func() (array.RecordReader, error) {
		if taken.Swap(true) {
			return nil, files.ReadOnce("a record reader")
		}
		return reader, nil
	}))
}

// FromSlice is the table of some structs, which must not change while a job reads them. See tuple.SchemaOf.
// The options are as for [FromRecords].
func FromSlice[T any](rows []T, options ...FileOption) Table {
	return rowsFrom("a slice", false, options, arrowio.SliceRows(rows))
}

// FromSeq is [FromSlice] for an iterator, which is run once for each use of the table. What a struct
// points to must not change after it is yielded. If the iterator cannot start again, as one over a channel or a cursor
// cannot, a second use that would miss rows is an error.
func FromSeq[T any](rows iter.Seq[T], options ...FileOption) Table {
	return rowsFrom("an iterator", true, options, arrowio.SequenceRows(rows))
}
