// Package arrowio turns files into batches and batches into files. It picks the format and leaves the
// rest to that format's package.
package arrowio

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Table is files that have been described, and can be scanned. It must be closed.
type Table struct {
	Entries []files.Entry
	// Rejects is nil unless bad rows are to be set aside. It is to be started before a scan.
	Rejects *Rejects

	stored     format.Table
	info       table.Info
	partitions *partitions
}

// Info describes the table.
func (t *Table) Info() table.Info { return t.info }

// Close closes any files that are open.
func (t *Table) Close() error { return t.stored.Close() }

// Open lists the files of a spec and finds their fields, unless frozen tells both.
func Open(ctx context.Context, env *format.Env, spec table.Spec, frozen *Frozen) (_ *Table, err error) {
	defer func() { err = diag.At(spec.Span, err) }()
	in := &format.Inputs{Env: env, Label: files.Entry{Name: strings.Join(spec.Paths, ", ")}.Label(), Declared: spec.Fields}
	written, err := readManifest(env.System, spec.Paths[0])
	if err != nil {
		return nil, err
	}
	for i := 0; frozen == nil && i < len(spec.Paths); i++ {
		entries, err := files.List(ctx, env.System, spec.Paths[i])
		if err != nil {
			return nil, err
		}
		in.Entries = append(in.Entries, entries...)
	}
	for i := 0; frozen != nil && i < len(frozen.Files); i++ {
		in.Entries, in.FrozenTypes = append(in.Entries, frozen.Files[i].Entry()), frozen.Types
	}
	for _, entry := range in.Entries {
		if env.Shared && !entry.IsRegular() {
			return nil, diag.New(diag.ErrQuery, "a query that reads %s, which is no regular file, cannot run on Spark", entry.Label()).WithHint("write the rows to a file first")
		}
	}
	options := option.NewReader(written.withOptions(spec.Options))
	chosen, err := formatOfAll(env, options, in.Entries)
	if err != nil {
		return nil, err
	}
	t := &Table{Entries: in.Entries}
	if chosen.isText && options.Has("rejects") {
		t.Rejects = &Rejects{Spec: table.Spec{Paths: []string{options.String("rejects", "")}, Span: spec.Span}}
		in.Rejects = t.Rejects.add
	}
	in.Compression = files.Compression(options.Choice("compression", "", files.Compressions...))
	if t.partitions, err = findPartitions(in, written, chosen.isText); err != nil {
		return nil, err
	}
	return t.describe(ctx, in, options, chosen.name, chosen.reader(options))
}

// OpenRows makes a table of rows that a Go program holds.
func OpenRows(ctx context.Context, env *format.Env, spec table.Spec, label string, rows format.Opener) (*Table, error) {
	return new(Table).describe(ctx, &format.Inputs{Env: env, Label: label, Declared: spec.Fields}, option.NewReader(spec.Options), label, rows)
}

func formatOfAll(env *format.Env, options *option.Reader, entries []files.Entry) (fileFormat, error) {
	first, err := chooseFormat(env, options, entries[0].Name)
	firstExtension, _ := files.SplitName(entries[0].Name)
	for i := 1; i < len(entries) && err == nil; i++ {
		if extension, _ := files.SplitName(entries[i].Name); extension == firstExtension {
			continue
		}
		var other fileFormat
		if other, err = chooseFormat(env, options, entries[i].Name); err == nil && other.name != first.name {
			err = diag.Data(diag.Place{File: entries[i].Name}, "it is %s, but %s is %s", other.name, entries[0].Name, first.name).
				WithHint("pick the files of one format with a glob, such as *%s", firstExtension)
		}
	}
	return first, err
}

func (t *Table) describe(ctx context.Context, in *format.Inputs, options *option.Reader, what string, open format.Opener) (_ *Table, err error) {
	sortedBy := options.Strings("sorted_by")
	if err := options.Err("reading " + what); err != nil {
		return nil, err
	}
	if t.stored, err = open(ctx, in); err != nil {
		return nil, err
	}
	if t.info = t.stored.Info(); t.partitions != nil {
		t.info.Columns = t.partitions.addTo(t.info.Columns)
	}
	t.info.HasRejects = t.Rejects != nil
	schema := table.Schema(t.info.Columns)
	for _, name := range sortedBy {
		if t.info.SortedBy = append(t.info.SortedBy, schema.Index(name)); schema.Index(name) < 0 {
			return nil, errors.Join(options.Fail("sorted_by", "there is no field %s", name).Suggest(name, schema.Names()), t.Close())
		}
	}
	if in.Shared { // nothing would check the order from one machine's rows to the next's
		t.info.SortedBy = nil
	}
	return t, nil
}

// Scan reads some fields.
func (t *Table) Scan(ctx context.Context, request table.Request) (table.Source, error) {
	if t.partitions == nil && t.Rejects == nil {
		return t.stored.Scan(ctx, request)
	}
	wanted := request.Fields
	request.Fields = slices.DeleteFunc(slices.Clone(wanted), t.partitions.has)
	// Which rows are rejected must not depend on which fields a query uses.
	for _, column := range t.stored.Info().Columns {
		if t.Rejects != nil && request.Fields.Index(column.Name) < 0 && column.Unreadable == nil {
			request.Fields = append(request.Fields, column.Field)
		}
	}
	source, err := t.stored.Scan(ctx, request)
	return flow.Mapped(source, func() func(*tuple.Batch) *tuple.Batch {
		out, repeated := tuple.NewBatch(wanted), tuple.NewBatch(wanted)
		places := make([]int, len(wanted))
		for i, field := range wanted {
			places[i] = request.Fields.Index(field.Name)
		}
		return func(batch *tuple.Batch) *tuple.Batch {
			out.Len, out.Position, out.Origin = batch.Len, batch.Position, batch.Origin
			for i, place := range places {
				if out.Columns[i] = repeated.Columns[i]; place >= 0 {
					out.Columns[i] = batch.Columns[place]
				} else {
					out.Columns[i].Repeat(t.partitions.value(batch.Place(0).File, wanted[i].Name), batch.Len)
				}
			}
			return out
		}
	}), err
}
