package simd

import "math/bits"

// Quoting is what [FindUnquoted] has seen of quotes so far. It starts as the zero value.
type Quoting struct {
	// Irregular is not 0 if a quote is anywhere but around a whole cell or doubled within one, or if quotes hold a line break.
	Irregular uint64
	// Doubled is not 0 if two quotes stand for one.
	Doubled uint64

	inside  uint64 // all ones within quotes
	midCell uint64 // 1 unless the next byte starts a cell
	closed  uint64 // 1 if the last byte was a closing quote
}

// FindUnquoted is [Find] for line feeds, delimiters and returns that are outside quotes. The census counts the first two.
//
// It takes 64 bytes at a time as bitmaps, as simdjson does: a byte is within quotes if an odd number come before it.
func FindUnquoted(data []byte, delimiter, quote byte, base uint32, positions []uint32, census *Census, q *Quoting) (searched int) {
	set := Set{'\n', delimiter, quote, '\r'}
	if hasAVX2 {
		found := census.Found
		searched = findUnquotedAVX2(data[:len(data)&^63], &set, base, positions, census, q)
		positions = positions[census.Found-found:]
	}
	return searched + findUnquoted(data[searched:], set, base+uint32(searched), positions, census, q)
}

func findUnquoted(data []byte, set Set, base uint32, positions []uint32, census *Census, q *Quoting) int {
	found, at := 0, 0
	for ; at < len(data) && len(positions)-found >= FindSlack; at += 64 {
		var feeds, delimiters, quotes, returns, there uint64
		for i := 0; i < 64 && at+i < len(data); i += 8 {
			word, present := firstWord(data[at+i:])
			feeds |= packBits(matches(word, set[0])) << i
			delimiters |= packBits(matches(word, set[1])&present) << i
			quotes |= packBits(matches(word, set[2])&present) << i
			returns |= packBits(matches(word, set[3])) << i
			there |= packBits(present) << i
			census.High = census.High || word&highBits != 0
		}
		inside := quotes
		for shift := 1; shift < 64; shift *= 2 {
			inside ^= inside << shift
		}
		inside ^= q.inside
		ends := (feeds | delimiters | returns) &^ inside
		opening := quotes & inside
		closing := quotes &^ inside
		midCell, afterClosing := ^ends<<1|q.midCell, closing<<1|q.closed
		q.Irregular |= (feeds|returns)&inside | opening&midCell&^afterClosing | afterClosing&there&^(ends|quotes)
		q.Doubled |= opening & afterClosing
		q.inside = -(inside >> 63)
		q.midCell = ^ends >> 63
		q.closed = closing >> 63
		census.First += bits.OnesCount64(feeds & ends)
		census.Second += bits.OnesCount64(delimiters & ends)
		for ; ends != 0; ends &= ends - 1 {
			positions[found] = base + uint32(at+bits.TrailingZeros64(ends))
			found++
		}
	}
	census.Found += found
	return min(at, len(data))
}
