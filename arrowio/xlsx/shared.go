package xlsx

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/vector"
)

const (
	pageBytes   = 1 << 10
	cachedPages = 256
)

// sharedStrings are the texts that cells refer to by number. Those beyond a share of the budget go to a spill file.
type sharedStrings struct {
	held  []string
	texts vector.Vector // owns the bytes of held
	count int

	scratch files.Scratch
	writer  *bufio.Writer
	pages   []page
	written int64
}

// page is some packed strings in the spill file.
type page struct {
	first  int
	offset int64
}

// pageCache is one worker's direct-mapped cache of pages.
type pageCache [cachedPages]struct {
	first int
	texts []string
}

func (b *workbook) readShared(ctx context.Context, part string) error {
	content, err := b.open(part)
	if err != nil {
		return err
	}
	chunks, err := newChunker(content, "sst", "si", b.env.MorselBytes, b.env.MaxRow)
	var chunk []byte
	for err == nil && !chunks.ended {
		if chunk, err = chunks.next(chunk); err == nil {
			err = cmp.Or(b.addShared(vector.Borrow(chunk)), ctx.Err())
		}
	}
	if err == nil && b.shared.writer != nil {
		return b.spillError(b.shared.writer.Flush())
	}
	return b.damage(part, err)
}

func (b *workbook) addShared(chunk string) error {
	s := scanner{text: chunk}
	for t := s.next(); t.name != ""; t = s.next() {
		if t.name != "si" || t.isEnd {
			s.skip(t)
		} else if err := b.shared.add(s.richText(t), b.env.Memory/16, b.env.Scratch); err != nil {
			return b.spillError(err)
		}
	}
	return s.err
}

func (b *workbook) spillError(err error) error {
	return diag.IO(err, "cannot keep the texts of %s in a temporary file", b.Name)
}

func (s *sharedStrings) add(text string, room int64, newScratch func() (files.Scratch, error)) (err error) {
	index := s.count
	s.count++
	if s.scratch == nil && int64(s.texts.Kept()+len(text)+index*vector.String.Bytes()) < room {
		s.held = append(s.held, s.texts.Copy(text))
		return nil
	}
	if s.scratch == nil {
		if s.scratch, err = newScratch(); err != nil {
			s.scratch = nil
			return err
		}
		s.writer = bufio.NewWriterSize(io.NewOffsetWriter(s.scratch, 0), 64*pageBytes)
	}
	if s.pages == nil || s.written-s.pages[len(s.pages)-1].offset >= pageBytes {
		s.pages = append(s.pages, page{index, s.written})
	}
	n, err := s.writer.Write(vector.PackString(s.writer.AvailableBuffer(), text))
	s.written += int64(n)
	return err
}

// spilled returns a string that is not held.
func (s *sharedStrings) spilled(index int, cache *pageCache) (string, error) {
	if index < 0 || index >= s.count {
		return "", fmt.Errorf("it refers to text number %d, of %d", index, s.count)
	}
	after, _ := slices.BinarySearchFunc(s.pages, index+1, func(p page, index int) int { return cmp.Compare(p.first, index) })
	p := s.pages[after-1]
	end := s.written
	cached := &cache[after%cachedPages]
	if cached.texts != nil && cached.first == p.first {
		return strings.Clone(cached.texts[index-p.first]), nil
	}
	if after < len(s.pages) {
		end = s.pages[after].offset
	}
	packed := make([]byte, end-p.offset)
	if n, err := s.scratch.ReadAt(packed, p.offset); n < len(packed) {
		return "", diag.IO(err, "cannot read a temporary file")
	}
	cached.first = p.first
	cached.texts = cached.texts[:0]
	for rest := vector.Borrow(packed); rest != ""; {
		var text string
		text, _, rest = vector.CutItem(rest)
		cached.texts = append(cached.texts, text)
	}
	text := strings.Clone(cached.texts[index-p.first]) // so that a batch does not keep a page for each cell
	if len(packed) > 8*pageBytes {
		cached.texts = nil
	}
	return text, nil
}

func (s *sharedStrings) close() error {
	if s.scratch == nil {
		return nil
	}
	return s.scratch.Close()
}
