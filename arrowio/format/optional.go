package format

import (
	"context"

	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
)

// Optional is a format that a program has only if it imports the format's package.
type Optional struct {
	Reader func(*option.Reader) Opener
	Writer func(*option.Reader) Creator
}

var linked = map[string]Optional{}

// Link makes a format available. Its package calls it from init.
func Link(name string, format Optional) { linked[name] = format }

// Linked returns the named format, if the program imports its package.
func Linked(name string) (_ Optional, found bool) {
	format, found := linked[name]
	return format, found
}

// Uncut is the files of a table that reads each one whole. It is a [table.Surveyor].
type Uncut struct{ *Inputs }

// SurveyPart gives all of a file to its first part.
func (u Uncut) SurveyPart(_ context.Context, part table.Part, _ bool) (_ table.Part, lines int64, _ error) {
	part.To = u.Entries[part.File].Info.Size()
	if part.From > 0 {
		part.From = part.To
	}
	return part, 0, nil
}

// Files returns the indexes of those that a request asks for.
func (u Uncut) Files(request table.Request) (indexes []int) {
	for _, part := range u.Parts(request) {
		if part.From == 0 {
			indexes = append(indexes, part.File)
		}
	}
	return indexes
}
