package aggregate

import "math/bits"

// mostKeys fills a third of an index of 4,096 places.
const mostKeys = 1365

// keySet numbers up to [mostKeys] keys, as they first come.
type keySet struct {
	keys  []int64
	index []uint16 // by hash: a key's number plus one, or 0
}

// number adds a key unless it is known.
func (s *keySet) number(key int64) (number int, isNew bool) {
	if 3*len(s.keys) >= len(s.index) {
		s.grow()
	}
	at := s.find(key)
	isNew = s.index[at] == 0
	if isNew {
		s.keys = append(s.keys, key)
		s.index[at] = uint16(len(s.keys))
	}
	return int(s.index[at]) - 1, isNew
}

// lookUp returns a key's number, or -1.
func (s *keySet) lookUp(key int64) int {
	if s.index == nil {
		return -1
	}
	return int(s.index[s.find(key)]) - 1
}

// find returns the place in the index that has a key, or is free for it.
func (s *keySet) find(key int64) int {
	high, low := bits.Mul64(uint64(key), goldenRatio)
	mask := len(s.index) - 1
	at := int((high^low)*goldenRatio>>48) & mask
	for s.index[at] != 0 && s.keys[s.index[at]-1] != key {
		at = (at + 1) & mask
	}
	return at
}

func (s *keySet) grow() {
	s.index = make([]uint16, max(16, 4*len(s.index)))
	s.keys = append(make([]int64, 0, len(s.index)/3+1), s.keys...)
	for number, key := range s.keys {
		s.index[s.find(key)] = uint16(number + 1)
	}
}

func (s *keySet) clear() {
	s.keys = s.keys[:0]
	clear(s.index)
}

func (s *keySet) bytes() int { return 8*cap(s.keys) + 2*len(s.index) }
