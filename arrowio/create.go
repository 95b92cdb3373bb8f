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

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Targets is the files that one statement writes. They appear together, or not at all.
type Targets struct {
	Env    *format.Env
	Stdout io.Writer
	// Inputs are the files that the statement reads, which it may not replace by accident.
	Inputs []files.Entry

	targets []format.Target
	outputs []*files.Output
	names   []string
	rejects map[string]*rejectsFile
}

// destination is a target whose options have been read.
type destination struct {
	fileMaker
	spec                table.Spec
	chosen              fileFormat
	schema              tuple.Schema
	by                  []int // the columns that name its folders
	isFolder, overwrite bool
}

func (t *Targets) destination(spec table.Spec, schema tuple.Schema) (d destination, err error) {
	path, options := spec.Paths[0], option.NewReader(spec.Options)
	if d.chosen, err = chooseFormat(t.Env, options, strings.TrimSuffix(path, "/")); err != nil {
		return d, err
	}
	d.spec, d.schema, d.fileMaker = spec, schema, fileMaker{env: t.Env, create: d.chosen.writer(options)}
	if _, d.compression = files.SplitName(path); d.chosen.isText {
		named := d.compression
		if d.compression = files.Compression(options.Choice("compression", string(named), files.Compressions...)); named != files.Uncompressed && named != d.compression {
			options.Fail("compression", "the name %s says %s", path, named)
		}
	}
	d.by, d.overwrite = partitionColumns(options, schema), options.Bool("overwrite", false)
	d.isFolder = strings.HasSuffix(path, "/") || strings.HasSuffix(path, string(filepath.Separator)) || d.by != nil
	return d, options.Err("writing " + d.chosen.name)
}

// inFolder returns the writer of the files that have the given name, up to its extension.
func (d destination) inFolder(ctx context.Context, folder *files.Folder, name string) *folderTarget {
	name += append(d.chosen.extensions, ".txt")[0] + d.compression.Extension()
	return &folderTarget{fileMaker: d.fileMaker, ctx: ctx, folder: folder, fileName: name, schema: d.schema.Distinct(), by: d.by}
}

// Added is a target that has been started.
type Added struct {
	Sink table.Sink
	// SortBy lists the columns, if any, by which the rows must come sorted.
	SortBy []int
	// Shared takes the place of Sink if other processes write the files. See [Targets.AddParts].
	Shared *files.Folder
}

// Add starts a target. If shared is set and it is a folder, other processes write its files.
func (t *Targets) Add(ctx context.Context, spec table.Spec, schema tuple.Schema, shared bool) (_ Added, err error) {
	defer func() { err = diag.At(spec.Span, err) }()
	d, err := t.destination(spec, schema)
	if err == nil {
		err = t.checkPath(spec.Paths[0], d.isFolder, d.overwrite)
	}
	if err != nil {
		return Added{}, err
	}
	if !d.isFolder {
		return t.started(t.addFile(ctx, d.fileMaker, spec.Paths[0], schema))
	}
	folder, err := t.addFolder(ctx, d)
	if err != nil {
		return Added{}, err
	}
	own := d.inFolder(ctx, folder, partName(0, 1))
	if shared {
		target := &sharedFolder{own: own}
		t.targets = append(t.targets, target)
		return Added{Shared: target.folder()}, nil
	}
	added, err := t.started(own.open())
	added.SortBy = d.by
	return added, err
}

func (t *Targets) started(target format.Target, err error) (Added, error) {
	if err == nil {
		t.targets = append(t.targets, target)
	}
	return Added{Sink: target}, err
}

func partitionColumns(options *option.Reader, schema tuple.Schema) (by []int) {
	for _, name := range options.Strings("partition_by") {
		switch i := schema.Index(name); {
		case i < 0:
			options.Fail("partition_by", "there is no column %s", name).Suggest(name, schema.Names())
		case slices.Contains(by, i), schema[i].Type.Kind == tuple.KindOther, schema[i].Type.IsFloating():
			options.Fail("partition_by", "%s cannot name a folder: it is listed twice, or is a %s", name, schema[i].Type)
		case len(by)+1 == len(schema):
			options.Fail("partition_by", "partition_by leaves no column for the files")
		default:
			by = append(by, i)
		}
	}
	return by
}

func (t *Targets) addFile(ctx context.Context, maker fileMaker, path string, schema tuple.Schema) (_ format.Target, err error) {
	out := files.Stream("standard output", t.Stdout)
	if path != files.Standard {
		if out, err = files.Create(ctx, t.Env.System, path); err != nil {
			return nil, err
		}
	}
	t.outputs = append(t.outputs, out)
	return maker.start(ctx, out, schema)
}

// addFolder starts a folder, and writes its manifest.
func (t *Targets) addFolder(ctx context.Context, d destination) (*files.Folder, error) {
	if err := checkReplaceable(t.Env.System, d.spec.Paths[0]); err != nil {
		return nil, err
	}
	folder, whole, err := files.CreateFolder(t.Env.System, d.spec.Paths[0])
	if err != nil {
		return nil, err
	}
	t.outputs = append(t.outputs, whole)
	out, err := folder.Create(files.ManifestName)
	if err != nil {
		return nil, err
	}
	if err = out.Write(ctx, newManifest(d.schema.Distinct(), d.chosen, d.spec.Options)); err == nil {
		err = files.Commit(ctx, []*files.Output{out})
	}
	return folder, cmp.Or(err, out.Release())
}

func (t *Targets) checkPath(path string, isFolder, overwrite bool) error {
	if path == "" || isFolder && path == files.Standard {
		return diag.New(diag.ErrQuery, "%s cannot be written to", diag.Quote(path))
	}
	name := files.Canonical(t.Env.System, path)
	if slices.ContainsFunc(t.names, func(other string) bool { return isWithin(name, other) || isWithin(other, name) }) {
		return diag.New(diag.ErrQuery, "two outputs of this query go to %s", path).
			WithHint("EMITs share a target if they have the same columns and spell its path the same")
	}
	t.names = append(t.names, name)
	info, err := t.Env.System.Stat(path)
	if err != nil || overwrite || path == files.Standard || !info.Mode().IsRegular() && !isFolder {
		return nil //nolint:nilerr // a file that cannot be seen is no input, and creating it reports the cause
	}
	for _, input := range t.Inputs {
		if input.Info != nil && (os.SameFile(input.Info, info) || input.Name == path || isFolder && isWithin(files.Canonical(t.Env.System, input.Name), name)) {
			return diag.New(diag.ErrQuery, "%s is an input of this query too", input.Name).WithHint("to replace it, use WITH (overwrite = true)")
		}
	}
	return nil
}

// isWithin reports whether one canonical name is another, or lies under it.
func isWithin(name, folder string) bool {
	return strings.HasPrefix(filepath.ToSlash(name)+"/", strings.TrimSuffix(filepath.ToSlash(folder), "/")+"/")
}

// AddResult adds a target that is no file.
func (t *Targets) AddResult(target format.Target) { t.targets = append(t.targets, target) }

// Started reports whether any rows have gone where they cannot be taken back from.
func (t *Targets) Started() bool {
	return slices.ContainsFunc(t.outputs, func(out *files.Output) bool { return out.Started })
}

// Commit ends every target and makes them all appear.
func (t *Targets) Commit(ctx context.Context) error {
	err := t.endRejects(ctx)
	for i := 0; i < len(t.targets) && err == nil; i++ {
		err = t.targets[i].Finish(ctx)
	}
	if err != nil {
		return err
	}
	return files.Commit(ctx, t.outputs)
}

// Close drops the targets, unless they were committed.
func (t *Targets) Close() (err error) {
	for _, target := range t.targets {
		err = errors.Join(err, target.Close())
	}
	for _, out := range t.outputs {
		err = errors.Join(err, out.Release())
	}
	return err
}
