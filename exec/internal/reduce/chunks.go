package reduce

import (
	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Chunker unpacks sorted rows for code that walks them one by one. It is one worker's.
type Chunker struct {
	decoder *shuffle.Decoder
	fold    *fold
	chunk   tuple.Chunk
}

// NewChunker returns a chunker for a program whose reads are each input's values in turn.
func NewChunker(p *Program) *Chunker {
	return &Chunker{decoder: shuffle.NewDecoder(&p.Layout), fold: newFold(p)}
}

// Keys returns the keys that a chunk has.
func (p *Program) Keys() (keys tuple.Schema) {
	for _, key := range p.Plan.Keys {
		if !key.Hidden {
			keys = append(keys, tuple.Field{Name: key.Name, Type: key.Type})
		}
	}
	return keys
}

// Unpack returns rows from to to, valid until the next call. Its Continues and Open are still to be set.
func (c *Chunker) Unpack(rows *shuffle.Rows, from, to int) *tuple.Chunk {
	f, chunk := c.fold, &c.chunk
	f.groups = c.decoder.Decode(rows, from, to)
	f.placeInputs(nil)
	if chunk.Columns == nil {
		chunk.Columns = make([][]*vector.Vector, len(f.columns))
		for i, read := range f.Plan.Reads {
			chunk.Columns[read.Input] = append(chunk.Columns[read.Input], f.columns[read.Input][f.places[i]])
		}
		for i, key := range f.Plan.Keys {
			if !key.Hidden {
				chunk.Keys = append(chunk.Keys, f.groups.Keys[i])
			}
		}
	}
	chunk.Ends, chunk.Inputs, chunk.Rows = f.groups.Ends, vector.Resized(chunk.Inputs, to-from), vector.Resized(chunk.Rows, to-from)
	for input := range f.rows {
		for row, place := range f.rows[input].places {
			chunk.Inputs[place], chunk.Rows[place] = uint16(input), int32(row)
		}
	}
	return chunk
}

// Link sets whether the chunk continues the group whose packed key is given, or "" if none is open,
// and whether its own last group is open. It returns the key to give for the next chunk.
func (c *Chunker) Link(before string, open bool) (after string) {
	groups := c.fold.groups
	c.chunk.Continues, c.chunk.Open = groups.Rows > 0 && before != "" && before[1:] == groups.First, open
	switch {
	case !open:
		return ""
	case groups.Rows == 0:
		return before
	}
	return "k" + groups.Last // a copy, marked because a packed key may be empty
}

// Groups returns the group of each of an input's rows in the chunk.
func (c *Chunker) Groups(rank int) []int32 { return c.fold.groups.Inputs[rank].Groups }
