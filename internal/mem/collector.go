package mem

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// RoomyGCPercent suits a heap that is small beside its budget.
const RoomyGCPercent = 400

// MayTuneCollector reports whether the environment leaves Go's collector to be tuned.
func MayTuneCollector() bool { return os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" }

// TuneCollector makes b hold Go's collector, from now on, to what the blocks leave of the budget.
// Reservations allow for garbage, but only the collector knows how much there is.
func (b *Budget) TuneCollector() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tunes = MayTuneCollector()
	if b.tunes && b.limit >= GiB {
		hugePagesOnce.Do(b.growInHugePages)
	}
	b.fitCollector()
}

// noteBlocks counts memory outside Go's heap that has come into use, or if it is negative, was freed.
func (b *Budget) noteBlocks(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.blocks += bytes
	b.fitCollector()
}

// heapLimit moves in steps, since each change stops the world. Under the least, Go would do little but collect.
func heapLimit(budget, blocks int64) int64 {
	const least = 20 * MiB
	step := budget / 32
	return max(least, (budget-runtimeBytes-blocks)/step*step-2*step)
}

func (b *Budget) fitCollector() {
	limit := heapLimit(b.limit, b.blocks)
	if !b.tunes || limit == b.heapLimit {
		return
	}
	b.heapLimit = limit
	debug.SetMemoryLimit(limit)
	if b.limit >= GiB {
		debug.SetGCPercent(cmp.Or(b.gcPercent, RoomyGCPercent))
	} else {
		debug.SetGCPercent(100)
	}
}

var hugePagesOnce sync.Once

// growInHugePages spares a job of some size most of its page faults and TLB misses. A large block is marked and dropped, so that
// the heap grows into its place. Only pages that are used take memory. That takes one collection, which a job of a few
// milliseconds is not there to see, and then none is needed until the heap has grown well into the block.
func (b *Budget) growInHugePages() {
	const startingGCPercent = 2000
	b.gcPercent = startingGCPercent
	time.AfterFunc(15*time.Millisecond, func() {
		b.setGCPercent(-1)
		askForHugePages(make([]byte, 256*MiB))
		runtime.GC()
		b.setGCPercent(startingGCPercent)
		runtime.AddCleanup(new([64]byte), b.setGCPercent, RoomyGCPercent)
	})
}

// setGCPercent sets that for a large budget.
func (b *Budget) setGCPercent(percent int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.gcPercent = percent
	b.heapLimit = 0 // so that it is set again
	b.fitCollector()
}
