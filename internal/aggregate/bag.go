package aggregate

import (
	"cmp"
	"container/heap"
	"context"
	"iter"
	"slices"

	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// bag is the state of a holistic aggregate. It collects each group's rows, and sorts them when the result is read.
// A group that outgrows its memory gets an external merge sort: it is spilled in sorted runs, which a heap merges.
type bag[T item] struct {
	aggregate *Aggregate
	ctx       context.Context
	memory    Memory
	feeder[T]
	groups []*collected[T] // by slot, or nil
	bytes  int
	// spare has groups that have ended, for their memory.
	spare []*collected[T]
}

// collected is one group's rows.
type collected[T item] struct {
	items    []T
	runs     [][]block
	count    int   // with those in runs
	numbered int   // above the number of each row
	bytes    int   // of items
	held     int64 // of those, from the memory
}

// block reads some items of a run.
type block func(buffer []byte) ([]byte, error)

// A group takes freeBytes with no reservation. A merge holds one block of each run.
const (
	freeBytes  = 256 * mem.KiB
	blockBytes = 16 * mem.KiB
)

func newBag[T item](ctx context.Context, a *Aggregate, memory Memory, c codec[T]) *bag[T] {
	return &bag[T]{aggregate: a, ctx: ctx, memory: memory, feeder: newFeeder(ctx, a, memory, c)}
}

func (b *bag[T]) Reset(n int) {
	const mostSpares = 8
	for _, group := range b.groups {
		switch {
		case group == nil:
		case group.held > 0:
			b.memory.Release(group.held)
		case len(b.spare) < mostSpares:
			clear(group.items)
			*group = collected[T]{items: group.items[:0]}
			b.spare = append(b.spare, group)
		}
	}
	clear(b.groups)
	b.groups = b.groups[:0]
	b.bytes = 0
	b.Grow(n)
}

func (b *bag[T]) Grow(n int) { b.groups = append(b.groups, make([]*collected[T], n-len(b.groups))...) }

func (b *bag[T]) group(slot int32) *collected[T] {
	switch last := len(b.spare) - 1; {
	case b.groups[slot] != nil:
	case last >= 0:
		b.groups[slot] = b.spare[last]
		b.spare = b.spare[:last]
	default:
		b.groups[slot] = new(collected[T])
	}
	return b.groups[slot]
}

// Update is quickest if each slot's rows come together.
func (b *bag[T]) Update(slots []int32, args []*vector.Vector, _ *vector.Vector) error {
	items := b.encode(args, func(row int) int { return b.group(slots[row]).numbered + row })
	skips := !b.aggregate.keepsNulls && args[0].HasNulls()
	for start, end := 0, 0; start < len(slots); start = end {
		for end < len(slots) && slots[end] == slots[start] {
			end++
		}
		group := b.group(slots[start])
		before := len(group.items)
		group.numbered += len(slots)
		group.items = append(group.items, items[start:end]...)
		if skips {
			group.items = group.items[:before]
			for row := start; row < end; row++ {
				if !args[0].IsNull(row) {
					group.items = append(group.items, items[row])
				}
			}
		}
		if err := b.account(group, group.items[before:]); err != nil {
			return err
		}
	}
	return nil
}

// account finds room for a group's new items, or spills it.
func (b *bag[T]) account(group *collected[T], added []T) error {
	bytes := 8 * len(added)
	if texts, ok := any(added).([]string); ok {
		for i := range texts {
			bytes += b.size(added[i])
		}
	}
	group.count += len(added)
	group.bytes += bytes
	b.bytes += bytes
	free := fastpath.Threshold(freeBytes, 200)
	if group.bytes <= free+int(group.held) {
		return nil
	}
	if more := int64(group.bytes); free == freeBytes && b.memory.TryHold(more) {
		group.held += more
		return nil
	}
	return b.spill(group)
}

func (b *bag[T]) spill(group *collected[T]) error {
	slices.Sort(group.items)
	var run []block
	var data []byte
	for i, item := range group.items {
		data = b.pack(data, item)
		if len(data) >= blockBytes || i == len(group.items)-1 {
			read, err := b.memory.Spill(b.ctx, data)
			if err != nil {
				return err
			}
			run = append(run, read)
			data = data[:0]
		}
	}
	clear(group.items)
	group.items = group.items[:0]
	group.runs = append(group.runs, run)
	group.bytes = 0
	return nil
}

func (*bag[T]) Keep([]int32, []*vector.Vector) {}

func (b *bag[T]) Read(slots []int32, out *vector.Vector) error {
	b.state.Reset(len(slots))
	for i := 0; i < len(slots) && b.err == nil; i++ {
		if group := b.groups[slots[i]]; group != nil && group.count > 0 {
			b.err = cmp.Or(b.finish(i, group), b.err)
		}
	}
	return b.read(len(slots), out)
}

func (b *bag[T]) finish(slot int, group *collected[T]) (err error) {
	const fewShares = 8 // for more, one sort is quicker
	a := b.aggregate
	if a.ranks != nil && !a.Distinct && group.runs == nil && len(a.shares) <= fewShares {
		return b.selectRanks(slot, group)
	}
	slices.Sort(group.items)
	sorted := b.sorted(group, &err)
	if a.ranks == nil {
		for item := range sorted {
			b.add(slot, item)
		}
		return err
	}
	count := group.count
	if a.Distinct {
		count = 0
		for range sorted {
			count++
		}
	}
	b.findRanks(slot, sorted, count)
	return err
}

func (b *bag[T]) selectRanks(slot int, group *collected[T]) error {
	for _, share := range b.aggregate.shares {
		low, high, weight := b.aggregate.ranks(share, group.count)
		at, next, err := quickselect(b.ctx, group.items, low)
		if err != nil {
			return err
		}
		if high == low {
			next = at
		}
		b.addRanked(slot, at, next, weight)
	}
	return nil
}

// findRanks reads so many sorted items once, up to the last that a share needs.
func (b *bag[T]) findRanks(slot int, sorted iter.Seq[T], count int) {
	a := b.aggregate
	var wanted []int
	for _, share := range a.shares {
		low, high, _ := a.ranks(share, count)
		wanted = append(wanted, low, high)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	found := make([]T, 0, len(wanted))
	rank := 0
	for item := range sorted {
		if rank == wanted[len(found)] {
			found = append(found, item)
		}
		rank++
		if len(found) == len(wanted) {
			break
		}
	}
	at := func(rank int) T {
		i, _ := slices.BinarySearch(wanted, rank)
		return found[i]
	}
	for i := 0; i < len(a.shares) && len(found) == len(wanted); i++ { // else a run could not be read
		low, high, weight := a.ranks(a.shares[i], count)
		b.addRanked(slot, at(low), at(high), weight)
	}
}

// sorted merges a group's runs and its items, which are sorted, and drops duplicates if the aggregate does.
func (b *bag[T]) sorted(group *collected[T], err *error) iter.Seq[T] {
	return func(yield func(T) bool) {
		var last T
		first := true
		for item := range b.merged(group, err) {
			if b.aggregate.Distinct && !first && b.key(item) == b.key(last) {
				continue
			}
			last, first = item, false
			if !yield(item) {
				return
			}
		}
	}
}

func (b *bag[T]) merged(group *collected[T], err *error) iter.Seq[T] {
	if group.runs == nil {
		return slices.Values(group.items)
	}
	return func(yield func(T) bool) {
		var buffer []byte
		// refill reports whether a run has an item at hand.
		refill := func(r *runCursor[T]) bool {
			if len(r.items) == 0 && len(r.blocks) > 0 && *err == nil {
				buffer, *err = r.blocks[0](buffer)
				if *err == nil {
					r.items = b.unpack(nil, buffer)
					r.blocks = r.blocks[1:]
					*err = b.ctx.Err()
				}
			}
			return len(r.items) > 0
		}
		runs := runHeap[T]{{items: group.items}}
		for _, run := range group.runs {
			runs = append(runs, &runCursor[T]{blocks: run})
		}
		runs = slices.DeleteFunc(runs, func(r *runCursor[T]) bool { return !refill(r) })
		for heap.Init(&runs); len(runs) > 0 && *err == nil && yield(runs[0].items[0]); {
			runs[0].items = runs[0].items[1:]
			if refill(runs[0]) {
				heap.Fix(&runs, 0)
			} else {
				heap.Pop(&runs)
			}
		}
	}
}

type runCursor[T item] struct {
	items  []T
	blocks []block
}

// runHeap has the run with the least item first.
type runHeap[T item] []*runCursor[T]

func (h runHeap[T]) Len() int           { return len(h) }
func (h runHeap[T]) Less(i, j int) bool { return h[i].items[0] < h[j].items[0] }
func (h runHeap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap[T]) Push(run any)      { *h = append(*h, run.(*runCursor[T])) }

func (h *runHeap[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (b *bag[T]) Move(slot int, from State, fromSlot int) {
	source := from.(*bag[T])
	b.groups[slot], source.groups[fromSlot] = source.groups[fromSlot], nil
}

func (b *bag[T]) Bytes() int { return b.bytes + 8*len(b.groups) }
