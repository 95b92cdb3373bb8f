package hashagg

import (
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/vector"
)

var packedClasses = []vector.Class{vector.Int}

// keyTable gives keys their slots. While it has a packer, its table holds the packed keys.
type keyTable struct {
	*hashing.Table
	classes []vector.Class
	mayPack bool // until its first rows
	packer  *packer

	probe  hashing.Probe
	memo   hashing.Memo
	packed vector.Vector
}

func newKeyTable(classes []vector.Class, mayPack bool) *keyTable {
	return &keyTable{Table: hashing.New(classes), classes: classes, mayPack: mayPack}
}

// add returns the slot of each row of a batch whose first columns are the keys.
func (t *keyTable) add(rows *vector.Batch) []int32 {
	if t.mayPack {
		t.mayPack = false
		t.packer = newPacker(rows, len(t.classes))
		if t.packer != nil {
			t.Table = hashing.New(packedClasses)
		}
	}
	for t.packer != nil {
		few := t.packer.number(rows)
		if few {
			if packed := t.packer.pack(rows.Len); packed != nil {
				return t.Add(&t.probe, []*vector.Vector{packed}, rows.Len)
			}
		}
		spans := t.packer.spans()
		t.repack(spans, few && t.packer.widen(rows.Len))
	}
	return t.memo.Add(t.Table, &t.probe, rows)
}

// repack moves the keys, which were packed with the given spans, to a new table. They keep their slots.
func (t *keyTable) repack(spans []span, packed bool) {
	classes := t.classes
	if packed {
		classes = packedClasses
	}
	table := hashing.New(classes)
	keys := &vector.Batch{}
	for range t.classes {
		keys.Columns = append(keys.Columns, new(vector.Vector))
	}
	table.Expect(t.Len())
	for from := 0; from < t.Len(); from += vector.BatchRows {
		keys.Len = min(vector.BatchRows, t.Len()-from)
		t.unpacked(from, from+keys.Len, spans, keys.Columns)
		columns := keys.Columns
		if packed {
			t.packer.number(keys)
			columns = []*vector.Vector{t.packer.pack(keys.Len)}
		}
		table.Add(&t.probe, columns, keys.Len)
	}
	t.Table = table
	if !packed {
		t.packer = nil
	}
}

// keys makes out the keys of the slots from from to to.
func (t *keyTable) keys(from, to int, out []*vector.Vector) {
	if t.packer == nil {
		t.Keys(&t.probe, from, to, out)
	} else {
		t.unpacked(from, to, t.packer.spans(), out)
	}
}

func (t *keyTable) unpacked(from, to int, spans []span, out []*vector.Vector) {
	t.Keys(&t.probe, from, to, []*vector.Vector{&t.packed})
	t.packer.unpack(t.packed.Ints, spans, out)
}

func (t *keyTable) reset() {
	t.Reset()
	t.memo.Reset()
	if t.packer != nil {
		t.packer.reset()
	}
}

func (t *keyTable) bytes() int {
	if t.packer == nil {
		return t.Bytes()
	}
	return t.Bytes() + t.packer.bytes()
}
