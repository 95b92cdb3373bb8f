package format

import "github.com/pql/pql/internal/option"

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
