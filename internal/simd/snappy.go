package simd

// SnappyPadding is the capacity that [DecodeSnappy] needs past the end of both its slices. It may write to that of dst.
const SnappyPadding = 128

// DecodeSnappy fills dst exactly from the elements of a Snappy block, which follow its size. It reports false if
// it could not, which leaves the block, and any message, to the library's decoder.
//
// That one branches on each element, and in a column of numbers those are a few bytes long and mispredicted. This
// one moves 16 bytes for any short element, by tables. To find the next element takes a load, which would set the
// pace, so vector instructions first work out, for every byte, how long two elements would be if one started there.
func DecodeSnappy(dst, elements []byte) bool {
	return hasAVX2 && cap(dst)-len(dst) >= SnappyPadding && cap(elements)-len(elements) >= SnappyPadding && decodeSnappyAVX2(dst, elements, snappyTags)
}

// snappyTables describes each first byte of an element.
type snappyTables struct {
	// A short copy's offset is the next bytes under mask, plus high. That is 0 for an element that is not short.
	mask, high [256]uint32
	length     [256]byte
	// repeats is, for each offset under 16, the bytes that a copy takes in turn.
	repeats [16][64]byte
}

var snappyTags = func() *snappyTables {
	const literal, nearCopy, farCopy, short = 0, 1, 2, 16
	t := new(snappyTables)
	for tag := range 256 {
		length := tag>>2 + 1
		switch kind := tag & 3; {
		case kind == literal && length < short:
			t.high[tag] = short
		case kind == nearCopy:
			length = tag>>2&7 + 4
			t.mask[tag] = 0xFF
			t.high[tag] = uint32(tag >> 5 << 8)
		case kind == farCopy && length <= short:
			t.mask[tag] = 0xFFFF
		}
		t.length[tag] = byte(length)
	}
	for offset := 1; offset < short; offset++ {
		for i := range t.repeats[offset] {
			t.repeats[offset][i] = byte(i % offset)
		}
	}
	return t
}()
