package parquet

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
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
		target := records.NewTarget(env, w.copyOf, w.gather, w.finish)
		target.Stop = w.running.Wait
		return target, w.describe(env.Metadata)
	}
}

// writer gathers batches into row groups. Those are encoded side by side, and committed in order.
type writer struct {
	ctx        context.Context
	out        *files.Output
	fields     tuple.Schema
	codec      compress.Codec
	groupBytes int

	schema *pq.Schema
	footer meta.FileMetaData
	size   int64 // written so far

	gathered    []*tuple.Batch
	rows, bytes int
	batches     flow.Pool[*tuple.Batch]
	groups      flow.Pool[*shredder]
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
	if w.rows < fastpath.Threshold(groupRows, 100) && w.bytes < w.groupBytes {
		return nil
	}
	return w.startGroup(ctx)
}

// describe starts the footer from that of a file with no rows.
func (w *writer) describe(metadata map[string]string) error {
	root, err := groupOf(w.fields)
	if err != nil {
		return err
	}
	w.schema = pq.NewSchema("schema", root)
	empty := pq.NewWriter(io.Discard, w.schema, pq.CreatedBy("pql", "1", ""))
	for key, value := range metadata {
		empty.SetKeyValueMetadata(key, value)
	}
	if err = empty.Close(); err == nil {
		w.footer = *empty.File().Metadata()
	}
	return err
}

func (w *writer) newShredder() *shredder {
	s, shared := new(shredder), new(scratch)
	for _, path := range w.schema.Columns() {
		leaf, _ := w.schema.Lookup(path...)
		s.chunks = append(s.chunks, &chunk{leaf: leaf, codec: w.codec, scratch: shared})
	}
	return s
}

func (w *writer) startGroup(ctx context.Context) error {
	select {
	case w.encoders <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	group, ok := w.groups.Get()
	if !ok {
		group = w.newShredder()
	}
	batches, rows, previous, done := w.gathered, w.rows, w.previous, make(chan error, 1)
	w.gathered, w.rows, w.bytes, w.previous = nil, 0, 0, done
	w.running.Go(func() {
		err := w.guard(func() error { return w.encode(group, batches) })
		if previous != nil {
			err = cmp.Or(<-previous, err)
		}
		if err == nil {
			err = w.guard(func() error { return w.commit(group.chunks, rows) })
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

func (w *writer) encode(s *shredder, batches []*tuple.Batch) (err error) {
	for _, c := range s.chunks {
		c.reset()
	}
	for _, batch := range batches {
		if err := cmp.Or(w.ctx.Err(), s.write(w.fields, batch)); err != nil {
			return err
		}
		w.batches.Put(batch)
	}
	for _, c := range s.chunks {
		err = cmp.Or(err, c.finish())
	}
	return err
}

const magic = "PAR1"

func (w *writer) write(parts ...[]byte) (err error) {
	if w.size == 0 {
		parts = append([][]byte{[]byte(magic)}, parts...)
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		w.size, err = w.size+int64(len(parts[i])), w.out.Write(w.ctx, parts[i])
	}
	return err
}

// commit writes a row group.
func (w *writer) commit(chunks []*chunk, rows int) error {
	if rows == 0 {
		return nil
	}
	group := meta.RowGroup{NumRows: int64(rows), FileOffset: max(w.size, int64(len(magic))), Ordinal: int16(len(w.footer.RowGroups))}
	if len(w.footer.RowGroups) == math.MaxInt16 {
		return fmt.Errorf("a Parquet file holds at most %d row groups", math.MaxInt16)
	}
	for _, c := range chunks {
		column, start := c.meta, group.FileOffset+group.TotalCompressedSize
		if column.DataPageOffset = start + int64(len(c.dictionary)); len(c.dictionary) > 0 {
			column.DictionaryPageOffset = start
		}
		group.Columns = append(group.Columns, meta.ColumnChunk{MetaData: column})
		group.TotalByteSize, group.TotalCompressedSize = group.TotalByteSize+column.TotalUncompressedSize, group.TotalCompressedSize+column.TotalCompressedSize
		if err := w.write(c.dictionary, c.pages); err != nil {
			return err
		}
	}
	w.footer.RowGroups, w.footer.NumRows = append(w.footer.RowGroups, group), w.footer.NumRows+group.NumRows
	return nil
}

func (w *writer) finish() error {
	if err := w.startGroup(w.ctx); err != nil {
		return err
	}
	if w.running.Wait(); w.err != nil {
		return w.err
	}
	return w.guard(func() error {
		footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
		if err != nil {
			return err
		}
		return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	})
}
