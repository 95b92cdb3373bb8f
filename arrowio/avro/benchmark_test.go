package avro_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/files"
)

// BenchmarkBesideLibrary sets the decoder and the encoder beside those of twmb/avro, which take a struct for each row.
func BenchmarkBesideLibrary(b *testing.B) {
	const rows = 200_000
	file, _ := parcels(b, rows)
	b.Run("read/pql", func(b *testing.B) {
		engine, err := pql.Open(pql.Options{FS: files.ReadOnly(fstest.MapFS{"a.avro": {Data: file}}), Stdout: io.Discard, Threads: 1})
		require.NoError(b, err)
		for b.Loop() {
			require.NoError(b, engine.Run(b.Context(), pql.Text("SELECT sum(id), max(town), sum(price), count(tags) FROM 'a.avro'")))
		}
	})
	b.Run("read/twmb", func(b *testing.B) {
		for b.Loop() {
			r, err := ocf.NewReader(bytes.NewReader(file))
			for p := new(parcel); err == nil; {
				err = r.Decode(p)
			}
			require.ErrorIs(b, err, io.EOF)
		}
	})
	b.Run("write/pql", func(b *testing.B) {
		engine, err := pql.Open(pql.Options{Stdout: io.Discard, Threads: 1})
		require.NoError(b, err)
		script := fmt.Sprintf(`SELECT n AS id, 'Oslo' AS town, n::double AS price, ['a', 'b'] AS tags FROM range(%d) t(n)
			INTO '-' WITH (format = 'avro', compression = 'none')`, rows)
		for b.Loop() {
			require.NoError(b, engine.Run(b.Context(), pql.Text(script)))
		}
	})
	b.Run("write/twmb", func(b *testing.B) {
		for b.Loop() {
			w, err := ocf.NewWriter(io.Discard, avro.MustParse(parcelSchema))
			for p := (&parcel{Town: new("Oslo"), Tags: []string{"a", "b"}}); p.ID < rows && err == nil; p.ID++ {
				err = w.Encode(p)
			}
			require.NoError(b, errors.Join(err, w.Close()))
		}
	})
}
