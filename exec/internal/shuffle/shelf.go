package shuffle

import (
	"context"

	"github.com/pql/pql/internal/vector"
)

// Shelf keeps other operators' bytes in spill files. It is safe for concurrent use.
type Shelf struct{ store store }

// Shelved is the place of some bytes on a shelf.
type Shelved struct {
	extent
	sum uint32
}

// NewShelf returns an empty shelf, which must be closed.
func NewShelf(config Config) *Shelf {
	return &Shelf{config.newStore()}
}

// Close removes the spill files.
func (s *Shelf) Close() error { return s.store.close() }

// Bytes returns the size of all that was put.
func (s *Shelf) Bytes() int64 { return s.store.written.Load() }

// Put writes data to disk.
func (s *Shelf) Put(ctx context.Context, data []byte) (Shelved, error) {
	if err := ctx.Err(); err != nil {
		return Shelved{}, err
	}
	file, err := s.store.nextFile()
	if err != nil {
		return Shelved{}, err
	}
	size := int64(len(data))
	s.store.count(size)
	place := extent{file, file.size.Add(size) - size, len(data)}
	if _, err := file.WriteAt(data, place.offset); err != nil {
		return Shelved{}, spillError(err, "write")
	}
	return Shelved{place, checksum(data)}, nil
}

// Read returns the bytes, in buffer if they fit.
func (s Shelved) Read(buffer []byte) ([]byte, error) {
	buffer = vector.Resized(buffer, s.bytes)
	if _, err := s.file.ReadAt(buffer, s.offset); err != nil {
		return buffer, spillError(err, "read")
	}
	if checksum(buffer) != s.sum {
		return buffer, spillError(errDamaged, "read")
	}
	return buffer, nil
}
