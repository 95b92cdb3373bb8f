package simd

import "math"

const (
	nodeKeys = 16
	// MaxTreeKeys is the most keys that a [Tree] holds.
	MaxTreeKeys = nodeKeys*nodeKeys*nodeKeys - 1
)

// Tree is a sorted list of keys, laid out for search.
type Tree struct {
	// nodes holds one level after another. The last is the keys, padded with the largest integer,
	// and each other has the last key of every node below it.
	nodes  []uint64
	levels int
}

// NewTree indexes at most [MaxTreeKeys] keys, which are in order.
func NewTree(keys []uint64) Tree {
	var tree Tree
	leaves := nodeKeys
	for leaves <= len(keys) {
		leaves *= nodeKeys
	}
	for size := nodeKeys; size <= leaves; size *= nodeKeys {
		tree.levels++
		for i := range size {
			key := uint64(math.MaxUint64)
			if last := (i+1)*(leaves/size) - 1; last < len(keys) {
				key = keys[last]
			}
			tree.nodes = append(tree.nodes, key)
		}
	}
	return tree
}

// CountBelow sets counts[i] to the number of keys below values[i].
func (t Tree) CountBelow(counts []uint16, values []uint64) {
	counts = counts[:len(values)]
	switch {
	case hasAVX512:
		countBelowAVX512(counts, values, t.nodes, t.levels)
	case hasAVX2:
		countBelowAVX2(counts, values, t.nodes, t.levels)
	default:
		countBelow(counts, values, t.nodes, t.levels)
	}
}
