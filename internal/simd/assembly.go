//go:build amd64 && !purego

package simd

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
)

// bitPlaces lists the places of each byte's set bits, for findAVX2 and compressAVX2.
var bitPlaces [256][8]byte

// bitRanks has, for each bit of each byte, how many set bits lie below it, or -1 if it is clear.
var bitRanks [256][8]int8

func init() {
	for b := range bitPlaces {
		for i := range bitRanks[b] {
			bitRanks[b][i] = int8(bits.OnesCount8(uint8(b)&(1<<i-1))) | int8(b>>i&1-1)
		}
		for i, left := 0, uint8(b); left != 0; i, left = i+1, left&(left-1) {
			bitPlaces[b][i] = byte(bits.TrailingZeros8(left))
		}
	}
}

//go:noescape
func findAVX512(data []byte, set *Set, base uint32, positions []uint32, counts *Counts) int

//go:noescape
func indexAnyAVX512(values []string, set *Set, bound uint64) int

//go:noescape
func scatterAVX512(dst []byte, at []uint32, values []string, end byte, gap uint32) bool

//go:noescape
func partitionAVX512(tails [][]byte, to []uint16, rows []string) int

//go:noescape
func parseDigitsAVX512(out []int64, values []string) int

//go:noescape
func markUnequalAVX512(unequal []byte, a, b []string)

//go:noescape
func mixStringsAVX512(hashes []uint64, values []string, secret uint64)

//go:noescape
func sortFewAVX512(dst, src []uint64)

//go:noescape
func differingAVX512(data []byte, entries []uint64, mask uint64) (bits uint64, ok bool)

//go:noescape
func refillAVX512(data []byte, entries []uint64, mask, places uint64) (bits uint64, ok bool)

//go:noescape
func countBelowAVX512(counts []uint16, values, nodes []uint64, levels int)

//go:noescape
func findAVX2(data []byte, set *Set, base uint32, positions []uint32, counts *Counts) int

//go:noescape
func indexAnyAVX2(values []string, set *Set, bound uint64) int

//go:noescape
func scatterAVX2(dst []byte, at []uint32, values []string, end byte, gap uint32) bool

//go:noescape
func partitionAVX2(tails [][]byte, to []uint16, rows []string) int

//go:noescape
func parseDigitsAVX2(out []int64, values []string) int

//go:noescape
func markUnequalAVX2(unequal []byte, a, b []string)

//go:noescape
func mixStringsAVX2(hashes []uint64, values []string, secret uint64)

//go:noescape
func sortFewAVX2(dst, src []uint64)

//go:noescape
func differingAVX2(data []byte, entries []uint64, mask uint64) (bits uint64, ok bool)

//go:noescape
func refillAVX2(data []byte, entries []uint64, mask, places uint64) (bits uint64, ok bool)

//go:noescape
func countBelowAVX2(counts []uint16, values, nodes []uint64, levels int)

//go:noescape
func withinAVX2(bitmap []byte, values []int64, least, most int64)

//go:noescape
func withinFloatsAVX2(bitmap []byte, values []float64, least, most float64)

//go:noescape
func compareAVX2(bitmap []byte, a, b []int64, below, equal int64)

//go:noescape
func withinShortsAVX2(bitmap []byte, values []int32, least, most int32)

//go:noescape
func membersAVX2(bitmap []byte, values []int64, set []uint64, least int64)

//go:noescape
func compressAVX2(dst, rows []int32, bitmap []byte) int

//go:noescape
func expandAVX2(dst, src []int32, bitmap []byte, filler int32) (done, taken int)

//go:noescape
func widenAVX2(dst []int64, values []int32)

//go:noescape
func extentAVX2(lanes *[2][4]int64, values []int64)

//go:noescape
func ranksBMI(ranks []int32, values []int64, set []uint64, before []int32, least int64)

//go:noescape
func decodeSnappyAVX2(dst, elements []byte, tables *snappyTables) bool

//go:noescape
func splitDoublesAVX2(highs, lows []int64, values []float64, constants *[3]float64) bool

//go:noescape
func joinAVX2(dst []byte, parts []Part, from, to, limit int) (size, next int)

//go:noescape
func markContainingAVX2(marks []int64, values []string, sought string)

//go:noescape
func findUnquotedAVX2(data []byte, set *Set, base uint32, positions []uint32, counts *Counts, q *Quoting) int

//go:noescape
func parseNumeralsAVX2(units []int64, scales []int8, values []string)

//go:noescape
func operateAVX2(lanes *[2][4]uint64, out, a, b []int64, operator byte)
