package simd

import (
	"slices"
	"strings"
)

// MostAfter is the size of the longest text that a [Part] can have after its cell.
const MostAfter = 32

// Part is a cell of each line, and the text that follows it.
type Part struct {
	cells []string
	size  int
	after [MostAfter]byte
}

// NewPart returns a part, and as much of the text as it could not take.
func NewPart(cells []string, after string) (p Part, rest string) {
	p.cells = cells
	p.size = copy(p.after[:], after)
	return p, after[p.size:]
}

// joinSlack is the room that joinAVX2 needs after a cell, since it moves whole vectors.
const joinSlack = 32 + MostAfter

// Join appends the lines in a range, until dst has limit bytes, and returns the line that is next.
// It may change all of dst's spare capacity.
func Join(dst []byte, parts []Part, from, to, limit int) (_ []byte, next int) {
	if !hasAVX2 || len(parts) == 0 {
		return join(dst, parts, from, to, limit)
	}
	for i := range parts {
		mustFit(from >= 0 && to <= len(parts[i].cells))
	}
	for from < to && len(dst) < limit {
		room := joinSlack
		for i := range parts {
			room += len(parts[i].cells[from]) + parts[i].size
		}
		if cap(dst)-len(dst) < room {
			dst = slices.Grow(dst, room+min(len(dst), limit-len(dst)))
		}
		var size int
		size, from = joinAVX2(dst, parts, from, to, limit)
		dst = dst[:size]
	}
	return dst, from
}

func join(dst []byte, parts []Part, from, to, limit int) (_ []byte, next int) {
	for ; from < to && len(dst) < limit; from++ {
		for i := range parts {
			p := &parts[i]
			dst = append(append(dst, p.cells[from]...), p.after[:p.size]...)
		}
	}
	return dst, from
}

// MarkContaining sets each marks[i] to 1 if values[i] contains a text, else to 0.
func MarkContaining(marks []int64, values []string, sought string) {
	const longest = 32 // since each place may be compared with all of it
	values = values[:len(marks)]
	if hasAVX2 && sought != "" && len(sought) <= longest {
		markContainingAVX2(marks, values, sought)
	} else {
		markContaining(marks, values, sought)
	}
}

func markContaining(marks []int64, values []string, sought string) {
	for i, value := range values {
		marks[i] = 0
		if strings.Contains(value, sought) {
			marks[i] = 1
		}
	}
}
