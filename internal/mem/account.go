package mem

import (
	"errors"
	"sync"

	"github.com/pql/pql/internal/diag"
)

// BlockBytes is the size of a [Block].
const BlockBytes = 8 * KiB

// Block is memory that holds no pointers. It is valid until its account is closed.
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
	budget  *Budget
	work    int64
	request Request

	// The budget's mutex guards these.
	reserved, peak int64
	phase          phase
	needs          int64         // to start or to resume; 0 while it runs
	turn           chan error    // is sent nil when it has that
	recall         chan struct{} // nil unless it is parked and may be recalled
	isRecalled     bool

	mu         sync.Mutex
	leasable   int // blocks that are reserved and not leased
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
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return a.peak
}

// Spare returns how many more bytes might be granted now.
func (a *Account) Spare() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return max(0, a.spare()) + int64(a.leasable)*BlockBytes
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
	a.Release(int64(a.leasable) * BlockBytes)
	a.leasable = 0
	return true
}

func (a *Account) unmap() (err error) {
	for _, slab := range a.slabs {
		err = errors.Join(err, unmapSlab(slab))
	}
	a.budget.noteBlocks(-a.slabBytes)
	a.slabs = nil
	a.free = nil
	a.fresh = nil
	a.heapBlocks = 0
	a.slabBytes = 0
	return err
}

// Release gives back bytes that were reserved.
func (a *Account) Release(bytes int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.add(-bytes)
	a.budget.admit()
}

func (a *Account) tryReserve(bytes int64) bool {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	if bytes > a.spare() {
		return false
	}
	a.add(bytes)
	return true
}

// spare is the budget's, or what the account's own limit leaves. The caller holds the budget's mutex.
func (a *Account) spare() int64 {
	if a.request.Most == 0 {
		return a.budget.spare()
	}
	return min(a.budget.spare(), a.request.Most-a.reserved-a.needs)
}

// add changes what is reserved. The caller holds the budget's mutex.
func (a *Account) add(bytes int64) {
	a.reserved += bytes
	a.peak = max(a.peak, a.reserved)
	a.budget.used += bytes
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
	blocks = append(blocks, a.free[reused:]...)
	n -= len(a.free) - reused
	a.free = a.free[:reused]
	for ; n > 0 && a.heapBlocks < heapBlocks; n-- {
		a.heapBlocks++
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
			a.slabs = append(a.slabs, slab)
			a.fresh = slab
		}
		blocks = append(blocks, (*Block)(a.fresh))
		a.fresh = a.fresh[BlockBytes:]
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
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	a.phase = passive
	a.add(-a.reserved)
	b.open = without(b.open, a)
	b.dequeue(a)
	b.noteLoans()
	b.admit()
	return diag.Wrap(diag.ErrInternal, err, "cannot free memory")
}
