package types

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pql/pql/internal/diag"
)

// MaxFields is the most fields that a schema may have.
const MaxFields = 1 << 14

// Field is a named, typed column.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
	// Default is the value for a file that lacks the field, or nil if there is none.
	Default *Default
}

// Default is a field's default value.
type Default struct {
	Text string // as it would stand in a CSV file
	Null bool
}

// Schema is the fields of a row, in order.
type Schema []Field

// NamedSchema is an input or an output of a mapper or a reducer. The main output has no name.
type NamedSchema struct {
	Name   string
	Schema Schema
}

// Index returns the position of the named field, in any letter case, or -1.
func (s Schema) Index(name string) int {
	// Members of a struct may differ only in case.
	if exact := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Find is [Schema.Index], but failing that it matches a name in Go's style with one in SQL's: UserID with user_id, and the
// other way round. Such a match must be the only one, and not be with a field that one of rivals names outright.
func (s Schema) Find(name string, rivals Schema) int {
	found := s.Index(name)
	if found >= 0 {
		return found
	}
	for i, field := range s {
		if !spells(name, field.Name) && !spells(field.Name, name) || rivals.Index(field.Name) >= 0 {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = i
	}
	return found
}

// spells reports whether goName has capitals where sqlName has underscores.
func spells(goName, sqlName string) bool {
	return strings.Contains(sqlName, "_") && strings.ContainsFunc(goName, unicode.IsUpper) &&
		strings.EqualFold(goName, strings.ReplaceAll(sqlName, "_", ""))
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

// Classes returns the way that each field is stored.
func (s Schema) Classes() []Class {
	classes := make([]Class, len(s))
	for i, field := range s {
		classes[i] = field.Type.Class()
	}
	return classes
}

func (s Schema) String() string {
	fields := make([]string, len(s))
	for i, field := range s {
		fields[i] = field.Name + " " + field.Type.String()
		if field.NotNull {
			fields[i] += " NOT NULL"
		}
	}
	return strings.Join(fields, ", ")
}

// DistinctNames gives each name that repeats, in any letter case, the first free suffix of _2, _3 and so on.
func DistinctNames(names []string) []string {
	taken, tried := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	distinct := slices.Clone(names)
	for i, name := range names {
		lower := strings.ToLower(name)
		tried[lower]++
		if tried[lower] == 1 {
			continue
		}
		for taken[lower+"_"+strconv.Itoa(tried[lower])] {
			tried[lower]++
		}
		suffix := "_" + strconv.Itoa(tried[lower])
		distinct[i] = name + suffix
		taken[lower+suffix] = true
	}
	return distinct
}

// Distinct returns the schema with [DistinctNames].
func (s Schema) Distinct() Schema {
	distinct := slices.Clone(s)
	for i, name := range DistinctNames(s.Names()) {
		distinct[i].Name = name
	}
	return distinct
}

// Order is the way one field sorts. The zero Order is ascending, with NULL first.
type Order struct {
	Descending bool
	NullsLast  bool
}

func (o Order) String() string {
	text := "ASC"
	if o.Descending {
		text = "DESC"
	}
	switch {
	case o.NullsLast == o.Descending: // NULL is smallest
		return text
	case o.NullsLast:
		return text + " NULLS LAST"
	}
	return text + " NULLS FIRST"
}

// Check refuses a schema with no fields or too many, or with a name that is empty or repeats.
func (s Schema) Check() error {
	if err := s.check(); err != nil {
		return err
	}
	return nil
}

func (s Schema) check() *diag.Error {
	if len(s) == 0 || len(s) > MaxFields {
		return diag.New(diag.ErrQuery, "a schema needs from 1 to %d fields, not %d", MaxFields, len(s))
	}
	for i, name := range DistinctNames(s.Names()) {
		switch {
		case s[i].Name == "":
			return diag.New(diag.ErrQuery, "a field has no name")
		case name != s[i].Name:
			return diag.New(diag.ErrQuery, "the field %s is declared twice", s[i].Name)
		}
	}
	return nil
}
