// Package arrowio turns files into batches and batches into files. It picks the format and leaves the
// rest to that format's package.
package arrowio

import (
	"context"
	"strings"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple/diag"
)

// Table is files that have been described, and can be scanned. It must be closed.
type Table struct {
	format.Table
	Entries  []files.Entry
	sortedBy []int
}

// Info describes the table.
func (t *Table) Info() table.Info {
	info := t.Table.Info()
	info.SortedBy = t.sortedBy
	return info
}

// Open lists the files of a spec and finds their fields.
func Open(ctx context.Context, env *format.Env, spec table.Spec) (*Table, error) {
	in := &format.Inputs{Env: env, Label: strings.Join(spec.Paths, ", "), Declared: spec.Fields}
	in.Label = files.Entry{Name: in.Label}.Label()
	for _, path := range spec.Paths {
		entries, err := files.List(ctx, env.System, path)
		if err != nil {
			return nil, diag.At(spec.Span, err)
		}
		in.Entries = append(in.Entries, entries...)
	}
	in.Open = func(ctx context.Context, index int) (*files.Input, error) {
		file, err := files.Open(ctx, env.System, in.Entries[index], env.Stdin)
		if err == nil {
			file.Counter = env.BytesRead
		}
		return file, err
	}
	options := option.NewReader(spec.Options)
	chosen := chooseFormat(env, options, in.Entries[0].Name)
	return open(ctx, in, spec, options, chosen.name, chosen.reader(options))
}

// OpenRows makes a table of rows that a Go program holds.
func OpenRows(ctx context.Context, env *format.Env, spec table.Spec, label string, rows Opener) (*Table, error) {
	return open(ctx, &format.Inputs{Env: env, Label: label, Declared: spec.Fields}, spec, option.NewReader(spec.Options), label, rows)
}

func open(ctx context.Context, in *format.Inputs, spec table.Spec, options *option.Reader, what string, open Opener) (*Table, error) {
	sortedBy := options.Strings("sorted_by")
	if err := options.Err("reading " + what); err != nil {
		return nil, diag.At(spec.Span, err)
	}
	opened, err := open(ctx, in)
	if err != nil {
		return nil, diag.At(spec.Span, err)
	}
	t := &Table{Table: opened, Entries: in.Entries}
	return t, t.declareOrder(options, sortedBy)
}

func (t *Table) declareOrder(options *option.Reader, names []string) error {
	columns := t.Table.Info().Columns
	schema := table.Schema(columns)
	for _, name := range names {
		i := schema.Index(name)
		if i < 0 {
			return options.Fail("sorted_by", "there is no field %s", name).Suggest(name, schema.Names())
		}
		t.sortedBy = append(t.sortedBy, i)
	}
	return nil
}
