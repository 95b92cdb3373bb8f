package parquet

import (
	"errors"
	"math"

	"github.com/pql/pql/internal/vector"
)

var errLevels = errors.New("the levels of its parts do not agree")

// nestedColumn is the rows of a batch in a struct or a list. Its shape is assembled from the levels of its first leaf (Melnik
// and others, "Dremel"). For an optional list of optional numbers:
//
//	rows        [7, NULL]   NULL   []   [8]
//	repetition   0  1       0      0     0      a row starts at each 0
//	definition   3  2       0      1     3      1 is a list, 2 an element, and 3 its value
//	offsets      0          2      2     2  3
type nestedColumn struct {
	node   *node
	first  *leafColumn
	list   *nestedColumn // the innermost list that it is in, or nil
	nested *vector.Nested

	opened     bool
	shape      vector.Shape
	definition []byte // by row
}

// newColumn returns the deferred column of a node, which is in a list if that is not nil.
func (r *reader) newColumn(index int, n *node, list *nestedColumn) vector.Deferred {
	if n.children == nil {
		leaf := &leafColumn{reader: r, index: index, node: n, list: list}
		r.leaves = append(r.leaves, leaf)
		return leaf
	}
	c := &nestedColumn{node: n, list: list}
	firstLeaf := len(r.leaves)
	if n.isList {
		list = c
	}
	var children []vector.Deferred
	for _, child := range n.children {
		children = append(children, r.newColumn(index, child, list))
	}
	c.first = r.leaves[firstLeaf]
	r.nested = append(r.nested, c)
	c.nested = vector.NewNested(children, n.isList, func() (*vector.Shape, error) {
		if !c.opened {
			r.inColumn(index, func(*node) error { return c.open() })
		}
		return &c.shape, r.failure
	})
	return c.nested
}

// elements returns how many the lists of a batch have. If there is no list, it returns the batch's rows.
func (c *nestedColumn) elements(batchRows int) (int, error) {
	if c == nil {
		return batchRows, nil
	}
	if err := c.open(); err != nil {
		return 0, err
	}
	return int(c.shape.Offsets[c.shape.Rows]), nil
}

// slotLevels returns the levels that mark a row of a column inside the lists: its definition level is no less, and its
// repetition level no greater.
func (c *nestedColumn) slotLevels() (definition, repetition byte) {
	if c == nil {
		return 0, 0
	}
	return c.node.definition + 1, c.node.repetition
}

func (c *nestedColumn) open() error {
	if c.opened {
		return nil
	}
	rows, err := c.list.elements(c.first.batchRows)
	if err != nil {
		return err
	}
	definition, repetition, err := c.first.levels()
	if err != nil {
		return err
	}
	if len(definition) > math.MaxInt32 {
		return errors.New("the lists of a few rows have over two billion elements")
	}
	if len(repetition) > 0 {
		if definition = c.assemble(definition, repetition); len(definition) != rows || c.shape.Offsets[0] != 0 {
			return errLevels
		}
	} else if c.node.isList {
		c.shape.Offsets = append(c.shape.Offsets[:0], 0)
	}
	c.shape.Rows = rows
	c.shape.Valid = markDefined(c.shape.Valid, definition, c.node.definition)
	c.opened = true
	return nil
}

// assemble finds the offsets of lists, and returns the definition level of each row. It takes no branch on a level.
func (c *nestedColumn) assemble(definition, repetition []byte) []byte {
	c.definition = vector.Resized(c.definition, len(definition)+1)
	c.shape.Offsets = vector.Resized(c.shape.Offsets, len(definition)+1)
	rowDefinition, rowRepetition := c.list.slotLevels()
	elementDefinition, elementRepetition := c.slotLevels()
	byRow, offsets := c.definition, c.shape.Offsets[:len(c.definition)]
	var rows, elements int32
	for i, level := range definition[:len(repetition)] {
		byRow[rows], offsets[rows] = level, elements
		rows += isSlot(level, repetition[i], rowDefinition, rowRepetition)
		elements += isSlot(level, repetition[i], elementDefinition, elementRepetition)
	}
	offsets[rows] = elements
	return byRow[:rows]
}

// isSlot returns 1 if the definition level is no less than its bound and the repetition level no greater, and else 0.
func isSlot(definition, repetition, leastDefinition, mostRepetition byte) int32 {
	return int32(^uint32((int32(definition)-int32(leastDefinition))|(int32(mostRepetition)-int32(repetition))) >> 31)
}
