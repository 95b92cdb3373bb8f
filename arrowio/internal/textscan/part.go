package textscan

import (
	"bytes"
	"cmp"
	"context"

	"github.com/pql/pql/internal/table"
)

// MeasurePart is table.Surveyor's SurveyPart. It splits rows, and does not parse them.
func (f *Files[L]) MeasurePart(ctx context.Context, parser Parser[L], part table.Part, startsAtRow bool) (_ table.Part, lines int64, err error) {
	file, err := f.open(ctx, part.File)
	if err != nil {
		return part, 0, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	whole := table.Part{File: part.File, From: part.From, To: f.Entries[part.File].Info.Size()}
	if file.At == nil {
		return whole, 0, nil
	}
	limit, err := f.guessRowStart(file, part.To)
	if err == nil && !startsAtRow {
		part.From, err = f.guessRowStart(file, part.From)
		whole.From = part.From
	}
	part.To = part.From
	if part.From == 0 {
		part.To = int64(file.Start)
		lines = file.Line - 1
	}
	var text, last []byte // last is the rows that were split last
	for read := part.To; read < limit && err == nil; err = cmp.Or(err, ctx.Err()) {
		if len(text) > f.MaxRow {
			return whole, 0, nil // the scan reports it
		}
		tail := len(text)
		more := min(int64(max(f.MorselBytes, len(text))), limit-read)
		text = append(text, make([]byte, more)...)
		err = file.ReadAt(text[tail:], read)
		read += more
		size, breaks := parser.Split(file, text, false)
		if size > 0 {
			last = append(last[:0], text[:size]...)
		}
		part.To += int64(size)
		lines += breaks
		text = append(text[:0], text[size:]...)
	}
	// A scan of the part must see that its last row ends, without the bytes after it.
	if size, _ := parser.Split(file, last, false); size < len(last) {
		return whole, 0, err
	}
	return part, lines, err
}

// guessRowStart returns the start of the first line after an offset, or the offset if none is near.
func (f *Files[L]) guessRowStart(file *File[L], offset int64) (int64, error) {
	text := make([]byte, min(headBytes, file.Size-offset))
	if err := file.ReadAt(text, offset); err != nil {
		return offset, err
	}
	return offset + int64(bytes.IndexByte(text, '\n')+1), nil
}
