package arrowio

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// ErrUnforeseeable is for a table whose fields cannot be known without running something.
var ErrUnforeseeable = errors.New("the fields of an input are known only once the script runs")

// Foreseen is a table that is not there yet. It can be planned for, and not scanned.
type Foreseen struct {
	// Fields is nil if even their names are unknown.
	Fields types.Schema
	// TypesMayDiffer is set if only the names are certain.
	TypesMayDiffer bool
}

// Info describes the table.
func (f Foreseen) Info() table.Info { return table.Info{Columns: table.Columns(f.Fields), Bytes: -1} }

// Scan fails.
func (Foreseen) Scan(context.Context, table.Request) (table.Source, error) {
	return nil, ErrUnforeseeable
}

// Forecast is the files that the statements of a dry run would have written.
type Forecast struct{ writes []foreseenWrite }

type foreseenWrite struct {
	name string // canonical
	Foreseen
}

// Add notes a target and its rows.
func (f *Forecast) Add(env *format.Env, spec table.Spec, rows Foreseen) {
	if spec.Paths[0] != files.Standard {
		f.writes = append(f.writes, foreseenWrite{canonical(env, spec.Paths[0]), readBack(env, spec, rows)})
	}
}

// AddRejects notes where the bad rows of an input go, if anywhere.
func (f *Forecast) AddRejects(env *format.Env, input table.Spec) {
	if path := option.NewReader(input.Options).String("rejects", ""); path != "" {
		f.Add(env, table.Spec{Paths: []string{path}}, Foreseen{Fields: rejectsSchema})
	}
}

func canonical(env *format.Env, path string) string {
	return files.Canonical(env.System, files.FolderName(path))
}

// plainName matches the names that every format keeps, and that no reader takes for a row of data.
var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*$`) })

// readBack returns what reading a target would give.
func readBack(env *format.Env, spec table.Spec, rows Foreseen) Foreseen {
	path := spec.Paths[0]
	options := option.NewReader(spec.Options)
	where := readPlacement(path, options)
	chosen, err := formatToWrite(env, options, strings.TrimSuffix(path, "/"))
	_, isCustom := env.Custom[chosen.name]
	mayChangeFields := func(o option.Option) bool {
		name := strings.ToLower(o.Name)
		return !slices.Contains([]string{"overwrite", "compression", "mode", "partition_by"}, name) && (name != "format" || !where.isFolder)
	}
	mayBeRenamed := func(field types.Field) bool { return !plainName().MatchString(field.Name) }
	if err != nil || isCustom || where.mode.Keeps() || slices.ContainsFunc(spec.Options, mayChangeFields) ||
		!slices.Contains([]string{"csv", "tsv", "json", "jsonl", "parquet", "arrow", "arrows", "avro", "xlsx"}, chosen.name) ||
		rows.Fields.Check() != nil || slices.ContainsFunc(rows.Fields, mayBeRenamed) {
		return Foreseen{}
	}
	keepsTypes := (chosen.name == "parquet" || chosen.family() == "arrow") && !options.Has("partition_by")
	rows.TypesMayDiffer = rows.TypesMayDiffer || !keepsTypes
	return rows
}

// Find returns what an input will be, if it is not simply the files that are there now. That is so if the
// script writes any of them, or if looking at them would use up a stream.
func (f *Forecast) Find(env *format.Env, spec table.Spec) (_ Foreseen, found bool) {
	for _, path := range spec.Paths {
		if isStream(env, path) {
			return Foreseen{Fields: spec.Fields}, true
		}
		fixed, pattern := files.SplitPattern(path)
		name := canonical(env, fixed)
		for _, write := range slices.Backward(f.writes) {
			switch {
			case !files.IsWithin(write.name, name) && !files.IsWithin(name, write.name):
				continue
			case write.name != name || pattern != "" || len(spec.Paths) > 1 || spec.Options != nil || spec.Fields != nil || spec.Overrides != nil:
				return Foreseen{}, true
			}
			return write.Foreseen, true
		}
	}
	return Foreseen{}, false
}

// isStream counts an address on the web as one, since it may be good for only one request.
func isStream(env *format.Env, path string) bool {
	if path == files.Standard || files.IsWeb(path) {
		return true
	}
	if files.IsRemote(path) {
		return false
	}
	info, err := env.System.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// Check finds the faults in a target that [Targets.Add] would find before it touches a file.
func (t *Targets) Check(spec table.Spec, schema types.Schema) error {
	path := spec.Paths[0]
	where := readPlacement(path, option.NewReader(spec.Options))
	err := t.checkPath(path, where)
	if err == nil && (!where.isFolder || !where.mode.Keeps()) { // else the folder has a say in the options
		_, err = t.destination(path, spec.Options, schema)
	}
	return diag.At(spec.Span, err)
}
