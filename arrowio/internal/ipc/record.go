package ipc

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/pierrec/lz4/v4"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
)

// record is a record batch whose body has not been looked at.
type record struct {
	header       flatbuffers.Table
	body         body
	rows         int64
	fields       []*field
	wanted       []int
	dictionaries map[int64]arrow.ArrayData
	limit        int64
	compression  *flatbuffers.Table // or nil

	starts      []place // of each field, and after the last
	morselRows  int64
	morselBytes int64
}

// place is how many of a record's nodes, buffers and columns of views come before a field.
type place struct{ node, buffer, view int }

func (s *stream) newRecord(header flatbuffers.Table, body body, fields []*field, wanted []int) *record {
	r := &record{header: header, body: body, fields: fields, wanted: wanted, dictionaries: s.dictionaries, limit: s.limit}
	r.rows = header.GetInt64Slot(slot(recordRows), 0)
	if header.Offset(slot(recordCompression)) != 0 {
		r.compression = new(child(header, recordCompression))
	}
	return r
}

func (r *record) NumRows() int64              { return r.rows }
func (r *record) Morsel() (rows, bytes int64) { return r.morselRows, r.morselBytes }
func (*record) Retain()                       {}
func (*record) Release()                      {}

// plan finds each field's buffers, and cuts the record into morsels if every wanted column can be read in part.
func (r *record) plan(morselBytes int64) error {
	r.starts = make([]place, len(r.fields)+1)
	for i, f := range r.fields {
		r.starts[i+1] = r.after(f, r.starts[i])
	}
	divisible := r.compression == nil && r.body.data == nil
	for _, i := range r.wanted {
		for buffer := r.starts[i].buffer; buffer < r.starts[i+1].buffer; buffer++ {
			_, size := r.extent(buffer)
			r.morselBytes += size
		}
		divisible = divisible && isFlat(r.fields[i].typ)
		if rows, _ := pair(r.header, recordNodes, r.starts[i].node); rows != r.rows {
			return errCutShort
		}
	}
	const usualRatio = 4 // of compression
	r.morselRows = r.rows
	switch {
	case r.rows < 0:
		return errCutShort
	case divisible && r.morselBytes > morselBytes:
		const least = 64 // so that bitmaps are cut between bytes
		r.morselRows = max(r.rows/(r.morselBytes/morselBytes)/least, 1) * least
		r.morselBytes = morselBytes
	case r.morselBytes > r.limit:
		return tooLarge(r.morselBytes, r.limit)
	case r.compression != nil:
		r.morselBytes *= usualRatio
	}
	return nil
}

// isFlat reports whether some rows of a type lie together in each of its buffers.
func isFlat(t arrow.DataType) bool {
	switch storage(t).(type) {
	case arrow.BinaryViewDataType:
		return false
	case arrow.FixedWidthDataType, arrow.BinaryDataType:
		return true
	}
	return false
}

// buffersOf returns how many a field has of its own.
func (r *record) buffersOf(f *field, at place) int {
	switch storage(f.typ).(type) {
	case *arrow.NullType, *arrow.RunEndEncodedType:
		return 0
	case *arrow.StructType, *arrow.FixedSizeListType, *arrow.SparseUnionType:
		return 1
	case arrow.BinaryViewDataType:
		return 2 + int(uint32(r.header.GetInt64(item(r.header, recordViews, at.view, 8))))
	case arrow.BinaryDataType, *arrow.ListViewType, *arrow.LargeListViewType:
		return 3
	}
	return 2
}

// firstChild returns the place of a field's first child.
func (r *record) firstChild(f *field, at place) place {
	next := place{at.node + 1, at.buffer + r.buffersOf(f, at), at.view}
	if _, ok := storage(f.typ).(arrow.BinaryViewDataType); ok {
		next.view++
	}
	return next
}

// after returns the place of what follows a field and its children.
func (r *record) after(f *field, at place) place {
	at = r.firstChild(f, at)
	for _, inner := range f.children {
		at = r.after(inner, at)
	}
	return at
}

// extent returns where a buffer lies in the body.
func (r *record) extent(buffer int) (offset, size int64) {
	offset, size = pair(r.header, recordBuffers, buffer)
	if offset < 0 || size < 0 || size > r.body.size-offset {
		panic(errDamaged)
	}
	return offset, size
}

func (r *record) Load(arena *records.Arena, from, to int64) (columns []arrow.ArrayData, borrowed bool, err error) {
	l := loader{record: r, arena: arena}
	for i := 0; i < len(r.wanted) && l.err == nil; i++ {
		f, at := r.fields[r.wanted[i]], r.starts[r.wanted[i]]
		if to-from < r.rows {
			columns = append(columns, l.part(f, at, from, to))
		} else {
			columns = append(columns, l.whole(f, at))
		}
	}
	return columns, true, l.err
}

// loader reads some of a record's buffers. It keeps its first failure, after which buffers hold zeros.
type loader struct {
	*record
	arena *records.Arena
	bytes int64
	err   error
}

func (l *loader) alloc(size int64) []byte {
	l.bytes += size
	if l.bytes > l.limit || size < 0 {
		panic(tooLarge(max(l.bytes, size), l.limit))
	}
	return l.arena.Alloc(int(size))
}

// read returns some bytes of a buffer, as it is stored.
func (l *loader) read(buffer int, from, to int64) []byte {
	offset, size := l.extent(buffer)
	if from < 0 || from > to || to > size {
		panic(errDamaged)
	}
	if l.body.data != nil {
		return l.body.data[offset+from : offset+to : offset+to]
	}
	data := l.alloc(to - from)
	if l.err == nil && len(data) > 0 {
		_, l.err = l.body.file.ReadAt(data, l.body.at+offset+from)
	}
	if l.err != nil {
		clear(data)
	}
	return data
}

// unpacked returns all of a buffer. A compressed one starts with its size, or with -1 if it was left as it is.
func (l *loader) unpacked(buffer int) []byte {
	_, size := l.extent(buffer)
	data := l.read(buffer, 0, size)
	if l.compression == nil || size == 0 || l.err != nil {
		return data
	}
	size = int64(binary.LittleEndian.Uint64(data))
	data = data[8:]
	if size == -1 {
		return data
	}
	plain := l.alloc(size)
	l.err = decompress(l.compression.GetByteSlot(slot(compressionCodec), 0), plain, data)
	return plain
}

func (l *loader) whole(f *field, at place) arrow.ArrayData {
	rows, nulls := pair(l.header, recordNodes, at.node)
	count := l.buffersOf(f, at)
	var buffers []*memory.Buffer
	if _, ok := storage(f.typ).(arrow.UnionType); ok || count == 0 { // no validity is stored
		buffers = append(buffers, nil)
	}
	for i := range count {
		if len(buffers) == 0 && nulls == 0 {
			buffers = append(buffers, nil)
		} else {
			buffers = append(buffers, memory.NewBufferBytes(l.unpacked(at.buffer+i)))
		}
	}
	var children []arrow.ArrayData
	at = l.firstChild(f, at)
	for _, inner := range f.children {
		children = append(children, l.whole(inner, at))
		at = l.after(inner, at)
	}
	return l.data(f, rows, nulls, buffers, children)
}

// part returns some rows of a flat field.
func (l *loader) part(f *field, at place, from, to int64) arrow.ArrayData {
	cut := func(buffer int, bitsEach, to int64) []byte {
		return l.read(at.buffer+buffer, from*bitsEach/8, (to*bitsEach+7)/8)
	}
	buffers := make([]*memory.Buffer, 1, 3)
	_, nulls := pair(l.header, recordNodes, at.node)
	if nulls != 0 {
		buffers[0] = memory.NewBufferBytes(cut(0, 1, to))
		nulls = array.UnknownNullCount
	}
	if fixed, ok := storage(f.typ).(arrow.FixedWidthDataType); ok {
		values := cut(1, int64(cmp.Or(8*f.narrowBytes, fixed.BitWidth())), to)
		return l.data(f, to-from, nulls, append(buffers, memory.NewBufferBytes(values)), nil)
	}
	width := int64(storage(f.typ).Layout().Buffers[1].ByteWidth)
	offsets := cut(1, 8*width, to+1)
	var start, end int64
	if width == 4 {
		start, end = rebase(arrow.GetData[int32](offsets))
	} else {
		start, end = rebase(arrow.GetData[int64](offsets))
	}
	return l.data(f, to-from, nulls, append(buffers, memory.NewBufferBytes(offsets), memory.NewBufferBytes(l.read(at.buffer+2, start, end))), nil)
}

// rebase makes offsets start at 0, and returns the first and last that they had.
func rebase[T int32 | int64](offsets []T) (start, end int64) {
	first, last := offsets[0], offsets[len(offsets)-1]
	for i := range offsets {
		offsets[i] -= first
	}
	return int64(first), int64(last)
}

func (l *loader) data(f *field, rows, nulls int64, buffers []*memory.Buffer, children []arrow.ArrayData) arrow.ArrayData {
	switch f.narrowBytes {
	case 4:
		buffers[1] = widened(l, arrow.GetData[int32](buffers[1].Bytes()))
	case 8:
		buffers[1] = widened(l, arrow.GetData[int64](buffers[1].Bytes()))
	}
	data := array.NewData(f.typ, int(rows), buffers, children, int(nulls), 0)
	if _, ok := storage(f.typ).(*arrow.DictionaryType); ok {
		entries := l.dictionaries[f.dictionary]
		if entries == nil {
			panic(errDamaged)
		}
		data.SetDictionary(entries)
	}
	return data
}

func decompress(codec byte, dst, src []byte) error {
	const lz4Frame = 0
	if codec == lz4Frame {
		return files.Unpack(dst, lz4.NewReader(bytes.NewReader(src)))
	}
	return files.UnpackZstd(dst, src)
}

func widened[T int32 | int64](l *loader, narrow []T) *memory.Buffer {
	data := l.alloc(int64(len(narrow)) * int64(arrow.Decimal128SizeBytes))
	wide := arrow.GetData[decimal128.Num](data)
	for i, value := range narrow {
		wide[i] = decimal128.FromI64(int64(value))
	}
	return memory.NewBufferBytes(data)
}
