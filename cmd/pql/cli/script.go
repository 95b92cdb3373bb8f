package cli

import (
	"io"
	"os"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
)

// maxScriptBytes keeps a data file that is given as a script from being read whole.
const maxScriptBytes = 16 * mem.MiB

func (f *flags) script() (*pql.Script, error) {
	switch {
	case f.Command != nil:
		return pql.Parse("-c", *f.Command)
	case f.File != nil:
		return readScript(*f.File)
	}
	return readScript(files.Standard)
}

func readScript(path string) (*pql.Script, error) {
	name, source := "stdin", io.Reader(os.Stdin)
	if path != files.Standard {
		file, err := os.Open(path)
		if err != nil {
			return nil, diag.New(diag.ErrQuery, "%v", files.Error(err, "read the script", path))
		}
		defer file.Close() //nolint:errcheck // it is only read
		name, source = path, file
	}
	text, err := io.ReadAll(io.LimitReader(files.DecodeMarked(source), maxScriptBytes+1))
	switch {
	case err != nil:
		return nil, diag.New(diag.ErrQuery, "%v", files.Error(err, "read the script", name))
	case len(text) > maxScriptBytes:
		return nil, diag.New(diag.ErrQuery, "the script %s is larger than the limit of %s", name, mem.FormatSize(maxScriptBytes))
	}
	return pql.Parse(name, string(text))
}
