package parquet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var codecs = map[string]compress.Codec{
	"snappy": quickSnappy{&pq.Snappy}, "zstd": &pq.Zstd, "gzip": &pq.Gzip, "lz4": &pq.Lz4Raw, "brotli": &pq.Brotli, "none": &pq.Uncompressed,
}

// quickSnappy compresses as hard as other writers of Snappy do. The library's default takes twice as long.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

// groupRows is the most rows of a row group.
const groupRows = 128 << 10

// fewRows is the size under which a batch is added to the one before.
const fewRows = vector.BatchRows / 8

// Writer reads the options of a Parquet target.
func Writer(r *option.Reader) format.Creator {
	codec := codecs[r.Choice("compression", "snappy", slices.Sorted(maps.Keys(codecs))...)]
	return func(ctx context.Context, env *format.Env, out *files.Output, schema types.Schema) (format.Target, error) {
		w := &writer{ctx: ctx, out: out, fields: schema.Distinct(), codec: codec}
		// The rows of one group for each worker, and of one being gathered, share the room for a row. But a chunk of
		// under 1 KiB would be mostly metadata, which a reader has to hold, so a wide table has fewer and larger groups.
		w.groupBytes = max(env.MaxRow/(env.Workers+1), min(len(schema)*mem.KiB, env.MaxRow), 1)
		w.overlap = min(env.MaxRow/w.groupBytes-1, env.Workers)
		w.encoders = make(chan struct{}, max(w.overlap, 1))
		target := records.NewTarget(env, w.copyOf, w.gather, w.finish)
		target.Stop = w.running.Wait
		return target, w.describe(env.Metadata)
	}
}

// writer gathers batches into row groups. Those are encoded side by side, and committed in order.
type writer struct {
	ctx        context.Context
	out        *files.Output
	fields     types.Schema
	codec      compress.Codec
	groupBytes int
	overlap    int // how many groups may be encoded while the next is gathered

	leaves  [][]pq.LeafColumn // by field
	footer  meta.FileMetaData
	written [][]byte // the footer's row groups, encoded
	size    int64    // written so far

	gathered    []*vector.Batch
	rows, bytes int
	batches     flow.Pool[*vector.Batch]
	groups      flow.Pool[*groupEncoder]
	encoders    chan struct{} // has an element for each group that is under way
	previous    chan error    // tells how the last group that was started ended
	running     sync.WaitGroup

	mu  sync.Mutex
	err error
}

func (w *writer) copyOf(batch *vector.Batch) (*vector.Batch, error) {
	copied, ok := w.batches.Get()
	if !ok {
		copied = new(vector.Batch)
	}
	copied.Copy(batch)
	return copied, nil
}

func (w *writer) gather(ctx context.Context, batch *vector.Batch) error {
	w.rows += batch.Len
	w.bytes += batch.Bytes()
	// Wide rows come a few at a time, and their vectors would take more room than their values.
	if last := len(w.gathered) - 1; last >= 0 && batch.Len < fewRows && w.gathered[last].Len+batch.Len <= vector.BatchRows {
		for i, column := range w.gathered[last].Columns {
			column.Append(batch.Columns[i])
		}
		w.gathered[last].Len += batch.Len
		w.batches.Put(batch)
	} else {
		w.gathered = append(w.gathered, batch)
	}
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
	schema := pq.NewSchema("schema", root)
	for _, path := range schema.Columns() {
		if last := len(w.leaves) - 1; last < 0 || w.fields[last].Name != path[0] {
			w.leaves = append(w.leaves, nil)
		}
		leaf, _ := schema.Lookup(path...)
		w.leaves[len(w.leaves)-1] = append(w.leaves[len(w.leaves)-1], leaf)
	}
	empty := pq.NewWriter(io.Discard, schema, pq.CreatedBy("pql", "1", ""))
	for key, value := range metadata {
		empty.SetKeyValueMetadata(key, value)
	}
	if err = empty.Close(); err == nil {
		w.footer = *empty.File().Metadata()
	}
	return err
}

// startGroup has the gathered rows encoded and committed in the background. It returns any failure so far.
func (w *writer) startGroup(ctx context.Context) error {
	select {
	case w.encoders <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	group, ok := w.groups.Get()
	if !ok {
		group = new(groupEncoder)
	}
	batches, rows := w.gathered, w.rows
	w.gathered = nil
	w.rows, w.bytes = 0, 0
	previous := w.previous
	done := make(chan error, 1)
	w.previous = done
	w.running.Go(func() {
		err := w.guard(func() error { return w.encode(group, batches) })
		if previous != nil {
			err = cmp.Or(<-previous, err)
		}
		if err == nil {
			err = w.guard(func() error { return w.commit(group, rows) })
			w.groups.Put(group)
		}
		w.mu.Lock()
		w.err = cmp.Or(w.err, err)
		w.mu.Unlock()
		done <- err
		<-w.encoders
	})
	if w.overlap == 0 {
		w.running.Wait()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *writer) guard(code func() error) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	return diag.IO(code(), "cannot write %s", w.out.Name)
}

// groupEncoder encodes a row group one field after another, so that its working memory does not grow with their number.
type groupEncoder struct {
	shredder
	scratch
	pages   []byte
	columns []meta.ColumnChunk // with offsets in pages
}

func (w *writer) encode(g *groupEncoder, batches []*vector.Batch) error {
	g.pages = g.pages[:0]
	g.columns = slices.Grow(g.columns[:0], len(w.leaves))
	for i, leaves := range w.leaves {
		for len(g.chunks) < len(leaves) {
			g.chunks = append(g.chunks, &chunkEncoder{codec: w.codec, scratch: &g.scratch, tables: map[vector.Class]*hashing.Table{}})
		}
		for j, leaf := range leaves {
			g.chunks[j].reset(leaf)
		}
		for _, batch := range batches {
			if err := cmp.Or(w.ctx.Err(), g.write(w.fields[i].Type, batch.Columns[i])); err != nil {
				return err
			}
		}
		for _, c := range g.chunks[:len(leaves)] {
			if err := c.finish(); err != nil {
				return err
			}
			c.meta.DictionaryPageOffset = int64(len(g.pages))
			g.pages = append(g.pages, c.dictionary...)
			c.meta.DataPageOffset = int64(len(g.pages))
			g.pages = append(g.pages, c.pages...)
			g.columns = append(g.columns, meta.ColumnChunk{MetaData: c.meta})
		}
	}
	if vector.RowsPerBatch(len(w.fields)) >= fewRows { // else they have grown far larger than the copies need
		for _, batch := range batches {
			w.batches.Put(batch)
		}
	}
	return nil
}

func (w *writer) write(parts ...[]byte) error {
	if w.size == 0 {
		parts = append([][]byte{[]byte(magic)}, parts...)
	}
	for _, part := range parts {
		w.size += int64(len(part))
		if err := w.out.Write(w.ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// commit writes a row group.
func (w *writer) commit(g *groupEncoder, rows int) error {
	if rows == 0 {
		return nil
	}
	if len(w.written) == math.MaxInt16 {
		return fmt.Errorf("a Parquet file holds at most %d row groups", math.MaxInt16)
	}
	start := max(w.size, int64(len(magic)))
	group := meta.RowGroup{Columns: g.columns, NumRows: int64(rows), FileOffset: start, TotalCompressedSize: int64(len(g.pages)), Ordinal: int16(len(w.written))}
	for i := range g.columns {
		column := &g.columns[i].MetaData
		column.DataPageOffset += start
		column.DictionaryPageOffset += start
		if column.DictionaryPageOffset == column.DataPageOffset {
			column.DictionaryPageOffset = 0
		}
		group.TotalByteSize += column.TotalUncompressedSize
	}
	described, err := marshal(&group)
	if err != nil {
		return err
	}
	w.written = append(w.written, bytes.Clone(described))
	w.footer.NumRows += group.NumRows
	return w.write(g.pages)
}

func (w *writer) finish() error {
	if err := w.startGroup(w.ctx); err != nil {
		return err
	}
	w.running.Wait()
	if w.err != nil {
		return w.err
	}
	return w.guard(func() error {
		parts, err := footerParts(&w.footer, w.written)
		if err != nil {
			return err
		}
		return w.write(parts...)
	})
}
