package ipc_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/arrowio/internal/ipc"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func write(t testing.TB, codec string, asStream bool, fields types.Schema, rows *vector.Batch) string {
	return formattest.Write(t, ipc.Creator(formattest.Options("compression", codec), asStream), fields, rows.Columns...)
}

// Without the last field, which is a list, an uncompressed record is cut into several morsels.
func TestAnySelectionOfWhatIsWrittenIsRead(t *testing.T) {
	fields, batch := formattest.BatchOf(t, formattest.Parcels(1100))
	for _, codec := range []string{"none", "lz4", "zstd"} {
		for _, asStream := range []bool{false, true} {
			in := formattest.Files(t, write(t, codec, asStream, fields, batch))
			for _, n := range []int{len(fields), len(fields) - 1} {
				for _, step := range []int{1, 37} {
					want, err := formattest.Cells(fields[:n], batch, step)
					require.NoError(t, err)
					_, got, err := formattest.Select(t.Context(), ipc.Open, in, table.Request{Fields: fields[:n], MayDefer: true}, step)
					require.NoError(t, err)
					require.Equal(t, want, got, "%s, stream %t, %d fields, every %d rows", codec, asStream, n, step)
				}
			}
		}
	}
}

func TestOnlyTheWantedBuffersAreRead(t *testing.T) {
	fields, batch := formattest.BatchOf(t, formattest.Parcels(3000))
	file := write(t, "none", false, fields, batch)
	in := formattest.Files(t, file)
	_, _, err := formattest.Select(t.Context(), ipc.Open, in, table.Request{Fields: fields[:1]}, 1)
	require.NoError(t, err)
	read, _ := in.BytesRead()
	require.Less(t, read, int64(len(file)/4))
}

func TestAFileThatIsCutShortOrDamagedIsBlamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fields, batch := formattest.BatchOf(t, formattest.Parcels(5))
	for _, asStream := range []bool{false, true} {
		file := write(t, "none", asStream, fields, batch)
		for range 100 {
			at := random.IntN(len(file))
			_, _, err := formattest.Rows(t.Context(), ipc.Open, formattest.Files(t, file[:at]))
			require.ErrorIs(t, err, diag.ErrData, "cut at %d", at)

			damaged := []byte(file)
			damaged[at] ^= 1 << random.IntN(8)
			_, _, err = formattest.Rows(t.Context(), ipc.Open, formattest.Files(t, string(damaged)))
			require.NotErrorIs(t, err, diag.ErrInternal, "damaged at %d", at)
		}
	}
}

func TestASchemaIsDecodedAsItWasEncoded(t *testing.T) {
	fields, _ := formattest.BatchOf(t, formattest.Parcels(0))
	encoded, err := ipc.EncodeSchema(fields.Arrow())
	require.NoError(t, err)
	decoded, err := ipc.DecodeSchema(encoded)
	require.NoError(t, err)
	require.True(t, fields.Arrow().Equal(decoded))
	_, err = ipc.DecodeSchema(encoded[:len(encoded)/2])
	require.Error(t, err)
}

// BenchmarkBesideLibrary sets the reader beside Arrow's, on one thread. That one always loads every column, and checks no text.
func BenchmarkBesideLibrary(b *testing.B) {
	fields, batch := formattest.BatchOf(b, formattest.Parcels(200_000))
	const flatFields = 5
	fields, batch.Columns = fields[:flatFields], batch.Columns[:flatFields]
	file := write(b, "none", false, fields, batch)
	for name, wanted := range map[string]types.Schema{"read_all": fields, "read_one": fields[:1]} {
		b.Run(name+"/pql", func(b *testing.B) {
			in := formattest.Files(b, file)
			in.Workers = 1
			in.MorselBytes = 256 * mem.KiB
			for b.Loop() {
				_, err := formattest.Scan(b.Context(), ipc.Open, in, table.Request{Fields: wanted, MayDefer: true}, formattest.Decode())
				require.NoError(b, err)
			}
		})
		b.Run(name+"/arrow", func(b *testing.B) {
			for b.Loop() {
				reader, err := arrowipc.NewFileReader(strings.NewReader(file))
				for i := 0; err == nil && i < reader.NumRecords(); i++ {
					_, err = reader.Record(i)
				}
				require.NoError(b, err)
				require.NoError(b, reader.Close())
			}
		})
	}
}
