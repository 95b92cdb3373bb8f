package simd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := someStrings.Draw(t, "cells")
		parts := make([]Part, rapid.IntRange(0, 3).Draw(t, "parts"))
		for i := range parts {
			parts[i], _ = NewPart(rapid.Permutation(cells).Draw(t, "column"), string(someBytes.Draw(t, "after")))
		}
		from, limit := rapid.IntRange(0, len(cells)).Draw(t, "from"), rapid.IntRange(0, 5000).Draw(t, "limit")
		room := rapid.IntRange(1, 1000).Draw(t, "room")
		buffer := make([]byte, room+100)
		got, next := Join(buffer[:1:room], parts, from, len(cells), limit)
		twin, twinNext := join([]byte{0}, parts, from, len(cells), limit)
		require.Equal(t, twin, got)
		require.Equal(t, twinNext, next)
		require.Equal(t, make([]byte, 100), buffer[room:])
	})
}

func TestMarkContaining(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := someStrings.Draw(t, "values")
		sought := string(rapid.SliceOfN(someByte, 0, 40).Draw(t, "sought"))
		values = append(values, sought, sought[len(sought)/2:], strings.Join(values, "")+sought)
		got, twin := make([]int64, len(values)), make([]int64, len(values))
		MarkContaining(got, values, sought)
		markContaining(twin, values, sought)
		require.Equal(t, twin, got)
	})
}
