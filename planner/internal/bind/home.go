package bind

import (
	"strings"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
)

// ExpandHome puts the home folder in place of a path's ~. A sandbox has none.
func (s Scope) ExpandHome(path string) string {
	if s.Home == nil || s.Sandbox != nil {
		return path
	}
	return files.ExpandHome(path, s.Home)
}

func (s Scope) expandPaths(spec *table.Spec) {
	expand := func(paths []string) {
		for i, path := range paths {
			paths[i] = s.ExpandHome(path)
		}
	}
	expand(spec.Paths)
	for _, given := range spec.Options {
		if strings.EqualFold(given.Name, "rejects") {
			expand(given.Values)
		}
	}
}
