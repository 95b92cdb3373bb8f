package shuffle

import (
	"encoding/binary"

	"github.com/pql/pql/internal/vector"
)

// router finds the range of each row. It is one worker's.
type router struct {
	*splitters
	ranges  []uint16
	pending [][]int32 // by node: the rows that have reached it
	reached []uint16  // the nodes with pending rows
	words   []uint64
	counts  []uint16
}

func (r *router) route(rows *Rows) []uint16 {
	r.ranges = vector.Resized(r.ranges, rows.Len())
	if len(r.nodes) == 0 {
		clear(r.ranges)
		return r.ranges
	}
	if r.pending == nil {
		r.pending = make([][]int32, len(r.nodes))
	}
	for len(r.pending[0]) < rows.Len() {
		r.pending[0] = append(r.pending[0], int32(len(r.pending[0])))
	}
	r.search(&r.nodes[0], rows, r.pending[0][:rows.Len()])
	for len(r.reached) > 0 {
		id := r.reached[len(r.reached)-1]
		r.reached = r.reached[:len(r.reached)-1]
		r.search(&r.nodes[id], rows, r.pending[id])
		r.pending[id] = r.pending[id][:0]
	}
	return r.ranges
}

func (r *router) search(node *splitNode, rows *Rows, members []int32) {
	r.words, r.counts = vector.Resized(r.words, len(members)), vector.Resized(r.counts, len(members))
	data := rows.padded()
	keys := rows.keys
	words := r.words
	restAt, restBytes := node.from+8*len(node.shared), uint(node.depth-node.from)%8
	restMask := ^(^uint64(0) >> (8 * restBytes))
	var strays []int
	for i := 0; i < len(members) && len(node.shared) == 0; i++ { // as below, in few enough steps to stay in registers
		key := (*[16]byte)(data[int(keys[members[i]])+restAt:])
		words[i] = binary.BigEndian.Uint64(key[restBytes:])
		if binary.BigEndian.Uint64(key[:])&restMask != node.rest {
			strays = append(strays, i)
		}
	}
	for i := 0; i < len(members) && len(node.shared) > 0; i++ {
		key := data[keys[members[i]]:]
		if node.compareShared(key) != 0 || binary.BigEndian.Uint64(key[restAt:])&restMask != node.rest {
			strays = append(strays, i)
			continue
		}
		words[i] = binary.BigEndian.Uint64(key[node.depth:])
	}
	node.tree.CountBelow(r.counts, words)
	// A key without the shared bytes is below or above every splitter here.
	for _, i := range strays {
		key := data[keys[members[i]]:]
		order := node.compareShared(key)
		r.counts[i] = 0
		if order > 0 || order == 0 && binary.BigEndian.Uint64(key[restAt:]) > node.rest {
			r.counts[i] = uint16(len(node.slots) - 1)
		}
		words[i] = ^node.slots[r.counts[i]].word
	}

	ranges, last := r.ranges, uint16(len(node.slots)-1)
	for i, count := range r.counts {
		slot, row := &node.slots[count], members[i]
		ranges[row] = slot.below
		if slot.word != words[i] || count == last {
			continue
		}
		if slot.child == 0 {
			ranges[row] = node.slots[count+1].below
			continue
		}
		if len(r.pending[slot.child]) == 0 {
			r.reached = append(r.reached, slot.child)
		}
		r.pending[slot.child] = append(r.pending[slot.child], row)
	}
}

func (n *splitNode) compareShared(key []byte) int {
	for i, shared := range n.shared {
		if word := binary.BigEndian.Uint64(key[n.from+8*i:]); word < shared {
			return -1
		} else if word > shared {
			return 1
		}
	}
	return 0
}
