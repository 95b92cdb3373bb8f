package ordered

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Lines joins columns of cells, and the text between them, into lines.
type Lines struct {
	parts  []simd.Part
	blanks []string // an empty cell for each line
}

// Reset starts on so many lines.
func (l *Lines) Reset(lines int, start string) {
	l.parts = l.parts[:0]
	l.blanks = vector.Resized(l.blanks, lines)
	l.Add(l.blanks, start)
}

// Add adds a cell to each line, and then some text, which is not empty.
func (l *Lines) Add(cells []string, after string) {
	for ; after != ""; cells = l.blanks {
		var part simd.Part
		part, after = simd.NewPart(cells, after)
		l.parts = append(l.parts, part)
	}
}

// Append appends the lines from the given one on, as an [Encoder] does.
func (l *Lines) Append(dst []byte, from, limit int) (_ []byte, next int) {
	return simd.Join(dst, l.parts, from, len(l.blanks), limit)
}
