// Package warm builds the grammar on another core while the command's other packages start. That takes
// a fifth of a short run. It is a package of its own because one starts as soon as its imports have.
package warm

import "github.com/pql/pql/dsl"

func init() { go dsl.Parse("", "SELECT 1") } //nolint:errcheck // only the grammar is wanted
