package textscan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// headBytes is how much of a file is read to find its layout and types.
const headBytes = 64 << 10

// Files is the text files of one table. L is what their format learns from the start of each.
type Files[L any] struct {
	*format.Inputs
	// Columns is set by the format, once it knows them.
	Columns    []table.Column
	encoding   files.Encoding
	readHeader func(context.Context, *File[L]) error
	seekable   bool
	rowBytes   int
	guessed    bool
}

// ReadEncoding reads the encoding option.
func ReadEncoding(r *option.Reader) files.Encoding {
	encoding, err := files.EncodingNamed(r.String("encoding", ""))
	if err != nil {
		r.Fail("encoding", "%v", err)
	}
	return encoding
}

// NewFiles returns the files of a table. readHeader sets a file's Layout, and moves its Start and Line to its first row.
func NewFiles[L any](in *format.Inputs, encoding files.Encoding, readHeader func(context.Context, *File[L]) error) *Files[L] {
	return &Files[L]{Inputs: in, encoding: encoding, readHeader: readHeader, seekable: in.AllRegular()}
}

// Info describes the table.
func (f *Files[L]) Info() table.Info {
	info := f.Describe(f.Columns)
	info.CanSample = f.seekable
	info.Guessed = f.guessed
	return info
}

// Close does nothing: a file is open only while it is read.
func (*Files[L]) Close() error { return nil }

func (f *Files[L]) open(ctx context.Context, index int) (*File[L], error) {
	in, err := f.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	file := &File[L]{Input: in, Line: 1}
	if err = in.PeekText(ctx, min(headBytes, f.MorselBytes), f.encoding); err == nil {
		if bytes.HasPrefix(in.Head, []byte(files.ByteOrderMark)) {
			file.Start = len(files.ByteOrderMark)
		}
		err = f.readHeader(ctx, file)
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return file, nil
}

// PeekMore extends a file's head, which does not hold a whole row yet.
func (f *Files[L]) PeekMore(ctx context.Context, file *File[L]) error {
	if err := f.checkSize(file.Place(), file.Head[file.Start:]); err != nil {
		return err
	}
	return file.Peek(ctx, min(4*len(file.Head), file.Start+f.MaxRow+1))
}

// checkSize refuses a row whose start is above the limit already.
func (f *Files[L]) checkSize(place diag.Place, start []byte) error {
	if len(start) <= f.MaxRow {
		return nil
	}
	err := mem.RowTooLarge(place, f.MaxRow)
	if bytes.ContainsAny(start, "\r\n") {
		err.Message += ", which is likely because a quote on this line is never closed"
	}
	return err
}

func skipBadRow(*diag.Error, string) error { return nil }

func failOnBadRow(cause *diag.Error, _ string) error { return cause }

// Survey gives observe the good rows at the start of the first files, or all rows if inference is to
// be whole, and reports whether there may be others. observe may be called by several workers at once.
// parsers is told of each of those first files, and returns what makes its parsers, or nil to pass over it.
func (f *Files[L]) Survey(ctx context.Context, parsers func(*File[L]) (func() Parser[L], error), observe func(*vector.Batch)) (sampled bool, err error) {
	var newParser func() Parser[L]
	seen, rows := 0, 0
	surveyed := f.Surveyed()
	for index := range f.Entries {
		// After the first files, only a few rows of some are looked at, for the fields that they add.
		isLate := sampled || seen >= headBytes && newParser != nil
		sampled = isLate
		if _, found := slices.BinarySearch(surveyed, index); isLate && (!found || f.Declared != nil) {
			continue
		}
		file, err := f.open(ctx, index)
		if err != nil && isLate { // a scan that reaches the file reports it
			continue
		} else if err != nil {
			return false, err
		}
		forFile, err := parsers(file)
		if err == nil && forFile != nil {
			newParser = forFile
			err = f.parseHead(ctx, file, newParser(), uint64(seen), isLate, func(batch *vector.Batch) {
				if !isLate {
					rows += batch.Len
				}
				observe(batch)
			})
		}
		if !isLate {
			f.seekable = f.seekable && (file.At != nil || len(file.Head) == 0)
			sampled = !file.Ended
			seen += len(file.Head) - file.Start
		}
		if err = cmp.Or(err, file.Close()); err != nil {
			return false, err
		}
	}
	f.rowBytes = seen / max(rows, 1)
	if !sampled || !f.InferWhole || newParser == nil {
		f.guessed = sampled && f.Declared == nil
		return sampled, nil
	}
	all := &source[L]{Files: f, parts: f.Parts(table.Request{}), newParser: newParser, reject: skipBadRow}
	return false, flow.Run(ctx, f.Workers, all, flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		observe(batch)
		return nil
	}))
}

// parseHead gives observe the good rows in a file's head, which it first extends until that holds a row.
func (f *Files[L]) parseHead(ctx context.Context, file *File[L], parser Parser[L], position uint64, fewRows bool, observe func(*vector.Batch)) error {
	const fewBytes = 2 << 10
	found := false
	rows := Rows{file.Line, position, func(*diag.Error, string) error { found = true; return nil }}
	for {
		if text := file.Head[file.Start:]; fewRows && len(text) > fewBytes {
			parser.Split(file, text[:fewBytes], false)
		} else {
			parser.Split(file, text, file.Ended)
		}
		err := parser.Parse(rows, func(batch *vector.Batch) error {
			found = found || batch.Len > 0
			observe(batch)
			return nil
		})
		if err != nil || found || fewRows || file.Ended || len(file.Head)-file.Start > f.MaxRow { // the scan reports a row that is too large
			return err
		}
		if err := f.PeekMore(ctx, file); err != nil {
			return err
		}
	}
}

// Check returns the first fault in the rows, even one that a scan would set aside.
func (f *Files[L]) Check(ctx context.Context, newParser func() Parser[L]) error {
	all := &source[L]{Files: f, parts: f.Parts(table.Request{}), newParser: newParser, reject: failOnBadRow}
	return flow.Run(ctx, f.Workers, all, flow.Discard[*vector.Batch]())
}

// Source returns the rows that a request asks for.
func (f *Files[L]) Source(newParser func() Parser[L], request table.Request) table.Source {
	if request.Fraction > 0 {
		return f.sample(newParser, request.Fraction)
	}
	s := &source[L]{Files: f, parts: f.Parts(request), newParser: newParser, reject: failOnBadRow, anyOrder: request.AnyOrder, totalBytes: f.Bytes()}
	if f.Rejects != nil {
		var last format.Reject
		s.rejects = flow.NewQueue(f.MorselBytes, func(ctx context.Context, rows []format.Reject) error {
			for i := range rows {
				if last.Cause != nil && last.Cause.Place == rows[i].Cause.Place {
					rows[i].Ordinal = last.Ordinal + 1
				}
				last = rows[i]
			}
			return f.Rejects(ctx, rows)
		})
	}
	return s
}
