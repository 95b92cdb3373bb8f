package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// outputFormats are those that .output takes from an extension.
var outputFormats = map[string]string{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown"}

// binaryExtensions are those of files that cannot take one result after another.
var binaryExtensions = []string{".parquet", ".pq", ".parq", ".arrow", ".arrows", ".feather", ".ipc", ".xlsx", ".xls", ".avro", ".zip", ".bz2", ".xz"}

// outputFile is the file that .output sends results to. The first statement that succeeds replaces it, and later ones add to it.
// One that fails leaves it as it was.
type outputFile struct {
	path   string
	format string // or "" for the console's

	mu       sync.Mutex    // a cancelled query may leave a write under way
	draft    *files.Output // until the first result is whole
	file     *os.File      // while a later one is added
	size     int64         // before that
	replaced bool
}

func prepareOutput(path string) (action, error) {
	extension, compression := files.SplitName(path)
	switch {
	case path == "" || path == files.Standard || path == "stdout":
		return func(sh *Shell) error { return sh.setOutput(nil) }, nil
	case strings.HasPrefix(path, "|"):
		return nil, diag.New(diag.ErrQuery, ".output takes a file, not a command")
	case compression != files.Uncompressed || slices.Contains(binaryExtensions, extension) || files.IsRemote(path) || strings.HasSuffix(path, "/"):
		return nil, diag.New(diag.ErrQuery, ".output writes only plain text, to a local file").
			WithHint("end the query with INTO '%s'", strings.ReplaceAll(files.Shown(path), "'", "''"))
	}
	return func(sh *Shell) error {
		next := &outputFile{path: path, format: outputFormats[extension]}
		if err := next.open(); err != nil { // so that a path that cannot be written fails here
			return err
		}
		return sh.setOutput(next)
	}, nil
}

// setOutput sends results to a file, or for nil, to standard output.
func (c *console) setOutput(next *outputFile) (err error) {
	if c.output != nil {
		err = c.output.drop()
	}
	c.output = next
	return err
}

func (o *outputFile) open() (err error) {
	switch {
	case o.draft != nil || o.file != nil:
		return nil
	case !o.replaced:
		draft, err := files.Create(context.Background(), files.Local{}, o.path)
		if err == nil {
			o.draft = draft
		}
		return err
	}
	if o.file, err = os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err != nil {
		return files.Error(err, "write", o.path)
	}
	info, err := o.file.Stat()
	if err == nil {
		o.size = info.Size()
	}
	return files.Error(err, "write", o.path)
}

func (o *outputFile) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.open(); err != nil {
		return 0, err
	}
	if o.draft != nil {
		return len(text), o.draft.Write(context.Background(), text)
	}
	written, err := o.file.Write(text)
	return written, files.Error(err, "write", o.path)
}

// endStatement keeps what a statement printed, unless it failed.
func (o *outputFile) endStatement(report pql.Report) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	prints := report.Kind == "explain" || slices.ContainsFunc(report.Outputs, func(out pql.OutputReport) bool { return out.Name == files.Standard })
	if report.Err != nil || !prints {
		return o.drop()
	}
	if err := cmp.Or(o.checkUnread(report), o.open()); err != nil {
		return cmp.Or(err, o.drop())
	}
	if file := o.file; file != nil {
		o.file = nil
		return files.Error(file.Close(), "write", o.path)
	}
	err := files.Commit(context.Background(), []*files.Output{o.draft})
	o.replaced = err == nil
	return cmp.Or(err, o.drop())
}

// checkUnread keeps a result from taking the place of its own input.
func (o *outputFile) checkUnread(report pql.Report) error {
	own := canonical(o.path)
	if _, err := os.Stat(own); err != nil {
		return nil //nolint:nilerr // what is not there is no input
	}
	for _, input := range report.Inputs {
		for _, path := range input.Paths {
			if matches, _ := filepath.Match(canonical(path), own); matches || files.IsWithin(own, canonical(path)) {
				return diag.New(diag.ErrQuery, "%s is an input of this query, so its result was not written there", o.path).WithHint("give .output another file")
			}
		}
	}
	return nil
}

// drop takes back what has not been kept.
func (o *outputFile) drop() (err error) {
	if o.draft != nil {
		err = o.draft.Release()
		o.draft = nil
	}
	if o.file != nil {
		_ = o.file.Truncate(o.size) // a device cannot take anything back
		err = files.Error(o.file.Close(), "write", o.path)
		o.file = nil
	}
	return err
}
