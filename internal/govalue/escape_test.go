package govalue

import (
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// outliving returns a copy of a value, which may be on its caller's stack.
func outliving(t *testing.T, value any) any {
	goType := reflect.TypeOf(value)
	variable := newCells(goType, 1)
	require.True(t, copyToHeap(variable, value))
	return variable.pointer(goType, 0).Elem().Interface()
}

//go:noinline
func overwriteStack(depth int) byte {
	var frame [1024]byte
	for i := range frame {
		frame[i] = 0xEE
	}
	if depth == 0 {
		return frame[depth]
	}
	return frame[depth] + overwriteStack(depth-1)
}

func TestACopyOfEachShapeOutlivesTheStack(t *testing.T) {
	type pair struct {
		Name string
		Tags []int
	}
	type wrapped struct {
		_ struct{}
		P *pair
	}
	// Each value is written out in its call, so that the compiler may keep it on the stack.
	copies := func(n int) []any {
		return []any{
			outliving(t, n), outliving(t, uint16(n)), outliving(t, time.Unix(int64(n), 0)), outliving(t, []int{n, 2}),
			outliving(t, pair{"tea", []int{n}}), outliving(t, &pair{"jam", []int{n}}), outliving(t, (*pair)(nil)),
			outliving(t, wrapped{P: &pair{"fig", []int{n}}}), outliving(t, [1]*int{new(n)}),
			outliving(t, map[string][]int{"a": {n}}), outliving(t, map[int]int(nil)),
		}
	}(1000)
	overwriteStack(200)
	runtime.GC()
	require.Equal(t, []any{
		1000, uint16(1000), time.Unix(1000, 0), []int{1000, 2},
		pair{"tea", []int{1000}}, &pair{"jam", []int{1000}}, (*pair)(nil),
		wrapped{P: &pair{"fig", []int{1000}}}, [1]*int{new(1000)},
		map[string][]int{"a": {1000}}, map[int]int(nil),
	}, copies)

	require.False(t, copyToHeap(newCells(reflect.TypeFor[chan int](), 1), make(chan int)))
}
