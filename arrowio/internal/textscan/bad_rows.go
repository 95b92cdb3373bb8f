package textscan

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// CountBreaks returns the number of line breaks in text.
func CountBreaks(text string) int64 {
	breaks := strings.Count(text, "\n")
	if returns := strings.Count(text, "\r"); returns > 0 {
		breaks += returns - strings.Count(text, "\r\n")
	}
	return int64(breaks)
}

// Faults gathers the bad rows of a batch, so that a parser can work a column at a time and still
// report them in order. Rows are known by any numbers that grow along the text.
type Faults struct {
	name, text string
	start      Rows
	bad        []badRow
	good       vector.Batch
	// The last offset whose line was asked for, and the line breaks before it.
	offset int
	breaks int64
}

type badRow struct {
	row int
	err *diag.Error
}

// Begin starts on a text of the named file.
func (f *Faults) Begin(name, text string, start Rows) {
	*f = Faults{name: name, text: text, start: start, bad: f.bad[:0], good: f.good}
}

// PlaceAt returns the place of a byte of the text.
func (f *Faults) PlaceAt(offset int) diag.Place {
	if offset < f.offset {
		f.breaks -= CountBreaks(f.text[offset:f.offset])
	} else {
		f.breaks += CountBreaks(f.text[f.offset:offset])
	}
	f.offset = offset
	return diag.Place{File: f.name, Line: f.start.Line + f.breaks}
}

// Add notes a bad row. Of several faults in one, the first counts.
func (f *Faults) Add(row int, err *diag.Error) { f.bad = append(f.bad, badRow{row, err}) }

// Replace is Add for a fault that explains the row's others.
func (f *Faults) Replace(row int, err *diag.Error) {
	for len(f.bad) > 0 && f.bad[len(f.bad)-1].row == row {
		f.bad = f.bad[:len(f.bad)-1]
	}
	f.Add(row, err)
}

// NotUTF8 returns the error for a row, at the given offset, that has invalid bytes.
func (f *Faults) NotUTF8(offset int, row string) *diag.Error {
	valid := 0
	for r, size := utf8.DecodeRuneInString(row); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRuneInString(row[valid:]) {
		valid += size
	}
	return diag.Data(f.PlaceAt(offset+valid), "%s has bytes that are not UTF-8, or do not fit the encoding that was named", diag.Quote(row[max(0, valid-20):])).
		WithHint("%s", EncodingHint(f.text, offset+valid))
}

// Emit hands on the batch less its bad rows, which it rejects. If one of those fails the scan, it hands
// on only the rows before it. rowOf gives the number of each row of the batch, and textOf the text of a number.
func (f *Faults) Emit(batch *vector.Batch, rowOf func(i int) int, textOf func(row int) string, emit func(*vector.Batch) error) (err error) {
	if len(f.bad) > 0 {
		slices.SortStableFunc(f.bad, func(a, b badRow) int { return cmp.Compare(a.row, b.row) })
		bad := slices.CompactFunc(f.bad, func(a, b badRow) bool { return a.row == b.row })
		var kept []int32
		for i := 0; (i < batch.Len || len(bad) > 0) && err == nil; {
			if len(bad) == 0 || i < batch.Len && rowOf(i) < bad[0].row {
				kept = append(kept, int32(i))
				i++
				continue
			}
			if i < batch.Len && rowOf(i) == bad[0].row {
				i++
			}
			err = f.start.Reject(bad[0].err, textOf(bad[0].row))
			bad = bad[1:]
		}
		f.good.Take(batch, kept)
		batch = &f.good
		f.bad = f.bad[:0]
	}
	if batch.Len == 0 {
		return err
	}
	return cmp.Or(emit(batch), err)
}
