//go:build !amd64 || purego

package simd

var hasAVX2, hasAVX512 bool

// These are never called. They let simd.go compile on every processor.
var (
	findAVX2, findAVX512               func([]byte, *Set, uint32, []uint32, *Counts) int
	indexAnyAVX2, indexAnyAVX512       func([]string, *Set, uint64) int
	scatterAVX2, scatterAVX512         func([]byte, []uint32, []string, byte, uint32) bool
	partitionAVX2, partitionAVX512     func([][]byte, []uint16, []string) int
	parseDigitsAVX2, parseDigitsAVX512 func([]int64, []string) int
	markUnequalAVX2, markUnequalAVX512 func(_ []byte, _, _ []string)
	mixStringsAVX2, mixStringsAVX512   func([]uint64, []string, uint64)
	countBelowAVX2, countBelowAVX512   func(_ []uint16, _, _ []uint64, _ int)
	sortFewAVX2, sortFewAVX512         func(_, _ []uint64)
	differingAVX2, differingAVX512     func([]byte, []uint64, uint64) (uint64, bool)
	refillAVX2, refillAVX512           func(_ []byte, _ []uint64, _, _ uint64) (uint64, bool)

	findUnquotedAVX2   func([]byte, *Set, uint32, []uint32, *Counts, *Quoting) int
	parseNumeralsAVX2  func(units []int64, scales []int8, values []string)
	joinAVX2           func(dst []byte, parts []Part, from, to, limit int) (size, next int)
	markContainingAVX2 func(marks []int64, values []string, sought string)

	withinAVX2       func(bitmap []byte, values []int64, least, most int64)
	withinFloatsAVX2 func(bitmap []byte, values []float64, least, most float64)
	compareAVX2      func(bitmap []byte, a, b []int64, below, equal int64)
	withinShortsAVX2 func(bitmap []byte, values []int32, least, most int32)
	membersAVX2      func(bitmap []byte, values []int64, set []uint64, least int64)
	compressAVX2     func(dst, rows []int32, bitmap []byte) int
	expandAVX2       func(dst, src []int32, bitmap []byte, filler int32) (done, taken int)
	widenAVX2        func(dst []int64, values []int32)
	extentAVX2       func(lanes *[2][4]int64, values []int64)
	decodeSnappyAVX2 func(dst, elements []byte, tables *snappyTables) bool
	splitDoublesAVX2 func(highs, lows []int64, values []float64, constants *[3]float64) bool
	operateAVX2      func(lanes *[2][4]uint64, out, a, b []int64, operator byte)
	ranksBMI         func(ranks []int32, values []int64, set []uint64, before []int32, least int64)
)
