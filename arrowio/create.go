package arrowio

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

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
}

// Add starts a target, and returns the sink for its rows.
func (t *Targets) Add(ctx context.Context, spec table.Spec, schema tuple.Schema) (table.Sink, error) {
	path, options := spec.Paths[0], option.NewReader(spec.Options)
	chosen := chooseFormat(t.Env, options, path)
	create, overwrite := chosen.writer(options), options.Bool("overwrite", false)
	err := options.Err("writing " + chosen.name)
	if err == nil {
		err = t.checkPath(path, overwrite)
	}
	if err != nil {
		return nil, diag.At(spec.Span, err)
	}
	out := files.Stream("standard output", t.Stdout)
	if path != files.Standard {
		if out, err = files.Create(ctx, t.Env.System, path); err != nil {
			return nil, diag.At(spec.Span, err)
		}
	}
	t.outputs = append(t.outputs, out)
	target, err := create(ctx, t.Env, out, schema)
	t.targets = append(t.targets, target)
	return target, diag.At(spec.Span, err)
}

func (t *Targets) checkPath(path string, overwrite bool) error {
	if path == "" {
		return diag.New(diag.ErrQuery, "the path is empty")
	}
	name := files.Canonical(t.Env.System, path)
	if slices.Contains(t.names, name) {
		return diag.New(diag.ErrQuery, "two outputs of this query go to %s", path).
			WithHint("EMITs share a target if they have the same columns and spell its path the same")
	}
	t.names = append(t.names, name)
	info, err := t.Env.System.Stat(path)
	if err != nil || overwrite || path == files.Standard || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // a file that cannot be seen is no input, and creating it reports the cause
	}
	for _, input := range t.Inputs {
		if input.Info != nil && (os.SameFile(input.Info, info) || input.Name == path) {
			return diag.New(diag.ErrQuery, "%s is an input of this query too", path).WithHint("to replace it, use WITH (overwrite = true)")
		}
	}
	return nil
}

// AddResult adds a target that is no file.
func (t *Targets) AddResult(target format.Target) { t.targets = append(t.targets, target) }

// Started reports whether any rows have gone where they cannot be taken back from.
func (t *Targets) Started() bool {
	return slices.ContainsFunc(t.outputs, func(out *files.Output) bool { return out.Started })
}

// Commit ends every target and makes them all appear.
func (t *Targets) Commit(ctx context.Context) error {
	for _, target := range t.targets {
		if err := target.Finish(ctx); err != nil {
			return err
		}
	}
	return files.Commit(ctx, t.outputs)
}

// Close drops the targets, unless they were committed.
func (t *Targets) Close() (err error) {
	for _, out := range t.outputs {
		err = errors.Join(err, out.Release())
	}
	return err
}
