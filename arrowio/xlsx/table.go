// Package xlsx reads and writes Excel workbooks. A program gains the format by importing it:
//
//	import _ "github.com/pql/pql/arrowio/xlsx"
//
// Libraries read the archive, its small parts and number formats. The XML of rows is scanned here, on all threads.
package xlsx

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/wire"
)

func init() { format.Link("xlsx", format.Optional{Reader: reader, Writer: writer}) }

// sheetTable is one sheet of each of some workbooks.
type sheetTable struct {
	format.Unsplittable[*workbook]
	*readOptions
	description
}

// description is what a survey of the files finds.
type description struct {
	Columns []table.Column
	Layouts []layout
}

func reader(r *option.Reader) format.Opener {
	options := newReadOptions(r)
	return func(ctx context.Context, in *format.Inputs) (_ format.Table, err error) {
		t := &sheetTable{Inputs: in, OpenOne: openWorkbook, readOptions: options}
		if in.FrozenTypes != nil {
			t.description, err = wire.Decode[description](in.FrozenTypes)
		} else {
			err = t.describe(ctx)
		}
		if err != nil {
			return nil, errors.Join(err, t.Close())
		}
		return t, nil
	}
}

// describe finds the union of all the files' fields.
func (t *sheetTable) describe(ctx context.Context) error {
	var fields types.Schema
	byName := map[string]*columnProfile{}
	for index := range t.Entries {
		lease, err := t.Take(ctx, index)
		if err != nil {
			return err
		}
		book := lease.File
		l, profiles, err := t.layOut(ctx, book)
		if err := cmp.Or(err, lease.Release()); err != nil {
			return err
		}
		if err := t.checkDeclared(book.Name, &l); err != nil {
			return err
		}
		t.Layouts = append(t.Layouts, l)
		for i, field := range l.Fields {
			if earlier := byName[strings.ToLower(field.Name)]; earlier != nil {
				earlier.merge(profiles[i])
				continue
			}
			byName[strings.ToLower(field.Name)] = profiles[i]
			fields = append(fields, types.Field{Name: field.Name})
		}
	}
	fields, err := records.Fields(t.Inputs, fields)
	if err != nil {
		return err
	}
	fields, err = t.Override(fields, false)
	t.Columns = table.Columns(fields)
	for i, field := range fields {
		if !t.Declares(field.Name) {
			t.Columns[i] = byName[strings.ToLower(field.Name)].decide(field.Name)
		}
	}
	return err
}

// checkDeclared fails if a file lacks a declared field. Without a header, it names the file's fields in their order.
func (t *sheetTable) checkDeclared(file string, l *layout) error {
	place := diag.Place{File: file}
	if t.Declared != nil && !t.header && len(l.Fields) != len(t.Declared) {
		return diag.Data(place, "the table has %s, not %d", diag.Count(len(l.Fields), "column"), len(t.Declared)).
			WithHint("without a header, fields match by position; pick the columns, as in WITH (range = 'C:D')")
	}
	for i, field := range t.Declared {
		if !t.header {
			l.Fields[i].Name = field.Name
			continue
		}
		l.respell(field.Name, t.Declared)
		if l.columnOf(field.Name) < 0 && field.Default == nil {
			return format.NotInHeader(place, field.Name, l.names())
		}
	}
	return nil
}

// respell gives a declared field's name to the heading that it stands for.
func (l *layout) respell(field string, declared types.Schema) {
	if l.columnOf(field) >= 0 {
		return
	}
	names := l.names()
	if i := slices.Index(names, format.NameAmong(names, field, declared)); i >= 0 {
		l.Fields[i].Name = field
	}
}

// columnOf returns the place of a field in the sheet, or -1.
func (l *layout) columnOf(name string) int {
	if i := slices.IndexFunc(l.Fields, func(h heading) bool { return strings.EqualFold(h.Name, name) }); i >= 0 {
		return l.Fields[i].Column
	}
	return -1
}

func (t *sheetTable) Info() table.Info {
	info := t.Describe(t.Columns)
	info.CanRepeat = false // each scan would unpack it again
	return info
}

// Statistics have only the number of rows.
func (t *sheetTable) Statistics(context.Context, types.Schema) (known table.Statistics, _ bool) {
	for _, l := range t.Layouts {
		known.Rows += float64(max(l.Bottom+1-l.Top, 0))
	}
	return known, true
}

func (t *sheetTable) FreezeTypes() ([]byte, error) { return wire.Encode(t.description) }
