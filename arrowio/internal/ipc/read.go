package ipc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
)

// Open describes some Arrow files or streams.
var Open = records.StreamReader(func(ctx context.Context, in *format.Inputs, file *files.Input) (records.Stream, error) {
	s := &stream{messages: messages{limit: in.Memory / 2}, morselBytes: int64(in.MorselBytes), dictionaries: map[int64]arrow.ArrayData{}}
	if err := file.Peek(ctx, len(fileMagic)); err != nil {
		return nil, err
	}
	if string(file.Head) == fileMagic { // its dictionaries may come last
		if err := file.Spool(ctx, in.Scratch); err != nil {
			return nil, err
		}
	}
	if file.At != nil {
		s.file = io.NewSectionReader(file.Exact(), 0, file.Size)
		return s, s.start(s.file)
	}
	return s, s.start(file.Reader(ctx))
})

// stream reads a file's messages in turn. The bodies of a regular file's records are left to the workers, which
// read only the buffers that they want. Arrow's own reader copies them all, on one thread.
type stream struct {
	messages
	schema      *arrow.Schema
	fields      []*field
	morselBytes int64
	// entries describes each dictionary's values, by its id.
	entries      map[int64]*field
	dictionaries map[int64]arrow.ArrayData
}

// field is how a column lies in a record.
type field struct {
	typ      arrow.DataType
	children []*field
	// dictionary is the id of the one that it has, if its type is such.
	dictionary int64
	// narrowBytes is the width of a decimal of 32 or 64 bits, which is widened, and else 0.
	narrowBytes int
}

func (s *stream) start(source io.Reader) (err error) {
	s.messages.start(source)
	first, err := s.next()
	if err != nil {
		return cmp.Or(withoutEOF(err), errCutShort)
	}
	if s.schema, err = schemaOf(first.header); err != nil {
		return err
	}
	schema := child(root(first.header), messageHeader)
	if schema.GetInt16Slot(slot(schemaEndianness), 0) != 0 {
		return errors.New("PQL does not read big-endian Arrow files")
	}
	s.entries = map[int64]*field{}
	s.fields = s.describe(s.schema.Fields(), schema, schemaFields)
	if s.isFile && len(s.entries) > 0 {
		return s.readDictionaries()
	}
	return nil
}

// readDictionaries reads those of a whole file first. In a file they only grow, and may come after the records that use them.
func (s *stream) readDictionaries() error {
	all := messages{limit: s.limit, file: io.NewSectionReader(s.file, 0, s.file.Size())}
	all.start(all.file)
	for {
		m, err := all.next()
		if err == nil && m.kind() == dictionaryKind {
			err = s.addDictionary(child(root(m.header), messageHeader), m.body)
		}
		if err != nil {
			return withoutEOF(err)
		}
	}
}

func withoutEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// describe joins fields with their tables in the schema's message, which alone have the ids of dictionaries.
func (s *stream) describe(fields []arrow.Field, parent flatbuffers.Table, list int) (described []*field) {
	for i, each := range fields {
		table := element(parent, list, i)
		f := &field{typ: each.Type}
		values := f
		if coded, ok := storage(each.Type).(*arrow.DictionaryType); ok {
			encoding := child(table, fieldDictionary)
			f.dictionary = encoding.GetInt64Slot(slot(dictionaryID), 0)
			values = &field{typ: coded.ValueType}
			s.entries[f.dictionary] = values
		}
		values.narrowBytes = narrowBytes(table)
		if nested, ok := storage(values.typ).(arrow.NestedType); ok {
			values.children = s.describe(nested.Fields(), table, fieldChildren)
		}
		described = append(described, f)
	}
	return described
}

func storage(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

func (s *stream) Schema() *arrow.Schema { return s.schema }
func (*stream) Close() error            { return nil }

func (s *stream) Next(columns []int) (records.Record, error) {
	for {
		m, err := s.next()
		if err != nil {
			return nil, withoutEOF(err)
		}
		header := child(root(m.header), messageHeader)
		switch m.kind() {
		case recordKind:
			r := s.newRecord(header, m.body, s.fields, columns)
			return r, r.plan(s.morselBytes)
		case dictionaryKind:
			if s.isFile {
				continue
			}
			if err := s.addDictionary(header, m.body); err != nil {
				return nil, err
			}
		default:
			return nil, errCutShort
		}
	}
}

func (s *stream) addDictionary(header flatbuffers.Table, body body) error {
	id := header.GetInt64Slot(slot(dictionaryID), 0)
	if s.entries[id] == nil {
		return errors.New("it has a dictionary that no field uses")
	}
	r := s.newRecord(child(header, dictionaryData), body, []*field{s.entries[id]}, []int{0})
	if err := r.plan(math.MaxInt64); err != nil {
		return err
	}
	loaded, _, err := r.Load(new(records.Arena), 0, r.rows)
	if err != nil {
		return err
	}
	entries := loaded[0]
	if old := s.dictionaries[id]; old != nil && header.GetBoolSlot(slot(dictionaryIsDelta), false) {
		both, err := array.Concatenate([]arrow.Array{array.MakeFromData(old), array.MakeFromData(entries)}, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		entries = both.Data()
	}
	s.dictionaries = maps.Clone(s.dictionaries) // records that are being read keep theirs
	s.dictionaries[id] = entries
	return nil
}
