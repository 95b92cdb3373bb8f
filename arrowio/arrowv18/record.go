package arrowv18

import (
	arrow18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
	array17 "github.com/apache/arrow/go/v17/arrow/array"
	memory17 "github.com/apache/arrow/go/v17/arrow/memory"
)

// loan is the allocator of a buffer that belongs to an array of the other version. A buffer that cannot change calls only Free.
type loan struct {
	memory17.GoAllocator
	owner counted
}

func borrow(owner counted) *loan {
	owner.Retain()
	return &loan{owner: owner}
}

func (l *loan) Free([]byte) { l.owner.Release() }

func releaseAll[T counted](all []T) {
	for _, each := range all {
		each.Release()
	}
}

// The two directions mirror each other, since the versions share no type.

func recordToV17(schema *arrow17.Schema, from arrow18.RecordBatch) arrow17.Record {
	columns := make([]arrow17.Array, from.NumCols())
	for i, column := range from.Columns() {
		data := dataToV17(schema.Field(i).Type, column.Data())
		columns[i] = array17.MakeFromData(data)
		data.Release()
	}
	defer releaseAll(columns)
	return array17.NewRecord(schema, columns, from.NumRows())
}

func dataToV17(t arrow17.DataType, from arrow18.ArrayData) *array17.Data {
	buffers := make([]*memory17.Buffer, len(from.Buffers()))
	for i, buffer := range from.Buffers() {
		if buffer != nil {
			buffers[i] = memory17.NewBufferWithAllocator(buffer.Bytes(), borrow(from))
			defer buffers[i].Release()
		}
	}
	var children []arrow17.ArrayData
	switch storage := storageV17(t).(type) {
	case *arrow17.DictionaryType:
		entries := dataToV17(storage.ValueType, from.Dictionary())
		defer entries.Release()
		return array17.NewDataWithDictionary(t, from.Len(), buffers, from.NullN(), from.Offset(), entries)
	case arrow17.NestedType:
		for i, field := range storage.Fields() {
			children = append(children, dataToV17(field.Type, from.Children()[i]))
		}
		defer releaseAll(children)
	}
	return array17.NewData(t, from.Len(), buffers, children, from.NullN(), from.Offset())
}

func recordToV18(schema *arrow18.Schema, from arrow17.Record) arrow18.RecordBatch {
	columns := make([]arrow18.Array, from.NumCols())
	for i, column := range from.Columns() {
		data := dataToV18(schema.Field(i).Type, column.Data())
		columns[i] = array18.MakeFromData(data)
		data.Release()
	}
	defer releaseAll(columns)
	return array18.NewRecordBatch(schema, columns, from.NumRows())
}

func dataToV18(t arrow18.DataType, from arrow17.ArrayData) *array18.Data {
	buffers := make([]*memory18.Buffer, len(from.Buffers()))
	for i, buffer := range from.Buffers() {
		if buffer != nil {
			buffers[i] = memory18.NewBufferWithAllocator(buffer.Bytes(), borrow(from))
			defer buffers[i].Release()
		}
	}
	var children []arrow18.ArrayData
	switch storage := storageV18(t).(type) {
	case *arrow18.DictionaryType:
		entries := dataToV18(storage.ValueType, from.Dictionary())
		defer entries.Release()
		return array18.NewDataWithDictionary(t, from.Len(), buffers, from.NullN(), from.Offset(), entries)
	case arrow18.NestedType:
		for i, field := range storage.Fields() {
			children = append(children, dataToV18(field.Type, from.Children()[i]))
		}
		defer releaseAll(children)
	}
	return array18.NewData(t, from.Len(), buffers, children, from.NullN(), from.Offset())
}
