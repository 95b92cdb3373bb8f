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

// Add starts a target, and returns the sink for its rows, which must come sorted by the columns in sortBy.
func (t *Targets) Add(ctx context.Context, spec table.Spec, schema tuple.Schema) (_ table.Sink, sortBy []int, err error) {
	defer func() { err = diag.At(spec.Span, err) }()
	path, options := spec.Paths[0], option.NewReader(spec.Options)
	chosen, err := chooseFormat(t.Env, options, strings.TrimSuffix(path, "/"))
	if err != nil {
		return nil, nil, err
	}
	maker := fileMaker{env: t.Env, create: chosen.writer(options)}
	if _, maker.compression = files.SplitName(path); chosen.isText {
		named := maker.compression
		if maker.compression = files.Compression(options.Choice("compression", string(named), files.Compressions...)); named != files.Uncompressed && named != maker.compression {
			options.Fail("compression", "the name %s says %s", path, named)
		}
	}
	sortBy, overwrite := partitionColumns(options, schema), options.Bool("overwrite", false)
	isFolder := strings.HasSuffix(path, "/") || strings.HasSuffix(path, string(filepath.Separator)) || sortBy != nil
	if err := cmp.Or(options.Err("writing "+chosen.name), t.checkPath(path, isFolder, overwrite)); err != nil {
		return nil, nil, err
	}
	var target format.Target
	if isFolder {
		extension := append(chosen.extensions, ".txt")[0] + maker.compression.Extension()
		f := &folderTarget{fileMaker: maker, ctx: ctx, extension: extension, schema: schema.Distinct(), by: sortBy}
		target, err = t.addFolder(f, path, newManifest(f.schema, chosen, spec.Options))
	} else {
		target, err = t.addFile(ctx, maker, path, schema)
	}
	if err == nil {
		t.targets = append(t.targets, target)
	}
	return target, sortBy, err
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

func (t *Targets) addFolder(f *folderTarget, path string, manifest []byte) (_ format.Target, err error) {
	if err := checkReplaceable(t.Env.System, path); err != nil {
		return nil, err
	}
	if f.folder, err = files.CreateFolder(t.Env.System, path); err != nil {
		return nil, err
	}
	t.outputs = append(t.outputs, f.folder.Output)
	out, err := f.folder.Create(f.ctx, files.ManifestName)
	if err != nil {
		return nil, err
	}
	if err = out.Write(f.ctx, manifest); err == nil {
		err = files.Commit(f.ctx, []*files.Output{out})
	}
	switch err = cmp.Or(err, out.Release()); {
	case err != nil:
		return nil, err
	case f.by != nil:
		return f.partitioned(), nil
	}
	return f.newPart("", f.schema)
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
