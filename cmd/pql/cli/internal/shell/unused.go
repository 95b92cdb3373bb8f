package shell

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/pql/pql/internal/diag"
)

// notingUnused calls run, and tells of the flags that have no effect on the program.
//
// A parameter that the script has only inside quotes may be the very mistake that run reports, as in FROM 'logs/$day.csv'.
// So the note on such a one waits, and is left out if the error says more.
func (sh *Shell) notingUnused(p *Program, run func(*Program) error) error {
	all, isWhole := p.statements()
	if !isWhole {
		return run(p)
	}
	var quoted []string
	for _, name := range slices.Sorted(maps.Keys(sh.params)) {
		switch {
		case slices.Contains(all.Params(), name):
		case slices.ContainsFunc(p.texts, func(text string) bool { return mentionsParam(text, name) }):
			quoted = append(quoted, name)
		default:
			sh.noteUnusedParam(name)
		}
	}
	if sh.config.Format != "" && !all.Prints() {
		sh.note("--format is for standard output, and the script prints nothing; a file's format is its extension's, or WITH (format = …)")
	}
	err := run(p)
	if !slices.ContainsFunc(quoted, func(name string) bool { return isAboutParam(err, name) }) {
		for _, name := range quoted {
			sh.noteUnusedParam(name)
		}
	}
	return err
}

func (sh *Shell) noteUnusedParam(name string) {
	sh.note("the script does not use the parameter $" + name)
}

// mentionsParam reports whether a text has $name or ${name}.
func mentionsParam(text, name string) bool {
	found, _ := regexp.MatchString(`(?i)\$\{?`+regexp.QuoteMeta(name)+`($|[^\pL\pN\pM_])`, text) // the pattern is valid
	return found
}

func isAboutParam(err error, name string) bool {
	failure, ok := errors.AsType[*diag.Error](err)
	return ok && failure.Cause == diag.ErrQuery && mentionsParam(failure.Message, name)
}
