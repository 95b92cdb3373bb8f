// Package arrowio turns files into batches and batches into files. It picks the format and leaves the
// rest to that format's package.
package arrowio

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Table is files that have been described, and can be scanned. It must be closed.
type Table struct {
	dataset.Listing
	// Rejects is nil unless bad rows are to be set aside. It is to be started before a scan.
	Rejects *Rejects

	inputs *format.Inputs
	stored format.Table
	info   table.Info
	paths  *pathFields // or nil
	// checked are the fields that a scan reads even if the query does not, since a value in them may make a row bad.
	checked types.Schema
}

// Info describes the table.
func (t *Table) Info() table.Info { return t.info }

// BytesRead is that of [format.Inputs].
func (t *Table) BytesRead() (fromFiles, fromStreams int64) { return t.inputs.BytesRead() }

// Close closes any files that are open.
func (t *Table) Close() error { return t.stored.Close() }

// Open lists the files of a spec and finds their fields, unless frozen tells both.
func Open(ctx context.Context, env *format.Env, snapshot *dataset.Snapshot, spec table.Spec, frozen *Frozen) (_ *Table, err error) {
	defer func() { err = diag.At(spec.Span, err) }()
	t := new(Table)
	in := &format.Inputs{Env: env, Label: files.Entry{Name: strings.Join(spec.Paths, ", ")}.Label(), Declared: spec.Fields, Overrides: spec.Overrides}
	if frozen != nil {
		t.Listing = frozen.listing()
		in.FrozenTypes = frozen.Types
	} else if t.Listing, err = snapshot.List(ctx, env.System, spec.Paths); err != nil {
		return nil, err
	}
	in.Entries = t.Entries
	for _, entry := range in.Entries {
		if env.Shared && !entry.IsRegular() {
			return nil, diag.New(diag.ErrQuery, "a query that reads %s, which is no regular file, cannot run on Spark", entry.Label()).WithHint("first write the rows to a file, without Spark")
		}
	}
	options := option.NewReader(t.Manifest.WithOptions(spec.Options))
	in.Compression = files.Compression(options.Choice("compression", "", files.Compressions...))
	chosen, err := formatToRead(ctx, in, options)
	if err == nil {
		chosen, err = chosen.linked(in.Label)
	}
	if err != nil {
		return nil, err
	}
	if chosen.isText {
		if t.Rejects = readRejects(options, spec, in); t.Rejects != nil {
			in.Rejects = t.Rejects.add
		}
	}
	open := chosen.reader(options)
	if t.paths, err = findPathFields(ctx, in, options, t.Manifest, open); err != nil {
		return nil, err
	}
	if t.Manifest != nil {
		in.Declared = declaredBy(t.Manifest, in.Declared, chosen)
	}
	in.Declared = t.paths.withoutOwn(in.Declared)
	in.Overrides = t.paths.withoutOwn(in.Overrides)
	if in.Declared != nil && in.Overrides != nil { // the manifest has given the other fields
		if in.Declared, err = in.Override(in.Declared, false); err != nil {
			return nil, err
		}
		in.Declared = declaredBy(t.Manifest, in.Declared, chosen)
		in.Overrides = nil
	}
	return t.describe(ctx, in, options, chosen.name, open)
}

// declaredBy returns the fields to read from files that PQL wrote, given those that the script declares.
func declaredBy(manifest *dataset.Manifest, declared types.Schema, chosen fileFormat) types.Schema {
	fields, known := manifest.Schema()
	if declared != nil {
		declared = slices.Clone(declared)
		for i, field := range declared {
			if j := fields.Index(field.Name); j >= 0 && field.Default == nil && !field.NotNull {
				declared[i].Default = fields[j].Default
			}
		}
		return declared
	}
	if !known || !chosen.isText && manifest.Version == 1 {
		return nil
	}
	for i, field := range fields {
		switch {
		case field.Type.IsNested() && manifest.Version > 1:
		case field.Type.Kind == types.KindOther && strings.HasPrefix(chosen.name, "json"): // which finds it by itself
			return nil
		case chosen.isText && (field.Type.Kind == types.KindOther || field.Type.Kind == types.KindNull):
			fields[i].Type = types.String
		}
	}
	return fields
}

// OpenRows makes a table of rows that a Go program holds.
func OpenRows(ctx context.Context, env *format.Env, spec table.Spec, label string, rows format.Opener) (*Table, error) {
	return new(Table).describe(ctx, &format.Inputs{Env: env, Label: label, Declared: spec.Fields, Overrides: spec.Overrides}, option.NewReader(spec.Options), label, rows)
}

func (t *Table) describe(ctx context.Context, in *format.Inputs, options *option.Reader, what string, open format.Opener) (_ *Table, err error) {
	t.inputs = in
	sortedBy := options.Strings("sorted_by")
	if err := options.Err("reading " + what); err != nil {
		return nil, err
	}
	if t.stored, err = open(ctx, in); err != nil {
		return nil, err
	}
	t.info = t.stored.Info()
	if t.paths != nil {
		t.info.CanSkip = true
		if t.info.Columns, err = t.paths.addTo(t.info.Columns); err != nil {
			return nil, errors.Join(err, t.Close())
		}
	}
	t.info.HasRejects = t.Rejects != nil
	for _, column := range t.stored.Info().Columns {
		if (column.NotNull || t.Rejects != nil) && column.Unreadable == nil {
			t.checked = append(t.checked, column.Field)
		}
	}
	schema := table.Schema(t.info.Columns)
	for _, name := range sortedBy {
		t.info.SortedBy = append(t.info.SortedBy, schema.Index(name))
		if schema.Index(name) < 0 {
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
	if t.paths == nil && t.Rejects == nil && t.checked == nil {
		return t.stored.Scan(ctx, request)
	}
	wanted := request.Fields
	request = t.paths.forFiles(request, t.Rejects == nil && t.checked == nil && t.info.SortedBy == nil)
	for _, field := range t.checked {
		if request.Fields.Index(field.Name) < 0 {
			request.Fields = append(slices.Clip(request.Fields), field)
		}
	}
	source, err := t.stored.Scan(ctx, request)
	if err != nil {
		return nil, err
	}
	var rows atomic.Int64
	if t.Rejects != nil && request.Fraction == 0 {
		source = flow.Closing(source, func() error { return t.Rejects.tally(ctx, request.Parts, rows.Load()) })
	}
	places := make([]int, len(wanted))
	for i, field := range wanted {
		places[i] = request.Fields.Index(field.Name)
	}
	return flow.Mapped(source, func() func(*vector.Batch) *vector.Batch {
		out, repeated := vector.NewBatch(wanted), vector.NewBatch(wanted)
		return func(batch *vector.Batch) *vector.Batch {
			rows.Add(int64(batch.Len))
			out.Len = batch.Len
			out.Position = batch.Position
			out.Origin = batch.Origin
			for i, place := range places {
				if place >= 0 {
					out.Columns[i] = batch.Columns[place]
					continue
				}
				out.Columns[i] = repeated.Columns[i]
				out.Columns[i].Repeat(t.paths.value(batch.Place(0).File, wanted[i].Name), batch.Len)
			}
			return out
		}
	}), nil
}

// Statistics are those that the files have at hand, if any.
func (t *Table) Statistics(ctx context.Context, fields types.Schema) (table.Statistics, bool) {
	if described, ok := t.stored.(table.Described); ok {
		return described.Statistics(ctx, fields)
	}
	return table.Statistics{}, false
}
