package parquet

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func writtenByLibrary[T any](t testing.TB, rows []T, options ...pq.WriterOption) string {
	var file strings.Builder
	require.NoError(t, pq.Write(&file, rows, options...))
	return file.String()
}

func compressedWith(codec string) format.Creator {
	return Writer(formattest.Options("compression", codec))
}

// The library's pages end at other rows in each column. With small thresholds, they spill and their row groups are split.
func TestAnySelectionOfTheLibrarysRowsIsRead(t *testing.T) {
	defer fastpath.Shrink(false)
	parcels := formattest.Parcels(1200)
	for i, options := range [][]pq.WriterOption{
		{pq.DataPageVersion(1), pq.PageBufferSize(3000), pq.Compression(&pq.Snappy), pq.MaxRowsPerRowGroup(700)},
		{pq.DataPageVersion(2), pq.PageBufferSize(500), pq.Compression(&pq.Zstd)},
		{pq.DataPageVersion(2), pq.PageBufferSize(2000)},
		{pq.DataPageVersion(1), pq.Compression(&pq.Gzip)},
		{pq.DataPageVersion(2), pq.Compression(&pq.Lz4Raw)},
	} {
		in := formattest.Files(t, writtenByLibrary(t, parcels, options...))
		for _, small := range []bool{false, true} {
			fastpath.Shrink(small)
			for _, step := range []int{1, 7, 1100} {
				_, got, err := formattest.Select(t.Context(), Open, in, table.Request{MayDefer: true}, step)
				require.NoError(t, err)
				require.Equal(t, formattest.CellsOf(t, parcels, step), got, "file %d, every %d rows, small thresholds %t", i, step, small)
			}
		}
	}
}

func TestWhatIsWrittenIsReadHereAndByTheLibrary(t *testing.T) {
	fastpath.Shrink(true) // for several row groups
	defer fastpath.Shrink(false)
	for codec := range codecs {
		count := 50
		if codec == "snappy" {
			count = 2100
		}
		parcels := formattest.Parcels(count)
		fields, batch := formattest.BatchOf(t, parcels)
		file := formattest.Write(t, compressedWith(codec), fields, batch.Columns...)
		_, got, err := formattest.Rows(t.Context(), Open, formattest.Files(t, file))
		require.NoError(t, err)
		require.Equal(t, formattest.CellsOf(t, parcels, 1), got, codec)

		byLibrary, err := pq.Read[formattest.Parcel](strings.NewReader(file), int64(len(file)))
		require.NoError(t, err)
		require.Equal(t, got, formattest.CellsOf(t, byLibrary, 1), codec)
	}
}

func TestZoneMapsSkipRowGroups(t *testing.T) {
	type row struct {
		ID   int64
		Name string
	}
	rows := []row{{1, ""}, {2, ""}, {3, ""}, {4, "b"}, {5, "c"}, {6, "d"}}
	in := formattest.Files(t, writtenByLibrary(t, rows, pq.MaxRowsPerRowGroup(2)))
	id, name := types.Field{Name: "ID", Type: types.Long}, types.Field{Name: "Name", Type: types.String}
	for _, c := range []struct {
		filter table.ZoneFilter
		want   []string
	}{
		{table.ZoneFilter{Field: id, Value: vector.Of[int64](4), Equal: true}, []string{"3", "4"}},
		{table.ZoneFilter{Field: id, Value: vector.Of[int64](4), Above: true}, []string{"5", "6"}},
		{table.ZoneFilter{Field: id, Value: vector.Of[int64](1), Below: true}, nil},
		{table.ZoneFilter{Field: name, Value: vector.Of(""), Equal: true}, []string{"1", "2", "3", "4"}},
		// A greatest value that is empty may be a missing one.
		{table.ZoneFilter{Field: name, Value: vector.Of("c"), Equal: true}, []string{"1", "2", "5", "6"}},
	} {
		_, got, err := formattest.Select(t.Context(), Open, in, table.Request{Fields: types.Schema{id}, ZoneFilters: [][]table.ZoneFilter{{c.filter}}}, 1)
		require.NoError(t, err)
		require.Equal(t, c.want, slices.Concat(got...))
	}
}

func TestStatisticsComeFromTheFooterAndDictionaries(t *testing.T) {
	opened, err := Open(t.Context(), formattest.Files(t, writtenByLibrary(t, formattest.Parcels(500))))
	require.NoError(t, err)
	known, ok := opened.(table.Described).Statistics(t.Context(), table.Schema(opened.Info().Columns))
	require.True(t, ok)
	require.Equal(t, []float64{500, 499, 500, 7}, []float64{known.Rows, known.Columns["id"].Greatest, known.Columns["id"].Distinct, known.Columns["town"].Distinct})
	require.NoError(t, opened.Close())
}

func TestDamageIsBlamedOnTheFile(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	fields, batch := formattest.BatchOf(t, formattest.Parcels(20))
	file := formattest.Write(t, compressedWith("snappy"), fields, batch.Columns...)
	failures := 0
	for range 300 {
		damaged := []byte(file)
		damaged[random.IntN(len(file))] ^= 1 << random.IntN(8)
		if _, _, err := formattest.Rows(t.Context(), Open, formattest.Files(t, string(damaged))); err != nil {
			require.ErrorIs(t, err, diag.ErrData)
			failures++
		}
	}
	require.InDelta(t, 180, failures, 80, "each page has a checksum, but much of the footer is not needed")
}

func TestCodesAreReadAndSkippedAcrossRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for width := 1; width < 32; width++ {
		var codes []int32
		for len(codes) < 2000 {
			length := 1 + random.IntN(60)*random.IntN(2)*random.IntN(2)
			codes = append(codes, slices.Repeat([]int32{int32(random.Uint32() >> (32 - width))}, length)...)
		}
		encoded, err := new(rle.DictionaryEncoding).EncodeInt32(nil, codes)
		require.NoError(t, err)
		var r codeReader
		require.NoError(t, r.start(slices.Grow(encoded, padding)))
		for len(codes) > 200 {
			skipped, read := random.IntN(100), random.IntN(100)
			require.NoError(t, r.skip(skipped))
			got, err := r.read(read)
			require.NoError(t, err)
			require.Equal(t, codes[skipped:skipped+read], got, "width %d", width)
			codes = codes[skipped+read:]
		}
	}
}
