// Package arrowv18 passes records between Arrow v18 and PQL, which uses v17. No values are copied: a record of one version
// wraps the buffers of the other, and retains them for as long as it is itself retained.
//
// Only a program that imports this package links Arrow v18.
package arrowv18

import (
	"sync/atomic"

	arrow18 "github.com/apache/arrow-go/v18/arrow"
	array18 "github.com/apache/arrow-go/v18/arrow/array"
	arrow17 "github.com/apache/arrow/go/v17/arrow"
	array17 "github.com/apache/arrow/go/v17/arrow/array"
)

// ToV17 returns the records of from, for pql.FromRecords or a pql.Format. The result retains from, and is to be released.
func ToV17(from array18.RecordReader) (array17.RecordReader, error) {
	schema, err := schemaToV17(from.Schema())
	if err != nil {
		return nil, err
	}
	convert := func() arrow17.Record { return recordToV17(schema, from.RecordBatch()) }
	return newReader(from, schema, convert), nil
}

// ToV18 returns the records of from, such as a pql.Result. The result retains from, and is to be released.
func ToV18(from array17.RecordReader) (array18.RecordReader, error) {
	schema, err := schemaToV18(from.Schema())
	if err != nil {
		return nil, err
	}
	convert := func() arrow18.RecordBatch { return recordToV18(schema, from.Record()) }
	return newReader(from, schema, convert), nil
}

type counted interface {
	Retain()
	Release()
}

// source is what the readers of both versions have in common.
type source interface {
	counted
	Next() bool
	Err() error
}

// reader converts each record of its source.
type reader[Schema any, Record counted] struct {
	from       source
	schema     Schema
	convert    func() Record
	record     Record
	hasRecord  bool
	references atomic.Int64
}

func newReader[Schema any, Record counted](from source, schema Schema, convert func() Record) *reader[Schema, Record] {
	from.Retain()
	r := &reader[Schema, Record]{from: from, schema: schema, convert: convert}
	r.references.Store(1)
	return r
}

func (r *reader[Schema, _]) Schema() Schema      { return r.schema }
func (r *reader[_, Record]) Record() Record      { return r.record }
func (r *reader[_, Record]) RecordBatch() Record { return r.record }
func (r *reader[_, _]) Err() error               { return r.from.Err() }
func (r *reader[_, _]) Retain()                  { r.references.Add(1) }

func (r *reader[_, _]) Next() bool {
	r.dropRecord()
	if !r.from.Next() {
		return false
	}
	r.record = r.convert()
	r.hasRecord = true
	return true
}

func (r *reader[_, _]) Release() {
	if r.references.Add(-1) == 0 {
		r.dropRecord()
		r.from.Release()
	}
}

func (r *reader[_, Record]) dropRecord() {
	if r.hasRecord {
		r.record.Release()
	}
	r.record = *new(Record)
	r.hasRecord = false
}
