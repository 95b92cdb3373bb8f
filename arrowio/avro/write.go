package avro

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/twmb/avro/ocf"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// blockBytes is the size at which a block ends, before compression.
const blockBytes = 128 << 10

// writtenCodecs maps the values of the compression option to Avro's names.
var writtenCodecs = map[string]string{"deflate": "deflate", "snappy": "snappy", "zstd": "zstandard", "none": "null"}

func writer(r *option.Reader) format.Creator {
	codec := writtenCodecs[r.Choice("compression", "deflate", slices.Sorted(maps.Keys(writtenCodecs))...)] // which every reader has
	return func(_ context.Context, env *format.Env, out *files.Output, fields types.Schema) (format.Target, error) {
		fields = fields.Distinct()
		schema, err := schemaOf(fields)
		if err != nil {
			return nil, err
		}
		sync := make([]byte, syncBytes)
		rand.Read(sync)
		return ordered.NewTarget(env, out, ordered.Format{Header: header(schema, codec, sync), NewEncoder: func() ordered.Encoder {
			w := &blockWriter{name: out.Name, fields: fields, compress: compressor(codec), sync: sync}
			for _, field := range fields {
				w.encoders = append(w.encoders, newEncoder(field.Type))
			}
			return w.appendBlock
		}}), nil
	}
}

func header(schema, codec string, sync []byte) []byte {
	metadata := []string{schemaKey, schema, codecKey, codec}
	head := binary.AppendVarint([]byte(magic), int64(len(metadata)/2))
	for _, text := range metadata {
		head = appendString(head, text)
	}
	return slices.Concat(head, []byte{0}, sync)
}

func compressor(codec string) func([]byte) ([]byte, error) {
	switch codec {
	case "deflate":
		return ocf.DeflateCodec(flate.BestSpeed).Compress
	case "snappy":
		return ocf.SnappyCodec().Compress
	case "zstandard":
		return ocf.MustZstdCodec(nil, nil).Compress
	}
	return func(plain []byte) ([]byte, error) { return plain, nil }
}

// blockWriter is one worker's.
type blockWriter struct {
	name     string
	fields   types.Schema
	encoders []*encoder
	compress func([]byte) ([]byte, error)
	sync     []byte
	plain    []byte
}

func (w *blockWriter) appendBlock(dst []byte, batch *vector.Batch, from, _ int) (_ []byte, row int, err error) {
	w.plain = w.plain[:0]
	for row = from; row < batch.Len && len(w.plain) < blockBytes; row++ {
		for i, column := range batch.Columns {
			if w.plain, err = w.encoders[i].appendNullable(w.plain, column, row); err != nil {
				return dst, row, diag.Data(diag.Place{File: w.name}, "in the column %s, %v", w.fields[i].Name, err).WithHint("cast it to string")
			}
		}
	}
	stored, err := w.compress(w.plain)
	dst = binary.AppendVarint(dst, int64(row-from))
	dst = binary.AppendVarint(dst, int64(len(stored)))
	dst = append(dst, stored...)
	return append(dst, w.sync...), row, diag.IO(err, "cannot write %s", w.name)
}
