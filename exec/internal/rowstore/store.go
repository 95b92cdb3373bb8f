package rowstore

import (
	"context"
	"slices"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// chunkBytes is the size at which a chunk ends, at its next row.
const chunkBytes = 128 * mem.KiB

// Store is a list of rows, numbered from 0, to which rows are only added.
type Store struct {
	space   *Space
	classes []vector.Class
	chunks  []chunk
	rows    int
	held    int64
	part    vector.Batch
}

// chunk is consecutive rows, in memory or on disk.
type chunk struct {
	start, end int
	rows       *vector.Batch
	onDisk     shuffle.SpillRef
}

// NewStore returns an empty store.
func (s *Space) NewStore() *Store { return &Store{space: s} }

// Len returns the number of rows.
func (s *Store) Len() int { return s.rows }

// Bytes returns the memory that the rows take.
func (s *Store) Bytes() int64 { return s.held }

// Free gives the store's memory back, for later stores to reuse. None of its strings is valid afterwards.
func (s *Store) Free() {
	for _, c := range s.chunks {
		if c.rows != nil {
			s.space.spares(len(s.classes)).Put(c.rows)
		}
	}
	s.space.Release(s.held)
	s.chunks, s.held = nil, 0
}

// Append adds copies of a batch's rows from from to to. The ones in memory and on disk may alternate.
func (s *Store) Append(ctx context.Context, batch *vector.Batch, from, to int) (err error) {
	for _, column := range batch.Columns[len(s.classes):] {
		s.classes = append(s.classes, column.Class())
	}
	for from < to {
		end, bytes := chunkEnd(batch, from, to)
		s.part.View(batch, from, end)
		from = end
		c := chunk{start: s.rows, end: s.rows + s.part.Len}
		const vectorBytes = 512
		if size := int64(bytes + vectorBytes*len(s.classes)); s.space.TryHold(size) {
			c.rows = s.space.spares(len(s.classes)).Get().(*vector.Batch)
			s.held += size
			c.rows.Copy(&s.part)
		} else if c.onDisk, err = s.space.spillRows(ctx, &s.part); err != nil {
			return err
		}
		s.chunks = append(s.chunks, c)
		s.rows = c.end
	}
	return nil
}

// chunkEnd returns where a chunk that starts at from ends, and its size.
func chunkEnd(batch *vector.Batch, from, to int) (end, bytes int) {
	fixed := 1
	texts := make([][]string, 0, 8)
	for _, column := range batch.Columns {
		fixed += column.Class().Bytes()
		if column.Class() == vector.String {
			texts = append(texts, column.Strings)
		}
	}
	if len(texts) == 0 {
		end = min(to, from+chunkBytes/fixed+1)
		return end, (end - from) * fixed
	}
	for end = from; end < to && bytes < chunkBytes; end++ {
		bytes += fixed
		for _, column := range texts {
			bytes += len(column[end])
		}
	}
	return end, bytes
}

// InMemory reports whether no row went to disk.
func (s *Store) InMemory() bool {
	return !slices.ContainsFunc(s.chunks, func(c chunk) bool { return c.rows == nil })
}
