package cli

import (
	"slices"

	"github.com/pql/pql/planner"
)

// helpTopics returns the names that .help explains.
func (r *repl) helpTopics() []string {
	return slices.Concat(commandNames(), namesOf(fileOptions), namesOf(settings), planner.FunctionNames())
}
