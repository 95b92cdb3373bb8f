package combine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// medians spares a lane's values the sort, while they fit in memory and their groups are few.
//
// Each worker puts them in a bag for their group. At the end the two in the middle are selected, and each
// is passed on as if half of the rows had it, which keeps the median. If a bag cannot grow, all are emptied
// into the lane's hash tables, and the sort finds the median as it does for any input.
type medians struct {
	keys   []vector.Class // of a group
	class  vector.Class   // of a value
	room   *hold.Space
	gaveUp atomic.Bool

	mu   sync.Mutex
	bags []*bags // of the workers that have ended
}

const (
	// Beyond fewGroups the ends of the bags no longer stay in cache, unless most rows go to some of them.
	fewGroups, mostGroups, leastPerGroup = 1 << 17, 1 << 20, 4
	// A bag's chunks double from the least size to the most.
	leastChunk, mostChunk = 4, 4 << 10
	bagBytes              = 64
)

// newMedians returns nil for values that are no 64-bit numbers.
func newMedians(lane *planner.Lane, room *hold.Space) *medians {
	t := lane.Inputs[lane.Keys-1].Type
	if !sortkey.FitsInteger(t) {
		return nil
	}
	return &medians{keys: expr.Classes(lane.Inputs[:lane.Keys-1]), class: t.Class(), room: room}
}

func (m *medians) keep(b *bags) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bags = append(m.bags, b)
}

// bags is one worker's values, by group.
type bags struct {
	*medians
	groups *hashing.Table
	open   [][]int64   // by slot: the chunk that is being filled
	full   [][][]int64 // by slot
	// bytes counts each value twice, for its copy while the middle is selected. Of those, held were granted.
	bytes, held int64
	added       int

	probe  hashing.Probe
	memo   hashing.Memo
	values vector.Vector
}

func (m *medians) newBags() *bags { return &bags{medians: m, groups: hashing.New(m.keys)} }

func (b *bags) add(rows *tuple.Batch) {
	slots, column := b.memo.Add(b.groups, &b.probe, rows), rows.Columns[len(b.keys)]
	b.grow()
	open := b.open
	for i, value := range sortkey.ToIntegers(column, &b.values)[:len(slots)] {
		if slot := slots[i]; !column.IsNull(i) {
			if len(open[slot]) == cap(open[slot]) {
				b.newChunk(slot)
			}
			open[slot] = append(open[slot], value)
		}
	}
	wanted := b.bytes + 2*int64(b.groups.Bytes()+bagBytes*len(open))
	b.added += len(slots)
	if len(open) > min(mostGroups, max(fewGroups, b.added/leastPerGroup)) || wanted > b.held && !b.room.TryHold(wanted-b.held) {
		b.gaveUp.Store(true)
	}
	b.held = max(b.held, wanted)
}

// grow gives each group a bag.
func (b *bags) grow() {
	b.open, b.full = vector.Resized(b.open, b.groups.Len()), vector.Resized(b.full, b.groups.Len())
}

func (b *bags) newChunk(slot int32) {
	old := b.open[slot]
	if len(old) > 0 {
		b.full[slot] = append(b.full[slot], old)
	}
	b.open[slot] = make([]int64, 0, min(max(leastChunk, 2*len(old)), mostChunk))
	b.bytes += 16 * int64(cap(b.open[slot]))
}

func (b *bags) chunks(slot int) [][]int64 { return append(slices.Clip(b.full[slot]), b.open[slot]) }

// rows returns a batch of the lane's keys: those of some groups, and a value for each.
func (b *bags) rows(slots []int32, values []int64) *tuple.Batch {
	rows := &tuple.Batch{Len: len(slots)}
	for range b.keys {
		rows.Columns = append(rows.Columns, new(vector.Vector))
	}
	b.groups.KeysOf(&b.probe, slots, rows.Columns)
	rows.Columns = append(rows.Columns, sortkey.FromIntegers(values, b.class))
	return rows
}

// drain gives a folder all the values.
func (b *bags) drain(ctx context.Context, to *folder) error {
	var slots []int32
	var values []int64
	flush := func() error {
		rows := b.rows(slots, values)
		rows.Columns, slots, values = append(rows.Columns, rows.Columns[len(b.keys)]), slots[:0], values[:0]
		if err := ctx.Err(); err != nil || rows.Len == 0 {
			return err
		}
		return to.add(ctx, rows)
	}
	for slot := range b.open {
		for _, chunk := range b.chunks(slot) {
			for _, value := range chunk {
				if slots, values = append(slots, int32(slot)), append(values, value); len(slots) == tuple.BatchRows {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
	}
	return flush()
}

// take moves the chunks of other bags into these.
func (b *bags) take(other *bags) {
	rows := other.rows(nil, nil)
	for from := 0; from < other.groups.Len(); from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, other.groups.Len())
		other.groups.Keys(&other.probe, from, to, rows.Columns)
		slots := b.groups.Add(&b.probe, rows.Columns[:len(b.keys)], to-from)
		b.grow()
		for i, slot := range slots {
			b.full[slot] = append(b.full[slot], other.chunks(from+i)...)
		}
	}
}

// finish passes on the middle of each group, or all values if some have been passed on already.
func (m *medians) finish(ctx context.Context, to *folder, workers int) error {
	all := m.bags[0]
	for _, other := range m.bags[1:] {
		all.take(other)
	}
	if m.bags = nil; m.gaveUp.Load() {
		return all.drain(ctx, to)
	}
	middles, err := all.middles(ctx, workers)
	for from := 0; from < len(middles) && err == nil; from += tuple.BatchRows / 2 {
		var slots []int32
		var values, counts []int64
		for i, middle := range middles[from:min(from+tuple.BatchRows/2, len(middles))] {
			for half, count := range [...]int{(middle.count + 1) / 2, middle.count / 2} {
				if count > 0 {
					slots, values, counts = append(slots, int32(from+i)), append(values, middle.values[half]), append(counts, int64(count))
				}
			}
		}
		if rows := all.rows(slots, values); rows.Len > 0 {
			rows.Columns = append(rows.Columns, vector.Of(counts...))
			err = to.emit(ctx, rows)
		}
	}
	return err
}

func (b *bags) middles(ctx context.Context, workers int) ([]middle, error) {
	middles := make([]middle, len(b.open))
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, len(middles)) {
		group.Go(func() (err error) {
			defer diag.Recover(diag.ErrInternal, &err)
			var finder middleFinder
			for slot := int(next.Add(1) - 1); slot < len(middles) && err == nil; slot = int(next.Add(1) - 1) {
				middles[slot], err = finder.find(ctx, b.chunks(slot))
			}
			return err
		})
	}
	return middles, group.Wait()
}

var selectMedians = fastpath.New("select medians with no sort")
