package arrowio

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/delimited"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/ordered"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
)

// Opener describes the inputs of one table. A format makes it from its options, so that all are
// checked before any file is touched.
type Opener = func(context.Context, *format.Inputs) (format.Table, error)

type creator = func(context.Context, *format.Env, *files.Output, tuple.Schema) (format.Target, error)

type fileFormat struct {
	name       string
	extensions []string
	reader     func(*option.Reader) Opener
	writer     func(*option.Reader) creator
}

var formats = []fileFormat{
	textFormat("csv", delimited.CSV, ".csv"),
	textFormat("tsv", delimited.TSV, ".tsv", ".tab"),
	textFormat("txt", delimited.Text, ".txt"),
	textFormat("fixed", delimited.Fixed),
	textFormat("lines", delimited.Lines),
}

func textFormat(name string, style delimited.Style, extensions ...string) fileFormat {
	return fileFormat{name, extensions, func(r *option.Reader) Opener { return delimited.Reader(style, r) }, func(r *option.Reader) creator {
		layOut := delimited.Writer(style, r)
		return func(_ context.Context, env *format.Env, out *files.Output, schema tuple.Schema) (format.Target, error) {
			layout, err := layOut(schema)
			return ordered.NewTarget(env, out, layout), err
		}
	}}
}

func recordFormat(name string, custom format.Custom) fileFormat {
	return fileFormat{name, custom.Extensions, func(r *option.Reader) Opener {
		if custom.Read == nil {
			r.Fail("format", "the format %s cannot be read", name)
		}
		return records.FileReader(custom.Read)
	}, func(r *option.Reader) creator {
		if custom.Write == nil {
			r.Fail("format", "the format %s cannot be written", name)
		}
		return records.FileWriter(custom.Write)
	}}
}

// chooseFormat returns the format that the options name, or else the path's extension does. Any
// other file is taken for CSV.
func chooseFormat(env *format.Env, options *option.Reader, path string) fileFormat {
	formats := slices.Clone(formats)
	for _, name := range slices.Sorted(maps.Keys(env.Custom)) {
		formats = slices.Insert(formats, 1, recordFormat(name, env.Custom[name]))
	}
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	name, extension := options.Choice("format", "", names...), strings.ToLower(filepath.Ext(path))
	return formats[max(0, slices.IndexFunc(formats, func(f fileFormat) bool {
		return f.name == name || name == "" && slices.Contains(f.extensions, extension)
	}))]
}
