package format

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// Declares reports whether the script gave a field its type.
func (in *Inputs) Declares(field string) bool {
	return in.Declared != nil || in.Overrides.Index(field) >= 0
}

// FieldNamed returns the override of a name, or else a field that has no type yet.
func (in *Inputs) FieldNamed(name string) types.Field {
	if i := in.Overrides.Index(name); i >= 0 {
		return in.Overrides[i]
	}
	return types.Field{Name: name}
}

// Override returns the fields of the files, with the Overrides in place of those of their names. One that
// the files lack needs a default, and comes last. mayGain is set if rows that were not looked at may have more fields.
func (in *Inputs) Override(found types.Schema, mayGain bool) (types.Schema, error) {
	if len(in.Overrides) == 0 {
		return found, nil
	}
	fields := slices.Clone(found)
	for _, declared := range in.Overrides {
		switch i := found.Index(declared.Name); {
		case i >= 0:
			fields[i] = declared
		case declared.Default != nil:
			fields = append(fields, declared)
		default:
			err := diag.Data(diag.Place{File: in.Label}, "there is no field %s, which is declared; the fields are %s", diag.Name(declared.Name), diag.List(found.Names()))
			err.Provisional = mayGain
			return nil, err.WithHint("if it may be missing, declare it with a DEFAULT").SuggestName(declared.Name, found.Names())
		}
	}
	return fields, nil
}
