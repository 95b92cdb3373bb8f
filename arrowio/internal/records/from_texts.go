package records

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/vector"
)

var errTextOffsets = errors.New("a string's offsets lie outside its bytes")

// isText reports whether [fromTexts] takes an array of a type.
func isText(t arrow.DataType) bool {
	_, ok := t.(arrow.BinaryDataType)
	return ok
}

// fromTexts makes out the picked rows of an array of strings or bytes, or all if picks is nil. They point into the array.
func fromTexts(out *vector.Vector, source arrow.Array, picks []int32) (err error) {
	data, n := source.Data(), source.Len()
	if picks != nil {
		n = len(picks)
	}
	out.Reset(vector.String, n)
	copyNulls(out, source, picks)
	if n == 0 {
		return nil
	}
	var isASCII bool
	switch first := data.Buffers()[1].Bytes(); data.DataType().Layout().Buffers[1].ByteWidth {
	case arrow.Int32SizeBytes:
		isASCII, err = cutAt(out, data, arrow.GetData[int32](first), picks)
	case arrow.Int64SizeBytes:
		isASCII, err = cutAt(out, data, arrow.GetData[int64](first), picks)
	default:
		isASCII = fromViews(out, data, picks)
	}
	if err != nil || isASCII || !data.DataType().(arrow.BinaryDataType).IsUtf8() {
		return err
	}
	return inRows(CheckUTF8(out), picks)
}

// inRows makes the failure of a picked value tell its row.
func inRows(err error, picks []int32) error {
	if inRow, ok := errors.AsType[*rowError](err); ok && picks != nil {
		inRow.Row = int(picks[inRow.Row])
	}
	return err
}

func cutAt[T int32 | int64](out *vector.Vector, data arrow.ArrayData, offsets []T, picks []int32) (isASCII bool, err error) {
	var all string
	if buffer := data.Buffers()[2]; buffer != nil {
		all = vector.Borrow(buffer.Bytes())
	}
	offsets = offsets[data.Offset():][:data.Len()+1]
	if !vector.SetSubstrings(out, all, offsets, 0, picks) {
		return false, errTextOffsets
	}
	return picks == nil && vector.IsASCII(all[offsets[0]:offsets[data.Len()]]), nil
}

// fromViews makes strings that point into an array's views, or into its buffers.
func fromViews(out *vector.Vector, data arrow.ArrayData, picks []int32) (isASCII bool) {
	const inline, highBits = 12, 0x8080808080808080
	if picks == nil {
		picks = vector.Ascending(data.Len())
	}
	le := binary.LittleEndian
	buffers := data.Buffers()[2:]
	texts := out.Strings[:len(picks)]
	views := data.Buffers()[1].Bytes()[arrow.ViewHeaderSizeBytes*data.Offset():]
	var all uint64
	for i, row := range picks {
		view := (*[16]byte)(views[16*int(row):])
		switch size := uint64(le.Uint32(view[:])); {
		case size <= inline:
			texts[i] = vector.Borrow(view[4 : 4+size])
			all |= le.Uint64(view[:]) | le.Uint64(view[8:])
		case out.IsNull(i):
			texts[i] = ""
		default:
			texts[i] = vector.Borrow(buffers[le.Uint32(view[8:])].Bytes()[le.Uint32(view[12:]):][:size])
			if !vector.IsASCII(texts[i]) {
				all = highBits
			}
		}
	}
	return all&highBits == 0
}

// CheckUTF8 fails on a string that is not valid.
func CheckUTF8(v *vector.Vector) error {
	for i, text := range v.Strings {
		if !vector.IsASCII(text) && !utf8.ValidString(text) && !v.IsNull(i) {
			return &rowError{i, "a string is not valid UTF-8"}
		}
	}
	return nil
}

func copyNulls(out *vector.Vector, source arrow.Array, picks []int32) {
	valid := source.NullBitmapBytes()
	switch {
	case len(valid) == 0 || source.NullN() == 0:
	case picks == nil:
		out.CopyValidity(valid, source.Data().Offset())
	default:
		for i, row := range picks {
			out.SetNullIf(i, source.IsNull(int(row)))
		}
	}
}
