package tuple

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

var visits = types.NamedSchema{Name: "visits", Schema: MustParseSchema("url string, ts long")}

// visitsChunk returns groups of the given sizes. Their keys count up from the first, and each row's ts is 1000 + its key.
func visitsChunk(firstKey int64, sizes ...int) *vector.Chunk {
	chunk := &vector.Chunk{Ends: []int32{0}}
	keys := []int64{0}
	var urls []string
	var times []int64
	for i, size := range sizes {
		keys = append(keys, firstKey+int64(i))
		for range size {
			urls = append(urls, "example.com/page")
			times = append(times, 1000+firstKey+int64(i))
		}
		chunk.Ends = append(chunk.Ends, int32(len(urls)))
	}
	chunk.Keys = []*vector.Vector{vector.Of(keys...)}
	chunk.Columns = [][]*vector.Vector{{vector.Of(urls...), vector.Of(times...)}}
	chunk.Inputs = make([]uint16, len(urls))
	chunk.Rows = vector.Ascending(len(urls))
	return chunk
}

// runReducer stands in for the engine. The reducer writes to batch.
func runReducer(reduce func(*Group, *Writer) error, batch *vector.Batch, chunks ...*vector.Chunk) error {
	out := rowio.NewWriters([]types.NamedSchema{{Schema: visits.Schema}})
	out.FlushBytes = 1 << 30
	out.Use([]*vector.Batch{batch})
	stream := rowio.NewStream(MustParseSchema("k long"), []types.NamedSchema{visits})
	stream.Start(out, func() (next *vector.Chunk, ok bool) {
		if len(chunks) > 0 {
			next, chunks = chunks[0], chunks[1:]
		}
		return next, next != nil
	})
	return out.Call("the reducer", func() error {
		for group := stream.NextGroup(); group != nil; group = stream.NextGroup() {
			if err := reduce((*Group)(group), (*Writer)(out.Main())); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestAGroupSpansChunksHoweverMuchOfItIsRead(t *testing.T) {
	chunks := []*vector.Chunk{visitsChunk(1, 1, 2), visitsChunk(2, 2), visitsChunk(2, 1, 3), visitsChunk(4, 2)}
	for i, chunk := range chunks {
		chunk.Open = i < 3
		chunk.Continues = i == 1 || i == 2
	}
	for most, want := range map[int][]int{1: {1, 1, 1, 1}, 3: {1, 3, 3, 2}, 9: {1, 5, 3, 2}} {
		var sizes []int
		require.NoError(t, runReducer(func(group *Group, _ *Writer) error {
			size := 0
			for row := range group.All() {
				require.Equal(t, 1000+group.Key().Long("k"), row.Long("ts"))
				size++
				if size == most {
					break
				}
			}
			sizes = append(sizes, size)
			return nil
		}, nil, chunks...))
		require.Equal(t, want, sizes)
	}
}

func TestMisuseFailsTheQuery(t *testing.T) {
	for want, use := range map[string]func(*Group, Row){
		"after its turn":                   func(_ *Group, stale Row) { stale.Long("ts") },
		"read twice":                       func(group *Group, _ Row) { group.All()(nil) },
		"has no field j":                   func(group *Group, _ Row) { group.Key().Long("j") },
		"cannot be read as string":         func(group *Group, _ Row) { _ = group.Key().String("k") },
		"does not fit a Go [2]tuple.Exact": func(group *Group, _ Row) { As[[2]Exact](group.Key()) },
	} {
		require.ErrorContains(t, runReducer(func(group *Group, _ *Writer) error {
			var last Row
			for row := range group.All() {
				last = row
			}
			use(group, last)
			return nil
		}, nil, visitsChunk(1, 2)), want)
	}
}

// BenchmarkReducer copies groups of four rows.
func BenchmarkReducer(b *testing.B) {
	sizes := make([]int, vector.BatchRows/4)
	vector.Fill(sizes, 4)
	chunk := visitsChunk(1, sizes...)
	batch := vector.NewBatch(visits.Schema)
	url, ts := NewHandle[string]("url"), NewHandle[int64]("ts")
	b.ReportAllocs()
	for b.Loop() {
		batch.Len = 0
		batch.Columns[0].Reset(vector.String, batch.Columns[0].Len())
		require.NoError(b, runReducer(func(group *Group, out *Writer) error {
			for row := range group.All() {
				if err := out.Write(Borrow(url, row), ts.Get(row)); err != nil {
					return err
				}
			}
			return nil
		}, batch, chunk))
	}
}
