//go:build !amd64 || purego

package simd

var hasAVX2, hasAVX512 bool

// These are never called. They let simd.go compile on every processor.
var (
	findAVX2, findAVX512               func([]byte, *Set, uint32, []uint32, *Census) int
	indexAnyAVX2, indexAnyAVX512       func([]string, *Set, uint64) int
	spreadAVX2, spreadAVX512           func([]byte, []uint32, []string, byte, uint32) bool
	dealAVX2, dealAVX512               func([][]byte, []uint16, []string) int
	parseDigitsAVX2, parseDigitsAVX512 func([]int64, []string) int
	markUnequalAVX2, markUnequalAVX512 func(_ []byte, _, _ []string)
	mixStringsAVX2, mixStringsAVX512   func([]uint64, []string, uint64)
	countBelowAVX2, countBelowAVX512   func(_ []uint16, _, _ []uint64, _ int)
	sortFewAVX2, sortFewAVX512         func(_, _ []uint64)
	differingAVX2, differingAVX512     func([]byte, []uint64, uint64) (uint64, bool)
	refillAVX2, refillAVX512           func(_ []byte, _ []uint64, _, _ uint64) (uint64, bool)
)
