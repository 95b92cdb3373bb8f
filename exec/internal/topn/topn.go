// Package topn drops, before a sort, most of the rows that cannot be among the first few.
//
// Each worker keeps a heap of the least sort keys that it has seen in each partition. A row is first screened
// by a number that roughly follows its first key, so that few rows have their keys packed.
package topn

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/pql/pql/exec/internal/rowstore"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner/physical"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// mostBytes is the size beyond which the heaps miss the cache, and cost about what they save. A worker then passes all rows.
const mostBytes = 32 * mem.MiB

// New returns the sink of a top-N.
func New(plan *physical.TopN, space *rowstore.Space, output table.Sink) table.Sink {
	inputs := slices.Clone(plan.Partition)
	for _, key := range plan.Order {
		inputs = append(inputs, key.Expr)
	}
	return flow.Step(output, func(next table.Writer) flow.Each[*tuple.Batch] {
		room := space.NewRoom()
		t := &top{plan: plan, inputs: expr.NewList(inputs), partitions: hashing.New(expr.Classes(plan.Partition)), packer: newPacker(plan.Order)}
		return func(ctx context.Context, batch *tuple.Batch) error {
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
	})
}

// entry is a row's packed sort key, and its rough number.
type entry struct {
	rough int64
	key   []byte
}

type top struct {
	plan       *physical.TopN
	inputs     expr.List
	partitions *hashing.Table
	heaps      [][]entry // by partition, with the greatest key first
	bounds     []int64   // by partition: the rough number beyond which no row enters
	bytes      int

	probe        hashing.Probe
	memo         hashing.Memo
	values, kept tuple.Batch
	roughs       []int64
	picks        []int32
	*packer
}

func (t *top) trim(batch *tuple.Batch) (*tuple.Batch, error) {
	if err := t.inputs.Project(&t.values, batch); err != nil {
		return nil, err
	}
	slots, order := t.slots(), t.values.Columns[len(t.plan.Partition):]
	t.screen(slots, order[0])
	keys := t.pack(order, t.picks, batch.Position, !t.plan.WithTies)
	// Rows that come in the reverse of the order would each push another out, so those are taken from the end.
	backwards := len(keys) > 1 && bytes.Compare(keys[len(keys)-1], keys[0]) < 0
	changed := false
	for i := range keys {
		if backwards {
			i = len(keys) - 1 - i
		}
		changed = t.offer(slots[t.picks[i]], entry{t.roughs[t.picks[i]], keys[i]}) || changed
	}
	kept := t.picks[:0]
	for i, row := range t.picks {
		if heap := t.heaps[slots[row]]; len(heap) < t.plan.Count || bytes.Compare(keys[i], heap[0].key) <= 0 {
			kept = append(kept, row)
		}
	}
	if changed && t.plan.Cutoff != nil && len(t.heaps[0]) == t.plan.Count {
		t.tighten(t.heaps[0][0].key)
	}
	t.kept.Take(batch, kept)
	return &t.kept, nil
}

func (t *top) slots() []int32 {
	slots := t.memo.Add(t.partitions, &t.probe, &t.values)
	for len(t.heaps) < t.partitions.Len() {
		t.heaps, t.bounds, t.bytes = append(t.heaps, nil), append(t.bounds, math.MaxInt64), t.bytes+32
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
	t.roughs, t.picks = vector.Resized(t.roughs, len(slots)), t.picks[:0]
	sortkey.Roughly(t.roughs, first)
	for i, rough := range t.roughs {
		if rough ^= flip; first.IsNull(i) {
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
	less := func(a, b []byte) bool { return bytes.Compare(a, b) < 0 }
	var room []byte
	switch {
	case len(heap) < t.plan.Count:
		heap, t.bytes = append(heap, entry{}), t.bytes+64
		for at = len(heap) - 1; at > 0 && less(heap[(at-1)/2].key, e.key); at = (at - 1) / 2 {
			heap[at] = heap[(at-1)/2]
		}
	case less(e.key, heap[0].key):
		room = heap[0].key
		for child := 1; child < len(heap); child = 2*at + 1 {
			if child+1 < len(heap) && less(heap[child].key, heap[child+1].key) {
				child++
			}
			if !less(e.key, heap[child].key) {
				break
			}
			heap[at], at = heap[child], child
		}
	default:
		return false
	}
	heap[at] = entry{e.rough, append(room[:0], e.key...)}
	t.heaps[slot], t.bytes = heap, t.bytes+cap(heap[at].key)-cap(room)
	if len(heap) == t.plan.Count {
		t.bounds[slot] = heap[0].rough
	}
	return true
}

// tighten tells the scan how far the first key of the wanted rows goes.
func (t *top) tighten(key []byte) {
	field, read, value := t.fields[0], new(vector.Vector), new(vector.Vector)
	field.Read(slices.Concat(key, make([]byte, sortkey.SortSlack)), []uint32{0}, read)
	if value.Save(read, 0); !value.IsNull(0) {
		t.plan.Cutoff.Tighten(table.Bound{Value: value, Below: !field.Descending, Equal: true, Above: field.Descending, Null: !field.NullsLast})
	}
}

// packer writes the sort keys of some rows. It reuses its memory.
type packer struct {
	fields          []sortkey.Field
	picked, escaped []vector.Vector
	columns         []*vector.Vector
	data            []byte
	starts, at      []uint32
	keys            [][]byte
}

func newPacker(order []physical.SortKey) *packer {
	p := &packer{picked: make([]vector.Vector, len(order)), escaped: make([]vector.Vector, len(order)), columns: make([]*vector.Vector, len(order))}
	for _, key := range order {
		p.fields = append(p.fields, sortkey.Field{Class: key.Expr.Type.Class(), Order: key.Order})
	}
	return p
}

// pack returns the key of each picked row. To break ties, it may end with the row's position, of which the batch has the first.
func (p *packer) pack(order []*vector.Vector, picks []int32, first uint64, breaksTies bool) [][]byte {
	fixed := 8 + sortkey.Slack
	for i, field := range p.fields {
		p.picked[i].Take(order[i], picks)
		p.columns[i], fixed = sortkey.Prepare(&p.picked[i], &p.escaped[i]), fixed+sortkey.MaxFixed(field.Class)
	}
	p.starts, p.keys = p.starts[:0], p.keys[:0]
	size := 0
	for row := range picks {
		p.starts, size = append(p.starts, uint32(size)), size+fixed
		for _, column := range p.columns {
			if column.Class() == vector.String {
				size += len(column.Strings[row])
			}
		}
	}
	p.data, p.at = vector.Resized(p.data, size), append(p.at[:0], p.starts...)
	for i, field := range p.fields {
		field.Write(p.data, p.at, p.columns[i])
	}
	for i, row := range picks {
		key := p.data[p.starts[i]:p.at[i]]
		if breaksTies {
			key = binary.BigEndian.AppendUint64(key, first+uint64(row))
		}
		p.keys = append(p.keys, key)
	}
	return p.keys
}
