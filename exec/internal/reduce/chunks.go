package reduce

import (
	"context"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Chunker unpacks sorted rows for code that walks them one by one. It is one worker's.
type Chunker struct {
	decoder *shuffle.Decoder
	batch   *groupBatch
	chunk   vector.Chunk
	// The keys and the ends of parts, if there is a split.
	keys []*vector.Vector
	ends []int32
}

// OpenPart is the part that the chunks so far have not ended. The zero OpenPart is none.
type OpenPart struct{ carry *carry }

// NewChunker returns a chunker for a program whose reads are each input's values in turn.
func NewChunker(p *Program) *Chunker {
	return &Chunker{decoder: shuffle.NewDecoder(&p.Layout), batch: newGroupBatch(p)}
}

// Keys returns the keys that a chunk has.
func (p *Program) Keys() (keys types.Schema) {
	for _, key := range p.Plan.Keys {
		if !key.Hidden {
			keys = append(keys, types.Field{Name: key.Name, Type: key.Type})
		}
	}
	return keys
}

// Unpack returns rows from to to, valid until the next call. Its Continues and Open are still to be set.
func (c *Chunker) Unpack(rows *shuffle.Rows, from, to int) *vector.Chunk {
	b, chunk := c.batch, &c.chunk
	b.groups = c.decoder.Decode(rows, from, to)
	b.placeInputs(nil)
	if chunk.Columns == nil {
		chunk.Columns = make([][]*vector.Vector, len(b.columns))
		for i, read := range b.Plan.Reads {
			if len(chunk.Columns[read.Input]) < len(b.Plan.Sources[read.Input].Values) || b.recurrence == nil { // the split's reads come last
				chunk.Columns[read.Input] = append(chunk.Columns[read.Input], b.columns[read.Input][b.places[i]])
			}
		}
		for i, key := range b.Plan.Keys {
			if !key.Hidden {
				c.keys = append(c.keys, b.groups.Keys[i])
			}
		}
		chunk.Keys = c.keys
		if b.recurrence != nil {
			chunk.Keys = make([]*vector.Vector, len(c.keys))
			for i := range chunk.Keys {
				chunk.Keys[i] = new(vector.Vector)
			}
		}
	}
	chunk.Ends = b.groups.Ends
	chunk.Inputs = vector.Resized(chunk.Inputs, to-from)
	chunk.Rows = vector.Resized(chunk.Rows, to-from)
	for input := range b.rows {
		for row, place := range b.rows[input].places {
			chunk.Inputs[place], chunk.Rows[place] = uint16(input), int32(row)
		}
	}
	return chunk
}

// Link sets whether the chunk continues the group whose packed key is given, or "" if none is open,
// and whether its own last group is open. It returns the key to give for the next chunk.
func (c *Chunker) Link(before string, open bool) (after string) {
	groups := c.batch.groups
	c.chunk.Continues = groups.Rows > 0 && before != "" && before[1:] == groups.First
	c.chunk.Open = open
	switch {
	case !open:
		return ""
	case groups.Rows == 0:
		return before
	}
	return "k" + groups.Last // a copy, marked because a packed key may be empty
}

// Split follows [Chunker.Link], and makes the chunk's groups the parts that any SPLIT WHEN cuts them into.
func (c *Chunker) Split(ctx context.Context, memory aggregate.Memory, open *OpenPart) (err error) {
	b := c.batch
	chunk := &c.chunk
	groups := c.batch.groups
	if b.recurrence == nil {
		return nil
	}
	if b.newState == nil {
		b.start(ctx, memory)
	}
	if open.carry, err = b.advance(groups, open.carry, chunk.Open, false); err != nil {
		return err
	}
	// As groups are, parts are numbered from 1, after one that has no rows.
	c.ends = append(c.ends[:0], 0)
	of := []int32{0}
	for part, start := range b.parts.starts {
		end := int32(groups.Rows)
		if part+1 < len(b.parts.starts) {
			end = b.parts.starts[part+1]
		}
		if start < end {
			c.ends, of = append(c.ends, end), append(of, b.parts.groups[part])
		} else {
			chunk.Continues = false
		}
	}
	chunk.Ends = c.ends
	for i, key := range c.keys {
		chunk.Keys[i].Take(key, of)
	}
	return nil
}

// Groups returns the group of each of an input's rows in the chunk.
func (c *Chunker) Groups(rank int) []int32 { return c.batch.groups.Inputs[rank].Groups }
