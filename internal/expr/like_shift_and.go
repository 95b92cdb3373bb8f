package expr

import "unicode/utf8"

// shiftAnd finds a part of a LIKE pattern by the Shift-And algorithm. Bit i of its state says whether the text so far
// ends with the part's first i+1 characters, so a character of the text costs one step for 64 of the part.
// For a_c in aabc the states are 001, 011, 010 and 100, whose bit 2 is a match.
type shiftAnd struct {
	length      int
	underscores []uint64
	// places has only the words in which a character occurs, so that memory does not grow with the alphabet.
	places      map[rune][]maskWord
	state, next []uint64
}

type maskWord struct {
	index int
	bits  uint64
}

func newShiftAnd(part likePart) *shiftAnd {
	words := (part.length() + 63) / 64
	s := &shiftAnd{underscores: make([]uint64, words), places: map[rune][]maskWord{}, state: make([]uint64, words), next: make([]uint64, words)}
	for i, text := range part {
		if i > 0 {
			s.underscores[s.length/64] |= 1 << (s.length % 64)
			s.length++
		}
		for _, r := range text {
			mask := s.places[r]
			if len(mask) == 0 || mask[len(mask)-1].index != s.length/64 {
				mask = append(mask, maskWord{index: s.length / 64})
			}
			mask[len(mask)-1].bits |= 1 << (s.length % 64)
			s.places[r] = mask
			s.length++
		}
	}
	return s
}

// cutFirst is [likePart.cutFirst].
func (s *shiftAnd) cutFirst(text string) (rest string, ok bool) {
	if len(text) < s.length {
		return "", false
	}
	state, next := s.state, s.next[:len(s.state)]
	underscores := s.underscores[:len(state)]
	clear(state)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		carry := uint64(1)
		for i, word := range state {
			state[i] = word<<1 | carry
			next[i] = state[i] & underscores[i]
			carry = word >> 63
		}
		for _, mask := range s.places[r] {
			next[mask.index] |= state[mask.index] & mask.bits
		}
		state, next = next, state
		if state[len(state)-1]>>((s.length-1)%64) != 0 {
			return text, true
		}
	}
	return "", false
}
