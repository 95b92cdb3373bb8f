package simd

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Each test checks all the assembly that the processor can run against its
// portable twin, and the twin against the obvious loop where it is not one itself.

func TestMain(m *testing.M) {
	status := m.Run()
	if hasAVX512 {
		hasAVX512 = false
		status = max(status, m.Run())
	}
	os.Exit(status)
}

var (
	someByte  = rapid.SampledFrom([]byte("aaaaaaab,\n\"\x00\x01\xc3"))
	someBytes = rapid.Custom(func(t *rapid.T) []byte {
		n := rapid.IntRange(0, 200).Draw(t, "length")
		return rapid.SliceOfN(someByte, n, n).Draw(t, "bytes")
	})
	someStrings = rapid.SliceOf(rapid.Map(someBytes, func(b []byte) string { return string(b) }))
	someSet     = rapid.SampledFrom([]Set{{',', '\n', '\r', '"', '"'}, {0, 1, 0, 0, 0}, {'a', 'b', ',', '\n', 0xc3}, {'x', 'y', 'x', 'x', 'b'}, {'"', '\\', '"', '"', '"'}})
)

func TestFind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, set := someBytes.Draw(t, "data"), someSet.Draw(t, "set")
		data = append(bytes.Repeat([]byte("a,cd"), rapid.SampledFrom([]int{0, 0, 500, 1100}).Draw(t, "lead")), data...)
		room := rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(0, 4000)).Draw(t, "room")
		got, twin := make([]uint32, room), make([]uint32, room)
		var counts, twinCounts Counts
		searched := Find(data, set, 7, got, &counts)
		require.Equal(t, find(data, set, 7, twin, &twinCounts), searched)
		require.Equal(t, twinCounts, counts)
		want := []uint32{}
		for i, c := range data[:searched] {
			if slices.Contains(set[:], c) {
				want = append(want, uint32(i+7))
			}
		}
		require.Equal(t, want, got[:counts.Found])
		require.Equal(t, want, twin[:counts.Found])
		require.Equal(t, slices.ContainsFunc(data[:searched], func(c byte) bool { return c > 127 }), counts.High)
		require.Equal(t, bytes.Count(data[:searched], set[1:2]), counts.Second)
		require.True(t, searched == len(data) || room-counts.Found < FindSlack)
	})
}

func TestFindUnquoted(t *testing.T) {
	regular := regexp.MustCompile(`^((?:[^",\r\n]*|"(?:[^"\r\n]|"")*")[,\r\n])*([^",\r\n]*|"(?:[^"\r\n]|"")*"?)$`)
	cell := rapid.SampledFrom([]string{"", "a", "é", "abcdefghijklm", `""`, `"a,b"`, `","`, `"a""b"`, `""""`})
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Repeat([]byte(`"a,b",c,`), rapid.SampledFrom([]int{0, 0, 250}).Draw(t, "lead"))
		for range rapid.IntRange(0, 100).Draw(t, "cells") {
			data = append(append(data, cell.Draw(t, "cell")...), rapid.SampledFrom([]byte(",,\n\r")).Draw(t, "end"))
		}
		data = slices.Insert(data, rapid.IntRange(0, len(data)).Draw(t, "at"), someByte.Draw(t, "byte"))
		data = data[:rapid.IntRange(len(data)/2, len(data)).Draw(t, "size")]
		want, inside := []uint32{}, false
		for i, c := range data {
			inside = inside != (c == '"')
			if !inside && strings.Contains(",\r\n", string(c)) {
				want = append(want, uint32(i))
			}
		}
		got, twin := make([]uint32, len(data)+2*FindSlack), make([]uint32, len(data)+FindSlack)
		var counts, twinCounts Counts
		var q, twinQ Quoting
		for at := 0; at < len(data); {
			at += FindUnquoted(data[at:], ',', '"', uint32(at), got[counts.Found:][:FindSlack+9], &counts, &q)
		}
		require.Equal(t, len(data), findUnquoted(data, Set{'\n', ',', '"', '\r'}, 0, twin, &twinCounts, &twinQ))
		require.Equal(t, twinCounts, counts)
		require.Equal(t, twinQ, q)
		require.Equal(t, want, got[:counts.Found])
		require.Equal(t, want, twin[:counts.Found])
		require.Equal(t, regular.Match(data), q.Irregular == 0)
	})
}

func TestParseNumerals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.StringMatching(`-?[0-9]{0,9}\.?[0-9]{0,9}|[-.0-9/:]{0,18}|[-.01]{0,4}`)).Draw(t, "values")
		got, twin := make([]int64, len(values)), make([]int64, len(values))
		scales, twinScales := make([]int8, len(values)), make([]int8, len(values))
		ParseNumerals(got, scales, values)
		parseNumerals(twin, twinScales, values)
		require.Equal(t, twinScales, scales)
		require.Equal(t, twin, got)
	})
}

func TestIndexAny(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := someStrings.Draw(t, "values")
		for i := range rapid.IntRange(0, 5).Draw(t, "lone") { // one byte among others that are in no set
			value := bytes.Repeat([]byte("é\x7f"), 15)[:rapid.IntRange(1, 45).Draw(t, "length")]
			value[rapid.IntRange(0, len(value)-1).Draw(t, "at")] = someByte.Draw(t, "byte")
			values = slices.Insert(values, i, string(value))
		}
		set := someSet.Draw(t, "set")
		bound := rapid.SampledFrom([]byte{0, 1, ' ', 'b'}).Draw(t, "bound")
		want := slices.IndexFunc(append(values, string(set[:])), func(s string) bool {
			return slices.ContainsFunc([]byte(s), func(c byte) bool { return c < bound || slices.Contains(set[:], c) })
		})
		require.Equal(t, want, IndexAnyOrBelow(values, set, bound))
		require.Equal(t, want, indexAny(values, set, bound))
	})
}

func TestScatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := someStrings.Draw(t, "values")
		at, size := make([]uint32, len(values)), 0
		for i, value := range values {
			at[i] = uint32(size)
			size += len(value) + 2
		}
		got := make([]byte, size)
		twin := make([]byte, size)
		twinAt := slices.Clone(at)
		Scatter(got, at, values, '|', 1)
		scatter(twin, twinAt, values, '|', 1)
		require.Equal(t, twin, got)
		require.Equal(t, twinAt, at)
	})
	require.Panics(t, func() { Scatter(make([]byte, 3), []uint32{0}, []string{"abc"}, 0, 0) })
}

func TestPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := someStrings.Draw(t, "rows")
		to := rapid.SliceOfN(rapid.Uint16Max(1), len(rows), len(rows)).Draw(t, "to")
		tails := func() [][]byte { return [][]byte{make([]byte, 0, 300), make([]byte, 0, 900)} }
		got, twin := tails(), tails()
		require.Equal(t, partition(twin, to, rows), Partition(got, to, rows))
		require.Equal(t, twin, got)
	})
}

func TestParseDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.StringMatching(`[1-9][0-9]{0,15}|0|[0-9/:é]{0,18}`)).Draw(t, "values")
		got, twin := make([]int64, len(values)), make([]int64, len(values))
		n := ParseDigits(got, values)
		require.Equal(t, parseDigits(twin, values), n)
		if n < len(values) {
			require.NotRegexp(t, `^([1-9][0-9]{0,15}|0)$`, values[n])
		}
		for i := range n {
			require.Equal(t, values[i], strconv.FormatInt(got[i], 10))
		}
		require.Equal(t, twin, got)
	})
}

func TestMarkUnequal(t *testing.T) {
	long := strings.Repeat("x", 130)
	text := rapid.SampledFrom([]string{"", "a", "b", "ab", long, long + "a", long + "b", "y" + long})
	rapid.Check(t, func(t *rapid.T) {
		a := rapid.SliceOf(text).Draw(t, "a")
		b := rapid.SliceOfN(text, len(a), len(a)).Draw(t, "b")
		got, twin := make([]byte, len(a)), make([]byte, len(a))
		MarkUnequal(got, a, b)
		markUnequal(twin, a, b)
		require.Equal(t, twin, got)
	})
}

func TestMixStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := someStrings.Draw(t, "values")
		got := rapid.SliceOfN(rapid.Uint64(), len(values), len(values)).Draw(t, "hashes")
		twin, secret := slices.Clone(got), rapid.Uint64().Draw(t, "secret")
		MixStrings(got, values, secret)
		mixStrings(twin, values, secret)
		require.Equal(t, twin, got)
	})
}

func TestSortFew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, FewKeys).Draw(t, "n")
		keys := rapid.SliceOfNDistinct(rapid.Uint64(), n, n, rapid.ID).Draw(t, "keys")
		want, twin := slices.Sorted(slices.Values(keys)), slices.Clone(keys)
		sortFew(twin, twin)
		require.True(t, slices.Equal(want, twin))
		SortFew(keys, keys)
		require.True(t, slices.Equal(want, keys))
	})
}

func TestDifferingAndRefill(t *testing.T) {
	const mask = 0xFFF
	rapid.Check(t, func(t *rapid.T) {
		data := append(someBytes.Draw(t, "data"), make([]byte, Window)...)
		entries := rapid.SliceOfN(rapid.Uint64Max(uint64(len(data)-Window)), 1, 5).Draw(t, "entries")
		var want uint64
		for i := range entries {
			for place := range uint64(Window) {
				if data[entries[i]+place] != data[entries[0]&mask+place] {
					want |= 1 << place
				}
			}
			entries[i] |= 0xABC << 40
		}
		require.Equal(t, want, Differing(data, entries, mask))
		require.Equal(t, want, differing(data, entries, mask))

		places, twin := rapid.Uint64().Draw(t, "places"), slices.Clone(entries)
		require.Equal(t, refill(data, twin, mask, places), Refill(data, entries, mask, places))
		require.Equal(t, twin, entries)
	})
	require.Panics(t, func() { Differing(make([]byte, Window), []uint64{0, 1}, mask) })
	require.Panics(t, func() { Refill(make([]byte, Window-1), []uint64{0}, mask, 1) })
}

func TestCountBelow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := make([]uint64, rapid.SampledFrom([]int{0, 1, 15, 16, 255, 256, MaxTreeKeys}).Draw(t, "keys"))
		for i := range keys {
			keys[i] = uint64(3 * i)
		}
		values := rapid.SliceOf(rapid.OneOf(rapid.Uint64Max(uint64(3*len(keys))), rapid.Uint64())).Draw(t, "values")
		tree := NewTree(keys)
		got := make([]uint16, len(values))
		twin := make([]uint16, len(values))
		tree.CountBelow(got, values)
		countBelow(twin, values, tree.nodes, tree.levels)
		for i, value := range values {
			want, _ := slices.BinarySearch(keys, value)
			require.EqualValues(t, want, got[i])
		}
		require.Equal(t, twin, got)
	})
}
