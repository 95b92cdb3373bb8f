package arrowio

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio/delimited"
	"github.com/pql/pql/arrowio/display"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/ipc"
	"github.com/pql/pql/arrowio/jsontext"
	"github.com/pql/pql/arrowio/ordered"
	"github.com/pql/pql/arrowio/parquet"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

type fileFormat struct {
	name       string
	extensions []string
	// isText is set if its files have lines that can be rejected, and no compression of their own.
	isText bool
	reader func(*option.Reader) format.Opener
	writer func(*option.Reader) format.Creator
}

var builtIn = []fileFormat{
	textFormat("csv", delimited.CSV, ".csv"),
	textFormat("tsv", delimited.TSV, ".tsv", ".tab"),
	textFormat("txt", delimited.Text, ".txt"),
	textFormat("fixed", delimited.Fixed),
	textFormat("lines", delimited.Lines),
	jsonFormat("jsonl", false, ".jsonl", ".ndjson"),
	jsonFormat("json", true, ".json"),
	{"parquet", []string{".parquet"}, false, func(*option.Reader) format.Opener { return parquet.Open }, parquet.Writer},
	arrowFormat("arrow", false, ".arrow", ".feather", ".ipc"),
	arrowFormat("arrows", true, ".arrows"),
	{"table", nil, false, notReadable, display.Table},
	{"markdown", []string{".md"}, false, notReadable, func(*option.Reader) format.Creator { return orderedWriter(display.Markdown) }},
}

func notReadable(r *option.Reader) format.Opener {
	r.Fail("format", "tables and Markdown are for people to read, and PQL only writes them")
	return nil
}

func orderedWriter(layOut func(tuple.Schema) (ordered.Format, error)) format.Creator {
	return func(_ context.Context, env *format.Env, out *files.Output, schema tuple.Schema) (format.Target, error) {
		layout, err := layOut(schema)
		return ordered.NewTarget(env, out, layout), err
	}
}

func textFormat(name string, style delimited.Style, extensions ...string) fileFormat {
	return fileFormat{
		name, extensions, true,
		func(r *option.Reader) format.Opener { return delimited.Reader(style, r) },
		func(r *option.Reader) format.Creator { return orderedWriter(delimited.Writer(style, r)) },
	}
}

func jsonFormat(name string, inArray bool, extensions ...string) fileFormat {
	return fileFormat{name, extensions, true, jsontext.Reader, func(*option.Reader) format.Creator {
		return orderedWriter(func(schema tuple.Schema) (ordered.Format, error) { return jsontext.Format(schema, inArray), nil })
	}}
}

func arrowFormat(name string, asStream bool, extensions ...string) fileFormat {
	return fileFormat{name, extensions, false, func(*option.Reader) format.Opener {
		return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
			return records.FileReader(func(file io.Reader) (array.RecordReader, error) { return ipc.Read(file, in.Memory/2) })(ctx, in)
		}
	}, func(r *option.Reader) format.Creator {
		asFile, stream := ipc.Writer(r, asStream), ipc.Writer(r, true)
		return func(ctx context.Context, env *format.Env, out *files.Output, schema tuple.Schema) (format.Target, error) {
			if out.IsStream() { // whose reader could not go back from a file's index
				return records.FileWriter(stream)(ctx, env, out, schema)
			}
			return records.FileWriter(asFile)(ctx, env, out, schema)
		}
	}}
}

func customFormat(name string, custom format.Custom) fileFormat {
	return fileFormat{name, custom.Extensions, false, func(r *option.Reader) format.Opener {
		if custom.Read == nil {
			r.Fail("format", "the format %s cannot be read", name)
		}
		return records.FileReader(custom.Read)
	}, func(r *option.Reader) format.Creator {
		if custom.Write == nil {
			r.Fail("format", "the format %s cannot be written", name)
		}
		return records.FileWriter(custom.Write)
	}}
}

// foreign is what some extensions stand for that PQL has no format for.
var foreign = map[string]string{
	".xlsx": "an Excel workbook", ".xls": "an Excel workbook", ".xlsm": "an Excel workbook", ".ods": "a spreadsheet", ".avro": "Avro", ".orc": "ORC",
	".zip": "a zip archive", ".tar": "a tar archive", ".tgz": "a tar archive", ".7z": "a 7z archive", ".bz2": "bzip2", ".xz": "xz", ".lz4": "LZ4",
	".xml": "XML", ".pdf": "PDF", ".sqlite": "a database", ".duckdb": "a database",
}

const convertHint = "unpack it, or save it as CSV, JSON, Parquet or Arrow"

// chooseFormat returns the format that the options name, or else the path's extension does. Any
// other file is taken for CSV.
func chooseFormat(env *format.Env, options *option.Reader, path string) (fileFormat, error) {
	var formats []fileFormat
	for _, name := range slices.Sorted(maps.Keys(env.Custom)) {
		formats = append(formats, customFormat(name, env.Custom[name]))
	}
	formats = append(formats, builtIn...)
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	name := options.Choice("format", "", names...)
	extension, _ := files.SplitName(path)
	if i := slices.IndexFunc(formats, func(f fileFormat) bool {
		return f.name == name || name == "" && slices.Contains(f.extensions, extension)
	}); i >= 0 {
		return formats[i], nil
	}
	if what := foreign[extension]; what != "" && !options.Has("format") {
		return builtIn[0], diag.Data(diag.Place{File: path}, "PQL does not read or write %s", what).WithHint(convertHint)
	}
	return builtIn[0], nil
}
