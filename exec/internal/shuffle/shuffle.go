// Package shuffle sorts the rows of several inputs into one stream, in fixed memory.
//
// It is an external sample sort. A sample of the keys gives splitters, and each worker deals its
// rows to the ranges between them, in blocks that spill to disk when memory runs out. A range is
// small enough to be loaded, sorted and reduced within a core's cache, and ranges need no merge: they
// follow one another. With the splitters 4 and 7:
//
//	input    8 1 5 3 9 4 2
//	ranges   1 3 2 | 5 4 | 8 9
//	sorted   1 2 3 | 4 5 | 8 9
//
// The sample affects only speed. A range that turns out too large is split again when its turn
// comes, from a sample of its own rows. Every key is unique, so that always makes progress, even
// through a single group.
package shuffle

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Config is what a shuffle may use.
type Config struct {
	Account *mem.Account
	Scratch func() (files.Scratch, error)
	// Spilled is told of every byte that goes to disk.
	Spilled *atomic.Int64
	Workers int
	MaxRow  int
	// RangeBytes is the size that ranges aim at, and MaxRangeBytes the most that a worker sorts at once.
	RangeBytes, MaxRangeBytes int
	// QuotaBlocks is how many blocks each worker may hold without a lease.
	QuotaBlocks int
}

// Shuffle takes inputs through [Shuffle.Input], and then gives them back through [Shuffle.Sorted].
type Shuffle struct {
	layout *Layout
	config Config
	disk   *SpillFiles

	split        atomic.Pointer[splitters] // nil until enough rows were seen
	idle         flow.Pool[*inputWriter]
	mu           sync.Mutex
	inputWriters []*inputWriter
	sample       Rows
	sampled      int64 // bytes, with the rows that the sample had no room for

	leased       atomic.Int64 // blocks, by the inputWriters
	peakBytes    atomic.Int64
	reserved     int64 // for early rows, while it was parked
	widest       int   // row
	bytes        int64
	staysInQuota bool // its blocks have no lease
}

// New returns an empty shuffle, which must be closed.
func New(layout *Layout, config Config) *Shuffle {
	return &Shuffle{layout: layout, config: config, disk: NewSpillFiles(config)}
}

// Close removes the spill files.
func (s *Shuffle) Close() error {
	s.config.Account.Release(s.reserved)
	s.reserved = 0
	return s.disk.Close()
}

// Spilled returns the bytes written to disk so far.
func (s *Shuffle) Spilled() int64 { return s.disk.Bytes() }

// Bytes returns the size of all the rows, once the inputs have ended.
func (s *Shuffle) Bytes() int64 { return s.bytes }

// PeakBytes returns the most memory that rows took.
func (s *Shuffle) PeakBytes() int64 { return s.peakBytes.Load() }

// SampleFraction returns the share of inputs of the given total size that is worth sampling, or 0 if
// they are too small to need it.
func (s *Shuffle) SampleFraction(bytes int64) float64 {
	const sampledPerRange, leastRanges = 2 * mem.KiB, 32
	if bytes < int64(s.config.MaxRangeBytes/2) {
		return 0
	}
	sampled := max(leastRanges, bytes/int64(s.config.RangeBytes)) * sampledPerRange
	return float64(min(sampled, int64(s.config.MaxRangeBytes))) / float64(bytes)
}

// Sample returns the sink for a sample of the input with the given rank.
func (s *Shuffle) Sample(rank int) table.Sink {
	return flow.SinkFunc[*vector.Batch](func() table.Writer {
		encoder := newEncoder(s.layout, rank, s.config.MaxRow)
		return flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
			return encoder.encode(batch, func(rows *Rows) error {
				s.mu.Lock()
				defer s.mu.Unlock()
				for _, key := range rows.keys {
					start, end, _ := bounds(rows.data, key)
					s.sampled += int64(end - start)
					if s.sample.Bytes() < 2*s.config.MaxRangeBytes {
						s.sample.add(rows, key)
					}
				}
				return nil
			})
		})
	})
}

// EndSample chooses the ranges from the samples, which were the given share of every input.
// Without it, or if they were too few, the ranges are chosen from the first rows to arrive.
func (s *Shuffle) EndSample(fraction float64) {
	const fewRows = 16
	if s.sample.Len() >= fewRows {
		s.split.Store(chooseSplitters(&s.sample, s.fanOut(int64(float64(s.sampled)/fraction))))
	}
	s.sample = Rows{}
}

// fanOut returns the number of ranges for rows of the given size. Each range takes an open block for
// every worker, and those must stay a small part of memory, or spills would be of half-empty blocks.
func (s *Shuffle) fanOut(bytes int64) int {
	blocks := s.config.Account.Spare()/mem.BlockBytes/int64(s.config.Workers) + int64(s.config.QuotaBlocks)
	return int(min(bytes/int64(s.config.RangeBytes)+1, max(blocks/3, 4), maxRanges))
}

// Sorted ends the inputs and returns their rows in order.
func (s *Shuffle) Sorted(ctx context.Context) (flow.Source[*Sorted], error) {
	if s.split.Load() == nil {
		s.splitEarlyRows()
	}
	var writers []*writer
	for _, in := range s.inputWriters {
		if err := in.start(ctx); err != nil {
			return nil, err
		}
		writers = append(writers, in.writer)
	}
	s.inputWriters = nil
	s.idle = flow.Pool[*inputWriter]{}
	s.staysInQuota = s.fitsQuota(writers)
	ranges, err := s.gather(ctx, s.split.Load(), writers)
	for _, each := range ranges {
		s.bytes += each.bytes
	}
	return &rangeSource{shuffle: s, ranges: ranges}, err
}

// splitEarlyRows chooses the ranges of a shuffle so small that all its rows are early ones.
func (s *Shuffle) splitEarlyRows() {
	var bytes int64
	for _, in := range s.inputWriters {
		bytes += int64(in.early.Bytes())
	}
	var sample Rows
	ranges := s.fanOut(bytes)
	for _, in := range s.inputWriters {
		if ranges > 1 {
			sample.addEvery(&in.early, max(1, in.early.Len()/(ranges*sampleRows)))
		}
	}
	s.split.Store(chooseSplitters(&sample, ranges+1))
}
