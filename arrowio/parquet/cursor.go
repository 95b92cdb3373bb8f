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

// assembler puts nested values together from the levels of their leaves.
type assembler struct {
	cursors []cursor // by leaf
	buffers [][]byte // by depth
}

// skip passes the one value that each leaf of a NULL or empty node has.
func (a *assembler) skip(n *node) error {
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		c := &a.cursors[leaf]
		if defined, _, more, err := c.peek(); err != nil {
			return err
		} else if !more || defined == c.node.defined {
			return errTooFew
		}
		c.level++
	}
	return nil
}

// pack appends a node's next value as an item.
func (a *assembler) pack(dst []byte, n *node, depth int) ([]byte, error) {
	first := &a.cursors[n.firstLeaf]
	defined, _, more, err := first.peek()
	switch {
	case err != nil:
		return dst, err
	case !more:
		return dst, errTooFew
	case defined < n.defined:
		return vector.PackNull(dst), a.skip(n)
	case n.isList && defined == n.defined:
		return vector.PackString(dst, ""), a.skip(n)
	case n.children == nil:
		first.level++
		if err := first.values(&first.dense, 1); err != nil {
			return dst, err
		}
		return vector.Pack(dst, &first.dense, 0), nil
	}
	for len(a.buffers) <= depth {
		a.buffers = append(a.buffers, nil)
	}
	inner := a.buffers[depth][:0]
	for repeats := n.repeats; more && repeats == n.repeats && err == nil; {
		for i := 0; i < len(n.children) && err == nil; i++ {
			inner, err = a.pack(inner, n.children[i], depth+1)
		}
		if more = n.isList; more && err == nil {
			_, repeats, more, err = first.peek()
		}
	}
	a.buffers[depth] = inner
	return vector.PackString(dst, vector.Borrow(inner)), err
}

// readNested makes out the next n rows of a nested column.
func (a *assembler) readNested(out *vector.Vector, column *node, n int) error {
	out.Reset(vector.String, n)
	for i := range n {
		item, err := a.pack(out.Room(256), column, 0)
		if err != nil {
			return err
		}
		vector.Unpack(out, i, out.Keep(item))
	}
	return nil
}
