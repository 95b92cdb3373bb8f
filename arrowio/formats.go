package arrowio

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/delimited"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/ordered"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
)

// A format reads its options first, so that all are checked before any file is touched.
type (
	opener  = func(context.Context, *format.Inputs) (format.Table, error)
	creator = func(*format.Env, *files.Output, tuple.Schema) (format.Target, error)
)

type fileFormat struct {
	name       string
	extensions []string
	reader     func(*option.Reader) opener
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
	return fileFormat{name, extensions, func(r *option.Reader) opener { return delimited.Reader(style, r) }, func(r *option.Reader) creator {
		layOut := delimited.Writer(style, r)
		return func(env *format.Env, out *files.Output, schema tuple.Schema) (format.Target, error) {
			layout, err := layOut(schema)
			return ordered.NewTarget(env, out, layout), err
		}
	}}
}

// chooseFormat returns the format that the options name, or else the path's extension does. Any
// other file is taken for CSV.
func chooseFormat(options *option.Reader, path string) fileFormat {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	name, extension := options.Choice("format", "", names...), strings.ToLower(filepath.Ext(path))
	return formats[max(0, slices.IndexFunc(formats, func(f fileFormat) bool {
		return f.name == name || name == "" && slices.Contains(f.extensions, extension)
	}))]
}
