package aggregate

import (
	"container/heap"

	"github.com/pql/pql/internal/vector"
)

// modeSlider keeps a frame's values in a heap, with the mode on top. A row that comes or goes moves one of them.
type modeSlider struct {
	reservation
	aggregate *Aggregate
	queue     []modeRow // the rows from from on
	from, to  int
	values    map[string]*occurrences
	frame     modeHeap
	noted     []string
	packed    []byte
}

type modeRow struct {
	of   *occurrences // nil for NULL
	next int          // row with the same value, once that is in the frame
}

// occurrences is a packed value and its rows.
type occurrences struct {
	value              string
	queued             int
	count, first, last int // in the frame
	place              int // in the heap
}

const modeRowBytes, occurrencesBytes = 32, 112

func (s *modeSlider) Push(args []*vector.Vector) error {
	for row := range args[0].Len() {
		var of *occurrences
		if !args[0].IsNull(row) {
			s.packed = vector.Pack(s.packed[:0], args[0], row)
			of = s.values[string(s.packed)]
			if of == nil {
				of = &occurrences{value: string(s.packed)}
				s.values[of.value] = of
				s.bytes += occurrencesBytes + len(of.value)
			}
			of.queued++
		}
		s.queue = append(s.queue, modeRow{of: of})
		s.bytes += modeRowBytes
	}
	return checkFrameFits(&s.reservation, s.aggregate)
}

func (s *modeSlider) Slide(from, to int) {
	value := packedNull
	if from < to {
		for s.from < from {
			s.dropFirst()
		}
		for s.to = max(s.to, from); s.to < to; s.to++ {
			s.enter(s.queue[s.to-s.from].of)
		}
		if len(s.frame) > 0 {
			value = s.frame[0].value
		}
	}
	s.noted = append(s.noted, value)
}

func (s *modeSlider) enter(of *occurrences) {
	if of == nil {
		return
	}
	of.count++
	if of.count == 1 {
		of.first, of.last = s.to, s.to
		heap.Push(&s.frame, of)
		return
	}
	s.queue[of.last-s.from].next = s.to
	of.last = s.to
	heap.Fix(&s.frame, of.place)
}

func (s *modeSlider) dropFirst() {
	row, wasInFrame := s.queue[0], s.from < s.to
	s.queue = s.queue[1:]
	s.from++
	s.bytes -= modeRowBytes
	of := row.of
	if of == nil {
		return
	}
	of.queued--
	if of.queued == 0 {
		delete(s.values, of.value)
		s.bytes -= occurrencesBytes + len(of.value)
	}
	if !wasInFrame {
		return
	}
	of.count--
	if of.count == 0 {
		heap.Remove(&s.frame, of.place)
		return
	}
	of.first = row.next
	heap.Fix(&s.frame, of.place)
}

func (s *modeSlider) Read(out *vector.Vector) error {
	out.Reset(s.aggregate.Type.Class(), len(s.noted))
	for row, value := range s.noted {
		vector.Unpack(out, row, value)
	}
	s.noted = s.noted[:0]
	return nil
}

func (s *modeSlider) Close() { s.release() }

type modeHeap []*occurrences

func (h modeHeap) Len() int { return len(h) }

func (h modeHeap) Less(i, j int) bool {
	return h[i].count > h[j].count || h[i].count == h[j].count && h[i].first < h[j].first
}

func (h modeHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *modeHeap) Push(value any) {
	of := value.(*occurrences)
	of.place = len(*h)
	*h = append(*h, of)
}

func (h *modeHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
