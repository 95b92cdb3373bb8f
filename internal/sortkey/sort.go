package sortkey

import (
	"math/bits"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// SortSlack is the number of bytes that must follow the last key in a buffer that is sorted.
const SortSlack = 2 * simd.Window

// Sorter orders keys that lie in one buffer. Its memory is reused from call to call.
//
// It sorts integers, never rows. An entry has a key's offset in its low bits, and above them a few
// bytes of the key: the first on which the keys being sorted do not all agree. So a shared prefix, a
// type tag or the high bytes of a timestamp cost one vector comparison and take no room. The entries
// get an MSD radix sort, and each run that ties on its bytes is refilled with later ones and sorted again.
// If an entry had room for two bytes, the keys /a/x/2, /b/x/1 and /a/x/1 would give the entries a2, b1 and a1.
//
// No key may start with another, and so none are equal. That is why their lengths are never needed:
// two keys differ before either ends, and whatever is read past that point cannot change their order.
type Sorter struct {
	data    []byte
	mask    uint64
	width   int // whole key bytes in an entry
	entries []uint64
	spare   []uint64
	ties    []tie
}

// tie is a run of entries whose keys agree on their first depth bytes.
type tie struct{ start, end, depth uint32 }

// Sort orders the offsets in keys by the bytes of data at them.
func (s *Sorter) Sort(data []byte, keys []uint32) {
	if len(keys) < 2 {
		return
	}
	offsetBits := bits.Len(uint(len(data)))
	s.data = data
	s.mask = 1<<offsetBits - 1
	s.width = (64 - offsetBits) / 8
	s.entries, s.spare = vector.Resized(s.entries, len(keys)), vector.Resized(s.spare, len(keys))
	for i, key := range keys {
		s.entries[i] = uint64(key)
	}
	for s.ties = append(s.ties[:0], tie{end: uint32(len(keys))}); len(s.ties) > 0; {
		next := s.ties[len(s.ties)-1]
		s.ties = s.ties[:len(s.ties)-1]
		s.untie(next)
	}
	for i, entry := range s.entries {
		keys[i] = uint32(entry & s.mask)
	}
}

func (s *Sorter) untie(run tie) {
	entries, depth := s.entries[run.start:run.end], run.depth
	places := simd.Differing(s.data[depth:], entries, s.mask)
	for places == 0 {
		depth += simd.Window
		places = simd.Differing(s.data[depth:], entries, s.mask)
	}
	differing := simd.Refill(s.data[depth:], entries, s.mask, places)
	if len(entries) <= simd.FewKeys {
		simd.SortFew(entries, entries)
	} else {
		s.radix(entries, s.spare[run.start:run.end], differing)
	}

	for range s.width {
		places &= places - 1
	}
	depth += uint32(bits.TrailingZeros64(places))
	mask := s.mask
	for i := 1; i < len(entries); i++ {
		if first := entries[i-1]; entries[i]^first <= mask {
			start := i - 1
			for i < len(entries) && entries[i]^first <= mask {
				i++
			}
			s.ties = append(s.ties, tie{run.start + uint32(start), run.start + uint32(i), depth})
		}
	}
}

// radix sorts entries by their bits outside the mask, starting at the highest of those that differ.
func (s *Sorter) radix(entries, spare []uint64, differing uint64) {
	const mostBits = 11
	var table [1 << mostBits]uint32
	// About one bucket for every eight entries, and none for bits of the offset.
	top := bits.Len64(differing)
	digitBits := min(mostBits, bits.Len(uint(len(entries)))-2, top-bits.Len64(s.mask))
	shift, digit := uint(top-digitBits)&63, uint64(1)<<digitBits-1
	ends := table[:digit+1]
	for _, entry := range entries {
		ends[entry>>shift&digit]++
	}
	var total uint32
	for i, count := range ends {
		ends[i], total = total, total+count
	}
	for _, entry := range entries {
		end := &ends[entry>>shift&digit]
		spare[*end] = entry
		*end++
	}

	// Small buckets are gathered, and sorted together on their way back.
	const gathered = 16
	var pending, start uint32
	for _, end := range ends {
		if end-pending > gathered && start > pending {
			simd.SortFew(entries[pending:], spare[pending:start])
			pending = start
		}
		if end-start > simd.FewKeys {
			bucket := entries[start:end]
			var differing uint64
			for i, entry := range spare[start:end] {
				bucket[i] = entry
				differing |= entry ^ spare[start]
			}
			if differing > s.mask {
				s.radix(bucket, spare[start:end], differing)
			}
			pending = end
		}
		start = end
	}
	simd.SortFew(entries[pending:], spare[pending:])
}
