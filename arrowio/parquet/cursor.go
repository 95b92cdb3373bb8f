package parquet

import (
	"errors"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

var errTooFew = errors.New("it has fewer values than its row group has rows")

// cursor reads one leaf of one row group, a page at a time. A page is loaded only if one of its values is read.
type cursor struct {
	node  *node
	typ   pq.Type
	pages pageReader

	header        storedPage
	level, levels int // taken, and in the page
	loaded        bool
	page
	value int // taken, of those that are not NULL

	dictionaryHeader storedPage
	dictionary       *tuple.Dictionary // once it is loaded
	dictionaryPage   page
	dictionaryBytes  []byte
	entries          vector.Vector

	dense vector.Vector
	picks []int32
}

func (c *cursor) start(f *file, group, leaf int) error {
	c.node, c.typ = f.leaves[leaf], f.RowGroups()[group].ColumnChunks()[leaf].Type()
	c.level, c.levels, c.dictionaryHeader, c.dictionary = 0, 0, storedPage{}, nil
	return c.pages.start(f.input.Exact(), f.input.Size, &f.Metadata().RowGroups[group].Columns[leaf].MetaData)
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
		c.header, c.level, c.loaded = header, 0, false
		if c.levels, err = header.levels(); err != nil {
			return 0, err
		}
	}
	return c.levels - c.level, nil
}

// skip passes n values, which are all in the page.
func (c *cursor) skip(n int) {
	if c.level += n; c.loaded {
		c.value += c.present(c.node, c.level-n, c.level)
	}
}

func (c *cursor) ready() error {
	if c.loaded {
		return nil
	}
	if c.dictionary == nil && c.dictionaryHeader.at != 0 {
		if err := c.loadDictionary(); err != nil {
			return err
		}
	}
	if err := c.load(&c.pages, &c.header, c.node, c.typ, c.levels); err != nil {
		return err
	} else if c.coded && c.dictionary == nil {
		return errors.New("a page needs a dictionary, and there is none")
	}
	c.loaded, c.value = true, c.present(c.node, 0, c.level)
	return nil
}

func (c *cursor) loadDictionary() error {
	_, data, err := c.pages.body(&c.dictionaryHeader, 0, true)
	if err != nil {
		return err
	}
	size := int(c.dictionaryHeader.DictionaryPageHeader.V.NumValues)
	if c.node.typ.Class() == vector.String { // its entries point into the page
		c.dictionaryBytes = append(c.dictionaryBytes[:0], data...)
		data = c.dictionaryBytes
	}
	if err := c.dictionaryPage.decodeValues(data, meta.Plain, c.typ, size); err != nil {
		return err
	}
	c.dictionary = &tuple.Dictionary{Size: size}
	return c.node.leaf.decode(&c.entries, &c.dictionaryPage.stored, 0, size)
}

// values makes out the page's next n values that are not NULL.
func (c *cursor) values(out *vector.Vector, n int) error {
	from := c.value
	if c.value += n; !c.coded {
		return c.node.leaf.decode(out, &c.stored, from, n)
	}
	if out.Take(&c.entries, c.codes[from:from+n]); out.HasNulls() { // from a negative one
		return errMismatch
	}
	return nil
}

// readFlat makes a column of a batch the next rows of a leaf that is not nested. They are all in the page.
func (c *cursor) readFlat(batch *tuple.Batch, column int) error {
	if err := c.ready(); err != nil {
		return err
	}
	out, n := batch.Columns[column], batch.Len
	present := c.present(c.node, c.level, c.level+n)
	if c.level += n; present == n {
		if c.coded && passCodes.On() {
			batch.Codings = append(batch.Codings, tuple.Coding{Column: out, Dictionary: c.dictionary, Codes: c.codes[c.value : c.value+n]})
		}
		return c.values(out, n)
	}
	err := c.values(&c.dense, present)
	c.picks = vector.Resized(c.picks, n)
	next := int32(0)
	for i, level := range c.defined[c.level-n : c.level] {
		if c.picks[i] = -1; level == c.node.defined {
			c.picks[i], next = next, next+1
		}
	}
	if err == nil {
		out.Take(&c.dense, c.picks)
	}
	return err
}

// peek returns the levels of the next value. At the end of the column, more is false.
func (c *cursor) peek() (defined, repeats byte, more bool, err error) {
	if left, err := c.left(); left == 0 {
		return 0, 0, false, err
	} else if err := c.ready(); err != nil {
		return 0, 0, false, err
	}
	if len(c.defined) > 0 {
		defined = c.defined[c.level]
	}
	if len(c.repeats) > 0 {
		repeats = c.repeats[c.level]
	}
	return defined, repeats, true, nil
}

var passCodes = fastpath.New("parquet: pass dictionary codes")
