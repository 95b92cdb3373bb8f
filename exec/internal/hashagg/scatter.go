package hashagg

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// scatterer radix-partitions one worker's rows of one form.
type scatterer struct {
	*merger
	form  form
	block *block // or nil
	held  int    // bytes, for it

	rows, part vector.Batch
	to         []uint16 // by row: its partition
	places     []int32  // by row: its place in the block
}

// Blocks start small, for the many groupings that are.
const firstCapacity, mostCapacity, allBlockBytes = 16, 1024, 16 * mem.MiB

// scatter returns how many of the first rows the partitions took. They are all, unless those have given up.
// keys is a batch whose first columns are those.
func (s *scatterer) scatter(keys *vector.Batch, args []*vector.Vector) (scattered int, err error) {
	if s.gaveUp.Load() || !partitionRows.On() {
		s.gaveUp.Store(true)
		return 0, nil
	}
	s.rows.Columns = append(append(s.rows.Columns[:0], s.coder.encode(keys)), args...)
	s.to = s.partitioner.Assign(&s.probe, s.to, s.rows.Columns[:1], keys.Len)
	if s.block == nil {
		s.start(fastpath.Threshold(firstCapacity, 4), nil)
	}
	defer func() { s.scattered.Add(int64(scattered)) }()
	for scattered < keys.Len && err == nil && !s.gaveUp.Load() {
		count, full := s.fill(scattered)
		scattered += count
		if s.reserve(s.block.bytes()) && full >= 0 {
			err = s.makeRoom(full)
		}
	}
	return scattered, err
}

// fill puts the rows from the given one on in the block, and returns how many it put, and a partition that is full or -1.
func (s *scatterer) fill(from int) (count, full int) {
	to := s.to[from:]
	s.places = vector.Resized(s.places, len(to))
	count = s.block.place(s.places, to)
	full = -1
	if count < len(to) {
		full = int(to[count])
	}
	for i, column := range s.part.View(&s.rows, from, from+count).Columns {
		if c := &s.block.columns[i]; c.class == vector.String {
			full = max(full, c.putTexts(column, s.places[:count], to))
		} else {
			c.putNumbers(column, s.places[:count])
		}
	}
	return count, full
}

// reserve asks for the memory of a block, and gives up if that is refused.
func (s *scatterer) reserve(bytes int) bool {
	if bytes > s.held && !s.space.TryHold(int64(bytes-s.held)) {
		s.gaveUp.Store(true)
		return false
	}
	s.held = max(s.held, bytes)
	return true
}

// start makes a block, if there is room for it.
func (s *scatterer) start(capacity int, last *block) {
	bytes := 0
	for _, column := range s.rows.Columns {
		bytes += column.Class().Bytes() / 2 * capacity * len(s.partitions)
	}
	if last != nil {
		bytes = last.bytes() * capacity / last.capacity
	}
	if s.reserve(bytes) {
		s.block = newBlock(s.form, s.rows.Columns, len(s.partitions), capacity, last)
	}
}

// makeRoom merges a partition that is full, or else leaves the block to wait and starts another.
func (s *scatterer) makeRoom(full int) error {
	b := s.block
	next := s.block.capacity
	if next < fastpath.Threshold(mostCapacity, 8) && 2*b.bytes() <= max(allBlockBytes/max(s.workers, 4), mem.MiB) && int(b.counts[full]) == next {
		next *= 2
	}
	// A frequent key fills its partition before the others, and so does long text.
	isEarly := b.rows() < len(b.counts)*b.capacity/4
	if isEarly || next == b.capacity && s.mergesEarly.Load() {
		return s.mergeEarly(b, full)
	}
	err := s.mergeEarly(b, 0)
	s.close()
	s.start(next, b)
	return err
}

// close leaves the block to wait.
func (s *scatterer) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.block != nil {
		s.waiting = append(s.waiting, s.block)
	}
	s.block, s.held = nil, 0
}

var partitionRows = fastpath.New("aggregate in partitions")
