// Package pql joins, sorts and reduces files of any size, in fixed memory.
package pql

import (
	"cmp"
	"io"
	"os"
	"runtime"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
)

// Options configure an [Engine]. The zero value of each is a good default.
type Options struct {
	// Memory is the budget, in bytes, that all of the engine's queries share. The default is half of
	// the machine's or the container's memory.
	Memory int64
	// Threads is the most that one query uses. The default is GOMAXPROCS.
	Threads int
	// TempDir is where rows spill to. The default is the system's temporary folder.
	TempDir string
	// FS is where paths lead. The default is the machine's own files.
	FS files.System
	// Stdin and Stdout are what the path '-' stands for. The defaults are the process's own.
	Stdin  io.Reader
	Stdout io.Writer
	// Notice is told of things that are no errors, such as skipped empty rows. The default drops them.
	Notice func(text string)
}

// Engine runs queries. It is safe for concurrent use, and holds nothing between queries.
type Engine struct {
	options    Options
	budget     *mem.Budget
	pieceBytes int
	tune       func(*shuffle.Config) // set by tests
}

// maxThreads is far above any gain, and keeps sizes computed from a thread count in range.
const maxThreads = 4096

// Open returns an engine.
func Open(options Options) (*Engine, error) {
	if options.Memory == 0 {
		options.Memory = mem.DefaultLimit()
	}
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	options.FS = cmp.Or[files.System](options.FS, files.Local{})
	options.Stdin, options.Stdout = cmp.Or[io.Reader](options.Stdin, os.Stdin), cmp.Or[io.Writer](options.Stdout, os.Stdout)
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	budget, err := mem.NewBudget(options.Memory)
	if err := cmp.Or(err, checkThreads(options.Threads), checkTempDir(options.FS, options.TempDir)); err != nil {
		return nil, err
	}
	return &Engine{options: options, budget: budget, pieceBytes: 256 * mem.KiB}, nil
}

// Memory returns the size of the budget, which SET memory changes.
func (e *Engine) Memory() int64 { return e.budget.Limit() }

func checkThreads(threads int) error {
	if threads < 1 || threads > maxThreads {
		return diag.New(diag.ErrQuery, "threads must be a whole number from 1 to %d", maxThreads)
	}
	return nil
}

// checkTempDir finds a wrong folder at once, rather than at the first spill.
func checkTempDir(system files.System, folder string) error {
	if folder == "" {
		return nil
	}
	file, err := system.Scratch(folder)
	if err == nil {
		err = file.Close()
	}
	return files.Error(err, "use the temp folder", folder)
}
