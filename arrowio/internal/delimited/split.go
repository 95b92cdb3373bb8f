package delimited

import (
	"cmp"
	"strings"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// splitter finds the rows and cells of a text. It never changes the text, and keeps its memory.
//
// Vector compares find every byte that may be special. Mostly those are just the delimiters and line
// ends of rows that all have the expected width, and their positions already are the table: a grid.
// The same goes for those outside quotes, if quotes only enclose cells of one line.
// Otherwise the positions are walked one by one, to make a list of rows and cells.
//
// In "a,bc\nd,\n" the marks are -1 1 4 6 7. With two to a row, cell j of row i lies between marks 2i+j and 2i+j+1.
type splitter struct {
	dialect
	header        string // a row that is the same keeps the text from being a grid
	commentPrefix string // so does one that starts with this
	text          string
	counts        simd.Counts
	// quoting is nil unless the marks leave out quotes and what they hold.
	quoting *simd.Quoting

	marks  []uint32 // one before the text, and then the positions of special bytes
	stride int      // marks to a row in the grid, or 0 if there is no grid
	count  int      // rows

	rows     []row
	cells    []span
	next     int // among marks
	searched int // bytes
}

// row is a row that was walked.
type row struct {
	start      uint32 // in the text
	first      uint32 // among the cells
	width      uint32
	fault      fault
	spansLines bool
}

// span is a cell, without any quotes around it.
type span struct{ start, end uint32 }

// Flags in the top bit of a span's start and end.
const (
	isQuoted   = 1 << 31 // in start
	hasEscapes = 1 << 31 // in end
)

type fault uint8

const (
	noFault fault = iota
	unclosedQuote
	textAfterQuote
)

// maxMarks bounds the marks held at once, so that a long row of delimiters takes no more memory than it must.
const maxMarks = 1 << 19

// split finds the whole rows at the start of text, and returns their size and line breaks. It makes
// a grid if all have the given width and none may be blank.
func (s *splitter) split(d dialect, text []byte, width int, final bool) (size int, lines int64) {
	s.dialect = d
	s.text = vector.Borrow(text)
	s.stride = 0
	quoted := width > 0 && d.quote != none && d.escape == d.quote && len(d.delimiter) == 1 && strings.IndexByte(s.text, d.quote) >= 0
	s.findMarks(quoted)
	if s.searched == len(text) && width > 0 && s.isRegular() && s.findGrid(width) && useGrid.On() {
		if size = int(s.marks[s.count*s.stride] + 1); !final || size == len(text) {
			return size, int64(s.count)
		}
	}
	s.stride = 0
	if quoted {
		s.findMarks(false)
	}
	return s.walk(final)
}

// findMarks searches the text from its start, for as many marks as may be held.
func (s *splitter) findMarks(outsideQuotes bool) {
	s.counts = simd.Counts{}
	s.searched = 0
	s.quoting = nil
	if outsideQuotes {
		s.quoting = new(simd.Quoting)
	}
	s.marks = vector.Resized(s.marks, 1)
	s.marks[0] = ^uint32(0)
	for s.searched < len(s.text) && len(s.marks) < maxMarks && s.isRegular() {
		s.search(max(len(s.marks), len(s.text)/16))
	}
}

func (s *splitter) isRegular() bool { return s.quoting == nil || s.quoting.Irregular == 0 }

// search appends about the given number of marks, or more if there is room.
func (s *splitter) search(more int) {
	set := simd.Set{'\n', none, s.quote, s.escape, '\r'} // the first two are counted
	if s.delimiter != "" {
		set[1] = s.delimiter[0]
	}
	have, found := len(s.marks), s.counts.Found
	s.marks = vector.Resized(s.marks, max(cap(s.marks), have+more+simd.FindSlack))
	rest, base := vector.BorrowBytes(s.text[s.searched:]), uint32(s.searched)
	if s.quoting != nil {
		s.searched += simd.FindUnquoted(rest, set[1], s.quote, base, s.marks[have:], &s.counts, s.quoting)
	} else {
		s.searched += simd.Find(rest, set, base, s.marks[have:], &s.counts)
	}
	s.marks = s.marks[:have+s.counts.Found-found]
}

// findGrid reports whether the marks are nothing but the cell ends of rows of the given width.
func (s *splitter) findGrid(width int) bool {
	rows, others := s.counts.First, s.counts.Found-s.counts.First
	if s.delimiter != "" {
		others -= s.counts.Second
	}
	crlf := others > 0
	stride := width
	if crlf {
		stride++
	}
	if s.skipSpaces || len(s.delimiter) > 1 || crlf && others != rows || rows*stride >= len(s.marks) {
		return false
	}
	// Every line feed, and any return, is where it should be. So all other marks are delimiters.
	text, marks := s.text, s.marks[:rows*stride+1]
	headerFirst, prefixFirst := cmp.Or(s.header, "\n")[0], cmp.Or(s.commentPrefix, "\n")[0]
	for i := stride; i < len(marks); i += stride {
		end := marks[i]
		if text[end] != '\n' || crlf && (marks[i-1] != end-1 || text[end-1] != '\r') {
			return false
		}
		start := marks[i-stride] + 1
		if first := text[start]; (first <= ' ' || marks[i-stride+1] == start) && s.isBlank(text[start:end]) {
			return false
		} else if (first == headerFirst || first == prefixFirst || first == files.ByteOrderMark[0]) && s.isNoRow(text[start:end]) {
			return false
		}
	}
	s.stride = stride
	s.count = rows
	return true
}

func (s *splitter) isNoRow(line string) bool {
	return isHeaderAgain(line, s.header) || s.hasCommentPrefix(line)
}

func (s *splitter) hasCommentPrefix(line string) bool {
	return s.commentPrefix != "" && strings.HasPrefix(line, s.commentPrefix)
}

func (s *splitter) isComment(line string) bool {
	return s.comment != "" && strings.HasPrefix(line, s.comment)
}

// isBlank reports whether a line is a comment, or has only delimiters and spaces.
func (s *splitter) isBlank(line string) bool {
	if s.isComment(line) {
		return true
	}
	for i := 0; i < len(line); i++ {
		if s.delimiter != "" && strings.HasPrefix(line[i:], s.delimiter) {
			i += len(s.delimiter) - 1
		} else if c := line[i]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return false
		}
	}
	return true
}

// nextMark returns the first special byte at or after from, or the size of the text.
func (s *splitter) nextMark(from int) int {
	for {
		for ; s.next < len(s.marks); s.next++ {
			if mark := int(s.marks[s.next]); mark >= from {
				s.next++
				return mark
			}
		}
		if s.searched == len(s.text) {
			return len(s.text)
		}
		s.marks, s.next = s.marks[:0], 0
		s.search(1)
	}
}

func (s *splitter) isDelimiter(at int) bool {
	return s.delimiter != "" && s.text[at] == s.delimiter[0] && (len(s.delimiter) == 1 || strings.HasPrefix(s.text[at:], s.delimiter))
}

// walk lists the rows and cells.
func (s *splitter) walk(final bool) (size int, lines int64) {
	text := s.text
	s.rows = s.rows[:0]
	s.cells = s.cells[:0]
	s.next = 1
	for size < len(text) {
		current, breaks := row{start: uint32(size), first: uint32(len(s.cells))}, 1
		end, isComment := size, s.isComment(text[size:])
		for start := size; ; start = end + len(s.delimiter) {
			for s.skipSpaces && start > size && start < len(text) && text[start] == ' ' {
				start++
			}
			cell, after := span{start: uint32(start)}, start
			quoted := start < len(text) && text[start] == s.quote && s.quote != none && !isComment
			if quoted {
				cell, after = s.walkQuoted(start, &current, &breaks)
			}
			for end = s.nextMark(after); end < len(text) && text[end] != '\n' && text[end] != '\r' && !s.isDelimiter(end); {
				end = s.nextMark(end + 1)
			}
			if !quoted {
				cell.end = uint32(end)
			} else if end > after && strings.Trim(text[after:end], " ") != "" {
				current.fault = textAfterQuote
			}
			current.width++
			if current.width <= types.MaxFields+1 {
				s.cells = append(s.cells, cell)
			}
			if end == len(text) || text[end] == '\n' || text[end] == '\r' {
				break
			}
		}
		// A return at the very end may be half of a line break.
		if !final && (end == len(text) || end == len(text)-1 && text[end] == '\r') {
			break
		}
		if strings.HasPrefix(text[end:], "\r\n") {
			end++
		}
		current.spansLines = breaks > 1
		s.rows = append(s.rows, current)
		size = min(end+1, len(text))
		lines += int64(breaks)
	}
	s.count = len(s.rows)
	s.rows = append(s.rows, row{start: uint32(size)})
	return size, lines
}

// walkQuoted reads the cell whose opening quote is at start, and returns where its closing quote ends.
func (s *splitter) walkQuoted(start int, current *row, breaks *int) (cell span, after int) {
	text := s.text
	cell.start = uint32(start+1) | isQuoted
	for at := s.nextMark(start + 1); at < len(text); at = s.nextMark(at + 1) {
		switch c := text[at]; {
		case c == '\n' || c == '\r':
			if c == '\n' || !strings.HasPrefix(text[at:], "\r\n") {
				*breaks++
			}
		case c == s.escape && (c != s.quote || at+1 < len(text) && text[at+1] == c):
			cell.end = hasEscapes
			if at+1 < len(text) && text[at+1] != '\n' && text[at+1] != '\r' {
				at++
			}
		case c == s.quote:
			cell.end |= uint32(at)
			return cell, at + 1
		}
	}
	cell.end = uint32(len(text))
	current.fault = unclosedQuote
	return cell, len(text)
}

// rowStart returns the offset of a row, or for the row after the last, the size of all.
func (s *splitter) rowStart(i int) int {
	if s.stride > 0 {
		return int(s.marks[i*s.stride] + 1)
	}
	return int(s.rows[i].start)
}

// line returns a row's text, without its line break.
func (s *splitter) line(i int) string {
	return strings.TrimSuffix(strings.TrimSuffix(s.text[s.rowStart(i):s.rowStart(i+1)], "\n"), "\r")
}

// cellText returns a walked cell's value, which lives in room if it had escapes.
func (s *splitter) cellText(cell span, room *vector.Vector) string {
	text := s.text[cell.start&^isQuoted : cell.end&^hasEscapes]
	if cell.end&hasEscapes == 0 {
		return text
	}
	return s.unescape(text, room)
}

func (s *splitter) unescape(text string, room *vector.Vector) string {
	plain := room.Room(len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == s.escape && i+1 < len(text) {
			i++
		}
		plain = append(plain, text[i])
	}
	return room.Keep(plain)
}

var useGrid = fastpath.New("csv: take cells from a grid")
