package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
	"uuid"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
)

var errTooLarge = errors.New("a value is too large")

// decoder reads values straight into vectors. Their strings point into its data.
type decoder struct {
	cursor
	maxRow int
	// packed holds the nested value that is being read, and parts has a row of each class for its parts.
	packed []byte
	parts  [vector.String + 1]vector.Vector
	// starts has the places in packed of the fields of the records that are being read.
	starts []int
	// copiedBytes counts those of values that do not point into data.
	copiedBytes int
}

// value reads one into a row that is not yet NULL.
func (d *decoder) value(n *node, out *vector.Vector, row int) {
	if n.encoding == asUnion {
		branch := d.choice(len(n.children))
		if branch < 0 {
			return
		}
		if n.members != nil && n.children[branch].encoding != asNull {
			d.unionMembers(n, branch)
			d.keepPacked(out, row)
			return
		}
		n = n.children[branch]
	}
	switch n.encoding {
	case asNull:
		out.SetNull(row)
	case asBool:
		flag := d.take(1)
		if flag != nil && flag[0] > 1 {
			d.fail(fmt.Errorf("a boolean is %d", flag[0]))
		} else if flag != nil {
			out.Ints[row] = int64(flag[0])
		}
	case asVarint:
		value := d.long()
		if value < n.least || value > n.most {
			d.fail(fmt.Errorf("%d is out of range for the type %s", value, n.typ))
		}
		out.Ints[row] = value * n.unit
	case asFloat:
		out.Floats[row] = float64(math.Float32frombits(d.uint32()))
	case asDouble:
		out.Floats[row] = math.Float64frombits(d.uint64())
	case asString:
		text := vector.Borrow(d.take(unsized))
		if !vector.IsASCII(text) && !utf8.ValidString(text) {
			d.fail(errors.New("a string is not valid UTF-8"))
		}
		out.Strings[row] = text
	case asBytes:
		out.Strings[row] = vector.Borrow(d.take(n.size))
	case asEnum:
		if symbol := d.choice(len(n.symbols)); symbol >= 0 {
			out.Strings[row] = n.symbols[symbol]
		}
	default:
		d.rareValue(n, out, row)
	}
}

func (d *decoder) rareValue(n *node, out *vector.Vector, row int) {
	switch n.encoding {
	case asDecimal:
		value, fits := records.BigEndian(d.take(n.size))
		if !fits || !scalar.Fits(value, n.typ.Precision) {
			d.fail(fmt.Errorf("a value has more digits than its type, %s, allows", n.typ))
		}
		out.SetDecimal(row, value)
	case asUUID:
		var id uuid.UUID
		copy(id[:], d.take(n.size))
		out.Strings[row] = id.String()
	case asDuration:
		interval := vector.Interval{Months: int64(d.uint32()), Days: int64(d.uint32()), Micros: int64(d.uint32()) * scalar.Millisecond}
		var fits bool
		if out.Wides[row], fits = interval.Pack(); !fits {
			d.fail(errors.New("a duration is too long"))
		}
	default:
		d.contents(n)
		d.keepPacked(out, row)
	}
}

func (d *decoder) keepPacked(out *vector.Vector, row int) {
	out.Strings[row] = out.Copy(vector.Borrow(d.packed))
	d.copiedBytes += len(d.packed)
	d.packed = d.packed[:0]
}

// contents packs the fields of a record or the items of an array.
func (d *decoder) contents(n *node) {
	if n.encoding == asRecord {
		d.record(n)
		return
	}
	for count := d.items(); count > 0 && d.err == nil; count = d.items() {
		for ; count > 0 && d.err == nil; count-- {
			d.item(n.children[0])
		}
	}
}

func (d *decoder) record(n *node) {
	base := len(d.starts)
	inOrder := len(n.members) == len(n.children)
	for i, field := range n.children {
		inOrder = inOrder && n.members[i] == i
		d.starts = append(d.starts, len(d.packed))
		d.item(field)
	}
	if !inOrder {
		d.reorder(n.members, append(d.starts[base:], len(d.packed)))
	}
	d.starts = d.starts[:base]
}

// reorder replaces the last items, which lie between the given bounds, with the listed ones.
func (d *decoder) reorder(members, bounds []int) {
	end := len(d.packed)
	for _, member := range members {
		if member < 0 {
			d.packed = vector.PackNull(d.packed)
		} else {
			d.packed = append(d.packed, d.packed[bounds[member]:bounds[member+1]]...)
		}
	}
	d.packed = slices.Delete(d.packed, bounds[0], end)
}

func (d *decoder) unionMembers(n *node, branch int) {
	for _, member := range n.members {
		if member == branch {
			d.item(n.children[branch])
		} else {
			d.packed = vector.PackNull(d.packed)
		}
	}
}

// item packs a value within a nested one.
func (d *decoder) item(n *node) {
	if len(d.packed) > d.maxRow {
		d.fail(errTooLarge)
	}
	if d.err != nil {
		return
	}
	start := len(d.packed)
	switch n.encoding {
	case asUnion:
		branch := d.choice(len(n.children))
		if branch < 0 {
			return
		}
		if n.members == nil || n.children[branch].encoding == asNull {
			d.item(n.children[branch])
			return
		}
		d.unionMembers(n, branch)
	case asRecord, asArray:
		d.contents(n)
	default:
		one := &d.parts[n.typ.Class()]
		one.Reset(n.typ.Class(), 1)
		d.value(n, one, 0)
		d.packed = vector.Pack(d.packed, one, 0)
		return
	}
	var room [binary.MaxVarintLen64]byte
	d.packed = slices.Insert(d.packed, start, binary.AppendUvarint(room[:0], uint64(len(d.packed)-start)+1)...)
}
