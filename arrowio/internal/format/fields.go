package format

import (
	"fmt"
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

// LateField returns the error for a file with a field that those which were surveyed lack, when all fields are wanted.
func LateField(file, name string) *diag.Error {
	err := diag.Data(diag.Place{File: file}, "it has a field %s, which the files that were looked at first have not", name)
	err.Provisional = true
	return err.WithHint("write the result to a file, so that the query can start again, or declare the fields to read")
}

// NotInHeader returns the error for a field that a file must have, and whose header has other names.
func NotInHeader(place diag.Place, field string, names []string) *diag.Error {
	return diag.Data(place, "there is no field %s; the header has %s", field, diag.List(names)).
		WithHint("if the first row is data, use WITH (header = false); if only some files have the field, declare it with a DEFAULT")
}

// NoteMissing tells that a file lacks a field.
func (in *Inputs) NoteMissing(file, field string) {
	in.NoticeOnce(field, fmt.Sprintf("%s has no field %s, which is read as NULL", file, field))
}
