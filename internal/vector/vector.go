// Package vector holds the columns that operators exchange.
//
// A column keeps the layout that its source gave it, which may be any of Arrow's, until something reads it: see [Deferred].
// Kernels take it as an Arrow array of one of four classes: a buffer of values and a validity bitmap. That is reused from
// batch to batch, and its strings are views that may point anywhere, so that a cell goes from the read buffer to the
// shuffle, and from there to the writer, without a copy.
//
// A selection vector is a []int32 that lists some rows: [2 0 0] of the values (a, b, c) is (c, a, a). Nil stands for all
// rows, and a negative row for NULL, as an outer join needs.
package vector

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/pql/pql/internal/types"
)

// Class is the way a type's values are stored.
type Class = types.Class

// The classes, each named for its slice in a [Vector].
const (
	Int    = types.ClassInt
	Float  = types.ClassFloat
	Wide   = types.ClassWide
	String = types.ClassString
)

// Int128 is the element of the [Wide] class.
type Int128 = decimal128.Num

// Element is the Go type of a class's values.
type Element interface {
	int64 | float64 | Int128 | string
}

// Vector is a column of values. Only the slice of its class is meaningful.
// The value under a NULL is arbitrary, but safe to read.
type Vector struct {
	Ints    []int64
	Floats  []float64
	Wides   []Int128
	Strings []string
	// Quota, unless it is 0, is the most text that a kernel may keep in it.
	Quota int

	class Class
	valid []byte // empty if no row is NULL; bits past the last row are set
	text  []byte // holds the strings made by Keep
	kept  int
	// textBound, if it is not 0, is about the size of the strings.
	textBound int

	// dictionary is nil unless codes has the entry of each row.
	dictionary      *Dictionary
	codes, ownCodes []int32
	origin          Origin

	// deferred, if it is not nil, has the values instead: those at rows, or if that is nil, all length of them.
	deferred      Deferred
	length        int
	rows, ownRows []int32
	spare         *Vector // working memory, or nil

	// isView is set if the values are another's, and isLent if an Arrow array has taken them over.
	isView, isLent bool
}

// New returns a vector of n zero values.
func New(class Class, n int) *Vector {
	v := new(Vector)
	v.Reset(class, n)
	return v
}

// Of returns a vector over the given values.
func Of[T Element](values ...T) *Vector {
	v := &Vector{class: ClassOf[T](), isView: true}
	*field[T](v) = values
	return v
}

// ClassOf returns the class whose element is T.
func ClassOf[T Element]() Class {
	switch any((*T)(nil)).(type) {
	case *int64:
		return Int
	case *float64:
		return Float
	case *Int128:
		return Wide
	}
	return String
}

// Values returns v's slice of T.
func Values[T Element](v *Vector) []T { return *field[T](v) }

func field[T Element](v *Vector) *[]T {
	return [...]any{&v.Ints, &v.Floats, &v.Wides, &v.Strings}[ClassOf[T]()].(*[]T)
}

// Class returns the way v's values are stored.
func (v *Vector) Class() Class { return v.class }

// Len returns the number of rows.
func (v *Vector) Len() int {
	if v.deferred != nil {
		return v.length
	}
	switch v.class {
	case Int:
		return len(v.Ints)
	case Float:
		return len(v.Floats)
	case Wide:
		return len(v.Wides)
	}
	return len(v.Strings)
}

// Reset makes v a vector of n rows with arbitrary values and no NULLs. It ends the life of the
// strings that v kept.
func (v *Vector) Reset(class Class, n int) {
	if v.isLent {
		v.Ints, v.Floats = nil, nil
		v.isLent = false
	}
	v.class = class
	v.valid = v.valid[:0]
	v.text = v.text[:0]
	v.kept = 0
	v.deferred = nil
	v.Resize(n)
}

// Resize keeps the first n rows. Any new rows have arbitrary values and are not NULL.
func (v *Vector) Resize(n int) {
	v.dictionary = nil
	v.origin.Data = nil
	v.textBound = 0
	switch v.class {
	case Int:
		v.Ints = Resized(v.Ints, n)
	case Float:
		v.Floats = Resized(v.Floats, n)
	case Wide:
		v.Wides = Resized(v.Wides, n)
	case String:
		v.Strings = Resized(v.Strings, n)
	}
	if v.HasNulls() {
		v.fitBitmap()
	}
}

// Resized returns s with length n, keeping its contents and reusing its memory.
func Resized[S ~[]E, E any](s S, n int) S {
	if n > cap(s) {
		s = slices.Grow(s, n-len(s))
	}
	return s[:n]
}

func (v *Vector) fitBitmap() {
	n := v.Len()
	old := len(v.valid)
	v.valid = Resized(v.valid, (n+7)/8)
	for i := old; i < len(v.valid); i++ {
		v.valid[i] = 0xFF
	}
	if n%8 != 0 {
		v.valid[n/8] |= 0xFF << (n % 8)
	}
}

// HasNulls reports whether any row may be NULL.
func (v *Vector) HasNulls() bool { return len(v.valid) > 0 }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.valid) > 0 && v.valid[i>>3]>>(i&7)&1 == 0 }

// Presence returns 1 if row i is not NULL, and else 0, for loops that take no branch. v must have [Vector.HasNulls].
func (v *Vector) Presence(i int) int64 { return int64(v.valid[i>>3] >> (i & 7) & 1) }

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	if len(v.valid) == 0 {
		v.fitBitmap()
	}
	v.valid[i>>3] &^= 1 << (i & 7)
}

// SetValid makes row i not NULL.
func (v *Vector) SetValid(i int) {
	if len(v.valid) > 0 {
		v.valid[i>>3] |= 1 << (i & 7)
	}
}

// SetAllValid makes the listed rows not NULL.
func (v *Vector) SetAllValid(rows []int32) {
	if len(v.valid) < 16*len(rows) && bytes.Count(v.valid, []byte{0xFF}) == len(v.valid) {
		v.DropNulls()
	}
	valid := v.valid
	for i := 0; i < len(rows) && len(valid) > 0; i++ {
		// Most are so already, and a store would hold up the next load of its byte.
		if row := rows[i]; valid[row>>3]>>(row&7)&1 == 0 {
			valid[row>>3] |= 1 << (row & 7)
		}
	}
}

// Zero gives the rows from the given one on zero values.
func (v *Vector) Zero(from int) {
	switch v.class {
	case Int:
		clear(v.Ints[from:])
	case Float:
		clear(v.Floats[from:])
	case Wide:
		clear(v.Wides[from:])
	case String:
		clear(v.Strings[from:])
	}
}

// Clear makes the rows from the given one on NULL, over zero values.
func (v *Vector) Clear(from int) {
	v.Zero(from)
	v.fitBitmap()
	bitutil.SetBitsTo(v.valid, int64(from), int64(v.Len()-from), false)
}

// AddNulls makes NULL every row that is NULL in other, which has as many rows or more.
func (v *Vector) AddNulls(other *Vector) {
	if other.HasNulls() {
		v.fitBitmap()
		for i := range v.valid {
			v.valid[i] &= other.valid[i]
		}
		v.fitBitmap()
	}
}

// DropNulls makes no row NULL.
func (v *Vector) DropNulls() { v.valid = v.valid[:0] }

// NullCount returns the number of NULL rows.
func (v *Vector) NullCount() int {
	return len(v.valid)*8 - bitutil.CountSetBits(v.valid, 0, len(v.valid)*8)
}

// Validity returns the Arrow validity bitmap, which is empty if no row is NULL.
func (v *Vector) Validity() []byte { return v.valid }

// View makes v the rows of src from from to to, without a copy. Such a vector is only ever read.
func (v *Vector) View(src *Vector, from, to int) {
	*v = Vector{class: src.class, valid: v.valid[:0], origin: src.origin, isView: true}
	v.origin.Row += from
	if src.deferred != nil {
		v.deferred = src.deferred
		v.length = to - from
		v.rows = src.rows
		if v.rows != nil {
			v.rows = v.rows[from:to]
		} else if to-from < src.length {
			v.rows = Ascending(to)[from:]
		}
		return
	}
	switch v.class {
	case Int:
		v.Ints = src.Ints[from:to]
	case Float:
		v.Floats = src.Floats[from:to]
	case Wide:
		v.Wides = src.Wides[from:to]
	case String:
		v.Strings = src.Strings[from:to]
	}
	if src.dictionary != nil {
		v.SetCodes(src.dictionary, src.codes[from:to])
	}
	if src.HasNulls() {
		v.CopyValidity(src.valid, from)
	}
}

// tidyBitmap completes one that was written whole, and drops it if no row is NULL.
func (v *Vector) tidyBitmap() {
	v.fitBitmap()
	if bytes.Count(v.valid, []byte{0xFF}) == len(v.valid) {
		v.DropNulls()
	}
}

// SetValidity gives v's rows the selected bits of a validity bitmap, or its first ones if selection is nil.
func (v *Vector) SetValidity(valid []byte, selection []int32) {
	if selection != nil {
		v.DropNulls()
		v.gatherNulls(valid, selection)
		return
	}
	v.CopyValidity(valid, 0)
}

// UnmarkNulls clears the bit of each NULL row in a bitmap.
func (v *Vector) UnmarkNulls(bitmap []byte) {
	bitmap = bitmap[:len(v.valid)]
	for i, valid := range v.valid {
		bitmap[i] &= valid
	}
}

// EachNull calls visit with each row that is NULL.
func (v *Vector) EachNull(visit func(row int)) {
	for i, valid := range v.valid {
		for nulls := ^valid; nulls != 0; nulls &= nulls - 1 {
			visit(8*i + bits.TrailingZeros8(nulls))
		}
	}
}

// CopyValidity gives v's rows the bits of a validity bitmap, from the given one on.
func (v *Vector) CopyValidity(valid []byte, from int) {
	v.valid = append(append(v.valid[:0], valid[from/8:(from+v.Len()+7)/8]...), 0xFF)
	for i := 0; from%8 != 0 && i < len(v.valid)-1; i++ {
		v.valid[i] = byte(binary.LittleEndian.Uint16(v.valid[i:]) >> (from % 8))
	}
	v.tidyBitmap()
}

// Lend reports whether v's values are 64-bit numbers in memory of its own. If so they stay as they are for good, since v
// takes other memory at its next Reset.
func (v *Vector) Lend() bool {
	v.isLent = !v.isView && v.deferred == nil && (v.class == Int || v.class == Float)
	return v.isLent
}

// NullOf returns the NULL of a type, in one row.
func NullOf(t types.Type) *Vector {
	value := New(t.Class(), 1)
	value.SetNull(0)
	return value
}
