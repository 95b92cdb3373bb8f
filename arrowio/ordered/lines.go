package ordered

import (
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/tuple/vector"
)

// Lines joins columns of cells, and the text between them, into lines. It works a column at a time.
type Lines struct {
	parts  []part
	sizes  []int
	at     []uint32
	copies []string
}

// part is a column and the text after it. The first has no cells.
type part struct {
	cells []string
	after string
}

// Reset starts on so many lines.
func (l *Lines) Reset(lines int, start string) {
	l.parts, l.sizes = append(l.parts[:0], part{after: start}), vector.Resized(l.sizes, lines)
	for i := range l.sizes {
		l.sizes[i] = len(start)
	}
}

// Add adds a cell to each line, and then some text, which is not empty.
func (l *Lines) Add(cells []string, after string) {
	l.parts = append(l.parts, part{cells, after})
	for i, cell := range cells[:len(l.sizes)] {
		l.sizes[i] += len(cell) + len(after)
	}
}

// Append appends the lines from the given one on, as an [Encoder] does.
func (l *Lines) Append(dst []byte, from, limit int) (_ []byte, next int) {
	l.at = vector.Resized(l.at, len(l.sizes)-from)
	end, at := len(dst), l.at
	for next = from; next < len(l.sizes) && end < limit; next++ {
		at[next-from], end = uint32(end), end+l.sizes[next]
	}
	dst, at = vector.Resized(dst, end), at[:next-from]
	for _, p := range l.parts {
		text := p.after
		if p.cells != nil {
			simd.Spread(dst, at, p.cells[from:], text[0], 1)
			text = text[1:]
		}
		if last := len(text) - 1; last >= 0 {
			l.copies = vector.Resized(l.copies, len(at))
			for i := range l.copies {
				l.copies[i] = text[:last]
			}
			simd.Spread(dst, at, l.copies, text[last], 1)
		}
	}
	return dst, next
}
