package reduce

import (
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// site is the moments in a batch at which expressions are computed: the rows of one input, or the ends
// of groups. It gives expressions the co-group's reads as columns.
type site struct {
	fold   *fold
	input  int     // or physical.AtEnd
	places []int32 // by moment: the latest row of the stream
	groups []int32
	slots  []int32 // for ends: where the aggregates have the group that ends

	latest       [][]int32 // by input, then by moment: that input's latest row; empty until needed
	picked, rows []int32
	verdict      vector.Vector
	heads        map[*vector.Vector]*vector.Vector
}

func (s *site) reset(f *fold, input int, places, groups []int32) {
	s.fold = f
	s.input = input
	s.places = places
	s.groups = groups
	s.slots = s.slots[:0]
	for i := range s.latest {
		s.latest[i] = s.latest[i][:0]
	}
}

// add appends the end of a group.
func (s *site) add(group, slot int) { s.addAt(s.fold.groups.Ends[group]-1, group, slot) }

func (s *site) addAt(place int32, group, slot int) {
	s.places = append(s.places, place)
	s.groups = append(s.groups, int32(group))
	s.slots = append(s.slots, int32(slot))
}

// Count returns the number of moments.
func (s *site) Count() int { return len(s.places) }

// CanFail reports whether any read is a lookup.
func (s *site) CanFail() bool { return s.fold.looksUp }

// Column returns a read at the picked moments.
func (s *site) Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	f := s.fold
	read := &f.Plan.Reads[index]
	var column *vector.Vector
	switch {
	case read.IsKey():
		return s.take(f.groups.Keys[read.Key], s.groups, picks, scratch), nil
	case read.IsVariable:
		return s.take(&f.stepper.traces[read.Key], s.shifted(), picks, scratch), nil
	case read.IsNext:
		return s.next(index, picks, scratch), nil
	case read.Value != nil:
		column = f.columns[read.Input][f.places[index]]
	case s.input == atPartEnd && read.Level != physical.Part && !runsAt(read, s.input):
		return s.take(&f.folds[index].results, s.groups, picks, scratch), nil
	case !runsAt(read, s.input):
		return s.take(&f.folds[index].results, s.slots, picks, scratch), nil
	case read.Level == physical.Part && read.Input != s.input:
		return s.take(&f.folds[index].running, s.latestInPart(read.Input), picks, scratch), nil
	default:
		column = &f.folds[index].running
	}
	switch {
	case read.Input != s.input:
		if err := s.checkLookup(read, picks); err != nil {
			return nil, err
		}
		return s.take(column, s.latestRows(read.Input), picks, scratch), nil
	case picks != nil:
		scratch.Take(column, picks)
		return scratch, nil
	case column.Len() > s.Count():
		return s.head(column), nil
	}
	return column, nil
}

// head returns a column without its carried row.
func (s *site) head(column *vector.Vector) *vector.Vector {
	if s.heads == nil {
		s.heads = map[*vector.Vector]*vector.Vector{}
	}
	if s.heads[column] == nil {
		s.heads[column] = new(vector.Vector)
	}
	s.heads[column].View(column, 0, s.Count())
	return s.heads[column]
}

func (s *site) take(column *vector.Vector, rows, picks []int32, scratch *vector.Vector) *vector.Vector {
	if picks != nil {
		s.picked = vector.Gather(s.picked, rows, picks)
		rows = s.picked
	}
	scratch.Take(column, rows)
	return scratch
}

// latestRows returns, for each moment, an input's latest row in the same group: one of the batch, the
// carried row after those, or -1.
func (s *site) latestRows(input int) []int32 {
	for len(s.latest) <= input {
		s.latest = append(s.latest, nil)
	}
	if len(s.latest[input]) == s.Count() {
		return s.latest[input]
	}
	f := s.fold
	seen := f.seenRows(input)
	ends := f.groups.Ends
	open := int32(f.open)
	carried := int32(f.rows[input].Count())
	latest := vector.Resized(s.latest[input], s.Count())
	groups := s.groups[:s.Count()]
	for i, place := range s.places {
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
	s.latest[input] = latest
	return latest
}

// latestInPart is [site.latestRows] at the rows of an input, for the rows of another that are in the same part.
func (s *site) latestInPart(input int) []int32 {
	f := s.fold
	seen := f.seenRows(input)
	s.rows = vector.Resized(s.rows, s.Count())
	for i, place := range s.places {
		switch part := f.parts.of[place]; {
		case seen[place+1] > seen[f.parts.starts[part]]:
			s.rows[i] = seen[place+1] - 1
		case part == 0 && f.parts.carries:
			s.rows[i] = int32(f.rows[input].Count())
		default:
			s.rows[i] = -1
		}
	}
	return s.rows
}

// shifted returns one more than each place, which is where a trace has the values after it.
func (s *site) shifted() []int32 {
	s.rows = vector.Resized(s.rows, s.Count())
	for i, place := range s.places {
		s.rows[i] = place + 1
	}
	return s.rows
}

// next returns a read of the row that its input delivers after each moment.
func (s *site) next(index int, picks []int32, out *vector.Vector) *vector.Vector {
	f := s.fold
	input := s.fold.Plan.Reads[index].Input
	seen, ends := f.seenRows(input), f.groups.Ends
	if picks == nil {
		picks = vector.Ascending(s.Count())
	}
	s.rows = vector.Resized(s.rows, len(picks))
	for i, pick := range picks {
		row := seen[s.places[pick]+1]
		s.rows[i] = row | ^((row - seen[ends[s.groups[pick]]]) >> 31) // -1 if it is past the group
	}
	out.Take(f.columns[input][f.places[index]], s.rows)
	for i := len(picks) - 1; i >= 0 && s.rows[i] < 0 && int(s.groups[picks[i]]) == f.last; i-- {
		out.Set(i, &f.ahead[index], 0)
	}
	return out
}

func (f *fold) seenRows(input int) []int32 {
	if len(f.seen[input]) == 0 {
		seen := vector.Resized(f.seen[input], f.groups.Rows+1)
		clear(seen)
		for _, place := range f.rows[input].places {
			seen[place+1] = 1
		}
		var total int32
		for i, one := range seen {
			total += one
			seen[i] = total
		}
		f.seen[input] = seen
	}
	return f.seen[input]
}

// checkLookup fails if the rows that a lookup could mean disagree, at any of the picked moments.
func (s *site) checkLookup(read *physical.Read, picks []int32) error {
	if read.Check == nil || !anyTrue(&s.fold.folds[read.Check.Index].results) {
		return nil
	}
	disagree, err := s.Column(read.Check.Index, picks, &s.verdict)
	for i := 0; err == nil && i < disagree.Len(); i++ {
		if disagree.IsNull(i) || disagree.Ints[i] == 0 {
			continue
		}
		if picks != nil {
			i = int(picks[i])
		}
		failure := diag.New(diag.ErrData, "the lookup is ambiguous: for %s, the rows of %s disagree on %s",
			ShowKey(s.fold.Plan.Keys, s.fold.groups.Keys, int(s.groups[i])), s.fold.Plan.Sources[read.Input].Name, read.Value)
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
