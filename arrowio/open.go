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
	if in.Label == files.Standard {
		in.Label = "standard input"
	}
	for _, path := range spec.Paths {
		entries, err := files.List(ctx, env.System, path)
		if err != nil {
			return nil, diag.At(spec.Span, err)
		}
		in.Entries = append(in.Entries, entries...)
	}
	in.Open = func(ctx context.Context, index int) (*files.Input, error) {
		return files.Open(ctx, env.System, in.Entries[index], env.Stdin)
	}
	options := option.NewReader(spec.Options)
	chosen := chooseFormat(options, in.Entries[0].Name)
	open, sortedBy := chosen.reader(options), options.Strings("sorted_by")
	if err := options.Err("reading " + chosen.name); err != nil {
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
