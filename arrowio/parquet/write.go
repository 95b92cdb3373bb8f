package parquet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

var codecs = map[string]compress.Codec{
	"snappy": quickSnappy{&pq.Snappy}, "zstd": &pq.Zstd, "gzip": &pq.Gzip, "lz4": &pq.Lz4Raw, "brotli": &pq.Brotli, "none": &pq.Uncompressed,
}

// quickSnappy compresses as hard as other writers of Snappy do. The library's default takes twice as long.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

// groupRows is the most rows of a row group.
const groupRows = 128 << 10

// Writer reads the options of a Parquet target.
func Writer(r *option.Reader) format.Creator {
	codec := codecs[r.Choice("compression", "snappy", slices.Sorted(maps.Keys(codecs))...)]
	return func(ctx context.Context, env *format.Env, out *files.Output, schema tuple.Schema) (format.Target, error) {
		// The rows of one group for each worker, and of one being gathered, share the room for a row.
		w := &writer{ctx: ctx, out: out, fields: schema.Distinct(), codec: codec, encoders: make(chan struct{}, env.Workers), groupBytes: env.MaxRow / (env.Workers + 1)}
		_, err := groupOf(w.fields, nil)
		target := records.NewTarget(env, w.copyOf, w.gather, w.finish)
		target.Stop = w.running.Wait
		return target, err
	}
}

// writer gathers batches into row groups. Those are encoded side by side, and committed in order.
type writer struct {
	ctx        context.Context
	out        *files.Output
	fields     tuple.Schema
	codec      compress.Codec
	groupBytes int

	file        *pq.Writer //nolint:staticcheck // its successor needs a Go type for the rows
	gathered    []*tuple.Batch
	rows, bytes int
	batches     flow.Pool[*tuple.Batch]
	groups      flow.Pool[*pq.ConcurrentRowGroupWriter]
	encoders    chan struct{} // has an element for each group that is under way
	previous    chan error    // tells how the last group that was started ended
	running     sync.WaitGroup

	mu  sync.Mutex
	err error
}

func (w *writer) copyOf(batch *tuple.Batch) (*tuple.Batch, error) {
	copied, ok := w.batches.Get()
	if !ok {
		copied = new(tuple.Batch)
	}
	copied.Copy(batch)
	return copied, nil
}

func (w *writer) gather(ctx context.Context, batch *tuple.Batch) error {
	w.gathered, w.rows, w.bytes = append(w.gathered, batch), w.rows+batch.Len, w.bytes+batch.Bytes()
	if w.rows < groupRows && w.bytes < w.groupBytes {
		return nil
	}
	return w.startGroup(ctx)
}

// repeatsOften reports whether a dictionary is likely to pay for a column.
func repeatsOften(v *vector.Vector) bool {
	distinct := map[string]bool{}
	for i := range v.Len() {
		distinct[string(vector.Pack(nil, v, i))] = true
	}
	return len(distinct) <= v.Len()*3/4 && v.Class() != vector.Wide
}

func (w *writer) open() {
	root, _ := groupOf(w.fields, func(i int, leaf pq.Node) pq.Node { // it was checked at the start
		if leaf.Type().Kind() != pq.Boolean && len(w.gathered) > 0 && repeatsOften(slices.MaxFunc(w.gathered, func(a, b *tuple.Batch) int { return a.Len - b.Len }).Columns[i]) {
			return pq.Encoded(leaf, &pq.RLEDictionary)
		}
		return leaf
	})
	w.file = pq.NewWriter(w.out.Writer(w.ctx), pq.NewSchema("schema", root), pq.Compression(w.codec), pq.DefaultEncoding(&pq.Plain),
		pq.DataPageVersion(1), pq.DataPageStatistics(false), pq.WriteBufferSize(256<<10), pq.CreatedBy("pql", "1", ""))
}

func (w *writer) startGroup(ctx context.Context) error {
	if w.file == nil {
		w.open()
	}
	select {
	case w.encoders <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	group, ok := w.groups.Get()
	if !ok {
		group = w.file.BeginRowGroup()
	}
	batches, previous, done := w.gathered, w.previous, make(chan error, 1)
	w.gathered, w.rows, w.bytes, w.previous = nil, 0, 0, done
	w.running.Go(func() {
		err := w.guard(func() error { return w.encode(group, batches) })
		if previous != nil {
			err = cmp.Or(<-previous, err)
		}
		if err == nil {
			err = w.guard(func() error { _, err := group.Commit(); return err })
			w.groups.Put(group)
		}
		w.mu.Lock()
		w.err = cmp.Or(w.err, err)
		w.mu.Unlock()
		done <- err
		<-w.encoders
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *writer) guard(code func() error) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	return diag.IO(code(), "cannot write %s", w.out.Name)
}

func (w *writer) encode(group *pq.ConcurrentRowGroupWriter, batches []*tuple.Batch) error {
	s := shredder{writers: group.ColumnWriters()}
	for _, batch := range batches {
		if err := cmp.Or(w.ctx.Err(), s.write(w.fields, batch)); err != nil {
			return err
		}
		w.batches.Put(batch)
	}
	return group.Flush()
}

func (w *writer) finish() error {
	if err := w.startGroup(w.ctx); err != nil {
		return err
	}
	if w.running.Wait(); w.err != nil {
		return w.err
	}
	return w.guard(w.file.Close)
}
