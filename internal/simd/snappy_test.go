package simd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/require"
)

// somePages returns the plain values of a few kinds of column.
func somePages(rows int) map[string][]byte {
	random, pages := rand.New(rand.NewPCG(1, uint64(rows))), map[string][]byte{}
	words := []string{"a ", "quick ", "regular ", "deposits ", "among the ", "-----------------------------------"}
	for i := range rows {
		pages["prices"] = binary.LittleEndian.AppendUint64(pages["prices"], random.Uint64N(10_000_000))
		pages["sorted"] = binary.LittleEndian.AppendUint64(pages["sorted"], uint64(i/4+random.IntN(2)))
		pages["noise"] = binary.LittleEndian.AppendUint64(pages["noise"], random.Uint64())
		pages["text"] = fmt.Append(pages["text"], words[random.IntN(len(words))], words[random.IntN(3)], random.IntN(50))
	}
	return pages
}

// checkSnappy compares a block's decoding with the library's, and reports whether there was one.
func checkSnappy(t *testing.T, block []byte) bool {
	size, head := binary.Uvarint(block)
	if head <= 0 || size > 1<<20 {
		return false
	}
	room := bytes.Repeat([]byte{0xAA}, int(size)+2*SnappyPadding)
	decoded := DecodeSnappy(room[:size:size+SnappyPadding], slices.Grow(slices.Clone(block[head:]), SnappyPadding))
	require.Equal(t, SnappyPadding, bytes.Count(room[size+SnappyPadding:], []byte{0xAA}))
	want, err := s2.Decode(nil, block)
	if decoded && head <= 5 {
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, room[:size]))
	}
	return decoded
}

func TestDecodeSnappy(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	for _, rows := range []int{1, 2, 7, 100, 450, 5000} {
		for name, page := range somePages(rows) {
			block := s2.EncodeSnappyBetter(nil, page[:min(len(page), 1<<16)])
			require.Equal(t, hasAVX2, checkSnappy(t, block), "%d rows of %s", rows, name)
			for range 100 {
				damaged := slices.Clone(block[:len(block)-random.IntN(2)])
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
				checkSnappy(t, damaged)
			}
		}
	}
}

func TestDecodeSnappyTakesOffsetsOfFourBytes(t *testing.T) {
	for name, page := range somePages(20_000) {
		require.Equal(t, hasAVX2, checkSnappy(t, s2.EncodeSnappy(nil, slices.Concat(page, page))), name)
	}
	require.False(t, checkSnappy(t, []byte("\x05\x00a\x0f\xff\xff\xff\xff")))
}

func FuzzDecodeSnappy(f *testing.F) {
	for _, page := range somePages(40) {
		f.Add(s2.EncodeSnappy(nil, page))
	}
	f.Fuzz(func(t *testing.T, block []byte) { checkSnappy(t, block) })
}

func BenchmarkDecodeSnappy(b *testing.B) {
	for name, page := range somePages(120_000) {
		// As the reference encoder does, each 64 KiB is compressed alone.
		block := binary.AppendUvarint(nil, uint64(len(page)))
		head := len(block)
		for part := range slices.Chunk(page, 1<<16) {
			packed := s2.EncodeSnappyBetter(nil, part)
			_, size := binary.Uvarint(packed)
			block = append(block, packed[size:]...)
		}
		block, page = slices.Grow(block, SnappyPadding), slices.Grow(page, SnappyPadding)
		b.Run(name+"/here", func(b *testing.B) {
			for b.SetBytes(int64(len(page))); b.Loop(); {
				require.Equal(b, hasAVX2, DecodeSnappy(page, block[head:]))
			}
		})
		b.Run(name+"/library", func(b *testing.B) {
			for b.SetBytes(int64(len(page))); b.Loop(); {
				_, err := s2.Decode(page, block)
				require.NoError(b, err)
			}
		})
	}
}
