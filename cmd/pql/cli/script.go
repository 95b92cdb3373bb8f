package cli

import (
	"io"
	"os"
	"slices"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
)

// maxScriptBytes keeps a data file that is given as a script from being read whole.
const maxScriptBytes = 16 * mem.MiB

// script parses all the scripts before any runs.
func (f *flags) script() (*pql.Script, error) {
	if f.Command == nil && f.File == nil {
		return readScript(files.Standard)
	}
	all := new(pql.Script)
	commands, paths := f.Command, f.File
	for _, flag := range f.given {
		var next *pql.Script
		var err error
		switch flag {
		case "command":
			next, err = pql.Parse("-c", commands[0])
			commands = commands[1:]
		case "file":
			next, err = readScript(paths[0])
			paths = paths[1:]
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		all = all.Then(next)
	}
	return all, nil
}

func (f *flags) readsStdin() bool {
	return f.Command == nil && f.File == nil || slices.Contains(f.File, files.Standard)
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
