package hashagg

import (
	"slices"
	"sync"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/vector"
)

// partition is the groups of one range of hashes that have been merged early.
type partition struct {
	mu     sync.Mutex
	groups *groups // or nil
	rows   int
	held   int64
}

// groups is a table of partial results. Its key is always one column.
type groups struct {
	keys   *hashing.Table
	states states
}

func (a *Aggregation) newGroups() *groups {
	return &groups{hashing.New([]vector.Class{newKeyCoder(a.plan.Keys).class}), a.newStates()}
}

// merger is one worker's memory for merging blocks into tables, and for reading those.
type merger struct {
	*Aggregation
	coder   *keyCoder
	probe   hashing.Probe
	readers []columnReader
	columns []*vector.Vector
	key     []*vector.Vector
	out     *vector.Batch
	part    vector.Batch
}

func (a *Aggregation) newMerger() *merger {
	width := 1 + max(len(a.args[inputRows].exprs), len(a.args[partialResults].exprs))
	return &merger{
		Aggregation: a, coder: newKeyCoder(a.plan.Keys), readers: make([]columnReader, width), columns: make([]*vector.Vector, width),
		key: []*vector.Vector{new(vector.Vector)}, out: vector.NewBatch(a.plan.Fields),
	}
}

// merge adds a block's rows of one partition.
func (m *merger) merge(into *groups, from *block, index int) error {
	for done, count := 0, int(from.counts[index]); done < count; done += vector.BatchRows {
		n := min(vector.BatchRows, count-done)
		for i := range from.columns {
			m.columns[i] = m.readers[i].read(from, i, index, done, n)
		}
		slots := into.keys.Add(&m.probe, m.columns[:1], n)
		if err := into.states.update(from.form, slots, into.keys.Len(), m.columns[1:], true); err != nil {
			return err
		}
	}
	return nil
}

// mergeEarly moves a block's rows of one partition to its table.
func (m *merger) mergeEarly(from *block, index int) error {
	p := &m.partitions[index]
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.groups == nil {
		p.groups = m.newGroups()
	}
	err := m.merge(p.groups, from, index)
	p.rows += int(from.counts[index])
	from.clear(index)
	if index == 0 {
		m.adapt(p.rows*len(m.partitions), p.groups.keys.Len()*len(m.partitions))
	}
	// Partitions double at about the same time, so room for that is asked for early.
	const mostBytes = 1 << 30 // a table numbers its text in 32 bits
	if bytes := int64(p.groups.keys.Bytes() + p.groups.states.bytes()); bytes > p.held {
		if bytes < mostBytes && m.space.TryHold(2*bytes-p.held) {
			p.held = 2 * bytes
		} else {
			m.gaveUp.Store(true)
		}
	}
	return err
}

// adapt takes an estimate of the rows that have been scattered, and of their keys. Before a sort, partitions must halve the
// rows to pay. If a share of the first rows repeats, there are about half as many keys as those rows over that share.
func (a *Aggregation) adapt(rows, keys int) {
	const often, trial, manyRows = 8, 1 << 18, 16 << 20
	a.mergesEarly.Store(rows >= fastpath.Threshold(often, 2)*keys)
	repeats := 1 - float64(keys)/float64(rows)
	if !a.plan.IsFinal && keys >= fastpath.Threshold(trial, 200) && repeats < min(float64(rows)/manyRows, 0.25) {
		a.gaveUp.Store(true)
	}
}

// yield empties a table.
func (m *merger) yield(from *groups, emit func(*vector.Batch) error) error {
	for slots := range slices.Chunk(vector.Ascending(from.keys.Len()), vector.RowsPerBatch(len(m.out.Columns))) {
		from.keys.KeysOf(&m.probe, slots, m.key)
		m.coder.decode(m.key[0], m.out.Columns)
		if err := m.read(from.states, slots, m.out); err != nil {
			return err
		}
		if err := m.out.Cut(&m.part, emit); err != nil {
			return err
		}
	}
	from.keys.Reset()
	from.states.reset()
	return nil
}

// keyCoder makes one column of a group's keys. A single number or text is that already.
type keyCoder struct {
	class  vector.Class
	packer *sortkey.Packer // or nil
}

func newKeyCoder(keys []*expr.Expr) *keyCoder {
	if len(keys) == 1 && keys[0].Type.Class() != vector.Float { // packing leaves one zero and one NaN
		return &keyCoder{class: keys[0].Type.Class()}
	}
	fields := make([]sortkey.Field, len(keys))
	for i, key := range keys {
		fields[i].Class = key.Type.Class()
	}
	return &keyCoder{vector.String, sortkey.NewPacker(fields)}
}

// encode takes a batch whose first columns are the keys.
func (c *keyCoder) encode(rows *vector.Batch) *vector.Vector {
	if c.packer == nil {
		return rows.Columns[0]
	}
	return c.packer.Pack(rows.Columns, rows.Len)
}

// decode sets the first of some columns.
func (c *keyCoder) decode(key *vector.Vector, out []*vector.Vector) {
	if c.packer == nil {
		out[0] = key
	} else {
		c.packer.Unpack(key.Strings, out[:len(c.packer.Fields)])
	}
}
