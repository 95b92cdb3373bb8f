package delimited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/infer"
	"github.com/pql/pql/arrowio/pieces"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

type readOptions struct {
	options
	declared     tuple.Schema
	headerStated bool
	skip         int    // -1 to find a title
	picks        []int  // nil for all columns
	emptyRows    string // "skip", "keep" or "" for the default
	encodingName string
	encoding     files.Encoding
}

// Reader reads the options of a style, and returns the function that opens files with them.
func Reader(style Style, r *option.Reader) func(context.Context, *format.Inputs) (format.Table, error) {
	o := readOptions{options: readShared(style, r), skip: r.Count("skip", -1), encodingName: r.String("encoding", "")}
	var err error
	if o.encoding, err = files.EncodingNamed(o.encodingName); err != nil {
		r.Fail("encoding", "%v", err)
	}
	if style != Lines {
		o.headerStated, o.picks, o.emptyRows = r.Has("header"), r.Counts("columns"), r.Choice("empty_rows", "", "skip", "keep")
	}
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		o.declared = in.Declared
		t := &textTable{Inputs: in, readOptions: o, opened: map[int]*file{}}
		if err := t.describe(ctx); err != nil {
			return nil, errors.Join(err, t.Close())
		}
		return t, nil
	}
}

type textTable struct {
	*format.Inputs
	readOptions
	fields   tuple.Schema // names and defaults
	readings []infer.Reading
	sampled  bool
	seekable bool
	rowBytes int
	comma    bool // a decimal comma is likely

	mu     sync.Mutex
	opened map[int]*file // files that cannot be opened again, until a scan takes them
}

// headBytes is how much of a file is read to find its layout and types.
const headBytes = 64 << 10

// open opens a file, or takes one that is open already.
func (t *textTable) open(ctx context.Context, index int) (*file, error) {
	if !t.Entries[index].IsRegular() {
		t.mu.Lock()
		f, wasOpened := t.opened[index]
		t.opened[index] = nil
		t.mu.Unlock()
		if f != nil {
			return f, nil
		} else if wasOpened {
			return nil, format.ReadOnce(t.Label)
		}
	}
	in, err := t.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	f := &file{Input: in}
	if err = in.PeekText(ctx, min(headBytes, t.PieceBytes), t.encoding); err == nil {
		err = t.readHeader(ctx, f)
	}
	if err == nil && t.fields != nil {
		err = t.match(f, t.fields)
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return f, nil
}

func (t *textTable) Close() (err error) {
	for _, f := range t.opened {
		if f != nil {
			err = errors.Join(err, f.Close())
		}
	}
	return err
}

// describe finds the fields and the way to read each, from the start of the first files.
func (t *textTable) describe(ctx context.Context) error {
	if t.style == Lines && len(t.Declared) > 1 {
		return diag.New(diag.ErrQuery, "the format lines has one field, not %d", len(t.Declared))
	}
	t.fields, t.seekable = t.Declared, t.Rereadable()
	var survey *survey
	for index, seen := 0, 0; index < len(t.Entries); index++ {
		if t.sampled = true; seen >= headBytes && survey != nil {
			break
		}
		f, err := t.open(ctx, index)
		if err != nil {
			return err
		}
		if survey == nil && f.Layout.names != nil {
			survey, err = t.beginSurvey(f)
		}
		if err == nil && survey != nil {
			err = survey.addHead(ctx, f, uint64(seen))
		}
		t.seekable, t.sampled, seen = t.seekable && (f.At != nil || len(f.Head) == 0), !f.Ended, seen+len(f.Head)-f.Start
		if t.Entries[index].IsRegular() {
			err = cmp.Or(err, f.Close())
		} else {
			t.opened[index] = f
		}
		if err != nil {
			return err
		}
		if t.sampled {
			break
		}
	}
	if survey == nil && t.fields == nil {
		return diag.Data(diag.Place{File: t.Label}, "the file is empty, so it names no fields").WithHint("declare them: SOURCE name (field type, …) FROM …")
	} else if survey == nil {
		survey = t.newSurvey()
	}
	if t.sampled && t.InferWhole && t.Rereadable() {
		t.sampled = false
		if err := flow.Run(ctx, t.Workers, survey.scan.source(0), flow.Each[*tuple.Batch](survey.add)); err != nil {
			return err
		}
	}
	t.readings = survey.decide()
	return nil
}

func (t *textTable) beginSurvey(f *file) (*survey, error) {
	t.rowBytes, t.comma = f.Layout.rowBytes, f.Layout.delimiter == ";"
	if t.fields == nil {
		for _, name := range f.Layout.names {
			t.fields = append(t.fields, tuple.Field{Name: name})
		}
	}
	return t.newSurvey(), t.match(f, t.fields)
}

func (t *textTable) Info() table.Info {
	info := table.Info{Label: t.Label, Bytes: t.Bytes(), CanSample: t.seekable}
	for _, reading := range t.readings {
		info.Columns = append(info.Columns, reading.Column)
	}
	return info
}

// scan is one reading of a table.
type scan struct {
	*textTable
	columns []wanted
	// reject is told of each bad row, and returns nil if the scan is to go on without it.
	reject  func(cause *diag.Error, text string) error
	skipped atomic.Int64 // blank rows with delimiters
}

func skipBadRow(*diag.Error, string) error { return nil }

func (t *textTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &scan{textTable: t, reject: func(cause *diag.Error, _ string) error { return cause }}
	index := make(map[string]int, len(t.fields))
	for i, field := range t.fields {
		index[field.Name] = i
	}
	for _, field := range request.Fields {
		w := wanted{t.readings[index[field.Name]], index[field.Name]}
		w.Type = field.Type
		s.columns = append(s.columns, w)
	}
	if request.Fraction > 0 {
		s.reject = skipBadRow
		return s.source(request.Fraction), nil
	}
	return flow.Closing(s.source(0), s.report), nil
}

func (s *scan) source(fraction float64) table.Source {
	files := pieces.Scan[*layout]{Entries: s.Entries, Open: s.open, NewParser: s.newParser, PieceBytes: s.PieceBytes, MaxRow: s.MaxRow}
	if fraction > 0 {
		return files.Sample(fraction, s.rowBytes)
	}
	return files.Source()
}

func (s *scan) report() error {
	if skipped := s.skipped.Load(); skipped > 0 {
		s.Notice(fmt.Sprintf("%s: skipped %s with only delimiters; WITH (empty_rows = 'keep') reads them as NULLs", s.Label, plural(int(skipped), "row")))
	}
	return nil
}
