package aggregate

import (
	"context"
	"slices"
	"sort"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Slider computes any aggregate over a frame that moves forwards, by holding the frame's rows in order.
// For a frame of n rows, a quantile or a distinct count takes √n steps, a mode log n, and any other aggregate n.
type Slider interface {
	// Push adds rows after those before, which are numbered from 0.
	Push(args []*vector.Vector) error
	// Slide notes the result over the rows from from to to. Neither is less than before, unless they are equal.
	Slide(from, to int)
	// Read makes out the results that were noted since the last Read.
	Read(out *vector.Vector) error
	// Close gives back the memory.
	Close()
}

// NewSlider returns a slider with no rows.
func (a *Aggregate) NewSlider(ctx context.Context, memory Memory) Slider {
	switch {
	case a.IsPlainMode() && slideModes.On():
		return &modeSlider{memory: memory, aggregate: a, values: map[string]*occurrences{}}
	case a.single:
		return newSlider(ctx, a, memory, newNumberCodec(a))
	}
	return newSlider(ctx, a, memory, newRowCodec(a))
}

type slider[T item] struct {
	aggregate *Aggregate
	reservation
	feeder[T]
	queue    []queued[T] // the rows from from on
	from, to int
	frame    sortedList[T]
	copies   map[T]*queued[T] // by key, for DISTINCT: the item that is in the frame, and for how many
	noted    int
	counts   []int64 // the results, if they are counts
}

type queued[T item] struct {
	item  T
	count int // 0 for a row that is skipped
}

func newSlider[T item](ctx context.Context, a *Aggregate, memory Memory, c codec[T]) *slider[T] {
	return &slider[T]{aggregate: a, memory: memory, feeder: newFeeder(ctx, a, memory, c), copies: map[T]*queued[T]{}}
}

// bytesOf allows for the queue, the frame and the map.
func (s *slider[T]) bytesOf(item T) int { return s.size(item) + 48 }

func (s *slider[T]) Push(args []*vector.Vector) error {
	first := s.from + len(s.queue)
	for row, item := range s.encode(args, func(row int) int { return first + row }) {
		s.queue = append(s.queue, queued[T]{item, int(simd.Bit(s.aggregate.keepsNulls || !args[0].IsNull(row)))})
		s.bytes += s.bytesOf(item)
	}
	return checkFrameFits(&s.reservation, s.aggregate)
}

func checkFrameFits(g *reservation, a *Aggregate) error {
	if g.fits(freeBytes) {
		return nil
	}
	return diag.New(diag.ErrBudget, "a frame of %s has more rows than the memory budget holds", a).
		WithHint("give the query more memory, or the window a shorter frame")
}

func (s *slider[T]) Close() {
	s.state.Reset(0)
	s.release()
}

func (s *slider[T]) Slide(from, to int) {
	s.noted++
	if s.noted == 1 {
		s.state.Reset(0)
	}
	s.state.Grow(s.noted)
	size := 0
	if from < to {
		s.move(from, to)
		size = s.frame.size
	}
	switch a := s.aggregate; {
	case a.counts:
		s.counts = append(s.counts, int64(size))
	case size == 0:
	case a.ranks != nil:
		for _, share := range a.shares {
			low, high, weight := a.ranks(share, size)
			s.addRanked(s.noted-1, s.frame.at(low), s.frame.at(high), weight)
		}
	default:
		for _, block := range s.frame.blocks {
			for _, item := range block {
				s.add(s.noted-1, item)
			}
		}
	}
}

func (s *slider[T]) move(from, to int) {
	for ; s.from < from; s.from, s.queue = s.from+1, s.queue[1:] {
		s.bytes -= s.bytesOf(s.queue[0].item)
		if s.from < s.to {
			s.change(s.queue[0], -1)
		}
	}
	for s.to = max(s.to, from); s.to < to; s.to++ {
		s.change(s.queue[s.to-from], 1)
	}
}

// change puts a row in the frame, or with -1, takes it out.
func (s *slider[T]) change(row queued[T], by int) {
	if row.count == 0 {
		return
	}
	if s.aggregate.Distinct {
		key := s.key(row.item)
		if s.copies[key] == nil {
			s.copies[key] = &queued[T]{item: row.item}
		}
		shown := s.copies[key]
		shown.count += by
		if shown.count > max(by, 0) {
			return
		}
		row = *shown
		if shown.count == 0 {
			delete(s.copies, key)
		}
	}
	switch {
	case s.aggregate.counts:
		s.frame.size += by
	case by > 0:
		s.frame.insert(row.item)
	default:
		s.frame.remove(row.item)
	}
}

func (s *slider[T]) Read(out *vector.Vector) error {
	defer func() { s.noted, s.counts = 0, s.counts[:0] }()
	if !s.aggregate.counts {
		return s.read(s.noted, out)
	}
	out.Reset(vector.Int, len(s.counts))
	copy(out.Ints, s.counts)
	return nil
}

// sortedList is a multiset in blocks of about the root of its size, none of them empty.
type sortedList[T item] struct {
	blocks [][]T
	size   int
}

// find returns the block in which an item belongs, and its place there.
func (l *sortedList[T]) find(item T) (block, place int) {
	block = sort.Search(len(l.blocks)-1, func(i int) bool { return l.blocks[i][len(l.blocks[i])-1] >= item })
	place, _ = slices.BinarySearch(l.blocks[block], item)
	return block, place
}

func (l *sortedList[T]) insert(item T) {
	l.size++
	if l.size == 1 {
		l.blocks = append(l.blocks, []T{item})
		return
	}
	i, place := l.find(item)
	block := slices.Insert(l.blocks[i], place, item)
	l.blocks[i] = block
	if len(block) > 64 && len(block)*len(block) > 16*l.size {
		l.blocks[i] = block[:len(block)/2]
		l.blocks = slices.Insert(l.blocks, i+1, slices.Clone(block[len(block)/2:]))
	}
}

func (l *sortedList[T]) remove(item T) {
	i, place := l.find(item)
	l.blocks[i] = slices.Delete(l.blocks[i], place, place+1)
	l.size--
	switch {
	case len(l.blocks[i]) == 0:
		l.blocks = slices.Delete(l.blocks, i, i+1)
	case i > 0 && len(l.blocks[i])+len(l.blocks[i-1]) < 32:
		l.blocks[i-1] = append(l.blocks[i-1], l.blocks[i]...)
		l.blocks = slices.Delete(l.blocks, i, i+1)
	}
}

func (l *sortedList[T]) at(rank int) T {
	i := 0
	for ; rank >= len(l.blocks[i]); i++ {
		rank -= len(l.blocks[i])
	}
	return l.blocks[i][rank]
}
