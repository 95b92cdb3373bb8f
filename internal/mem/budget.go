// Package mem shares one memory budget among queries, and gives them blocks outside Go's heap.
package mem

import (
	"context"
	"os"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/pql/pql/tuple/diag"
)

const (
	// runtimeBytes is set aside for the program's code and Go's runtime.
	runtimeBytes = 16 * MiB
	// LeastWork is the smallest working memory in which one thread runs one stage of a query.
	LeastWork = 8 * MiB
	// LeastLimit is the smallest budget that a process can keep to.
	LeastLimit = runtimeBytes + 3*LeastWork
	// MaxRowBytes is the largest row under any budget.
	MaxRowBytes = 256 * MiB
)

// Budget is the memory that an engine's queries may use together. It is safe for concurrent use.
type Budget struct {
	mu      sync.Mutex
	limit   int64
	used    int64
	changed chan struct{} // closed and replaced when memory comes back

	tunes             bool // Go's collector
	blocks, heapLimit int64
	gcPercent         int // for a large budget, or 0 for the usual one
}

// DefaultLimit returns half of the container's memory limit, or of the machine's memory.
func DefaultLimit() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = 4 * GiB
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	total = min(total, throttledAt(os.DirFS("/")))
	return max(int64(total/2), LeastLimit)
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) (*Budget, error) {
	b := &Budget{changed: make(chan struct{})}
	return b, b.SetLimit(limit)
}

// SetLimit changes the budget. Running queries keep what they hold.
func (b *Budget) SetLimit(limit int64) error {
	if limit < LeastLimit {
		return tooSmall(limit, LeastLimit, "PQL")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit = limit
	b.fitCollector()
	b.wake()
	return nil
}

func tooSmall(limit, least int64, user string) error {
	return diag.New(diag.ErrBudget, "a memory budget of %s is too small for %s", FormatSize(limit), user).
		WithHint("the least that would do is %dMiB", (least+MiB-1)/MiB)
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.limit
}

// Used returns the bytes that running queries hold.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// MaxRow returns the size of the largest row.
func (b *Budget) MaxRow() int { return MaxRowOf(b.Limit()) }

// Open reserves a query's working memory: at least least bytes, and up to want if that leaves as much
// again. It waits while other queries hold too much.
func (b *Budget) Open(ctx context.Context, least, want int64) (*Account, error) {
	for {
		b.mu.Lock()
		limit, free, changed := b.limit, b.limit-runtimeBytes-b.used, b.changed
		if free >= least {
			work := max(least, min(want, free/2))
			b.used += work
			b.mu.Unlock()
			return &Account{budget: b, work: work, reserved: work, peak: work}, nil
		}
		b.mu.Unlock()
		if least > limit-runtimeBytes {
			return nil, tooSmall(limit, least+runtimeBytes, "this query")
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// spare is what a running query may still take. It leaves enough for another query to start, and for
// the pages of code that running one brings in.
func (b *Budget) spare() int64 {
	const leastFree = LeastWork + 4*MiB
	return b.limit - runtimeBytes - b.used - max(leastFree, min(b.limit/16, 256*MiB))
}

func (b *Budget) tryReserve(bytes int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if bytes > b.spare() {
		return false
	}
	b.used += bytes
	return true
}

func (b *Budget) release(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= bytes
	b.wake()
}

func (b *Budget) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// RowTooLarge returns the error for a row above the limit that [Budget.MaxRow] gave.
func RowTooLarge(place diag.Place, limit int) *diag.Error {
	err := diag.Data(place, "a row is larger than the limit of %s", FormatSize(int64(limit)))
	if limit < MaxRowBytes {
		err.Cause, err.Hint = diag.ErrBudget, "a row may take a sixteenth of the memory budget, up to "+FormatSize(MaxRowBytes)
	}
	return err
}
