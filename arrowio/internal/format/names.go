package format

import (
	"github.com/pql/pql/internal/types"
)

// NameAmong returns the one of a file's names that a field stands for, or else the field's own. They differ by more than
// case only if the field was declared, as UserID may be for user_id.
func NameAmong(names []string, field string, declared types.Schema) string {
	if declared == nil {
		return field
	}
	stored := make(types.Schema, len(names))
	for i, name := range names {
		stored[i].Name = name
	}
	if i := stored.Find(field, declared); i >= 0 {
		return names[i]
	}
	return field
}
