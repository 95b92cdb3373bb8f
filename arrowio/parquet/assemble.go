package parquet

import (
	"github.com/pql/pql/tuple/vector"
)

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
		value, err := first.next()
		if err != nil {
			return dst, err
		}
		return vector.Pack(dst, value, 0), nil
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
