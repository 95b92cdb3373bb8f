package delimited

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/wire"
)

type readOptions struct {
	options
	declared                   types.Schema
	headerStated               bool
	commentStated, quoteStated bool
	footer                     int    // -1 to find a row of totals
	skip                       int    // -1 to find a title
	projection                 []int  // the columns option, or nil for all
	emptyRows                  string // "skip", "keep" or "" for the default
}

// Reader reads the options of a style.
func Reader(style Style, r *option.Reader) format.Opener {
	o := readOptions{options: readShared(style, r), skip: r.Count("skip", -1)}
	encoding := textscan.ReadEncoding(r)
	o.footer = r.Count("footer", -1)
	o.commentStated = r.Has("comment")
	o.comment = r.String("comment", "")
	if style < Fixed {
		o.quoteStated = r.Has("quote")
	}
	if style != Lines {
		o.headerStated = r.Has("header")
		o.projection = r.Counts("columns")
		o.emptyRows = r.Choice("empty_rows", "", "skip", "keep")
	}
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		o.declared = in.Declared
		t := &textTable{readOptions: o, fields: in.Declared}
		t.Files = textscan.NewFiles(in, encoding, t.readHeader)
		return t, t.describe(ctx)
	}
}

type textTable struct {
	*textscan.Files[*layout]
	readOptions
	fields   types.Schema // names and defaults
	readings []infer.Reading
	sampled  bool
}

// describe finds the fields and the way to read each.
func (t *textTable) describe(ctx context.Context) (err error) {
	if t.style == Lines && len(t.Declared) > 1 {
		return diag.New(diag.ErrQuery, "the format lines has one field, not %d", len(t.Declared))
	}
	if t.FrozenTypes != nil {
		err = t.thaw()
	} else {
		err = t.infer(ctx)
	}
	for _, reading := range t.readings {
		t.Columns = append(t.Columns, reading.Column)
	}
	return err
}

func (t *textTable) infer(ctx context.Context) (err error) {
	s := &survey{scan: &scan{textTable: t, lenient: true}}
	if t.sampled, err = t.Survey(ctx, s.parsers, s.observe); err != nil {
		return err
	}
	if t.fields == nil {
		return diag.Data(diag.Place{File: t.Label}, "the file is empty, so it names no fields").WithHint("declare them: SOURCE name (field type, …) FROM …")
	}
	if t.fields, err = t.Override(t.fields, false); err != nil {
		return err
	}
	t.readings = s.decide()
	return nil
}

type frozenTypes struct {
	Fields   types.Schema
	Readings []infer.Reading
	Sampled  bool
}

func (t *textTable) FreezeTypes() ([]byte, error) {
	return wire.Encode(frozenTypes{t.fields, t.readings, t.sampled})
}

func (t *textTable) thaw() error {
	frozen, err := wire.Decode[frozenTypes](t.FrozenTypes)
	t.fields = frozen.Fields
	t.readings = frozen.Readings
	t.sampled = frozen.Sampled
	return err
}

func (t *textTable) SurveyPart(ctx context.Context, part table.Part, startsAtRow bool) (table.Part, int64, error) {
	return t.MeasurePart(ctx, (&scan{textTable: t}).newParser(), part, startsAtRow)
}

// scan is one reading of a table.
type scan struct {
	*textTable
	columns []wanted
	lenient bool
	star    bool         // all fields are wanted
	skipped atomic.Int64 // blank rows with delimiters
}

func (t *textTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &scan{textTable: t, star: request.Star && request.Fraction == 0}
	index := make(map[string]int, len(t.fields))
	for i, field := range t.fields {
		index[field.Name] = i
	}
	for _, field := range request.Fields {
		w := wanted{t.readings[index[field.Name]], index[field.Name]}
		w.Type = field.Type
		s.columns = append(s.columns, w)
	}
	source := t.Source(s.newParser, request)
	if request.Fraction > 0 {
		return source, nil
	}
	return flow.Closing(source, s.report), nil
}

func (s *scan) report() error {
	if skipped := s.skipped.Load(); skipped > 0 {
		s.NoticeOnce("", fmt.Sprintf("%s: skipped %s with only delimiters; WITH (empty_rows = 'keep') reads them as NULLs", s.Label, diag.Count(int(skipped), "row")))
	}
	return nil
}

// Info describes the table.
func (t *textTable) Info() table.Info {
	info := t.Files.Info()
	info.MayGainFields = info.Guessed && t.header && len(t.Surveyed()) < len(t.Entries)
	return info
}
