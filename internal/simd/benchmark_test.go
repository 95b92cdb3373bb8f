package simd

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkLoops times the portable twins under -tags purego, and else the assembly.
func BenchmarkLoops(b *testing.B) {
	const rows = 8192
	random := rand.New(rand.NewPCG(1, 2))
	var urls, numbers []string
	var text []byte
	var starts, keys []uint64
	var codes []int32
	for range rows {
		url := "http://www.example.com/" + strings.Repeat("a", random.IntN(20)) + strconv.Itoa(random.Int())
		number := strconv.Itoa(random.IntN(2_000_000))
		urls, numbers = append(urls, url), append(numbers, number)
		starts = append(starts, uint64(len(text)))
		text = fmt.Appendf(text, "%s,%s,\"paid\",2024-01-01\n", url, number)
		keys = append(keys, random.Uint64())
		codes = append(codes, random.Int32N(100))
	}
	text = append(text, make([]byte, Window)...)
	unquoted := []byte(strings.ReplaceAll(string(text), `"`, ""))
	set := Set{'\n', ',', '"', '\r', '\r'}
	positions := make([]uint32, len(text))
	longs := make([]int64, rows)
	words := make([]uint64, rows)
	kept := make([]int32, rows)
	bitmap := make([]byte, rows/8)
	WithinShorts(bitmap, codes, 0, 50)
	run := func(name string, loop func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				loop()
			}
		})
	}
	run("Find", func() { Find(unquoted, set, 0, positions, new(Counts)) })
	run("FindUnquoted", func() { FindUnquoted(text, ',', '"', 0, positions, new(Counts), new(Quoting)) })
	run("IndexAny", func() { IndexAny(urls, set) })
	run("ParseDigits", func() { ParseDigits(longs, numbers) })
	run("MixStrings", func() { MixStrings(words, urls, 7) })
	run("Differing", func() { Differing(text, starts, 1<<20-1) })
	run("Refill", func() { Refill(text, starts, 1<<20-1, 0xF0F0F0) })
	run("WithinShorts", func() { WithinShorts(bitmap, codes, 0, 50) })
	run("Compress", func() { Compress(kept, codes, bitmap) })
	run("SortFew", func() {
		for at := 0; at+16 <= rows; at += 16 {
			SortFew(words, keys[at:at+8+int(codes[at]%9)])
		}
	})
}
