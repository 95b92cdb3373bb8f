package shuffle

import (
	"encoding/binary"
	"strings"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/sortkey"
)

// maxRanges is the most ranges that one split makes.
const maxRanges = simd.MaxTreeKeys - 1

// splitters divide sort keys into ranges: a key's range is the number of splitters at or below it.
//
// They are searched as a trie of 8-byte words. A node skips the bytes that all its splitters share
// and compares the next word. Only where several splitters tie on that word is there a child, for the
// keys that tie too. A splitter alone with its word is cut off after it, which moves the border a
// little and ends the search. With words of two letters, the splitters url/aa1, url/aa5 and url/bc7 give:
//
//	root    skips "url/"   aa: see the child   bc: range 3
//	child   skips nothing  1: range 1          5: range 2
//
// A splitter is a group key, so that the group stays whole, unless the group is large enough to be
// drawn twice. Then it is a whole sort key, and cuts through the group.
type splitters struct {
	nodes []splitNode // the root first
	cuts  []bool      // by range: whether its first group may have begun in the range before
}

type splitNode struct {
	from   int      // where the shared bytes start
	shared []uint64 // the shared bytes, as words, but for the last few
	rest   uint64   // those, at the top of a word
	depth  int      // where the shared bytes end
	tree   simd.Tree
	slots  []splitSlot // one for each distinct word, and one for keys above them all
}

type splitSlot struct {
	word  uint64
	below uint16 // the range of keys just below the word
	child uint16 // the node for keys that have the word, or 0 if they are in the next range
}

// chooseSplitters sorts a sample and draws from it the borders of about n ranges. If the sample has
// two rows or more, its first and last go to different ranges.
func chooseSplitters(sample *Rows, n int) *splitters {
	s := &splitters{cuts: []bool{false}}
	n = min(n, maxRanges, sample.Len())
	if n < 2 {
		return s
	}
	new(sortkey.Sorter).Sort(sample.padded(), sample.keys)
	var keys []string
	var lastGroup string
	for i := range n {
		key, groupSize := sample.fromKey(sample.keys[i*(sample.Len()-1)/(n-1)])
		group := key[:groupSize]
		cut := i > 0 && group == lastGroup
		lastGroup = group
		if !cut {
			key = group
		}
		keys = append(keys, key)
		s.cuts = append(s.cuts, cut)
	}
	if s.cuts[2] {
		// The sample may be all one group. Only its first row's whole key sets that row apart.
		keys[0], _ = sample.fromKey(sample.keys[0])
		s.cuts[1] = true
	}
	s.addNode(keys, 0, 0)
	return s
}

func (s *splitters) ranges() int { return len(s.cuts) }

// wordAt reads a splitter as if zeros followed it.
func wordAt(key string, at int) uint64 {
	var word [8]byte
	copy(word[:], key[min(at, len(key)):])
	return binary.BigEndian.Uint64(word[:])
}

// addNode adds the node for two or more keys, which agree on their first from bytes and have below
// splitters before them.
func (s *splitters) addNode(keys []string, from, below int) uint16 {
	id := len(s.nodes)
	first := keys[0]
	last := strings.TrimRight(keys[len(keys)-1], "\x00")
	s.nodes = append(s.nodes, splitNode{})
	node := splitNode{from: from, depth: from}
	for node.depth < len(last) && wordAt(first, node.depth)>>56 == uint64(last[node.depth]) {
		node.depth++
	}
	for at := from; at+8 <= node.depth; at += 8 {
		node.shared = append(node.shared, wordAt(last, at))
	}
	node.rest = wordAt(last[:min(len(last), node.depth)], from+8*len(node.shared))

	var words []uint64
	for start, end := 0, 0; start < len(keys); start = end {
		slot := splitSlot{word: wordAt(keys[start], node.depth), below: uint16(below + start)}
		for end < len(keys) && wordAt(keys[end], node.depth) == slot.word {
			end++
		}
		if end-start > 1 && end-start < len(keys) {
			slot.child = s.addNode(keys[start:end], node.depth+8, below+start)
		}
		words, node.slots = append(words, slot.word), append(node.slots, slot)
	}
	node.tree = simd.NewTree(words)
	node.slots = append(node.slots, splitSlot{below: uint16(below + len(keys))})
	s.nodes[id] = node
	return uint16(id)
}
