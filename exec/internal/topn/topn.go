// Package topn is the top-N: it drops, before a sort, most of the rows that cannot be among the first few.
//
// Each worker keeps a bounded max-heap of the least sort keys that it has seen in each partition. For the first 2 rows, the
// batch 7 3 9 5 leaves 5 and 3 in the heap, and passes on those two. Of a next batch 6 4 8, only 4 gets by.
//
// A row is first tested by its abbreviated key, a number that roughly follows its first key, so that few have their keys packed.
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
		w := &worker{plan: plan, inputs: expr.NewList(inputs), partitions: hashing.New(expr.Classes(plan.Partition)), packer: newPacker(plan)}
		return func(ctx context.Context, batch *vector.Batch) error {
			if w == nil {
				return next.Write(ctx, batch)
			}
			kept, err := w.trim(batch)
			bytes := w.bytes + w.partitions.Bytes()
			if bytes > mostBytes || !room.Fits(bytes) && !room.TryDouble(bytes) {
				w = nil // the sort gets all later rows
			}
			if err != nil || kept.Len == 0 {
				return err
			}
			return next.Write(ctx, kept)
		}
	}), true)
}

// entry is a row's packed sort key, and its abbreviated key.
type entry struct {
	abbrev int64
	key    []byte
}

// less looks at the keys, which lie elsewhere in memory, only if it must.
func (e entry) less(other entry) bool {
	return e.abbrev < other.abbrev || e.abbrev == other.abbrev && bytes.Compare(e.key, other.key) < 0
}

type worker struct {
	plan       *physical.TopN
	inputs     expr.List
	partitions *hashing.Table
	heaps      [][]entry // by partition, with the greatest key first
	thresholds []int64   // by partition: the abbreviated key beyond which no row enters
	bytes      int

	probe              hashing.Probe
	memo               hashing.Memo
	values, kept       vector.Batch
	scratch            []vector.Vector // for the kept columns
	abbrevs            []int64
	selection, touched []int32
	packer             *sortkey.Packer
	selected           vector.Batch
	positions          vector.Vector
}

func (w *worker) trim(batch *vector.Batch) (*vector.Batch, error) {
	if err := w.inputs.Project(&w.values, batch); err != nil {
		return nil, err
	}
	slots := w.slots()
	order := w.values.Columns[len(w.plan.Partition):]
	w.prefilter(slots, order[0])
	if len(w.selection) == 0 {
		w.kept.Len = 0
		return &w.kept, nil
	}
	keys := w.pack(order, batch.Position)
	// Rows that come in the reverse of the order would each push another out, so those are taken from the end.
	backwards := len(keys) > 1 && keys[len(keys)-1] < keys[0]
	w.touch(slots)
	changed := false
	for i := range keys {
		if backwards {
			i = len(keys) - 1 - i
		}
		changed = w.offer(slots[w.selection[i]], entry{w.abbrevs[w.selection[i]], vector.BorrowBytes(keys[i])}) || changed
	}
	kept := w.selection[:0]
	for i, row := range w.selection {
		if heap := w.heaps[slots[row]]; len(heap) < w.plan.Count || !heap[0].less(entry{w.abbrevs[row], vector.BorrowBytes(keys[i])}) {
			kept = append(kept, row)
		}
	}
	if changed && w.plan.TopNFilter != nil && len(w.heaps[0]) == w.plan.Count {
		w.tighten(w.heaps[0][0].key)
	}
	w.kept.SelectLazily(batch, kept, &w.scratch)
	return &w.kept, nil
}

// touch loads the heaps of the selected rows into the cache, all at once.
func (w *worker) touch(slots []int32) {
	if w.bytes <= vector.CacheBytes {
		return
	}
	w.touched = vector.Gather(w.touched, slots, w.selection)
	vector.TouchFirsts(w.heaps, w.touched)
}

func (w *worker) slots() []int32 {
	slots := w.memo.Add(w.partitions, &w.probe, &w.values)
	for len(w.heaps) < w.partitions.Len() {
		w.heaps = append(w.heaps, nil)
		w.thresholds = append(w.thresholds, math.MaxInt64)
		w.bytes += 32
	}
	return slots
}

// prefilter selects the rows whose first key may be within their partition's threshold.
func (w *worker) prefilter(slots []int32, first *vector.Vector) {
	flip, null := int64(0), int64(math.MinInt64)
	if w.plan.Order[0].Descending {
		flip = -1
	}
	if w.plan.Order[0].NullsLast {
		null = math.MaxInt64
	}
	w.abbrevs = vector.Resized(w.abbrevs, len(slots))
	w.selection = w.selection[:0]
	sortkey.Roughly(w.abbrevs, first)
	vector.Touch(w.thresholds, slots)
	for i, abbrev := range w.abbrevs {
		abbrev ^= flip
		if first.IsNull(i) {
			abbrev = null
		}
		if abbrev <= w.thresholds[slots[i]] {
			w.abbrevs[i], w.selection = abbrev, append(w.selection, int32(i))
		}
	}
}

// offer puts a copy of an entry in a partition's heap, if it is among the least, and reports whether it is.
func (w *worker) offer(slot int32, e entry) bool {
	heap, at := w.heaps[slot], 0

	var room []byte
	switch {
	case len(heap) < w.plan.Count:
		heap = append(heap, entry{})
		w.bytes += 64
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
	heap[at] = entry{e.abbrev, append(room[:0], e.key...)}
	w.heaps[slot] = heap
	w.bytes += cap(heap[at].key) - cap(room)
	if len(heap) == w.plan.Count {
		w.thresholds[slot] = heap[0].abbrev
	}
	return true
}

// tighten tells the scan how far the first key of the wanted rows goes.
func (w *worker) tighten(key []byte) {
	field := w.packer.Fields[0]
	read := new(vector.Vector)
	value := new(vector.Vector)
	w.packer.Unpack([]string{vector.Borrow(key)}, []*vector.Vector{read})
	value.Save(read, 0)
	if !value.IsNull(0) {
		w.plan.TopNFilter.Tighten(table.ZoneFilter{Value: value, Below: !field.Descending, Equal: true, Above: field.Descending, Null: !field.NullsLast})
	}
}

// newPacker returns the packer of the sort keys. To break ties, they may end with the row's position.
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

// pack returns the key of each selected row, given the position of the batch's first.
func (w *worker) pack(order []*vector.Vector, first uint64) []string {
	w.selected.Take(&vector.Batch{Columns: order}, w.selection)
	w.positions.Reset(vector.Int, len(w.selection))
	for i, row := range w.selection {
		w.positions.Ints[i] = int64(first) + int64(row)
	}
	return w.packer.Pack(append(slices.Clip(w.selected.Columns), &w.positions), len(w.selection)).Strings
}
