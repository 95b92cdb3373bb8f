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

// FindUnquoted is [Find] for line feeds, delimiters and returns that are outside quotes. It counts the first two.
//
// It takes 64 bytes at a time as bitmaps, as simdjson does: a byte is within quotes if an odd number come before it.
func FindUnquoted(data []byte, delimiter, quote byte, base uint32, positions []uint32, counts *Counts, q *Quoting) (searched int) {
	set := Set{'\n', delimiter, quote, '\r'}
	if hasAVX2 {
		found := counts.Found
		searched = findUnquotedAVX2(data[:len(data)&^63], &set, base, positions, counts, q)
		positions = positions[counts.Found-found:]
	}
	return searched + findUnquoted(data[searched:], set, base+uint32(searched), positions, counts, q)
}

func findUnquoted(data []byte, set Set, base uint32, positions []uint32, counts *Counts, q *Quoting) int {
	found, at := 0, 0
	var feedsAndQuotes, delimitersAndQuotes, returns byteMarks // two passes tell three bytes apart
	for ; at < len(data) && len(positions)-found >= FindSlack; at += 64 {
		i := at % chunkBytes / 64
		if i == 0 {
			chunk := data[at:min(at+chunkBytes, len(data))]
			clear(feedsAndQuotes[:])
			clear(delimitersAndQuotes[:])
			clear(returns[:])
			feedsAndQuotes.add(chunk, set[0], set[2])
			delimitersAndQuotes.add(chunk, set[1], set[2])
			returns.addRare(chunk, set[3])
		}
		quotes := feedsAndQuotes[i] & delimitersAndQuotes[i]
		feeds, delimiters := feedsAndQuotes[i]&^quotes, delimitersAndQuotes[i]&^quotes
		if set[1] == set[2] { // as a guess of the delimiter may
			delimiters = quotes
		}
		ends := q.cellEnds(feeds|returns[i], delimiters, quotes, 1<<min(len(data)-at, 64)-1)
		counts.First += bits.OnesCount64(feeds & ends)
		counts.Second += bits.OnesCount64(delimiters & ends)
		found += listMarks((*[FindSlack]uint32)(positions[found:]), ends, base+uint32(at))
	}
	at = min(at, len(data))
	counts.Found += found
	counts.High = counts.High || hasHighBit(data[:at])
	return at
}

// cellEnds takes the bitmaps of the next 64 bytes, or of those present, and returns the separators that are outside quotes.
//
//	text    a,"b,c",d
//	quotes  001000100
//	inside  001111000  the running XOR of quotes
//	ends    010000010
func (q *Quoting) cellEnds(lineBreaks, delimiters, quotes, present uint64) uint64 {
	inside := quotes
	for shift := 1; shift < 64; shift *= 2 {
		inside ^= inside << shift
	}
	inside ^= q.inside
	ends := (lineBreaks | delimiters) &^ inside
	opening, closing := quotes&inside, quotes&^inside
	midCell, afterClosing := ^ends<<1|q.midCell, closing<<1|q.closed
	q.Irregular |= lineBreaks&inside | opening&midCell&^afterClosing | afterClosing&present&^(ends|quotes)
	q.Doubled |= opening & afterClosing
	q.inside = -(inside >> 63)
	q.midCell = ^ends >> 63
	q.closed = closing >> 63
	return ends
}
