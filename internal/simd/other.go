//go:build !amd64 || purego

package simd

const enabled = false

// These are never called. They let simd.go compile on every processor.
var (
	findAVX512        func([]byte, *Set, uint32, []uint32, *Census) int
	indexAnyAVX512    func([]string, *Set, uint64) int
	spreadAVX512      func([]byte, []uint32, []string, byte, uint32) bool
	dealAVX512        func([][]byte, []uint16, []string) int
	parseDigitsAVX512 func([]int64, []string) int
	markUnequalAVX512 func(_ []byte, _, _ []string)
	mixStringsAVX512  func([]uint64, []string, uint64)
	countBelowAVX512  func(_ []uint16, _, _ []uint64, _ int)
	sortFewAVX512     func(_, _ []uint64)
	differingAVX512   func([]byte, []uint64, uint64) (uint64, bool)
	refillAVX512      func(_ []byte, _ []uint64, _, _ uint64) (uint64, bool)
)
