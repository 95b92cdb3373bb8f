// Package textscan reads files of rows that end in line breaks, on many threads.
//
// A file is read in morsels of a fixed size, and a morsel owns the rows that end in it. Where the
// first of those ends cannot be seen from inside the morsel: its first line break may be within
// quotes, and counting quotes does not help, since one in the middle of a field (3" nail) is a
// plain character. So a worker guesses that the first line break ends a row, and splits the rest of
// its morsel on that guess. Then it waits for the morsel before to hand over its unfinished last row.
// If that and the bytes before the guess make whole rows, the guess was right; else the morsel is
// split again. Nothing is released before that, and line numbers add up along the same chain.
//
// This is speculative parsing. With | for the edge of a morsel and ⏎ for a line break:
//
//	1,a⏎2,b|c⏎3,d⏎      the tail 2,b and the bytes c⏎ make a row, so 3,d stands
//	1,a⏎2,"b|c⏎d"⏎3,e⏎  the tail 2,"b and the bytes c⏎ leave a quote open, so all is split again
package textscan

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// File is an open file whose header has been read. L is what its format learnt from that.
type File[L any] struct {
	*files.Input
	Layout L
	Start  int   // where in Head the rows start
	Line   int64 // and on which line
}

// Place returns where the file's rows start.
func (f *File[L]) Place() diag.Place { return diag.Place{File: f.Name, Line: f.Line} }

// Skip moves the file's start past some text.
func (f *File[L]) Skip(text string) {
	f.Start += len(text)
	f.Line += CountBreaks(text)
}

// Rows is text that starts at a row.
type Rows struct {
	Line     int64  // of its first byte
	Position uint64 // of its first row
	// Reject is told of each bad row, and returns nil if the scan is to go on without it.
	Reject func(cause *diag.Error, text string) error
}

// Parser turns text into batches. It is one worker's.
type Parser[L any] interface {
	// Split finds the whole rows at the start of text, which are all of it if final is set. It
	// returns their size and their number of line breaks. The text may be anything: faults wait for Parse.
	Split(file *File[L], text []byte, final bool) (size int, lines int64)
	// Parse emits the rows of the last Split.
	Parse(rows Rows, emit func(*vector.Batch) error) error
}

type source[L any] struct {
	*Files[L]
	newParser  func() Parser[L]
	anyOrder   bool
	totalBytes int64 // of all the files, or -1
	reject     func(*diag.Error, string) error
	rejects    *flow.Queue[[]format.Reject] // or nil
	users      files.RefCounts
	relay      flow.Relay[handover]

	parts       []table.Part // those still to come
	current     *File[L]
	offset, end int64  // in the current file
	position    uint64 // bytes claimed from all files
}

// handover is what a morsel tells the next.
type handover struct {
	tail    []byte // the start of a row
	line    int64  // on which it starts
	retryAt int    // the size at which a long tail is worth splitting again
}

func (s *source[L]) NewReader() flow.Reader[*vector.Batch] { return &reader[L]{source: s} }
func (s *source[L]) Close() error                          { return s.users.Close() }

type reader[L any] struct {
	source     *source[L]
	head, body Parser[L]
	buffer     []byte
	joined     []byte
	rejected   []format.Reject

	morsel   int
	file     *File[L] // nil if the morsel is a whole file, which is still to be opened
	part     table.Part
	text     []byte
	offset   int64 // from which text is still to be read, or -1
	position uint64
	// The morsel may be the first and the last of its part. That may end before the file does.
	first, last, final bool
}

func (r *reader[L]) Claim(ctx context.Context, morsel int) (claimed bool, err error) {
	s := r.source
	r.morsel = morsel
	r.position = s.position
	r.first = s.current == nil
	r.offset = -1
	r.text = nil
	if r.first {
		if len(s.parts) == 0 {
			return false, nil
		}
		r.part, s.parts = s.parts[0], s.parts[1:]
		if most := s.wholeSize(r.part); most > 0 {
			r.file = nil
			s.position += most
			return true, nil
		}
		if s.current, err = s.open(ctx, r.part.File); err != nil {
			return false, err
		}
		s.users.Add(s.current.Input)
		s.offset, s.end = r.part.From, min(r.part.To, s.current.Size)
	}
	r.file = s.current
	if r.file.At != nil {
		r.claimBytes()
	} else if err := r.claimFromStream(ctx); err != nil {
		return false, err
	}
	s.position += uint64(len(r.text))
	if r.last {
		s.current = nil // the last morsel takes over the source's own use of the file
	} else {
		s.users.Add(r.file.Input)
	}
	return true, nil
}

func (r *reader[L]) claimBytes() {
	s, file := r.source, r.file
	if s.offset == 0 {
		s.offset = min(int64(len(file.Head)), s.end)
		r.text = file.Head[file.Start:s.offset]
	} else {
		r.buffer = vector.Resized(r.buffer, int(min(int64(s.MorselBytes), s.end-s.offset)))
		r.text = r.buffer
		r.offset = s.offset
		s.offset += int64(len(r.text))
		file.Reached(s.offset)
	}
	r.last = s.offset == s.end
	r.final = s.offset == file.Size
}

func (r *reader[L]) claimFromStream(ctx context.Context) (err error) {
	s := r.source
	if r.first {
		r.text, r.final = r.file.Head[r.file.Start:], r.file.Ended
	} else {
		r.buffer, err = r.file.NextChunk(ctx, r.buffer, s.MorselBytes, s.Workers > 1)
		r.text, r.final = r.buffer, len(r.buffer) < s.MorselBytes
	}
	r.last = r.final
	return err
}

func (r *reader[L]) Read(ctx context.Context, emit func(*vector.Batch) error) error {
	r.rejected = nil
	err := r.read(ctx, emit)
	if r.source.rejects == nil {
		return err
	}
	// A LIMIT stops a morsel with an error, and the rows that were passed over until then still count.
	return cmp.Or(err, r.source.rejects.Put(ctx, r.morsel, r.rejected, 200*len(r.rejected), true))
}

func (r *reader[L]) rows(line int64, position uint64) Rows { return Rows{line, position, r.reject} }

// reject sets a row aside, unless types from all the rows would fit it.
func (r *reader[L]) reject(cause *diag.Error, text string) error {
	if s := r.source; s.rejects == nil || cause.Provisional {
		return s.reject(cause, text)
	}
	r.rejected = append(r.rejected, format.Reject{Cause: cause, Text: strings.Clone(text)})
	return nil
}

func (r *reader[L]) read(ctx context.Context, emit func(*vector.Batch) error) error {
	s := r.source
	if r.body == nil {
		r.head, r.body = s.newParser(), s.newParser()
	}
	if r.file == nil {
		return r.readWhole(ctx, emit)
	}
	if r.offset >= 0 {
		if err := r.file.ReadAt(r.text, r.offset); err != nil {
			return err
		}
	}
	if err := s.users.Done(r.file.Input); err != nil {
		return err
	}
	if r.first {
		size, lines := r.body.Split(r.file, r.text, r.final)
		return r.finish(r.rows(max(r.file.Line, r.part.Line), r.position), r.text[size:], lines, nil, emit)
	}

	guess := bytes.IndexByte(r.text, '\n') + 1
	var size int
	var lines int64
	if guess > 0 {
		size, lines = r.body.Split(r.file, r.text[guess:], r.final)
	}
	before, err := s.relay.Take(ctx, r.morsel)
	if err != nil {
		return err
	}
	start := r.rows(before.line, r.position-uint64(len(before.tail)))
	if guess > 0 && len(before.tail) <= s.MorselBytes {
		r.joined = append(append(r.joined[:0], before.tail...), r.text[:guess]...)
		if headSize, headLines := r.head.Split(r.file, r.joined, false); headSize == len(r.joined) {
			return r.finish(r.rows(start.Line+headLines, r.position+uint64(guess)), r.text[guess+size:], lines, &start, emit)
		}
	}
	return r.splitAgain(before, start, emit)
}

// splitAgain reads a morsel whose guess was wrong, or that lies within a long row.
func (r *reader[L]) splitAgain(before handover, start Rows, emit func(*vector.Batch) error) error {
	s := r.source
	var text []byte
	if len(before.tail) <= s.MorselBytes {
		r.joined = append(append(r.joined[:0], before.tail...), r.text...)
		text = r.joined
	} else {
		// A long row grows in place, and is split only when it has doubled, so that its cost stays linear.
		text = append(before.tail, r.text...)
		if !r.last && len(text) < min(before.retryAt, s.MaxRow) {
			s.relay.Pass(r.morsel+1, handover{text, before.line, before.retryAt})
			return nil
		}
	}
	size, lines := r.body.Split(r.file, text, r.final)
	return r.finish(start, text[size:], lines, nil, emit)
}

// finish hands the tail to the next morsel, and then emits the head's rows, if any, and the body's.
func (r *reader[L]) finish(body Rows, tail []byte, lines int64, head *Rows, emit func(*vector.Batch) error) error {
	s := r.source
	if !r.last && len(tail) <= s.MaxRow {
		s.relay.Pass(r.morsel+1, handover{bytes.Clone(tail), body.Line + lines, 2 * len(tail)})
	}
	if head != nil {
		if err := r.head.Parse(*head, emit); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.body.Parse(body, emit), s.checkSize(diag.Place{File: r.file.Name, Line: body.Line + lines}, tail)); err != nil {
		return err
	}
	if r.last && len(tail) > 0 {
		return files.Changed(r.file.Name) // since its part was surveyed
	}
	return nil
}
