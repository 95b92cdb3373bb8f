package files

import (
	"context"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// decodeAhead keeps a decoder busy on a goroutine of its own. If workers took turns at it, it would stand
// idle while each one woke up, and it is what all of them wait for.
type decodeAhead struct {
	empty   chan []byte // or nil, before the first chunk
	filled  chan chunk
	running sync.WaitGroup
}

type chunk struct {
	data []byte
	err  error
}

// NextChunk returns the next size bytes of a stream, or fewer at its end, in exchange for a buffer.
// If ahead is set, a regular file is decoded ahead from then on, and may be read in no other way.
func (in *Input) NextChunk(ctx context.Context, buffer []byte, size int, ahead bool) ([]byte, error) {
	const lead = 4 // chunks
	read := func(buffer []byte) (next chunk) {
		defer diag.Recover(diag.ErrInternal, &next.err)
		buffer = vector.Resized(buffer, size)
		n, err := in.ReadNext(ctx, buffer)
		return chunk{buffer[:n], err}
	}
	if !ahead || in.mayBlock {
		next := read(buffer)
		return next.data, next.err
	}
	d := &in.decoding
	if d.empty == nil {
		d.empty, d.filled = make(chan []byte, lead+1), make(chan chunk, lead+1)
		for range lead {
			d.empty <- nil
		}
		d.running.Go(func() {
			for buffer := range d.empty {
				next := read(buffer)
				d.filled <- next
				if next.err != nil || len(next.data) < size {
					return
				}
			}
		})
	}
	d.empty <- buffer
	next := <-d.filled
	return next.data, next.err
}

func (d *decodeAhead) stop() {
	if d.empty != nil {
		close(d.empty)
		d.running.Wait()
		d.empty = nil
	}
}
