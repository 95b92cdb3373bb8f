package arrowio

import (
	"context"

	"github.com/pql/pql/arrowio/internal/delimited"
	"github.com/pql/pql/arrowio/internal/display"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/ipc"
	"github.com/pql/pql/arrowio/internal/jsontext"
	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/arrowio/internal/parquet"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
)

// fileFormat is a format's entry in [builtIn], or one that a Go program has registered.
type fileFormat struct {
	name       string
	extensions []string
	// isText is set if its files have lines that can be rejected, and no compression of their own.
	isText bool
	reader func(*option.Reader) format.Opener
	writer func(*option.Reader) format.Creator
}

// builtIn lists the formats. The first is the default.
var builtIn = []fileFormat{
	textFormat("csv", delimited.CSV, ".csv"),
	textFormat("tsv", delimited.TSV, ".tsv", ".tab"),
	textFormat("txt", delimited.Text, ".txt"),
	textFormat("fixed", delimited.Fixed),
	textFormat("lines", delimited.Lines),
	jsonFormat("jsonl", false, ".jsonl", ".ndjson", ".jsonlines"),
	jsonFormat("json", true, ".json"),
	{"parquet", []string{".parquet", ".pq", ".parq"}, false, func(*option.Reader) format.Opener { return parquet.Open }, parquet.Writer},
	arrowFormat("arrow", false, ".arrow", ".feather", ".ipc"),
	arrowFormat("arrows", true, ".arrows"),
	optionalFormat("xlsx", ".xlsx"),
	optionalFormat("avro", ".avro"),
	{"table", nil, false, notReadable, display.Table},
	{"markdown", []string{".md"}, false, notReadable, func(*option.Reader) format.Creator { return orderedWriter(display.Markdown) }},
}

func notReadable(r *option.Reader) format.Opener {
	r.Fail("format", "tables and Markdown are for people to read, and PQL only writes them")
	return nil
}

func orderedWriter(layOut func(types.Schema, *zone.Zone) (ordered.Format, error)) format.Creator {
	return func(_ context.Context, env *format.Env, out *files.Output, schema types.Schema) (format.Target, error) {
		layout, err := layOut(schema, env.Zone)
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
		return orderedWriter(func(schema types.Schema, _ *zone.Zone) (ordered.Format, error) {
			return jsontext.Format(schema, inArray), nil
		})
	}}
}

func arrowFormat(name string, asStream bool, extensions ...string) fileFormat {
	return fileFormat{name, extensions, false, func(*option.Reader) format.Opener { return ipc.Open }, func(r *option.Reader) format.Creator { return ipc.Creator(r, asStream) }}
}

// optionalFormat is one whose package, of the same name, is linked only by the programs that import it.
func optionalFormat(name string, extensions ...string) fileFormat {
	return fileFormat{name, extensions, false, nil, nil}
}

// linked gives an optional format its code, if the program has that.
func (f fileFormat) linked(path string) (fileFormat, error) {
	if f.reader != nil {
		return f, nil
	}
	code, found := format.Linked(f.name)
	if !found {
		return f, diag.New(diag.ErrQuery, "%s needs the format %s, which this program was built without", path, f.name).
			WithHint(`add it with import _ "github.com/pql/pql/arrowio/%s"`, f.name)
	}
	f.reader, f.writer = code.Reader, code.Writer
	return f, nil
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
