package arrowio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Targets is the files that one statement writes. They appear together, or not at all.
type Targets struct {
	Env      *format.Env
	Stdout   io.Writer
	Printer  files.Printer // which stands before Stdout, or nil
	Snapshot *dataset.Snapshot
	Log      *RejectsLog
	// Inputs are the tables that the statement reads, which it may not replace by accident.
	Inputs []*Table

	open    []*openTarget
	names   []string
	rejects []*rejectsFile
}

// openTarget is a target and its file or folder. Either may be nil.
type openTarget struct {
	target format.Target
	output *files.Output
}

// destination is a target whose options have been read.
type destination struct {
	fileMaker
	chosen fileFormat
	schema types.Schema
	by     []int // the columns that name its folders
}

// placement is the options of a target that say where its rows go.
type placement struct {
	isFolder, overwrite bool
	mode                dataset.Mode
}

func readPlacement(path string, options *option.Reader) placement {
	p := placement{overwrite: options.Bool("overwrite", false)}
	p.isFolder = strings.HasSuffix(path, "/") || strings.HasSuffix(path, string(filepath.Separator)) || options.Has("partition_by")
	p.mode = dataset.Mode(options.Choice("mode", "", string(dataset.Replace), string(dataset.ReplacePartitions), string(dataset.Append)))
	if p.mode.Keeps() && !p.isFolder {
		options.Fail("mode", "mode = '%s' is for a folder", p.mode).Hint = "name one, as in INTO 'rows/'; rows cannot be added to a single file"
	}
	return p
}

func (t *Targets) destination(path string, given []option.Option, schema types.Schema) (d destination, err error) {
	options := option.NewReader(given)
	if d.chosen, err = formatToWrite(t.Env, options, strings.TrimSuffix(path, "/")); err != nil {
		return d, err
	}
	d.schema = schema
	d.fileMaker = fileMaker{env: t.Env, create: d.chosen.writer(options), written: new(atomic.Int64)}
	extension, named := files.SplitName(path)
	d.compression = named
	if d.chosen.isText {
		d.compression = files.Compression(options.Choice("compression", string(named), files.Compressions...))
	}
	_, known := formatNamedBy(t.Env, extension)
	if d.compression != named && named != files.Uncompressed {
		options.Fail("compression", "the name %s says %s", path, named)
	} else if d.compression != named && known && !readPlacement(path, options).isFolder {
		options.Fail("compression", "the name %s says that it is not compressed", path).Hint = "end it in " + d.compression.Extension()
	}
	d.by = partitionColumns(options, schema)
	if readPlacement(path, options).mode == dataset.ReplacePartitions && d.by == nil {
		options.Fail("mode", "mode = 'partitions' needs partition_by")
	}
	return d, options.Err("writing " + d.chosen.name)
}

// Added is a target that has been started.
type Added struct {
	Sink table.Sink
	// SortBy lists the columns, if any, by which the rows must come sorted.
	SortBy []int
	// Shared takes the place of Sink if other processes write the files. See [Targets.AddParts].
	Shared *SharedFolder
	// Written counts the bytes that this process writes to its files. It is nil if there are none.
	Written *atomic.Int64
}

// Add starts a target. If shared is set and it is a folder, other processes write its files.
func (t *Targets) Add(ctx context.Context, spec table.Spec, schema types.Schema, shared bool) (_ Added, err error) {
	defer func() { err = diag.At(spec.Span, err) }()
	path := spec.Paths[0]
	where := readPlacement(path, option.NewReader(spec.Options)) // a fault in those is reported with the others
	if err := t.checkPath(path, where); err != nil {
		return Added{}, err
	}
	s := new(openTarget)
	t.open = append(t.open, s)
	if where.isFolder {
		return t.addFolder(ctx, s, spec, where.mode, schema, shared)
	}
	d, err := t.destination(path, spec.Options, schema)
	if err != nil {
		return Added{}, err
	}
	out := files.Printing(t.Stdout, t.Printer)
	if path != files.Standard && !files.IsNameOf(t.Env.System, path, t.Stdout) {
		if out, err = files.Create(ctx, t.Env.System, path); err != nil {
			return Added{}, err
		}
	}
	s.output = out
	added, err := s.take(d.start(ctx, out, schema))
	added.Written = d.written
	return added, err
}

func (s *openTarget) take(target format.Target, err error) (Added, error) {
	if err == nil {
		s.target = target
	}
	return Added{Sink: target}, err
}

func partitionColumns(options *option.Reader, schema types.Schema) (by []int) {
	for _, name := range options.Strings("partition_by") {
		switch i := schema.Index(name); {
		case i < 0:
			options.Fail("partition_by", "there is no column %s", name).Suggest(name, schema.Names())
		case slices.Contains(by, i), schema[i].Type.Kind == types.KindOther, schema[i].Type.IsFloating():
			options.Fail("partition_by", "%s cannot name a folder: it is listed twice, or is a %s", name, schema[i].Type)
		case len(by)+1 == len(schema):
			options.Fail("partition_by", "partition_by leaves no column for the files")
		default:
			by = append(by, i)
		}
	}
	return by
}

func (t *Targets) checkPath(path string, where placement) error {
	if path == "" || where.isFolder && path == files.Standard {
		return diag.New(diag.ErrQuery, "%s cannot be written to", diag.Quote(path))
	}
	name := files.Canonical(t.Env.System, path)
	if slices.ContainsFunc(t.names, func(other string) bool { return files.IsWithin(name, other) || files.IsWithin(other, name) }) {
		return diag.New(diag.ErrQuery, "two outputs of this query go to %s", path).
			WithHint("give each a path of its own; EMITs share a target if they have the same columns and spell its path the same")
	}
	t.names = append(t.names, name)
	info, err := t.Env.System.Stat(path)
	if err != nil || where.overwrite || where.mode == dataset.Append || path == files.Standard || !info.Mode().IsRegular() && !where.isFolder {
		return nil //nolint:nilerr // a file that cannot be seen is no input, and creating it reports the cause
	}
	isTarget := func(input files.Entry) bool {
		return input.Info != nil && (os.SameFile(input.Info, info) || input.Name == path || where.isFolder && files.IsWithin(files.Canonical(t.Env.System, input.Name), name))
	}
	for _, input := range t.Inputs {
		i := slices.IndexFunc(input.Entries, isTarget)
		if i < 0 {
			continue
		}
		err := diag.New(diag.ErrQuery, "%s is an input of this query too", input.Entries[i].Name)
		if slices.ContainsFunc(input.Entries, func(other files.Entry) bool { return !isTarget(other) }) {
			return err.WithHint("it is one of the files of %s, so each run would take in the last one's result; write it somewhere else", input.info.Label)
		}
		return err.WithHint("write the result somewhere else; WITH (overwrite = true) replaces the input, so a second run would add to or change the rows again")
	}
	return nil
}

// AddResult adds a target that is no file.
func (t *Targets) AddResult(target format.Target) {
	t.open = append(t.open, &openTarget{target: target})
}

// Started reports whether any rows have gone where they cannot be taken back from.
func (t *Targets) Started() bool {
	return slices.ContainsFunc(t.open, func(s *openTarget) bool { return s.output != nil && s.output.Started })
}

// Commit ends every target and makes them all appear. If there are too many bad rows, only those appear.
func (t *Targets) Commit(ctx context.Context) error {
	if t.Printer != nil {
		if err := t.Printer.EndRows(ctx); err != nil {
			return err
		}
	}
	var tooMany error
	var onlyRejects []*openTarget
	for _, file := range t.rejects {
		excess, err := file.end(ctx)
		if err != nil {
			return err
		}
		tooMany = cmp.Or(tooMany, excess)
		onlyRejects = append(onlyRejects, file.openTarget)
	}
	if tooMany != nil {
		return cmp.Or(commit(ctx, onlyRejects), tooMany)
	}
	if err := commit(ctx, t.open); err != nil {
		return err
	}
	for _, file := range t.rejects {
		file.committed(t.Env.Notice)
	}
	return nil
}

func commit(ctx context.Context, all []*openTarget) error {
	var outputs []*files.Output
	// Streams come last, so that none ends well if a file cannot be written.
	for _, streams := range []bool{false, true} {
		for _, s := range all {
			if streams != (s.output == nil || s.output.IsStream()) {
				continue
			}
			if err := s.target.Finish(ctx); err != nil {
				return err
			}
			if s.output != nil {
				outputs = append(outputs, s.output)
			}
		}
	}
	return files.Commit(ctx, outputs)
}

// Close drops the targets, unless they were committed.
func (t *Targets) Close() (err error) {
	for _, s := range t.open {
		if s.target != nil {
			err = errors.Join(err, s.target.Close())
		}
		if s.output != nil {
			err = errors.Join(err, s.output.Release())
		}
	}
	return err
}
