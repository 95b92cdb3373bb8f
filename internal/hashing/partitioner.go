package hashing

import "github.com/pql/pql/internal/vector"

// Partitioner assigns keys to partitions by their hash, which is not that of any table.
type Partitioner struct {
	hasher
	shift uint
}

// NewPartitioner returns one whose partitions have numbers of so many bits.
func NewPartitioner(bits int) Partitioner {
	return Partitioner{newHasher(), uint(64 - bits)}
}

// Assign returns the partition of each of n rows, reusing dst.
func (r Partitioner) Assign(p *Probe, dst []uint16, keys []*vector.Vector, n int) []uint16 {
	dst = vector.Resized(dst, n)
	for i, hash := range r.hash(p, keys, n)[:len(dst)] {
		dst[i] = uint16(hash * goldenRatio >> r.shift)
	}
	return dst
}
