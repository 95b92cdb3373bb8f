package shuffle

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// On a cluster a shuffle has one more level. A [Sender] deals packed rows to a few wide ranges, and the
// process that gets one of those gives it to a shuffle of its own, through [Shuffle.AddPacked].

// Sender deals one goroutine's rows to the ranges between some borders, in blocks of whole rows.
type Sender struct {
	layout *Layout
	config Config
	slice  uint64
	send   func(to int, block []byte) error

	router router
	blocks [][]byte
	rows   []string
	full   []byte // a block, and the row that it had no room for
}

// NewSender returns a sender of the given slice of a shuffle's inputs. Where rows tie, those of a lower
// slice come first. A block is valid until send returns.
func NewSender(layout *Layout, config Config, slice int, borders []string, send func(to int, block []byte) error) *Sender {
	split := &splitters{cuts: make([]bool, len(borders)+1)}
	if len(borders) > 0 {
		split.addNode(borders, 0, 0)
	}
	s := &Sender{layout: layout, config: config, slice: uint64(slice), send: send, router: router{splitters: split}}
	// Larger blocks gain nothing, and Spark holds a thousand of them at a time.
	size := min(128*mem.KiB, 4*config.MaxRangeBytes/split.ranges())
	for range split.ranges() {
		s.blocks = append(s.blocks, make([]byte, 0, size))
	}
	return s
}

// Input returns the sink for the input with the given rank.
func (s *Sender) Input(rank int) table.Sink {
	encoder := newEncoder(s.layout, rank, s.config.MaxRow)
	encoder.slice = s.slice
	return flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error { return encoder.encode(batch, s.deal) })
}

func (s *Sender) deal(rows *Rows) error {
	ranges := s.router.route(rows)
	s.rows, _ = rows.whole(s.rows)
	for i := 0; ; i++ {
		i += simd.Partition(s.blocks, ranges[i:], s.rows[i:])
		if i == len(s.rows) {
			return nil
		}
		to := int(ranges[i])
		s.full = append(append(s.full[:0], s.blocks[to]...), s.rows[i]...)
		if err := s.send(to, s.full); err != nil {
			return err
		}
		s.blocks[to] = s.blocks[to][:0]
	}
}

// Flush sends the rows that are left.
func (s *Sender) Flush() (err error) {
	for to := 0; to < len(s.blocks) && err == nil; to++ {
		if len(s.blocks[to]) > 0 {
			err = s.send(to, s.blocks[to])
		}
	}
	return err
}

// AddPacked takes a block from a [Sender] with the same layout. It is for one goroutine.
func (s *Shuffle) AddPacked(ctx context.Context, block []byte) error {
	in := s.takeInputWriter()
	defer s.idle.Put(in)
	in.received.reset()
	copy(in.received.extend(len(block)), block)
	in.received.index(0)
	return in.add(ctx, &in.received)
}
