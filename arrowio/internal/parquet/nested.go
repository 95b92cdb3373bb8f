package parquet

import (
	"errors"
	"math"

	"github.com/pql/pql/internal/vector"
)

var errLevels = errors.New("the levels of its parts do not agree")

// branch is the rows of a batch in a struct or a list. Its shape is assembled from the levels of its first leaf (Melnik
// and others, "Dremel"). For an optional list of optional numbers:
//
//	rows       [7, NULL]   NULL   []   [8]
//	repeats     0  1       0      0     0      a row starts at each 0
//	defined     3  2       0      1     3      1 is a list, 2 an element, and 3 its value
//	offsets     0          2      2     2  3
type branch struct {
	node   *node
	first  *leafColumn
	list   *branch // the nearest that it is in, or nil
	nested *vector.Nested

	opened  bool
	shape   vector.Shape
	defined []byte // by row
}

// newColumn returns the deferred column of a node, which is in a list if that is not nil.
func (r *reader) newColumn(index int, n *node, list *branch) vector.Deferred {
	if n.children == nil {
		leaf := &leafColumn{reader: r, index: index, node: n, list: list}
		r.leaves = append(r.leaves, leaf)
		return leaf
	}
	b, firstLeaf := &branch{node: n, list: list}, len(r.leaves)
	if n.isList {
		list = b
	}
	var children []vector.Deferred
	for _, child := range n.children {
		children = append(children, r.newColumn(index, child, list))
	}
	b.first, r.branches = r.leaves[firstLeaf], append(r.branches, b)
	b.nested = vector.NewNested(children, n.isList, func() (*vector.Shape, error) {
		if !b.opened {
			r.inColumn(index, func(*node) error { return b.open() })
		}
		return &b.shape, r.failure
	})
	return b.nested
}

// elements returns how many the lists of a batch have. If there is no list, it returns the batch's rows.
func (b *branch) elements(batchRows int) (int, error) {
	if b == nil {
		return batchRows, nil
	}
	if err := b.open(); err != nil {
		return 0, err
	}
	return int(b.shape.Offsets[b.shape.Rows]), nil
}

// slotLevels returns the levels that mark a row of a column inside the lists: its definition level is no less, and its
// repetition level no greater.
func (b *branch) slotLevels() (defined, repeats byte) {
	if b == nil {
		return 0, 0
	}
	return b.node.defined + 1, b.node.repeats
}

func (b *branch) open() error {
	if b.opened {
		return nil
	}
	rows, err := b.list.elements(b.first.batchRows)
	if err != nil {
		return err
	}
	defined, repeats, err := b.first.levels()
	if err != nil {
		return err
	}
	if len(defined) > math.MaxInt32 {
		return errors.New("the lists of a few rows have over two billion elements")
	}
	if len(repeats) > 0 {
		if defined = b.assemble(defined, repeats); len(defined) != rows || b.shape.Offsets[0] != 0 {
			return errLevels
		}
	} else if b.node.isList {
		b.shape.Offsets = append(b.shape.Offsets[:0], 0)
	}
	b.shape.Rows, b.shape.Valid, b.opened = rows, markDefined(b.shape.Valid, defined, b.node.defined), true
	return nil
}

// assemble finds the offsets of lists, and returns the definition level of each row. It takes no branch on a level.
func (b *branch) assemble(defined, repeats []byte) []byte {
	b.defined, b.shape.Offsets = vector.Resized(b.defined, len(defined)+1), vector.Resized(b.shape.Offsets, len(defined)+1)
	rowDefined, rowRepeats := b.list.slotLevels()
	elementDefined, elementRepeats := b.slotLevels()
	byRow, offsets := b.defined, b.shape.Offsets[:len(b.defined)]
	var rows, elements int32
	for i, level := range defined[:len(repeats)] {
		byRow[rows], offsets[rows] = level, elements
		rows += isSlot(level, repeats[i], rowDefined, rowRepeats)
		elements += isSlot(level, repeats[i], elementDefined, elementRepeats)
	}
	offsets[rows] = elements
	return byRow[:rows]
}

func isSlot(defined, repeats, leastDefined, mostRepeats byte) int32 {
	return int32(^uint32((int32(defined)-int32(leastDefined))|(int32(mostRepeats)-int32(repeats))) >> 31)
}
