package parquet

import (
	"bytes"
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

var errTooFew = errors.New("it has fewer values than its row group has rows")

// cursor reads one leaf of one row group, a page at a time.
type cursor struct {
	node  *node
	pages pq.Pages
	page  pq.Page

	stored           encoding.Values
	defined, repeats []byte
	level, levels    int // taken, and in the page
	value            int // taken, of those that are not NULL

	dictionary pq.Dictionary
	codes      *tuple.Dictionary
	entries    vector.Vector
	dense      vector.Vector
	picks      []int32
}

func (c *cursor) close() error {
	if c.pages == nil {
		return nil
	}
	pq.Release(c.page)
	err := c.pages.Close()
	c.pages, c.page, c.dictionary, c.level, c.levels = nil, nil, nil, 0, 0
	return err
}

// left returns how many values the page has left, after moving to one that has some. It is 0 at the end.
func (c *cursor) left() (int, error) {
	for c.level == c.levels {
		page, err := c.pages.ReadPage()
		if err == io.EOF { //nolint:errorlint // a wrapped one is a page that is cut short
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		pq.Release(c.page)
		c.page, c.stored, c.defined, c.repeats = page, page.Data(), page.DefinitionLevels(), page.RepetitionLevels()
		c.level, c.levels, c.value = 0, int(page.NumValues()), 0
		if dictionary := page.Dictionary(); dictionary != nil && dictionary != c.dictionary {
			stored := dictionary.Page().Data()
			if err := c.node.leaf.decode(&c.entries, &stored, 0, dictionary.Len()); err != nil {
				return 0, err
			}
			c.dictionary, c.codes = dictionary, &tuple.Dictionary{Size: dictionary.Len()}
		}
	}
	return c.levels - c.level, nil
}

// values makes out the page's next n values that are not NULL.
func (c *cursor) values(out *vector.Vector, n int) error {
	from := c.value
	if c.value += n; c.page.Dictionary() == nil {
		return c.node.leaf.decode(out, &c.stored, from, n)
	}
	picks := c.stored.Int32()[from : from+n]
	if out.Take(&c.entries, picks); out.HasNulls() { // from a negative one
		return errMismatch
	}
	return nil
}

// readFlat makes a column of a batch the next rows of a leaf that is not nested. They are all in the page.
func (c *cursor) readFlat(batch *tuple.Batch, column int) error {
	out, n, present := batch.Columns[column], batch.Len, batch.Len
	if c.level += n; c.node.defined > 0 {
		present = bytes.Count(c.defined[c.level-n:c.level], []byte{c.node.defined})
	}
	if present == n {
		if c.page.Dictionary() != nil {
			batch.Codings = append(batch.Codings, tuple.Coding{Column: out, Dictionary: c.codes, Codes: c.stored.Int32()[c.value : c.value+n]})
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
	}
	if len(c.defined) > 0 {
		defined = c.defined[c.level]
	}
	if len(c.repeats) > 0 {
		repeats = c.repeats[c.level]
	}
	return defined, repeats, true, nil
}
