package session

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/vector"
)

// spool is a queue of parcels in a temporary file. A goroutine of its own passes them on.
//
// The few that were converted before the spool began stay in memory, and an entry with no rows marks the place of each.
type spool[T any] struct {
	file  files.Scratch // nil if none could be made
	limit int64

	mu        sync.Mutex
	changed   *sync.Cond
	size      int64
	converted []parcel[T]
	ended     bool

	cancel context.CancelFunc
	done   chan struct{}
	err    error // set before done is closed
}

// entryHeader comes before the packed rows of each parcel.
type entryHeader struct{ Rows, Bytes, Sum uint32 }

const entryHeaderBytes = 12

// startSpool returns a spool of about limit bytes at most, which must be closed. A parcel is valid until pass returns.
func startSpool[T any](ctx context.Context, scratch func() (files.Scratch, error), limit int64, pass func(context.Context, parcel[T]) error) *spool[T] {
	s := &spool[T]{limit: limit, done: make(chan struct{})}
	s.changed = sync.NewCond(&s.mu)
	if file, err := scratch(); err == nil {
		s.file = file
	}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer close(s.done)
		s.err = diag.New(diag.ErrUser, "user code ended its goroutine")
		s.err = s.replay(ctx, pass)
	}()
	return s
}

// tryAdd reports whether the spool took a parcel. A full disk is no error, since the query can wait for its reader instead.
func (s *spool[T]) tryAdd(p parcel[T]) bool {
	if s.file == nil || s.size >= s.limit || s.hasFailed() {
		return false
	}
	header := entryHeader{uint32(p.rows), uint32(len(p.packed)), p.checksum()}
	entry, _ := binary.Append(make([]byte, 0, entryHeaderBytes+len(p.packed)), binary.LittleEndian, header) // its size is fixed
	entry = append(entry, p.packed...)
	if _, err := s.file.WriteAt(entry, s.size); err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size += int64(len(entry))
	if !p.isPacked() {
		s.converted = append(s.converted, p)
	}
	s.changed.Signal()
	return true
}

func (s *spool[T]) hasFailed() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (s *spool[T]) replay(ctx context.Context, pass func(context.Context, parcel[T]) error) error {
	var buffer []byte
	for offset := int64(0); s.awaitEntry(offset); offset += entryHeaderBytes + int64(len(buffer)) {
		p, err := s.read(offset, buffer)
		if err != nil {
			return err
		}
		buffer = p.packed
		if p.isPacked() {
			err = pass(ctx, p)
		} else {
			err = s.passConverted(ctx, pass)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitEntry reports whether there is one at an offset, once that is known.
func (s *spool[T]) awaitEntry(offset int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for offset == s.size && !s.ended {
		s.changed.Wait()
	}
	return offset < s.size
}

func (s *spool[T]) read(offset int64, buffer []byte) (p parcel[T], err error) {
	const what = "cannot read a result back from its temporary file"
	var header entryHeader
	if err := binary.Read(io.NewSectionReader(s.file, offset, entryHeaderBytes), binary.LittleEndian, &header); err != nil {
		return p, diag.IO(err, what)
	}
	s.mu.Lock()
	isWithin := offset+entryHeaderBytes+int64(header.Bytes) <= s.size
	s.mu.Unlock()
	if isWithin {
		p = parcel[T]{packed: vector.Resized(buffer, int(header.Bytes)), rows: int(header.Rows)}
		_, err = io.ReadFull(io.NewSectionReader(s.file, offset+entryHeaderBytes, int64(header.Bytes)), p.packed)
	}
	if err == nil && (!isWithin || p.checksum() != header.Sum) {
		err = errors.New("it is damaged")
	}
	return p, diag.IO(err, what)
}

// checksum covers the number of rows too. It is never 0 for none, so that a hole in a file is no entry.
func (p parcel[T]) checksum() uint32 { return crc32.Update(^uint32(p.rows), crc32.IEEETable, p.packed) }

func (s *spool[T]) passConverted(ctx context.Context, pass func(context.Context, parcel[T]) error) error {
	s.mu.Lock()
	first := s.converted[0]
	s.mu.Unlock()
	if err := pass(ctx, first); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.converted = slices.Delete(s.converted, 0, 1)
	return nil
}

func (s *spool[T]) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.changed.Signal()
}

// finish waits until all that was added has been passed on.
func (s *spool[T]) finish(ctx context.Context) error {
	s.end()
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close removes the file, and calls drop with each parcel in memory that was not passed on.
func (s *spool[T]) close(drop func(parcel[T])) error {
	s.cancel()
	s.end()
	<-s.done
	for _, p := range s.converted {
		drop(p)
	}
	if s.file == nil {
		return nil
	}
	return diag.IO(s.file.Close(), "cannot close a result's temporary file")
}
