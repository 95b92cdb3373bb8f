package arrowio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
)

// foreign is what some extensions stand for that PQL has no format for.
var foreign = map[string]string{
	".orc": "ORC", ".zip": "a zip archive", ".tar": "a tar archive", ".tgz": "a tar archive",
	".7z": "a 7z archive", ".rar": "a RAR archive", ".bz2": "bzip2", ".xz": "xz", ".lz4": "LZ4", ".br": "Brotli", ".snappy": "Snappy",
	".xml": "XML", ".pdf": "PDF", ".docx": "a Word document", ".png": "a picture", ".jpg": "a picture", ".svg": "a picture",
	".sqlite": "a database", ".sqlite3": "a database", ".duckdb": "a database", ".h5": "HDF5", ".hdf5": "HDF5", ".pkl": "a pickle", ".pickle": "a pickle",
	".npy": "a NumPy array", ".dta": "a Stata file", ".sav": "an SPSS file", ".rds": "an R file",
	".xls": "an old Excel workbook (.xls)", ".xlsm": "an Excel workbook with macros (.xlsm)", ".xlsb": "a binary Excel workbook (.xlsb)",
	".ods": "an OpenDocument spreadsheet (.ods)", ".numbers": "a Numbers spreadsheet",
}

// foreignHint returns the way to the rows in a file that has a foreign extension, if such a file has rows.
func foreignHint(extension string) string {
	switch extension {
	case ".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".lz4", ".br", ".snappy":
		return "unpack it"
	case ".xls", ".xlsm", ".xlsb", ".ods", ".numbers":
		return "save it as .xlsx or CSV"
	case ".pdf", ".docx", ".png", ".jpg", ".svg":
		return ""
	}
	return "save it as CSV, JSON, Parquet or Arrow"
}

// suggestive is what some more extensions stand for. Such a file may hold text that PQL can read, or write as lines.
var suggestive = map[string]string{
	".html": "HTML", ".htm": "HTML", ".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".sql": "SQL", ".db": "a database",
	".geojson": "GeoJSON", ".gzip": "gzip, whose extension is .gz", ".zstd": "zstd, whose extension is .zst",
}

func allFormats(env *format.Env) (formats []fileFormat) {
	for _, name := range slices.Sorted(maps.Keys(env.Custom)) {
		formats = append(formats, customFormat(name, env.Custom[name]))
	}
	return append(formats, builtIn...)
}

func findFormat(env *format.Env, matches func(fileFormat) bool) (_ fileFormat, found bool) {
	formats := allFormats(env)
	if i := slices.IndexFunc(formats, matches); i >= 0 {
		return formats[i], true
	}
	return builtIn[0], false
}

func formatCalled(env *format.Env, name string) (_ fileFormat, found bool) {
	return findFormat(env, func(f fileFormat) bool { return f.name == name })
}

// formatNamedBy returns the format of an extension, or CSV and false.
func formatNamedBy(env *format.Env, extension string) (_ fileFormat, found bool) {
	return findFormat(env, func(f fileFormat) bool { return slices.Contains(f.extensions, extension) })
}

// statedFormat returns the format that the options name, if they name one.
func statedFormat(env *format.Env, options *option.Reader) (_ fileFormat, stated bool) {
	var names []string
	for _, f := range allFormats(env) {
		names = append(names, f.name)
	}
	chosen, _ := formatCalled(env, options.Choice("format", "", names...))
	return chosen, options.Has("format")
}

// family is the same for formats whose files may have each other's extensions.
func (f fileFormat) family() string {
	switch f.name {
	case "csv", "tsv", "txt", "fixed":
		return "delimited"
	case "json", "jsonl":
		return "json"
	case "arrow", "arrows":
		return "arrow"
	}
	return f.name
}

// formatToWrite refuses a name that would mislead whoever finds the file.
func formatToWrite(env *format.Env, options *option.Reader, path string) (fileFormat, error) {
	extension, _ := files.SplitName(path)
	named, known := formatNamedBy(env, extension)
	chosen, stated := statedFormat(env, options)
	if !stated {
		chosen = named
	}
	_, isCustom := env.Custom[chosen.name]
	isReadable := chosen.isText || chosen.name == "table" || chosen.name == "markdown"
	refused := foreign[extension]
	suggested := cmp.Or(refused, suggestive[extension])
	switch {
	case isCustom, chosen.name == "lines" && refused == "" && (named.isText || named.name == "markdown"), extension == ".txt" && isReadable:
	case known && named.family() != chosen.family():
		return chosen, diag.New(diag.ErrQuery, "the name %s suggests %s, but the format is %s", path, named.name, chosen.name).
			WithHint("leave the format out, or give the file another extension")
	case !known && suggested != "":
		return chosen, diag.New(diag.ErrQuery, "the name %s suggests %s, a format that PQL does not write", path, suggested).
			WithHint("end it in .csv, .jsonl, .parquet, .arrow, .xlsx or .avro")
	}
	return chosen.linked(path)
}

// formatToRead returns the format that the options name, or else the extensions do, or else the first bytes show.
func formatToRead(ctx context.Context, in *format.Inputs, options *option.Reader) (fileFormat, error) {
	first := in.Entries[0].Name
	firstExtension, compression := files.SplitName(first)
	named, known := formatNamedBy(in.Env, firstExtension)
	in.SniffsCompression = !known && in.Compression == "" && compression == files.Uncompressed
	if chosen, stated := statedFormat(in.Env, options); stated {
		_, isCustom := in.Custom[chosen.name]
		in.SniffsCompression = in.SniffsCompression && !isCustom
		return chosen, nil
	}
	for _, entry := range in.Entries {
		extension, _ := files.SplitName(entry.Name)
		if extension == firstExtension && entry.Name != first {
			continue
		}
		switch other, found := formatNamedBy(in.Env, extension); {
		case !found && foreign[extension] != "":
			return named, diag.Data(diag.Place{File: entry.Name}, "PQL does not read or write %s", foreign[extension]).WithHint("%s", foreignHint(extension))
		case other.name != named.name:
			return named, diag.Data(diag.Place{File: entry.Name}, "it is %s, but %s is %s", other.name, first, named.name).
				WithHint("pick the files of one format with a glob, such as **/*%s* for those in any subfolder, compressed or not", firstExtension)
		}
	}
	if known {
		return named, nil
	}
	return sniffFormat(ctx, in, options)
}

func sniffFormat(ctx context.Context, in *format.Inputs, options *option.Reader) (fileFormat, error) {
	const headBytes = 4 << 10
	file, err := in.Open(ctx, 0)
	if err != nil {
		return fileFormat{}, err
	}
	if err := cmp.Or(file.Peek(ctx, headBytes), file.Close()); err != nil {
		return fileFormat{}, err
	}
	name := files.BinaryFormatOf(file.Head)
	if name == "" && startsAsJSON(file.Head) && !slices.ContainsFunc([]string{"delimiter", "header", "quote", "columns", "skip"}, options.IsGiven) {
		name = "jsonl"
	}
	chosen, _ := formatCalled(in.Env, name)
	return chosen, nil
}

// startsAsJSON tells JSON from a log whose lines start with a bracket.
func startsAsJSON(head []byte) bool {
	decoded, _ := io.ReadAll(files.DecodeMarked(bytes.NewReader(head))) // its end may be cut
	text := strings.TrimLeft(string(decoded), " \t\r\n")
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	next := strings.TrimLeft(text[1:], " \t\r\n")
	if strings.HasPrefix(next, `"`) || text[0] == '[' && strings.HasPrefix(next, "{") {
		return true
	}
	line, _, _ := strings.Cut(text, "\n")
	return jsontext.Value(line).IsValid() || jsontext.Value(text).IsValid()
}
