package records

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/pql/pql/internal/vector"
)

var errTextOffsets = errors.New("a string's offsets lie outside its bytes")

// isText reports whether [fromTexts] takes an array of a type.
func isText(t arrow.DataType) bool {
	_, ok := t.(arrow.BinaryDataType)
	return ok
}

// fromTexts fills out with the selected rows of an array of strings or bytes, or all if selection is nil. They point into the array.
func fromTexts(out *vector.Vector, source arrow.Array, selection []int32) (err error) {
	data, n := source.Data(), source.Len()
	if selection != nil {
		n = len(selection)
	}
	out.Reset(vector.String, n)
	copyNulls(out, source, selection)
	if n == 0 {
		return nil
	}
	var isASCII bool
	first := data.Buffers()[1].Bytes()
	switch data.DataType().Layout().Buffers[1].ByteWidth {
	case arrow.Int32SizeBytes:
		isASCII, err = cutAt(out, data, arrow.GetData[int32](first), selection)
	case arrow.Int64SizeBytes:
		isASCII, err = cutAt(out, data, arrow.GetData[int64](first), selection)
	default:
		isASCII = fromViews(out, data, selection)
	}
	if err != nil || isASCII || !data.DataType().(arrow.BinaryDataType).IsUtf8() {
		return err
	}
	return inRows(CheckUTF8(out), selection)
}

// inRows makes the failure of a selected value tell its row.
func inRows(err error, selection []int32) error {
	if inRow, ok := errors.AsType[*rowError](err); ok && selection != nil {
		inRow.Row = int(selection[inRow.Row])
	}
	return err
}

func cutAt[T int32 | int64](out *vector.Vector, data arrow.ArrayData, offsets []T, selection []int32) (isASCII bool, err error) {
	var all string
	if buffer := data.Buffers()[2]; buffer != nil {
		all = vector.Borrow(buffer.Bytes())
	}
	offsets = offsets[data.Offset():][:data.Len()+1]
	if !vector.SetSubstrings(out, all, offsets, 0, selection) {
		return false, errTextOffsets
	}
	return selection == nil && vector.IsASCII(all[offsets[0]:offsets[data.Len()]]), nil
}

// fromViews makes strings that point into an array's views, or into its buffers.
func fromViews(out *vector.Vector, data arrow.ArrayData, selection []int32) (isASCII bool) {
	const inline, highBits = 12, 0x8080808080808080
	if selection == nil {
		selection = vector.Ascending(data.Len())
	}
	le := binary.LittleEndian
	buffers := data.Buffers()[2:]
	texts := out.Strings[:len(selection)]
	views := data.Buffers()[1].Bytes()[arrow.ViewHeaderSizeBytes*data.Offset():]
	var all uint64
	for i, row := range selection {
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

func copyNulls(out *vector.Vector, source arrow.Array, selection []int32) {
	valid := source.NullBitmapBytes()
	switch {
	case len(valid) == 0 || source.NullN() == 0:
	case selection == nil:
		out.CopyValidity(valid, source.Data().Offset())
	default:
		for i, row := range selection {
			out.SetNullIf(i, source.IsNull(int(row)))
		}
	}
}
