// Package rowstore is the row store. It keeps rows that must be read more than once or out of order: a join's build side, a
// window's partition, a shared subplan, a kept table. They stay in memory while the budget allows, and spill beyond that.
package rowstore

import (
	"context"
	"sync"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/vector"
)

// Space is the memory and disk that one operator's stores share. It is safe for concurrent use.
type Space struct {
	config shuffle.Config
	disk   *shuffle.SpillFiles

	mu         sync.Mutex
	held, peak int64
	// free is what may be held with no reservation, and limit what may with those so far.
	free, limit, reserved int64
	recycled              sync.Map // pools of batches, by their number of columns
	buffers               flow.Pool[[]byte]
}

// NewSpace returns an empty space, which must be closed. It holds so many bytes with no reservation, and with no account, no more.
func NewSpace(config shuffle.Config, free int64) *Space {
	return &Space{config: config, disk: shuffle.NewSpillFiles(config), free: free, limit: free}
}

// Close gives back the memory, and removes the spill files. It may be called again.
func (s *Space) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reserved > 0 {
		s.config.Account.Release(s.reserved)
	}
	s.reserved = 0
	s.limit = s.free
	s.buffers = flow.Pool[[]byte]{}
	s.recycled.Clear()
	return s.disk.Close()
}

// Usage returns the most memory that rows took, and the bytes that went to disk.
func (s *Space) Usage() (peak, spilled int64) {
	if s == nil {
		return 0, 0
	}
	return s.peak, s.disk.Bytes()
}

// TryHold asks for memory. It leaves at least half of what is spare to other operators.
func (s *Space) TryHold(bytes int64) bool { return s.tryHold(bytes, true) }

// Urgent is a space as it is seen by state that cannot spill. The rows beside it can, and may have had all of their half.
type Urgent struct{ *Space }

// TryHold asks for memory, and may take all that is spare.
func (u Urgent) TryHold(bytes int64) bool { return u.tryHold(bytes, false) }

func (s *Space) tryHold(bytes int64, leavesHalf bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if missing := s.held + bytes - s.limit; missing > 0 {
		// Go's heap may grow to twice its use.
		if s.config.Account == nil || leavesHalf && 2*(s.limit+missing) > s.config.Account.Spare() || !s.config.Account.TryReserve(2*missing) {
			return false
		}
		s.limit += missing
		s.reserved += 2 * missing
	}
	s.held += bytes
	s.peak = max(s.peak, s.held)
	return true
}

// Release gives back bytes for others in the space to hold.
func (s *Space) Release(bytes int64) { s.note(-bytes) }

func (s *Space) note(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += bytes
	s.peak = max(s.peak, s.held)
}

func (s *Space) tryReserve(bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ok := s.config.Account.TryReserve(bytes)
	if ok {
		s.reserved += bytes
	}
	return ok
}

// Spill puts data on disk, and returns the function that reads it into a buffer.
func (s *Space) Spill(ctx context.Context, data []byte) (func(buffer []byte) ([]byte, error), error) {
	onDisk, err := s.disk.Put(ctx, data)
	return onDisk.Read, err
}

// spillRows puts rows on disk. It reuses a buffer, since that much garbage would pass a small budget.
func (s *Space) spillRows(ctx context.Context, rows *vector.Batch) (shuffle.SpillRef, error) {
	buffer, _ := s.buffers.Get()
	buffer = rows.Pack(buffer[:0])
	defer s.buffers.Put(buffer)
	return s.disk.Put(ctx, buffer)
}

func (s *Space) spares(columns int) *sync.Pool {
	pool, ok := s.recycled.Load(columns)
	if !ok {
		pool, _ = s.recycled.LoadOrStore(columns, &sync.Pool{New: func() any { return new(vector.Batch) }})
	}
	return pool.(*sync.Pool)
}
