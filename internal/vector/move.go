package vector

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
)

// Take makes v the listed rows of src. A negative row gives NULL. Strings still point into src.
func (v *Vector) Take(src *Vector, rows []int32) {
	v.gather(src, rows)
	if src.HasNulls() {
		v.gatherNulls(src.valid, rows)
	}
}

// gather is Take but for the NULLs of src.
func (v *Vector) gather(src *Vector, rows []int32) {
	v.Reset(src.class, len(rows))
	switch v.class {
	case Int:
		take(v, v.Ints, src.Ints, rows)
	case Float:
		take(v, v.Floats, src.Floats, rows)
	case Wide:
		take(v, v.Wides, src.Wides, rows)
	case String:
		Touch(src.Strings, rows)
		take(v, v.Strings, src.Strings, rows)
		if String.Bytes()*len(src.Strings) > CacheBytes {
			touchText(v.Strings)
		}
	}
}

// gatherNulls makes NULL each row whose listed bit of a validity bitmap is clear.
func (v *Vector) gatherNulls(valid []byte, rows []int32) {
	v.fitBitmap()
	last := uint(8*len(valid) - 1) // for a negative row, which is NULL already
	for i := range v.valid {
		var present uint
		for j, row := range rows[8*i : min(8*i+8, len(rows))] {
			at := min(uint(row), last)
			present |= uint(valid[at/8]) >> (at % 8) & 1 << (j & 7)
		}
		v.valid[i] &= byte(present)
	}
	v.tidyBitmap()
}

func take[T Element](v *Vector, dst, src []T, rows []int32) {
	var zero T
	for i := takeValid(dst, src, rows); i < len(rows); i++ {
		if row := rows[i]; row >= 0 {
			dst[i] = src[row]
		} else {
			dst[i] = zero
			v.SetNull(i)
		}
	}
}

// takeValid stops at about the first row that src has not, and returns how many it took. It makes no call, so it stays in registers.
//
//go:noinline
func takeValid[T any](dst, src []T, rows []int32) (i int) {
	dst = dst[:len(rows)]
	size := uint(len(src))
	for ; i < len(rows)-3; i += 4 {
		a := uint(rows[i])
		b := uint(rows[i+1])
		c := uint(rows[i+2])
		d := uint(rows[i+3])
		if a >= size || b >= size || c >= size || d >= size {
			break
		}
		dst[i] = src[a]
		dst[i+1] = src[b]
		dst[i+2] = src[c]
		dst[i+3] = src[d]
	}
	return i
}

// Choose makes v the rows of yes where a mark is 1, and those of no where it is 0. Strings still point into those.
func (v *Vector) Choose(marks []int64, yes, no *Vector) {
	v.Reset(yes.class, len(marks))
	switch v.class {
	case Int:
		choose(v.Ints, marks, yes.Ints, no.Ints)
	case Float:
		choose(v.Floats, marks, yes.Floats, no.Floats)
	case Wide:
		choose(v.Wides, marks, yes.Wides, no.Wides)
	case String:
		choose(v.Strings, marks, yes.Strings, no.Strings)
	}
	if !yes.HasNulls() && !no.HasNulls() {
		return
	}
	v.fitBitmap()
	for i := range v.valid {
		var mask byte
		if m := marks[8*i:]; len(m) >= 8 {
			mask = byte(m[0] | m[1]<<1 | m[2]<<2 | m[3]<<3 | m[4]<<4 | m[5]<<5 | m[6]<<6 | m[7]<<7)
		} else {
			for bit, mark := range m {
				mask |= byte(mark) << bit
			}
		}
		v.valid[i] = yes.validByte(i)&mask | no.validByte(i)&^mask
	}
	v.fitBitmap()
}

func (v *Vector) validByte(i int) byte {
	if v.HasNulls() {
		return v.valid[i]
	}
	return 0xFF
}

// choose takes no branch, which would often be mispredicted.
func choose[T Element](dst []T, marks []int64, yes, no []T) {
	dst = dst[:len(marks)]
	sides := [2][]T{no, yes}
	for i, mark := range marks {
		dst[i] = sides[mark&1][i]
	}
}

// Repeat makes v so many copies of the first row of src. Strings still point into src.
func (v *Vector) Repeat(src *Vector, n int) {
	v.Reset(src.class, n)
	switch {
	case src.IsNull(0):
		v.Clear(0)
	case v.class == Int:
		Fill(v.Ints, src.Ints[0])
	case v.class == Float:
		Fill(v.Floats, src.Floats[0])
	case v.class == Wide:
		Fill(v.Wides, src.Wides[0])
	default:
		Fill(v.Strings, src.Strings[0])
	}
}

// Fill sets all of dst to a value.
func Fill[T any](dst []T, value T) {
	const few = 32
	for i := range dst[:min(few, len(dst))] {
		dst[i] = value
	}
	for done := few; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// Gather returns the selected ones of some values, reusing dst.
func Gather[T any](dst, values []T, selection []int32) []T {
	dst = Resized(dst, len(selection))
	selected := dst[:len(selection)]
	for i := takeValid(selected, values, selection); i < len(selection); i++ {
		selected[i] = values[selection[i]]
	}
	return dst
}

// PutValues is [Vector.Put] but for the NULLs. Several goroutines may call it at once, for different rows.
func (v *Vector) PutValues(src *Vector, rows []int32) {
	switch v.class {
	case Int:
		put(v.Ints, src.Ints, rows)
	case Float:
		put(v.Floats, src.Floats, rows)
	case Wide:
		put(v.Wides, src.Wides, rows)
	case String:
		put(v.Strings, src.Strings, rows)
	}
}

// Put copies row i of src to row rows[i] of v. Strings still point into src.
func (v *Vector) Put(src *Vector, rows []int32) {
	v.PutValues(src, rows)
	if !src.HasNulls() {
		v.SetAllValid(rows)
	} else {
		for i, row := range rows {
			v.SetNullIf(int(row), src.IsNull(i))
		}
	}
}

func put[T Element](dst, src []T, rows []int32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}

// SetNullIf makes row i NULL or not.
func (v *Vector) SetNullIf(i int, null bool) {
	if null {
		v.SetNull(i)
	} else {
		v.SetValid(i)
	}
}

// Set copies row j of src to row i of v. A string still points into src.
func (v *Vector) Set(i int, src *Vector, j int) {
	switch v.class {
	case Int:
		v.Ints[i] = src.Ints[j]
	case Float:
		v.Floats[i] = src.Floats[j]
	case Wide:
		v.Wides[i] = src.Wides[j]
	case String:
		v.Strings[i] = src.Strings[j]
	}
	v.SetNullIf(i, src.IsNull(j))
}

// Save makes v the single row j of src. Its string, if any, stays valid for good.
func (v *Vector) Save(src *Vector, j int) {
	v.Reset(src.class, 1)
	v.Set(0, src, j)
	if v.class == String {
		v.Strings[0] = strings.Clone(v.Strings[0])
	}
}

// Append adds copies of src's rows to v, with their strings.
func (v *Vector) Append(src *Vector) {
	start := v.Len()
	v.Resize(start + src.Len())
	switch v.class {
	case Int:
		copy(v.Ints[start:], src.Ints)
	case Float:
		copy(v.Floats[start:], src.Floats)
	case Wide:
		copy(v.Wides[start:], src.Wides)
	case String:
		size := 0
		for _, s := range src.Strings {
			size += len(s)
		}
		v.Room(size) // so that one chunk holds them all, and is reused
		for i, s := range src.Strings {
			v.Strings[start+i] = v.Copy(s)
		}
	}
	if src.HasNulls() {
		for i := range src.Len() {
			v.SetNullIf(start+i, src.IsNull(i))
		}
	}
}

// Compare orders row i of v against row j of other. NULL is smallest, and equals NULL.
func (v *Vector) Compare(i int, other *Vector, j int) int {
	switch a, b := v.IsNull(i), other.IsNull(j); {
	case a && b:
		return 0
	case a:
		return -1
	case b:
		return 1
	}
	switch v.class {
	case Int:
		return cmp.Compare(v.Ints[i], other.Ints[j])
	case Float:
		return CompareFloats(v.Floats[i], other.Floats[j])
	case Wide:
		return v.Wides[i].Cmp(other.Wides[j])
	}
	return strings.Compare(v.Strings[i], other.Strings[j])
}

// CompareFloats orders doubles with one zero, and one NaN above all else.
func CompareFloats(a, b float64) int {
	return cmp.Compare(-b, -a) // cmp puts NaN first
}

// Comparer returns the order of T's values.
func Comparer[T Element]() func(a, b T) int {
	orders := [...]any{cmp.Compare[int64], CompareFloats, Int128.Cmp, strings.Compare}
	return orders[ClassOf[T]()].(func(a, b T) int)
}

var ascending atomic.Pointer[[]int32]

// Ascending returns the rows from 0 to below n. They must not be changed.
func Ascending(n int) []int32 {
	if known := ascending.Load(); known != nil && len(*known) >= n {
		return (*known)[:n:n]
	}
	rows := make([]int32, max(2*n, 4096))
	for i := range rows {
		rows[i] = int32(i)
	}
	ascending.Store(&rows)
	return rows[:n:n]
}

// Decimal returns row i of a vector of either class that holds decimals.
func (v *Vector) Decimal(i int) Int128 {
	if v.class == Int {
		return decimal128.FromI64(v.Ints[i])
	}
	return v.Wides[i]
}

// SetDecimal sets row i of such a vector to a value that fits it.
func (v *Vector) SetDecimal(i int, value Int128) {
	if v.class == Int {
		v.Ints[i] = int64(value.LowBits())
	} else {
		v.Wides[i] = value
	}
}
