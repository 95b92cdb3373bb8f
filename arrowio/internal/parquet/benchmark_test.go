package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type sale struct {
	ID    int64
	Price float64
	Town  string `parquet:"Town,dict"`
	Note  string `parquet:"Note,plain"`
}

// BenchmarkBesideLibrary sets each part that is written here beside the library that it stands in for, on one thread.
func BenchmarkBesideLibrary(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	sales := make([]sale, groupRows) // one group, which one thread encodes
	var prices []byte
	for i := range sales {
		cents := random.Uint64N(10_000_000)
		sales[i] = sale{int64(i), float64(cents) / 100, fmt.Sprint("town ", random.IntN(500)), fmt.Sprint("order number ", random.IntN(1e9))}
		prices = binary.LittleEndian.AppendUint64(prices, cents)
	}
	options := []pq.WriterOption{pq.Compression(codecs["snappy"]), pq.DataPageVersion(1)}
	file := writtenByLibrary(b, sales, options...)
	run := func(name string, once func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, once())
			}
		})
	}

	in := formattest.Files(b, file)
	in.Workers = 1
	run("read/pql", func() error {
		_, err := formattest.Scan(b.Context(), Open, in, table.Request{MayDefer: true}, formattest.Decode())
		return err
	})
	run("read/parquet-go", func() error { return readValues(file) })

	fields, batch := formattest.BatchOf(b, sales)
	inOneGroup := func(ctx context.Context, env *format.Env, out *files.Output, fields types.Schema) (format.Target, error) {
		env.MaxRow = mem.GiB
		return compressedWith("snappy")(ctx, env, out, fields)
	}
	run("write/pql", func() error {
		formattest.Write(b, inOneGroup, fields, batch.Columns...)
		return nil
	})
	run("write/parquet-go", func() error { return writeValues(batch, options) })
	// The library's fastest way needs a Go type for the rows, which a query has not.
	run("write/parquet-go_structs", func() error { return pq.Write(new(bytes.Buffer), sales, options...) })

	prices = prices[:64<<10] // as much as Snappy's reference encoder takes at a time
	block := slices.Grow(s2.EncodeSnappyBetter(nil, prices), padding)
	page := padded(nil, int64(len(prices)))
	run("snappy/pql", func() error { return decompress(meta.Snappy, page, block) })
	run("snappy/s2", func() error {
		_, err := s2.Decode(page, block)
		return err
	})
}

// writeValues gives the library's column writers a batch of sales, in optional columns as [Writer] makes.
func writeValues(batch *vector.Batch, options []pq.WriterOption) error {
	root := pq.Group{
		"0": pq.Optional(pq.Int(64)), "1": pq.Optional(pq.Leaf(pq.DoubleType)),
		"2": pq.Optional(pq.Encoded(pq.String(), &pq.RLEDictionary)), "3": pq.Optional(pq.Encoded(pq.String(), &pq.Plain)),
	}
	w := pq.NewWriter(new(bytes.Buffer), append(options, pq.NewSchema("sale", root))...)
	values := make([]pq.Value, vector.BatchRows)
	for i, column := range batch.Columns {
		for from := 0; from < batch.Len; from += len(values) {
			for j := range values {
				switch column.Class() {
				case vector.Int:
					values[j] = pq.Int64Value(column.Ints[from+j]).Level(0, 1, i)
				case vector.Float:
					values[j] = pq.DoubleValue(column.Floats[from+j]).Level(0, 1, i)
				default:
					values[j] = pq.ByteArrayValue(vector.BorrowBytes(column.Strings[from+j])).Level(0, 1, i)
				}
			}
			if _, err := w.ColumnWriters()[i].WriteRowValues(values); err != nil {
				return err
			}
		}
	}
	return w.Close()
}

// readValues takes every value of every column from the library's pages.
func readValues(file string) error {
	opened, err := pq.OpenFile(strings.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	values := make([]pq.Value, 1024)
	for _, chunk := range opened.RowGroups()[0].ColumnChunks() {
		pages := chunk.Pages()
		page, err := pages.ReadPage()
		for ; err == nil; page, err = pages.ReadPage() {
			for reader := page.Values(); err == nil; {
				_, err = reader.ReadValues(values)
			}
			pq.Release(page)
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		if err := pages.Close(); err != nil {
			return err
		}
	}
	return nil
}
