//go:build amd64 && !purego

package simd

import "golang.org/x/sys/cpu"

var enabled = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512DQ &&
	cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 && cpu.X86.HasBMI2

//go:noescape
func findAVX512(data []byte, set *Set, base uint32, positions []uint32, census *Census) int

//go:noescape
func indexAnyAVX512(values []string, set *Set, bound uint64) int

//go:noescape
func spreadAVX512(dst []byte, at []uint32, values []string, end byte, gap uint32) bool

//go:noescape
func dealAVX512(tails [][]byte, to []uint16, rows []string) int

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
func refillAVX512(data []byte, entries []uint64, mask, picks uint64) (bits uint64, ok bool)

//go:noescape
func countBelowAVX512(counts []uint16, values, nodes []uint64, levels int)
