package parquet

import (
	"bytes"
	"errors"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

var errTooFew = errors.New("it has fewer values than its row group has rows")

// cursor reads one leaf of one row group, a page at a time. A page is loaded only if one of its values is read.
type cursor struct {
	node  *node
	pages pageReader

	header        storedPage
	level, levels int // taken, and in the page
	loaded        bool
	page
	// Of the page's first countedLevels levels, countedValues are not NULL.
	countedLevels, countedValues int

	dictionaryHeader  storedPage
	dictionary        *vector.Dictionary // once it is loaded. Its last entry is NULL.
	dictionarySize    int                // without that
	*dictionaryMemory                    // nil until there is one

	bitmap []byte
}

type dictionaryMemory struct {
	dictionaryPage  page
	dictionaryBytes []byte
	entries         vector.Vector
}

func (c *cursor) start(f *file, group, leaf int) error {
	c.node = f.leaves[leaf]
	c.level, c.levels = 0, 0
	c.dictionaryHeader = storedPage{}
	c.dictionary = nil
	return c.pages.start(f.input.Exact(), f.input.Size, &f.RowGroups[group].Columns[leaf].MetaData)
}

// left returns how many values the page has left, after moving to one that has some. It is 0 at the end.
func (c *cursor) left() (int, error) {
	for c.level == c.levels {
		header, more, err := c.pages.nextPage()
		if !more {
			return 0, err
		}
		if header.Type == meta.DictionaryPage && c.dictionaryHeader.at == 0 {
			c.dictionaryHeader = header
		}
		c.header = header
		c.level = 0
		c.loaded = false
		if c.levels, err = header.levels(); err != nil {
			return 0, err
		}
	}
	return c.levels - c.level, nil
}

// loadPage decodes the current page, unless it has.
func (c *cursor) loadPage() error {
	if c.loaded {
		return nil
	}
	if c.dictionary == nil && c.dictionaryHeader.at != 0 {
		if err := c.loadDictionary(); err != nil {
			return err
		}
	}
	if err := c.load(&c.pages, &c.header, c.node, c.levels); err != nil {
		return err
	}
	if c.coded && c.dictionary == nil {
		return errors.New("a page needs a dictionary, and there is none")
	}
	c.loaded = true
	c.countedLevels, c.countedValues = 0, 0
	return nil
}

func (c *cursor) loadDictionary() error {
	_, data, err := c.pages.body(&c.dictionaryHeader, 0, true)
	if err != nil {
		return err
	}
	if c.dictionaryMemory == nil {
		c.dictionaryMemory = new(dictionaryMemory)
	}
	size := int(c.dictionaryHeader.DictionaryPageHeader.V.NumValues)
	if c.node.typ.Class() == vector.String { // its entries point into the page
		c.dictionaryBytes = append(c.dictionaryBytes[:0], data...)
		data = c.dictionaryBytes
	}
	if err := c.dictionaryPage.decodeValues(data, meta.Plain, c.node.physical, size); err != nil {
		return err
	}
	if err := c.node.leaf.decode(&c.entries, &c.dictionaryPage.stored, 0, size, nil); err != nil {
		return err
	}
	c.entries.Resize(size + 1)
	c.entries.Clear(size)
	c.dictionary = vector.NewDictionary(&c.entries)
	c.dictionarySize = size
	return nil
}

// readCodes returns the page's next n codes.
func (c *cursor) readCodes(n int) ([]int32, error) {
	codes, err := c.codes.read(n)
	if err != nil {
		return codes, err
	}
	c.bitmap = vector.Resized(c.bitmap, (n+7)/8)
	simd.Below(c.bitmap, codes, uint32(c.dictionarySize))
	if bitutil.CountSetBits(c.bitmap, 0, n) < n {
		return nil, errors.New("a page is damaged: it has a code that its dictionary has not")
	}
	return codes, nil
}

// values returns the place and the number of those at some levels of the page, and any codes. No levels are asked for twice.
func (c *cursor) values(from, to int) (first, present int, codes []int32, err error) {
	skipped := c.present(c.node, c.countedLevels, from)
	first = c.countedValues + skipped
	present = c.present(c.node, from, to)
	c.countedLevels, c.countedValues = to, first+present
	if c.spilled != nil {
		return 0, present, nil, c.readSpilled(c.node.physical, skipped, present)
	}
	if !c.coded {
		return first, present, nil, nil
	}
	if err = c.codes.skip(skipped); err == nil {
		codes, err = c.readCodes(present)
	}
	return first, present, codes, err
}

// eachPart passes the next rows of a leaf in a list, and calls visit with their levels in each page. A row may go on in the next.
func (c *cursor) eachPart(rows int, visit func(from, to int, isLast bool) error) error {
	for {
		left, err := c.left()
		if err == nil && left == 0 && rows > 0 {
			return errTooFew
		}
		if err != nil || left == 0 {
			return err
		}
		if err := c.loadPage(); err != nil {
			return err
		}
		from := c.level
		c.level, rows = passRows(c.repetition, from, rows)
		isLast := c.level < c.levels || rows == 0 && c.pages.isAtEnd()
		if err := visit(from, c.level, isLast); err != nil || isLast {
			return err
		}
	}
}

// passRows returns where the row starts that comes after so many, or the end, and how many are still to come.
func passRows(repetition []byte, at, rows int) (end, left int) {
	// No more rows start than there are levels.
	for rows > 0 && at < len(repetition) {
		next := min(at+rows, len(repetition))
		rows -= bytes.Count(repetition[at:next], []byte{0})
		at = next
	}
	if next := bytes.IndexByte(repetition[at:], 0); next >= 0 {
		return at + next, rows
	}
	return len(repetition), rows
}
