// Package mem shares one memory budget among queries, and gives them blocks outside Go's heap.
package mem

import (
	"os"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/pql/pql/internal/diag"
)

const (
	// runtimeBytes is set aside for the program's code and Go's runtime.
	runtimeBytes = 16 * MiB
	// LeastWork is the smallest working memory in which one thread runs one pipeline of a query.
	LeastWork = 8 * MiB
	// LeastLimit is the smallest budget that a process can keep to.
	LeastLimit = runtimeBytes + 3*LeastWork
	// MaxRowBytes is the largest row under any budget.
	MaxRowBytes = 256 * MiB
)

// Budget is the memory that an engine's queries may use together. It is safe for concurrent use.
type Budget struct {
	mu    sync.Mutex
	limit int64
	used  int64

	open        []*Account
	waiting     []*Account // in order of arrival
	largestLoan int64      // of a parked query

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
	b := new(Budget)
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
	b.admit()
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

// MaxRowOf returns the size of the largest row under a budget. A row on its way through a query is held a few times over.
func MaxRowOf(limit int64) int { return int(min(limit/16, MaxRowBytes)) }

// capacity is what queries share.
func (b *Budget) capacity() int64 { return b.limit - runtimeBytes }

func (b *Budget) free() int64 { return b.capacity() - b.used }

// headroom is left free by running queries, for others to start in, and for the pages of code that running one brings in.
func (b *Budget) headroom() int64 {
	return max(LeastWork+4*MiB, min(b.limit/8, 4*LeastWork), min(b.limit/16, 256*MiB))
}

// spare is what a running query may still take. It leaves enough for a parked one to resume.
func (b *Budget) spare() int64 { return b.free() - b.headroom() - b.largestLoan }

// RowTooLarge returns the error for a row above the limit that [MaxRowOf] gave.
func RowTooLarge(place diag.Place, limit int) *diag.Error {
	err := diag.Data(place, "a row is larger than the limit of %s", FormatSize(int64(limit)))
	if limit < MaxRowBytes {
		err.Cause = diag.ErrBudget
		err.Hint = "a row may take a sixteenth of the memory budget, up to " + FormatSize(MaxRowBytes)
	}
	return err
}
