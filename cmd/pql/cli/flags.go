package cli

import (
	"runtime/debug"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
)

type flags struct {
	File    *string          `short:"f" placeholder:"SCRIPT" xor:"script" help:"Run the script in a file."`
	Command *string          `short:"c" placeholder:"STATEMENTS" xor:"script" help:"Run these statements."`
	Param   []string         `short:"p" placeholder:"NAME=VALUE" sep:"none" help:"Give $$NAME a value. Repeatable."`
	Memory  string           `placeholder:"SIZE" help:"The memory budget, such as 256MiB. Default: half of the machine's."`
	Threads *int             `placeholder:"N" help:"The most threads to use. Default: one for each core."`
	TempDir string           `placeholder:"DIR" help:"Where rows spill to. Default: the system's temporary folder."`
	Version kong.VersionFlag `help:"Show the version."`
}

const description = `Join, sort and reduce files of any size.

Examples:

	pql -f resolve.pql -p out=resolved.tsv
	pql -c "FROM 'hits.csv' GROUP BY url ORDER BY time"
	pql < script.pql`

func (f *flags) memory() (int64, error) {
	if f.Memory == "" {
		return 0, nil
	}
	return mem.ParseSize(f.Memory)
}

func (f *flags) threads() int {
	switch {
	case f.Threads == nil:
		return 0
	case *f.Threads == 0:
		return -1 // refused, where 0 would mean the default
	}
	return *f.Threads
}

func (f *flags) params() (pql.Params, error) {
	params := pql.Params{}
	for _, param := range f.Param {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" || !utf8.ValidString(param) {
			return nil, diag.New(diag.ErrQuery, "-p takes name=value in UTF-8, not %s", diag.Quote(param))
		}
		params[strings.ToLower(strings.TrimPrefix(name, "$"))] = value
	}
	return params, nil
}

// version is set by the linker in a release.
var version string

func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/pql/pql" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
