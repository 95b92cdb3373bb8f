package textscan

import (
	"cmp"
	"context"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// A file is one morsel if it is small, or is one of several that are compressed. Unlike a claim, opening
// and unpacking it is then done side by side with other workers.

// wholeSize returns the most text that a part may have if it is to be one morsel, or else 0.
func (s *source[L]) wholeSize(part table.Part) uint64 {
	const mostExpansion = 1 << 17 // zstd reaches a quarter of it
	entry := s.Entries[part.File]
	if !entry.IsRegular() || s.SniffsCompression || part.From > 0 || part.To < entry.Info.Size() {
		return 0
	}
	switch size, packed := entry.Info.Size(), s.CompressionOf(part.File) != files.Uncompressed; {
	case !packed && size <= int64(s.MorselBytes):
		return uint64(size) * 3 // as UTF-8, if it has another encoding
	case packed && s.anyOrder && s.rejects == nil && 3*size <= 2*s.totalBytes: // a morsel holds back its rejects
		return uint64(size) * mostExpansion
	}
	return 0
}

func (r *reader[L]) readWhole(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	s := r.source
	file, err := s.open(ctx, r.part.File)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if file.At != nil {
		if err := file.Peek(ctx, s.MorselBytes+1); err != nil {
			return err
		} else if !file.Ended {
			return files.Changed(file.Name)
		}
	}
	rows := r.rows(file.Line, r.position)
	text, final := file.Head[file.Start:], file.Ended
	for {
		size, lines := r.body.Split(file, text, final)
		if err := cmp.Or(r.body.Parse(rows, emit), ctx.Err()); err != nil || final {
			return err
		}
		rows.Line += lines
		rows.Position += uint64(size)
		text = text[size:]
		if err := s.checkSize(diag.Place{File: file.Name, Line: rows.Line}, text); err != nil {
			return err
		}
		more := max(s.MorselBytes, len(text)) // so that a long row costs linear time
		r.buffer = vector.Resized(append(r.buffer[:0], text...), len(text)+more)
		n, err := file.ReadNext(ctx, r.buffer[len(text):])
		if err != nil {
			return err
		}
		text, final = r.buffer[:len(text)+n], n < more
	}
}
