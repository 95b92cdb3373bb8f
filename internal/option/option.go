// Package option holds the options of a WITH clause, and reads them with checks.
package option

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
)

// Option is a name and its values: one, unless a list was written.
type Option struct {
	Name   string
	Values []string
	Span   diag.Span
}

// Reader reads options. It keeps the first fault, and returns defaults after one.
type Reader struct {
	options []Option
	known   []string
	err     error
}

// NewReader returns a reader of options.
func NewReader(options []Option) *Reader { return &Reader{options: options} }

func (r *Reader) find(name string) *Option {
	if !slices.Contains(r.known, name) {
		r.known = append(r.known, name)
	}
	for i := range r.options {
		if strings.EqualFold(r.options[i].Name, name) {
			return &r.options[i]
		}
	}
	return nil
}

// Has reports whether the option was given.
func (r *Reader) Has(name string) bool { return r.find(name) != nil }

// IsGiven is [Reader.Has] that does not make the option one that is known.
func (r *Reader) IsGiven(name string) bool {
	return slices.ContainsFunc(r.options, func(option Option) bool { return strings.EqualFold(option.Name, name) })
}

// Fail records a fault in the named option, and returns it for a hint.
func (r *Reader) Fail(name, format string, args ...any) *diag.Error {
	err := diag.New(diag.ErrQuery, format, args...)
	if option := r.find(name); option != nil {
		err.Span = option.Span
	}
	if r.err == nil {
		r.err = err
	}
	return err
}

// Strings returns a list of values.
func (r *Reader) Strings(name string, fallback ...string) []string {
	if option := r.find(name); option != nil {
		return option.Values
	}
	return fallback
}

// String returns a single value.
func (r *Reader) String(name, fallback string) string {
	values := r.Strings(name, fallback)
	if len(values) != 1 {
		r.Fail(name, "%s takes one value, not a list", name)
		return fallback
	}
	return values[0]
}

// Choice returns one of the choices, which are in lower case, or fallback if the option is absent.
func (r *Reader) Choice(name, fallback string, choices ...string) string {
	value := strings.ToLower(r.String(name, fallback))
	if r.Has(name) && !slices.Contains(choices, value) {
		r.Fail(name, "%s cannot be %s", name, diag.Quote(value)).Suggest(value, choices)
		return fallback
	}
	return value
}

// Bool returns true or false.
func (r *Reader) Bool(name string, fallback bool) bool {
	return r.Choice(name, strconv.FormatBool(fallback), "true", "false") == "true"
}

// Counts returns a list of whole numbers, none of them negative.
func (r *Reader) Counts(name string) []int {
	var counts []int
	for _, value := range r.Strings(name) {
		count, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			r.Fail(name, "%s takes whole numbers from 0 up, not %s", name, diag.Quote(value))
			return nil
		}
		counts = append(counts, int(count))
	}
	return counts
}

// Count returns a whole number that is not negative.
func (r *Reader) Count(name string, fallback int) int {
	if counts := r.Counts(name); r.String(name, "") != "" && len(counts) == 1 {
		return counts[0]
	}
	return fallback
}

// Err returns the first fault, counting as one any option that repeats or was never asked for.
// what names the thing that the options are for.
func (r *Reader) Err(what string) error {
	for i, option := range r.options {
		name := strings.ToLower(option.Name)
		if !slices.Contains(r.known, name) {
			return diag.Query(option.Span, "%s is not an option for %s", option.Name, what).Suggest(name, r.known)
		}
		if r.find(name) != &r.options[i] {
			return diag.Query(option.Span, "the option %s is given twice", option.Name)
		}
	}
	return r.err
}
