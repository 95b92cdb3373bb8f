package arrowio

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// folderPlan is all that it takes to write some of a folder's files, in any process.
type folderPlan struct {
	Path, Stage string
	Manifest    *dataset.Manifest
	// Inherited are options that the query leaves out, and the folder has.
	Inherited map[string][]string
}

// readOnlyOptions are in a manifest for the reader's sake.
var readOnlyOptions = map[string][]string{"empty_rows": {"keep"}, "skip": {"0"}}

func inheritedFrom(kept *dataset.Manifest, given []option.Option) map[string][]string {
	inherited := map[string][]string{}
	if kept == nil {
		return inherited
	}
	for _, each := range kept.WithOptions(given)[len(given):] {
		if readOnlyOptions[each.Name] == nil {
			inherited[each.Name] = each.Values
		}
	}
	if kept.PartitionBy != nil {
		inherited["partition_by"] = kept.PartitionBy
	}
	return inherited
}

// optionsToRead returns those with which the files read back exactly.
func optionsToRead(chosen fileFormat, given []option.Option) map[string][]string {
	options := map[string][]string{"format": {chosen.name}}
	if delimiter := map[string]string{"csv": ",", "tsv": "\t", "txt": "\t"}[chosen.name]; delimiter != "" {
		maps.Copy(options, readOnlyOptions)
		options["header"] = []string{"true"}
		options["decimal"] = []string{"."}
		options["delimiter"] = []string{delimiter}
	}
	for _, each := range given {
		if name := strings.ToLower(each.Name); !slices.Contains([]string{"format", "compression", "partition_by", "overwrite", "mode"}, name) {
			options[name] = each.Values
		}
	}
	return options
}

func (t *Targets) addFolder(ctx context.Context, s *openTarget, spec table.Spec, mode dataset.Mode, schema types.Schema, shared bool) (Added, error) {
	path := spec.Paths[0]
	write, err := t.Snapshot.BeginWrite(ctx, t.Env.System, path, mode, t.Env.Notice)
	if err != nil {
		return Added{}, err
	}
	s.output = files.NewOutput(path, write)
	plan := folderPlan{Path: path, Stage: write.Ticket(), Inherited: inheritedFrom(write.Kept(), spec.Options)}
	given := dataset.WithDefaults(spec.Options, plan.Inherited)
	d, err := t.destination(path, given, schema)
	if err != nil {
		return Added{}, err
	}
	rows, err := dataset.NewManifest(schema.Distinct(), d.by, optionsToRead(d.chosen, given))
	if err == nil {
		err = write.Describe(rows)
	}
	if err != nil {
		return Added{}, err
	}
	plan.Manifest = write.Manifest
	var added Added
	open := d.folderOpener(ctx, plan, 0, 1, write.Adopt)
	if shared {
		added, err = s.share(open, plan, write)
	} else {
		added, err = s.take(open())
		added.SortBy = d.by
	}
	added.Written = d.written
	return added, err
}

// folderOpener returns the function that starts one of count shares of a folder.
func (d destination) folderOpener(ctx context.Context, plan folderPlan, number, count int, adopt func(within, partTicket string)) func() (format.Target, error) {
	return func() (format.Target, error) {
		inPart := *plan.Manifest
		inPart.Write = "" // so that equal rows make equal files
		metadata, err := inPart.Encode()
		if err != nil {
			return nil, err
		}
		env := *d.env
		env.Metadata = map[string]string{dataset.MetadataKey: string(metadata)}
		d.env = &env
		extension := ".txt"
		if len(d.chosen.extensions) > 0 {
			extension = d.chosen.extensions[0]
		}
		name := dataset.PartName(plan.Manifest.Write, number, count) + extension + d.compression.Extension()
		given := d.schema.Distinct()
		stored, _ := plan.Manifest.Schema()
		f := &folderTarget{fileMaker: d.fileMaker, ctx: ctx, folder: plan, adopt: adopt, fileName: name, schema: stored}
		for _, column := range d.by {
			f.by = append(f.by, stored.Index(given[column].Name))
		}
		match, err := (&records.Matcher{Inputs: &format.Inputs{Env: d.env, Declared: stored}, Wanted: stored}).Match("the query's result", given)
		if err != nil {
			return nil, err
		}
		target, err := f.open()
		return adapted{target, match}, err
	}
}

// adapted gives rows the order and the wider types of a folder's fields.
type adapted struct {
	format.Target
	match *records.Match
}

func (a adapted) NewWriter() table.Writer {
	next, adapter := a.Target.NewWriter(), new(records.Adapter)
	adapter.Use(a.match)
	return flow.Writing(next, func(ctx context.Context, batch *vector.Batch) error {
		for i, column := range a.match.Columns {
			adapter.In.Columns[i] = batch.Columns[column]
		}
		adapter.In.Len = batch.Len
		out, err := adapter.Adapt("the query's result", 0, batch.Position)
		if err != nil {
			return err
		}
		return next.Write(ctx, out)
	})
}
