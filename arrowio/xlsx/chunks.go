package xlsx

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pql/pql/internal/vector"
)

var errTooLarge = errors.New("an element is too large")

// chunker cuts the items of a list, such as the rows of a sheet, into runs that can be parsed side by side.
type chunker struct {
	source      io.Reader
	size, limit int // of a chunk, and of an item
	// itemStart and listEnd are the starts of those tags, with the prefix that this part uses.
	itemStart, listEnd string
	rest               []byte
	ended              bool
}

// newChunker reads up to the first item.
func newChunker(source io.Reader, list, item string, size, limit int) (*chunker, error) {
	c := &chunker{source: source, size: size, limit: limit}
	for more := true; more; {
		var err error
		if c.rest, more, err = c.extend(c.rest); err != nil {
			return nil, err
		}
		s := scanner{text: vector.Borrow(c.rest)}
		for t := s.next(); t.name != ""; t = s.next() {
			if t.name != list {
				continue
			}
			nameEnd := s.at - len(t.attributes) - len(">")
			prefix := s.text[strings.LastIndexByte(s.text[:nameEnd], '<')+1 : nameEnd-len(list)]
			c.itemStart, c.listEnd = "<"+prefix+item, "</"+prefix+list
			c.rest = c.rest[s.at:]
			c.ended = t.isEmpty
			return c, nil
		}
	}
	return nil, errMalformed
}

// extend reads on into text, and reports whether the source may have more.
func (c *chunker) extend(text []byte) (_ []byte, more bool, err error) {
	if len(text) > c.limit+c.size {
		return text, false, errTooLarge
	}
	end := max(c.size, 2*len(text))
	text = slices.Grow(text, end-len(text))
	for len(text) < end && err == nil {
		var n int
		n, err = c.source.Read(text[len(text):end])
		text = text[:len(text)+n]
	}
	if err == io.EOF {
		return text, false, nil
	}
	return text, err == nil, err
}

// next returns whole items in buffer's memory. It is for a chunker that has not ended.
func (c *chunker) next(buffer []byte) (_ []byte, err error) {
	buffer = append(buffer[:0], c.rest...)
	for more := true; more; {
		if buffer, more, err = c.extend(buffer); err != nil {
			return buffer, err
		}
		text := vector.Borrow(buffer)
		if end := c.findEnd(text); end >= 0 {
			c.ended = true
			_, err = io.Copy(io.Discard, c.source) // the checksum comes last
			return buffer[:end], err
		}
		if cut := c.lastItem(text); cut > 0 && more {
			c.rest = append(c.rest[:0], text[cut:]...)
			return buffer[:cut], nil
		}
	}
	return buffer, cmp.Or(err, io.ErrUnexpectedEOF)
}

// findEnd looks for the last letters of the list's name, since a search that starts with < stops at every tag.
func (c *chunker) findEnd(text string) int {
	tail := c.listEnd[len(c.listEnd)-4:]
	for at := 0; ; {
		offset := strings.Index(text[at:], tail)
		if offset < 0 {
			return -1
		}
		at += offset + len(tail)
		if strings.HasSuffix(text[:at], c.listEnd) {
			return at - len(c.listEnd)
		}
	}
}

// lastItem returns where the last one in text starts, or -1.
func (c *chunker) lastItem(text string) int {
	for at := len(text); ; {
		if at = strings.LastIndex(text[:at], c.itemStart); at < 0 {
			return -1
		}
		if end := at + len(c.itemStart); end < len(text) && (isSpace(text[end]) || text[end] == '>' || text[end] == '/') {
			return at
		}
	}
}
