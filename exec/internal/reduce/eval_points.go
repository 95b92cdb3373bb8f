package reduce

import (
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// evalPoints is the points in a batch at which expressions are computed: the rows of one input, or the ends
// of groups. It gives expressions the co-group's reads as columns.
type evalPoints struct {
	batch  *groupBatch
	input  int     // or physical.AtEnd
	places []int32 // by point: the latest row of the stream
	groups []int32
	slots  []int32 // for ends: where the aggregates have the group that ends

	latest         [][]int32 // by input, then by point: that input's latest row; empty until needed
	selected, rows []int32
	verdict        vector.Vector
	heads          map[*vector.Vector]*vector.Vector
}

func (p *evalPoints) reset(b *groupBatch, input int, places, groups []int32) {
	p.batch = b
	p.input = input
	p.places = places
	p.groups = groups
	p.slots = p.slots[:0]
	for i := range p.latest {
		p.latest[i] = p.latest[i][:0]
	}
}

// add appends the end of a group.
func (p *evalPoints) add(group, slot int) { p.addAt(p.batch.groups.Ends[group]-1, group, slot) }

func (p *evalPoints) addAt(place int32, group, slot int) {
	p.places = append(p.places, place)
	p.groups = append(p.groups, int32(group))
	p.slots = append(p.slots, int32(slot))
}

// Count returns the number of points.
func (p *evalPoints) Count() int { return len(p.places) }

// CanFail reports whether any read is a lookup.
func (p *evalPoints) CanFail() bool { return p.batch.looksUp }

// Column returns a read at the selected points.
func (p *evalPoints) Column(index int, selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	b := p.batch
	read := &b.Plan.Reads[index]
	var column *vector.Vector
	switch {
	case read.IsKey():
		return p.take(b.groups.Keys[read.Key], p.groups, selection, scratch), nil
	case read.IsVariable:
		return p.take(&b.recurrence.traces[read.Key], p.shifted(), selection, scratch), nil
	case read.IsNext:
		return p.next(index, selection, scratch), nil
	case read.Value != nil:
		column = b.columns[read.Input][b.places[index]]
	case p.input == atPartEnd && read.Level != physical.Part && !runsAt(read, p.input):
		return p.take(&b.aggregates[index].results, p.groups, selection, scratch), nil
	case !runsAt(read, p.input):
		return p.take(&b.aggregates[index].results, p.slots, selection, scratch), nil
	case read.Level == physical.Part && read.Input != p.input:
		return p.take(&b.aggregates[index].running, p.latestInPart(read.Input), selection, scratch), nil
	default:
		column = &b.aggregates[index].running
	}
	switch {
	case read.Input != p.input:
		if err := p.checkLookup(read, selection); err != nil {
			return nil, err
		}
		return p.take(column, p.latestRows(read.Input), selection, scratch), nil
	case selection != nil:
		scratch.Take(column, selection)
		return scratch, nil
	case column.Len() > p.Count():
		return p.head(column), nil
	}
	return column, nil
}

// head returns a column without its carried row.
func (p *evalPoints) head(column *vector.Vector) *vector.Vector {
	if p.heads == nil {
		p.heads = map[*vector.Vector]*vector.Vector{}
	}
	if p.heads[column] == nil {
		p.heads[column] = new(vector.Vector)
	}
	p.heads[column].View(column, 0, p.Count())
	return p.heads[column]
}

func (p *evalPoints) take(column *vector.Vector, rows, selection []int32, scratch *vector.Vector) *vector.Vector {
	if selection != nil {
		p.selected = vector.Gather(p.selected, rows, selection)
		rows = p.selected
	}
	scratch.Take(column, rows)
	return scratch
}

// latestRows returns, for each point, an input's latest row in the same group: one of the batch, the
// carried row after those, or -1.
func (p *evalPoints) latestRows(input int) []int32 {
	for len(p.latest) <= input {
		p.latest = append(p.latest, nil)
	}
	if len(p.latest[input]) == p.Count() {
		return p.latest[input]
	}
	b := p.batch
	seen := b.seenRows(input)
	ends := b.groups.Ends
	open := int32(b.open)
	carried := int32(b.rows[input].Count())
	latest := vector.Resized(p.latest[input], p.Count())
	groups := p.groups[:p.Count()]
	for i, place := range p.places {
		group, none := groups[i], int32(-1)
		if group == open {
			none = carried
		}
		row := seen[place+1] - 1
		if row < seen[ends[max(group, 1)-1]] {
			row = none
		}
		latest[i] = row
	}
	p.latest[input] = latest
	return latest
}

// latestInPart is [evalPoints.latestRows] at the rows of an input, for the rows of another that are in the same part.
func (p *evalPoints) latestInPart(input int) []int32 {
	b := p.batch
	seen := b.seenRows(input)
	p.rows = vector.Resized(p.rows, p.Count())
	for i, place := range p.places {
		switch part := b.parts.of[place]; {
		case seen[place+1] > seen[b.parts.starts[part]]:
			p.rows[i] = seen[place+1] - 1
		case part == 0 && b.parts.carries:
			p.rows[i] = int32(b.rows[input].Count())
		default:
			p.rows[i] = -1
		}
	}
	return p.rows
}

// shifted returns one more than each place, which is where a trace has the values after it.
func (p *evalPoints) shifted() []int32 {
	p.rows = vector.Resized(p.rows, p.Count())
	for i, place := range p.places {
		p.rows[i] = place + 1
	}
	return p.rows
}

// next returns a read of the row that its input delivers after each point.
func (p *evalPoints) next(index int, selection []int32, out *vector.Vector) *vector.Vector {
	b := p.batch
	input := p.batch.Plan.Reads[index].Input
	seen, ends := b.seenRows(input), b.groups.Ends
	if selection == nil {
		selection = vector.Ascending(p.Count())
	}
	p.rows = vector.Resized(p.rows, len(selection))
	for i, point := range selection {
		row := seen[p.places[point]+1]
		p.rows[i] = row | ^((row - seen[ends[p.groups[point]]]) >> 31) // -1 if it is past the group
	}
	out.Take(b.columns[input][b.places[index]], p.rows)
	for i := len(selection) - 1; i >= 0 && p.rows[i] < 0 && int(p.groups[selection[i]]) == b.last; i-- {
		out.Set(i, &b.ahead[index], 0)
	}
	return out
}

func (b *groupBatch) seenRows(input int) []int32 {
	if len(b.seen[input]) == 0 {
		seen := vector.Resized(b.seen[input], b.groups.Rows+1)
		clear(seen)
		for _, place := range b.rows[input].places {
			seen[place+1] = 1
		}
		var total int32
		for i, one := range seen {
			total += one
			seen[i] = total
		}
		b.seen[input] = seen
	}
	return b.seen[input]
}

// checkLookup fails if the rows that a lookup could mean disagree, at any of the selected points.
func (p *evalPoints) checkLookup(read *physical.Read, selection []int32) error {
	if read.Check == nil || !anyTrue(&p.batch.aggregates[read.Check.Index].results) {
		return nil
	}
	disagree, err := p.Column(read.Check.Index, selection, &p.verdict)
	for i := 0; err == nil && i < disagree.Len(); i++ {
		if disagree.IsNull(i) || disagree.Ints[i] == 0 {
			continue
		}
		if selection != nil {
			i = int(selection[i])
		}
		failure := diag.New(diag.ErrData, "the lookup is ambiguous: for %s, the rows of %s disagree on %s",
			ShowKey(p.batch.Plan.Keys, p.batch.groups.Keys, int(p.groups[i])), p.batch.Plan.Sources[read.Input].Name, read.Value)
		failure.Span = read.Span
		return failure.WithHint("last(%s) takes the latest of them, and first, min or max another", strings.Replace(read.Span.Text(), "*", read.Value.String(), 1))
	}
	return err
}

// anyTrue may also count a value under a NULL.
func anyTrue(flags *vector.Vector) bool {
	var all int64
	for _, flag := range flags.Ints {
		all |= flag
	}
	return all != 0
}

// ShowKey spells out one row of the values of some keys.
func ShowKey(keys []physical.SortField, values []*vector.Vector, row int) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = key.Name + " = " + scalar.Show(key.Type, values[i], row)
	}
	return strings.Join(parts, ", ")
}
