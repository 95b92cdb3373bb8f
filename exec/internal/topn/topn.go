// Package topn drops, before a sort, most of the rows that cannot be among the first few.
//
// Each worker keeps a heap of the least sort keys that it has seen in each partition. A row is first screened
// by a number that roughly follows its first key, so that few rows have their keys packed.
package topn

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// mostBytes is the size beyond which the heaps miss the cache, and cost about what they save. A worker then passes all rows.
const mostBytes = 32 * mem.MiB

// New returns the sink of a top-N.
func New(plan *physical.TopN, space *rowstore.Space, output table.Sink) table.Sink {
	inputs := slices.Clone(plan.Partition)
	for _, key := range plan.Order {
		inputs = append(inputs, key.Expr)
	}
	return table.TakingDeferred(flow.Step(table.Materializing(output), func(next table.Writer) flow.Each[*vector.Batch] {
		room := space.NewRoom()
		t := &top{plan: plan, inputs: expr.NewList(inputs), partitions: hashing.New(expr.Classes(plan.Partition)), packer: newPacker(plan)}
		return func(ctx context.Context, batch *vector.Batch) error {
			if t == nil {
				return next.Write(ctx, batch)
			}
			kept, err := t.trim(batch)
			if bytes := t.bytes + t.partitions.Bytes(); bytes > mostBytes || !room.Fits(bytes) && !room.TryDouble(bytes) {
				t = nil
			}
			if err != nil || kept.Len == 0 {
				return err
			}
			return next.Write(ctx, kept)
		}
	}), true)
}

// entry is a row's packed sort key, and its rough number.
type entry struct {
	rough int64
	key   []byte
}

// less looks at the keys, which lie elsewhere in memory, only if it must.
func (e entry) less(other entry) bool {
	return e.rough < other.rough || e.rough == other.rough && bytes.Compare(e.key, other.key) < 0
}

type top struct {
	plan       *physical.TopN
	inputs     expr.List
	partitions *hashing.Table
	heaps      [][]entry // by partition, with the greatest key first
	bounds     []int64   // by partition: the rough number beyond which no row enters
	bytes      int

	probe          hashing.Probe
	memo           hashing.Memo
	values, kept   vector.Batch
	scratch        []vector.Vector // for the kept columns
	roughs         []int64
	picks, touched []int32
	sum            int64 // of what was touched, which means nothing
	packer         *sortkey.Packer
	picked         vector.Batch
	positions      vector.Vector
}

func (t *top) trim(batch *vector.Batch) (*vector.Batch, error) {
	if err := t.inputs.Project(&t.values, batch); err != nil {
		return nil, err
	}
	slots := t.slots()
	order := t.values.Columns[len(t.plan.Partition):]
	t.screen(slots, order[0])
	if len(t.picks) == 0 {
		t.kept.Len = 0
		return &t.kept, nil
	}
	keys := t.pack(order, batch.Position)
	// Rows that come in the reverse of the order would each push another out, so those are taken from the end.
	backwards := len(keys) > 1 && keys[len(keys)-1] < keys[0]
	t.touch(slots)
	changed := false
	for i := range keys {
		if backwards {
			i = len(keys) - 1 - i
		}
		changed = t.offer(slots[t.picks[i]], entry{t.roughs[t.picks[i]], vector.BorrowBytes(keys[i])}) || changed
	}
	kept := t.picks[:0]
	for i, row := range t.picks {
		if heap := t.heaps[slots[row]]; len(heap) < t.plan.Count || !heap[0].less(entry{t.roughs[row], vector.BorrowBytes(keys[i])}) {
			kept = append(kept, row)
		}
	}
	if changed && t.plan.TopNFilter != nil && len(t.heaps[0]) == t.plan.Count {
		t.tighten(t.heaps[0][0].key)
	}
	t.kept.SelectLazily(batch, kept, &t.scratch)
	return &t.kept, nil
}

// touch loads the heaps of the picked rows into the cache, all at once.
func (t *top) touch(slots []int32) {
	if t.bytes <= vector.CacheBytes {
		return
	}
	t.touched = vector.Gather(t.touched, slots, t.picks)
	vector.Touch(t.heaps, t.touched)
	for _, slot := range t.touched {
		if heap := t.heaps[slot]; len(heap) > 0 {
			t.sum += heap[0].rough
		}
	}
}

func (t *top) slots() []int32 {
	slots := t.memo.Add(t.partitions, &t.probe, &t.values)
	for len(t.heaps) < t.partitions.Len() {
		t.heaps = append(t.heaps, nil)
		t.bounds = append(t.bounds, math.MaxInt64)
		t.bytes += 32
	}
	return slots
}

// screen picks the rows whose first key may be within their partition's bound.
func (t *top) screen(slots []int32, first *vector.Vector) {
	flip, null := int64(0), int64(math.MinInt64)
	if t.plan.Order[0].Descending {
		flip = -1
	}
	if t.plan.Order[0].NullsLast {
		null = math.MaxInt64
	}
	t.roughs = vector.Resized(t.roughs, len(slots))
	t.picks = t.picks[:0]
	sortkey.Roughly(t.roughs, first)
	vector.Touch(t.bounds, slots)
	for i, rough := range t.roughs {
		rough ^= flip
		if first.IsNull(i) {
			rough = null
		}
		if rough <= t.bounds[slots[i]] {
			t.roughs[i], t.picks = rough, append(t.picks, int32(i))
		}
	}
}

// offer puts a copy of an entry in a partition's heap, if it is among the least, and reports whether it is.
func (t *top) offer(slot int32, e entry) bool {
	heap, at := t.heaps[slot], 0

	var room []byte
	switch {
	case len(heap) < t.plan.Count:
		heap = append(heap, entry{})
		t.bytes += 64
		for at = len(heap) - 1; at > 0 && heap[(at-1)/2].less(e); at = (at - 1) / 2 {
			heap[at] = heap[(at-1)/2]
		}
	case e.less(heap[0]):
		room = heap[0].key
		for child := 1; child < len(heap); child = 2*at + 1 {
			if child+1 < len(heap) && heap[child].less(heap[child+1]) {
				child++
			}
			if !e.less(heap[child]) {
				break
			}
			heap[at], at = heap[child], child
		}
	default:
		return false
	}
	heap[at] = entry{e.rough, append(room[:0], e.key...)}
	t.heaps[slot] = heap
	t.bytes += cap(heap[at].key) - cap(room)
	if len(heap) == t.plan.Count {
		t.bounds[slot] = heap[0].rough
	}
	return true
}

// tighten tells the scan how far the first key of the wanted rows goes.
func (t *top) tighten(key []byte) {
	field := t.packer.Fields[0]
	read := new(vector.Vector)
	value := new(vector.Vector)
	t.packer.Unpack([]string{vector.Borrow(key)}, []*vector.Vector{read})
	value.Save(read, 0)
	if !value.IsNull(0) {
		t.plan.TopNFilter.Tighten(table.ZoneFilter{Value: value, Below: !field.Descending, Equal: true, Above: field.Descending, Null: !field.NullsLast})
	}
}

// newPacker returns that of the sort keys. To break ties, they may end with the row's position.
func newPacker(plan *physical.TopN) *sortkey.Packer {
	var fields []sortkey.Field
	for _, key := range plan.Order {
		fields = append(fields, sortkey.Field{Class: key.Expr.Type.Class(), Order: key.Order})
	}
	if !plan.WithTies {
		fields = append(fields, sortkey.Field{Class: vector.Int})
	}
	return sortkey.NewPacker(fields)
}

// pack returns the key of each picked row, given the position of the batch's first.
func (t *top) pack(order []*vector.Vector, first uint64) []string {
	t.picked.Take(&vector.Batch{Columns: order}, t.picks)
	t.positions.Reset(vector.Int, len(t.picks))
	for i, row := range t.picks {
		t.positions.Ints[i] = int64(first) + int64(row)
	}
	return t.packer.Pack(append(slices.Clip(t.picked.Columns), &t.positions), len(t.picks)).Strings
}
