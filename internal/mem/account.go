package mem

import (
	"errors"
	"sync"

	"github.com/pql/pql/tuple/diag"
)

// BlockBytes is the size of a [Block].
const BlockBytes = 8 * KiB

// Block is a piece of memory that holds no pointers. It is valid until its account is closed.
type Block [BlockBytes]byte

const (
	hugePage    = 2 * MiB
	largestSlab = 64 * MiB
	// heapBlocks is how many blocks come from Go's heap, to spare a small query the system calls.
	heapBlocks = 64
)

// Account is one query's part of a budget. It is safe for concurrent use.
//
// Working memory is reserved before the query runs, and its operators size their buffers from it.
// All else is optional: an operator asks first, and spills or flushes if it is refused.
type Account struct {
	budget *Budget
	work   int64
	most   int64 // that it may reserve, or 0

	mu         sync.Mutex
	reserved   int64 // from the budget, in all
	peak       int64 // of that
	leasable   int   // blocks that are reserved and not leased
	free       []*Block
	fresh      []byte // the unused end of the last slab
	slabs      [][]byte
	heapBlocks int
	slabBytes  int64 // that blocks were cut from
}

// Work returns the bytes of working memory.
func (a *Account) Work() int64 { return a.work }

// Peak returns the most bytes that were reserved at once, with the working memory. It may be called after Close.
func (a *Account) Peak() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peak
}

// Spare returns how many more bytes might be granted now.
func (a *Account) Spare() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return max(0, a.belowCap(a.budget.spare())) + int64(a.leasable)*BlockBytes
}

// TryReserve asks for bytes of Go's heap, until they are released or the account is closed.
func (a *Account) TryReserve(bytes int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.tryReserve(bytes) || a.dropIdleBlocks() && a.tryReserve(bytes)
}

// dropIdleBlocks frees the blocks and their reservation, if none is in use, and reports whether it did.
func (a *Account) dropIdleBlocks() bool {
	if a.leasable == 0 || len(a.free) < a.heapBlocks+int(a.slabBytes/BlockBytes) || a.unmap() != nil {
		return false
	}
	bytes := int64(a.leasable) * BlockBytes
	a.leasable, a.reserved = 0, a.reserved-bytes
	a.budget.release(bytes)
	return true
}

func (a *Account) unmap() (err error) {
	for _, slab := range a.slabs {
		err = errors.Join(err, unmapSlab(slab))
	}
	a.budget.noteBlocks(-a.slabBytes)
	a.slabs, a.free, a.fresh, a.heapBlocks, a.slabBytes = nil, nil, nil, 0, 0
	return err
}

// Release gives back bytes that were reserved.
func (a *Account) Release(bytes int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reserved -= bytes
	a.budget.release(bytes)
}

func (a *Account) tryReserve(bytes int64) bool {
	ok := a.belowCap(bytes) == bytes && a.budget.tryReserve(bytes)
	if ok {
		a.reserved += bytes
		a.peak = max(a.peak, a.reserved)
	}
	return ok
}

// TryLease asks for the right to hold n more blocks.
func (a *Account) TryLease(n int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if missing := n - a.leasable; missing > 0 {
		if !a.tryReserve(int64(missing) * BlockBytes) {
			return false
		}
		a.leasable += missing
	}
	a.leasable -= n
	return true
}

// EndLease gives up the right to hold n blocks.
func (a *Account) EndLease(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leasable += n
}

// Take appends n blocks with arbitrary contents. The caller has a lease or working memory for them.
func (a *Account) Take(blocks []*Block, n int) ([]*Block, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	reused := len(a.free) - min(n, len(a.free))
	blocks, n = append(blocks, a.free[reused:]...), n-len(a.free[reused:])
	a.free = a.free[:reused]
	for ; n > 0 && a.heapBlocks < heapBlocks; n, a.heapBlocks = n-1, a.heapBlocks+1 {
		blocks = append(blocks, new(Block))
	}
	if n > 0 {
		a.slabBytes += int64(n) * BlockBytes
		a.budget.noteBlocks(int64(n) * BlockBytes)
	}
	for ; n > 0; n-- {
		if len(a.fresh) < BlockBytes {
			// A slab costs nothing until it is touched.
			slab, err := mapSlab(min(largestSlab, 2*hugePage<<min(len(a.slabs), 8)))
			if err != nil {
				return blocks, diag.Wrap(diag.ErrBudget, err, "the system has less memory than the budget")
			}
			a.slabs, a.fresh = append(a.slabs, slab), slab
		}
		blocks, a.fresh = append(blocks, (*Block)(a.fresh)), a.fresh[BlockBytes:]
	}
	return blocks, nil
}

// Give takes blocks back for reuse.
func (a *Account) Give(blocks []*Block) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.free = append(a.free, blocks...)
}

// Close frees every block and returns all memory to the budget.
func (a *Account) Close() error {
	err := a.unmap()
	a.budget.release(a.reserved)
	a.reserved = 0
	return diag.Wrap(diag.ErrInternal, err, "cannot free memory")
}
