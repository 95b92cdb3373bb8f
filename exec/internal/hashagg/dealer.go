package hashagg

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

// dealer deals one worker's rows of one form to the partitions.
type dealer struct {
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

// deal returns how many of the first rows the partitions took. They are all, unless those have given up.
// keys is a batch whose first columns are those.
func (d *dealer) deal(keys *vector.Batch, args []*vector.Vector) (dealt int, err error) {
	if d.gaveUp.Load() || !partitionRows.On() {
		d.gaveUp.Store(true)
		return 0, nil
	}
	d.rows.Columns = append(append(d.rows.Columns[:0], d.coder.encode(keys)), args...)
	d.to = d.partitioner.Assign(&d.probe, d.to, d.rows.Columns[:1], keys.Len)
	if d.block == nil {
		d.start(fastpath.Threshold(firstCapacity, 4), nil)
	}
	defer func() { d.dealt.Add(int64(dealt)) }()
	for dealt < keys.Len && err == nil && !d.gaveUp.Load() {
		count, full := d.fill(dealt)
		dealt += count
		if d.hold(d.block.bytes()) && full >= 0 {
			err = d.makeRoom(full)
		}
	}
	return dealt, err
}

// fill puts the rows from the given one on in the block, and returns how many it put, and a partition that is full or -1.
func (d *dealer) fill(from int) (count, full int) {
	to := d.to[from:]
	d.places = vector.Resized(d.places, len(to))
	count = d.block.place(d.places, to)
	full = -1
	if count < len(to) {
		full = int(to[count])
	}
	for i, column := range d.part.View(&d.rows, from, from+count).Columns {
		if c := &d.block.columns[i]; c.class == vector.String {
			full = max(full, c.putTexts(column, d.places[:count], to))
		} else {
			c.putNumbers(column, d.places[:count])
		}
	}
	return count, full
}

// hold asks for the memory of a block, and gives up if that is refused.
func (d *dealer) hold(bytes int) bool {
	if bytes > d.held && !d.space.TryHold(int64(bytes-d.held)) {
		d.gaveUp.Store(true)
		return false
	}
	d.held = max(d.held, bytes)
	return true
}

// start makes a block, if there is room for it.
func (d *dealer) start(capacity int, last *block) {
	bytes := 0
	for _, column := range d.rows.Columns {
		bytes += column.Class().Bytes() / 2 * capacity * len(d.partitions)
	}
	if last != nil {
		bytes = last.bytes() * capacity / last.capacity
	}
	if d.hold(bytes) {
		d.block = newBlock(d.form, d.rows.Columns, len(d.partitions), capacity, last)
	}
}

// makeRoom merges a partition that is full, or else leaves the block to wait and starts another.
func (d *dealer) makeRoom(full int) error {
	b := d.block
	next := d.block.capacity
	if next < fastpath.Threshold(mostCapacity, 8) && 2*b.bytes() <= max(allBlockBytes/max(d.workers, 4), mem.MiB) && int(b.counts[full]) == next {
		next *= 2
	}
	// A frequent key fills its partition before the others, and so does long text.
	isEarly := b.rows() < len(b.counts)*b.capacity/4
	if isEarly || next == b.capacity && d.mergesEarly.Load() {
		return d.mergeEarly(b, full)
	}
	err := d.mergeEarly(b, 0)
	d.close()
	d.start(next, b)
	return err
}

// close leaves the block to wait.
func (d *dealer) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.block != nil {
		d.waiting = append(d.waiting, d.block)
	}
	d.block, d.held = nil, 0
}

var partitionRows = fastpath.New("aggregate in partitions")
