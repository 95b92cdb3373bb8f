//go:build unix

package simd

import (
	"bytes"
	"os"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestStringsAtTheEdgesOfMappedMemory(t *testing.T) {
	size := os.Getpagesize()
	mapped, err := unix.Mmap(-1, 0, 4*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(mapped)) }()
	pages := mapped[size : 3*size]
	require.NoError(t, unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE))
	copy(pages, bytes.Repeat([]byte("123456789"), size))
	for length := range 140 {
		for _, start := range []int{0, size - length, size - length/2, size - 1, 2*size - length, 2*size - length - 9} {
			data := pages[start : start+length]
			values, copies := []string{unsafe.String(unsafe.SliceData(data), len(data))}, []string{string(data)}

			var counts Counts
			Find(data, Set{'9', '1', '1', '1', '1'}, 0, make([]uint32, 300), &counts)
			require.Equal(t, bytes.Count(data, []byte("9")), counts.First)
			require.Equal(t, !bytes.Contains(data, []byte("9")), IndexAny(values, Set{'9'}) == 1)

			unequal := []byte{1, 1}
			MarkUnequal(unequal, append(values, copies...), append(copies, values...))
			require.Equal(t, []byte{0, 0}, unequal)

			got, twin := []uint64{1}, []uint64{1}
			MixStrings(got, values, 7)
			mixStrings(twin, copies, 7)
			require.Equal(t, twin, got)

			if number := []int64{0}; ParseDigits(number, values) == 1 || length > 0 && length <= 16 {
				require.Equal(t, copies[0], strconv.FormatInt(number[0], 10))
			}

			units, scales := []int64{0}, []int8{0}
			ParseNumerals(units, scales, values)
			if length > 0 && length <= 16 {
				require.Equal(t, copies[0], strconv.FormatInt(units[0], 10))
			}

			part, _ := NewPart(values, "|")
			line, _ := Join(nil, []Part{part}, 0, 1, 1)
			require.Equal(t, copies[0]+"|", string(line))

			for _, sought := range []string{"9", "912", "13", "12345678912345678912"} {
				marks := []int64{7}
				MarkContaining(marks, values, sought)
				require.Equal(t, bytes.Contains(data, []byte(sought)), marks[0] == 1)
			}

			out := make([]byte, length+1)
			Scatter(out, []uint32{0}, values, '|', 1)
			require.Equal(t, copies[0]+"|", string(out))
		}
	}
}
