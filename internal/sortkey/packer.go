package sortkey

import "github.com/pql/pql/internal/vector"

// Packer makes one string of each row's key, and takes such strings apart. It reuses its memory.
type Packer struct {
	Fields []Field

	escaped    []vector.Vector
	columns    []*vector.Vector
	data       []byte
	starts, at []uint32
	keys       vector.Vector
}

// NewPacker returns a packer for keys of some fields.
func NewPacker(fields []Field) *Packer {
	return &Packer{Fields: fields, escaped: make([]vector.Vector, len(fields)), columns: make([]*vector.Vector, len(fields))}
}

// Pack returns the key of each of n rows, until the next call. There is a column for each field.
func (p *Packer) Pack(columns []*vector.Vector, n int) *vector.Vector {
	fixed := Slack
	for i, field := range p.Fields {
		p.columns[i] = Prepare(columns[i], &p.escaped[i])
		fixed += MaxFixed(field.Class)
	}
	p.starts = vector.Resized(p.starts, n)
	vector.Fill(p.starts, uint32(fixed))
	for _, column := range p.columns {
		for i := 0; column.Class() == vector.String && i < n; i++ {
			p.starts[i] += uint32(len(column.Strings[i]))
		}
	}
	var total uint32
	for i, size := range p.starts {
		p.starts[i] = total
		total += size
	}
	p.data = vector.Resized(p.data, int(total))
	p.at = append(p.at[:0], p.starts...)
	for i, field := range p.Fields {
		field.Write(p.data, p.at, p.columns[i])
	}
	p.keys.Reset(vector.String, n)
	all := vector.Borrow(p.data)
	keys := p.keys.Strings[:n]
	ends := p.at[:n]
	for i, start := range p.starts[:n] {
		keys[i] = all[start:ends[i]]
	}
	return &p.keys
}

// Unpack makes out the first fields of some keys. Their strings are valid until the next call.
func (p *Packer) Unpack(keys []string, out []*vector.Vector) {
	p.data, p.at = p.data[:0], p.at[:0]
	for _, key := range keys {
		p.at = append(p.at, uint32(len(p.data)))
		p.data = append(p.data, key...)
	}
	p.data = append(p.data, make([]byte, Slack)...)
	for i, column := range out {
		p.Fields[i].Read(p.data, p.at, column)
	}
}
